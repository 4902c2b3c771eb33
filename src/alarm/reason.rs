//! Which columns make a row strange: those whose correction alone would bring it nearest to the
//! baseline. This is the reconstruction-based contribution of Alcala and Qin (2009).

use serde::Serialize;

use super::{Alarm, Observation, score};
use crate::prototypes::Store;
use crate::table::Value;

/// The columns that are given for a novel row.
const REASONS: usize = 3;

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
        let most = self.contributions(row).reduce(|a, b| if b.2 > a.2 { b } else { a });
        most.map_or(0, |(column, ..)| column as u32)
    }

    /// The top few, given the row's `value` in each column.
    pub fn reasons(&self, row: &Observation, value: &dyn Fn(usize) -> Value) -> Vec<Reason> {
        let mut all = Vec::from_iter(self.contributions(row));
        crate::sorting::sort_best_first(&mut all, |own| own.2);
        let reason = |&(column, first, _): &(usize, usize, f64)| Reason {
            column: self.columns.name(column).into(),
            value: value(column),
            expected: self.expected(row, column, first),
        };
        all.iter().take(REASONS).map(reason).collect()
    }

    /// Each column that the row has, with its first feature and its contribution.
    fn contributions(&self, row: &Observation) -> impl Iterator<Item = (usize, usize, f64)> {
        let (distance, mut end) = (score(&row.found), 0);
        let target = self.baseline.point(Store::two_nearest(&row.found)[0].0);
        self.columns.0.iter().enumerate().filter_map(move |(column, own)| {
            let (cell, first) = (row.cells[column], end);
            end += own.width();
            let kind = own.kind(cell, own.judged(cell, row.previous[column]));
            let floor = kind.map_or(0.0, |kind| self.floor(own.counts[kind]));
            let gains = (first..end).map(|at| self.whitening.best_shift(&row.point, target, at).1);
            // A rare cell that raised the score comes before all distances.
            let rarity = floor * floor * if floor > distance { 1e100 } else { 1.0 };
            (!cell.is_infinite()).then(|| (column, first, gains.fold(rarity, f64::max)))
        })
    }

    fn expected(&self, row: &Observation, column: usize, first: usize) -> Value {
        let own = &self.columns.0[column];
        let target = self.baseline.point(Store::two_nearest(&row.found)[0].0);
        let best = |at| row.features[at] + self.whitening.best_shift(&row.point, target, at).0;
        if own.is_text() {
            let likeliest =
                (0..own.width()).max_by(|a, b| best(first + a).total_cmp(&best(first + b)));
            return Value::Text(own.values[likeliest.unwrap_or(0)].clone());
        }
        let judged = if own.width() == 0 { own.median } else { own.unscaled(best(first)) };
        Value::Number(if own.wanders { row.previous[column] + judged } else { judged })
    }
}
