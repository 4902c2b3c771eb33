//! What the commands that use a stored scaling share.

use ccf_search::model::{Adjusted, Model};
use ccf_search::table::{self, ReadOptions, Reading, Rows, Scaler, Table, counted, list, quote};
use ccf_search::{Error, Result};

use super::print;

/// Says on standard error what was read.
pub fn note_reading(reading: &Reading) {
    print::note(print::worded(&Error::input(reading.message())));
}

/// Reads rows to answer. Empty ones count, so that the answers line up with the input.
pub fn read_to_answer(source: &str, options: &ReadOptions, model: &Model) -> Result<(Table, Rows)> {
    let options = ReadOptions { keep_empty_rows: true, ..options.clone() };
    read(source, &options, &model.scaler, model.label.as_deref())
}

/// Reads the columns that `scaler` knows, and says on standard error what was read.
pub fn read(
    source: &str,
    options: &ReadOptions,
    scaler: &Scaler,
    label: Option<&str>,
) -> Result<(Table, Rows)> {
    let (table, reading, rows) = table::read_for(source, scaler, label, &options.without_folds())?;
    note_reading(&reading);
    Ok((table, rows))
}

/// Reads rows whose classes matter, and names the classes that the model lacks.
pub fn read_labelled(source: &str, options: &ReadOptions, model: &Model) -> Result<Table> {
    let (table, _) = read(source, options, &model.scaler, model.label.as_deref())?;
    let unknown = list(model.unknown_classes(&table).into_iter().map(quote));
    if !unknown.is_empty() {
        print::note(format_args!("Classes that the model was not trained on: {unknown}."));
    }
    Ok(table)
}

/// Gaps are left out here: the line about the table has counted them.
pub fn note_adjusted(Adjusted { clipped, unseen, .. }: Adjusted) {
    if clipped > 0 {
        print::note(format_args!("Clipped to the training range: {}.", counted(clipped, "cell")));
    }
    if unseen > 0 {
        print::note(format_args!("Text not seen in training: {}.", counted(unseen, "cell")));
    }
}
