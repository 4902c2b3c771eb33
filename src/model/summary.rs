//! What a model keeps of its training rows besides the network: each category's size, name and
//! centre, and the alarm.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::alarm::{Alarm, Examples, means};
use super::{Assignment, Model};
use crate::Result;
use crate::random::{Seed, scattered};
use crate::table::{Feature, Matrix, Table};

/// A category's centre and spread are those of at most this many of its rows.
const DESCRIBED_ROWS: usize = 5000;
/// The made-up rows that stand in for the training rows of a model of format 1.
const MADE_UP_ROWS: usize = 1000;

impl Model {
    /// For a new model, whose categories are numbered from 0. `labels` has the category of each
    /// row of `table`, and `classes` its class, unless it is empty.
    pub(super) fn summarise(
        &mut self,
        table: &Table,
        labels: &[u32],
        classes: &[Option<u32>],
    ) -> Result<()> {
        labels.iter().for_each(|&label| self.categories[label as usize].rows += 1);
        self.name_categories(labels, classes);
        if self.has_centres() {
            self.describe_categories(table, labels)?;
        }
        let source = self.scaler.source(table)?;
        let most = Alarm::most_examples(self.scaler.width());
        let mut rows: Vec<usize> = scattered(table.rows()).take(most).collect();
        if !rows.iter().all(|&row| source.is_blank(row)) {
            rows.retain(|&row| !source.is_blank(row));
        }
        let sample = table.select(&rows);
        let own_class = |row: usize| classes.get(row).copied().flatten();
        let name = |row: usize| self.categories[labels[row] as usize].class;
        self.alarm = Alarm::fit(&Examples {
            rows: self.normalised(&sample)?,
            categories: rows.iter().map(|&row| labels[row]).collect(),
            classes: rows.iter().map(|&row| own_class(row).or(name(row))).collect(),
            groups: sample.groups,
        });
        Ok(())
    }

    /// Gives each category without a name the commonest class among its rows.
    pub(super) fn name_categories(&mut self, labels: &[u32], classes: &[Option<u32>]) {
        if self.is_classifier() {
            return;
        }
        let mut counts = FxHashMap::<(u32, u32), usize>::default();
        for (&label, class) in labels.iter().zip(classes) {
            class.inspect(|&class| *counts.entry((label, class)).or_default() += 1);
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(pair, rows)| (std::cmp::Reverse(rows), pair));
        for ((label, class), _) in counts {
            self.category_mut(label).class.get_or_insert(class);
        }
    }

    /// Whether boxes play no part in its categories, or only a small one.
    pub(super) fn has_centres(&self) -> bool {
        self.assignment != Assignment::Choice
            || self.prototypes.first().is_some_and(|first| !first.centroid.is_empty())
    }

    fn describe_categories(&mut self, table: &Table, labels: &[u32]) -> Result<()> {
        // Every so many rows of each category.
        let strides = self.categories.iter().map(|c| (c.rows as usize).div_ceil(DESCRIBED_ROWS));
        let mut waits: Vec<(usize, usize)> = strides.map(|stride| (stride, 1)).collect();
        let is_due = |&row: &usize| {
            let (stride, wait) = &mut waits[labels[row] as usize];
            *wait = if *wait == 1 { *stride } else { *wait - 1 };
            *wait == *stride
        };
        let rows: Vec<usize> = (0..labels.len()).filter(is_due).collect();
        let labels: Vec<u32> = rows.iter().map(|&row| labels[row]).collect();
        let mut scaled = self.scaler.apply(&table.select(&rows))?.matrix;
        let (count, width) = (self.categories.len(), scaled.width());
        let (centres, _) = means(&scaled, &labels, count);
        for (row, &label) in scaled.values_mut().chunks_mut(width).zip(&labels) {
            let centre = centres.row(label as usize);
            row.iter_mut().zip(centre).for_each(|(x, mean)| *x = (*x - mean) * (*x - mean));
        }
        let (variances, _) = means(&scaled, &labels, count);
        for (number, category) in self.categories.iter_mut().enumerate().filter(|(_, c)| c.rows > 0)
        {
            category.centre = centres.row(number).into();
            category.variances = variances.row(number).into();
        }
        Ok(())
    }

    /// Format 1 kept no rows, so they are made up, evenly within each box.
    pub(super) fn estimate_alarm(&mut self) {
        let (features, mut rng) = (self.scaler.features(), Seed(0).named("made-up rows").rng());
        let count = MADE_UP_ROWS.min(Alarm::most_examples(features.len()));
        let pick = |_| {
            let chosen = self.categories.choose_weighted(&mut rng, |c| c.rows as f64 + 1.0);
            chosen.expect("there is a category, and weights are positive").number
        };
        let categories: Vec<u32> = (0..count).map(pick).collect();
        let rows = Matrix::from_fn(count, features.len(), |row, feature| {
            let (low, high) = self.sides(categories[row] as usize, feature);
            let cell = low + (high - low) * rng.random::<f64>();
            if matches!(features[feature], Feature::Text { .. }) { cell.round() } else { cell }
        });
        let classes = categories.iter().map(|&c| self.categories[c as usize].class).collect();
        self.alarm = Alarm::fit(&Examples { rows, categories, classes, groups: None });
        self.alarm.calibration.mark_as_estimates();
    }

    /// Every row's features, with the training range as [0, 1], and not clipped.
    pub(super) fn normalised(&self, table: &Table) -> Result<Matrix> {
        let mut rows = Matrix::zeros(table.rows(), self.scaler.width());
        self.scaler.source(table)?.gather(0, rows.values_mut());
        self.scaler.normaliser().normalise(rows.values_mut());
        Ok(rows)
    }
}
