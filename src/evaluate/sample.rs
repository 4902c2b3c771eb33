//! Labelled rows, ready for a network.

use crate::Result;
use crate::art::{Coordinates, Network, Rows, Task};
use crate::stats::{accuracy, ari};
use crate::table::{Label, Matrix, Scaler, Table};

#[derive(Clone, Debug)]
pub struct Sample {
    pub scaled: Matrix,
    /// `None` where the points are the scaled features.
    pub points: Option<Matrix>,
    /// Empty unless every row has one.
    pub classes: Vec<u32>,
}

impl Sample {
    pub fn new(table: &Table, scaler: &Scaler, coordinates: Option<&Coordinates>) -> Result<Self> {
        let scaled = scaler.apply(table)?.matrix;
        Ok(Self {
            points: coordinates.map(|coordinates| coordinates.apply(&scaled)),
            scaled,
            classes: table.label.as_ref().and_then(Label::complete).unwrap_or_default(),
        })
    }

    pub fn count(&self) -> usize {
        self.scaled.rows()
    }

    pub fn features(&self) -> usize {
        self.scaled.width()
    }

    pub fn rows(&self) -> Rows<'_> {
        let points = self.points.as_ref().unwrap_or(&self.scaled);
        Rows { scaled: &self.scaled, points, classes: &self.classes }
    }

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

    /// The ARI or accuracy of a network's answers for these rows.
    pub fn grade(&self, task: Task, network: &Network, labels: &[u32]) -> f64 {
        match task {
            Task::Cluster => ari(labels, &self.classes),
            Task::Classify => {
                let answers: Vec<u32> =
                    labels.iter().map(|&label| network.classes()[label as usize]).collect();
                accuracy(&answers, &self.classes)
            }
        }
    }
}
