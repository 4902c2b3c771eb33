//! One method on one table: its folds, and the independent searches that make up a run.
//!
//! [`Settings`] and [`Outcome`] know nothing of the rows, and `searching` sees them only through an
//! evaluator. `dataset` deals a table's rows to the units, and `trial` takes one to its score.

mod baselines;
mod dataset;
mod folds;
mod outcome;
mod pace;
mod scoring;
mod searching;
mod settings;
mod shortlist;
mod study;
mod trial;

use std::time::Duration;

pub use outcome::{Baselines, FinalSearch, Outcome, TableScore, Trial, Unit};
pub use settings::{Method, Settings};
pub use study::study_parameters;

use self::dataset::Dataset;
use self::pace::Pace;
use crate::search::Observer;
use crate::table::Table;
use crate::{Error, Halt, Result};

/// Settings and a table that have been checked against each other.
pub struct Experiment {
    settings: Settings,
    dataset: Dataset,
}

impl Experiment {
    /// Refuses everything that can be known to fail, so that no long work is lost to it.
    pub fn new(settings: Settings, table: Table) -> Result<Self> {
        settings.check()?;
        Ok(Self { dataset: Dataset::new(&settings, table)?, settings })
    }

    /// What it was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its table, without the columns that were [left out](Self::left_out).
    pub fn table(&self) -> &Table {
        &self.dataset.table
    }

    /// The columns that were taken from the table, because the scored function does not use them.
    pub fn left_out(&self) -> &[String] {
        &self.dataset.left_out
    }

    /// The folds of each repeat; 0 where there is only the final search.
    pub fn folds(&self) -> usize {
        self.dataset.folds
    }

    /// The trials in order, then the final search.
    pub fn units(&self) -> Vec<Unit> {
        let trials = (0..self.settings.repeats)
            .flat_map(|repeat| (0..self.folds()).map(move |f| Unit { repeat, fold: Some(f) }));
        trials.chain([Unit { repeat: 0, fold: None }]).collect()
    }

    /// Runs one unit within the time `allowed`, if that is limited. Without a limit the outcome
    /// depends on nothing but the settings, the table and the unit.
    pub fn run(
        &self,
        unit: Unit,
        allowed: Option<Duration>,
        halt: &Halt,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let pace = Pace::start(allowed, halt);
        let outcome = trial::run(&self.settings, &self.dataset, unit, &pace, observer)?;
        // A cancelled search ends like one whose time is up, but must not pass for finished.
        if halt.is_cancelled() { Err(Error::Interrupted) } else { Ok(outcome) }
    }
}
