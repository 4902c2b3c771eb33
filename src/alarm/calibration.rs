//! The scores of ordinary rows that the baseline had not seen.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The scores that suffice, and the most that a stream keeps.
pub(super) const SCORES: usize = 2000;
/// A stream's scores replace the oldest once this many have come, or as many as there are.
const BATCH: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Scores", into = "Scores")]
#[schemars(with = "Scores")]
pub(crate) struct Calibration {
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

impl Calibration {
    pub fn mark_as_estimates(&mut self) {
        self.scores.are_estimates = true;
    }

    /// The real rows that it rests on.
    pub fn rows(&self) -> usize {
        if self.scores.are_estimates { 0 } else { self.sorted.len() }
    }

    /// The share of ordinary rows that score lower. The next ordinary row is equally likely to fall
    /// in each of the `n + 1` intervals between the scores, and the last has a heavy tail. Scores
    /// that are only `worth` fewer independent ones leave more room beyond the highest.
    pub fn novelty(&self, score: f64, worth: f64) -> f64 {
        if score <= 0.0 {
            return 0.0;
        }
        let lower = self.sorted.partition_point(|&known| known < score);
        let below = lower.checked_sub(1).map_or(0.0, |last| self.sorted[last]);
        let intervals = (self.sorted.len() + 1) as f64;
        let beyond = 1.0 / intervals.min(worth + 1.0);
        match self.sorted.get(lower) {
            Some(above) => {
                ((lower as f64 + (score - below) / (above - below)) / intervals).min(1.0 - beyond)
            }
            None => {
                let ratio = below / score;
                1.0 - ratio * ratio * ratio * beyond
            }
        }
    }

    /// A higher score is not in the tail of the ordinary ones. It rests on the 98th percentile, so
    /// a few glitches among the scores do not move it.
    pub(super) fn fence(&self) -> f64 {
        let Some(last) = self.sorted.len().checked_sub(1) else { return f64::INFINITY };
        let [median, high] = [50, 98].map(|percent| self.sorted[(last * percent).div_ceil(100)]);
        high + 1.5 * (high - median)
    }

    /// Takes the score that an ordinary row of a stream had before it was learned.
    pub(super) fn add(&mut self, score: f64) {
        self.scores.waiting.push(score);
        if self.scores.waiting.len() >= BATCH.min(self.sorted.len()) {
            let waiting = std::mem::take(&mut self.scores.waiting);
            self.extend(waiting);
        }
    }

    /// Puts scores to use, in place of any estimates and, where there are enough, of the oldest.
    pub(super) fn extend(&mut self, scores: Vec<f64>) {
        let Scores { in_use, are_estimates, .. } = &mut self.scores;
        let kept =
            if std::mem::take(are_estimates) { 0 } else { SCORES.saturating_sub(scores.len()) };
        in_use.drain(..in_use.len().saturating_sub(kept));
        in_use.extend(scores);
        *self = std::mem::take(&mut self.scores).into();
    }
}

impl From<Scores> for Calibration {
    fn from(scores: Scores) -> Self {
        let mut sorted = scores.in_use.clone();
        crate::sorting::sort_numbers(&mut sorted);
        Self { scores, sorted }
    }
}

impl From<Calibration> for Scores {
    fn from(calibration: Calibration) -> Self {
        calibration.scores
    }
}
