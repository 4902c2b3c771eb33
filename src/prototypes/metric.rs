//! From a row's features to the point whose Euclidean distances count.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::art::Coordinates;
use crate::stats::Whitening;
use crate::table::Matrix;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Metric {
    /// The features are the point.
    Plain,
    /// Those that a search fitted.
    Coordinates(Coordinates),
    Whitened(Whitening),
    /// Each feature times its weight, from 0 to 1. Gaps are [filled](super::fill_gaps) in it.
    Weighted(Vec<f64>),
}

impl Metric {
    pub fn of(coordinates: Option<Coordinates>) -> Self {
        coordinates.map_or(Self::Plain, Self::Coordinates)
    }

    /// The length of a point, or `None` if a stored metric does not suit so many features.
    pub fn dimensions(&self, features: usize) -> Option<usize> {
        match self {
            Self::Plain => Some(features),
            Self::Coordinates(own) => own.check(features).is_ok().then_some(own.axes.len()),
            Self::Whitened(whitening) => whitening.fits(features).then_some(features),
            Self::Weighted(weights) => (weights.len() == features
                && weights.iter().all(|w| (0.0..=1.0).contains(w)))
            .then_some(features),
        }
    }

    pub fn apply(&self, row: &[f64], point: &mut Vec<f64>) {
        point.clear();
        match self {
            Self::Plain => point.extend(row),
            Self::Weighted(weights) => point.extend(weights.iter().zip(row).map(|(w, x)| w * x)),
            Self::Coordinates(Coordinates { axes }) => {
                let along = |axis: &Vec<f64>| axis.iter().zip(row).fold(0.0, |s, (w, x)| s + w * x);
                point.extend(axes.iter().map(along));
            }
            Self::Whitened(whitening) => {
                point.resize(row.len(), 0.0);
                whitening.apply(row, point);
            }
        }
    }

    /// The same for many rows, or `None` where they are their own points.
    pub fn apply_all(&self, rows: &Matrix) -> Option<Matrix> {
        match self {
            Self::Plain => None,
            Self::Weighted(weights) => weights.iter().any(|&weight| weight < 1.0).then(|| {
                let mut points = rows.clone();
                points
                    .values_mut()
                    .iter_mut()
                    .zip(weights.iter().cycle())
                    .for_each(|(x, w)| *x *= w);
                points
            }),
            Self::Coordinates(coordinates) => Some(coordinates.apply(rows)),
            Self::Whitened(whitening) => Some(whitening.apply_all(rows)),
        }
    }
}
