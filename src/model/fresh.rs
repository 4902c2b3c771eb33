//! Which test rows are fresh evidence about a classifier.

use rustc_hash::FxHashSet;

use super::Model;
use crate::evaluate::{independent_groups, twins_by_chance};
use crate::random::scattered;
use crate::table::{Table, Values};

/// Repeats are chance if this share of independent rows would have a twin.
const CROWDED: f64 = 0.75;

impl Model {
    /// One row of each group or block of `table`, and one of each set of copies, unless the model
    /// or its function has seen that row or that group.
    pub(super) fn fresh_rows(&self, table: &Table, by_blocks: bool) -> Vec<usize> {
        let groups = independent_groups(table, by_blocks);
        let mut spent = FxHashSet::default();
        for seen in self.searched_on.iter().chain([&self.trained_on]) {
            let mut marks = vec![seen.rows_of_known_groups(table)];
            let copied = seen.copied_rows(table);
            if copied.contains(&true) && !repeats_by_chance(table, seen.estimated_rows()) {
                marks.push(copied);
            }
            for marks in marks {
                spent.extend(groups.iter().zip(marks).filter_map(|(&g, is)| is.then_some(g)));
            }
        }
        // Not each group's first row, which may be unlike the others.
        scattered(table.rows()).filter(|&row| spent.insert(groups[row])).collect()
    }
}

/// Whether there are so few possible rows that fresh ones equal some of `others` anyway.
fn repeats_by_chance(table: &Table, others: usize) -> bool {
    // A few rows of a continuous column would pass for all the values that it can have.
    let is_discrete = |values: &Values| {
        let Values::Numbers(numbers) = values else { return true };
        2 * FxHashSet::from_iter(numbers.iter().map(|n| n.to_bits())).len() <= numbers.len()
    };
    table.features.iter().all(|column| is_discrete(&column.values))
        && twins_by_chance(table, table.rows() + others) >= CROWDED
}
