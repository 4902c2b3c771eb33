//! Rows for a stored scaler, one at a time, each as soon as its line has come.

use std::io::Read;

use unicode_normalization::UnicodeNormalization;

use super::read::cell::{Form, Notation, Parsed, is_null, is_void};
use super::read::cells::Fault;
use super::read::delimited::{self, Tokeniser};
use super::read::header::is_label_name;
use super::read::layout::{Kind, Layout, usual_decimal};
use super::read::lines::{Block, Lines, Taken};
use super::read::options::{Decimal, Delimiter, ReadOptions};
use super::read::reading::Reading;
use super::read::record::Record;
use super::roles::known::{self, Role};
use super::roles::label::is_unlabelled;
use super::{Scaler, Values};
use crate::{Error, Result, message, refuse};

/// One cell of a [`Row`].
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Value {
    /// NaN is a gap.
    Number(f64),
    /// [`Values::GAP`] is a gap.
    Text(String),
    /// Of a spare column that the rows do not have.
    Absent,
}

/// A row of a [`RowStream`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// One for each of [`Scaler::row_columns`], in that order.
    pub values: &'a [Value],
    /// Its label, if it has one.
    pub class: Option<&'a str>,
}

/// Delimited text from a pipe. A row is one line, since waiting for a quote to close would hold
/// up the rows after it.
pub struct RowStream {
    lines: Lines<'static>,
    block: Block,
    taken: Taken,
    tokeniser: Tokeniser,
    /// What became of a line that has been read and not yet given out.
    waiting: Option<Result<()>>,
    /// The line that was given out last.
    pub(super) record: Record,
    pub(super) layout: Layout,
    /// Room for a line of output.
    pub(super) line: Vec<u8>,
    delimiter: Delimiter,
    /// The mark that the rows so far have shown.
    decimal: Option<Decimal>,
    options: ReadOptions,
    /// Each column's position in a line and in `values`, and a text column's values in training.
    used: Vec<(usize, usize, Option<Vec<String>>)>,
    roles: Vec<Role>,
    label: Option<usize>,
    classes: Vec<String>,
    values: Vec<Value>,
    class: String,
}

impl RowStream {
    /// Waits for the header, or for the first row if there is none. `label` names the training
    /// table's label column, which may be absent here; `options` overrides it.
    pub fn open(
        input: impl Read + Send + 'static,
        scaler: &Scaler,
        label: Option<&str>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut lines = Lines::new(input, options.encoding.as_deref())?;
        let (mut block, mut taken) = (Block::default(), Taken::default());
        let expected: Vec<&str> = scaler.used_columns().collect();
        let (delimiter, first) = loop {
            let Some((number, line)) = block.next(&mut taken) else {
                let Some(next) = lines.block(1)? else {
                    refuse!("the stream is empty: it has no rows")
                };
                (block, taken) = (next, Taken::default());
                continue;
            };
            let line = line?;
            let split = |delimiter| {
                let mut tokeniser = Tokeniser::new(delimiter, options.skip_lines.unwrap_or(0));
                let is_whole = tokeniser.take(number, line).unwrap_or(false);
                Vec::from_iter(
                    Some(tokeniser.record).filter(|record| is_whole && !record.is_blank()),
                )
            };
            let is_one_name = expected == [line.trim()];
            let delimiter = options.delimiter.unwrap_or_else(|| {
                if is_one_name { Delimiter::Semicolon } else { delimited::choose(split) }
            });
            let Some(first) = split(delimiter).pop() else { continue };
            let is_title = first.is_marked()
                || (first.filled() == 1 && expected.len() > 1)
                || line.starts_with("sep=");
            if !is_title || first.iter().any(|cell| expected.contains(&cell)) {
                break (delimiter, first);
            }
        };
        let layout = Layout::find(vec![first.clone()], Some(delimiter), &expected, options)?;
        let mut tokeniser = Tokeniser::new(delimiter, 0);
        tokeniser.record = first;
        let mut stream = Self {
            waiting: (!layout.has_header).then_some(Ok(())),
            values: Vec::new(),
            label: None,
            roles: Vec::new(),
            decimal: options.decimal,
            options: options.clone(),
            record: Record::default(),
            line: Vec::new(),
            classes: Vec::new(),
            class: String::new(),
            lines,
            block,
            taken,
            tokeniser,
            layout,
            delimiter,
            used: Vec::new(),
        };
        stream.bind(scaler, label)?;
        stream.look_ahead();
        Ok(stream)
    }

    /// From now on, gives the columns of this scaler.
    pub fn bind(&mut self, scaler: &Scaler, label: Option<&str>) -> Result<()> {
        let (used, roles) =
            known::locate(&self.layout, scaler, label, &self.options, &mut Reading::default())?;
        let places = rustc_hash::FxHashMap::from_iter(scaler.row_columns().zip(0..));
        self.used = used
            .iter()
            .map(|&(at, s)| (at, places[s.name()], s.values().map(<[_]>::to_vec)))
            .collect();
        self.values = vec![Value::Absent; places.len()];
        for &(at, place, ref values) in &self.used {
            self.values[place] = Value::Number(f64::NAN);
            if values.is_none() {
                self.layout.columns[at].kind = Kind::Numbers;
            }
        }
        (self.label, self.roles) = (roles.iter().position(|&role| role == Role::Label), roles);
        Ok(())
    }

    /// The scaler's columns that the rows do not have.
    pub fn absent<'a>(&self, scaler: &'a Scaler) -> Vec<&'a str> {
        let pairs = scaler.row_columns().zip(&self.values);
        pairs.filter_map(|(name, value)| (*value == Value::Absent).then_some(name)).collect()
    }

    /// For a stream without a model: waits for the first row, and takes as the label the user's, else
    /// a column with a label's name, else the last if it holds a word. Returns its name.
    pub fn find_label(&mut self) -> Result<Option<String>> {
        self.wait()?;
        let (columns, first) = (&self.layout.columns, &self.tokeniser.record);
        let named = || columns.iter().position(|column| is_label_name(&column.name));
        let is_word = |&at: &usize| {
            at > 0 && first.get(at).starts_with(char::is_alphabetic) && !is_null(first.get(at))
        };
        let label = self.label.or_else(named).or(columns.len().checked_sub(1).filter(is_word));
        let label = label.map(|at| columns[at].name.clone());
        self.bind(&Scaler::without_columns(), label.as_deref())?;
        Ok(label.filter(|_| self.label.is_some()))
    }

    /// The name and the text of each cell of the last row that may be a feature.
    pub fn cells(&self) -> Vec<(String, String)> {
        let free = self.roles.iter().enumerate().filter(|(_, role)| !role.is_claimed());
        free.map(|(at, _)| (self.layout.columns[at].name.clone(), self.record.get(at).into()))
            .collect()
    }

    /// The classes of training. A label such as NA is a class if it is among them, else a gap.
    #[must_use]
    pub fn with_classes(self, classes: &[String]) -> Self {
        Self { classes: classes.to_vec(), ..self }
    }

    /// Whether [`Self::next_row`] may have to wait for input, so that output should be flushed.
    pub fn is_drained(&self) -> bool {
        self.waiting.is_none()
    }

    /// The next row, or why it is bad; `None` at the end. After the outer error, no row can follow.
    pub fn next_row(&mut self) -> Result<Option<Result<Row<'_>>>> {
        self.wait()?;
        let Some(outcome) = self.waiting.take() else { return Ok(None) };
        std::mem::swap(&mut self.record, &mut self.tokeniser.record);
        self.look_ahead();
        Ok(Some(outcome.and_then(|()| self.parse())))
    }

    /// Reads until a row has come, or the input has ended.
    fn wait(&mut self) -> Result<()> {
        while self.waiting.is_none()
            && let Some(block) = self.lines.block(1)?
        {
            (self.block, self.taken) = (block, Taken::default());
            self.look_ahead();
        }
        Ok(())
    }

    /// Finds the next row among the lines that have come, past any blank lines and comments.
    fn look_ahead(&mut self) {
        while self.waiting.is_none()
            && let Some((number, line)) = self.block.next(&mut self.taken)
        {
            let tokeniser = &mut self.tokeniser;
            tokeniser.record.restart(number);
            let outcome = line.and_then(|line| tokeniser.take(number, line));
            let outcome = tokeniser.finish().and(outcome);
            if !(matches!(outcome, Ok(false)) || self.layout.is_comment(&tokeniser.record)) {
                self.waiting = Some(outcome.map(drop));
            }
        }
    }

    fn parse(&mut self) -> Result<Row<'_>> {
        let (record, forced) = (&self.record, self.options.decimal);
        self.layout.is_row(record, true)?;
        let mut has_looked = forced.is_some();
        for (at, place, known) in &self.used {
            let value = &mut self.values[*place];
            if let (None, Some(number), Some(Decimal::Point)) =
                (known, record.number(*at), self.decimal)
            {
                *value = Value::Number(number);
                continue;
            }
            let (cell, form) = record.cell(*at);
            if let Some(known) = known {
                let text = if is_missing(cell, form, known) { Values::GAP } else { cell };
                *value =
                    Value::Text(if text.is_ascii() { text.into() } else { text.nfc().collect() });
                continue;
            }
            let parsed = match record.number(*at) {
                Some(number) if !cell.contains('.') => Parsed::Number(number),
                _ => {
                    if !std::mem::replace(&mut has_looked, true) {
                        self.decimal =
                            usual_decimal(std::slice::from_ref(record), Some(self.delimiter))
                                .or(self.decimal);
                    }
                    Notation::of([cell].into_iter(), self.decimal, forced).parse(cell, form)
                }
            };
            *value = Value::Number(match parsed {
                Parsed::Number(number) => number,
                Parsed::Gap => f64::NAN,
                _ => {
                    let fault = Fault { line: record.line, cell: cell.into(), parsed };
                    let place =
                        message!("line {}, column {}: ", fault.line, self.layout.quoted(*at));
                    return Err(Error::Input(place.and(fault.describe(known::REMEDY.into()))));
                }
            });
        }
        let (class, form) = self.label.map_or(("", Form::Bare), |at| record.cell(at));
        self.class.clear();
        if class.is_ascii() {
            self.class.push_str(class)
        } else {
            self.class.extend(class.nfc())
        }
        let has_class =
            !(is_missing(class, form, &self.classes) || is_unlabelled(class, &self.options));
        Ok(Row { values: &self.values, class: has_class.then_some(&self.class) })
    }
}

fn is_missing(cell: &str, form: Form, known: &[String]) -> bool {
    is_void(cell)
        || (form == Form::Bare && is_null(cell) && !known.iter().any(|value| value == cell))
}
