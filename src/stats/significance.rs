//! Two-sided t-tests of `a` minus `b`, and Holm's correction.
//!
//! Each test needs at least two values on each side, and panics with fewer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::Spread;
use crate::sorting;

/// Where there is no variance, `t` and `df` are `None`, and `p` is 1 for equal means, else 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TTest {
    /// The statistic.
    pub t: Option<f64>,
    /// Its degrees of freedom.
    pub df: Option<f64>,
    /// Two-sided.
    pub p: f64,
    /// The 95% interval of the difference.
    pub interval: [f64; 2],
}

impl TTest {
    /// `variance` is that of the estimated `difference`. If it is 0, `df` is not read.
    fn new(difference: f64, variance: f64, df: f64) -> Self {
        if variance == 0.0 {
            let p = if difference == 0.0 { 1.0 } else { 0.0 };
            return Self { t: None, df: None, p, interval: [difference; 2] };
        }
        let standard_error = variance.sqrt();
        let t = difference / standard_error;
        let distribution = StudentsT::new(0.0, 1.0, df).expect("there is a degree of freedom");
        let reach = standard_error * distribution.inverse_cdf(0.975);
        let interval = [difference - reach, difference + reach];
        Self { t: Some(t), df: Some(df), p: 2.0 * distribution.sf(t.abs()), interval }
    }
}

/// Welch's test, for unequal variances.
pub fn welch(a: &[f64], b: &[f64]) -> TTest {
    let (a, b) = (Sample::of(a), Sample::of(b));
    let (from_a, from_b) = (a.variance / a.size, b.variance / b.size);
    let variance = from_a + from_b;
    // As shares, so that squaring tiny variances cannot underflow.
    let (share_a, share_b) = (from_a / variance, from_b / variance);
    let df = 1.0 / (share_a * share_a / (a.size - 1.0) + share_b * share_b / (b.size - 1.0));
    TTest::new(a.mean - b.mean, variance, df)
}

/// Student's test, with a pooled variance.
pub fn student(a: &[f64], b: &[f64]) -> TTest {
    let (a, b) = (Sample::of(a), Sample::of(b));
    let df = a.size + b.size - 2.0;
    let pooled = ((a.size - 1.0) * a.variance + (b.size - 1.0) * b.variance) / df;
    TTest::new(a.mean - b.mean, pooled * (1.0 / a.size + 1.0 / b.size), df)
}

/// Nadeau and Bengio's paired test, which allows for folds that share training rows.
/// `held_out_over_training` is the ratio of the mean row counts: 1/9 for ten folds.
pub fn corrected_paired(a: &[f64], b: &[f64], held_out_over_training: f64) -> TTest {
    assert_eq!(a.len(), b.len(), "paired scores come from the same folds");
    let differences: Vec<f64> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    let Sample { size, mean, variance } = Sample::of(&differences);
    TTest::new(mean, (1.0 / size + held_out_over_training) * variance, size - 1.0)
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p: &[f64]) -> Vec<f64> {
    let mut rising: Vec<usize> = (0..p.len()).collect();
    sorting::sort_by(&mut rising, |&i, &j| p[i].total_cmp(&p[j]));
    let mut adjusted = vec![0.0; p.len()];
    let mut highest = 0.0_f64;
    for (rank, test) in rising.into_iter().enumerate() {
        highest = highest.max((p.len() - rank) as f64 * p[test]);
        adjusted[test] = highest.min(1.0);
    }
    adjusted
}

struct Sample {
    size: f64,
    mean: f64,
    variance: f64,
}

impl Sample {
    fn of(values: &[f64]) -> Self {
        assert!(values.len() >= 2, "a t-test needs two values on each side");
        let Spread { mean, sd } = Spread::of(values);
        Self { size: values.len() as f64, mean, variance: sd * sd }
    }
}
