//! xlsx workbooks. Cells are streamed, so one far-away cell does not cost a grid that reaches it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Style, Xlsx};
use rustc_hash::FxHashMap;

use super::cell::{Form, is_void};
use super::reading::{Reading, list, quote};
use super::record::{Record, Visit, sample};
use super::source::{self, guarded};
use crate::{Error, Result, message, refuse};

/// How a zip archive starts.
pub const SIGNATURE: &[u8] = b"PK\x03\x04";

pub struct Workbook {
    book: Xlsx<BufReader<File>>,
    sheet: String,
    /// For the first cell of each merged range, the range's last row.
    merged: FxHashMap<(u32, u32), u32>,
    /// Whether an empty cell may yet turn out to be a formula without a saved value.
    checks_formulas: bool,
}

impl Workbook {
    pub fn open(file: File, wanted: Option<&str>, reading: &mut Reading) -> Result<Self> {
        check_unpacked_size(&file)?;
        let book = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
        let names = book.sheet_names();
        let (sheet, merged, checks_formulas) = Default::default();
        let mut this = Self { book, sheet, merged, checks_formulas };
        let all = list(names.iter().map(|name| quote(name)));
        this.sheet = match wanted {
            None => this.first_table()?,
            Some(wanted) => {
                let by_position = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
                match names.iter().find(|name| *name == wanted).or_else(by_position) {
                    Some(name) => name.clone(),
                    None => {
                        refuse!("there is no " [sheet = quote(wanted)] "; the sheets are {all}")
                    }
                }
            }
        };
        if names.len() > 1 {
            reading.note(message!("sheet " (quote(&this.sheet)) " of {all} (see " [sheet] ")"));
        }
        let ranges = this.book.merge_cells_by_sheet_name(&this.sheet).map_err(damaged)?;
        let merged = ranges.iter().map(|range| (range.start, range.end.0)).collect();
        Ok(Self { merged, checks_formulas: true, ..this })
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
            None => refuse!("the workbook has no visible sheet; name one with "[sheet]),
        }
    }

    pub fn scan(&mut self, skip: usize, visit: Visit) -> Result<()> {
        guarded("xlsx", || {
            if self.scan_values(skip, visit)? && std::mem::take(&mut self.checks_formulas) {
                self.check_formulas()?;
            }
            Ok(())
        })
    }

    /// Answers whether it met an empty cell.
    fn scan_values(&mut self, skip: usize, visit: Visit) -> Result<bool> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        let is_percent: Vec<bool> = cells.styles().iter().map(shows_percent).collect();
        let (mut record, mut has_empty) = (Record::default(), false);
        // By column, the last line and the value of a merged cell.
        let mut held = BTreeMap::<usize, (usize, (String, Form))>::new();
        let pad =
            |record: &mut Record, end: usize, held: &BTreeMap<usize, (usize, (String, Form))>| {
                (record.len()..end).try_for_each(|at| match held.get(&at) {
                    Some((last, (text, form))) if record.line <= *last => record.push(text, *form),
                    _ => record.push("", Form::Bare),
                })
            };
        record.line = skip + 1;
        loop {
            let next = cells.next_cell_with_style_id().map_err(damaged)?;
            let (row, column) = next.as_ref().map_or((0, 0), |(cell, _)| cell.get_position());
            let is_empty =
                next.as_ref().is_some_and(|(cell, _)| *cell.get_value() == DataRef::Empty);
            has_empty |= is_empty;
            let line = if next.is_some() { row as usize + 1 } else { record.line + 1 };
            if is_empty || line <= skip {
                continue;
            } else if (line, column as usize) < (record.line, record.len()) || line > (1 << 20) + 1
            {
                refuse!("line {line}: the cells are out of order; save the workbook again");
            }
            while record.line < line {
                pad(&mut record, held.keys().last().map_or(0, |last| last + 1), &held)?;
                if !visit(&record)? {
                    return Ok(has_empty);
                }
                held.retain(|_, (last, _)| *last > record.line);
                record.restart(record.line + 1);
            }
            let Some((cell, style)) = next else { return Ok(has_empty) };
            let (text, form) = text(cell.get_value(), is_percent.get(style) == Some(&true));
            pad(&mut record, column as usize, &held)?;
            record.push(&text, form)?;
            if let Some(&last) = self.merged.get(&(row, column)) {
                held.insert(column as usize, (last as usize + 1, (text, form)));
            }
        }
    }

    fn check_formulas(&mut self) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                let (line, column) = (cell.pos.0 + 1, cell.pos.1 + 1);
                refuse!(
                    "line {line}, column {column}: this formula has no saved value; open the \
                     workbook in a spreadsheet and save it, so that its formulas are worked out"
                );
            }
        }
        Ok(())
    }
}

/// The zip library never unpacks more of a part than the size that is checked here.
fn check_unpacked_size(file: &File) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        // Sheets are streamed, and the other parts that are read are held in memory.
        let is_held = ["sharedstrings", "styles", "workbook", "theme", ".rels"]
            .iter()
            .any(|n| name.contains(n));
        let megabytes = if is_held { 256 } else { 2048 };
        if part.size() > megabytes << 20 {
            refuse!(
                "unpacked, its part {} is past the limit of {megabytes} MB; save the table as CSV or Parquet",
                quote(&name)
            );
        }
    }
    Ok(())
}

/// A sign that is quoted, escaped, or only there for its width is decoration.
fn shows_percent(style: &Style) -> bool {
    let mut code = style.number_format.as_ref().map_or("", |format| &format.format_code).chars();
    while let Some(mark) = code.next() {
        match mark {
            '%' => return true,
            '\\' | '_' | '*' => code.next(),
            '"' => code.find(|&c| c == '"'),
            '[' => code.find(|&c| c == ']'),
            _ => None,
        };
    }
    false
}

/// A cell as a CSV file of the sheet has it, but with every digit.
fn text(value: &DataRef, is_percent: bool) -> (String, Form) {
    let text = match value {
        // Moving the point is exact, and multiplying by 100 is not.
        DataRef::Float(share) if is_percent => {
            return (
                format!("{}%", format!("{share}e2").parse().unwrap_or(f64::NAN)),
                Form::Number,
            );
        }
        DataRef::Float(number) => return (number.to_string(), Form::Number),
        DataRef::Int(number) => return (number.to_string(), Form::Number),
        DataRef::DateTime(span) if span.is_duration() => {
            return (span.as_f64().to_string(), Form::Number);
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
            text.trim_end_matches(" 00:00:00").into()
        }
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::Error(error) => {
            Some(error.to_string()).filter(|e| is_void(e)).unwrap_or("#N/A".into())
        }
        DataRef::Empty => String::new(),
    };
    (text, Form::Bare)
}

fn damaged(cause: impl ToString) -> Error {
    source::damaged("xlsx", cause)
}
