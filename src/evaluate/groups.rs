//! Which rows are not independent of each other: copies, and rows that the user has grouped.
//!
//! A network recalls a row that it has seen. So if a row is held out and its copy is not, the score
//! measures memory.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::serial::{is_serial, memory};
use crate::stats::{mean, sizes};
use crate::table::{Column, Table, Values};

/// The rows from which the frequency of each column's values is estimated.
const FREQUENCY_ROWS: usize = 20_000;
/// Repeats are chance if this share of independent rows would have a twin,
const CROWDED: f64 = 0.75;
/// or if there are at most this many times as many as independent columns would give.
const EXCESS: f64 = 2.5;
/// A row that makes up one part in this many of a table, and repeats ten times as often as is usual
/// there, is a common case such as all zeros.
const COMMON: usize = 20;

/// Each row's group, numbered by first appearance; `None` if every row stands alone.
///
/// Rows are in one group if [`Table::groups`] says so, or if they have the same features. The
/// exception is a table with so few possible rows that independent ones repeat anyway.
pub fn row_groups(table: &Table) -> Option<Vec<u32>> {
    let mut parents: Vec<u32> = (0..table.rows() as u32).collect();
    for firsts in [copies(table), table.groups.as_ref().map(|g| first_rows(g.iter().copied()))] {
        for (row, first) in firsts.into_iter().flatten().enumerate() {
            let (a, b) = (root(&mut parents, row as u32), root(&mut parents, first));
            parents[a.max(b) as usize] = a.min(b);
        }
    }
    let (mut groups, mut count) = (Vec::with_capacity(parents.len()), 0);
    for (row, &parent) in parents.iter().enumerate() {
        // A parent is an earlier row, so it has its number already.
        groups.push(if parent as usize == row { count } else { groups[parent as usize] });
        count += u32::from(parent as usize == row);
    }
    ((count as usize) < groups.len()).then_some(groups)
}

/// Whether a table is split by contiguous blocks: its rows are serial, and the user has named no
/// groups, which would decide.
pub(crate) fn is_split_by_blocks(table: &Table) -> bool {
    table.groups.is_none() && is_serial(table)
}

/// Each row's group, of which a bound may count one row. Serial rows are grouped in blocks as long
/// as their memory, but of at most a twentieth of the table: a longer one cannot be measured.
pub(crate) fn independent_groups(table: &Table, by_blocks: bool) -> Vec<u32> {
    let rows = table.rows() as u32;
    let groups = row_groups(table).unwrap_or_else(|| (0..rows).collect());
    let length = if by_blocks { (memory(table) as u32).min(rows / 20).max(1) } else { 1 };
    // A copy belongs where its first row is.
    first_rows(groups).into_iter().map(|first| first / length).collect()
}

/// Among `rows` independent rows with the values of this table's columns, the share that would
/// have an identical twin.
pub fn twins_by_chance(table: &Table, rows: usize) -> f64 {
    share_with_twins(&row_probabilities(table), rows)
}

/// For each row, the first that it is a copy of, or itself.
fn copies(table: &Table) -> Option<Vec<u32>> {
    let rows = table.rows();
    let mut hashes = vec![0; rows];
    for column in &table.features {
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = xxh3_64_with_seed(&key(column, row).to_le_bytes(), *hash);
        }
    }
    let mut firsts = first_rows(hashes);
    let counts = sizes(&firsts);
    let usual = rows / counts.iter().filter(|&&count| count > 0).count().max(1);
    let mut twins = 0;
    for (row, first) in firsts.iter_mut().enumerate() {
        match counts[*first as usize] as usize {
            count if count > (rows / COMMON).max(10 * usual) => *first = row as u32,
            count => twins += count - 1,
        }
    }
    if twins == 0 {
        return None;
    }
    let probabilities = row_probabilities(table);
    let expected = mean(&probabilities) * (rows * (rows - 1)) as f64;
    let is_chance =
        share_with_twins(&probabilities, rows) >= CROWDED || twins as f64 <= EXCESS * expected;
    (!is_chance).then_some(firsts)
}

/// How likely some evenly spaced rows are, if each column is drawn by itself.
fn row_probabilities(table: &Table) -> Vec<f64> {
    let rows = (0..table.rows()).step_by(table.rows().div_ceil(FREQUENCY_ROWS).max(1));
    let mut probabilities = vec![1.0; rows.len()];
    for column in &table.features {
        let firsts = first_rows(rows.clone().map(|row| key(column, row)));
        let counts = sizes(&firsts);
        for (probability, first) in probabilities.iter_mut().zip(firsts) {
            *probability *= f64::from(counts[first as usize]) / rows.len() as f64;
        }
    }
    probabilities
}

fn share_with_twins(probabilities: &[f64], rows: usize) -> f64 {
    let has_twin = |p: &f64| -libm::expm1(-p * rows.saturating_sub(1) as f64);
    mean(&Vec::from_iter(probabilities.iter().map(has_twin)))
}

/// Equal for equal cells of a column, gaps and both zeros included.
pub(super) fn key(column: &Column, row: usize) -> u64 {
    match &column.values {
        Values::Numbers(numbers) if numbers[row].is_nan() => u64::MAX,
        Values::Numbers(numbers) => (numbers[row] + 0.0).to_bits(),
        Values::Text { codes, .. } => codes[row].into(),
    }
}

/// For each key, the position of the first that equals it.
pub(super) fn first_rows<K: Eq + std::hash::Hash>(keys: impl IntoIterator<Item = K>) -> Vec<u32> {
    let mut seen = FxHashMap::default();
    keys.into_iter().zip(0..).map(|(key, row)| *seen.entry(key).or_insert(row)).collect()
}

fn root(parents: &mut [u32], mut row: u32) -> u32 {
    while parents[row as usize] != row {
        parents[row as usize] = parents[parents[row as usize] as usize];
        row = parents[row as usize];
    }
    row
}
