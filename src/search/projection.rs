//! The coordinates that a search chooses among: a basis fitted to labelled rows, and a rule that
//! weights its axes by how well they separate the classes. A rule means the same on other rows.

use nalgebra::{DMatrix, DVector};
use rand::RngExt;

use crate::art::Coordinates;
use crate::random::Rng;
use crate::sorting;
use crate::stats::{group_means, inverse_root, mean, principal_axes, sizes};
use crate::table::Matrix;

/// It keeps the work linear in the number of features.
const MOST_AXES: usize = 64;
/// Each basis: the share by which Fisher's discriminants shrink the covariance within classes towards
/// its diagonal, or `None` for the features themselves; and whether outliers count for less.
const BASES: [(Option<f64>, bool); 6] = [
    (None, false),
    (Some(0.003), false),
    (Some(0.05), false),
    (Some(0.4), false),
    (None, true),
    (Some(0.05), true),
];

/// A recipe for coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    /// Its number among the bases.
    pub(crate) basis: usize,
    /// An axis fades out once it separates the classes less than this share of what the best does.
    knee: f64,
    /// The share of a distance that all axes have alike. It is what notices a new class.
    pub(crate) floor: f64,
}

impl Projection {
    pub(crate) const DISCRIMINANTS: Self = Self { basis: 2, knee: 0.03, floor: 0.5 };
    pub(crate) const FEATURES: Self = Self { basis: 0, knee: 1.0, floor: 0.15 };
    pub(crate) const ROBUST: Self = Self { basis: 5, ..Self::DISCRIMINANTS };

    pub(crate) fn with(self, basis: usize, floor: f64) -> Self {
        Self { basis, floor, ..self }
    }

    pub(super) fn random(rng: &mut Rng) -> Self {
        let basis = rng.random_range(0..BASES.len() as u32) as usize;
        Self { basis, ..Self::DISCRIMINANTS.moved(|rng| rng.random_range(-0.6..0.6), rng) }
    }

    /// Its numbers each move a `step`, which is a share of their ranges. At times the basis changes.
    pub(super) fn moved(self, step: impl Fn(&mut Rng) -> f64, rng: &mut Rng) -> Self {
        Self {
            basis: if rng.random_bool(0.3) {
                rng.random_range(0..BASES.len() as u32) as usize
            } else {
                self.basis
            },
            knee: (self.knee * libm::exp(12.0 * step(rng))).clamp(1e-3, 3.0),
            floor: (self.floor * libm::exp(6.0 * step(rng))).clamp(0.02, 1.0),
        }
    }

    /// The coordinates for scaled rows with these classes.
    pub(crate) fn fit(self, rows: &Matrix, classes: &[u32]) -> Coordinates {
        let Basis { mut axes, variances } = Basis::fit(self.basis, rows, classes);
        for (axis, weight) in axes.axes.iter_mut().zip(self.weights(&variances)) {
            axis.iter_mut().for_each(|x| *x *= weight);
        }
        axes
    }

    /// Each axis's factor. They make the mean squared distance from a row to its class's mean 1,
    /// so that the same constants suit most tables.
    pub(super) fn weights(self, axes: &[Variance]) -> Vec<f64> {
        let best = axes.iter().map(|axis| axis.between).fold(1e-12, f64::max);
        let merit = |axis: &Variance| axis.between / (axis.between + self.knee * best) + 1e-12;
        let even: f64 = axes.iter().map(|axis| axis.within).sum();
        let earned: f64 = axes.iter().map(|axis| axis.within * merit(axis)).sum();
        let weight = |axis| ((1.0 - self.floor) * merit(axis) / earned + self.floor / even).sqrt();
        axes.iter().map(weight).collect()
    }
}

/// The variance of one direction within the classes, and that of the classes' means.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variance {
    pub within: f64,
    pub between: f64,
}

/// Each feature's. A little is added within classes, so that one can divide by it.
pub(super) fn variances(rows: &Matrix, classes: &[u32]) -> Vec<Variance> {
    variances_of(&deviations(rows, classes, &vec![1.0; classes.len()]))
}

fn variances_of(deviations: &[DMatrix<f64>; 2]) -> Vec<Variance> {
    let [within, between] = deviations.each_ref().map(|part| part.component_mul(part).column_sum());
    let total = &within + &between;
    let least = 1e-3 * mean(total.as_slice()) + 1e-12;
    let variance =
        |i| Variance { within: within[i] + 0.01 * total[i] + least, between: between[i] };
    (0..total.len()).map(variance).collect()
}

/// As columns: each row less its class's mean, and each class's mean less that of all rows. Their
/// products with themselves are the covariances within and between the classes.
fn deviations(rows: &Matrix, classes: &[u32], weights: &[f64]) -> [DMatrix<f64>; 2] {
    let (means, masses) = group_means(rows, Some(weights), classes, sizes(classes).len());
    let [mut within, mut between] =
        [rows, &means].map(|m| DMatrix::from_column_slice(m.width(), m.rows(), m.values()));
    let total: f64 = masses.iter().sum();
    for ((mut row, &class), weight) in within.column_iter_mut().zip(classes).zip(weights) {
        row -= between.column(class as usize);
        row *= (weight / total).sqrt();
    }
    let centre = &between * DVector::from_column_slice(&masses) / total;
    for (mut mean, mass) in between.column_iter_mut().zip(masses) {
        mean -= &centre;
        mean *= (mass / total).sqrt();
    }
    [within, between]
}

/// Weights for the rows that fall as a row gets farther from its class's mean.
fn robust_weights(deviations: &[DMatrix<f64>; 2]) -> Vec<f64> {
    let features = variances_of(deviations);
    let distance = |row: &[f64]| row.iter().zip(&features).map(|(x, one)| x * x / one.within).sum();
    let distances: Vec<f64> =
        deviations[0].as_slice().chunks(features.len()).map(distance).collect();
    let near = 0.1 * mean(&distances) + 1e-12;
    distances.iter().map(|distance| near / (near + distance)).collect()
}

/// Axes that have been fitted, and are not yet weighted.
pub(super) struct Basis {
    pub axes: Coordinates,
    pub variances: Vec<Variance>,
}

impl Basis {
    pub fn fit(basis: usize, rows: &Matrix, classes: &[u32]) -> Self {
        let (shrinkage, is_robust) = BASES[basis];
        let mut parts = deviations(rows, classes, &vec![1.0; classes.len()]);
        if is_robust {
            parts = deviations(rows, classes, &robust_weights(&parts));
        }
        let features = variances_of(&parts);
        match shrinkage {
            None => Self::features(&features),
            Some(shrinkage) => Self::discriminants(&parts, &features, shrinkage),
        }
    }

    /// The features that separate the classes best, in the table's order.
    fn features(features: &[Variance]) -> Self {
        let separation = |&i: &usize| features[i].between / features[i].within;
        let mut kept = Vec::from_iter(0..features.len());
        sorting::sort_best_first(&mut kept, separation);
        kept.truncate(MOST_AXES);
        kept.sort_unstable();
        let axis = |&i: &usize| {
            let mut axis = vec![0.0; features.len()];
            axis[i] = 1.0 / features[i].within.sqrt();
            axis
        };
        Self {
            axes: Coordinates { axes: kept.iter().map(axis).collect() },
            variances: kept
                .iter()
                .map(|i| Variance { within: 1.0, between: separation(i) })
                .collect(),
        }
    }

    /// Whitens the shrunken covariance within classes, and diagonalises that between them.
    fn discriminants(
        deviations: &[DMatrix<f64>; 2],
        features: &[Variance],
        shrinkage: f64,
    ) -> Self {
        let scales = DVector::from_iterator(
            features.len(),
            features.iter().map(|one| 1.0 / one.within.sqrt()),
        );
        let directions = match features.len() {
            ..=MOST_AXES => DMatrix::from_diagonal(&scales),
            _ => telling_directions(deviations, &scales),
        };
        let [within, between] = deviations.each_ref().map(|part| {
            let projected = part.tr_mul(&directions);
            projected.tr_mul(&projected)
        });
        let identity = DMatrix::identity(within.nrows(), within.nrows());
        let whiten = inverse_root(&within * (1.0 - shrinkage) + identity * shrinkage);
        let (separations, turn) = principal_axes(&whiten * between * whiten.transpose());
        let turned = whiten.tr_mul(&turn);
        let (spread, axes) = (within * &turned, directions * &turned);
        // Rows that it was not fitted on will vary even where these do not.
        let variance = |(i, between): (usize, f64)| Variance {
            within: turned.column(i).dot(&spread.column(i)).max(0.01),
            between: between.max(0.0),
        };
        Self {
            axes: Coordinates {
                axes: axes.as_slice().chunks(features.len()).map(Vec::from).collect(),
            },
            variances: separations.into_iter().enumerate().map(variance).collect(),
        }
    }
}

/// The class means, then the covariance within classes applied to them again and again. This is the
/// Krylov space in which conjugate gradients would look for the discriminants.
fn telling_directions(
    [within, between]: &[DMatrix<f64>; 2],
    scales: &DVector<f64>,
) -> DMatrix<f64> {
    let mut found = Vec::new();
    for offset in between.column_iter().take(MOST_AXES * 3 / 4) {
        add_orthonormal(&mut found, offset.component_mul(scales));
    }
    // The means may all coincide, and the space needs a start.
    add_orthonormal(&mut found, scales.clone());
    let mut next = 0;
    while next < found.len() && found.len() < MOST_AXES {
        let along = within.tr_mul(&found[next].component_mul(scales));
        add_orthonormal(&mut found, (within * along).component_mul(scales));
        next += 1;
    }
    found.iter_mut().for_each(|direction| direction.component_mul_assign(scales));
    DMatrix::from_columns(&found)
}

/// Adds what is new in `direction`, if anything is.
fn add_orthonormal(found: &mut Vec<DVector<f64>>, mut direction: DVector<f64>) {
    let length = direction.norm();
    for known in found.iter() {
        direction.axpy(-known.dot(&direction), known, 1.0);
    }
    found.extend(direction.try_normalize(1e-6 * length));
}
