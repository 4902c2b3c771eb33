//! What the user can say about a table.

use clap::builder::{PossibleValuesParser, TypedValueParser};

// Not a plain comment, which clap would show in place of each command's own.
#[doc = concat!("How to read a table. A column is a name, or a position from 1.")]
#[derive(Clone, Debug, Default, clap::Args)]
pub struct ReadOptions {
    /// The column of classes: a name, or a position from 1 [default: found from the table]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// The table has no column of classes
    #[arg(long, conflicts_with = "label")]
    pub no_label: bool,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMN,...")]
    pub ignore: Vec<String>,
    /// Columns to use although they look like an identifier or a copy of the label
    #[arg(long, value_name = "COLUMN,...")]
    pub keep: Vec<String>,
    /// Columns of numbers that are codes: each value becomes a feature, as with text
    #[arg(long, value_name = "COLUMN,...")]
    pub text: Vec<String>,
    /// The column that gives each row's fold; a command without folds leaves it out
    #[arg(long, value_name = "COLUMN")]
    pub fold_column: Option<String>,
    /// The column that names each row's patient, batch or other group, whose rows stay in one
    /// fold; it is never a feature
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// Whether rows depend on their neighbours, as in a log, and so are split by contiguous blocks
    /// [default: found from the table]
    #[arg(long, value_parser = PossibleValuesParser::new(["yes", "no"]).map(|word| word == "yes"))]
    pub serial: Option<bool>,
    /// A label, such as -1, that marks a row as having no class; may be repeated
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub unlabelled: Vec<String>,
    /// The table's first line holds the column names [default: found from the table]
    #[arg(long, hide_short_help = true)]
    pub header: bool,
    /// The table's first line is a row
    #[arg(long, conflicts_with = "header", hide_short_help = true)]
    pub no_header: bool,
    /// Lines to pass over at the top of the file [default: a title, if there is one]
    #[arg(long, value_name = "N", hide_short_help = true)]
    pub skip_lines: Option<usize>,
    /// What separates the cells [default: found from the table]
    #[arg(long, hide_short_help = true)]
    pub delimiter: Option<Delimiter>,
    /// The decimal mark [default: found from the table]
    #[arg(long, hide_short_help = true)]
    pub decimal: Option<Decimal>,
    /// The text encoding, such as windows-1252; a byte order mark overrides it [default: utf-8]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub encoding: Option<String>,
    /// The workbook's sheet: a name, or a position from 1 [default: the first with a table]
    #[arg(long, hide_short_help = true)]
    pub sheet: Option<String>,
    /// Whether a table without a label is refused.
    #[arg(skip)]
    pub need: LabelNeed,
    /// Whether a table with a header must name its label, which is then never guessed.
    #[arg(skip)]
    pub needs_named_label: bool,
    /// Columns that a function was found on, which are never guessed to be the label.
    #[arg(skip)]
    pub features: Vec<String>,
    /// Whether a row of empty cells counts, so that answers line up with the input.
    #[arg(skip)]
    pub keep_empty_rows: bool,
}

impl ReadOptions {
    /// For a command that has no folds: their column is ignored.
    #[must_use]
    pub fn without_folds(&self) -> Self {
        let mut options = self.clone();
        options.ignore.extend(options.fold_column.take());
        options
    }
}

/// Whether the command can work without classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelNeed {
    /// `fit` goes on without.
    #[default]
    Optional,
    /// A search, a score or a classifier.
    Required,
}

/// What separates the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[repr(u8)]
pub enum Delimiter {
    /// ,
    #[value(alias = ",")]
    Comma = b',',
    /// ;
    #[value(alias = ";")]
    Semicolon = b';',
    /// One tab
    #[value(aliases = ["\t", "\\t"])]
    Tab = b'\t',
    /// |
    #[value(alias = "|")]
    Bar = b'|',
    /// Runs of spaces or tabs
    #[value(alias = " ")]
    Space = b' ',
}

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}
