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
#[derive(Default)]
pub struct Plain<'a> {
    pub rows: usize,
    pub numbers: Vec<f64>,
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

/// Cuts whole lines into pieces, and parses those that are plain.
pub fn parse<'a>(
    mut text: &'a str,
    delimiter: u8,
    slots: &[Slot],
) -> Vec<(&'a str, Option<Plain<'a>>)> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let line_end = text.as_bytes().get(PIECE..).and_then(|rest| memchr::memchr(b'\n', rest));
        let (piece, rest) = text.split_at(line_end.map_or(text.len(), |end| PIECE + end + 1));
        pieces.push(piece);
        text = rest;
    }
    pieces.into_par_iter().map(|piece| (piece, parse_piece(piece, delimiter, slots))).collect()
}

fn parse_piece<'a>(text: &'a str, delimiter: u8, slots: &[Slot]) -> Option<Plain<'a>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    let mut plain = Plain { numbers: Vec::with_capacity(text.len() / 4), ..Plain::default() };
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
                && let Ok((number, length)) = fast_float2::parse_partial::<f64, _>(&bytes[at..])
                && ends_cell(*bytes.get(at + length)?)
                && number.is_finite()
            {
                plain.numbers.push(number);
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
                Slot::Number(notation) => plain.numbers.push(match notation.parse(cell, form) {
                    Parsed::Number(number) => number,
                    Parsed::Gap => f64::NAN,
                    _ => return None,
                }),
                Slot::Text => plain.texts.push((cell, form)),
                Slot::MustBeEmpty if !cell.is_empty() => return None,
                Slot::MustBeEmpty | Slot::Unwanted => {}
            }
        }
        at += match bytes[at..] {
            [b'\n', ..] if !is_blank => 1,
            [b'\r', b'\n', ..] if !is_blank => 2,
            _ => return None,
        };
        plain.rows += 1;
    }
    Some(plain)
}
