//! Reading a table from a file.

mod options;

use std::fmt;
use std::path::Path;

pub use options::{LabelNeed, ReadOptions};

use super::column::number_in_order;
use super::{BUILTINS, Column, Label, Table};
use crate::{Error, Result, files};

/// The line that says what was read.
#[derive(Clone, Debug)]
pub struct Reading(String);

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Reads a built-in table, or a CSV file with a header.
pub fn read(source: &str, options: &ReadOptions) -> Result<(Table, Reading)> {
    let bytes = match BUILTINS.iter().find(|(name, _)| *name == source) {
        Some((_, csv)) => csv.as_bytes().to_vec(),
        None => files::read(Path::new(source), "table")?,
    };
    let bad = |e: csv::Error| Error::input(format!("{source}: {e}"));
    let mut reader = csv::Reader::from_reader(&bytes[..]);
    let header = reader.headers().map_err(bad)?.clone();
    let rows: Vec<_> = reader.records().collect::<Result<_, _>>().map_err(bad)?;
    let (mut features, mut label, mut folds) = (Vec::new(), None, None);
    for (index, name) in header.iter().enumerate() {
        let cells = rows.iter().map(|row| &row[index]);
        if options.ignore.iter().any(|ignored| ignored == name) {
        } else if !options.no_label && name == options.label.as_deref().unwrap_or("class") {
            label = Some(Label::from_names(name, cells.map(Some)));
        } else if options.fold_column.as_deref() == Some(name) {
            folds = Some(number_in_order(cells.map(Some)).1);
        } else {
            features.push(match cells.clone().map(str::parse).collect() {
                Ok(numbers) => Column::numbers(name, numbers),
                Err(_) => Column::text(name, cells),
            });
        }
    }
    let name = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
    let table = Table { folds, ..Table::new(name, features, label)? };
    let line = format!("{source}: {} rows, {} features", table.rows(), table.features.len());
    Ok((table, Reading(line)))
}
