//! Writing a table's rows out again with answers added.

mod answers;
mod csv;
mod parquet;

use std::io::Write;
use std::path::Path;

pub use self::csv::{push_number, spreadsheet_safe};
pub use answers::Answers;
use flate2::write::GzEncoder;

use super::Rows;
use crate::Result;

impl Rows {
    /// Writes every row, followed by the `added` columns: as Parquet or gzip if the `name` of the
    /// file ends in `.parquet` or `.gz`, else as CSV. An input column that has one of the added
    /// names gets ` (input)` after it.
    pub fn write(
        &mut self,
        out: &mut dyn Write,
        name: Option<&Path>,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let extension = name.and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
        if extension == "gz" {
            let mut packer = GzEncoder::new(out, flate2::Compression::fast());
            self.write(&mut packer, name.and_then(Path::file_stem).map(Path::new), added)?;
            packer.finish().map(drop).map_err(answers::unwritable)
        } else if extension == "parquet" || extension == "pq" {
            self.write_parquet(out, added)
        } else {
            self.write_csv(out, added)
        }
    }
}
