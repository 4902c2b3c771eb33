//! Applies a model to new rows.

use std::time::Instant;

use serde::Serialize;

use super::{Model, renumber};
use crate::art::Prediction;
use crate::evaluate::answer;
use crate::stats::{TestBound, bound_test, sizes};
use crate::table::{Matrix, Scaled, Table, list, match_names, quote};
use crate::{Halt, Result, refuse};

#[derive(Clone, Debug, PartialEq)]
pub struct Predicted {
    /// Each row's category; [`Model::class_of`] gives its class.
    pub labels: Vec<u32>,
    /// No category passes vigilance, or the function itself would open a new one.
    pub novel: Vec<bool>,
    pub adjusted: Adjusted,
    /// From scaled rows to the answers.
    pub predict_seconds: f64,
}

/// The cells that scaling could not take as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Adjusted {
    /// Numbers outside the training range.
    pub clipped: usize,
    /// Gaps, which took the training median.
    pub filled: usize,
    /// Text that the training rows did not have.
    pub unseen: usize,
}

impl Model {
    /// Columns are found by name, and others are passed over.
    pub fn predict(&self, table: &Table, halt: &Halt) -> Result<Predicted> {
        let (scaled, adjusted) = self.scale(table)?;
        let (engine, network) = self.restore()?;
        let clock = Instant::now();
        let points_of = |_: &_, part: &_| self.coordinates.as_ref().map(|axes| axes.apply(part));
        let Prediction { mut labels, novel } = answer(&engine, &network, &scaled, points_of, halt)?;
        labels.iter_mut().for_each(|label| *label = self.prototype_categories[*label as usize]);
        Ok(Predicted { labels, novel, adjusted, predict_seconds: clock.elapsed().as_secs_f64() })
    }

    /// What a classifier's result on the labelled rows of `table` guarantees. Refuses rows that
    /// it has seen. A class that it has never seen counts as an error.
    pub fn test(&self, table: &Table, delta: f64, halt: &Halt) -> Result<TestBound> {
        let (table, classes) = self.labelled(table, "bound test")?;
        if self.trained_on.is_reused_by(&table) {
            refuse!(
                "the model was trained on these rows, so they guarantee nothing; give rows that \
                 it has not seen, or use `ccf-search score --task classify` for a held-out score"
            );
        }
        if self.searched_on.iter().any(|seen| seen.is_reused_by(&table)) {
            refuse!(
                "the model's function was found on these rows, so they guarantee nothing; give \
                 new rows, or see its run's own score with `ccf-search runs`"
            );
        }
        let labels = self.predict(&table, halt)?.labels;
        let guesses = labels.iter().map(|&label| self.category(label).and_then(|c| c.class));
        let errors = guesses.zip(&classes).filter(|(guess, class)| *guess != Some(**class)).count();
        let commonest = sizes(&classes).into_iter().max().map(u64::from);
        bound_test(errors as u64, classes.len() as u64, delta, commonest)
    }

    /// The rows that have a class, and their classes in the model's numbers. A class that the
    /// model lacks has a number past its own.
    pub(super) fn labelled(&self, table: &Table, command: &str) -> Result<(Table, Vec<u32>)> {
        self.check_classifier(command)?;
        let table = table.select(&table.labelled_rows());
        let Some(label) = table.label.as_ref().filter(|label| !label.codes.is_empty()) else {
            refuse!("`{command}` needs rows with a class; name that column with --label");
        };
        let classes =
            Vec::from_iter(renumber(label, &mut self.classes.clone()).into_iter().flatten());
        if classes.iter().all(|&class| class as usize >= self.classes.len()) {
            let listed = |classes: &[String]| list(classes.iter().map(|class| quote(class)));
            refuse!(
                "the model has none of the table's classes ({}); rename them to its own ({}), or \
                 name another column with --label",
                listed(&label.classes),
                listed(&self.classes)
            );
        }
        Ok((table, classes))
    }

    /// The classes of `table` that a classifier does not have, under any spelling.
    pub fn unknown_classes<'a>(&self, table: &'a Table) -> Vec<&'a str> {
        let Some(label) = table.label.as_ref().filter(|_| self.is_classifier()) else {
            return Vec::new();
        };
        let places = label.classes.iter().zip(match_names(&label.classes, &self.classes));
        places.filter(|(_, place)| place.is_none()).map(|(class, _)| class.as_str()).collect()
    }

    /// Refuses a clusterer, on behalf of `command`.
    pub fn check_classifier(&self, command: &str) -> Result<()> {
        if !self.is_classifier() {
            refuse!("`{command}` needs a classifier; fit the model with --task classify");
        }
        Ok(())
    }

    pub(super) fn scale(&self, table: &Table) -> Result<(Matrix, Adjusted)> {
        let Scaled { matrix, clipped, filled, unseen } = self.scaler.apply(table)?;
        Ok((matrix, Adjusted { clipped, filled, unseen }))
    }
}
