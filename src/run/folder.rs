//! The files of a run, and what can be read from them without a lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Summary, checksum, shell_line};
use crate::experiment::{Experiment, Settings, Unit, digest};
use crate::function::Winner;
use crate::table::Table;
use crate::{Error, Result, files, message, refuse};

pub(super) const SETTINGS: &str = "settings.json";
pub(super) const TABLE: &str = "table.bin";
pub(super) const SUMMARY: &str = "summary.json";
pub(super) const WINNER: &str = "winner.json";
pub(super) const UNITS: &str = "trials";
pub(super) const TRACES: &str = "traces";
pub(super) const SLURM: &str = "slurm";
const LOCK: &str = "run.lock";

/// The contents of `settings.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The shell command that repeats the run.
    pub command: String,
    /// In RFC 3339 with nanoseconds, so that the order of the text is the order in time.
    pub started: String,
    /// The name of the table or the suite.
    pub dataset: String,
    /// The names of a suite's tables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
    /// Identifies its contents.
    pub table_digest: String,
    /// The trials and the final search.
    pub searches: usize,
    /// For the whole run.
    pub time_limit: Option<Duration>,
    /// An absolute path.
    pub trace: Option<PathBuf>,
    /// The folder that the trace belongs to, which tells the run from a copy of it.
    pub traced_folder: Option<String>,
    /// All that decides the result.
    pub settings: Settings,
}

impl Plan {
    /// Without a time limit or a trace.
    pub fn new(experiment: &Experiment, command: String) -> Self {
        Self {
            command,
            started: humantime::format_rfc3339_nanos(SystemTime::now()).to_string(),
            dataset: experiment.name().into(),
            tables: experiment.suite_names(),
            table_digest: experiment.digest(),
            searches: experiment.units().len(),
            time_limit: None,
            trace: None,
            traced_folder: None,
            settings: experiment.settings().clone(),
        }
    }
}

/// Where a run is, or will be.
#[derive(Clone, Debug, PartialEq)]
pub struct Folder(PathBuf);

impl Folder {
    /// Touches nothing on the disk.
    pub fn new(path: impl AsRef<Path>) -> Self {
        // Drops a trailing slash, which shells add.
        Self(path.as_ref().components().collect())
    }

    /// Makes an empty folder in `parent`, numbered if the name is taken.
    pub fn fresh(parent: &Path, name: &str) -> Result<Self> {
        let tidy = name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
        let tidy = &tidy[tidy.char_indices().rev().nth(49).map_or(0, |(start, _)| start)..];
        let tidy = tidy.trim_start_matches('-');
        fs::create_dir_all(parent).map_err(|cause| unusable(parent, cause))?;
        let (mut path, mut number) = (parent.join(tidy), 1);
        while let Err(cause) = fs::create_dir(&path) {
            if cause.kind() != ErrorKind::AlreadyExists {
                return Err(unusable(&path, cause));
            }
            number += 1;
            path = parent.join(format!("{tidy}-{number}"));
        }
        Ok(Self(path))
    }

    /// As the user gave it.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path as text.
    pub fn name(&self) -> String {
        self.0.to_string_lossy().into_owned()
    }

    /// Whether a run was started here.
    pub fn holds_run(&self) -> bool {
        self.file(SETTINGS).exists() || self.is_finished()
    }

    /// Whether the run has a summary.
    pub fn is_finished(&self) -> bool {
        self.file(SUMMARY).exists()
    }

    /// Whether a run keeps a file or folder of this name.
    pub fn reserves(name: &Path) -> bool {
        [SETTINGS, TABLE, SUMMARY, WINNER, UNITS, TRACES, SLURM, LOCK]
            .map(Path::new)
            .contains(&name)
    }

    /// The run that would be harmed by writing `path`: a file that is in the run's folder already,
    /// or a name that the run keeps for itself.
    pub fn owning(path: &Path) -> Option<Self> {
        let absolute = std::path::absolute(path).ok()?;
        let real = absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?);
        let is_run = |folder: &Path| {
            folder.join(SETTINGS).exists() && [TABLE, LOCK].iter().any(|n| folder.join(n).exists())
        };
        let owner = |(depth, part): (usize, &Path)| {
            let is_kept =
                Self::reserves(part.file_name()?.as_ref()) || (depth == 0 && part.is_file());
            part.parent().filter(|folder| is_kept && is_run(folder)).map(Self::new)
        };
        real.ancestors().enumerate().find_map(owner)
    }

    /// Refuses a folder that holds anything but the remains of a run that was killed as it began.
    pub fn check_free(&self) -> Result<()> {
        let name = self.name();
        if name.is_empty() {
            refuse!([out] " must name a folder");
        }
        if let Some(run) = Self::owning(&self.0) {
            refuse!("{name} belongs to the run " (run.name()) "; choose another " [out]);
        }
        if self.holds_run() {
            let other_way = match self.is_finished() {
                true => String::new(),
                false => format!(", or finish it with `{}`", self.resume_command()),
            };
            refuse!("{name} already holds a run; choose another " [out] "{other_way}");
        }
        let mut entries = match fs::read_dir(&self.0) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(|cause| unusable(&self.0, cause))?.flatten(),
        };
        let was_claimed = self.file(LOCK).exists();
        let is_ours = |name: &str| {
            name == LOCK
                || name.starts_with(".tmp")
                || (name.starts_with("table") && name.ends_with(".bin"))
        };
        if !entries.all(|entry| was_claimed && is_ours(&entry.file_name().to_string_lossy())) {
            refuse!("{name} is not empty; give " [out] " a new or an empty folder");
        }
        Ok(())
    }

    /// Reads `settings.json`.
    pub fn plan(&self) -> Result<Plan> {
        self.check_holds_run()?;
        checksum::read(&self.file(SETTINGS), SETTINGS, "run")
    }

    /// The run's own copy of its table, or of a suite's tables.
    pub fn tables(&self) -> Result<Vec<Table>> {
        let plan = self.plan()?;
        let tables =
            (0..plan.tables.len().max(1)).map(|number| Table::load(&self.table_file(number)));
        let tables: Vec<Table> = tables.collect::<Result<_>>()?;
        if digest(&tables) != plan.table_digest {
            refuse!("{} holds another run's table; restore it, or start anew", self.name());
        }
        Ok(tables)
    }

    /// The table of a run on one.
    pub fn table(&self) -> Result<Table> {
        Ok(self.tables()?.swap_remove(0))
    }

    pub(super) fn table_file(&self, number: usize) -> PathBuf {
        self.file(&if number == 0 { TABLE.into() } else { format!("table-{number}.bin") })
    }

    /// Reads `summary.json`. Refuses an unfinished or a damaged run.
    pub fn summary(&self) -> Result<Summary> {
        self.check_finished()?;
        let path = self.file(SUMMARY);
        let read = || {
            Summary::from_fields(files::read_json(&path, "summary")?)
                .map_err(|cause| Error::input(format!("{} is damaged: {cause}", path.display())))
        };
        Ok(Summary { run: self.name(), ..read().map_err(|cause| self.repairable(cause))? })
    }

    /// The winner, or with a `size` the function of the front that has so many nodes.
    pub fn winner(&self, size: Option<usize>) -> Result<Winner> {
        let Some(size) = size else {
            self.check_finished()?;
            return Winner::read(&self.file(WINNER)).map_err(|cause| self.repairable(cause));
        };
        let final_search = self.summary()?.final_search;
        final_search.of_size(size).ok_or_else(|| {
            let sizes = final_search.front.iter().map(|found| found.function.expression.size());
            let sizes = sizes.map(|size| size.to_string()).collect::<Vec<_>>().join(", ");
            Error::input(message!(
                "the front of " (self.name()) " has no function of {size} nodes; " [size]
                " can be {sizes}"
            ))
        })
    }

    /// The folder as a command's argument, where a leading `-` would start a flag.
    pub fn argument(&self) -> String {
        let name = self.name();
        shell_line([if name.starts_with('-') { format!("./{name}") } else { name }])
    }

    /// The shell command that finishes the run.
    pub fn resume_command(&self) -> String {
        format!("ccf-search resume {}", self.argument())
    }

    /// The same for every name of the folder, and another for a copy.
    pub(super) fn real_name(&self) -> Option<String> {
        Some(self.0.canonicalize().ok()?.to_string_lossy().into_owned())
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Makes a folder in the run.
    pub(super) fn make(&self, name: &str) -> Result<PathBuf> {
        let path = self.file(name);
        fs::create_dir_all(&path).map_err(Error::io(format!("cannot make {}", path.display())))?;
        Ok(path)
    }

    pub(super) fn unit_file(&self, unit: Unit) -> PathBuf {
        self.file(UNITS).join(unit_name(unit) + ".json")
    }

    pub(super) fn finished_searches(&self) -> usize {
        let entries = fs::read_dir(self.file(UNITS)).into_iter().flatten().flatten();
        entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "json")).count()
    }

    pub(super) fn is_in_use(&self) -> bool {
        let lock = File::options().write(true).open(self.file(LOCK));
        lock.is_ok_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// The lock lasts until the file is dropped or the process ends, however it ends.
    pub(super) fn lock(&self, shared: bool) -> Result<File> {
        fs::create_dir_all(&self.0).map_err(|cause| unusable(&self.0, cause))?;
        let lock = File::options().read(true).append(true).create(true).open(self.file(LOCK));
        let lock = lock.map_err(|cause| unusable(&self.0, cause))?;
        if !acquire(|| if shared { lock.try_lock_shared() } else { lock.try_lock() }) {
            refuse!("{} is in use by another process; wait for it to end, or stop it", self.name());
        }
        Ok(lock)
    }

    fn check_holds_run(&self) -> Result<()> {
        match (self.holds_run(), self.0.exists()) {
            (true, _) => Ok(()),
            (_, true) => refuse!(
                "{} is not a run's folder: it has no {SETTINGS}; `ccf-search runs` lists the runs",
                self.name()
            ),
            _ => refuse!("there is no run {}; `ccf-search runs` lists the runs", self.name()),
        }
    }

    fn check_finished(&self) -> Result<()> {
        self.check_holds_run()?;
        if !self.is_finished() {
            refuse!("{} is not finished; run `{}`", self.name(), self.resume_command());
        }
        Ok(())
    }

    fn repairable(&self, cause: Error) -> Error {
        Error::input(format!("{cause}; `{}` writes it again", self.resume_command()))
    }
}

/// False if another process has the lock. Cluster file systems without locks fail in many ways,
/// such as ENOLCK and error 524. There the work goes on, as whole-file writes keep a run sound.
fn acquire(try_lock: impl Fn() -> Result<(), TryLockError>) -> bool {
    // A few tries, because listing runs holds the lock for an instant.
    for _ in 0..10 {
        if !matches!(try_lock(), Err(TryLockError::WouldBlock)) {
            return true;
        }
        thread::sleep(Duration::from_millis(20));
    }
    false
}

pub(super) fn unit_name(Unit { repeat, fold }: Unit) -> String {
    fold.map_or("final".into(), |fold| format!("repeat-{repeat}-fold-{fold}"))
}

fn unusable(path: &Path, cause: io::Error) -> Error {
    let doing = format!("cannot keep a run in {}", path.display());
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Error::io(doing)(cause),
        _ => Error::input(format!("{doing}: {cause}; use a folder that you can write to")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rival_keeps_a_run_from_starting() {
        // Linux's ENOLCK, ENOSYS, EOPNOTSUPP and ENOTSUPP.
        for code in [37, 38, 95, 524] {
            assert!(acquire(|| Err(TryLockError::Error(io::Error::from_raw_os_error(code)))));
        }
        assert!(!acquire(|| Err(TryLockError::WouldBlock)));
    }
}
