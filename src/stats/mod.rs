//! Scores, tests and bounds.

mod ari;

pub use ari::{accuracy, ari, sizes};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
