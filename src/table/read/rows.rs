//! An open table in any format: its rows can be gone through any number of times.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::UTF_8;

use super::arff::Arff;
use super::bulk::{Batch, Slot};
use super::bytes::Bytes;
use super::gather::Kind;
use super::layout::Layout;
use super::lines::Lines;
use super::number::{Notation, doubtful_point, looks_numeric, shown_decimal};
use super::record::{Form, Visit, sample};
use super::workbook::{self, Workbook};
use super::{Decimal, Delimiter, ReadOptions, Reading, delimited};
use crate::{Error, Result, refuse};

/// The rows of a table that was read, as they were typed.
pub struct Rows {
    pub(super) name: String,
    pub(super) layout: Layout,
    format: Format,
    /// From the flag.
    forced_decimal: Option<Decimal>,
    /// For a column that does not show its own.
    usual_decimal: Option<Decimal>,
    skip: usize,
    /// How many there were in the first full pass.
    count: Option<usize>,
}

enum Format {
    Delimited(Lines, Delimiter),
    Arff(Lines, Arff),
    Workbook(Box<Workbook>),
}

impl Format {
    fn open(source: &str, options: &ReadOptions, reading: &mut Reading) -> Result<Self> {
        let mut bytes = Bytes::open(source)?;
        if bytes.starts_with(workbook::SIGNATURE)? {
            let workbook = Workbook::open(bytes, options.sheet.as_deref(), reading)?;
            return Ok(Self::Workbook(Box::new(workbook)));
        }
        if options.sheet.is_some() {
            refuse!("--sheet is for xlsx workbooks, and this is not one");
        }
        let mut lines = Lines::new(bytes, options.encoding.as_deref())?;
        if let Some(arff) = Arff::open(&mut lines)? {
            return Ok(Self::Arff(lines, arff));
        }
        let skip = options.skip_lines.unwrap_or(0);
        let delimiter = options.delimiter.unwrap_or_else(|| delimited::choose(&mut lines, skip));
        Ok(Self::Delimited(lines, delimiter))
    }

    fn scan(&mut self, skip: usize, visit: Visit) -> Result<()> {
        match self {
            Self::Delimited(lines, delimiter) => delimited::scan(lines, *delimiter, skip, visit),
            Self::Arff(lines, arff) => arff.scan(lines, visit),
            Self::Workbook(workbook) => workbook.scan(skip, visit),
        }
    }
}

impl Rows {
    /// `expected` are column names that the caller hopes to find.
    pub(super) fn open(
        source: &str,
        options: &ReadOptions,
        expected: &[&str],
        reading: &mut Reading,
    ) -> Result<Self> {
        let mut format = Format::open(source, options, reading)?;
        let skip = options.skip_lines.unwrap_or(0);
        let head = sample(|visit| format.scan(skip, visit))?;
        if head.is_empty() {
            refuse!("the table is empty: it has no rows");
        }
        let layout = match &format {
            Format::Arff(_, arff) => {
                Layout::declared(arff.attributes.iter().map(|a| a.name.clone()).collect(), head)
            }
            Format::Delimited(..) => Layout::find(head, false, expected, options, reading)?,
            Format::Workbook(_) => Layout::find(head, true, expected, options, reading)?,
        };
        if layout.head.is_empty() {
            refuse!("there is a header and no rows; if that line is a row, give --no-header");
        }

        let cells = layout.head.iter().flat_map(|row| (0..row.len()).map(|at| row.cell(at)));
        let typed = cells.filter(|&(_, form)| form != Form::Number).map(|(cell, _)| cell);
        let shown = shown_decimal(typed.clone());
        // Semicolons separate cells where commas are taken for decimals.
        let has_semicolons = matches!(format, Format::Delimited(_, Delimiter::Semicolon));
        let implied =
            has_semicolons && typed.clone().any(|cell| cell.contains(',') && looks_numeric(cell));
        let usual_decimal = shown.or(implied.then_some(Decimal::Comma));
        let forced_decimal = match format {
            Format::Arff(..) => Some(Decimal::Point),
            _ => options.decimal,
        };
        if has_semicolons
            && forced_decimal.or(usual_decimal).is_none()
            && let Some((line, cell)) =
                (0..layout.names.len()).find_map(|at| doubtful_point(&layout.head, at))
        {
            refuse!(
                "line {line}: {cell:?} can be read in two ways; give --decimal point or --decimal \
                 comma"
            );
        }
        let stem = Path::new(source).file_stem().unwrap_or_default().to_string_lossy();
        let name = if source == "-" { "stdin".into() } else { stem.into_owned() };
        Ok(Self { name, layout, format, forced_decimal, usual_decimal, skip, count: None })
    }

    pub(super) fn notation(&self, position: usize) -> Notation {
        let shown = Notation::of(&self.layout.head, position, self.usual_decimal);
        self.forced_decimal.map_or(shown, |decimal| shown.forced(decimal))
    }

    /// What the file itself says that a column is.
    pub(super) fn declared_kind(&self, position: usize) -> Option<Kind> {
        let Format::Arff(_, arff) = &self.format else { return None };
        Some(if arff.attributes[position].is_numeric { Kind::Numbers } else { Kind::Text })
    }

    /// The encoding, if it is worth a mention.
    pub(super) fn unusual_encoding(&self) -> Option<&'static str> {
        let (Format::Delimited(lines, _) | Format::Arff(lines, _)) = &self.format else {
            return None;
        };
        lines.encoding.filter(|&encoding| encoding != UTF_8).map(|encoding| encoding.name())
    }

    /// Gives every row of data, having checked its length, with the index of the first in each
    /// batch. Rows come one by one unless there are `slots`, one for each column.
    pub(super) fn scan(
        &mut self,
        slots: Option<Vec<Slot>>,
        mut visit: impl FnMut(usize, Batch) -> Result<()>,
    ) -> Result<()> {
        const CHANGED: &str = "the table changed while it was being read; try again";
        let (layout, known_count, mut count) = (&self.layout, self.count, 0);
        let first_line = layout.head[0].line;
        let mut take = |batch: Batch| {
            if batch.line() < first_line {
                return Ok(());
            }
            if let Batch::One(record) = batch {
                layout.check(record)?;
            }
            let first = count;
            count += batch.rows();
            if known_count.is_some_and(|known| count > known) {
                refuse!("{CHANGED}");
            }
            visit(first, batch)
        };
        if let (Format::Delimited(lines, delimiter), Some(mut slots), Some(length)) =
            (&mut self.format, slots, layout.length)
        {
            slots.resize(length, Slot::MustBeEmpty);
            delimited::scan_in_bulk(lines, *delimiter, self.skip, first_line, &slots, &mut take)?;
        } else {
            self.format.scan(self.skip, &mut |record| take(Batch::One(record)).map(|()| true))?;
        }
        if *self.count.get_or_insert(count) != count {
            refuse!("{CHANGED}");
        }
        Ok(())
    }

    /// Writes every row as CSV, followed by the `added` columns, whose cells `answer` gives from
    /// the row's index. An input column that has one of those names gets ` (input)` after it.
    pub fn write_csv<S: AsRef<str>>(
        &mut self,
        out: impl Write,
        added: &[&str],
        mut answer: impl FnMut(usize) -> Vec<S>,
    ) -> Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        let header = self.layout.header.as_ref().unwrap_or(&self.layout.names);
        let width = header.len();
        let names: Vec<String> =
            (header.iter())
                .map(|name| {
                    if added.contains(&&**name) { format!("{name} (input)") } else { name.clone() }
                })
                .collect();
        write_row(&mut writer, names.iter().map(String::as_str).chain(added.iter().copied()))?;
        self.scan(None, |row, batch| {
            let Batch::One(record) = batch else { unreachable!("no slots were given") };
            let answers = answer(row);
            let cells = (0..width).map(|position| record.get(position));
            write_row(&mut writer, cells.chain(answers.iter().map(S::as_ref)))
        })?;
        writer.flush().map_err(unwritable)
    }
}

fn write_row<'a>(
    writer: &mut csv::Writer<impl Write>,
    mut cells: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let outcome = cells.try_for_each(|cell| writer.write_field(&*spreadsheet_safe(cell)));
    outcome.and_then(|()| writer.write_record(None::<&[u8]>)).map_err(|error| {
        // The kind is kept, so that callers can tell a closed pipe.
        unwritable(match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    })
}

fn unwritable(error: io::Error) -> Error {
    Error::io("cannot write the rows")(error)
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. Numbers stay.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.len() > 1;
    if is_formula && !looks_numeric(cell) { format!("'{cell}").into() } else { cell.into() }
}
