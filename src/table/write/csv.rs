//! Rows and their answers as CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use super::answers::{Answers, apart, unwritable};
use crate::Result;
use crate::table::read::cell::looks_numeric;
use crate::table::read::layout::Layout;
use crate::table::read::record::Record;
use crate::table::{RowStream, Rows};

impl Rows {
    pub(super) fn write_csv(
        &mut self,
        out: &mut dyn Write,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let (mut out, width) =
            (io::BufWriter::with_capacity(1 << 16, out), self.layout.columns.len());
        let names: Vec<&str> = added.iter().map(|&(name, _)| name).collect();
        write_header(&mut out, &self.layout, &names).map_err(unwritable)?;
        let (mut line, mut text) = (Vec::new(), String::new());
        self.scan(|row, record| {
            line.clear();
            put_cells(&mut line, record, width);
            for (_, answers) in added {
                use std::fmt::Write;
                text.clear();
                let _ = match answers {
                    Answers::Counts(counts) => write!(text, "{}", counts[row]),
                    Answers::Flags(flags) => write!(text, "{}", flags[row]),
                    Answers::Numbers(numbers) if numbers[row].is_nan() => Ok(()),
                    Answers::Numbers(numbers) => write!(text, "{}", numbers[row]),
                    Answers::Texts(texts) => text.write_str(texts[row].unwrap_or_default()),
                };
                put_cell(&mut line, &text);
            }
            end_line(&mut out, &mut line).map_err(unwritable)
        })?;
        out.flush().map_err(unwritable)
    }
}

impl RowStream {
    /// Writes the column names as CSV, followed by the `added` ones.
    pub fn write_header(&self, out: &mut impl Write, added: &[&str]) -> Result<()> {
        write_header(out, &self.layout, added).map_err(unwritable)
    }

    /// Writes the last row, good or bad, as CSV with a cell for each column, followed by `answers`.
    pub fn write_row(&self, out: &mut impl Write, answers: &[&str]) -> Result<()> {
        let mut line = Vec::with_capacity(self.record.text.len() + 128);
        put_cells(&mut line, &self.record, self.layout.columns.len());
        answers.iter().for_each(|answer| put_cell(&mut line, answer));
        end_line(out, &mut line).map_err(unwritable)
    }
}

fn write_header(out: &mut impl Write, layout: &Layout, added: &[&str]) -> io::Result<()> {
    let mut line = Vec::new();
    for column in &layout.columns {
        put_cell(
            &mut line,
            &apart(if layout.has_header { &column.typed } else { &column.name }, added),
        );
    }
    added.iter().for_each(|name| put_cell(&mut line, name));
    end_line(out, &mut line)
}

fn put_cells(line: &mut Vec<u8>, record: &Record, width: usize) {
    for position in 0..width {
        let cell = record.get(position);
        match record.number(position) {
            Some(_) => [cell.as_bytes(), b","].iter().for_each(|part| line.extend_from_slice(part)),
            None => put_cell(line, cell),
        }
    }
}

/// Adds a cell and a comma.
fn put_cell(line: &mut Vec<u8>, cell: &str) {
    let cell = spreadsheet_safe(cell);
    if cell.bytes().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        let mut quoted = vec![0; 2 * cell.len()];
        let (.., length) = csv_core::quote(cell.as_bytes(), &mut quoted, b'"', b'"', true);
        line.extend([b"\"", &quoted[..length], b"\""].concat());
    } else {
        line.extend_from_slice(cell.as_bytes());
    }
    line.push(b',');
}

fn end_line(out: &mut impl Write, line: &mut Vec<u8>) -> io::Result<()> {
    line.pop();
    line.push(b'\n');
    out.write_all(line)
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.len() > 1;
    if is_formula && !looks_numeric(cell) { format!("'{cell}").into() } else { cell.into() }
}
