//! Which columns make a row strange: those whose correction alone would bring it nearest to the
//! baseline. This is the reconstruction-based contribution of Alcala and Qin (2009).

use serde::Serialize;

use super::{Alarm, Observation, score};
use crate::prototypes::Store;
use crate::table::Value;

/// The columns that are given for a novel row.
const REASONS: usize = 3;
/// The nearest groups of the baseline that a row may have come from. Each costs as much as whitening.
const GROUPS: usize = 4;

/// A column's part in an alarm.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    /// Its name.
    pub column: String,
    /// The row's cell.
    pub value: Value,
    /// What would best fit the row's other cells, in the table's units.
    pub expected: Value,
}

impl Alarm {
    /// The column that contributes most.
    pub fn because(&self, row: &Observation) -> u32 {
        let corrections = self.corrections(row);
        let most =
            self.contributions(row, &corrections).reduce(|a, b| if b.2 > a.2 { b } else { a });
        most.map_or(0, |(column, ..)| column as u32)
    }

    /// The top few, given the row's `value` in each column.
    pub fn reasons(&self, row: &Observation, value: &dyn Fn(usize) -> Value) -> Vec<Reason> {
        let corrections = self.corrections(row);
        let mut all = Vec::from_iter(self.contributions(row, &corrections));
        crate::sorting::sort_best_first(&mut all, |own| own.2);
        let reason = |&(column, first, _): &(usize, usize, f64)| {
            let (own, best) =
                (&self.columns.0[column], |at: usize| row.features[at] + corrections[at].0);
            let expected = if own.is_text() {
                let likeliest =
                    (0..own.width()).max_by(|a, b| best(first + a).total_cmp(&best(first + b)));
                Value::Text(own.values[likeliest.unwrap_or(0)].clone())
            } else {
                let judged = if own.width() == 0 { own.median } else { own.unscaled(best(first)) };
                Value::Number(if own.wanders { row.previous[column] + judged } else { judged })
            };
            Reason { column: own.name.clone(), value: value(column), expected }
        };
        all.iter().take(REASONS).map(reason).collect()
    }

    /// For each feature, the best amount to add to it, and how much nearer to the baseline the row
    /// then is. A fault may have taken the row closer to another group than to its own.
    fn corrections(&self, row: &Observation) -> Vec<(f64, f64)> {
        let distances = || row.found.iter().map(|own| own.distance);
        let next = |last: f64| distances().filter(|&own| own > last).reduce(f64::min);
        let nearest = Store::two_nearest(&row.found)[0].1;
        let furthest = (1..GROUPS).fold(nearest, |last, _| next(last).unwrap_or(last));
        let mut best = vec![(0.0, 0.0); row.features.len()];
        for (target, distance) in self.baseline.found_points(&row.found).zip(distances()) {
            for (feature, best) in best.iter_mut().enumerate().filter(|_| distance <= furthest) {
                let (amount, gain) = self.whitening.best_shift(&row.point, target, feature);
                if gain - (distance - nearest) > best.1 {
                    *best = (amount, gain - (distance - nearest));
                }
            }
        }
        best
    }

    /// Each column that the row has, with its first feature and its contribution.
    fn contributions(
        &self,
        row: &Observation,
        corrections: &[(f64, f64)],
    ) -> impl Iterator<Item = (usize, usize, f64)> {
        let (distance, mut end) = (score(&row.found), 0);
        self.columns.0.iter().enumerate().filter_map(move |(column, own)| {
            let (cell, first) = (row.cells[column], end);
            end += own.width();
            let kind = own.kind(cell, own.judged(cell, row.previous[column]));
            let floor = kind.map_or(0.0, |kind| self.floor(own.counts[kind]));
            // A rare cell that raised the score comes before all distances.
            let rarity = floor * floor * if floor > distance { 1e100 } else { 1.0 };
            let gains = corrections[first..end].iter().map(|own| own.1);
            (!cell.is_infinite()).then(|| (column, first, gains.fold(rarity, f64::max)))
        })
    }
}
