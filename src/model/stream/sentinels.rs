//! Tells a stuck or sentinel value, such as -999, from a new kind of row. Both recur, but a real
//! reading has noise, or else the rest of its row is new too.

use crate::model::Model;
use crate::table::Feature;

/// Cells that differ by less than this many standard deviations are one value.
const SAME: f64 = 1e-4;
/// A sentinel lies this many standard deviations beyond every reference.
const FAR: f64 = 6.0;
/// A column whose range has round ends and is at most this long may hold codes, such as 0 and 1.
const CODES: f64 = 10.0;
/// A new code lies within this many lengths of that range.
const NEW_CODES: f64 = 5.0;

impl Model {
    /// Whether recurring points are only strange for a value that they share exactly, far beyond
    /// all that is known.
    pub(super) fn share_a_sentinel<'a>(&self, points: impl Iterator<Item = &'a [f64]>) -> bool {
        let (whitening, references) = (&self.alarm.whitening, &self.alarm.references);
        let rows: Vec<Vec<f64>> = points.map(|point| whitening.undo(point)).collect();
        let Some(last) = rows.last() else { return false };
        let apart = |feature: usize, a: f64, b: f64| (a - b) * whitening.precision(feature);
        let (stuck, varying): (Vec<usize>, Vec<usize>) = (0..last.len()).partition(|&f| {
            let same = rows.iter().filter(|row| apart(f, row[f], last[f]).abs() < SAME);
            10 * same.count() >= 9 * rows.len()
        });
        let features = self.scaler.features();
        let suspects = Vec::from_iter(stuck.into_iter().filter(|&f| match features[f] {
            Feature::Number { min, max, .. } => {
                // A widened range of whole numbers ends in halves.
                let has_codes =
                    max - min <= CODES && [min, max].iter().all(|end| (2.0 * end).fract() == 0.0);
                !(has_codes && (-NEW_CODES..=1.0 + NEW_CODES).contains(&last[f]))
            }
            Feature::Text { .. } => false,
        }));
        if suspects.is_empty() {
            return false;
        }
        // A labelled glitch is a reference, but says nothing of what is ordinary.
        let ordinary = references.iter().filter(|(_, reference)| reference.least_score == 0.0);
        let known = Vec::from_iter(ordinary.map(|(at, _)| whitening.undo(references.point(at))));
        let is_far = |&f: &usize| {
            let is_beyond =
                |side: f64| known.iter().all(|own| side * apart(f, last[f], own[f]) > FAR);
            is_beyond(1.0) || is_beyond(-1.0)
        };
        let is_otherwise_known = |row: &&Vec<f64>| {
            known.iter().any(|own| {
                let offsets = varying.iter().map(|&f| apart(f, row[f], own[f]));
                offsets.map(|offset| offset * offset).sum::<f64>() <= self.squared_reach()
            })
        };
        suspects.iter().any(is_far)
            && 2 * rows.iter().filter(is_otherwise_known).count() >= rows.len()
    }
}
