//! From rows in any form to the alarm's cells.

use rustc_hash::FxHashMap;

use super::columns::{ABSENT, Columns, Watched};
use crate::table::{Table, Value, Values, match_names};

/// Rows, matched to the alarm's columns by name.
pub(crate) struct Cells<'a>(Vec<Origin<'a>>);

enum Origin<'a> {
    Absent,
    /// Every so many numbers.
    Numbers(&'a [f64], usize),
    /// Codes, the text of each, and its cell.
    Text(&'a [u32], &'a [String], Vec<f64>),
}

impl Columns {
    pub fn cells_of<'a>(&self, table: &'a Table) -> Cells<'a> {
        let by_name = FxHashMap::from_iter(table.features.iter().map(|c| (&c.name, &c.values)));
        let origin = |own: &Watched| match (by_name.get(&own.name), own.is_text()) {
            (Some(Values::Numbers(numbers)), false) => Origin::Numbers(numbers, 1),
            (Some(Values::Text { codes, names }), true) => {
                let places = names.iter().zip(match_names(names, &own.values));
                Origin::Text(codes, names, places.map(|(text, at)| own.cell(text, at)).collect())
            }
            _ => Origin::Absent,
        };
        Cells(self.0.iter().map(origin).collect())
    }

    /// For row after row of the columns with these `names`.
    pub fn cells_of_numbers<'a>(&self, numbers: &'a [f64], names: &[&str]) -> Cells<'a> {
        let places = FxHashMap::from_iter(names.iter().copied().zip(0..));
        let origin = |own: &Watched| {
            let own =
                places.get(&*own.name).filter(|_| !own.is_text()).and_then(|&at| numbers.get(at..));
            own.map_or(Origin::Absent, |numbers| Origin::Numbers(numbers, names.len()))
        };
        Cells(self.0.iter().map(origin).collect())
    }

    /// The cells of one row, given the position of each column's value in it.
    pub fn read_row(&self, row: &[Value], places: &[usize], cells: &mut Vec<f64>) {
        let cell = |(own, &place): (&Watched, &usize)| match (row.get(place), own.is_text()) {
            (Some(&Value::Number(number)), false) => number,
            (Some(Value::Text(text)), true) => own.cell(text, Values::position(text, &own.values)),
            _ => ABSENT,
        };
        cells.clear();
        cells.extend(self.0.iter().zip(places).map(cell));
    }
}

impl Watched {
    fn cell(&self, text: &str, position: Option<usize>) -> f64 {
        let unseen = if text == Values::GAP { f64::NAN } else { self.values.len() as f64 };
        position.map_or(unseen, |position| position as f64)
    }
}

impl Cells<'_> {
    pub fn read(&self, row: usize, cells: &mut Vec<f64>) {
        cells.clear();
        cells.extend(self.0.iter().map(|origin| match origin {
            Origin::Absent => ABSENT,
            Origin::Numbers(numbers, step) => numbers[row * step],
            Origin::Text(codes, _, cells) => cells[codes[row] as usize],
        }));
    }

    pub fn value(&self, row: usize, column: usize) -> Value {
        match &self.0[column] {
            Origin::Absent => Value::Absent,
            Origin::Numbers(numbers, step) => Value::Number(numbers[row * step]),
            Origin::Text(codes, names, _) => Value::Text(names[codes[row] as usize].clone()),
        }
    }
}
