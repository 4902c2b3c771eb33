//! What a table's columns are called, what they seem to hold, and which records are its rows.

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::cell::{
    Form, Notation, Parsed, are_dates, is_doubtful, is_gap, looks_numeric, shown_decimal,
};
use super::header::find_start;
use super::options::{Decimal, Delimiter, ReadOptions};
use super::reading::{counted, quote};
use super::record::{Record, body};
use crate::{Result, refuse};

/// What a column holds, by its declaration or its first cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Numbers,
    Text,
    /// Text whatever it looks like, whose spellings all count.
    Nominal,
    Dates,
    /// Lists, records or raw bytes.
    Nested,
    /// Space beside the table.
    Vacant,
}

pub struct Heading {
    /// Unlike any other column's.
    pub name: String,
    /// The header's cell, which may be empty.
    pub typed: String,
    pub kind: Kind,
    pub notation: Notation,
    /// It holds the row names of pandas or R.
    pub is_index: bool,
}

#[derive(Default)]
pub struct Layout {
    pub columns: Vec<Heading>,
    pub has_header: bool,
    /// The header's line, if it has numbers and so might be a row.
    pub doubtful_header: Option<usize>,
    /// The first rows of data.
    pub head: Vec<Record>,
    /// Lines of titles, comments and units before the rows.
    pub passed_over: usize,
    /// The last line before the rows.
    last_above: usize,
    /// A row's usual number of cells, trailing separators included. A workbook has none.
    length: Option<usize>,
    /// The fewest cells that a row can have.
    shortest: usize,
}

impl Layout {
    /// For a format that declares its columns.
    pub fn declared(columns: Vec<(String, Kind)>, head: Vec<Record>) -> Self {
        let (header, kinds): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let (mut columns, shortest) = (headings(header), kinds.len());
        for (column, kind) in columns.iter_mut().zip(kinds) {
            (column.kind, column.notation.decimal) = (kind, Some(Decimal::Point));
        }
        Self {
            columns,
            has_header: true,
            head,
            length: Some(shortest),
            shortest,
            ..Self::default()
        }
    }

    /// From the first records. Without a delimiter, as in a workbook, rows end at their last
    /// value. `expected` are names that a header would have.
    pub fn find(
        mut above: Vec<Record>,
        delimiter: Option<Delimiter>,
        expected: &[&str],
        options: &ReadOptions,
    ) -> Result<Self> {
        if delimiter.is_some() && options.delimiter.is_none() {
            check_not_one_column(&above)?;
        }
        let length = delimiter.map(|_| body(&above).1);
        // NumPy writes its header as a comment.
        for record in above.iter_mut().take_while(|record| record.get(0) == "#") {
            if length == Some(record.len() - 1) {
                record.cells.remove(0);
            }
        }
        let (header, first_row) = find_start(&above, length, expected, options)?;
        let head = above.split_off(first_row);
        let header = header.map(|index| &above[index]);
        let whole: Vec<_> = head.iter().filter(|r| length.is_none_or(|n| r.len() == n)).collect();
        // A stray cell off to the side does not widen the table.
        let reach = header.or(head.first()).map_or(0, Record::used);
        let inside = whole.iter().filter(|row| row.iter().take(reach + 1).any(|c| !c.is_empty()));
        let shortest = inside.map(|row| row.used()).max().unwrap_or(0);

        let mut names: Vec<String> =
            header.iter().flat_map(|h| h.iter().take(h.used())).map(String::from).collect();
        if let Some(header) = header
            && length == Some(shortest)
            && header.len() + 1 == shortest
        {
            // R's `write.table` gives its row names no heading.
            let mut seen = FxHashSet::default();
            let is_row_name =
                |cell: &str| cell.parse::<f64>().is_err() || cell.parse::<u64>().is_ok();
            if !whole.iter().all(|row| is_row_name(row.get(0)) && seen.insert(row.get(0))) {
                let (line, names) = (header.line, counted(header.len(), "name"));
                refuse!(
                    "line {line} has {names}, and the rows below it have {shortest} cells; name every column"
                );
            }
            names.insert(0, String::new());
        }
        let shortest = shortest.max(names.len());
        names.resize(length.filter(|_| header.is_none()).unwrap_or(shortest), String::new());
        let mut layout = Self {
            columns: headings(names),
            has_header: header.is_some(),
            doubtful_header: header.filter(|h| h.iter().any(looks_numeric)).map(|h| h.line),
            head,
            passed_over: above.len() - usize::from(header.is_some()),
            last_above: above.last().map_or(0, |record| record.line),
            length: length.map(|length| length.max(shortest)),
            shortest,
        };
        layout.study_columns(delimiter, options.decimal)?;
        layout.head = layout.head.iter().filter(|r| !layout.is_comment(r)).cloned().collect();
        Ok(layout)
    }

    fn study_columns(
        &mut self,
        delimiter: Option<Delimiter>,
        forced: Option<Decimal>,
    ) -> Result<()> {
        let (head, usual) = (body(&self.head).0, usual_decimal(&self.head, delimiter));
        let (may_be_vacant, mut is_first) = (self.has_header || delimiter.is_none(), true);
        for (at, column) in self.columns.iter_mut().enumerate() {
            let cells = head.iter().map(|record| record.cell(at));
            let typed = cells.clone().filter(|cell| cell.1 != Form::Number).map(|cell| cell.0);
            column.notation = Notation::of(typed.clone(), usual, forced);
            let parsed = cells.clone().map(|(cell, form)| column.notation.parse(cell, form));
            let words = parsed.clone().filter(|&parsed| parsed == Parsed::Word).count();
            column.kind = match () {
                () if may_be_vacant
                    && column.typed.is_empty()
                    && cells.clone().all(|c| c.0.is_empty()) =>
                {
                    Kind::Vacant
                }
                () if 2 * words < parsed.filter(|&parsed| parsed != Parsed::Gap).count() => {
                    Kind::Numbers
                }
                () if are_dates(typed) => Kind::Dates,
                () => Kind::Text,
            };
            if column.kind != Kind::Vacant && std::mem::take(&mut is_first) {
                column.is_index |= self.has_header && column.typed.is_empty();
            }
            // Without numbers such as 594, either reading of 11.560 gives the same scaled values.
            let is_small =
                |cell: &str| cell.parse::<i64>().is_ok_and(|n| n != 0 && n.unsigned_abs() < 1000);
            if delimiter == Some(Delimiter::Semicolon)
                && forced.or(usual).is_none()
                && cells.clone().any(|cell| is_small(cell.0))
                && let Some(row) = head.iter().find(|row| is_doubtful(row.get(at), '.'))
            {
                let (line, cell) = (row.line, quote(row.get(at)));
                refuse!("line {line}: {cell} can be read in two ways; give " [decimal = "point"] " or " [decimal = "comma"]);
            }
        }
        Ok(())
    }

    /// Whether it has a comment's mark, and is not a row whose first text starts with one.
    pub fn is_comment(&self, record: &Record) -> bool {
        let fits = |(column, cell): (&Heading, &str)| match column.kind {
            Kind::Numbers => is_gap(cell) || looks_numeric(cell),
            kind => kind != Kind::Dates || !cell.starts_with('#'),
        };
        let could_be_row = || {
            let is_spaced = record.get(0).starts_with("# ")
                && (self.head.is_empty() || !self.head.iter().all(Record::is_marked));
            self.length.map_or(record.filled() > 1, |length| record.len() == length)
                && self.columns.iter().zip(record.iter()).all(fits)
                && !is_spaced
        };
        record.is_marked() && record.line > self.last_above && !could_be_row()
    }

    /// Whether a record that is no comment is a row. Refuses one of the wrong length.
    pub fn is_row(&self, record: &Record, keep_empty: bool) -> Result<bool> {
        let (line, cells, used, width) =
            (record.line, record.len(), record.used(), self.columns.len());
        let is_whole = |length| cells >= length || (cells >= self.shortest && used == cells);
        match self.length {
            _ if line <= self.last_above => Ok(false),
            _ if used == 0 && record.is_blank() => Ok(keep_empty),
            None if used > width => refuse!(
                "line {line}, column {used}: this cell lies outside the table; move or delete it"
            ),
            Some(length) if used > width || !is_whole(length) => refuse!(
                "line {line} has {}, and the table has {}; give every row one cell for each \
                 column, and quote text that holds the separator",
                counted(cells, "cell"),
                if used > width { width } else { length }
            ),
            _ => Ok(true),
        }
    }

    /// Finds columns by name: exactly, or else in another letter case if just one fits.
    pub fn finder(&self) -> impl Fn(&str) -> Option<usize> {
        let exact: FxHashMap<&str, usize> =
            self.columns.iter().map(|c| &*c.name).zip(0..).collect();
        let mut loose = FxHashMap::<String, Option<usize>>::default();
        for (name, &position) in &exact {
            loose.entry(name.to_lowercase()).and_modify(|at| *at = None).or_insert(Some(position));
        }
        move |name| {
            let name: String = name.trim().nfc().collect();
            exact.get(&*name).copied().or_else(|| *loose.get(&name.to_lowercase())?)
        }
    }

    /// A column's name, for a message.
    pub fn quoted(&self, position: usize) -> String {
        quote(&self.columns[position].name)
    }
}

/// The decimal mark for a column that does not show its own.
pub fn usual_decimal(rows: &[Record], delimiter: Option<Delimiter>) -> Option<Decimal> {
    let cells = rows.iter().flat_map(|row| (0..row.len()).map(|at| row.cell(at)));
    let mut typed = cells.filter(|&(_, form)| form != Form::Number).map(|(cell, _)| cell);
    // Semicolons separate cells where commas are taken for decimals.
    let has_semicolons = delimiter == Some(Delimiter::Semicolon);
    shown_decimal(typed.clone()).or_else(|| {
        (has_semicolons && typed.any(|cell| cell.contains(',') && looks_numeric(cell)))
            .then_some(Decimal::Comma)
    })
}

/// One column with decimal commas splits like two of whole numbers. It gives itself away by a line
/// of one cell, such as its name, or by a fraction such as the 05 of 3,05.
fn check_not_one_column(head: &[Record]) -> Result<()> {
    let (head, is_number) = (body(head).0, |record: &&Record| looks_numeric(record.text.trim()));
    let mut rows = head.iter().skip_while(|record| record.len() == 1 && !is_number(record));
    let is_hint = |r: &&Record| r.len() == 1 || (r.get(1).len() > 1 && r.get(1).starts_with('0'));
    if rows.clone().all(is_number)
        && head.iter().any(is_hint)
        && let Some(row) = rows.find(|row| row.len() == 2 && row.text.contains(','))
    {
        let (line, text) = (row.line, quote(row.text.trim()));
        refuse!(
            "line {line}: {text} could be one number or two cells; give " [delimiter = "semicolon"]
            " for one column, or " [delimiter = "comma"] " for two"
        );
    }
    Ok(())
}

/// What a column without a heading is called.
pub fn positional_name(position: usize) -> String {
    format!("column {}", position + 1)
}

/// The second `x` becomes `x (2)`.
fn headings(header: Vec<String>) -> Vec<Heading> {
    let mut uses = FxHashMap::<String, usize>::default();
    let heading = |(position, typed): (usize, String)| {
        let mut name =
            if typed.is_empty() { positional_name(position) } else { typed.nfc().collect() };
        while let count @ 2.. = *uses.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1) {
            name = format!("{name} ({count})");
        }
        // pandas calls a first column without a heading `Unnamed: 0`, and the next `Unnamed: 0.1`.
        let is_index = name == "Unnamed: 0" || name.starts_with("Unnamed: 0.");
        Heading { name, typed, kind: Kind::Text, notation: Notation::default(), is_index }
    };
    header.into_iter().enumerate().map(heading).collect()
}
