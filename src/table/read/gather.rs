//! The pass over the rows that turns cells into columns.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::Rows;
use super::bulk::{Batch, Plain, Slot};
use super::number::{Notation, Parsed, is_gap, looks_numeric};
use super::reading::quote;
use super::record::{Form, Record};
use crate::table::column::number_in_order;
use crate::table::{Label, MAX_CELLS, MAX_FEATURES, Values};
use crate::{Error, Result, refuse};

/// How to take a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Numbers,
    /// Text of which each value will be a feature.
    Text,
    /// Text that may have any number of values.
    Names,
}

pub struct Gathered {
    pub position: usize,
    pub notation: Notation,
    kind: Kind,
    numbers: Vec<f64>,
    codes: Vec<u32>,
    /// The distinct texts. A bare NA has its own key, since it may turn out to be a gap.
    index: FxHashMap<Box<str>, u32>,
    /// The line on which each code first stands.
    lines: Vec<usize>,
    /// Whether some word is not in quotes, as R would have put it.
    has_bare_word: bool,
    /// Among numbers: the cells that are words, and the first that cannot be used.
    words: usize,
    fault: Option<Fault>,
}

/// No cell has this text, as cells are trimmed.
const BARE_NA: &str = " NA";

#[derive(Clone)]
pub struct Fault {
    pub line: usize,
    cell: String,
    parsed: Parsed,
}

/// Reads the given columns of every row.
pub fn gather(rows: &mut Rows, plan: &[(usize, Kind)]) -> Result<Vec<Gathered>> {
    // An identifier and the label may still be among them, and do not count as features.
    if plan.len() > MAX_FEATURES + 3 {
        refuse!("there are {} columns, and the limit is 65,536 features; use fewer", plan.len());
    }
    let start = |&(position, kind): &(usize, Kind)| Gathered::new(position, kind, rows);
    let mut columns: Vec<Gathered> = plan.iter().map(start).collect();
    let names = rows.layout.names.clone();
    let mut vacant: Vec<usize> = (0..names.len()).filter(|&at| rows.layout.is_vacant(at)).collect();
    let names_among = plan.iter().filter(|(_, kind)| *kind == Kind::Names).count();
    // The label and the folds come as names, and are not features.
    let features = (plan.len() - names_among.min(2)).max(1);
    let (most_rows, mut room) = (MAX_CELLS / features, 0);

    let mut slots = vec![Slot::Unwanted; names.len()];
    for Gathered { position, kind, notation, .. } in &columns {
        slots[*position] =
            if *kind == Kind::Numbers { Slot::Number(*notation) } else { Slot::Text };
    }
    let (mut numbers, mut texts) = (0.., 0..);
    let offset = |slot: &Slot| match slot {
        Slot::Number(_) => numbers.next(),
        Slot::Text => texts.next(),
        _ => None,
    };
    // Where each column is among a plain row's numbers, or among its texts.
    let offsets: Vec<usize> = slots.iter().map(offset).map(Option::unwrap_or_default).collect();
    vacant.retain(|&at| matches!(slots[at], Slot::Unwanted));
    vacant.iter().for_each(|&at| slots[at] = Slot::MustBeEmpty);

    rows.scan(Some(slots), |row, batch| {
        let end = row + batch.rows();
        if end > most_rows {
            refuse!(
                "line {} is past the limit of 200 million cells; use fewer rows or columns",
                batch.line() + most_rows - row
            );
        }
        if end > room {
            room = (end + end / 2 + 16).min(most_rows);
            columns.iter_mut().try_for_each(|column| column.grow(room, &names))?;
        }
        match batch {
            Batch::One(record) => {
                let mut beside = vacant.iter().take_while(|&&at| at < record.len());
                if let Some(at) = beside.find(|&&at| !record.get(at).is_empty()) {
                    refuse!(
                        "line {}, column {}: this cell has no heading; name its column, or delete it",
                        record.line,
                        at + 1
                    );
                }
                columns.iter_mut().for_each(|column| column.push(record));
            }
            Batch::Plain { line, pieces } => {
                // Neighbours share cache lines, so a few columns are taken together.
columns.par_chunks_mut(5).for_each(|group| {
                    let mut line = line;
                    for piece in pieces {
                        group.iter_mut().for_each(|c| c.extend(piece, offsets[c.position], line));
                        line += piece.rows;
                    }
                });
            }
        }
        Ok(())
    })?;
    Ok(columns)
}

impl Gathered {
    fn new(position: usize, kind: Kind, rows: &Rows) -> Self {
        Self {
            position,
            notation: rows.notation(position),
            kind,
            numbers: Vec::new(),
            codes: Vec::new(),
            index: FxHashMap::default(),
            lines: Vec::new(),
            has_bare_word: false,
            words: 0,
            fault: None,
        }
    }

    /// Makes room for exactly so many rows: doubling could ask for twice the limit.
    fn grow(&mut self, rows: usize, names: &[String]) -> Result<()> {
        let distinct = self.lines.len();
        // While every value differs, it may be an identifier.
        if self.kind == Kind::Text && distinct > MAX_FEATURES && distinct < self.codes.len() {
            refuse!(
                "column {} has over 65,536 different texts, and the limit is 65,536 features; \
                 leave it out with --ignore",
                quote(&names[self.position])
            );
        }
        match self.kind {
            Kind::Numbers => self.numbers.reserve_exact(rows - self.numbers.len()),
            _ => self.codes.reserve_exact(rows - self.codes.len()),
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, record: &Record) {
        let (cell, form) = record.cell(self.position);
        if self.kind != Kind::Numbers {
            return self.push_text(cell, form, record.line);
        }
        self.numbers.push(match self.notation.parse(cell, form) {
            Parsed::Number(number) => number,
            Parsed::Gap => f64::NAN,
            parsed => {
                self.words += usize::from(parsed == Parsed::Word);
                let line = record.line;
                self.fault.get_or_insert_with(|| Fault { line, cell: cell.into(), parsed });
                0.0
            }
        });
    }

    fn extend(&mut self, piece: &Plain, offset: usize, first_line: usize) {
        if self.kind == Kind::Numbers {
            let rows = piece.numbers.chunks_exact(piece.numbers.len() / piece.rows);
            return self.numbers.extend(rows.map(|row| row[offset]));
        }
        for (row, line) in
            piece.texts.chunks_exact(piece.texts.len() / piece.rows).zip(first_line..)
        {
            self.push_text(row[offset].0, row[offset].1, line);
        }
    }

    fn push_text(&mut self, cell: &str, form: Form, line: usize) {
        let key = if cell == "NA" && form != Form::Quoted { BARE_NA } else { cell };
        let code = self.index.get(key).copied().unwrap_or_else(|| {
            let is_word =
                || !(is_gap(cell) || looks_numeric(cell) || matches!(cell, "TRUE" | "FALSE"));
            self.has_bare_word = self.has_bare_word || (form != Form::Quoted && is_word());
            let code = self.lines.len() as u32;
            self.index.insert(key.into(), code);
            self.lines.push(line);
            code
        });
        self.codes.push(code);
    }

    /// Whether most cells, gaps aside, are of the other kind than the column was taken for.
    pub fn is_misjudged(&self) -> bool {
        if self.kind == Kind::Numbers {
            let filled = || self.numbers.iter().filter(|number| !number.is_nan()).count();
            return self.words > 0 && 2 * self.words >= filled();
        }
        let mut votes = vec![0; self.lines.len()];
        for (text, &code) in &self.index {
            votes[code as usize] = vote(self.notation.parse(text.trim_start(), Form::Bare));
        }
        self.codes.iter().map(|&code| votes[code as usize]).sum::<i64>() > 0
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    /// The line of the first row that has no text.
    pub fn first_gap(&self) -> Option<usize> {
        let texts = self.texts();
        texts.iter().position(Option::is_none).map(|code| self.lines[code])
    }

    /// Each code's text, or nothing for a gap.
    fn texts(&self) -> Vec<Option<String>> {
        let mut others = self.index.keys().filter(|text| !is_gap(text.trim_start())).peekable();
        let na_is_gap = others.peek().is_some() && !self.has_bare_word;
        let nan_is_gap = na_is_gap && others.all(|text| looks_numeric(text));
        let mut texts = vec![None; self.lines.len()];
        for (text, &code) in &self.index {
            texts[code as usize] = match &**text {
                "" | "?" => None,
                BARE_NA => (!na_is_gap).then(|| "NA".into()),
                text if nan_is_gap && text.eq_ignore_ascii_case("nan") => None,
                text if text.is_ascii() => Some(text.into()),
                text => Some(text.nfc().collect()),
            };
        }
        texts
    }

    pub fn into_label(self, column: &str) -> Label {
        let mut label = Label::from_names(column, self.texts());
        label.codes = self.codes.iter().map(|&code| label.codes[code as usize]).collect();
        label
    }

    pub fn into_values(mut self) -> Values {
        if self.kind == Kind::Numbers {
            self.numbers.shrink_to_fit();
            return Values::Numbers(self.numbers);
        }
        let texts = self.texts().into_iter().map(|text| text.or_else(|| Some(Values::GAP.into())));
        let (names, ranks) = number_in_order(texts);
        let ranks: Vec<u32> = ranks.into_iter().flatten().collect();
        Values::Text { codes: recode(self.codes, &ranks), names }
    }
}

/// For numbers, against words.
pub fn vote(parsed: Parsed) -> i64 {
    match parsed {
        Parsed::Word => -1,
        Parsed::Gap => 0,
        _ => 1,
    }
}

fn recode(codes: Vec<u32>, new: &[u32]) -> Vec<u32> {
    codes.into_iter().map(|code| new[code as usize]).collect()
}

/// Refuses the first cell in the file that should have been a number. `remedy` is for a word.
pub fn check_numbers(rows: &Rows, columns: &[Gathered], remedy: &str) -> Result<()> {
    let faults = columns.iter().filter_map(|column| Some((column.position, column.fault()?)));
    let Some((position, fault)) = faults.min_by_key(|(_, fault)| fault.line) else {
        return Ok(());
    };
    let is_first = fault.line == rows.layout.head[0].line;
    let problem = match fault.parsed {
        Parsed::Infinite => "is infinite; put a number there, or leave it empty".into(),
        Parsed::Ambiguous => {
            "can be read in two ways; give --decimal point or --decimal comma".into()
        }
        _ if is_first && rows.layout.header.is_none() => {
            "is not a number; correct it, or give --header if this line names the columns".into()
        }
        _ if is_first => format!(
            "is not a number; {remedy}. Delete a line of units; if this line names the columns, \
             give --skip-lines {}",
            fault.line - 1
        ),
        _ => format!("is not a number; {remedy}"),
    };
    let (name, cell) = (quote(&rows.layout.names[position]), quote(&fault.cell));
    Err(Error::input(format!("line {}, column {name}: {cell} {problem}", fault.line)))
}
