//! Orders of rows that follow from their features, and so are the same in any order of the file.

use super::{Column, Table, Values};
use crate::sorting;

impl Table {
    /// The rows that have these `places` in the order of their hashes, which is quick to find.
    pub(crate) fn rows_by_hash(&self, places: &[usize]) -> Vec<usize> {
        let mut rows = Vec::from_iter((0..self.rows()).map(|row| (0u64, row)));
        for column in &self.features {
            column.values.for_each_key(|row, key| {
                let mixed = (rows[row].0 ^ key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                rows[row].0 = mixed.rotate_left(29);
            });
        }
        rows.sort_unstable_by_key(|row| row.0);
        places.iter().map(|&place| rows[place].1).collect()
    }

    /// Sorts `rows` by each feature in turn, which no change of units affects.
    pub(crate) fn sort_by_features(&self, rows: &mut [usize]) {
        sorting::sort_by(rows, |&a, &b| {
            let order = |column: &Column| match &column.values {
                Values::Numbers(numbers) => numbers[a].total_cmp(&numbers[b]),
                Values::Text { codes, names } => {
                    names[codes[a] as usize].cmp(&names[codes[b] as usize])
                }
            };
            self.features
                .iter()
                .map(order)
                .find(|own| own.is_ne())
                .unwrap_or(std::cmp::Ordering::Equal)
        });
    }
}
