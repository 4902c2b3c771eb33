//! What a result on held-out rows guarantees.

use serde::Serialize;

use super::{binomial, check_fraction};
use crate::{Result, refuse};

/// The work grows with the root of the rows, and is a fraction of a second here.
const MAX_ROWS: u64 = 1_000_000_000;

/// An upper limit on the error on new rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestBound {
    /// The exact one-sided Clopper-Pearson limit.
    pub error_at_most: f64,
    /// The rows that were classified wrongly.
    pub errors: u64,
    /// The rows that were counted.
    pub rows: u64,
    /// The rows that were not, because they were no fresh evidence.
    pub left_out: u64,
    /// The risk that the limit does not hold.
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
    check_fraction("delta", delta)?;
    if !(1..=MAX_ROWS).contains(&rows) {
        refuse!([rows] " must be from 1 to {MAX_ROWS}");
    }
    if errors > rows {
        refuse!([errors] " must be at most " [rows] ", but {errors} is more than {rows}");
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
    Ok(TestBound {
        error_at_most,
        errors,
        rows,
        left_out: 0,
        delta,
        guessing_error,
        uninformative,
        meaning,
    })
}

/// The `1 - delta` quantile of Beta(errors + 1, rows - errors).
fn clopper_pearson(errors: u64, rows: u64, delta: f64) -> f64 {
    if errors == rows {
        return 1.0;
    }
    // Bisection on the tail, which keeps its digits at any risk; 1 - delta would not.
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..100 {
        let middle = f64::midpoint(low, high);
        *if binomial::at_most(errors as f64, rows as f64, middle) <= delta {
            &mut high
        } else {
            &mut low
        } = middle;
    }
    high
}

/// Four significant digits. Rounding down would promise more than the limit does.
fn rounded_up(limit: f64) -> String {
    let decimals = 3.0 - libm::log10(limit).floor();
    let scale = libm::exp10(decimals);
    format!("{:.*}", decimals as usize, (limit * scale).ceil() / scale)
}
