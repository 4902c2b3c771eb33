//! What a result on held-out rows guarantees.

use serde::Serialize;

use super::beta::{incomplete_beta, least};
use super::check_fraction;
use crate::{Result, refuse};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestBound {
    /// The exact one-sided Clopper-Pearson limit.
    pub error_at_most: f64,
    pub errors: u64,
    pub rows: u64,
    pub delta: f64,
    /// The error of always guessing the commonest class, where the classes are known.
    pub guessing_error: Option<f64>,
    /// The limit is no better than that guess or, without it, than a fair coin.
    pub uninformative: bool,
    /// The number, what it means and what it assumes, ready to print.
    pub meaning: String,
}

/// The highest error on new rows that `errors` in `rows` leave plausible, with a risk of `delta`.
/// `commonest` is how many of those rows are in the largest class, if that is known.
pub fn bound_test(errors: u64, rows: u64, delta: f64, commonest: Option<u64>) -> Result<TestBound> {
    check_fraction("--delta", delta)?;
    if rows == 0 {
        refuse!("--rows must be at least 1");
    }
    if errors > rows {
        refuse!("--errors must be at most --rows, but {errors} is more than {rows}");
    }
    let error_at_most = clopper_pearson(errors, rows, delta);
    let guessing_error = commonest.map(|count| rows.saturating_sub(count) as f64 / rows as f64);
    let uninformative = error_at_most >= guessing_error.unwrap_or(0.5);
    let remark = match guessing_error {
        _ if !uninformative => String::new(),
        Some(error) => format!(
            " That is uninformative: always guessing the commonest class has an error of \
             {error:.3}."
        ),
        None => " That is uninformative: a fair coin does as well on two classes.".to_owned(),
    };
    let meaning = format!(
        "With {errors} of {rows} held-out rows wrong, the error on new rows is at most {}, except \
         with probability {delta:?}.{remark} This assumes that held-out rows and new rows are \
         drawn independently from one distribution, and that the held-out rows had no part in \
         training or choosing the classifier.",
        rounded_up(error_at_most)
    );
    Ok(TestBound { error_at_most, errors, rows, delta, guessing_error, uninformative, meaning })
}

/// The `1 - delta` quantile of Beta(errors + 1, rows - errors).
fn clopper_pearson(errors: u64, rows: u64, delta: f64) -> f64 {
    if errors == rows {
        return 1.0;
    }
    let (a, b) = ((errors + 1) as f64, (rows - errors) as f64);
    // The smaller tail is the one that keeps its digits.
    if delta <= 0.5 {
        least(1.0, |error| incomplete_beta(b, a, 1.0 - error, error) <= delta)
    } else {
        least(1.0, |error| incomplete_beta(a, b, error, 1.0 - error) >= 1.0 - delta)
    }
}

/// Four significant digits. Rounding down would promise more than the limit does.
fn rounded_up(limit: f64) -> String {
    let decimals = 3.0 - libm::log10(limit).floor();
    let scale = libm::exp10(decimals);
    format!("{:.*}", decimals as usize, (limit * scale).ceil() / scale)
}
