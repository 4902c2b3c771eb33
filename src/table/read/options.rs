//! What the user can say about a table.

/// How to read a table. A column is a name, or a position from 1.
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
    /// The column that gives each row's fold. Commands that have folds set it from their own flag.
    #[arg(skip)]
    pub fold_column: Option<String>,
    #[arg(skip)]
    pub need: LabelNeed,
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
