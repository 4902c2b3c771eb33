//! The fitted coordinates in which a function's points lie.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::table::Matrix;
use crate::{Result, refuse};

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

    pub fn apply(&self, scaled: &Matrix) -> Matrix {
        let width = self.axes.len();
        // Transposed, so that the inner loop runs over independent sums and vectorises.
        let by_feature = Matrix::from_fn(scaled.width(), width, |i, axis| self.axes[axis][i]);
        let mut points = Matrix::zeros(scaled.rows(), width);
        for (point, row) in points.values_mut().chunks_exact_mut(width).zip(scaled.iter()) {
            for (feature, weights) in row.iter().zip(by_feature.iter()) {
                for (sum, weight) in point.iter_mut().zip(weights) {
                    *sum += weight * feature;
                }
            }
        }
        points
    }
}
