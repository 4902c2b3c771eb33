//! How labelled rows spread within their classes and between them.

use std::cmp::Reverse;

use nalgebra::{DMatrix, DVector};

use crate::experiment::Sample;
use crate::stats::{mean, sizes};

/// The most coordinates that are fitted. It keeps the work linear in the number of features.
pub const MOST_AXES: usize = 64;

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
    pub fn of(sample: &Sample, rows: &[usize]) -> Self {
        let classes: Vec<u32> = rows.iter().map(|&row| sample.classes[row]).collect();
        let (counts, total) = (sizes(&classes), rows.len() as f64);
        let features = sample.features();
        let cells = rows.iter().flat_map(|&row| sample.scaled.row(row)).copied();
        let mut within = DMatrix::from_iterator(features, rows.len(), cells);
        let centre = within.column_mean();
        let mut means = DMatrix::zeros(features, counts.len());
        for (row, &class) in within.column_iter().zip(&classes) {
            let share = 1.0 / f64::from(counts[class as usize]);
            means.column_mut(class as usize).axpy(share, &row, 1.0);
        }
        for (mut row, &class) in within.column_iter_mut().zip(&classes) {
            row -= means.column(class as usize);
            row /= total.sqrt();
        }
        let mut present: Vec<usize> = (0..counts.len()).filter(|&c| counts[c] > 0).collect();
        present.sort_by_key(|&class| Reverse(counts[class]));
        let offset = |&class: &usize| {
            (means.column(class) - &centre) * (f64::from(counts[class]) / total).sqrt()
        };
        let between = DMatrix::from_columns(&present.iter().map(offset).collect::<Vec<_>>());
        Self { within, between }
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

/// Adds what is new in `direction`, if anything is.
fn add_orthonormal(found: &mut Vec<DVector<f64>>, mut direction: DVector<f64>) {
    let length = direction.norm();
    for known in found.iter() {
        direction.axpy(-known.dot(&direction), known, 1.0);
    }
    found.extend(direction.try_normalize(1e-6 * length));
}
