//! From typed columns to a table: which is the label, which are features, and which are left out.

mod assign;
mod features;
pub mod known;
pub mod label;

use std::path::Path;

pub use features::reason_to_leave_out;

use super::read::cell::Notation;
use super::read::cells::{Cells, Text};
use super::read::options::{Decimal, ReadOptions};
use super::read::reading::{self, Reading, counted, quote};
use super::read::rows::Rows;
use super::{Column, Scaler, Table};
use crate::{Error, Result, message, refuse};

/// Reads a built-in table, a file, or standard input (`-`), and works out what each column is.
pub fn read(source: &str, options: &ReadOptions) -> Result<(Table, Reading)> {
    read_with(source, options, None, &assign::infer).map(|(table, reading, _)| (table, reading))
}

/// Reads the columns that `scaler` was fitted on, with the types that they had then.
///
/// `label` names the training table's label column, which may be absent here; `options` overrides
/// it. The [`Rows`] can write the input out again, with answers added.
pub fn read_for(
    source: &str,
    scaler: &Scaler,
    label: Option<&str>,
    options: &ReadOptions,
) -> Result<(Table, Reading, Rows)> {
    read_with(source, options, Some(scaler), &|rows, reading| {
        assign::recall(rows, scaler, label, reading)
    })
}

fn read_with(
    source: &str,
    options: &ReadOptions,
    scaler: Option<&Scaler>,
    give_roles: &dyn Fn(&mut Rows, &mut Reading) -> Result<Table>,
) -> Result<(Table, Reading, Rows)> {
    let mut reading = Reading::new(source);
    let expected: Vec<&str> = scaler.into_iter().flat_map(Scaler::used_columns).collect();
    let outcome = Rows::open(source, options, &expected, &mut reading)
        .and_then(|mut rows| Ok((give_roles(&mut rows, &mut reading)?, rows)));
    let (mut table, rows) = outcome.map_err(|error| match error {
        Error::Input(cause) => Error::Input(message!((reading::shown(source)) ": " (cause))),
        other => other,
    })?;
    let stem =
        Path::new(source.strip_suffix(".gz").unwrap_or(source)).file_stem().unwrap_or_default();
    table.name = if source == "-" { "stdin".into() } else { stem.to_string_lossy().into() };
    table.serial = options.serial;
    if let lines @ 1.. = rows.layout.passed_over + rows.comments {
        reading
            .note(format!("passed over {} of titles, units or comments", counted(lines, "line")));
    }
    match rows.layout.doubtful_header {
        Some(line) => {
            reading.note(message!("line {line} taken as the header (see " [no_header] ")"))
        }
        None if !rows.layout.has_header => reading.note("no header"),
        None => {}
    }
    reading.summarise(&table, scaler.map(Scaler::width));
    Ok((table, reading, rows))
}

/// Reads a column of text that another program holds: `codes` gives each row's position in
/// `texts`. Unless `is_text` settles its type, the rule is that of a file's column.
pub fn read_cells(
    name: &str,
    texts: &[String],
    codes: &[usize],
    is_text: Option<bool>,
) -> Result<Column> {
    let text = Text::from_dictionary(texts, codes);
    let notation =
        Notation::of(texts.iter().take(200).map(|text| text.trim()), Some(Decimal::Point), None);
    let cells = match is_text {
        Some(true) => Cells::Text(text),
        Some(false) => Cells::Numbers(text.to_numbers(notation)),
        None => Cells::Text(text).retyped(notation).expect("text keeps its cells"),
    };
    if let Cells::Numbers(numbers) = &cells
        && let Some(fault) = &numbers.fault
    {
        let (name, cell, row) = (quote(name), quote(&fault.cell), fault.line);
        refuse!(
            "column {name} holds numbers, but has {cell} in row {row}, counting from 0; correct it or leave it empty"
        );
    }
    Ok(Column { name: name.into(), values: cells.into_values(None) })
}
