//! A run's folder, locked and open for work.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::folder::{SETTINGS, SUMMARY, TRACES, UNITS, WINNER, unit_name};
use super::schedule::{Job, in_working_order, schedule};
use super::{Folder, Plan, Summary, Watch, checksum, trace};
use crate::experiment::{Experiment, Outcome, Unit};
use crate::{Error, Result, files};

const TRACE_OF_COPY: &str = "trace.jsonl";

/// A run that this process has locked.
pub struct Session {
    folder: Folder,
    plan: Plan,
    experiment: Experiment,
    _lock: File,
}

/// Does the searches with these numbers in each run, and stores each as it ends.
pub fn work(tasks: &[(&Session, Vec<usize>)], watch: &Watch) -> Result<()> {
    let mut jobs = Vec::new();
    for &(owner, ref numbers) in tasks {
        owner.folder.make(UNITS)?;
        let (experiment, units) = (&owner.experiment, in_working_order(&owner.experiment));
        jobs.extend(numbers.iter().map(|&number| Job { experiment, unit: units[number], owner }));
    }
    schedule(&jobs, watch, |job, allowed| {
        let folder = &job.owner.folder;
        let outcome = match job.owner.awaited_trace() {
            Some(_) => trace::record(folder, job.experiment, job.unit, &watch.halt, |observer| {
                job.run(allowed, watch, observer)
            }),
            None => job.run(allowed, watch, &mut |_, _| {}),
        }?;
        checksum::write(&folder.unit_file(job.unit), &job.owner.place_of(job.unit), &outcome)
    })
}

impl Session {
    /// Starts a run in a folder that is new or empty.
    pub fn create(folder: Folder, mut plan: Plan, experiment: Experiment) -> Result<Self> {
        folder.check_free()?;
        let _lock = folder.lock(false)?;
        // Another process may have had the folder in between.
        folder.check_free()?;
        for (number, table) in experiment.tables().iter().enumerate() {
            table.save(&folder.table_file(number))?;
        }
        plan.traced_folder = plan.trace.as_ref().and_then(|_| folder.real_name());
        // Written last: a folder with settings can be resumed.
        checksum::write(&folder.file(SETTINGS), SETTINGS, &plan)?;
        Ok(Self { folder, plan, experiment, _lock })
    }

    /// Opens a run for this process alone.
    pub fn open(folder: Folder) -> Result<Self> {
        Self::open_with(folder, false)
    }

    /// Opens a run beside the other tasks of a job array.
    pub fn open_shared(folder: Folder) -> Result<Self> {
        Self::open_with(folder, true)
    }

    fn open_with(folder: Folder, shared: bool) -> Result<Self> {
        let plan = folder.plan()?;
        let _lock = folder.lock(shared)?;
        let experiment =
            Experiment::on_tables(plan.settings.clone(), &plan.dataset, folder.tables()?)?;
        Ok(Self { folder, plan, experiment, _lock })
    }

    /// Where the run is.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// What it is to do.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its settings and its tables.
    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// The trace that is still to be written. One whose parts are gone has been joined already.
    pub fn awaited_trace(&self) -> Option<PathBuf> {
        let folder = &self.folder;
        let is_joined = || folder.finished_searches() > 0 && !folder.file(TRACES).exists();
        self.trace_path().filter(|_| !folder.is_finished() && !is_joined())
    }

    /// A copy of a run keeps its trace to itself, so that the original's is not overwritten.
    fn trace_path(&self) -> Option<PathBuf> {
        let asked = self.plan.trace.clone()?;
        let is_original = self.plan.traced_folder == self.folder.real_name();
        Some(if is_original { asked } else { self.folder.file(TRACE_OF_COPY) })
    }

    /// The numbers of the searches that are still to do, in rising order. Refuses a damaged result.
    pub fn pending(&self) -> Result<Vec<usize>> {
        let needs_traces = self.awaited_trace().is_some();
        let mut pending = Vec::new();
        for (number, unit) in in_working_order(&self.experiment).into_iter().enumerate() {
            if !self.folder.unit_file(unit).exists()
                || (needs_traces && !trace::part(&self.folder, unit).exists())
            {
                pending.push(number);
            } else {
                self.outcome(unit)?;
            }
        }
        Ok(pending)
    }

    /// The part of the run's time limit that falls to so many of its searches.
    pub fn time_for(&self, searches: usize) -> Option<Duration> {
        let share = searches as f64 / self.plan.searches as f64;
        self.plan.time_limit.map(|limit| limit.mul_f64(share))
    }

    /// Writes the winner, the summary and the trace of a run with no pending search.
    pub fn finish(&self) -> Result<Summary> {
        let units = self.experiment.units();
        let outcomes = units.iter().map(|&unit| self.outcome(unit)).collect::<Result<_>>()?;
        let summary = Summary {
            run: self.folder.name(),
            command: self.plan.command.clone(),
            ..Summary::new(&self.experiment, outcomes)
        };
        files::write_json(&self.folder.file(WINNER), &json!(summary.final_search.winner))?;
        files::write_json(&self.folder.file(SUMMARY), &summary.to_json())?;
        if let Some(path) = self.trace_path() {
            trace::assemble(&self.folder, &units, &path)?;
        }
        Ok(summary)
    }

    fn outcome(&self, unit: Unit) -> Result<Outcome> {
        checksum::read(&self.folder.unit_file(unit), &self.place_of(unit), "trial").map_err(
            |cause| {
                Error::input(format!(
                    "{cause}; delete that file, and resuming does its search again"
                ))
            },
        )
    }

    fn place_of(&self, unit: Unit) -> String {
        format!("{} {} {}", self.plan.table_digest, self.plan.command, unit_name(unit))
    }
}
