//! Writing a table's rows out again with answers added.

mod csv;
mod parquet;

use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use rustc_hash::FxHashSet;

pub use self::csv::{push_number, spreadsheet_safe};
use super::Rows;
use crate::{Error, Result};

/// A column to add, with a cell for each row.
#[derive(Clone, Copy, Debug)]
pub enum Answers<'a> {
    /// Whole numbers.
    Counts(&'a [u32]),
    /// True or false.
    Flags(&'a [bool]),
    /// NaN is an empty cell.
    Numbers(&'a [f64]),
    /// `None` is an empty cell.
    Texts(&'a [Option<&'a str>]),
}

impl Rows {
    /// Writes every row, followed by the `added` columns: as Parquet, with tabs or in gzip if the
    /// `name` of the file ends in `.parquet`, `.tsv` or `.gz`, else as CSV. An input column that has
    /// one of the added names gets ` (input)` after it.
    pub fn write(
        &mut self,
        out: &mut dyn Write,
        name: Option<&Path>,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let extension = name.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
        match &*extension.to_string_lossy() {
            "gz" => {
                let mut packer = GzEncoder::new(out, flate2::Compression::fast());
                self.write(&mut packer, name.and_then(Path::file_stem).map(Path::new), added)?;
                packer.finish().map(drop).map_err(unwritable)
            }
            "parquet" | "pq" => self.write_parquet(out, added),
            "tsv" | "tab" => self.write_delimited(out, b'\t', added),
            _ => self.write_delimited(out, b',', added),
        }
    }
}

/// The input's column names, kept apart from those of the added columns and from each other.
fn apart(names: Vec<&str>, added: &[&str]) -> Vec<String> {
    let taken = FxHashSet::from_iter(names.iter().copied());
    let rename = |&name: &&str| {
        let later = (2..).map(|number| format!("{name} (input {number})"));
        let mut others = [format!("{name} (input)")].into_iter().chain(later);
        let other = added.contains(&name).then(|| others.find(|other| !taken.contains(&**other)));
        other.flatten().unwrap_or_else(|| name.into())
    };
    names.iter().map(rename).collect()
}

fn unwritable(error: io::Error) -> Error {
    Error::io("cannot write the rows")(error)
}
