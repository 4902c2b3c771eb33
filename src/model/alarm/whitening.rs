//! Coordinates in which the rows of one class spread about equally in all directions.

use nalgebra::DMatrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::are_tame;
use crate::table::Matrix;

/// With more features, their correlations cost too much to estimate and to apply.
const MOST_CORRELATED: usize = 128;
/// The share of the mean variance that is added in every direction, besides one for few rows.
const RIDGE: f64 = 0.3;
/// The variance of one imagined row, which gives a scale to classes of one row.
const PRIOR: f64 = 0.0025;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(in crate::model) struct Whitening {
    /// What feature `i` adds to coordinate `i` and to those after it.
    weights: Vec<Vec<f64>>,
    /// The mean squared distance of a point from the mean of its class.
    pub variance: f64,
}

impl Whitening {
    /// `residuals` are rows less the means of their classes, which took `means` degrees of freedom.
    pub fn fit(residuals: &Matrix, means: usize) -> Self {
        let (rows, width) = (residuals.rows(), residuals.width());
        let length = |feature: usize| if width > MOST_CORRELATED { 1 } else { width - feature };
        let mut covariance: Vec<Vec<f64>> = (0..width).map(|i| vec![0.0; length(i)]).collect();
        for row in residuals.iter() {
            add_products(&mut covariance, row);
        }
        for column in &mut covariance {
            column[0] += PRIOR;
            column.iter_mut().for_each(|sum| *sum /= (rows - means + 1) as f64);
        }
        let mean_variance = covariance.iter().map(|column| column[0]).sum::<f64>() / width as f64;
        let ridge = (RIDGE + width as f64 / rows as f64) * mean_variance;
        covariance.iter_mut().for_each(|column| column[0] += ridge);
        let weights = if width > MOST_CORRELATED {
            covariance.iter().map(|column| vec![1.0 / column[0].sqrt()]).collect()
        } else {
            inverse_factor(&covariance)
        };
        // With the ridge, each coordinate would have a variance of 1.
        let squares: f64 = weights.iter().flatten().map(|weight| weight * weight).sum();
        Self { variance: width as f64 - ridge * squares, weights }
    }

    /// From the normalised features of one row to its point.
    pub fn apply(&self, row: &[f64], point: &mut [f64]) {
        point.fill(0.0);
        for (first, (weights, feature)) in self.weights.iter().zip(row).enumerate() {
            point[first..].iter_mut().zip(weights).for_each(|(sum, w)| *sum += w * feature);
        }
    }

    /// From a point back to the normalised features.
    pub fn undo(&self, point: &[f64]) -> Vec<f64> {
        let mut row = point.to_vec();
        for (first, weights) in self.weights.iter().enumerate() {
            let feature = row[first] / self.precision(first);
            row[first..].iter_mut().zip(weights).for_each(|(rest, w)| *rest -= w * feature);
            row[first] = feature;
        }
        row
    }

    /// One over a feature's standard deviation within a class, given the features before it.
    pub fn precision(&self, feature: usize) -> f64 {
        self.weights[feature].first().copied().unwrap_or(1.0)
    }

    pub fn apply_all(&self, rows: &Matrix) -> Matrix {
        let mut points = Matrix::zeros(rows.rows(), rows.width());
        for (point, row) in points.values_mut().chunks_mut(rows.width()).zip(rows.iter()) {
            self.apply(row, point);
        }
        points
    }

    pub(super) fn fits(&self, features: usize) -> bool {
        self.weights.len() == features
            && are_tame(self.weights.iter().flatten().chain([&self.variance]))
    }
}

fn add_products(covariance: &mut [Vec<f64>], row: &[f64]) {
    for (first, column) in covariance.iter_mut().enumerate() {
        column.iter_mut().zip(&row[first..]).for_each(|(sum, other)| *sum += row[first] * other);
    }
}

/// The inverse of the Cholesky factor. Both are given as columns, from the diagonal down.
fn inverse_factor(covariance: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let width = covariance.len();
    let full = DMatrix::from_fn(width, width, |i, j| covariance[i.min(j)][i.abs_diff(j)]);
    let factor = full.cholesky().expect("the ridge makes it positive definite").unpack();
    let inverse = factor.solve_lower_triangular(&DMatrix::identity(width, width));
    let inverse = inverse.expect("its diagonal is positive");
    (0..width).map(|j| (j..width).map(|i| inverse[(i, j)]).collect()).collect()
}
