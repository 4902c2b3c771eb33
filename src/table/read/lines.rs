//! From bytes to numbered lines of text.

use std::io::{BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr_iter, memchr2, memrchr2};

use super::reading::quote;
use super::record::check_length;
use super::source::unreadable;
use crate::table::MAX_CELLS;
use crate::{Result, refuse};

/// Few enough bytes for a block and its numbers to stay in the cache.
pub const BLOCK: usize = 1 << 17;

pub struct Lines<'a> {
    input: BufReader<Box<dyn Read + Send + 'a>>,
    /// The user's, unless that is UTF-8.
    encoding: Option<&'static Encoding>,
    given: usize,
    /// The last block ended in a return, which a line feed may yet follow.
    after_return: bool,
}

/// Whole lines. They end in a line feed, a return, or both.
#[derive(Default)]
pub struct Block {
    bytes: Vec<u8>,
    encoding: Option<&'static Encoding>,
    /// The lines before it.
    before: usize,
    pub line_ends: usize,
}

/// How many bytes and lines of a block have been taken.
pub type Taken = (usize, usize);

impl<'a> Lines<'a> {
    /// A byte order mark gives the encoding, else `encoding`, else it is UTF-8.
    pub fn new(input: impl Read + Send + 'a, encoding: Option<&str>) -> Result<Self> {
        let name = encoding.unwrap_or("utf-8");
        let Some(encoding) = Encoding::for_label_no_replacement(name.as_bytes()) else {
            refuse!([encoding = quote(name)] " is unknown; try utf-8 or windows-1252");
        };
        // UTF-8 is checked line by line, so that a message can name the line.
        let encoding = Some(encoding).filter(|&encoding| encoding != UTF_8);
        let text = (DecodeReaderBytesBuilder::new().encoding(encoding))
            .utf8_passthru(encoding.is_none())
            .bom_override(true)
            .strip_bom(true)
            .build(input);
        let input = BufReader::with_capacity(BLOCK, Box::new(text) as _);
        Ok(Self { input, encoding, given: 0, after_return: false })
    }

    /// The lines that have come, once they make `least` bytes or the input ends.
    pub fn block(&mut self, least: usize) -> Result<Option<Block>> {
        let (mut bytes, mut is_whole) = (Vec::with_capacity(least + 2048), false);
        while !is_whole {
            let come = self.input.fill_buf().map_err(unreadable)?;
            if come.is_empty() {
                break;
            }
            let start = usize::from(std::mem::take(&mut self.after_return) && come[0] == b'\n');
            let end = memrchr2(b'\n', b'\r', &come[start..]).map(|last| start + last + 1);
            let end = end.filter(|end| bytes.len() + end >= least);
            let taken = end.unwrap_or(come.len());
            bytes.extend_from_slice(&come[start..taken]);
            self.input.consume(taken);
            check_length(self.given + 1, bytes.len().saturating_sub(least))?;
            is_whole = end.is_some();
        }
        let start = &bytes[..bytes.len().min(4096)];
        let controls = start.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace());
        if self.given == 0 && controls.count() > 2 + start.len() / 20 {
            refuse!(
                "this is not delimited text, ARFF, xlsx or Parquet; save it as one of those. "
                "If it is UTF-16 text, give " [encoding = "utf-16le"]
            );
        }
        let before = self.given;
        let returns = memchr_iter(b'\r', &bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
        let line_ends = memchr_iter(b'\n', &bytes).count() + returns.count();
        self.given += line_ends;
        if self.given > MAX_CELLS + BLOCK {
            refuse!("there are over 200 million lines, which is past the limit; use fewer rows");
        }
        self.after_return = bytes.ends_with(b"\r");
        Ok((!bytes.is_empty()).then_some(Block {
            bytes,
            encoding: self.encoding,
            before,
            line_ends,
        }))
    }

    /// Gives each line with its number, for as long as `visit` answers true.
    pub fn scan(mut self, mut visit: impl FnMut(usize, &str) -> Result<bool>) -> Result<()> {
        while let Some(block) = self.block(1)?
            && block.scan(&mut visit)?
        {}
        Ok(())
    }
}

impl Block {
    /// Answers whether `visit` wants more.
    pub fn scan(&self, mut visit: impl FnMut(usize, &str) -> Result<bool>) -> Result<bool> {
        let mut taken = Taken::default();
        while let Some((number, line)) = self.next(&mut taken) {
            if !visit(number, line?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The next line, with its number from 1.
    pub fn next(&self, (bytes, lines): &mut Taken) -> Option<(usize, Result<&str>)> {
        let rest = self.bytes.get(*bytes..).filter(|rest| !rest.is_empty())?;
        let (line, end) = rest.split_at(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        *bytes += line.len() + 1 + usize::from(end.starts_with(b"\r\n"));
        *lines += 1;
        Some((self.before + *lines, self.text(self.before + *lines, line)))
    }

    fn text<'a>(&self, number: usize, line: &'a [u8]) -> Result<&'a str> {
        match (std::str::from_utf8(line), self.encoding) {
            // The decoder puts this character for bytes that its encoding lacks.
            (Ok(line), Some(encoding)) if line.contains(char::REPLACEMENT_CHARACTER) => {
                refuse!("line {number} is not valid " (encoding.name()) "; give the file's own " [encoding])
            }
            (Ok(line), _) => Ok(line),
            (Err(_), _) => refuse!(
                "line {number} is not valid UTF-8; save the file as UTF-8, or name its encoding, "
                "such as " [encoding = "windows-1252"]
            ),
        }
    }
}
