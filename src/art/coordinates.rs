//! The fitted coordinates in which a function's points lie.

use fearless_simd::{Level, f64x8, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kernel::{LANES, Lanes};
use crate::simd::dispatch;
use crate::table::Matrix;
use crate::{Result, refuse};

/// Rows whose sums advance together, to hide the latency of an addition.
const ROWS_AT_ONCE: usize = 4;

/// A linear map from scaled features to points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Coordinates {
    /// One weight per scaled feature for each coordinate. A coordinate is the sum of weight times
    /// feature, from the first feature to the last.
    pub axes: Vec<Vec<f64>>,
}

impl Coordinates {
    /// Refuses stored coordinates that do not fit rows of `features` features.
    pub fn check(&self, features: usize) -> Result<()> {
        // Squares of sums of such weights cannot overflow, so distances stay finite.
        let fits = |axis: &Vec<f64>| axis.len() == features && axis.iter().all(|w| w.abs() < 1e100);
        if self.axes.is_empty() || !self.axes.iter().all(fits) {
            refuse!("the stored coordinates are damaged: each needs {features} finite weights");
        }
        Ok(())
    }

    /// The point of each row.
    pub fn apply(&self, scaled: &Matrix) -> Matrix {
        dispatch!(Level::new(), simd => self.apply_with(simd, scaled))
    }

    #[inline(always)]
    fn apply_with<S: Simd>(&self, simd: S, scaled: &Matrix) -> Matrix {
        let (rows, features, width) = (scaled.rows(), scaled.width(), self.axes.len());
        // For each eight axes, one vector per feature.
        let mut weights = vec![Lanes::default(); width.div_ceil(LANES) * features];
        for (number, axis) in self.axes.iter().enumerate() {
            for (lanes, &weight) in weights[number / LANES * features..].iter_mut().zip(axis) {
                lanes.0[number % LANES] = weight;
            }
        }
        let mut points = vec![0.0; (rows + ROWS_AT_ONCE) * width + LANES];
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            let mut tile = [scaled.row(first); ROWS_AT_ONCE];
            for (i, row) in tile.iter_mut().enumerate() {
                *row = scaled.row((first + i).min(rows - 1));
            }
            // Last axes first: their unused lanes spill into later rows, which overwrite them.
            for (block, weights) in weights.chunks_exact(features).enumerate().rev() {
                let mut sums = [f64x8::splat(simd, 0.0); ROWS_AT_ONCE];
                for (feature, weights) in weights.iter().enumerate() {
                    for (sum, row) in sums.iter_mut().zip(tile) {
                        *sum += weights.load(simd) * row[feature];
                    }
                }
                for (i, sum) in sums.into_iter().enumerate() {
                    sum.store_slice(&mut points[(first + i) * width + block * LANES..][..LANES]);
                }
            }
        }
        points.truncate(rows * width);
        Matrix::from_values(width, points)
    }
}
