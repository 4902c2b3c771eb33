//! From bytes in any encoding to numbered lines.

use std::io::{BufRead, BufReader, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8};

use super::bytes::{Bytes, unreadable};
use super::reading::quote;
use super::record::check_length;
use crate::{Error, Result, refuse};

const CHUNK: u64 = 1 << 16;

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
        self.bytes.rewind().map_err(unreadable)?;
        let mut input = BufReader::new(&mut self.bytes);
        let (mut chunk, mut text) = (Vec::new(), String::new());
        let (mut decoder, mut number, mut after_return) = (None, 0, false);
        loop {
            // Whole lines, so that the encoding is not guessed from half a character.
            chunk.clear();
            (&mut input).take(CHUNK).read_to_end(&mut chunk).map_err(unreadable)?;
            (&mut input).take(CHUNK).read_until(b'\n', &mut chunk).map_err(unreadable)?;
            let last = chunk.is_empty();

            if self.encoding.is_none() {
                self.encoding = detect(&chunk, number == 0)?;
            }
            let (mut start, old) = (0, text.len());
            let mut outcome = DecoderResult::InputEmpty;
            if let Some(encoding) = self.encoding {
                let decoder = decoder.get_or_insert_with(|| encoding.new_decoder());
                text.reserve(3 * chunk.len() + 16);
                outcome = decoder.decode_to_string_without_replacement(&chunk, &mut text, last).0;
            } else {
                text.push_str(&UTF_8.decode_without_bom_handling(&chunk).0);
            }

            for end in memchr::memchr2_iter(b'\n', b'\r', &text.as_bytes()[old..]) {
                let (line, is_return) =
                    (&text[start..old + end], text.as_bytes()[old + end] == b'\r');
                if is_return || !after_return || !line.is_empty() {
                    number += 1;
                    if !visit(number, line)? {
                        return Ok(());
                    }
                }
                (start, after_return) = (old + end + 1, is_return);
            }
            text.drain(..start);
            check_length(number + 1, text.len())?;
            if outcome != DecoderResult::InputEmpty {
                refuse!(
                    "line {} is not valid {}; give the file's --encoding, or save it as UTF-8",
                    number + 1,
                    self.encoding.unwrap_or(UTF_8).name()
                );
            }
            if last {
                return visit(number + 1, &text).map(drop);
            }
        }
    }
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
    Ok((!chunk.is_ascii()).then(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(chunk, false);
        detector.guess(None, Utf8Detection::Allow)
    }))
}
