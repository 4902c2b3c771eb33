//! Reading a table from a file as people save it.
//!
//! A format turns bytes into records. The first records settle the layout. One pass then gathers
//! the columns, so the file is never held in memory, and last each column is given its role.

mod arff;
mod bulk;
mod bytes;
mod cells;
mod delimited;
mod gather;
mod header;
mod known;
mod label;
mod layout;
mod lines;
mod number;
mod options;
mod reading;
mod record;
mod roles;
mod rows;
mod workbook;

pub use cells::read_cells;
pub use layout::positional_name;
pub use options::{Decimal, Delimiter, LabelNeed, ReadOptions};
pub use reading::{Reading, counted, list, quote};
pub use rows::{Rows, spreadsheet_safe};

use super::{Scaler, Table};
use crate::{Error, Result, message};

/// Reads a built-in table, a file, or standard input (`-`), and works out what each column is.
pub fn read(source: &str, options: &ReadOptions) -> Result<(Table, Reading)> {
    let mut reading = Reading::new(source);
    let table = Rows::open(source, options, &[], &mut reading)
        .and_then(|mut rows| roles::infer(&mut rows, options, &mut reading))
        .map_err(|error| in_source(source, error))?;
    reading.summarise(&table);
    Ok((table, reading))
}

/// Reads the columns that `scaler` was fitted on, with the kinds that they had then.
///
/// `label` names the training table's label column, which may be absent here; `options` overrides
/// it. The [`Rows`] can write the input out again, with answers added.
pub fn read_for(
    source: &str,
    scaler: &Scaler,
    label: Option<&str>,
    options: &ReadOptions,
) -> Result<(Table, Reading, Rows)> {
    let mut reading = Reading::new(source);
    let names: Vec<&str> = scaler.used_columns().collect();
    let (table, rows) = Rows::open(source, options, &names, &mut reading)
        .and_then(|mut rows| {
            Ok((known::find(&mut rows, scaler, label, options, &mut reading)?, rows))
        })
        .map_err(|error| in_source(source, error))?;
    reading.summarise(&table);
    Ok((table, reading, rows))
}

fn in_source(source: &str, error: Error) -> Error {
    match error {
        Error::Input(message) => {
            Error::Input(message!((reading::shown(source).to_string()) ": " (message)))
        }
        other => other,
    }
}
