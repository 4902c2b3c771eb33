//! One inner fold: bases fitted on the other rows, and the rows that a candidate meets there.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rand::seq::SliceRandom;

use super::design::Design;
use super::metric::{BASIS_COUNT, Bases};
use super::settings::coordinates::MARGIN;
use super::synthetic::{lengthened, outliers};
use crate::art::Rows;
use crate::evaluate::Sample;
use crate::random::Seed;
use crate::table::Matrix;

/// Rows, with their places in each basis that has been asked for.
pub struct Projections {
    pub sample: Sample,
    places: [OnceLock<Matrix>; BASIS_COUNT],
}

pub struct InnerSplit {
    bases: Bases,
    /// The rows that a network learns from. The first `unseen` had no part in the bases.
    pub training: Projections,
    pub unseen: usize,
    /// The rows that it is graded on.
    pub validation: Projections,
    /// Made-up rows of no known class: clipped to the training range, and to the widened one.
    outliers: [Projections; 2],
}

impl InnerSplit {
    /// The number of training rows is cut, or made up, to lie within `length`.
    pub fn new(
        sample: &Sample,
        validates: impl Fn(usize) -> bool,
        trains_on_validation: bool,
        length: RangeInclusive<usize>,
        seed: Seed,
    ) -> Self {
        let (mut rng, (least_rows, most_rows)) = (seed.rng(), length.into_inner());
        let mut rows: Vec<usize> = (0..sample.count()).collect();
        rows.shuffle(&mut rng);
        let (mut validation, fitted): (Vec<_>, Vec<_>) =
            rows.iter().partition(|&&row| validates(row));
        validation.truncate(most_rows / 2);
        let unseen = if trains_on_validation { validation.len() } else { 0 };
        let training: Vec<_> =
            validation[..unseen].iter().chain(&fitted).copied().take(most_rows).collect();
        let training = sample.select(&training);
        Self {
            bases: Bases::fit(sample, &fitted),
            outliers: [0.0, MARGIN]
                .map(|margin| Projections::new(outliers(&training, margin, &mut rng.clone()))),
            training: Projections::new(lengthened(training, least_rows, &mut rng)),
            unseen,
            validation: Projections::new(sample.select(&validation)),
        }
    }

    /// The training rows, the validation rows and the outliers, in a design's coordinates.
    pub fn place(&self, design: &Design) -> [Placed<'_>; 3] {
        let outliers = &self.outliers[usize::from(design.margin() > 0.0)];
        let fitted = design.metric().map(|metric| {
            let axes = self.bases.axes(metric.basis);
            (metric.basis, axes, axes.weights(metric))
        });
        [&self.training, &self.validation, outliers].map(|Projections { sample, places }| {
            let Some((basis, axes, weights)) = &fitted else {
                return Placed { sample, points: Cow::Borrowed(&sample.scaled) };
            };
            let mut points =
                places[*basis].get_or_init(|| axes.unweighted.apply(&sample.scaled)).clone();
            for point in points.values_mut().chunks_exact_mut(weights.len()) {
                point.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
            }
            Placed { sample, points: Cow::Owned(points) }
        })
    }
}

impl Projections {
    fn new(sample: Sample) -> Self {
        Self { sample, places: Default::default() }
    }
}

pub struct Placed<'a> {
    pub sample: &'a Sample,
    points: Cow<'a, Matrix>,
}

impl Placed<'_> {
    pub fn rows(&self) -> Rows<'_> {
        Rows { points: &self.points, ..self.sample.rows() }
    }
}
