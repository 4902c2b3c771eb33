//! Rows and their answers as delimited text that is safe to open in a spreadsheet.

use core::fmt::NumBuffer;
use std::borrow::Cow;
use std::io::{self, Write};

use super::{Answers, apart, unwritable};
use crate::Result;
use crate::table::read::cell::looks_numeric;
use crate::table::read::layout::Layout;
use crate::table::read::record::Record;
use crate::table::{RowStream, Rows};

impl Rows {
    pub(super) fn write_delimited(
        &mut self,
        out: &mut dyn Write,
        delimiter: u8,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let (mut out, width) =
            (io::BufWriter::with_capacity(1 << 16, out), self.layout.columns.len());
        let (mut line, mut text) = (Line(&mut Vec::new(), delimiter), String::new());
        line.header(&self.layout, &Vec::from_iter(added.iter().map(|&(name, _)| name)));
        line.end(&mut out)?;
        self.scan(|row, record| {
            line.record(record, width);
            for (_, answers) in added {
                match answers {
                    Answers::Counts(all) => line.cell(all[row].format_into(&mut NumBuffer::new())),
                    Answers::Flags(all) => line.cell(if all[row] { "true" } else { "false" }),
                    Answers::Texts(all) => line.cell(all[row].unwrap_or_default()),
                    Answers::Numbers(all) if all[row].is_nan() => line.cell(""),
                    Answers::Numbers(all) => {
                        text.clear();
                        push_number(&mut text, all[row]);
                        line.cell(&text);
                    }
                }
            }
            line.end(&mut out)
        })?;
        out.flush().map_err(unwritable)
    }
}

impl RowStream {
    /// Writes the column names as CSV, followed by the `added` ones.
    pub fn write_header(&self, out: &mut impl Write, added: &[&str]) -> Result<()> {
        let mut line = Line(&mut Vec::new(), b',');
        line.header(&self.layout, added);
        line.end(out)
    }

    /// Writes the last row, good or bad, as CSV with a cell for each column, followed by `answers`.
    pub fn write_row<'a>(
        &mut self,
        out: &mut impl Write,
        answers: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let mut line = Line(&mut self.line, b',');
        line.record(&self.record, self.layout.columns.len());
        answers.into_iter().for_each(|answer| line.cell(answer));
        line.end(out)
    }
}

/// The bytes so far, and the delimiter that follows each cell.
struct Line<'a>(&'a mut Vec<u8>, u8);

impl Line<'_> {
    fn header(&mut self, layout: &Layout, added: &[&str]) {
        let names =
            layout.columns.iter().map(|c| if layout.has_header { &*c.typed } else { &c.name });
        apart(names.collect(), added).iter().for_each(|name| self.cell(name));
        added.iter().for_each(|name| self.cell(name));
    }

    fn record(&mut self, record: &Record, width: usize) {
        // Plain numbers with the delimiter between them are copied as they came, in one piece.
        let (text, mut copied, mut next) = (record.text.as_bytes(), 0, 0);
        for (part, _, number) in record.cells.iter().take(width) {
            if number.is_nan() || part.start != next || (next > 0 && text[next - 1] != self.1) {
                break;
            }
            (copied, next) = (copied + 1, part.end + 1);
        }
        if copied > 0 {
            self.plain(&text[..next - 1]);
        }
        for position in copied..width {
            match record.number(position) {
                Some(_) => self.plain(record.get(position).as_bytes()),
                None => self.cell(record.get(position)),
            }
        }
    }

    #[inline]
    fn cell(&mut self, cell: &str) {
        let cell = spreadsheet_safe(cell);
        let is_special = |byte| (byte == self.1) | matches!(byte, b'"' | b'\n' | b'\r');
        if cell.bytes().fold(false, |found, byte| found | is_special(byte)) {
            self.plain(format!("\"{}\"", cell.replace('"', "\"\"")).as_bytes());
        } else {
            self.plain(cell.as_bytes());
        }
    }

    #[inline]
    fn plain(&mut self, cell: &[u8]) {
        self.0.extend_from_slice(cell);
        self.0.push(self.1);
    }

    /// Writes it, and starts the next.
    fn end(&mut self, out: &mut impl Write) -> Result<()> {
        self.0.pop();
        self.0.push(b'\n');
        let outcome = out.write_all(self.0);
        self.0.clear();
        outcome.map_err(unwritable)
    }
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
