//! Scores, tests and bounds.

mod ari;
mod beta;
mod significance;
mod spread;

pub use ari::{accuracy, ari, sizes};
pub use significance::{TTest, corrected_paired, holm, student, welch};
pub use spread::Spread;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
