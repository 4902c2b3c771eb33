//! Table 1 of Illetskova, Elnabarawy, Brito da Silva, Tauritz and Wunsch (2019).

use super::{BASELINE, DATASETS, GP, NMCS};
use crate::stats::Spread;

/// For each table, the mean and deviation of the baseline, GP, and NMCS-ED at each size.
#[rustfmt::skip]
const TABLE_1: [[(f64, f64); 5]; 3] = [
    [(0.526977, 0.042583), (0.526695, 0.044548), (0.545040, 0.040105), (0.554020, 0.035245), (0.563740, 0.040259)],
    [(0.133080, 0.051846), (0.263992, 0.058357), (0.240686, 0.071779), (0.317218, 0.050713), (0.459520, 0.053130)],
    [(0.148816, 0.030336), (0.139372, 0.028285), (0.175204, 0.024102), (0.178915, 0.023738), (0.197412, 0.018720)],
];

pub fn figure(dataset: &str, approach: &str) -> Option<Spread> {
    let table = DATASETS.iter().position(|&known| known == dataset)?;
    let row = [BASELINE, GP].iter().chain(&NMCS).position(|&known| known == approach)?;
    let (mean, sd) = TABLE_1[table][row];
    Some(Spread { mean, sd })
}
