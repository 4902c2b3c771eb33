//! Cells and columns that do not fit a scaler's ranges.

use std::fmt;

use serde::Serialize;

use super::factors::{Likeness, multiplied};
use super::{Scale, Scaler};
use crate::random::scattered;
use crate::table::{Table, Values, counted};

/// The wild cells that are listed for each column.
const LISTED: usize = 10;
/// The rows by which a column's units are judged.
const SAMPLE: usize = 2000;
/// With fewer cells, a column's spread says nothing of its units.
const LEAST_CELLS: usize = 20;

/// The cells of one column that lie so far from the rest that its range leaves them out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WildCells {
    /// The column's name.
    pub column: String,
    /// How many there are.
    pub count: usize,
    /// The rows of the first ten, counting from 1.
    pub rows: Vec<usize>,
    /// Their values.
    pub values: Vec<f64>,
    /// The range of the other cells.
    pub range: [f64; 2],
}

impl fmt::Display for WildCells {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { column, count, rows, values, range } = self;
        let cells =
            values.iter().zip(rows).map(|(&value, row)| format!("{} in row {row}", short(value)));
        let more = if *count > rows.len() { ", ..." } else { "" };
        write!(
            f,
            "Column {column:?} has {} ({}{more}), clipped to the range of the others, {}.",
            counted(*count, "wild cell"),
            cells.collect::<Vec<_>>().join(", "),
            span(*range),
        )
    }
}

impl Scaler {
    /// The wild cells of the table that this scaler was fitted to.
    pub fn wild_cells(&self, table: &Table) -> Vec<WildCells> {
        let wild = self.numeric_columns(table).map(|(column, numbers, [min, max], _)| {
            let mut outside = (1..).zip(numbers).filter(|&(_, &n)| n < min || n > max);
            let (rows, values): (Vec<usize>, Vec<f64>) = outside.by_ref().take(LISTED).unzip();
            let count = rows.len() + outside.count();
            WildCells { column: column.into(), count, rows, values, range: [min, max] }
        });
        wild.filter(|cells| cells.count > 0).collect()
    }

    /// Says which column of `table` is plainly in other units, if one is: its cells lie outside
    /// the range, or spread over a sliver of it, or far past it, or span a multiple of it. `margin`
    /// is what the scaler may have been [widened](Self::widened) by.
    pub(crate) fn other_units(&self, table: &Table, margin: f64) -> Option<String> {
        let narrowed = |[min, max]: [f64; 2]| {
            let added = (max - min) * margin / (1.0 + 2.0 * margin);
            if added.is_finite() { [min + added, max - added] } else { [min, max] }
        };
        let was_widened = self.numeric_columns(table).all(|(.., range, fill)| {
            let ([min, max], slack) = (narrowed(range), 1e-9 * (range[1] - range[0]));
            (min - slack..=max + slack).contains(&fill)
        });
        let describe = |column: &str, numbers: &[f64], stored| {
            // `min` and `max` pass over gaps.
            let own = numbers.iter().fold([f64::NAN; 2], |[a, b], &n| [a.min(n), b.max(n)]);
            format!("column {column:?} runs from {} here, and ran from {}", span(own), span(stored))
        };
        let (mut columns, mut likenesses) = (Vec::new(), Vec::new());
        for (column, numbers, range, fill) in self.numeric_columns(table) {
            let [min, max] = if was_widened { narrowed(range) } else { range };
            let sample = scattered(numbers.len()).take(SAMPLE).map(|row| numbers[row]);
            let mut cells: Vec<f64> = sample.filter(|number| !number.is_nan()).collect();
            cells.sort_unstable_by(f64::total_cmp);
            let Some(last) = cells.len().checked_sub(1) else { continue };
            let [least, low, high, most] = [0, last / 10, last - last / 10, last].map(|i| cells[i]);
            let (length, spread) = (max - min, most - least);
            let is_outside = low > max + length / 20.0 || high < min - length / 20.0;
            let is_squashed = spread > 0.0
                && spread < length / 20.0
                && (spread < length / 500.0 || (fill - least.midpoint(most)).abs() > 3.0 * spread);
            let is_stretched = high - low > 3.0 * length;
            if is_outside || (cells.len() >= LEAST_CELLS && (is_squashed || is_stretched)) {
                return Some(describe(column, numbers, [min, max]));
            }
            columns.push((column, numbers, [min, max]));
            likenesses.push(match cells.len() >= LEAST_CELLS && spread > 0.0 {
                true => Likeness::of(&cells, [min, max], fill),
                false => Likeness::Other,
            });
        }
        let (column, numbers, range) = columns[multiplied(&likenesses)?];
        Some(describe(column, numbers, range))
    }

    /// The name, cells, range and median of each numeric column that `table` has.
    fn numeric_columns<'a>(
        &'a self,
        table: &'a Table,
    ) -> impl Iterator<Item = (&'a str, &'a [f64], [f64; 2], f64)> {
        let by_name: rustc_hash::FxHashMap<&str, &Values> =
            table.features.iter().map(|column| (column.name.as_str(), &column.values)).collect();
        self.columns.iter().filter_map(move |scale| match (scale, by_name.get(scale.name())?) {
            (Scale::Number { name, min, max, fill }, Values::Numbers(numbers)) => {
                Some((name.as_str(), &numbers[..], [*min, *max], *fill))
            }
            _ => None,
        })
    }
}

fn span([min, max]: [f64; 2]) -> String {
    format!("{} to {}", short(min), short(max))
}

/// At most nine digits, which hides the rounding of a widened range.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.8e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").into()
}
