//! Labelled rows, ready for a network.

use std::borrow::Cow;

use super::budget::draw;
use super::folds::{deal, stratified};
use crate::Result;
use crate::art::{Coordinates, Rows};
use crate::function::Function;
use crate::random::Seed;
use crate::table::{Label, Matrix, Scaler, Table};

/// Scaled rows, with their points and classes.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The features, each in [0, 1].
    pub scaled: Matrix,
    /// `None` where the points are the scaled features.
    pub points: Option<Matrix>,
    /// Empty unless every row has one.
    pub classes: Vec<u32>,
    /// Rows with the same number are never parted by an inner fold. Empty if each stands alone.
    pub groups: Vec<u32>,
    /// Whether the rows are serial, and still in their order. Inner folds are then blocks.
    pub is_serial: bool,
}

impl Sample {
    /// Scales every row of `table`.
    pub fn new(table: &Table, scaler: &Scaler, coordinates: Option<&Coordinates>) -> Result<Self> {
        let scaled = scaler.apply(table)?.matrix;
        Ok(Self {
            points: coordinates.map(|coordinates| coordinates.apply(&scaled)),
            scaled,
            classes: table.label.as_ref().and_then(Label::complete).unwrap_or_default(),
            groups: table.groups.clone().unwrap_or_default(),
            is_serial: table.serial == Some(true),
        })
    }

    /// The rows as a function sees them: in its own space if it has one, else its columns in this
    /// scaling.
    pub fn of_function(table: &Table, function: &Function, scaler: &Scaler) -> Result<Self> {
        match &function.space {
            Some(space) => Self::new(table, &space.scaler, space.coordinates.as_ref()),
            None if function.columns.chosen.is_empty() => Self::new(table, scaler, None),
            None => {
                let own = table.features.iter().zip(function.columns.among(table)?);
                let names = own.filter(|&(_, is)| is).map(|(column, _)| column.name.clone());
                let scaler = scaler.of_columns(&Vec::from_iter(names));
                scaler.check().and_then(|()| Self::new(table, &scaler, None))
            }
        }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.scaled.rows()
    }

    /// The number of scaled features.
    pub fn features(&self) -> usize {
        self.scaled.width()
    }

    /// The rows, as an engine takes them.
    pub fn rows(&self) -> Rows<'_> {
        let points = self.points.as_ref().unwrap_or(&self.scaled);
        Rows { scaled: &self.scaled, points, classes: &self.classes }
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |all: &[u32]| rows.iter().filter_map(|&row| all.get(row).copied()).collect();
        Self {
            scaled: self.scaled.select(rows),
            points: self.points.as_ref().map(|points| points.select(rows)),
            classes: pick(&self.classes),
            groups: pick(&self.groups),
            is_serial: self.is_serial && rows.is_sorted(),
        }
    }

    /// How many classes have a row.
    pub fn class_count(&self) -> usize {
        crate::stats::sizes(&self.classes).iter().filter(|&&rows| rows > 0).count()
    }

    /// Whether each row is in the inner fold with this number. Every `folds` numbers deal the rows
    /// afresh. Groups stay whole, unless all rows are one group.
    pub(crate) fn inner_fold(&self, number: usize, folds: usize, seed: Seed) -> Vec<bool> {
        let seed = seed.at(number / folds);
        let mut fold_of = deal(&self.classes, &self.groups, self.is_serial, folds, seed);
        if fold_of.iter().all(|&fold| fold == 0) {
            fold_of = stratified(&self.classes, folds, seed);
        }
        let filled = fold_of.iter().max().map_or(1, |&last| last as usize + 1);
        fold_of.into_iter().map(|fold| fold as usize == number % folds % filled).collect()
    }

    /// At most `rows` of the rows, drawn so that every class keeps some.
    pub fn at_most(&self, rows: usize, seed: Seed) -> Cow<'_, Self> {
        if self.count() <= rows {
            return Cow::Borrowed(self);
        }
        let class_of = |row| self.classes.get(row).copied().unwrap_or(0);
        Cow::Owned(self.select(&draw(self.count(), class_of, rows, seed)))
    }
}
