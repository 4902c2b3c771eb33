//! The scores of ordinary rows that the references had not seen.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::are_tame;

/// The most scores that are kept.
pub(super) const SCORES: usize = 2000;
/// A stream's scores replace the oldest once this many have come, or as many as there are.
const BATCH: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Scores", into = "Scores")]
#[schemars(with = "Scores")]
pub(in crate::model) struct Calibration {
    scores: Scores,
    sorted: Vec<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Scores {
    /// The oldest first.
    in_use: Vec<f64>,
    /// Those of a stream, not yet in use.
    waiting: Vec<f64>,
    /// Those in use are of made-up rows, since the training rows were not at hand.
    are_estimates: bool,
}

/// The scores at which a stream treats a row differently.
#[derive(Clone, Copy, Debug)]
pub(in crate::model) struct Limits {
    pub median: f64,
    /// A row above this is a stray: it may be the start of something new.
    pub stray: f64,
    /// A row above this is not in the tail of the ordinary ones either.
    pub outlier: f64,
}

impl Calibration {
    pub fn new(in_use: Vec<f64>) -> Self {
        Scores { in_use, ..Scores::default() }.into()
    }

    pub fn mark_as_estimates(&mut self) {
        self.scores.are_estimates = true;
    }

    /// The real rows that it rests on.
    pub fn rows(&self) -> usize {
        if self.scores.are_estimates { 0 } else { self.sorted.len() }
    }

    /// The share of ordinary rows that score lower. The next ordinary row is equally likely to fall
    /// in each of the `n + 1` intervals between the scores, and the last has a heavy tail.
    pub fn novelty(&self, score: f64) -> f64 {
        if score <= 0.0 {
            return 0.0;
        }
        let lower = self.sorted.partition_point(|&known| known < score);
        let below = lower.checked_sub(1).map_or(0.0, |last| self.sorted[last]);
        let intervals = (self.sorted.len() + 1) as f64;
        match self.sorted.get(lower) {
            Some(above) => (lower as f64 + (score - below) / (above - below)) / intervals,
            None => {
                let ratio = below / score;
                1.0 - ratio * ratio * ratio / intervals
            }
        }
    }

    /// They rest on the 98th percentile, so a few glitches among the scores do not move them.
    pub fn limits(&self) -> Option<Limits> {
        let last = self.sorted.len().checked_sub(1)?;
        let [median, stray] = [50, 98].map(|percent| self.sorted[(last * percent).div_ceil(100)]);
        Some(Limits { median, stray, outlier: stray + 1.5 * (stray - median) })
    }

    /// Takes the score that an ordinary row had before it was learned.
    pub fn add(&mut self, score: f64) {
        let Scores { in_use, waiting, are_estimates } = &mut self.scores;
        waiting.push(score);
        if waiting.len() >= BATCH.min(in_use.len()) {
            if std::mem::take(are_estimates) {
                in_use.clear();
            }
            in_use.append(waiting);
            in_use.drain(..in_use.len().saturating_sub(SCORES));
            *self = std::mem::take(&mut self.scores).into();
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        let all = || self.scores.in_use.iter().chain(&self.scores.waiting);
        are_tame(all()) && all().all(|&score| score >= 0.0)
    }
}

impl From<Scores> for Calibration {
    fn from(scores: Scores) -> Self {
        let mut sorted = scores.in_use.clone();
        // Scores are not negative, so their bits are in order.
        sorted.sort_unstable_by_key(|score| score.to_bits());
        Self { scores, sorted }
    }
}

impl From<Calibration> for Scores {
    fn from(calibration: Calibration) -> Self {
        calibration.scores
    }
}
