//! The typed columns that every format yields, and the one rule for which type a column has.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization;

use super::cell::{Form, Notation, Parsed, is_among, is_null, is_void, looks_numeric};
use super::reading::quote;
use super::record::{Record, trim};
use crate::table::column::number_in_order;
use crate::table::{Label, Values};
use crate::{Message, message};

#[derive(Clone)]
pub enum Cells {
    Numbers(Numbers),
    Text(Text),
}

#[derive(Clone, Default)]
pub struct Numbers {
    pub notation: Notation,
    /// NaN is a gap, or a fault.
    pub values: Vec<f64>,
    words: usize,
    /// The first cell that is neither a number nor a gap.
    pub fault: Option<Fault>,
}

#[derive(Clone, Default)]
pub struct Text {
    pub codes: Vec<u32>,
    /// The distinct texts, each with its first line. As cells are trimmed, a space in front can
    /// mark the two that are not what they seem: a bare NA, and a declared `?`.
    lines: IndexMap<Box<str>, usize, FxBuildHasher>,
    /// Whether some word is not in quotes, as R would have put it.
    has_bare_word: bool,
}

#[derive(Clone)]
pub struct Fault {
    pub line: usize,
    pub cell: String,
    pub parsed: Parsed,
}

impl Fault {
    /// `remedy` is for a word.
    pub fn describe(&self, remedy: Message) -> Message {
        message!("{} ", quote(&self.cell)).and(match self.parsed {
            Parsed::Infinite => message!("is infinite; put a number there, or leave it empty"),
            Parsed::Ambiguous => message!("can be read in two ways; give " [decimal = "point"] " or " [decimal = "comma"]),
            _ => message!("is not a number; " (remedy)),
        })
    }
}

impl Cells {
    /// With room for so many rows.
    pub fn new(is_text: bool, notation: Notation, rows: usize) -> Self {
        match is_text {
            true => Self::Text(Text { codes: Vec::with_capacity(rows), ..Text::default() }),
            false => Self::Numbers(Numbers {
                notation,
                values: Vec::with_capacity(rows),
                ..Numbers::default()
            }),
        }
    }

    /// Adds a record's cell.
    #[inline(always)]
    pub fn take(&mut self, record: &Record, position: usize) {
        match (&mut *self, record.number(position)) {
            (Self::Numbers(own), Some(number)) if own.notation.is_plain() => {
                own.values.push(number)
            }
            _ => self.push(record.cell(position), record.line),
        }
    }

    /// Adds a cell that has no spaces round it.
    pub fn push(&mut self, (cell, form): (&str, Form), line: usize) {
        match self {
            Self::Numbers(numbers) => numbers.push(cell, form, line),
            Self::Text(text) => text.push(cell, form, line),
        }
    }

    /// Adds later rows of the same column.
    pub fn append(&mut self, later: Self) {
        match (self, later) {
            (Self::Numbers(own), Self::Numbers(later)) => {
                own.values.extend(later.values);
                own.words += later.words;
                own.fault = own.fault.take().or(later.fault);
            }
            (Self::Text(own), Self::Text(later)) => {
                let codes: Vec<_> =
                    later.lines.into_iter().map(|(t, line)| own.add(t, line)).collect();
                own.codes.extend(later.codes.iter().map(|&code| codes[code as usize]));
                own.has_bare_word |= later.has_bare_word;
            }
            _ => unreachable!("a column keeps its type during a pass"),
        }
    }

    /// A column is text if it has words, and no more numbers than words. Numbers that turn out to
    /// be text give nothing, since their cells are gone.
    pub fn retyped(self, notation: Notation) -> Option<Self> {
        let is_text = |words: usize, numbers: usize| words > 0 && words >= numbers;
        match self {
            Self::Numbers(Numbers { ref values, words, .. }) => {
                let numbers = || values.iter().filter(|number| !number.is_nan()).count();
                (words == 0 || !is_text(words, numbers())).then_some(self)
            }
            Self::Text(ref text) => {
                let parsed = Vec::from_iter(text.distinct().map(|c| notation.parse(c, Form::Bare)));
                let rows =
                    |kind| text.codes.iter().filter(|&&c| parsed[c as usize] == kind).count();
                let (words, gaps) = (rows(Parsed::Word), rows(Parsed::Gap));
                let stays = is_text(words, text.codes.len() - words - gaps);
                Some(if stays { self } else { Self::Numbers(text.to_numbers(notation)) })
            }
        }
    }

    /// `known` are the values that a text column had in training.
    pub fn into_values(self, known: Option<&[String]>) -> Values {
        match self {
            Self::Numbers(Numbers { mut values, .. }) => {
                values.shrink_to_fit();
                Values::Numbers(values)
            }
            Self::Text(text) => {
                let (names, ranks) = number_in_order(text.texts(known).map(|text| match text {
                    Some(text) if text == Values::GAP => Some(format!("'{text}'")),
                    text => text.or_else(|| Some(Values::GAP.into())),
                }));
                let rank = |code: u32| ranks[code as usize].unwrap_or_default();
                Values::Text { codes: text.codes.into_iter().map(rank).collect(), names }
            }
        }
    }
}

impl Numbers {
    fn push(&mut self, cell: &str, form: Form, line: usize) {
        let number = match self.notation.parse(cell, form) {
            Parsed::Number(number) => number,
            Parsed::Gap => f64::NAN,
            parsed => {
                self.words += usize::from(parsed == Parsed::Word);
                self.fault.get_or_insert_with(|| Fault { line, cell: cell.into(), parsed });
                f64::NAN
            }
        };
        self.values.push(number);
    }
}

impl Text {
    /// From another program's distinct cells, and each row's position among them.
    pub fn from_dictionary(texts: &[String], rows: &[usize]) -> Self {
        let (mut text, mut codes) = (Self::default(), vec![None; texts.len()]);
        for (row, &at) in rows.iter().enumerate() {
            let code = *codes[at].get_or_insert_with(|| text.add(trim(&texts[at]).into(), row));
            text.codes.push(code);
        }
        text
    }

    fn push(&mut self, cell: &str, form: Form, line: usize) {
        let is_marked = if form == Form::Declared {
            is_void(cell)
        } else {
            form == Form::Bare && is_null(cell)
        };
        let marked = is_marked.then(|| format!(" {cell}"));
        let key = marked.as_deref().unwrap_or(cell);
        let code = self.lines.get_index_of(key).map(|code| code as u32).unwrap_or_else(|| {
            let is_word =
                || !(is_void(cell) || looks_numeric(cell) || is_among(cell, &["true", "false"]));
            self.has_bare_word =
                self.has_bare_word || (form == Form::Bare && !is_marked && is_word());
            self.add(key.into(), line)
        });
        self.codes.push(code);
    }

    fn add(&mut self, text: Box<str>, line: usize) -> u32 {
        let entry = self.lines.entry(text);
        let code = entry.index() as u32;
        entry.or_insert(line);
        code
    }

    /// The different cells, as they were typed.
    pub fn distinct(&self) -> impl Iterator<Item = &str> {
        self.lines.keys().map(|text| text.trim_start())
    }

    pub fn to_numbers(&self, notation: Notation) -> Numbers {
        let mut numbers = Numbers { notation, ..Numbers::default() };
        self.lines
            .iter()
            .for_each(|(text, &line)| numbers.push(text.trim_start(), Form::Bare, line));
        Numbers {
            values: self.codes.iter().map(|&c| numbers.values[c as usize]).collect(),
            ..numbers
        }
    }

    /// The line of the first row that has no text.
    pub fn first_gap(&self) -> Option<usize> {
        self.texts(None).position(|text| text.is_none()).map(|code| self.lines[code])
    }

    /// Each code's text, or nothing for a gap.
    fn texts(&self, known: Option<&[String]>) -> impl Iterator<Item = Option<String>> {
        let is_value = |text: &str| !(is_void(text) || text.starts_with(' '));
        let null_is_gap = !self.has_bare_word && self.lines.keys().any(|text| is_value(text));
        self.lines.keys().map(move |key| {
            let text = key.trim_start();
            let is_null = key.starts_with(' ') && !is_void(text);
            let is_gap = match known {
                // A few rows cannot show whether NA is a gap, but the training rows could.
                Some(known) if is_null => !known.iter().any(|value| value == text),
                _ => is_void(key) || (is_null && null_is_gap),
            };
            (!is_gap).then(|| if text.is_ascii() { text.into() } else { text.nfc().collect() })
        })
    }

    pub fn to_label(&self, column: &str) -> Label {
        Label::from_dictionary(column, self.texts(None), self.codes.iter().copied().map(Some))
    }
}
