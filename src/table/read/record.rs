//! One row of cells, as every format gives it.

use std::ops::Range;

use crate::{Result, refuse};

const MAX_RECORD_BYTES: usize = 64 << 20;
const MAX_RECORD_CELLS: usize = 1 << 20;

/// Takes each record that is not blank, and answers whether it wants more.
pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    /// A workbook's number, which has a decimal point whatever its text cells have.
    Number,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    /// What the cells point into.
    pub text: String,
    cells: Vec<(Range<usize>, Form)>,
}

impl Record {
    pub fn restart(&mut self, line: usize) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
    }

    /// Adds a cell that is a part of `text`.
    #[inline]
    pub fn mark(&mut self, mut part: Range<usize>, form: Form) -> Result<()> {
        let cell = &self.text.as_bytes()[part.clone()];
        let is_plain = |end: Option<&u8>| end.is_none_or(u8::is_ascii_graphic);
        if !(is_plain(cell.first()) && is_plain(cell.last())) {
            let rest = self.text[part.clone()].trim_start_matches(is_padding);
            part.start = part.end - rest.len();
            part.end = part.start + rest.trim_end_matches(is_padding).len();
        }
        if self.cells.len() == MAX_RECORD_CELLS {
            refuse!(
                "line {} has over a million cells, and the limit is 65,536 features",
                self.line
            );
        }
        self.cells.push((part, form));
        Ok(())
    }

    pub fn push(&mut self, cell: &str, form: Form) -> Result<()> {
        let start = self.text.len();
        check_length(self.line, cell.len() + start / 2)?;
        self.text.push_str(cell);
        self.mark(start..self.text.len(), form)
    }

    pub fn remove_first(&mut self) {
        self.cells.remove(0);
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The length without empty cells at the end.
    pub fn used(&self) -> usize {
        self.cells.iter().rposition(|(part, _)| !part.is_empty()).map_or(0, |last| last + 1)
    }

    /// A lone `""` is not blank: it is how a table of one column has a gap.
    pub fn is_blank(&self) -> bool {
        self.used() == 0 && !matches!(self.cells[..], [(_, Form::Quoted)])
    }

    /// A cell without the spaces round it. Past the end, cells are empty.
    #[inline]
    pub fn cell(&self, position: usize) -> (&str, Form) {
        let cell = self.cells.get(position);
        cell.map_or(("", Form::Bare), |(part, form)| (&self.text[part.clone()], *form))
    }

    pub fn get(&self, position: usize) -> &str {
        self.cell(position).0
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|position| self.get(position))
    }

    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.iter().filter(|cell| !cell.is_empty()).count()
    }
}

pub fn trim(cell: &str) -> &str {
    cell.trim_matches(is_padding)
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}')
}

pub fn check_length(line: usize, bytes: usize) -> Result<()> {
    if bytes > MAX_RECORD_BYTES {
        refuse!("line {line} is past the limit of 64 MB; check its line ends and quotes");
    }
    Ok(())
}

/// The first records of a scan: enough to tell the layout from. An error after the first record
/// just ends the sample, since the full pass will meet it again.
pub fn sample(scan: impl FnOnce(Visit) -> Result<()>) -> Result<Vec<Record>> {
    let (mut head, mut size) = (Vec::new(), 0);
    let outcome = scan(&mut |record| {
        head.push(record.clone());
        size += record.text.len() + record.len();
        Ok(head.len() < 200 && (size < 1 << 20 || head.len() < 6))
    });
    match outcome {
        Err(error) if head.len() < 2 => Err(error),
        _ => Ok(head),
    }
}

/// The commonest number of cells. A tie goes to the later record, as titles come first.
pub fn usual_length(records: &[Record]) -> usize {
    let count = |length: &usize| records.iter().filter(|record| record.len() == *length).count();
    records.iter().map(Record::len).max_by_key(count).unwrap_or(0)
}
