//! One method on one table: its folds, and the independent searches that make up a run.

mod baselines;
mod folds;
mod outcome;
mod pace;
mod scoring;
mod searching;
mod settings;
mod study;
mod trial;

use std::sync::Mutex;

pub use outcome::{Baselines, Finale, Outcome, TableScore, Trial};
use rustc_hash::FxHashSet;
pub use settings::{Method, Settings};
pub use study::study_parameters;

use crate::art::Params;
use crate::function::Protocol;
use crate::table::{Scaler, Table};
use crate::{Error, Result, refuse};

/// One independent search: a trial, or the final search on all rows, which has no fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    pub repeat: usize,
    pub fold: Option<usize>,
}

/// Settings and a table that have been checked against each other.
pub struct Experiment {
    settings: Settings,
    table: Table,
    /// The rows that take part.
    labelled: Vec<usize>,
    folds: usize,
    left_out: Vec<String>,
    /// The published protocol's parameters, which all units share.
    shared_params: Mutex<Option<Params>>,
}

impl Experiment {
    /// Refuses everything that can be known to fail, so that no long work is lost to it.
    pub fn new(settings: Settings, table: Table) -> Result<Self> {
        settings.check()?;
        let Some(label) = &table.label else {
            refuse!("a search needs each row's class; name that column with --label");
        };
        let labelled = table.labelled_rows();
        let (rows, classes) = (labelled.len(), label.counts().iter().filter(|&&n| n > 0).count());
        if classes < 2 {
            refuse!(
                "column {:?} has fewer than two classes, so every function would score alike; \
                 name another with --label",
                label.column
            );
        }
        if 2 * classes >= rows {
            refuse!(
                "column {:?} has {classes} classes in {rows} rows, and a search needs fewer \
                 classes than half the rows; name another column with --label",
                label.column
            );
        }
        let folds = folds::count(settings.folds, &table, &labelled)?;
        let (left_out, shared_params) = Default::default();
        let mut experiment = Self { settings, table, labelled, folds, left_out, shared_params };
        experiment.check_columns()?;
        experiment.keep_winners_columns();
        experiment.check_folds()?;
        Ok(experiment)
    }

    /// The baselines must not see a column that the scored function cannot.
    fn keep_winners_columns(&mut self) {
        if let Method::Score { ccf } = &self.settings.method
            && let Some(space) = ccf.winner().and_then(|winner| winner.function.space.as_ref())
        {
            let used: FxHashSet<&str> = space.scaler.used_columns().collect();
            let extra = (self.table.features)
                .extract_if(.., |c| !used.contains(&*c.name) && !c.values.is_constant());
            self.left_out = extra.map(|column| column.name).collect();
        }
    }

    /// Each search scales its own rows, so some feature must vary in them.
    fn check_folds(&self) -> Result<()> {
        let vary_without = |held_out: &[usize]| {
            let rows = self.labelled.iter().copied().filter(|r| held_out.binary_search(r).is_err());
            self.table.features.iter().any(|column| !column.values.is_constant_in(rows.clone()))
        };
        if !vary_without(&[]) {
            refuse!("every column that the function uses is constant; give rows that differ");
        }
        if self.folds == 0 || self.settings.protocol == Protocol::Published {
            return Ok(());
        }
        for repeat in 0..self.settings.repeats {
            if let Some(fold) = self.rows_by_fold(repeat).iter().position(|f| !vary_without(f)) {
                refuse!(
                    "without the rows of fold {fold} (repeat {repeat}), every feature is constant; \
                     give more rows that differ, or use --folds 0 for no score"
                );
            }
        }
        Ok(())
    }

    fn check_columns(&self) -> Result<()> {
        let labelled = self.table.select(&self.labelled);
        Scaler::fit(&labelled)?;
        for winner in self.settings.method.earlier_winners() {
            if let Some(space) = &winner.function.space {
                space.scaler.apply(&labelled).map_err(|cause| {
                    Error::input(format!(
                        "{cause}; the function was fitted to the columns of {:?}, so give a table \
                         with those, or search on this one afresh",
                        winner.origin.dataset
                    ))
                })?;
            }
            if self.folds > 0 {
                winner.check_unseen(&labelled)?;
            }
        }
        Ok(())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The columns that were taken from the table, because the scored function does not use them.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The folds of each repeat; 0 where there is only the final search.
    pub fn folds(&self) -> usize {
        self.folds
    }

    /// The trials in order, then the final search.
    pub fn units(&self) -> Vec<Unit> {
        let trials = (0..self.settings.repeats)
            .flat_map(|repeat| (0..self.folds).map(move |fold| Unit { repeat, fold: Some(fold) }));
        trials.chain([Unit { repeat: 0, fold: None }]).collect()
    }

    /// How many rows the published protocol clusters at a time: a fold, even with `--folds 0`.
    fn published_batch(&self) -> Option<usize> {
        let rows = self.labelled.len();
        let folds = if self.folds > 0 { self.folds } else { folds::default_count(rows) };
        (self.settings.protocol == Protocol::Published).then(|| rows.div_ceil(folds))
    }

    /// The table's rows in each fold of a repeat.
    fn rows_by_fold(&self, repeat: usize) -> Vec<Vec<usize>> {
        let seed = self.settings.root_seed().named("folds").at(repeat);
        folds::split(&self.table, &self.labelled, self.folds, seed)
    }
}
