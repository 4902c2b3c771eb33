//! Scores, tests and bounds, and the means, whitening and axes of rows.

mod ari;
mod axes;
mod binomial;
mod components;
mod means;
mod ranks;
mod sample_bound;
mod significance;
mod spread;
mod test_bound;
mod whitening;

pub use ari::{accuracy, ami, ari, balanced_accuracy, sizes};
pub use axes::principal_axes;
pub use components::{Component, principal_components};
pub use means::{group_means, residuals, variance_within, weighted_variance};
pub use ranks::{Friedman, Wilcoxon, friedman, mean_ranks, wilcoxon};
pub use sample_bound::{Hypotheses, Learner, SampleBound, bound_samples};
pub use significance::{TTest, corrected_paired, holm, student, welch};
pub use spread::Spread;
pub use test_bound::{TestBound, bound_test};
pub(crate) use whitening::Whitening;
pub use whitening::inverse_root;

use crate::{Parameter, Result, refuse};

/// The arithmetic mean; NaN of no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// How far χ² passes its degrees of `freedom` at most once in so many `draws` (Laurent and Massart).
pub(crate) fn chi_squared_margin(freedom: f64, draws: f64) -> f64 {
    let surprise = libm::log(draws);
    2.0 * ((freedom * surprise).sqrt() + surprise)
}

/// Numbers keys from 0, in the order in which they first come.
pub(crate) fn renumbered(keys: impl Iterator<Item = u64>) -> Vec<u32> {
    let mut numbers = rustc_hash::FxHashMap::default();
    let number = |key| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    keys.map(number).collect()
}

/// Refuses an error or a risk that is not strictly between 0 and 1.
pub(crate) fn check_fraction(name: &'static str, value: f64) -> Result<()> {
    if value > 0.0 && value < 1.0 {
        return Ok(());
    }
    refuse!((Parameter { name, value: None }) " must be above 0 and below 1, such as 0.05, not {value:?}")
}

/// Rounded to three significant digits, so that it prints short and exact.
pub(crate) fn three_digits(value: f64) -> f64 {
    format!("{value:.2e}").parse().expect("a number was printed")
}
