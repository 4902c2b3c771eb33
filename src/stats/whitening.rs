//! Coordinates in which the rows of one class spread about equally in all directions.

use nalgebra::DMatrix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{residuals, sizes};
use crate::table::Matrix;

/// With more features, their correlations cost too much to estimate and to apply.
const MOST_CORRELATED: usize = 128;
/// The share of the mean variance that is added in every direction, besides one for few rows.
/// Without it, directions that only hold noise would drown those that tell classes apart.
const RIDGE: f64 = 0.3;
/// The ridge multiplies no direction's variance by more than this. So a tight relation between
/// features adds little to ordinary distances, and much once it breaks.
const MOST_INFLATION: f64 = 25.0;
/// The variance of one imagined row, which gives a scale to classes of one row.
const PRIOR: f64 = 0.0025;

/// The lower triangular map that makes a positive definite covariance the identity.
pub fn inverse_root(covariance: DMatrix<f64>) -> DMatrix<f64> {
    try_inverse_root(covariance).expect("it is positive definite")
}

fn try_inverse_root(covariance: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let identity = DMatrix::identity(covariance.nrows(), covariance.nrows());
    covariance.cholesky()?.unpack().solve_lower_triangular(&identity)
}

/// A triangular map from features to as many coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Whitening {
    /// What feature `i` adds to coordinate `i` and to those after it.
    pub weights: Vec<Vec<f64>>,
}

impl Whitening {
    /// Within the `groups` of `rows`, which are numbered from 0. `noise` is the variance that each
    /// feature has from rounding alone.
    pub fn fit(rows: &Matrix, groups: &[u32], noise: &[f64]) -> Self {
        let (count, width) = (rows.rows(), rows.width());
        let block = if width > MOST_CORRELATED { 1 } else { width };
        let mut products = Vec::from_iter((0..width).map(|i| vec![0.0; block - i % block]));
        for row in trimmed(residuals(rows, groups)).iter() {
            for (i, sums) in products.iter_mut().enumerate() {
                sums.iter_mut().zip(&row[i..]).for_each(|(sum, other)| *sum += row[i] * other);
            }
        }
        let freedom = (count + 1 - sizes(groups).iter().filter(|&&rows| rows > 0).count()) as f64;
        let variance = products.iter().map(|sums| sums[0]).sum::<f64>() / width as f64;
        let ridge = ((RIDGE + width as f64 / count as f64) * (variance + PRIOR) + PRIOR) / freedom;
        // Few rows understate the least variance by this factor (Marchenko and Pastur).
        let trust = (1.0 - (width as f64 / freedom).sqrt()).max(0.0).powi(2);

        let mut weights = Vec::new();
        for (products, noise) in products.chunks(block).zip(noise.chunks(block)) {
            let inverse = |matrix: DMatrix<f64>| {
                let root = inverse_root(matrix);
                root.tr_mul(&root)
            };
            let precision = |added: &dyn Fn(usize) -> f64| {
                inverse(DMatrix::from_fn(block, block, |i, j| {
                    let covariance = products[i.min(j)][i.abs_diff(j)] / freedom;
                    covariance + if i == j { added(i) + 1e-9 * covariance } else { 0.0 }
                }))
            };
            let tight = precision(&|i| noise[i]) * (trust / MOST_INFLATION);
            let root = inverse_root(inverse(precision(&|_| ridge) + tight));
            weights.extend((0..block).map(|j| Vec::from_iter((j..block).map(|i| root[(i, j)]))));
        }
        Self { weights }
    }

    /// The variance that each feature has from rounding alone, by the least step between its values.
    pub fn rounding_noise(rows: &Matrix) -> Vec<f64> {
        let noise = |feature: usize| {
            let mut values = Vec::from_iter(rows.iter().take(1000).map(|row| row[feature]));
            crate::sorting::sort_numbers(&mut values);
            let steps = values.array_windows().map(|[low, high]| high - low);
            let step = steps.filter(|&step| step > 1e-9).fold(1.0, f64::min);
            // The least keeps an exact relation from breaking on its last digits.
            step * step / 12.0 + 1e-8
        };
        (0..rows.width()).map(noise).collect()
    }

    /// The whitening of the features that `is_kept` marks, taken alone. The others have no weight.
    pub fn marginal(&self, is_kept: &[bool]) -> Self {
        let (width, mut weights) = (is_kept.len(), self.weights.clone());
        let kept = Vec::from_iter((0..width).filter(|&feature| is_kept[feature]));
        (0..width)
            .filter(|&feature| !is_kept[feature])
            .for_each(|feature| weights[feature].fill(0.0));
        if weights[0].len() == width {
            let unit = |at: usize| Vec::from_iter((0..width).map(|i| f64::from(i == at)));
            let root = DMatrix::from_iterator(
                width,
                width,
                (0..width).flat_map(|at| self.undo(&unit(at))),
            );
            let root = root.select_rows(&kept);
            // Only a damaged file has none.
            let Some(root) = try_inverse_root(&root * root.transpose()) else {
                return Self { weights };
            };
            for (j, &feature) in kept.iter().enumerate() {
                weights[feature].fill(0.0);
                (j..kept.len()).for_each(|i| weights[feature][kept[i] - feature] = root[(i, j)]);
            }
        }
        Self { weights }
    }

    /// From a point back to its row's features.
    pub fn undo(&self, point: &[f64]) -> Vec<f64> {
        let mut row = point.to_vec();
        for (feature, weights) in self.weights.iter().enumerate() {
            let value = row[feature] / weights[0];
            self.shift(&mut row, feature, -value);
            row[feature] = value;
        }
        row
    }

    /// Whether a stored one suits so many features.
    pub fn fits(&self, features: usize) -> bool {
        let is_full = self.weights.first().is_some_and(|first| first.len() > 1);
        let fits = |(feature, own): (usize, &Vec<f64>)| {
            own.len() == if is_full { features - feature } else { 1 }
                && own.iter().all(|w| w.abs() < 1e50)
        };
        self.weights.len() == features && self.weights.iter().enumerate().all(fits)
    }

    pub fn apply_all(&self, rows: &Matrix) -> Matrix {
        let mut points = Matrix::zeros(rows.rows(), rows.width());
        for (point, row) in points.values_mut().chunks_mut(rows.width()).zip(rows.iter()) {
            self.apply(row, point);
        }
        points
    }

    /// From one row's features to its point.
    pub fn apply(&self, row: &[f64], point: &mut [f64]) {
        point.fill(0.0);
        row.iter().enumerate().for_each(|(feature, &value)| self.shift(point, feature, value));
    }

    /// Moves a point as adding `amount` to one feature of its row would.
    #[inline]
    pub fn shift(&self, point: &mut [f64], feature: usize, amount: f64) {
        point[feature..].iter_mut().zip(&self.weights[feature]).for_each(|(x, w)| *x += w * amount);
    }

    /// What to add to one feature to bring `point` nearest to `target`, and by how much the squared
    /// distance then falls.
    pub fn best_shift(&self, point: &[f64], target: &[f64], feature: usize) -> (f64, f64) {
        let (mut along, mut length) = (0.0, f64::MIN_POSITIVE);
        let pairs = point[feature..].iter().zip(&target[feature..]);
        for ((x, target), w) in pairs.zip(&self.weights[feature]) {
            (along, length) = (along + w * (target - x), length + w * w);
        }
        (along / length, along * along / length)
    }

    /// Gives the `unknown` features of a row the values that bring its point nearest to `target`,
    /// by a few steps of conjugate gradients.
    pub fn impute(&self, unknown: &[usize], row: &mut [f64], point: &mut [f64], target: &[f64]) {
        let (mut direction, mut step) = (vec![0.0; unknown.len()], vec![0.0; point.len()]);
        let mut last = f64::INFINITY;
        for _ in 0..unknown.len().min(6) {
            let shifts =
                Vec::from_iter(unknown.iter().map(|&at| self.best_shift(point, target, at)));
            let gain: f64 = shifts.iter().map(|own| own.1).sum();
            if gain < 1e-6 {
                break;
            }
            step.fill(0.0);
            for ((own, shift), &feature) in direction.iter_mut().zip(shifts).zip(unknown) {
                *own = shift.0 + gain / last * *own;
                self.shift(&mut step, feature, *own);
            }
            let length = gain / step.iter().map(|x| x * x).sum::<f64>();
            point.iter_mut().zip(&step).for_each(|(x, step)| *x += length * step);
            unknown.iter().zip(&direction).for_each(|(&at, own)| row[at] += length * own);
            last = gain;
        }
    }
}

/// Cuts each residual to twice the length that nine in ten are within, unless that is 0. A few
/// outliers would otherwise pass for the spread of their classes.
fn trimmed(mut residuals: Matrix) -> Matrix {
    let squares = |row: &[f64]| row.iter().map(|x| x * x).sum::<f64>();
    let mut all = Vec::from_iter(residuals.iter().map(squares));
    crate::sorting::sort_numbers(&mut all);
    let (most, width) = (4.0 * all[all.len() * 9 / 10], residuals.width());
    for row in residuals.values_mut().chunks_mut(width) {
        if most > 0.0 && squares(row) > most {
            let factor = (most / squares(row)).sqrt();
            row.iter_mut().for_each(|x| *x *= factor);
        }
    }
    residuals
}
