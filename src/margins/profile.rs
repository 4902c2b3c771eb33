//! The projection profile: how many rows change side under a random projection to `k` dimensions.

use libm::log;
use serde::Serialize;
use statrs::function::beta::beta_reg;

use crate::Result;
use crate::stats::check_fraction;

/// This keeps the time linear in the rows.
const MOST_DIMENSIONS: usize = 4096;

/// A diagnostic, not a guarantee.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Profile {
    /// The lowest `sum` over every `k` up to the number of rows, or to 4096.
    pub best: Projection,
    /// For showing: every `k` up to 40, steps of about 5% from there, and the best.
    pub points: Vec<Projection>,
}

/// The bound at one dimension of random projection.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Projection {
    /// That dimension.
    pub k: usize,
    /// The expected share of rows that change side.
    pub flipped: f64,
    /// The price of that many dimensions.
    pub vc_term: f64,
    /// The two terms together.
    pub sum: f64,
}

impl Profile {
    /// `margins` are in [-1, 1], and there is at least one.
    pub fn of(margins: &[f64], delta: f64) -> Result<Self> {
        check_fraction("delta", delta)?;
        let rows = margins.len() as f64;
        let project = |(k, flipped): (usize, f64)| {
            let capacity = (k + 1) as f64;
            let growth = capacity * (log(2.0 * rows / capacity) + 1.0);
            let vc_term = ((growth + log(4.0) - log(delta)) / rows).sqrt();
            Projection { k, flipped, vc_term, sum: flipped + vc_term }
        };
        let mut points: Vec<Projection> = (1..).zip(flipped_shares(margins)).map(project).collect();
        let lowest = points.iter().min_by(|a, b| a.sum.total_cmp(&b.sum));
        let best = *lowest.expect("a profile needs a row");
        let mut next = 1;
        points.retain(|point| {
            let due = point.k == next;
            if due {
                next += (next / 20).max(1);
            }
            due || point.k == best.k
        });
        Ok(Self { best, points })
    }
}

/// The chance that a Gaussian projection to `k` dimensions, one or more, changes a row's side.
pub fn flip_probability(margin: f64, k: usize) -> f64 {
    let half = k as f64 / 2.0;
    // Rounding can put a margin just past 1.
    beta_reg(half, half, (1.0 - margin.abs()).max(0.0) / 2.0)
}

/// The mean [`flip_probability`] for `k` = 1, 2, and so on.
///
/// From `k` to `k + 2` a row's probability falls by an amount that itself shrinks by the factor
/// `(1 - ν²)(k + 1)/(k + 2)`. So only the first values need the beta function.
fn flipped_shares(margins: &[f64]) -> Vec<f64> {
    let dimensions = margins.len().min(MOST_DIMENSIONS);
    let factors: Vec<f64> = (1..=dimensions).map(|k| (k + 1) as f64 / (k + 2) as f64).collect();
    let mut sums = vec![0.0; dimensions];
    for &margin in margins {
        let shrink = 1.0 - margin * margin;
        for first in [1, 2] {
            let mut probability = flip_probability(margin, first);
            let mut fall = probability - flip_probability(margin, first + 2);
            for (sum, factor) in sums.iter_mut().zip(&factors).skip(first - 1).step_by(2) {
                // Anything smaller is what rounding has left of the subtractions.
                if probability < 1e-13 {
                    break;
                }
                *sum += probability;
                probability -= fall;
                fall *= shrink * factor;
            }
        }
    }
    sums.into_iter().map(|sum| sum / margins.len() as f64).collect()
}
