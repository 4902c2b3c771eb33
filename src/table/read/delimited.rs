//! Text with a separator between the cells.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

use super::Delimiter;
use super::bulk::{self, Batch, Slot};
use super::lines::{Lines, each_line};
use super::number::looks_numeric;
use super::record::{Form, Record, Visit, check_length, sample, usual_length};
use crate::{Result, refuse};

impl Delimiter {
    fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Space => b' ',
        }
    }
}

/// The delimiter that makes the best table of the first lines.
pub fn choose(lines: &mut Lines, skip: usize) -> Delimiter {
    use Delimiter::{Bar, Comma, Semicolon, Space, Tab};
    let mut try_one = |delimiter| {
        // A fault says nothing against the delimiter, and is reported by the real pass.
        let head = sample(|visit| scan(lines, delimiter, skip, visit).or(Ok(()))).ok()?;
        Some((delimiter, Fit::of(&head)?))
    };
    let marks = [Bar, Comma, Semicolon, Tab].into_iter().filter_map(&mut try_one);
    let best = marks.max_by(|a, b| a.1.score.total_cmp(&b.1.score));
    // Text is full of spaces, so they need a better case than a mark does.
    match (best, try_one(Space)) {
        (Some((mark, fit)), Some((_, spaces))) => {
            let more_even = spaces.misfits < fit.misfits;
            let decimal_commas = mark == Comma && spaces.misfits == fit.misfits;
            if spaces.score > fit.score && (more_even || decimal_commas) { Space } else { mark }
        }
        (Some((only, _)), None) | (None, Some((only, _))) => only,
        (None, None) => Comma,
    }
}

struct Fit {
    /// Records of an unusual length.
    misfits: usize,
    score: f64,
}

impl Fit {
    /// A good table has rows of one length, many numbers, and no other delimiter inside its cells.
    fn of(head: &[Record]) -> Option<Self> {
        let length = Some(usual_length(head)).filter(|&length| length > 1)?;
        let fitting: Vec<&Record> = head.iter().filter(|record| record.len() == length).collect();
        let worth = |(cell, form): (&str, Form)| match () {
            () if looks_numeric(cell) => 1.5,
            () if form == Form::Quoted || !cell.contains([',', ';', '\t', '|']) => 1.0,
            () => 0.0,
        };
        let cells = fitting.iter().flat_map(|record| (0..length).map(|at| record.cell(at)));
        let mean_worth = cells.map(worth).sum::<f64>() / (fitting.len() * length) as f64;
        let score = fitting.len() as f64 / head.len() as f64 + mean_worth;
        Some(Self { misfits: head.len() - fitting.len(), score })
    }
}

pub fn scan(lines: &mut Lines, delimiter: Delimiter, skip: usize, visit: Visit) -> Result<()> {
    let mut splitter = Splitter::new(delimiter, skip);
    lines.scan(|number, line| splitter.feed(number, line, visit))?;
    splitter.finish()
}

/// Gives every record. Those after line `plain_after` come in bulk where they fit the `slots`.
pub fn scan_in_bulk(
    lines: &mut Lines,
    delimiter: Delimiter,
    skip: usize,
    plain_after: usize,
    slots: &[Slot],
    visit: &mut dyn FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let mut splitter = Splitter::new(delimiter, skip);
    let mut buffers = Vec::new();
    lines.scan_blocks(|block, number| {
        let pieces = if *number >= plain_after && block.len() > bulk::PIECE {
            bulk::parse(block, delimiter.byte(), slots, &mut buffers)
        } else {
            vec![(block, None)]
        };
        let mut pieces = pieces.into_iter().peekable();
        while pieces.peek().is_some() {
            // Inside a quoted cell, what looks like rows is text.
            let is_plain = |piece: &(&str, Option<_>)| piece.1.is_some() && !splitter.in_quotes;
            let run: Vec<_> = std::iter::from_fn(|| pieces.next_if(is_plain)?.1).collect();
            if !run.is_empty() {
                let batch = Batch::Plain { line: *number + 1, pieces: &run };
                *number += batch.rows();
                visit(batch)?;
            } else if let Some((text, _)) = pieces.next() {
                let mut visit_one = |record: &Record| visit(Batch::One(record)).map(|()| true);
                each_line(text, number, |at, line| splitter.feed(at, line, &mut visit_one))?;
            }
        }
        Ok(true)
    })?;
    splitter.finish()
}

/// Bare cells are cut straight from the line. Quoted ones go through the CSV parser, one at a
/// time, because it matters later which cells were quoted.
struct Splitter {
    delimiter: u8,
    skip: usize,
    parser: Reader,
    record: Record,
    /// The quoted cell so far.
    quoted: Vec<u8>,
    /// The last line ended inside that cell.
    in_quotes: bool,
}

impl Splitter {
    fn new(delimiter: Delimiter, skip: usize) -> Self {
        // R's `write.table` puts a backslash before a quote.
        let escape = (delimiter == Delimiter::Space).then_some(b'\\');
        let delimiter = delimiter.byte();
        let parser = (ReaderBuilder::new().delimiter(delimiter).escape(escape))
            .terminator(Terminator::Any(b'\n'))
            .build();
        Self {
            delimiter,
            skip,
            parser,
            record: Record::default(),
            quoted: Vec::new(),
            in_quotes: false,
        }
    }

    fn feed(&mut self, number: usize, line: &str, visit: Visit) -> Result<bool> {
        let is_whole = number > self.skip && self.take(number, line)?;
        if is_whole && !self.record.is_blank() { visit(&self.record) } else { Ok(true) }
    }

    fn finish(&self) -> Result<()> {
        if self.in_quotes { self.refuse_open_quote() } else { Ok(()) }
    }

    /// Answers whether the line completes a record.
    fn take(&mut self, number: usize, line: &str) -> Result<bool> {
        let by_spaces = self.delimiter == b' ';
        let untabbed;
        let line = if by_spaces {
            untabbed = line.replace('\t', " ");
            untabbed.trim_end()
        } else {
            line
        };
        if !self.in_quotes {
            self.record.restart(number);
        }
        let (offset, bytes) = (self.record.text.len(), line.as_bytes());
        check_length(self.record.line, offset / 2 + self.quoted.len())?;
        self.record.text.push_str(line);
        let mut at = 0;
        while at <= bytes.len() {
            while !self.in_quotes && bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let rest = &bytes[at..];
            if self.in_quotes || rest.first() == Some(&b'"') {
                let Some(length) = self.take_quoted(rest)? else { return Ok(false) };
                at += length + 1;
            } else {
                let end = at + memchr::memchr(self.delimiter, rest).unwrap_or(rest.len());
                self.record.mark(offset + at..offset + end, Form::Bare)?;
                at = end + 1;
            }
        }
        Ok(true)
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
        let closes = || end.ends_with(b"\"") && memchr::memchr_iter(b'"', end).count() % 2 == 1;
        if self.in_quotes && !closes() {
            self.refuse_open_quote()?;
        }
        self.record.push(&String::from_utf8_lossy(&self.quoted), Form::Quoted)?;
        self.quoted.clear();
        self.in_quotes = false;
        Ok(Some(length))
    }

    /// If the cell ends within `input`, the bytes up to and with the one that ends it.
    fn parse(&mut self, input: &[u8]) -> Option<usize> {
        let (mut taken, mut out) = (0, [0; 64]);
        while taken < input.len() {
            let (outcome, read, written) = self.parser.read_field(&input[taken..], &mut out);
            self.quoted.extend_from_slice(&out[..written]);
            taken += read;
            if let ReadFieldResult::Field { .. } = outcome {
                return Some(taken);
            }
        }
        None
    }

    fn refuse_open_quote(&self) -> Result<()> {
        refuse!(
            "line {}, column {}: a quote opens here and is not closed; close it or remove it",
            self.record.line,
            self.record.len() + 1
        )
    }
}
