//! Finding the runs in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Folder, Plan, Summary};
use crate::Error;
use crate::sorting;

/// Where runs go by default.
pub const RUNS: &str = "runs";

/// A run that was found.
pub struct Entry {
    /// Where it is.
    pub folder: Folder,
    /// `None` where the settings are damaged.
    pub plan: Option<Plan>,
    /// How far it has come.
    pub state: State,
}

/// How far a run has come.
pub enum State {
    /// It has a summary.
    Finished(Box<Summary>),
    /// It can be resumed.
    Unfinished {
        /// The searches whose results are stored.
        finished_searches: usize,
        /// Whether a process is at work on it.
        is_running: bool,
    },
    /// Its settings or its summary cannot be read.
    Damaged(Error),
}

/// The runs in `parent` and in its folders, such as a study's, oldest first.
pub fn list(parent: &Path) -> Vec<Entry> {
    if Folder::new(parent).holds_run() {
        return vec![Entry::of(Folder::new(parent))];
    }
    let mut entries = Vec::new();
    for child in children(parent) {
        let paths = if Folder::new(&child).holds_run() { vec![child] } else { children(&child) };
        entries.extend(paths.into_iter().map(Folder::new).filter(Folder::holds_run).map(Entry::of));
    }
    sorting::sort_by_key(&mut entries, |entry| {
        (entry.plan.as_ref().map(|plan| plan.started.clone()), entry.folder.name())
    });
    entries
}

/// Of `runs`, which are oldest first: the latest of each method that can be compared with the newest,
/// oldest first. Where there is none, the newest alone.
pub fn latest_comparable(runs: &[Summary]) -> Vec<Summary> {
    let Some(newest) = runs.last() else { return Vec::new() };
    let mut chosen: Vec<Summary> = Vec::new();
    for run in runs.iter().rev() {
        let is_new_method = chosen.iter().all(|later| later.method != run.method);
        if is_new_method && run.is_testable() && newest.mismatch(run).is_none() {
            chosen.insert(0, run.clone());
        }
    }
    if chosen.is_empty() { vec![newest.clone()] } else { chosen }
}

impl Entry {
    fn of(folder: Folder) -> Self {
        let plan = match folder.plan() {
            Ok(plan) => Some(plan),
            Err(cause) => return Self { folder, plan: None, state: State::Damaged(cause) },
        };
        let state = if folder.is_finished() {
            folder.summary().map_or_else(State::Damaged, |run| State::Finished(Box::new(run)))
        } else {
            let (finished_searches, is_running) = (folder.finished_searches(), folder.is_in_use());
            State::Unfinished { finished_searches, is_running }
        };
        Self { folder, plan, state }
    }
}

fn children(parent: &Path) -> Vec<PathBuf> {
    fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
