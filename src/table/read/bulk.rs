//! The fast way through the body of a large delimited file: pieces of it are parsed on all cores,
//! and a number is parsed in the same sweep that finds its end.
//!
//! It takes only plain rows, one to a line. A piece that holds anything else, a fault included, is
//! handed back for the general reader.

use rayon::prelude::*;

use super::Decimal;
use super::number::{Notation, Parsed};
use super::record::{Form, Record, trim};

/// Bytes in a piece: few enough for its numbers to stay in the cache.
pub const PIECE: usize = 1 << 16;

/// What to do with one cell of every row.
#[derive(Clone, Copy)]
pub enum Slot {
    Number(Notation),
    Text,
    Unwanted,
    MustBeEmpty,
}

/// A piece's cells, row after row.
pub struct Plain<'a> {
    pub rows: usize,
    pub numbers: &'a [f64],
    pub texts: Vec<(&'a str, Form)>,
}

/// Rows, as a scan gives them.
pub enum Batch<'a> {
    One(&'a Record),
    /// Pieces whose rows stand on consecutive lines, from `line` on.
    Plain {
        line: usize,
        pieces: &'a [Plain<'a>],
    },
}

impl Batch<'_> {
    pub fn line(&self) -> usize {
        match self {
            Self::One(Record { line, .. }) | Self::Plain { line, .. } => *line,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Plain { pieces, .. } => pieces.iter().map(|piece| piece.rows).sum(),
        }
    }
}

/// Cuts whole lines into pieces, and parses those that are plain. Their numbers go into
/// `buffers`, which are kept between calls because fresh memory is slow.
pub fn parse<'a>(
    mut text: &'a str,
    delimiter: u8,
    slots: &[Slot],
    buffers: &'a mut Vec<Vec<f64>>,
) -> Vec<(&'a str, Option<Plain<'a>>)> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let line_end = text.as_bytes().get(PIECE..).and_then(|rest| memchr::memchr(b'\n', rest));
        let (piece, rest) = text.split_at(line_end.map_or(text.len(), |end| PIECE + end + 1));
        pieces.push(piece);
        text = rest;
    }
    buffers.resize(pieces.len().max(buffers.len()), Vec::new());
    let parse = |(piece, buffer)| (piece, parse_piece(piece, delimiter, slots, buffer));
    pieces.into_par_iter().zip(buffers).map(parse).collect()
}

fn parse_piece<'a>(
    text: &'a str,
    delimiter: u8,
    slots: &[Slot],
    buffer: &'a mut Vec<f64>,
) -> Option<Plain<'a>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    // Taken out, since neighbouring buffers' lengths share a cache line between threads.
    let (mut numbers, mut texts, mut rows) = (std::mem::take(buffer), Vec::new(), 0);
    numbers.clear();
    while at < bytes.len() {
        let mut is_blank = true;
        for (position, slot) in slots.iter().enumerate() {
            if position > 0 {
                (*bytes.get(at)? == delimiter).then(|| at += 1)?;
            }
            while *bytes.get(at)? == b' ' {
                at += 1;
            }
            if let Slot::Number(notation) = slot
                && notation.decimal != Some(Decimal::Comma)
                && let Some((number, length)) = leading_number(&bytes[at..])
                && ends_cell(*bytes.get(at + length)?)
            {
                numbers.push(number);
                (at, is_blank) = (at + length, false);
                continue;
            }

            let (cell, form, length) = if bytes[at] == b'"' {
                let length = memchr::memchr3(b'"', b'\n', b'\r', &bytes[at + 1..])?;
                (bytes[at + 1 + length] == b'"').then_some(())?;
                (&text[at + 1..][..length], Form::Quoted, length + 2)
            } else {
                let length = bytes[at..].iter().position(|&byte| ends_cell(byte))?;
                (&text[at..][..length], Form::Bare, length)
            };
            // Between spaces, tabs separate too, backslashes escape, and no bare cell is empty.
            if delimiter == b' ' && (trim(cell).is_empty() || cell.contains(['\t', '\\'])) {
                return None;
            }
            let cell = trim(cell);
            (at, is_blank) = (at + length, is_blank && cell.is_empty());
            match slot {
                Slot::Number(notation) => numbers.push(match notation.parse(cell, form) {
                    Parsed::Number(number) => number,
                    Parsed::Gap => f64::NAN,
                    _ => return None,
                }),
                Slot::Text => texts.push((cell, form)),
                Slot::MustBeEmpty if !cell.is_empty() => return None,
                Slot::MustBeEmpty | Slot::Unwanted => {}
            }
        }
        at += match bytes[at..] {
            [b'\n', ..] if !is_blank => 1,
            [b'\r', b'\n', ..] if !is_blank => 2,
            _ => return None,
        };
        rows += 1;
    }
    *buffer = numbers;
    Some(Plain { rows, numbers: buffer, texts })
}

/// The finite number that `bytes` starts with, and its length.
#[inline(always)]
fn leading_number(bytes: &[u8]) -> Option<(f64, usize)> {
    // Signs are as good as random, so a branch on them would cost as much as the digits.
    let minus = usize::from(*bytes.first()? == b'-');
    let digits = &bytes[minus..];
    digits.first()?.is_ascii_digit().then_some(())?;
    let (size, length) = fast_float2::parse_partial::<f64, _>(digits).ok()?;
    let number = f64::from_bits(size.to_bits() | (minus as u64) << 63);
    size.is_finite().then_some((number, minus + length))
}
