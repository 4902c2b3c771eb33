//! How labelled rows spread within their classes and between them.

use nalgebra::{DMatrix, DVector};

use super::settings::coordinates::MOST_AXES;
use crate::evaluate::Sample;
use crate::stats::mean;

/// The variance of one direction within the classes, and that of the classes' means.
#[derive(Clone, Copy, Debug)]
pub struct Variance {
    pub within: f64,
    pub between: f64,
}

/// Rows as columns, split into two parts whose products with themselves are the covariances.
pub struct Deviations {
    /// Each row less its class's mean.
    within: DMatrix<f64>,
    /// Each class's mean less the mean of all rows, largest class first.
    between: DMatrix<f64>,
}

/// The covariances along at most [`MOST_AXES`] directions.
pub struct Scatter {
    /// One column of feature weights for each direction.
    pub directions: DMatrix<f64>,
    pub within: DMatrix<f64>,
    pub between: DMatrix<f64>,
}

impl Deviations {
    /// Each row counts as much as its weight, which is above 0.
    pub fn of(sample: &Sample, rows: &[usize], weights: &[f64]) -> Self {
        let classes: Vec<usize> = rows.iter().map(|&row| sample.classes[row] as usize).collect();
        let cells = rows.iter().flat_map(|&row| sample.scaled.row(row)).copied();
        let mut within = DMatrix::from_iterator(sample.features(), rows.len(), cells);
        let mut masses = vec![0.0; classes.iter().max().map_or(0, |last| last + 1)];
        classes.iter().zip(weights).for_each(|(&class, weight)| masses[class] += weight);
        let total: f64 = masses.iter().sum();
        let mut means = DMatrix::zeros(sample.features(), masses.len());
        for ((row, &class), weight) in within.column_iter().zip(&classes).zip(weights) {
            means.column_mut(class).axpy(weight / masses[class], &row, 1.0);
        }
        for ((mut row, &class), weight) in within.column_iter_mut().zip(&classes).zip(weights) {
            row -= means.column(class);
            row *= (weight / total).sqrt();
        }
        let centre = &means * DVector::from_column_slice(&masses) / total;
        let mut present: Vec<usize> = (0..masses.len()).filter(|&c| masses[c] > 0.0).collect();
        present.sort_by(|&a, &b| masses[b].total_cmp(&masses[a]));
        let offset =
            |&class: &usize| (means.column(class) - &centre) * (masses[class] / total).sqrt();
        let between = DMatrix::from_columns(&present.iter().map(offset).collect::<Vec<_>>());
        Self { within, between }
    }

    /// Weights for the same rows that fall as a row gets farther from its class's mean.
    pub fn tempered_weights(&self, whitening: &DMatrix<f64>) -> Vec<f64> {
        let whitened = whitening * &self.within;
        let distances: Vec<f64> = whitened.column_iter().map(|row| row.norm_squared()).collect();
        let near = 0.1 * mean(&distances) + 1e-12;
        distances.iter().map(|distance| near / (near + distance)).collect()
    }

    /// Each feature's variances. A little is added within classes, so that one can divide by it.
    pub fn variances(&self) -> Vec<Variance> {
        let squares = |part: &DMatrix<f64>| part.component_mul(part).column_sum();
        let (within, between) = (squares(&self.within), squares(&self.between));
        let total = &within + &between;
        let least = 1e-3 * mean(total.as_slice()) + 1e-12;
        let variance =
            |i| Variance { within: within[i] + 0.01 * total[i] + least, between: between[i] };
        (0..total.len()).map(variance).collect()
    }

    /// The scatter of the features, each multiplied by its scale.
    pub fn scatter(&self, scales: &DVector<f64>) -> Scatter {
        let directions = if scales.len() <= MOST_AXES {
            DMatrix::from_diagonal(scales)
        } else {
            self.telling_directions(scales)
        };
        let across = directions.transpose();
        let covariance = |part: &DMatrix<f64>| {
            let projected = &across * part;
            &projected * projected.transpose()
        };
        Scatter { within: covariance(&self.within), between: covariance(&self.between), directions }
    }

    /// The class means, then the within-class covariance applied to them again and again. This is
    /// the Krylov space in which conjugate gradients would look for the discriminants.
    fn telling_directions(&self, scales: &DVector<f64>) -> DMatrix<f64> {
        let mut found = Vec::new();
        for offset in self.between.column_iter().take(MOST_AXES * 3 / 4) {
            add_orthonormal(&mut found, offset.component_mul(scales));
        }
        // The means may all coincide, and the space needs a start.
        add_orthonormal(&mut found, scales.clone());
        let mut next = 0;
        while next < found.len() && found.len() < MOST_AXES {
            let along = self.within.tr_mul(&found[next].component_mul(scales));
            add_orthonormal(&mut found, (&self.within * along).component_mul(scales));
            next += 1;
        }
        found.iter_mut().for_each(|direction| direction.component_mul_assign(scales));
        DMatrix::from_columns(&found)
    }
}

impl Scatter {
    /// The map that makes the covariance within classes round, once that is shrunk.
    pub fn whitening(&self, shrinkage: f64) -> DMatrix<f64> {
        let identity = DMatrix::identity(self.within.nrows(), self.within.nrows());
        let shrunken = &self.within * (1.0 - shrinkage) + &identity * shrinkage;
        let root = shrunken.cholesky().expect("shrinkage makes it positive definite").unpack();
        root.solve_lower_triangular(&identity).expect("its diagonal is positive")
    }
}

/// Adds what is new in `direction`, if anything is.
fn add_orthonormal(found: &mut Vec<DVector<f64>>, mut direction: DVector<f64>) {
    let length = direction.norm();
    for known in found.iter() {
        direction.axpy(-known.dot(&direction), known, 1.0);
    }
    found.extend(direction.try_normalize(1e-6 * length));
}
