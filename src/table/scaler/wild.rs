//! Naming the cells that a scaler's ranges leave out.

use std::fmt;

use serde::Serialize;

use super::range::Range;
use super::{Scale, Scaler};
use crate::table::{Table, Values, counted};

/// The wild cells that are listed for each column.
const LISTED: usize = 10;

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
        let wild = self.numeric_columns(table).filter_map(|(scale, numbers)| {
            let &Scale::Number { min, max, .. } = scale else { return None };
            numbers.iter().find(|&&n| n < min || n > max)?;
            // The far cells of a spread-out class lie outside too, and are not wild.
            let [low, high] = Range::of(numbers).tame;
            let mut outside = (1..).zip(numbers).filter(|&(_, &n)| n < low || n > high);
            let (rows, values): (Vec<usize>, Vec<f64>) = outside.by_ref().take(LISTED).unzip();
            let count = rows.len() + outside.count();
            Some(WildCells { column: scale.name().into(), count, rows, values, range: [min, max] })
        });
        wild.filter(|cells| cells.count > 0).collect()
    }

    /// The scale and the cells of each column of numbers that `table` has.
    pub(super) fn numeric_columns<'a>(
        &'a self,
        table: &'a Table,
    ) -> impl Iterator<Item = (&'a Scale, &'a [f64])> {
        let by_name = table.by_name();
        self.columns.iter().filter_map(move |scale| match (scale, by_name.get(scale.name())?) {
            (Scale::Number { .. }, Values::Numbers(numbers)) => Some((scale, &numbers[..])),
            _ => None,
        })
    }
}

pub(super) fn span([min, max]: [f64; 2]) -> String {
    format!("{} to {}", short(min), short(max))
}

/// At most nine digits, which hides the rounding of a widened range.
fn short(number: f64) -> String {
    let rounded: f64 = format!("{number:.8e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").into()
}
