//! Labelled rows, ready for a network.

use std::borrow::Cow;

use rand::seq::IndexedRandom;

use crate::Result;
use crate::art::{Coordinates, Rows};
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
}

impl Sample {
    /// Scales every row of `table`.
    pub fn new(table: &Table, scaler: &Scaler, coordinates: Option<&Coordinates>) -> Result<Self> {
        let scaled = scaler.apply(table)?.matrix;
        Ok(Self {
            points: coordinates.map(|coordinates| coordinates.apply(&scaled)),
            scaled,
            classes: table.label.as_ref().and_then(Label::complete).unwrap_or_default(),
        })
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
        Self {
            scaled: self.scaled.select(rows),
            points: self.points.as_ref().map(|points| points.select(rows)),
            classes: rows.iter().filter_map(|&row| self.classes.get(row).copied()).collect(),
        }
    }

    /// How many classes have a row.
    pub fn class_count(&self) -> usize {
        crate::stats::sizes(&self.classes).iter().filter(|&&rows| rows > 0).count()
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

/// A class keeps this many rows in a sample, as far as it has them and there is room.
const LEAST_OF_CLASS: usize = 5;

/// `wanted` of `rows` row numbers, rising. Each class has its share, and a rare one a few more.
pub(crate) fn draw(
    rows: usize,
    class_of: impl Fn(usize) -> u32,
    wanted: usize,
    seed: Seed,
) -> Vec<usize> {
    if rows <= wanted {
        return (0..rows).collect();
    }
    let mut members: Vec<Vec<u32>> = Vec::new();
    for row in 0..rows {
        let class = class_of(row) as usize;
        members.resize_with(members.len().max(class + 1), Vec::new);
        members[class].push(row as u32);
    }
    members.retain(|class| !class.is_empty());
    // From the smallest class up, so that the large ones pay for the rare ones.
    members.sort_by_key(Vec::len);
    let least = (wanted / (2 * members.len())).clamp(1, LEAST_OF_CLASS);
    let (mut drawn, mut undrawn, mut rng) = (Vec::with_capacity(wanted), rows, seed.rng());
    for class in &members {
        let room = wanted - drawn.len();
        let share = (room * class.len() + undrawn / 2) / undrawn;
        let count = share.max(least).min(class.len()).min(room);
        drawn.extend(class.sample(&mut rng, count).map(|&row| row as usize));
        undrawn -= class.len();
    }
    drawn.sort_unstable();
    drawn
}
