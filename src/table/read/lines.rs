//! From bytes in any encoding to numbered lines.

use std::io::{BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::bytes::{Bytes, unreadable};
use super::reading::quote;
use super::record::check_length;
use crate::{Error, Result, refuse};

/// Blocks start small, since most scans want only the first lines.
const FIRST_BLOCK: usize = 1 << 16;
const LARGEST_BLOCK: usize = 1 << 21;

pub struct Lines {
    bytes: Bytes,
    /// Unknown for as long as the text is ASCII.
    pub encoding: Option<&'static Encoding>,
}

impl Lines {
    pub fn new(bytes: Bytes, encoding: Option<&str>) -> Result<Self> {
        let named = |name: &str| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                let name = quote(name);
                Error::input(format!("--encoding {name} is unknown; try utf-8 or windows-1252"))
            })
        };
        Ok(Self { bytes, encoding: encoding.map(named).transpose()? })
    }

    /// Gives each line, with its number from 1, for as long as `visit` answers true.
    pub fn scan(&mut self, mut visit: impl FnMut(usize, &str) -> Result<bool>) -> Result<()> {
        self.scan_blocks(|block, number| each_line(block, number, &mut visit))
    }

    /// Gives the text in blocks of whole lines. `visit` keeps the count of lines up to date.
    pub fn scan_blocks(
        &mut self,
        mut visit: impl FnMut(&str, &mut usize) -> Result<bool>,
    ) -> Result<()> {
        self.bytes.rewind().map_err(unreadable)?;
        let mut input = BufReader::new(&mut self.bytes);
        let mut read = |chunk: &mut Vec<u8>, size: usize| {
            // Whole lines, so that the encoding is not guessed from half a character.
            chunk.clear();
            (&mut input).take(size as u64).read_to_end(chunk)?;
            (&mut input).take(size as u64).read_until(b'\n', chunk).map(drop)
        };
        let (mut chunk, mut next, mut size) = (Vec::new(), Vec::new(), FIRST_BLOCK);
        read(&mut chunk, size).map_err(unreadable)?;
        if self.encoding.is_none() {
            self.encoding = identify(&chunk)?;
        }
        let decoder = self.encoding.unwrap_or(UTF_8).new_decoder();
        let mut text =
            Text { encoding: &mut self.encoding, decoder, rest: String::new(), lines: 0 };
        loop {
            size = (2 * size).min(LARGEST_BLOCK);
            let mut outcome = Ok(());
            // In a long file, the next block is read while this one is parsed.
            let goes_on = if size == LARGEST_BLOCK {
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| outcome = read(&mut next, size));
                    text.take(&chunk, &mut visit)
                })?
            } else {
                let goes_on = text.take(&chunk, &mut visit)?;
                if goes_on {
                    outcome = read(&mut next, size);
                }
                goes_on
            };
            if !goes_on {
                return Ok(());
            }
            outcome.map_err(unreadable)?;
            std::mem::swap(&mut chunk, &mut next);
        }
    }
}

/// The state of decoding.
struct Text<'a> {
    encoding: &'a mut Option<&'static Encoding>,
    decoder: Decoder,
    /// What has not been given out, as its line has not ended.
    rest: String,
    lines: usize,
}

impl Text<'_> {
    /// Gives out the lines that `chunk` completes, and answers whether to go on. An empty chunk
    /// ends the text.
    fn take(
        &mut self,
        chunk: &[u8],
        visit: &mut impl FnMut(&str, &mut usize) -> Result<bool>,
    ) -> Result<bool> {
        if self.encoding.is_none()
            && let Some(encoding) = guess(chunk)
        {
            (*self.encoding, self.decoder) = (Some(encoding), encoding.new_decoder());
        }
        let (encoding, last) = (self.decoder.encoding(), chunk.is_empty());
        // The usual case needs no copy. The first chunk is decoded, for its byte order mark.
        if encoding == UTF_8
            && self.lines > 0
            && self.rest.is_empty()
            && chunk.ends_with(b"\n")
            && let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(chunk)
        {
            return visit(&text, &mut self.lines);
        }

        self.rest.reserve(3 * chunk.len() + 16);
        let outcome =
            self.decoder.decode_to_string_without_replacement(chunk, &mut self.rest, last);
        let is_valid = outcome.0 == DecoderResult::InputEmpty;
        // A return at the very end may yet be followed by its line feed.
        let settled = self.rest.strip_suffix('\r').unwrap_or(&self.rest).as_bytes();
        let whole = memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1);
        let end = if last && is_valid { self.rest.len() } else { whole };
        if !visit(&self.rest[..end], &mut self.lines)? {
            return Ok(false);
        }
        self.rest.drain(..end);
        check_length(self.lines + 1, self.rest.len())?;
        if !is_valid {
            refuse!(
                "line {} is not valid {}; give the file's --encoding, or save it as UTF-8",
                self.lines + 1,
                encoding.name()
            );
        }
        Ok(!last)
    }
}

/// Lines end in a line feed, a return, or both. Answers whether `visit` wants more.
pub fn each_line(
    mut text: &str,
    number: &mut usize,
    mut visit: impl FnMut(usize, &str) -> Result<bool>,
) -> Result<bool> {
    while !text.is_empty() {
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
        let (line, rest) = text.split_at(end);
        *number += 1;
        if !visit(*number, line)? {
            return Ok(false);
        }
        text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or("");
    }
    Ok(true)
}

/// The encoding that a byte order mark gives. Refuses what is not text.
fn identify(start: &[u8]) -> Result<Option<&'static Encoding>> {
    let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let controls = start.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace());
    if marked.is_none() && controls.count() > 2 + start.len() / 20 {
        refuse!(
            "this is not delimited text, ARFF or xlsx; unpack it, or save it as one of those. \
             If it is UTF-16 text, give --encoding utf-16le"
        );
    }
    Ok(marked)
}

fn guess(chunk: &[u8]) -> Option<&'static Encoding> {
    let ascii = Encoding::ascii_valid_up_to(chunk);
    (ascii < chunk.len()).then(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&chunk[..chunk.len().min(ascii + FIRST_BLOCK)], false);
        detector.guess(None, Utf8Detection::Allow)
    })
}
