//! One inner fold: bases fitted on the other rows, and the rows that a candidate meets there.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use rand::seq::SliceRandom;

use super::design::{Design, MARGIN};
use super::invented::{lengthened, strangers};
use super::metric::{BASIS_COUNT, Bases};
use crate::art::Rows;
use crate::evaluate::Sample;
use crate::random::Seed;
use crate::table::Matrix;

/// Rows, with their places in each basis that has been asked for.
pub struct Group {
    pub sample: Sample,
    places: [OnceLock<Matrix>; BASIS_COUNT],
}

pub struct Split {
    bases: Bases,
    /// The rows that a network learns from. The first `unseen` had no part in the bases.
    pub taught: Group,
    pub unseen: usize,
    /// The rows that it is graded on.
    pub asked: Group,
    /// Made-up rows of no known class: clipped to the training range, and to the widened one.
    strangers: [Group; 2],
}

impl Split {
    /// The number of taught rows is cut, or made up, to lie within `length`.
    pub fn new(
        sample: &Sample,
        is_asked: impl Fn(usize) -> bool,
        teaches_asked: bool,
        length: RangeInclusive<usize>,
        seed: Seed,
    ) -> Self {
        let (mut rng, (least_rows, most_rows)) = (seed.rng(), length.into_inner());
        let mut rows: Vec<usize> = (0..sample.count()).collect();
        rows.shuffle(&mut rng);
        let (mut asked, fitted): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| is_asked(row));
        asked.truncate(most_rows / 2);
        let unseen = if teaches_asked { asked.len() } else { 0 };
        let taught: Vec<_> =
            asked[..unseen].iter().chain(&fitted).copied().take(most_rows).collect();
        let taught = sample.select(&taught);
        Self {
            bases: Bases::fit(sample, &fitted),
            strangers: [0.0, MARGIN]
                .map(|margin| Group::new(strangers(&taught, margin, &mut rng.clone()))),
            taught: Group::new(lengthened(taught, least_rows, &mut rng)),
            unseen,
            asked: Group::new(sample.select(&asked)),
        }
    }

    /// The taught rows, the asked rows and the strangers, in a design's coordinates.
    pub fn place(&self, design: &Design) -> [Placed<'_>; 3] {
        let strangers = &self.strangers[usize::from(design.margin() > 0.0)];
        let fitted = design.metric().map(|metric| {
            let axes = self.bases.axes(metric.basis);
            (metric.basis, axes, axes.weights(metric))
        });
        [&self.taught, &self.asked, strangers].map(|Group { sample, places }| {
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

impl Group {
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
