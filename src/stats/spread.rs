//! The centre and spread of a sample.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mean;

/// A mean and a standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    /// The arithmetic mean.
    pub mean: f64,
    /// The sample standard deviation: exactly 0 for one value, or for equal ones.
    pub sd: f64,
}

impl Spread {
    /// Panics if there are no values.
    pub fn of(values: &[f64]) -> Self {
        let first = *values.first().expect("a spread needs a value");
        // The computed mean of equal values can be off by a bit, which would look like variance.
        if values.iter().all(|&value| value == first) {
            return Self { mean: first, sd: 0.0 };
        }
        let mean = mean(values);
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        Self { mean, sd: (squares / (values.len() - 1) as f64).sqrt() }
    }
}
