//! The trace of every candidate.
//!
//! Each search streams to a part of its own in the run's folder, and the parts are joined at the end.
//! So the trace is the same on any number of threads or machines, and after any interruption.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Folder;
use super::folder::{TRACES, unit_name};
use crate::experiment::{Experiment, Outcome, Unit};
use crate::expr::Expr;
use crate::function::Fixed;
use crate::search::Observer;
use crate::{Error, Halt, Result, files};

#[derive(Serialize)]
struct Line<'a> {
    repeat: usize,
    fold: Option<usize>,
    expression: &'a Expr,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<&'a str>,
    #[serde(flatten)]
    params: Option<Fixed>,
    fitness: f64,
}

pub fn part(folder: &Folder, unit: Unit) -> PathBuf {
    folder.file(TRACES).join(unit_name(unit) + ".jsonl")
}

/// Runs `search`, and keeps its part if it finishes. A failure to write cancels `halt`.
pub fn record(
    folder: &Folder,
    experiment: &Experiment,
    unit: Unit,
    halt: &Halt,
    search: impl FnOnce(&mut Observer) -> Result<Outcome>,
) -> Result<Outcome> {
    let path = part(folder, unit);
    let failed = || Error::io(format!("cannot write {}", path.display()));
    let draft = tempfile::Builder::new().make_in(folder.make(TRACES)?, |p| File::create_new(p));
    let mut out = BufWriter::with_capacity(1 << 16, draft.map_err(failed())?);
    let mut written = Ok(());
    let features = &experiment.tables()[0].features;
    let has_params = experiment.settings().search.is_some_and(|parts| parts.parameters);
    let outcome = search(&mut |candidate, fitness| {
        if written.is_ok() {
            let line = Line {
                repeat: unit.repeat,
                fold: unit.fold,
                expression: &candidate.expr,
                columns: candidate.columns.iter().map(|&at| &*features[at as usize].name).collect(),
                params: has_params.then(|| Fixed::all_of(&candidate.params)),
                fitness,
            };
            written = write_line(&mut out, &line).inspect_err(|_| halt.cancel());
        }
    });
    written.map_err(failed())?;
    let outcome = outcome?;
    let keep = || {
        let draft = out.into_inner()?;
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        Ok(outcome)
    };
    keep().map_err(failed())
}

fn write_line(out: &mut impl Write, line: &Line) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

/// Joins the parts into `path`, and deletes them. If any is gone, they have been joined before.
pub fn assemble(folder: &Folder, units: &[Unit], path: &Path) -> Result<()> {
    let parts: Vec<PathBuf> = units.iter().map(|&unit| part(folder, unit)).collect();
    if parts.iter().all(|part| part.exists()) {
        files::write_whole(path, |out| {
            parts.iter().try_for_each(|part| io::copy(&mut File::open(part)?, out).map(drop))
        })?;
    }
    // Parts that cannot be deleted only take up room.
    let _ = fs::remove_dir_all(folder.file(TRACES));
    Ok(())
}
