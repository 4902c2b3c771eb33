//! One method on one table, or on a suite of them: its folds, and the independent searches that make up a run.
//!
//! `dataset` deals a table's rows into folds, and `unit` takes one unit's share. `trial` then tunes,
//! hands `searching` to the method, and scores the result beside the `baselines`. `suite` does all
//! that for several tables.

mod baselines;
mod dataset;
mod folds;
mod outcome;
mod pace;
mod scoring;
mod searching;
mod settings;
mod study;
mod suite;
mod trial;
mod unit;

use std::time::Duration;

pub use outcome::{Baselines, FinalSearch, Outcome, TableScore, Trial, Unit};
pub use settings::{Method, Settings};
pub use study::study_parameters;
use xxhash_rust::xxh3::xxh3_128;

use self::dataset::Dataset;
use self::pace::Pace;
use self::suite::Suite;
use self::unit::TableUnit;
use crate::evaluate::Scoring;
use crate::search::Observer;
use crate::table::Table;
use crate::{Error, Halt, Result, refuse};

/// Settings and tables that have been checked against each other.
pub struct Experiment {
    settings: Settings,
    data: Data,
}

enum Data {
    Table(Box<Dataset>),
    Suite(Suite),
}

/// Identifies a run's tables by their contents.
pub(crate) fn digest(tables: &[Table]) -> String {
    match tables {
        [table] => table.digest(),
        _ => format!(
            "{:032x}",
            xxh3_128(String::from_iter(tables.iter().map(Table::digest)).as_bytes())
        ),
    }
}

impl Experiment {
    /// Refuses everything that can be known to fail, so that no long work is lost to it.
    pub fn new(settings: Settings, table: Table) -> Result<Self> {
        settings.check()?;
        let settings = settings.with_defaults_named();
        Ok(Self { data: Data::Table(Box::new(Dataset::new(&settings, table)?)), settings })
    }

    /// The same for any number of tables. Two or more are a suite with this `name`, whose folds
    /// hold out whole tables.
    pub fn on_tables(settings: Settings, name: &str, mut tables: Vec<Table>) -> Result<Self> {
        settings.check()?;
        match tables.len() {
            0 => refuse!("there is no table to search on"),
            1 => Self::new(settings, tables.remove(0)),
            _ => Ok(Self {
                data: Data::Suite(Suite::new(&settings, name.into(), tables)?),
                settings,
            }),
        }
    }

    /// What it was made with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Its table, without the columns that were [left out](Self::left_out), or a suite's tables.
    pub fn tables(&self) -> &[Table] {
        match &self.data {
            Data::Table(dataset) => std::slice::from_ref(&dataset.table),
            Data::Suite(suite) => &suite.tables,
        }
    }

    /// The name of its table, or of its suite.
    pub fn name(&self) -> &str {
        match &self.data {
            Data::Table(dataset) => &dataset.table.name,
            Data::Suite(suite) => &suite.name,
        }
    }

    /// The names of a suite's tables; none for one table.
    pub(crate) fn suite_names(&self) -> Vec<String> {
        let Data::Suite(suite) = &self.data else { return Vec::new() };
        suite.tables.iter().map(|table| table.name.clone()).collect()
    }

    pub(crate) fn digest(&self) -> String {
        digest(self.tables())
    }

    /// The columns that were taken from the table, because the scored function does not use them.
    pub fn left_out(&self) -> &[String] {
        if let Data::Table(dataset) = &self.data { &dataset.left_out } else { &[] }
    }

    /// The folds of each repeat; 0 where there is only the final search.
    pub fn folds(&self) -> usize {
        match &self.data {
            Data::Table(dataset) => dataset.folds,
            Data::Suite(suite) => suite.folds,
        }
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
        if let Scoring::Custom(name, None) = self.settings.scoring() {
            refuse!(
                "the run's fitness, {name}, is a function that it cannot store; start it again from the program that has it"
            );
        }
        let pace = Pace::start(allowed, halt);
        let outcome = match &self.data {
            Data::Table(dataset) => {
                TableUnit::new(&self.settings, dataset, unit, &pace)?.run(unit, observer)?
            }
            Data::Suite(suite) => suite.run(&self.settings, unit, &pace, observer)?,
        };
        // A cancelled search ends like one whose time is up, but must not pass for finished.
        if halt.is_cancelled() { Err(Error::Interrupted) } else { Ok(outcome) }
    }
}
