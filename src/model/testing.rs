//! What a classifier's result on labelled rows guarantees.

use super::{Detail, Input, Model, renumber};
use crate::evaluate::is_split_by_blocks;
use crate::stats::{TestBound, bound_test, sizes};
use crate::table::{Table, list, match_names, quote};
use crate::{Halt, Result, refuse};

impl Model {
    /// What a classifier's result on the labelled rows of `table` guarantees. Rows that are no
    /// fresh evidence are left out, and a table that it was trained on is refused. A class that it
    /// has never seen counts as an error.
    pub fn test(&self, table: &Table, delta: f64, halt: &Halt) -> Result<TestBound> {
        let (table, classes) = self.labelled(table, "bound test")?;
        if self.has_unrecorded_rows {
            refuse!(
                "the model has learned rows one at a time, so it cannot tell whether it has seen \
                 these; count its errors on new rows, and give them as " [errors] " and " [rows]
            );
        }
        if self.trained_on.is_reused_by(&table) {
            refuse!(
                "the model was trained on these rows, so they guarantee nothing; give rows that \
                 it has not seen, or get a held-out score from `ccf-search score` with "
                    [task = "classify"]
            );
        }
        if self.searched_on.iter().any(|seen| seen.is_reused_by(&table)) {
            refuse!(
                "the model's function was found on these rows, so they guarantee nothing; give \
                 new rows, or see its run's own score with `ccf-search runs`"
            );
        }
        if self.trained_on.has_groups() && table.group_names.is_empty() {
            refuse!(
                "the model was trained on rows in groups, and more rows of those groups guarantee \
                 nothing; give these rows' groups with "[group]
            );
        }
        let by_blocks = is_split_by_blocks(&table);
        let fresh = self.fresh_rows(&table, by_blocks);
        if fresh.is_empty() {
            refuse!(
                "every row may be a copy of one that the model has seen, or of the same group, so \
                 they guarantee nothing; give new rows"
            );
        }
        let classes: Vec<u32> = fresh.iter().map(|&row| classes[row]).collect();
        let rows = table.select(&fresh);
        let labels = self.answer(Input::Table(&rows), Detail::Categories, halt)?.labels;
        let guesses = labels.iter().map(|&label| self.category(label).and_then(|c| c.class));
        let errors = guesses.zip(&classes).filter(|(guess, class)| *guess != Some(**class)).count();
        let commonest = sizes(&classes).into_iter().max().map(u64::from);
        let mut bound = bound_test(errors as u64, classes.len() as u64, delta, commonest)?;
        bound.left_out = (table.rows() - fresh.len()) as u64;
        if by_blocks {
            bound.meaning += &format!(
                " The table's {} rows are in serial order, so one stands for each contiguous block.",
                table.rows()
            );
        } else if bound.left_out > 0 {
            bound.meaning += &format!(
                " Left out as no fresh evidence: {} of the table's {} rows, which are copies or \
                 share a group, among themselves or with training rows.",
                bound.left_out,
                table.rows()
            );
        }
        if table.groups.is_some() && !self.trained_on.has_groups() {
            bound.meaning += " The model was fitted without groups, so this also assumes that it \
                              has seen no row of these groups.";
        }
        Ok(bound)
    }

    /// The rows that have a class, and their classes in the model's numbers. A class that the
    /// model lacks has a number past its own.
    pub(super) fn labelled(&self, table: &Table, command: &str) -> Result<(Table, Vec<u32>)> {
        self.check_classifier(command)?;
        let table = table.select(&table.labelled_rows());
        let Some(label) = table.label.as_ref().filter(|label| !label.codes.is_empty()) else {
            refuse!("`{command}` needs rows with a class; give the classes with "[label]);
        };
        let classes =
            Vec::from_iter(renumber(label, &mut self.classes.clone()).into_iter().flatten());
        if classes.iter().all(|&class| class as usize >= self.classes.len()) {
            let listed = |classes: &[String]| list(classes.iter().map(|class| quote(class)));
            let (theirs, own) = (listed(&label.classes), listed(&self.classes));
            refuse!(
                "the model has none of the table's classes ({theirs}); rename them to its own \
                 ({own}), or give others with "[label]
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
            refuse!("`{command}` needs a classifier; fit the model with "[task = "classify"]);
        }
        Ok(())
    }
}
