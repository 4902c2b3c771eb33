//! A model for a stream that starts with none.

use serde::{Deserialize, Serialize};

use super::{FitOptions, Fitted, Model};
use crate::art::Task;
use crate::table::{Column, Label, Table, positional_name, read_cells, reason_to_leave_out};
use crate::{Halt, Result};

/// So many rows settle the scaling and the categories.
const ENOUGH_ROWS: usize = 256;

/// The first rows of a stream, as text. A model is fitted afresh each time they quadruple, until
/// they are enough.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WarmUp {
    columns: Vec<String>,
    /// A row ends before the columns that only later ones had.
    rows: Vec<Vec<String>>,
    classes: Vec<Option<String>>,
    /// How many there were at the last fit.
    fitted: usize,
}

impl WarmUp {
    /// A first batch with fewer rows than this needs one.
    pub const FEW_ROWS: usize = 20;

    /// Keeps a row, given as each column's name and cell. An empty cell is a gap.
    pub fn push(&mut self, cells: Vec<(String, String)>, class: Option<String>) {
        let mut row = vec![String::new(); self.columns.len()];
        for (hint, (name, cell)) in cells.into_iter().enumerate() {
            let is_next = self.columns.get(hint) == Some(&name);
            match is_next
                .then_some(hint)
                .or_else(|| self.columns.iter().position(|own| *own == name))
            {
                Some(place) => row[place] = cell,
                None => {
                    self.columns.push(name);
                    row.push(cell);
                }
            }
        }
        self.rows.push(row);
        self.classes.push(class);
    }

    /// Notes that the caller has fitted the rows so far.
    pub fn mark_as_fitted(&mut self) {
        self.fitted = self.rows.len();
    }

    /// Whether the last fit was the final one.
    pub fn is_over(&self) -> bool {
        self.fitted >= ENOUGH_ROWS
    }

    /// Whether enough rows have come since the last fit for another.
    pub fn is_due(&self) -> bool {
        self.rows.len() >= (4 * self.fitted).min(ENOUGH_ROWS)
    }

    /// A new model, if one is due and the rows allow it. `label` names the column of the classes.
    pub fn refit(
        &mut self,
        label: &str,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Option<Fitted>> {
        let (count, has_classes) = (self.rows.len(), self.classes.iter().any(Option::is_some));
        if !self.is_due() {
            return Ok(None);
        }
        let columns = (0..self.columns.len()).map(|at| self.column(at)).collect::<Result<_>>()?;
        let label =
            has_classes.then(|| Label::from_names(label, self.classes.iter().map(Option::as_ref)));
        let table = Table::new("stream", columns, label)?;
        let is_classifier = options.params()?.task == Task::Classify;
        let usable = (0..count).filter(|&row| !is_classifier || self.classes[row].is_some());
        let distinct = rustc_hash::FxHashSet::from_iter(usable.clone().map(|row| &self.rows[row]));
        let varies = table.features.iter().any(|own| !own.values.is_constant_in(usable.clone()));
        let is_ready =
            distinct.len() >= options.categories.unwrap_or(1) && (varies || bounds.is_some());
        if !is_ready && count < ENOUGH_ROWS {
            return Ok(None);
        }
        let fitted = Model::fit_first_rows(table, bounds, options, halt)?;
        // With ρ and the ranges given, later rows have nothing to settle.
        self.fitted = if options.fixed.rho.and(bounds).is_some() { ENOUGH_ROWS } else { count };
        Ok(Some(fitted))
    }

    /// One that is no feature keeps its place, as gaps.
    fn column(&self, at: usize) -> Result<Column> {
        let (name, rows) = (&self.columns[at], Vec::from_iter(0..self.rows.len()));
        let cells =
            Vec::from_iter(self.rows.iter().map(|row| row.get(at).cloned().unwrap_or_default()));
        let column = read_cells(name, &cells, &rows, None)?;
        let is_left_out = *name != positional_name(at) && reason_to_leave_out(&column).is_some();
        Ok(if is_left_out { Column::numbers(name, vec![f64::NAN; rows.len()]) } else { column })
    }
}
