//! Text with a separator between the cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::cell::{Form, leading_number, looks_numeric};
use super::lines::{BLOCK, Block, Lines};
use super::options::Delimiter;
use super::record::{Record, Visit, body, check_length};
use crate::{Result, parallel, refuse};

/// The delimiter that makes the best table. `head` gives the first records under each.
pub fn choose(mut head: impl FnMut(Delimiter) -> Vec<Record>) -> Delimiter {
    use Delimiter::{Bar, Comma, Semicolon, Space, Tab};
    let mut try_one = |delimiter| Some((delimiter, fit(&head(delimiter))?));
    let marks = [Bar, Comma, Semicolon, Tab].into_iter().filter_map(&mut try_one);
    let best = marks.max_by(|a, b| a.1.0.total_cmp(&b.1.0));
    match (best, try_one(Space)) {
        // Text is full of spaces, so they need a better case than a mark does.
        (Some((mark, (score, misfits))), Some((_, spaces))) => {
            let is_as_even = spaces.1 < misfits || (mark == Comma && spaces.1 == misfits);
            if spaces.0 > score && is_as_even { Space } else { mark }
        }
        (one, other) => one.or(other).map_or(Comma, |(only, _)| only),
    }
}

/// A score, and the count of records of an unusual length. A good table has rows of one length,
/// many numbers, and no other delimiter inside its cells.
fn fit(head: &[Record]) -> Option<(f64, usize)> {
    let (all, length) = body(head);
    let fitting: Vec<_> = all.iter().filter(|record| record.len() == length).collect();
    let worth = |(cell, form): (&str, Form)| match () {
        () if looks_numeric(cell) => 1.5,
        () if form == Form::Quoted || !cell.contains([',', ';', '\t', '|']) => 1.0,
        () => 0.0,
    };
    let cells = fitting.iter().flat_map(|record| (0..length).map(|at| record.cell(at)));
    let mean_worth = cells.map(worth).sum::<f64>() / (fitting.len() * length) as f64;
    let score = fitting.len() as f64 / all.len() as f64 + mean_worth;
    (length > 1).then_some((score, all.len() - fitting.len()))
}

/// Turns lines into records. `csv_core` reads the cells that start with a quote. A number ends
/// where its parser stops, and any other cell at the next delimiter, which is twice as fast.
pub struct Tokeniser {
    delimiter: Delimiter,
    /// Lines to pass over.
    skip: usize,
    /// Built at the first quote, since that takes as long as many lines do.
    parser: Option<Box<Reader>>,
    pub record: Record,
    /// The quoted cell so far.
    quoted: Vec<u8>,
    /// The last line ended inside that cell.
    in_quotes: bool,
}

impl Tokeniser {
    pub fn new(delimiter: Delimiter, skip: usize) -> Self {
        let (parser, record, quoted, in_quotes) = Default::default();
        Self { delimiter, skip, parser, record, quoted, in_quotes }
    }

    pub fn scan(mut self, lines: Lines, visit: Visit) -> Result<()> {
        lines.scan(|number, line| Ok(!self.take(number, line)? || visit(&self.record)?))?;
        self.finish()
    }

    /// Gives all records to `add` on several threads, in parts that `merge` gets in order.
    pub fn fold<T: Send>(
        mut self,
        mut lines: Lines,
        width: usize,
        with_capacity: impl Fn(usize) -> T + Sync,
        add: impl Fn(&mut T, &Record) -> Result<()> + Sync,
        mut merge: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let parse = |tokeniser: &mut Self, block: &Block| {
            let mut part = with_capacity(block.line_ends + 1);
            let outcome = block.scan(|number, line| {
                if tokeniser.take(number, line)? {
                    add(&mut part, &tokeniser.record)?;
                }
                Ok(true)
            });
            outcome.and(Ok(part))
        };
        let (delimiter, skip) = (self.delimiter, self.skip);
        let guess = |block: Block| {
            let mut tokeniser = Self::new(delimiter, skip);
            (parse(&mut tokeniser, &block), tokeniser, block)
        };
        let least = (BLOCK - 1024).max(width << 8);
        let mut read = || -> Result<Vec<Block>> {
            let count = (16 * BLOCK / least).max(rayon::current_num_threads());
            (0..count).map_while(|_| lines.block(least).transpose()).collect()
        };
        let (mut blocks, mut parsed) = (read()?, Vec::new());
        while !(blocks.is_empty() && parsed.is_empty()) {
            let merge_and_read = || {
                for (part, tokeniser, block) in parsed {
                    // Each block was taken to start a record. Inside a quoted cell, it does not.
                    merge(if self.in_quotes {
                        parse(&mut self, &block)?
                    } else {
                        self = tokeniser;
                        part?
                    })?;
                }
                read()
            };
            let next;
            (next, parsed) = rayon::join(merge_and_read, || parallel::map(blocks, guess));
            blocks = next?;
        }
        self.finish()
    }

    /// Answers whether the line completes a record. An empty line is none.
    pub fn take(&mut self, number: usize, line: &str) -> Result<bool> {
        let untabbed = (self.delimiter == Delimiter::Space).then(|| line.replace('\t', " "));
        let line = untabbed.as_deref().map_or(line, str::trim_end);
        if number <= self.skip {
            return Ok(false);
        } else if !self.in_quotes {
            self.record.restart(number);
        }
        let (offset, bytes, mut at) = (self.record.text.len(), line.as_bytes(), 0);
        check_length(self.record.line, offset / 2 + self.quoted.len())?;
        self.record.text.push_str(line);
        let delimiter = self.delimiter as u8;
        while at <= bytes.len() {
            let rest = &bytes[at..];
            let ends_cell = |&(_, length): &(f64, usize)| {
                rest.get(length).is_none_or(|&byte| byte == delimiter)
            };
            let (number, length) = match leading_number(rest).filter(ends_cell) {
                Some(number) if !self.in_quotes => number,
                _ if self.in_quotes || rest.starts_with(b"\"") => {
                    let Some(length) = self.take_quoted(rest)? else {
                        // A comment's quote need not close.
                        return Ok(offset == 0 && line.starts_with("# ") && self.finish().is_err());
                    };
                    at += length + 1;
                    continue;
                }
                _ if rest.starts_with(b" ") => {
                    at += 1;
                    continue;
                }
                _ => (f64::NAN, memchr::memchr(delimiter, rest).unwrap_or(rest.len())),
            };
            self.record.mark(offset + at..offset + at + length, Form::Bare, number)?;
            at += length + 1;
        }
        Ok(self.record.len() > 1 || !self.record.is_blank())
    }

    /// The length of the cell at the start of `rest`, or nothing if it goes on in the next line.
    fn take_quoted(&mut self, rest: &[u8]) -> Result<Option<usize>> {
        let length = self.parse(rest).map(|taken| taken - 1);
        let Some(length) = length.or_else(|| self.parse(b"\n").map(|_| rest.len())) else {
            self.in_quotes = true;
            return Ok(None);
        };
        // A stray quote would otherwise swallow every row up to the next quoted cell.
        let end = rest[..length].trim_ascii_end();
        if self.in_quotes && end.ends_with(b"\"") && memchr::memchr_iter(b'"', end).count() % 2 == 1
        {
            self.in_quotes = false;
        }
        self.finish()?;
        self.record.push(&String::from_utf8_lossy(&self.quoted), Form::Quoted)?;
        self.quoted.clear();
        Ok(Some(length))
    }

    /// If the cell ends within `input`, the bytes up to and with the one that ends it.
    fn parse(&mut self, input: &[u8]) -> Option<usize> {
        let parser = self.parser.get_or_insert_with(|| {
            // R's `write.table` puts a backslash before a quote.
            let escape = (self.delimiter == Delimiter::Space).then_some(b'\\');
            let mut builder = ReaderBuilder::new();
            builder
                .delimiter(self.delimiter as u8)
                .escape(escape)
                .terminator(Terminator::Any(b'\n'))
                .build()
                .into()
        });
        let (mut taken, mut out) = (0, [0; 64]);
        while taken < input.len() {
            let (outcome, read, written) = parser.read_field(&input[taken..], &mut out);
            self.quoted.extend_from_slice(&out[..written]);
            taken += read;
            if let ReadFieldResult::Field { .. } = outcome {
                return Some(taken);
            }
        }
        None
    }

    /// Refuses a quote that is still open, and is then ready for a new record.
    pub fn finish(&mut self) -> Result<()> {
        if std::mem::take(&mut self.in_quotes) {
            self.parser = None;
            self.quoted.clear();
            let (line, column) = (self.record.line, self.record.len() + 1);
            refuse!(
                "line {line}, column {column}: a quote opens here and is not closed; close it or remove it"
            );
        }
        Ok(())
    }
}
