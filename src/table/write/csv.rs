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
                    Answers::Numbers(numbers) => {
                        push_number(&mut text, numbers[row]);
                        Ok(())
                    }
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
    pub fn write_row<'a>(
        &mut self,
        out: &mut impl Write,
        answers: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        self.line.clear();
        put_cells(&mut self.line, &self.record, self.layout.columns.len());
        answers.into_iter().for_each(|answer| put_cell(&mut self.line, answer));
        end_line(out, &mut self.line).map_err(unwritable)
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
    // Plain numbers with commas between them are copied as they came, in one piece.
    let (text, mut copied, mut next) = (record.text.as_bytes(), 0, 0);
    for (part, _, number) in record.cells.iter().take(width) {
        if number.is_nan() || part.start != next || (next > 0 && text[next - 1] != b',') {
            break;
        }
        (copied, next) = (copied + 1, part.end + 1);
    }
    if copied > 0 {
        line.extend_from_slice(&text[..next - 1]);
        line.push(b',');
    }
    for position in copied..width {
        let cell = record.get(position);
        match record.number(position) {
            Some(_) => [cell.as_bytes(), b","].iter().for_each(|part| line.extend_from_slice(part)),
            None => put_cell(line, cell),
        }
    }
}

/// Adds a cell and a comma.
#[inline]
fn put_cell(line: &mut Vec<u8>, cell: &str) {
    if cell.is_empty() {
        return line.push(b',');
    }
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

/// Adds the shortest digits that give the number back, with no exponent and no `.0`.
pub fn push_number(text: &mut String, number: f64) {
    if (1e-4..1e15).contains(&number.abs()) {
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format_finite(number);
        text.push_str(digits.strip_suffix(".0").unwrap_or(digits));
    } else {
        text.push_str(&number.to_string());
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.len() > 1;
    if is_formula && !looks_numeric(cell) { format!("'{cell}").into() } else { cell.into() }
}
