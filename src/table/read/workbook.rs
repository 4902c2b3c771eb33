//! xlsx workbooks. Cells are streamed, so one far-away cell does not cost a grid that reaches it.

use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::bytes::Bytes;
use super::reading::{Reading, list, quote};
use super::record::{Form, Record, Visit, sample};
use crate::{Error, Result, refuse};

/// How a zip archive starts.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";

pub struct Workbook {
    book: Xlsx<BufReader<Bytes>>,
    sheet: String,
}

impl Workbook {
    pub fn open(bytes: Bytes, wanted: Option<&str>, reading: &mut Reading) -> Result<Self> {
        let book = Xlsx::new(BufReader::new(bytes)).map_err(damaged)?;
        let mut workbook = Self { book, sheet: String::new() };
        let names = workbook.book.sheet_names();
        let all = list(names.iter().map(|name| quote(name)));
        workbook.sheet = match wanted {
            None => workbook.first_table()?,
            Some(wanted) => {
                let by_position = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
                match names.iter().find(|name| *name == wanted).or_else(by_position) {
                    Some(name) => name.clone(),
                    None => refuse!("there is no --sheet {}; the sheets are {all}", quote(wanted)),
                }
            }
        };
        if names.len() > 1 {
            reading.note(format!("sheet {} of {all} (see --sheet)", quote(&workbook.sheet)));
        }
        Ok(workbook)
    }

    /// The first visible sheet that is not tiny beside the others, as a page of notes is.
    fn first_table(&mut self) -> Result<String> {
        let mut sizes = Vec::new();
        for sheet in self.book.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                self.sheet.clone_from(&sheet.name);
                let head = sample(|visit| self.scan(0, visit))?;
                sizes.push((sheet.name, head.iter().take(20).map(Record::filled).sum::<usize>()));
            }
        }
        let largest = sizes.iter().map(|&(_, size)| size).max().unwrap_or(0);
        match sizes.into_iter().find(|&(_, size)| 4 * size >= largest) {
            Some((name, _)) => Ok(name),
            None => refuse!("the workbook has no visible sheet; name one with --sheet"),
        }
    }

    pub fn scan(&mut self, skip: usize, visit: Visit) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        let mut record = Record::default();
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            let (line, position) = (cell.get_position().0 as usize + 1, cell.get_position().1);
            if line <= skip || *cell.get_value() == DataRef::Empty {
                continue;
            }
            if line != record.line {
                if !record.is_blank() && !visit(&record)? {
                    return Ok(());
                }
                record.restart(line);
            }
            if record.len() > position as usize {
                refuse!("line {line}: the cells are out of order; save the workbook again");
            }
            (record.len()..position as usize).try_for_each(|_| record.push("", Form::Bare))?;
            push(cell.get_value(), &mut record)?;
        }
        if record.is_blank() { Ok(()) } else { visit(&record).map(drop) }
    }
}

fn push(value: &DataRef, record: &mut Record) -> Result<()> {
    match value {
        DataRef::Int(number) => record.push(&number.to_string(), Form::Number),
        DataRef::Float(number) => record.push(&number.to_string(), Form::Number),
        DataRef::DateTime(span) if span.is_duration() => {
            record.push(&span.as_f64().to_string(), Form::Number)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            record.push(text.trim_end_matches(" 00:00:00"), Form::Bare)
        }
        DataRef::SharedString(text) => record.push(text, Form::Bare),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            record.push(text, Form::Bare)
        }
        DataRef::Bool(truth) => record.push(if *truth { "TRUE" } else { "FALSE" }, Form::Bare),
        DataRef::Error(error) => record.push(&error.to_string(), Form::Bare),
        DataRef::Empty => record.push("", Form::Bare),
    }
}

fn damaged(error: XlsxError) -> Error {
    let cause = error.to_string();
    Error::input(format!(
        "not an xlsx workbook, or a damaged one ({}); save it again as xlsx or CSV",
        cause.escape_debug()
    ))
}
