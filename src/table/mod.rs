//! Users' tables: reading them, and scaling them for the network.

mod arrow;
mod column;
mod content;
mod fingerprint;
mod matrix;
mod read;
mod roles;
mod scaler;
mod spelling;
mod store;
mod stream;
mod write;

use rustc_hash::{FxHashMap, FxHashSet};

pub use column::{Column, Label, Values};
pub use fingerprint::Fingerprint;
pub use matrix::{GRID, Matrix, SNAP, snap};
pub use read::layout::positional_name;
pub use read::options::{Decimal, Delimiter, LabelNeed, ReadOptions};
pub use read::parquet::is_folder_of_parts;
pub use read::reading::{Reading, counted, list, quote};
pub use read::rows::Rows;
pub use roles::{read, read_cells, read_for, reason_to_leave_out};
pub(crate) use scaler::{FURTHEST, Normaliser, Source};
pub use scaler::{Feature, Scaled, Scaler, WildCells};
pub use spelling::match_names;
pub use stream::{Row, RowStream, Value};
pub use write::{Answers, push_number, spreadsheet_safe};

use crate::{Result, refuse};

/// The most features, after encoding text. Up to here, every norm is exact.
pub const MAX_FEATURES: usize = 65_536;
/// The most cells, before and after encoding text.
pub const MAX_CELLS: usize = 200_000_000;

/// The tables that are compiled in, as CSV.
pub const BUILTINS: [(&str, &str); 3] = [
    ("iris", include_str!("../../datasets/iris.csv")),
    ("wine", include_str!("../../datasets/wine.csv")),
    ("glass", include_str!("../../datasets/glass.csv")),
];

/// Whether a source names one of [`BUILTINS`].
pub fn is_builtin(name: &str) -> bool {
    BUILTINS.iter().any(|(known, _)| *known == name)
}

/// Rows in their own units, stored by column.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// A built-in table's name, or the file's stem.
    pub name: String,
    /// Constant columns are among them: it is the [`Scaler`] that leaves those out.
    pub features: Vec<Column>,
    /// The classes, if a column has them.
    pub label: Option<Label>,
    /// Each row's fold, from 0, where the table brings its own.
    pub folds: Option<Vec<u32>>,
    /// Each row's group, from 0, where some rows measure the same thing and must not be parted.
    pub groups: Option<Vec<u32>>,
    /// What the file called each group, or nothing. A run does not keep them.
    pub group_names: Vec<String>,
    /// Whether rows depend on their neighbours, where the user or an earlier test has said so.
    /// `None` leaves it to [`is_serial`](crate::evaluate::is_serial).
    pub serial: Option<bool>,
}

impl Table {
    /// Refuses an empty table, ragged columns, repeated names, infinities and what is past a limit.
    pub fn new(
        name: impl Into<String>,
        features: Vec<Column>,
        label: Option<Label>,
    ) -> Result<Self> {
        let (folds, groups, group_names, serial) = Default::default();
        let table = Self { name: name.into(), features, label, folds, groups, group_names, serial };
        table.check()?;
        Ok(table)
    }

    /// One of [`BUILTINS`].
    pub fn builtin(name: &str) -> Option<Self> {
        is_builtin(name).then(|| read(name, &ReadOptions::default()).expect("it is valid").0)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.features.first().map_or(0, |column| column.values.len())
    }

    /// The given rows, in the given order. Classes and text values keep their numbers.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            features: self.features.iter().map(|column| column.select(rows)).collect(),
            label: self.label.as_ref().map(|label| label.select(rows)),
            folds: self.folds.as_ref().map(|folds| column::pick(folds, rows)),
            groups: self.groups.as_ref().map(|groups| column::pick(groups, rows)),
            group_names: self.group_names.clone(),
            serial: self.serial,
        }
    }

    /// The rows that have a class: none, without a label column.
    pub fn labelled_rows(&self) -> Vec<usize> {
        let codes = self.label.as_ref().map_or(&[][..], |label| &label.codes);
        (0..codes.len()).filter(|&row| codes[row].is_some()).collect()
    }

    fn by_name(&self) -> FxHashMap<&str, &Values> {
        self.features.iter().map(|column| (column.name.as_str(), &column.values)).collect()
    }

    fn check(&self) -> Result<()> {
        let rows = self.rows();
        if self.features.is_empty() {
            refuse!("the table has no feature column");
        }
        if rows == 0 {
            refuse!("the table has no rows");
        }
        check_size(rows, self.features.len())?;
        let mut names = FxHashSet::default();
        for column in &self.features {
            column.check(rows)?;
            if !names.insert(&column.name) {
                refuse!("two columns are named {:?}; rename one", column.name);
            }
        }
        if self.folds.iter().chain(&self.groups).any(|codes| codes.len() != rows) {
            refuse!("the folds or groups do not match the table's {rows} rows");
        }
        self.label.as_ref().map_or(Ok(()), |label| label.check(rows))
    }
}

/// Refuses a table past the limits.
pub fn check_size(rows: usize, features: usize) -> Result<()> {
    if features > MAX_FEATURES {
        refuse!("the table has {features} features, and the limit is 65,536; use fewer columns");
    }
    if rows.saturating_mul(features) > MAX_CELLS {
        refuse!(
            "{rows} rows of {features} features are past the limit of 200 million cells; \
             use fewer rows or columns"
        );
    }
    Ok(())
}
