//! The binomial distribution's lower tail, for any number of trials.
//!
//! statrs's incomplete beta function stops after 140 terms, which is far too few for millions.

use std::f64::consts::TAU;

use libm::{exp, lgamma, log, log1p};

/// The probability of at most `k` successes in `n` trials of probability `p`, for `k < n`.
pub fn at_most(k: f64, n: f64, p: f64) -> f64 {
    if k > n * p { 1.0 - falling_tail(n - k - 1.0, n, 1.0 - p) } else { falling_tail(k, n, p) }
}

/// For `k` up to the mean, below which the terms shrink.
fn falling_tail(mut k: f64, n: f64, p: f64) -> f64 {
    let (mut sum, mut term) = (0.0, exactly(k, n, p));
    while sum + term > sum {
        sum += term;
        term *= k * (1.0 - p) / ((n - k + 1.0) * p);
        k -= 1.0;
    }
    sum
}

/// Loader's saddle-point form, in which no large logarithms cancel.
fn exactly(k: f64, n: f64, p: f64) -> f64 {
    if k == 0.0 {
        return exp(n * log1p(-p));
    }
    let (rest, excess) = (n - k, k - n * p);
    let deviance = k * log1p(excess / (n * p)) + rest * log1p(-excess / (n * (1.0 - p)));
    let corrections = stirling_error(n) - stirling_error(k) - stirling_error(rest);
    exp(corrections - deviance) * (n / (TAU * k * rest)).sqrt()
}

/// `ln n!` less Stirling's approximation.
fn stirling_error(n: f64) -> f64 {
    if n < 100.0 {
        return lgamma(n + 1.0) - (n * log(n) - n + log(TAU * n) / 2.0);
    }
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * n * n)) / (n * n)) / n
}
