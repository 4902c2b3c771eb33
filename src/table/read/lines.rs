//! From bytes in any encoding to numbered lines.

use std::io::{BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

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
        let (mut chunk, mut text) = (Vec::new(), String::new());
        let (mut decoder, mut number, mut size) = (None, 0, FIRST_BLOCK);
        loop {
            // Whole lines, so that the encoding is not guessed from half a character.
            chunk.clear();
            (&mut input).take(size as u64).read_to_end(&mut chunk).map_err(unreadable)?;
            (&mut input).take(size as u64).read_until(b'\n', &mut chunk).map_err(unreadable)?;
            if self.encoding.is_none() {
                self.encoding = detect(&chunk, size == FIRST_BLOCK)?;
            }
            size = (2 * size).min(LARGEST_BLOCK);

            let (last, mut outcome) = (chunk.is_empty(), DecoderResult::InputEmpty);
            if let Some(encoding) = self.encoding {
                let decoder = decoder.get_or_insert_with(|| encoding.new_decoder());
                text.reserve(3 * chunk.len() + 16);
                outcome = decoder.decode_to_string_without_replacement(&chunk, &mut text, last).0;
            } else {
                let ascii = UTF_8.decode_without_bom_handling(&chunk).0;
                if text.is_empty() && ascii.ends_with('\n') {
                    // The usual case needs no copy.
                    if visit(&ascii, &mut number)? {
                        continue;
                    }
                    return Ok(());
                }
                text.push_str(&ascii);
            }

            // A return at the very end may yet be followed by its line feed.
            let settled = text.strip_suffix('\r').unwrap_or(&text).as_bytes();
            let whole = memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1);
            let is_valid = outcome == DecoderResult::InputEmpty;
            let end = if last && is_valid { text.len() } else { whole };
            if !visit(&text[..end], &mut number)? || (last && is_valid) {
                return Ok(());
            }
            text.drain(..end);
            check_length(number + 1, text.len())?;
            if !is_valid {
                refuse!(
                    "line {} is not valid {}; give the file's --encoding, or save it as UTF-8",
                    number + 1,
                    self.encoding.unwrap_or(UTF_8).name()
                );
            }
        }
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

fn detect(chunk: &[u8], at_start: bool) -> Result<Option<&'static Encoding>> {
    if at_start {
        if let Some((encoding, _)) = Encoding::for_bom(chunk) {
            return Ok(Some(encoding));
        }
        let controls = chunk.iter().filter(|b| b.is_ascii_control() && !b.is_ascii_whitespace());
        if controls.count() > 2 + chunk.len() / 20 {
            refuse!(
                "this is not delimited text, ARFF or xlsx; unpack it, or save it as one of those. \
                 If it is UTF-16 text, give --encoding utf-16le"
            );
        }
    }
    let ascii = Encoding::ascii_valid_up_to(chunk);
    Ok((ascii < chunk.len()).then(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&chunk[..chunk.len().min(ascii + FIRST_BLOCK)], false);
        detector.guess(None, Utf8Detection::Allow)
    }))
}
