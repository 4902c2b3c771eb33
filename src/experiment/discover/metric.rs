//! The coordinates that a search chooses among: a basis fitted to labelled rows, and a rule that
//! weights its axes. A rule has three numbers, so unlike a weight for each axis it can hardly
//! overfit, and it means the same on other rows.

use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};

use super::scatter::{Deviations, MOST_AXES, Scatter, Variance};
use crate::art::Coordinates;
use crate::experiment::Sample;

#[derive(Clone, Copy)]
enum Basis {
    /// The features themselves.
    Features,
    /// Fisher's discriminants, with the within-class covariance shrunk towards its diagonal.
    /// A `selective` basis shrinks a feature the more, the less it tells of the class by itself.
    Discriminants { shrinkage: f64, selective: bool },
}

pub const BASIS_COUNT: usize = 10;
const BASES: [Basis; BASIS_COUNT] = [
    Basis::Discriminants { shrinkage: 0.1, selective: false },
    Basis::Discriminants { shrinkage: 0.002, selective: false },
    Basis::Discriminants { shrinkage: 0.02, selective: false },
    Basis::Discriminants { shrinkage: 0.3, selective: false },
    Basis::Discriminants { shrinkage: 0.7, selective: false },
    Basis::Discriminants { shrinkage: 0.002, selective: true },
    Basis::Discriminants { shrinkage: 0.02, selective: true },
    Basis::Discriminants { shrinkage: 0.15, selective: true },
    Basis::Discriminants { shrinkage: 0.7, selective: true },
    Basis::Features,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metric {
    /// Below [`BASIS_COUNT`].
    pub basis: usize,
    /// An axis fades out once it separates the classes less than this share of what the best does.
    pub knee: f64,
    /// Above the knee, an axis's squared weight goes with this power of its separation.
    pub tilt: f64,
    /// The share of a distance that all axes have alike. It is what notices a new class.
    pub floor: f64,
}

impl Default for Metric {
    fn default() -> Self {
        Self { basis: 0, knee: 0.05, tilt: 0.0, floor: 0.3 }
    }
}

/// A basis that has been fitted.
pub struct Axes {
    pub unweighted: Coordinates,
    variances: Vec<Variance>,
}

/// Every basis of one set of rows, each worked out when it is first needed.
pub struct Bases {
    features: Vec<Variance>,
    plain: Scatter,
    selective: Scatter,
    axes: [OnceLock<Axes>; BASIS_COUNT],
}

impl Bases {
    pub fn fit(sample: &Sample, rows: &[usize]) -> Self {
        let deviations = Deviations::of(sample, rows);
        let features = deviations.variances();
        let each = |of: fn(&Variance) -> f64| DVector::from_vec(features.iter().map(of).collect());
        let standard = each(|feature| 1.0 / feature.within.sqrt());
        let explained = each(|feature| feature.between / (feature.between + feature.within) + 1e-6);
        let selective = standard.component_mul(&explained) / explained.max();
        Self {
            plain: deviations.scatter(&standard),
            selective: deviations.scatter(&selective),
            features,
            axes: Default::default(),
        }
    }

    pub fn axes(&self, basis: usize) -> &Axes {
        self.axes[basis].get_or_init(|| match BASES[basis] {
            Basis::Features => Axes::features(&self.features),
            Basis::Discriminants { shrinkage, selective } => Axes::discriminants(
                if selective { &self.selective } else { &self.plain },
                shrinkage,
            ),
        })
    }

    pub fn coordinates(&self, metric: &Metric) -> Coordinates {
        let axes = self.axes(metric.basis);
        let weighted = |(axis, weight): (&Vec<f64>, f64)| axis.iter().map(|w| w * weight).collect();
        let axes = axes.unweighted.axes.iter().zip(axes.weights(metric));
        Coordinates { axes: axes.map(weighted).collect() }
    }
}

impl Axes {
    /// The features that separate the classes best, in the table's order.
    fn features(features: &[Variance]) -> Self {
        let separation = |i: usize| features[i].between / features[i].within;
        let mut kept: Vec<usize> = (0..features.len()).collect();
        kept.sort_by(|&a, &b| separation(b).total_cmp(&separation(a)));
        kept.truncate(MOST_AXES);
        kept.sort_unstable();
        let axis = |&i: &usize| {
            let mut axis = vec![0.0; features.len()];
            axis[i] = 1.0 / features[i].within.sqrt();
            axis
        };
        let variance = |&i: &usize| Variance { within: 1.0, between: separation(i) };
        Self {
            unweighted: Coordinates { axes: kept.iter().map(axis).collect() },
            variances: kept.iter().map(variance).collect(),
        }
    }

    /// Whitens the shrunken covariance within classes, and diagonalises that between them.
    fn discriminants(scatter: &Scatter, shrinkage: f64) -> Self {
        let identity = DMatrix::identity(scatter.within.nrows(), scatter.within.nrows());
        let shrunken = &scatter.within * (1.0 - shrinkage) + &identity * shrinkage;
        let root = shrunken.cholesky().expect("shrinkage makes it positive definite").unpack();
        let whiten = root.solve_lower_triangular(&identity).expect("its diagonal is positive");
        let between = &whiten * &scatter.between * whiten.transpose();
        let turned = whiten.tr_mul(&between.symmetric_eigen().eigenvectors);
        let mut axes = Vec::new();
        for axis in turned.column_iter() {
            let along = |covariance: &DMatrix<f64>| axis.dot(&(covariance * axis)).max(0.0);
            // Rows that it was not fitted on will vary even where these do not.
            let within = along(&scatter.within).max(0.01);
            let weights = (&scatter.directions * axis).as_slice().to_vec();
            axes.push((weights, Variance { within, between: along(&scatter.between) }));
        }
        axes.sort_by(|a, b| b.1.between.total_cmp(&a.1.between));
        let (axes, variances) = axes.into_iter().unzip();
        Self { unweighted: Coordinates { axes }, variances }
    }

    /// Each axis's factor. They make the mean squared distance from a row to its class's mean 1,
    /// so that the same constants suit most tables.
    pub fn weights(&self, &Metric { knee, tilt, floor, .. }: &Metric) -> Vec<f64> {
        let best = self.variances.iter().map(|axis| axis.between).fold(1e-12, f64::max);
        let merit = |axis: &Variance| {
            let share = axis.between / best;
            if share < 1e-9 { 1e-12 } else { libm::pow(share + knee, tilt - 1.0) * share }
        };
        let merits: Vec<f64> = self.variances.iter().map(merit).collect();
        let even: f64 = self.variances.iter().map(|axis| axis.within).sum();
        let earned: f64 = self.variances.iter().zip(&merits).map(|(axis, m)| axis.within * m).sum();
        merits.iter().map(|merit| ((1.0 - floor) * merit / earned + floor / even).sqrt()).collect()
    }
}
