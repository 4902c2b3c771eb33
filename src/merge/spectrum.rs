//! The graph's eigenvalues, which hint at a number of clusters, and its eigenvectors, in which
//! clusters of any shape are round (Ng, Jordan and Weiss 2002).

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use crate::prototypes::lloyd;
use crate::stats::principal_axes;
use crate::table::Matrix;

/// More groups than this have so few prototypes each that moving one gains nothing.
pub(super) const MOST_REFINED: usize = 48;

/// Of Lloyd's algorithm among prototypes, which nearly always ends sooner.
pub(super) const ROUNDS: usize = 20;

pub(super) struct Spectrum {
    /// Of the normalised Laplacian, rising from 0.
    pub eigenvalues: Vec<f64>,
    /// A row for each prototype, and a column for each of the first eigenvectors.
    embedding: Matrix,
}

impl Spectrum {
    pub fn of(links: &[BTreeMap<usize, f64>]) -> Self {
        let count = links.len();
        let roots = Vec::from_iter(links.iter().map(|own| own.values().sum::<f64>().sqrt()));
        let mut laplacian = DMatrix::<f64>::identity(count, count);
        for (a, own) in links.iter().enumerate() {
            own.iter().for_each(|(&b, link)| laplacian[(a, b)] -= link / (roots[a] * roots[b]));
        }
        let (falling, axes) = principal_axes(-laplacian);
        Self {
            eigenvalues: falling.iter().map(|value| (-value).max(0.0)).collect(),
            embedding: Matrix::from_fn(count, count.min(MOST_REFINED), |row, i| axes[(row, i)]),
        }
    }

    /// Moves prototypes between `count` groups by k-means in as many eigenvectors. A merge cannot
    /// be undone, and this mends the early ones that crossed a border. No group is left empty.
    pub fn refine(&self, groups: &mut [u32], count: usize, shares: &[f64]) {
        let mut places = Matrix::from_fn(groups.len(), count, |row, i| self.embedding.row(row)[i]);
        for place in places.values_mut().chunks_exact_mut(count) {
            let length = place.iter().map(|x| x * x).sum::<f64>().sqrt() + 1e-12;
            place.iter_mut().for_each(|x| *x /= length);
        }
        lloyd(&places, Some(shares), groups, ROUNDS);
    }
}
