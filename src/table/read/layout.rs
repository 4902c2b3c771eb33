//! Where the table starts, whether it has a header, and what its columns are called.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::ReadOptions;
use super::header::find_header;
use super::number::looks_numeric;
use super::reading::{Reading, counted, list, quote};
use super::record::{Record, usual_length};
use crate::{Result, refuse};

pub struct Layout {
    /// One for each column, all different.
    pub names: Vec<String>,
    /// The header's cells as typed.
    pub header: Option<Vec<String>>,
    /// The first rows of data.
    pub head: Vec<Record>,
    /// A row's usual number of cells, trailing separators included. A workbook has none.
    pub length: Option<usize>,
    /// The fewest cells that a row can have.
    shortest: usize,
}

impl Layout {
    /// For a format that declares its columns.
    pub fn declared(header: Vec<String>, head: Vec<Record>) -> Self {
        let (names, width) = (distinct_names(&header), header.len());
        Self { names, header: Some(header), head, length: Some(width), shortest: width }
    }

    /// `ragged` rows just end at their last value. `expected` are names that a header would have.
    pub fn find(
        mut head: Vec<Record>,
        ragged: bool,
        expected: &[&str],
        options: &ReadOptions,
        reading: &mut Reading,
    ) -> Result<Self> {
        if !ragged && options.delimiter.is_none() {
            check_not_one_column(&head)?;
        }
        let length = (!ragged).then(|| usual_length(&head));
        // NumPy writes its header as a comment.
        for record in head.iter_mut().take_while(|record| record.get(0) == "#") {
            if length == Some(record.len() - 1) {
                record.remove_first();
            }
        }
        let (start, has_header) = find_header(&head, length, expected, options)?;
        if start > 0 {
            reading.note(format!("passed over {} above the table", counted(start, "line")));
        }
        let first_row = head.split_off(start + usize::from(has_header));
        let (header, head) = (head.pop().filter(|_| has_header), first_row);
        let whole = head.iter().filter(|record| length.is_none_or(|n| record.len() == n));
        // A stray cell off to the side does not widen the table.
        let reach = header.as_ref().or(head.first()).map_or(0, Record::used);
        let inside =
            whole.filter(|record| record.iter().take(reach + 1).any(|cell| !cell.is_empty()));
        let mut shortest = inside.map(Record::used).max().unwrap_or(0);

        let Some(header) = header else {
            reading.note("no header");
            let names = distinct_names(&vec![String::new(); length.unwrap_or(shortest)]);
            return Ok(Self { names, header: None, head, length, shortest });
        };
        if header.iter().any(looks_numeric) {
            reading.note(format!("line {} taken as the header (see --no-header)", header.line));
        }
        let mut cells: Vec<String> = header.iter().take(header.used()).map(String::from).collect();
        if length == Some(shortest) && header.len() + 1 == shortest {
            // R's `write.table` gives its row names no heading.
            let mut row_names = FxHashSet::default();
            let is_row_name =
                |cell: &str| cell.parse::<f64>().is_err() || cell.parse::<u64>().is_ok();
            if !head.iter().all(|row| is_row_name(row.get(0)) && row_names.insert(row.get(0))) {
                refuse!(
                    "line {} has {}, and the rows below it have {shortest} cells; name every column",
                    header.line,
                    counted(header.len(), "name")
                );
            }
            cells.insert(0, String::new());
        }
        shortest = shortest.max(cells.len());
        cells.resize(shortest, String::new());
        let length = length.map(|length| length.max(shortest));
        Ok(Self { names: distinct_names(&cells), header: Some(cells), head, length, shortest })
    }

    pub fn check(&self, record: &Record) -> Result<()> {
        let (cells, used, width) = (record.len(), record.used(), self.names.len());
        let is_whole = |length| cells >= length || (cells >= self.shortest && used == cells);
        match self.length {
            None if used > width => refuse!(
                "line {}, column {used}: this cell lies outside the table; move or delete it",
                record.line
            ),
            Some(length) if used > width || !is_whole(length) => refuse!(
                "line {} has {}, and the table has {}; give every row one cell for each column, \
                 and quote text that holds the separator",
                record.line,
                counted(cells, "cell"),
                if used > width { width } else { length }
            ),
            _ => Ok(()),
        }
    }

    pub fn is_unnamed(&self, position: usize) -> bool {
        self.header.as_ref().is_some_and(|header| header[position].is_empty())
    }

    /// pandas calls a first column without a heading `Unnamed: 0`, and the next one `Unnamed: 0.1`.
    pub fn is_old_index(&self, position: usize) -> bool {
        let rest = self.names[position].strip_prefix("Unnamed: 0");
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Whether this is just space beside the table, as far as the first rows show.
    pub fn is_vacant(&self, position: usize) -> bool {
        (self.is_unnamed(position) || (self.header.is_none() && self.length.is_none()))
            && self.head.iter().all(|record| record.get(position).is_empty())
    }

    /// Finds columns by name: exactly, or else in another letter case if just one fits.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> + use<> {
        let exact: FxHashMap<String, usize> = self.names.iter().cloned().zip(0..).collect();
        let mut loose = FxHashMap::<String, Option<usize>>::default();
        for (position, name) in self.names.iter().enumerate() {
            loose.entry(name.to_lowercase()).and_modify(|at| *at = None).or_insert(Some(position));
        }
        move |name| {
            let name: String = name.trim().nfc().collect();
            exact.get(&name).copied().or_else(|| *loose.get(&name.to_lowercase())?)
        }
    }

    /// The columns that a flag's values name. A comma separates them, unless it is part of a name.
    pub fn resolve<'a>(
        &self,
        flag: &str,
        values: impl IntoIterator<Item = &'a String>,
    ) -> Result<Vec<usize>> {
        let (by_name, width) = (LazyCell::new(|| self.finder()), self.names.len());
        let by_position = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
        let find = |text| by_name(text).or_else(|| by_position(text).filter(|&at| at < width));
        let mut positions = Vec::new();
        for value in values {
            let parts =
                if find(value).is_some() { vec![&**value] } else { value.split(',').collect() };
            for part in parts {
                let Some(position) = find(part) else {
                    refuse!(
                        "{flag}: there is no column {}; give a position from 1 to {width}, or one \
                         of {}",
                        quote(part),
                        list(self.names.iter().map(|name| quote(name)))
                    );
                };
                positions.push(position);
            }
        }
        Ok(positions)
    }

    pub fn resolve_one(&self, flag: &str, value: Option<&String>) -> Result<Option<usize>> {
        match self.resolve(flag, value)?[..] {
            [] => Ok(None),
            [position] => Ok(Some(position)),
            _ => refuse!("{flag} takes one column"),
        }
    }
}

/// One column with decimal commas splits like two of whole numbers. It gives itself away by a line
/// of one cell, such as its name, or by a fraction such as the 05 of 3,05.
fn check_not_one_column(head: &[Record]) -> Result<()> {
    let is_number = |record: &Record| looks_numeric(record.text.trim());
    let mut rows = head.iter().skip_while(|record| record.len() == 1 && !is_number(record));
    let is_hint = |r: &Record| r.len() == 1 || (r.get(1).len() > 1 && r.get(1).starts_with('0'));
    if rows.clone().all(is_number)
        && head.iter().any(is_hint)
        && let Some(row) = rows.find(|row| row.len() == 2 && row.text.contains(','))
    {
        refuse!(
            "line {}: {} could be one number or two cells; give --delimiter semicolon for one \
             column, or --delimiter comma for two",
            row.line,
            quote(row.text.trim())
        );
    }
    Ok(())
}

/// What a column without a heading is called.
pub fn positional_name(position: usize) -> String {
    format!("column {}", position + 1)
}

/// The second `x` becomes `x (2)`.
fn distinct_names(header: &[String]) -> Vec<String> {
    let mut uses = FxHashMap::<String, usize>::default();
    let name_one = |(position, cell): (usize, &String)| {
        let mut name =
            if cell.is_empty() { positional_name(position) } else { cell.nfc().collect() };
        loop {
            let count = uses.entry(name.clone()).or_default();
            *count += 1;
            if *count == 1 {
                return name;
            }
            name = format!("{name} ({count})");
        }
    };
    header.iter().enumerate().map(name_one).collect()
}
