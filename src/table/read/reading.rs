//! The one line that says what was read.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::table::spelling::plain;
use crate::table::{Label, Table, Values};
use crate::{Message, message};

/// What was read, left out and filled in. It displays as one line.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    source: String,
    summary: String,
    /// Each reason, with its columns.
    left_out: Vec<(&'static str, Vec<String>)>,
    notes: Message,
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl Reading {
    pub(crate) fn new(source: &str) -> Self {
        Self { source: shown(source), ..Self::default() }
    }

    /// The line, for a front end to word.
    pub fn message(&self) -> Message {
        message!("{}: {}{}", self.source, self.summary, self.omissions()).and(self.notes.clone())
    }

    /// Adds to the end of the line.
    pub fn note(&mut self, note: impl Into<Message>) {
        self.notes = std::mem::take(&mut self.notes).and("; ").and(note);
    }

    pub(crate) fn leave_out(&mut self, column: &str, reason: &'static str) {
        match self.left_out.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, columns)) => columns.push(quote(column)),
            None => self.left_out.push((reason, vec![quote(column)])),
        }
    }

    pub(crate) fn omissions(&self) -> String {
        let omission = |(reason, columns): &(_, Vec<_>)| {
            format!("; left out {} ({reason})", list(columns.clone()))
        };
        self.left_out.iter().map(omission).collect()
    }

    /// `stored_width` is the number of features, where a stored scaler sets it.
    pub(crate) fn summarise(&mut self, table: &Table, stored_width: Option<usize>) {
        let features =
            stored_width.unwrap_or_else(|| table.features.iter().map(|c| c.values.width()).sum());
        self.summary =
            format!("{}, {}", counted(table.rows(), "row"), counted(features, "feature"));
        let (mut text, mut filled, mut gap_count) = (Vec::new(), Vec::new(), 0);
        for column in &table.features {
            match &column.values {
                _ if stored_width.is_none() && column.values.is_constant() => {}
                Values::Text { names, .. } => {
                    let values = counted(names.len(), "value");
                    text.push(format!("{} has {values}", quote(&column.name)));
                    self.note_lookalikes(&column.name, names);
                }
                numbers => {
                    let count = numbers.gaps();
                    gap_count += count;
                    filled.extend((count > 0).then(|| quote(&column.name)));
                }
            }
        }
        if !text.is_empty() {
            self.summary += &format!(" (text: {})", list(text));
        }
        match &table.label {
            Some(label) => self.summarise_label(label),
            None => self.summary += ", no label",
        }
        if gap_count > 0 {
            let gaps = counted(gap_count, "gap");
            self.note(format!("{gaps} in {} filled from the training rows", list(filled)));
        }
    }

    fn summarise_label(&mut self, label: &Label) {
        let counts = label.counts();
        let classes = label.classes.iter().zip(&counts);
        self.summary += &format!(
            ", label {} with {} ({})",
            quote(&label.column),
            counted(counts.len(), "class"),
            list(classes.map(|(class, count)| format!("{} {count}", quote(class))))
        );
        self.note_lookalikes(&label.column, &label.classes);
        let unlabelled = label.codes.len() - counts.iter().sum::<usize>();
        if unlabelled > 0 {
            let rows = counted(unlabelled, "row");
            self.note(format!("{rows} without a label, left out of searches and scores"));
        }
    }

    /// Names values that may be one value typed in two ways.
    fn note_lookalikes(&mut self, column: &str, values: &[String]) {
        let (mut first_of, mut pairs) = (FxHashMap::default(), Vec::new());
        for value in values {
            let first = *first_of.entry(plain(value)).or_insert(value);
            if first != value {
                pairs.push(format!("{} and {}", quote(first), quote(value)));
            }
        }
        if !pairs.is_empty() {
            self.note(format!("alike but kept apart in {}: {}", quote(column), list(pairs)));
        }
    }
}

/// A source's name, safe for a terminal.
pub fn shown(source: &str) -> String {
    match source {
        "-" => "standard input".into(),
        _ if source.contains(char::is_control) => format!("{source:?}"),
        _ => source.into(),
    }
}

/// Users' text in a message: quoted, without control characters, and not too long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few items, and how many more there are.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(8).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// Such as "1 row" or "3 classes".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.ends_with('s')) {
        (1, _) => format!("1 {noun}"),
        (_, true) => format!("{count} {noun}es"),
        (_, false) => format!("{count} {noun}s"),
    }
}
