//! One inner fold: bases fitted on the other rows, and the rows that a candidate meets there.

use std::borrow::Cow;
use std::f64::consts::SQRT_2;
use std::sync::OnceLock;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::design::{Design, MARGIN};
use super::metric::{BASIS_COUNT, Bases};
use crate::art::Rows;
use crate::experiment::Sample;
use crate::random::{Rng, Seed};
use crate::table::{Matrix, snap};

const STRANGERS: usize = 24;
/// How far they are moved, in units of a row's usual distance from its class's mean.
const FARTHEST: f64 = 3.0;
const NEAREST: f64 = 1.2;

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
    /// Networks get at most `most_rows` rows.
    pub fn new(
        sample: &Sample,
        is_asked: impl Fn(usize) -> bool,
        teaches_asked: bool,
        most_rows: usize,
        seed: Seed,
    ) -> Self {
        let mut rng = seed.rng();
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
            taught: Group::new(taught),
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

/// Real rows, each moved less far than the last. They move the way that two rows of one class
/// differ, so they are as hard to notice as a new class: no correlation gives them away.
fn strangers(Sample { scaled: known, classes, .. }: &Sample, margin: f64, rng: &mut Rng) -> Sample {
    let mut scaled = Matrix::zeros(STRANGERS, known.width());
    for (number, stranger) in scaled.values_mut().chunks_exact_mut(known.width()).enumerate() {
        let [origin, from] = [(); 2].map(|()| rng.random_range(0..known.rows() as u32) as usize);
        let is_mate = |&row: &usize| row != from && classes[row] == classes[from];
        let mates: Vec<usize> = (0..known.rows()).filter(is_mate).collect();
        let [origin, from, to] =
            [origin, from, *mates.choose(rng).unwrap_or(&from)].map(|row| known.row(row));
        let nearness = number as f64 / (STRANGERS - 1) as f64;
        let reach = FARTHEST * libm::pow(NEAREST / FARTHEST, nearness) / SQRT_2;
        for (i, value) in stranger.iter_mut().enumerate() {
            *value = snap((origin[i] + reach * (to[i] - from[i])).clamp(-margin, 1.0 + margin));
        }
    }
    Sample { scaled, points: None, classes: Vec::new() }
}
