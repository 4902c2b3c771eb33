//! The coordinates that a search chooses among: a basis fitted to labelled rows, and a rule that
//! weights its axes by how well they separate the classes. A rule means the same on other rows.

use std::ops::Range;
use std::sync::OnceLock;

use nalgebra::{DMatrix, DVector};

use super::scatter::{Deviations, Scatter, Variance};
use super::settings::coordinates::{MOST_AXES, ROWS_PER_WEIGHT};
use crate::art::Coordinates;
use crate::evaluate::Sample;

#[derive(Clone, Copy)]
enum Basis {
    /// The features themselves.
    Features,
    /// The same, with variances in which rows far from their class count for less.
    RobustFeatures,
    /// Fisher's discriminants, with the within-class covariance shrunk by this share towards its
    /// diagonal.
    Plain(f64),
    /// The same, but a feature is shrunk the more, the less it tells of the class by itself.
    Selective(f64),
    /// The same as `Plain`, with covariances in which rows far from their class count for less.
    Robust(f64),
}

const DISCRIMINANT_BASES: Range<usize> = 0..11;
const FEATURE_BASES: Range<usize> = 11..BASIS_COUNT;
pub const BASIS_COUNT: usize = 13;
const BASES: [Basis; BASIS_COUNT] = [
    Basis::Plain(0.02),
    Basis::Plain(0.002),
    Basis::Plain(0.1),
    Basis::Plain(0.3),
    Basis::Plain(0.7),
    Basis::Selective(0.002),
    Basis::Selective(0.03),
    Basis::Selective(0.5),
    Basis::Robust(0.02),
    Basis::Robust(0.15),
    Basis::Robust(0.6),
    Basis::RobustFeatures,
    Basis::Features,
];

#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    /// Below [`BASIS_COUNT`].
    pub basis: usize,
    /// An axis fades out once it separates the classes less than this share of what the best does.
    pub knee: f64,
    /// Above the knee, an axis's squared weight goes with this power of its separation.
    pub tilt: f64,
    /// The share of a distance that all axes have alike. It is what notices a new class.
    pub floor: f64,
    /// In a basis of features, a free factor for each; empty where there are too few rows for that.
    pub emphasis: Vec<f64>,
}

impl Default for Metric {
    fn default() -> Self {
        Self { basis: 0, knee: 0.03, tilt: 0.0, floor: 0.6, emphasis: Vec::new() }
    }
}

impl Metric {
    /// A first metric that only weights the features.
    pub fn of_features(sample: &Sample) -> Self {
        let features = sample.features();
        let is_free = features <= MOST_AXES && features * ROWS_PER_WEIGHT <= sample.count();
        let emphasis = vec![1.0; if is_free { features } else { 0 }];
        Self { basis: FEATURE_BASES.start, knee: 0.2, tilt: 1.0, floor: 0.15, emphasis }
    }

    /// Whether an axis can have a part of several features.
    pub fn mixes_features(&self) -> bool {
        DISCRIMINANT_BASES.contains(&self.basis)
    }

    /// The bases that its numbers carry over to.
    pub fn related_bases(&self) -> Range<usize> {
        if self.mixes_features() { DISCRIMINANT_BASES } else { FEATURE_BASES }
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
    robust_features: Vec<Variance>,
    plain: Scatter,
    selective: Scatter,
    robust: Scatter,
    axes: [OnceLock<Axes>; BASIS_COUNT],
}

impl Bases {
    pub fn fit(sample: &Sample, rows: &[usize]) -> Self {
        let deviations = Deviations::of(sample, rows, &vec![1.0; rows.len()]);
        let features = deviations.variances();
        let explained = each(&features, |one| one.between / (one.between + one.within) + 1e-6);
        let standard = standardising(&features);
        let plain = deviations.scatter(&standard);
        let selective = deviations.scatter(&(standard.component_mul(&explained) / explained.max()));
        let whitening = plain.whitening(0.02) * plain.directions.transpose();
        let tempered = Deviations::of(sample, rows, &deviations.tempered_weights(&whitening));
        let robust_features = tempered.variances();
        let robust = tempered.scatter(&standardising(&robust_features));
        Self { features, robust_features, plain, selective, robust, axes: Default::default() }
    }

    pub fn axes(&self, basis: usize) -> &Axes {
        self.axes[basis].get_or_init(|| match BASES[basis] {
            Basis::Features => Axes::features(&self.features),
            Basis::RobustFeatures => Axes::features(&self.robust_features),
            Basis::Plain(shrinkage) => Axes::discriminants(&self.plain, shrinkage),
            Basis::Selective(shrinkage) => Axes::discriminants(&self.selective, shrinkage),
            Basis::Robust(shrinkage) => Axes::discriminants(&self.robust, shrinkage),
        })
    }

    pub fn coordinates(&self, metric: &Metric) -> Coordinates {
        let axes = self.axes(metric.basis);
        let weighted = |(axis, weight): (&Vec<f64>, f64)| axis.iter().map(|w| w * weight).collect();
        let axes = axes.unweighted.axes.iter().zip(axes.weights(metric));
        Coordinates { axes: axes.map(weighted).collect() }
    }
}

fn each(features: &[Variance], value: fn(&Variance) -> f64) -> DVector<f64> {
    DVector::from_iterator(features.len(), features.iter().map(value))
}

/// The scales that give each feature a variance of 1 within classes.
fn standardising(features: &[Variance]) -> DVector<f64> {
    each(features, |feature| 1.0 / feature.within.sqrt())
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
        let whiten = scatter.whitening(shrinkage);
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
    pub fn weights(&self, metric: &Metric) -> Vec<f64> {
        let &Metric { knee, tilt, floor, ref emphasis, .. } = metric;
        let best = self.variances.iter().map(|axis| axis.between).fold(1e-12, f64::max);
        let merit = |axis: &Variance| {
            let share = axis.between / best;
            if share < 1e-9 { 1e-12 } else { libm::pow(share + knee, tilt - 1.0) * share }
        };
        let mut merits: Vec<f64> = self.variances.iter().map(merit).collect();
        merits.iter_mut().zip(emphasis).for_each(|(merit, factor)| *merit *= factor);
        let even: f64 = self.variances.iter().map(|axis| axis.within).sum();
        let earned: f64 = self.variances.iter().zip(&merits).map(|(axis, m)| axis.within * m).sum();
        merits.iter().map(|merit| ((1.0 - floor) * merit / earned + floor / even).sqrt()).collect()
    }
}
