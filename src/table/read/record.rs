//! One row of cells, as the formats that store rows give it.

use std::ops::Range;

use super::cell::{Form, is_void};
use crate::{Result, refuse};

const MAX_RECORD_BYTES: usize = 64 << 20;
const MAX_RECORD_CELLS: usize = 1 << 20;

/// Takes each record, and answers whether it wants more.
pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<bool>;

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: usize,
    /// What the cells point into.
    pub text: String,
    /// With the value of a cell that is a plain number, or else NaN.
    pub cells: Vec<(Range<usize>, Form, f64)>,
}

impl Record {
    pub fn restart(&mut self, line: usize) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
    }

    /// Adds a cell that is a part of `text`.
    #[inline(always)]
    pub fn mark(&mut self, part: Range<usize>, form: Form, number: f64) -> Result<()> {
        if self.len() == MAX_RECORD_CELLS {
            refuse!("line {} has over a million cells; the limit is 65,536 features", self.line);
        }
        self.cells.push((part, form, number));
        Ok(())
    }

    pub fn push(&mut self, cell: &str, form: Form) -> Result<()> {
        let start = self.text.len();
        check_length(self.line, cell.len() + start / 2)?;
        self.text.push_str(cell);
        self.mark(start..self.text.len(), form, f64::NAN)
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The length without empty cells at the end.
    pub fn used(&self) -> usize {
        (0..self.len())
            .rfind(|&at| self.number(at).is_some() || !self.get(at).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// A lone `""` is not blank: it is how a table of one column has a gap.
    pub fn is_blank(&self) -> bool {
        self.used() == 0 && !matches!(self.cells[..], [(_, Form::Quoted, _)])
    }

    /// Whether it starts as a comment does.
    pub fn is_marked(&self) -> bool {
        let (cell, form) = if self.number(0).is_some() { return false } else { self.cell(0) };
        (cell.starts_with(['#', '%']) || cell.starts_with("//"))
            && form == Form::Bare
            && !is_void(cell)
    }

    /// The value of a cell that is known to be a plain number.
    #[inline(always)]
    pub fn number(&self, position: usize) -> Option<f64> {
        Some(self.cells.get(position)?.2).filter(|number| !number.is_nan())
    }

    /// A cell without the spaces round it. Past the end, cells are empty.
    pub fn cell(&self, position: usize) -> (&str, Form) {
        let cell = self.cells.get(position);
        cell.map_or(("", Form::Bare), |(part, form, _)| (trim(&self.text[part.clone()]), *form))
    }

    pub fn get(&self, position: usize) -> &str {
        self.cell(position).0
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|position| self.get(position))
    }
}

#[inline]
pub fn trim(cell: &str) -> &str {
    if [cell.as_bytes().first(), cell.as_bytes().last()]
        .iter()
        .flatten()
        .all(|end| end.is_ascii_graphic())
    {
        return cell;
    }
    let is_padding =
        |c: char| c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}');
    cell.trim_matches(is_padding)
}

pub fn check_length(line: usize, bytes: usize) -> Result<()> {
    if bytes > MAX_RECORD_BYTES {
        refuse!("line {line} is past the limit of 64 MB; check its line ends and quotes");
    }
    Ok(())
}

/// The first records that are not blank: enough to tell the layout from.
pub fn sample(scan: impl FnOnce(Visit) -> Result<()>) -> Result<Vec<Record>> {
    let (mut head, mut rows, mut size) = (Vec::new(), 0, 0);
    scan(&mut |record| {
        if !record.is_blank() {
            head.push(record.clone());
            rows += usize::from(!record.is_marked());
            size += record.text.len() + record.len();
        }
        Ok(rows < 200 && head.len() < 2000 && (size < 1 << 20 || head.len() < 6))
    })?;
    Ok(head)
}

/// The records without the comments among them, and their commonest number of cells. A tie goes
/// to the later record, as titles come first.
pub fn body(head: &[Record]) -> (Vec<&Record>, usize) {
    // Rows may well start with a mark, as in #12 or #ff0000, but seldom with a mark and a space.
    let is_comment = |record: &Record| {
        let rest = record.get(0).trim_start_matches(['#', '%', '/']);
        record.is_marked() && (record.len() == 1 || rest.is_empty() || rest.starts_with(' '))
    };
    let are_all = head.iter().all(is_comment);
    let body: Vec<_> = head.iter().filter(|record| are_all || !is_comment(record)).collect();
    let count = |length: &usize| body.iter().filter(|record| record.len() == *length).count();
    let length = body.iter().map(|record| record.len()).max_by_key(count).unwrap_or(0);
    (body, length)
}
