//! `runs`, and the runs that other commands take when none is named.

use std::path::{Path, PathBuf};

use ccf_search::Result;
use ccf_search::run::{self, Entry, Folder, RUNS, State, Summary};
use serde_json::{Value, json};

use super::{Context, closing, print};

const START: &str = "start one with `ccf-search nmcs --dataset wine`";

const EXAMPLES: &str = "\
Examples:
  ccf-search runs
  ccf-search runs /scratch/experiments --json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder to look in [default: ./runs]
    folder: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(folder) = self.folder.as_ref().filter(|folder| !folder.is_dir()) {
            refuse!("there is no folder {}", folder.display());
        }
        let folder = self.folder.unwrap_or(RUNS.into());
        let entries = run::list(&folder);
        for entry in &entries {
            if let State::Damaged(cause) = &entry.state {
                print::note(cause);
            }
        }
        if context.json {
            return print::json(&json!({"runs": entries.iter().map(as_json).collect::<Value>()}));
        }
        if entries.is_empty() {
            return print::line(format_args!("No runs in {}; {START}.", folder.display()));
        }
        let header = ["run", "method", "table", "protocol", "started (UTC)", "state", "score"];
        print::table(&header, entries.iter().map(as_row))
    }
}

/// The summaries of these folders, or with none, the [`latest`].
pub fn named_or_latest(folders: &[PathBuf]) -> Result<Vec<Summary>> {
    match folders {
        [] => latest(),
        named => named.iter().map(|run| Folder::new(run).summary()).collect(),
    }
}

/// The latest finished run of each method that can be compared with the newest. Never empty.
pub fn latest() -> Result<Vec<Summary>> {
    let mut finished = Vec::new();
    for Entry { folder, state, .. } in run::list(Path::new(RUNS)) {
        match state {
            State::Finished(summary) => finished.push(*summary),
            State::Damaged(cause) => print::note(format_args!("Left out: {cause}")),
            State::Unfinished { .. } => {
                print::note(format_args!("Left out: {} is not finished", folder.name()));
            }
        }
    }
    if finished.is_empty() {
        refuse!("there is no finished run in ./{RUNS}; name a run's folder, or {START}");
    }
    Ok(run::latest_comparable(&finished))
}

/// The state in a word, the number of finished searches, and the summary.
fn unpack(entry: &Entry) -> (&'static str, Option<usize>, Option<&Summary>) {
    match &entry.state {
        State::Finished(summary) => ("finished", Some(summary.trials.len() + 1), Some(summary)),
        State::Unfinished { finished_searches, is_running } => {
            (if *is_running { "running" } else { "unfinished" }, Some(*finished_searches), None)
        }
        State::Damaged(_) => ("damaged", None, None),
    }
}

fn as_json(entry: &Entry) -> Value {
    let ((state, finished, summary), plan) = (unpack(entry), entry.plan.as_ref());
    json!({
        "run": entry.folder.name(),
        "state": state,
        "method": plan.map(|plan| plan.settings.method.name()),
        "dataset": plan.map(|plan| &plan.dataset),
        "protocol": plan.map(|plan| plan.settings.protocol),
        "task": plan.map(|plan| plan.settings.task),
        "started": plan.map(|plan| &plan.started),
        "command": plan.map(|plan| &plan.command),
        "searches": plan.map(|plan| plan.searches),
        "finished_searches": finished,
        "score": summary.and_then(|summary| summary.score),
    })
}

fn as_row(entry: &Entry) -> [String; 7] {
    let (state, finished, summary) = unpack(entry);
    let Some(plan) = &entry.plan else {
        return [&entry.folder.name(), "", "", "", "", state, ""].map(String::from);
    };
    let score = summary.and_then(|summary| summary.score).map(closing::spread);
    [
        entry.folder.name(),
        plan.settings.method.name().into(),
        plan.dataset.clone(),
        plan.settings.protocol.to_string(),
        format!("{:.16}", plan.started.replace('T', " ")),
        match finished.filter(|_| summary.is_none()) {
            Some(finished) => format!("{state}, {finished} of {}", plan.searches),
            None => state.into(),
        },
        score.map_or(String::new(), |score| format!("{score} {}", plan.settings.scoring().title())),
    ]
}
