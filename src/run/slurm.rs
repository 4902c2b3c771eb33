//! Submits a run's pending searches as a Slurm job array, with a job that merges them.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, io};

use serde::Serialize;

use super::folder::SLURM;
use super::{Folder, Session, shell_line};
use crate::{Error, Result, files, refuse};

/// How to submit a run.
pub struct Request {
    /// The `ccf-search` binary, at a path that the nodes share.
    pub program: PathBuf,
    /// The size of the array.
    pub tasks: usize,
    /// For each task. `None` uses the processors that Slurm gives it.
    pub threads: Option<usize>,
    /// Given to `sbatch` for both jobs.
    pub options: Vec<String>,
}

/// The jobs that were queued.
#[derive(Debug, Serialize)]
pub struct Submission {
    /// The run's folder.
    pub run: String,
    /// The id of the array of searches.
    pub array_job: String,
    /// The id of the job that writes the results.
    pub merge_job: String,
    /// The cluster that Slurm chose, where it had a choice.
    pub cluster: Option<String>,
    /// No more than there are searches to do.
    pub tasks: usize,
    /// The folder of the jobs' scripts and logs.
    pub logs: String,
}

impl Request {
    /// What can be checked before there is a run.
    pub fn check(&self) -> Result<()> {
        let is_ours = |option: &&String| {
            ["--array", "-a", "--wrap"].iter().any(|ours| option.starts_with(ours))
        };
        if let Some(option) = self.options.iter().find(is_ours) {
            refuse!([slurm] " sets the array and the script itself, so leave {option} out");
        }
        let folders = env::var_os("PATH").unwrap_or_default();
        if !env::split_paths(&folders).any(|folder| folder.join("sbatch").is_file()) {
            refuse!([slurm] " needs `sbatch`, which is not on the PATH; run this on a login node");
        }
        Ok(())
    }

    /// `time_limit` holds for each task from its own start, since no one knows the wait in the queue.
    pub fn submit(&self, session: Session, time_limit: Option<Duration>) -> Result<Submission> {
        let (folder, pending) = (session.folder().clone(), session.pending()?);
        // The first task may start before this process ends.
        drop(session);
        let tasks = self.tasks.min(pending.len());
        let logs = folder.make(SLURM)?;
        let script = self.script(&folder, &self.task_lines(&pending, tasks, time_limit))?;
        let array = format!("--array=0-{}", tasks - 1);
        let (array_job, cluster) = self.sbatch(&logs, "task", "%A_%a", &script, &[array])?;
        let script = self.script(&folder, "set -- --merge")?;
        // Not `afterok`: after a failed task that job would wait for ever, and say nothing.
        let mut required = vec![format!("--dependency=afterany:{array_job}")];
        // A job's id means something only on its own cluster.
        required.extend(cluster.iter().map(|name| format!("--clusters={name}")));
        let (merge_job, _) =
            self.sbatch(&logs, "merge", "%j", &script, &required).map_err(|cause| {
                let doing =
                    format!("job {array_job} was submitted, but not the job that merges it");
                Error::io(doing)(io::Error::other(cause))
            })?;
        let logs = logs.to_string_lossy().into_owned();
        Ok(Submission { run: folder.name(), array_job, merge_job, cluster, tasks, logs })
    }

    /// Deals the searches out to the tasks.
    fn task_lines(&self, pending: &[usize], tasks: usize, time_limit: Option<Duration>) -> String {
        let mut lines = String::from("case $SLURM_ARRAY_TASK_ID in\n");
        for task in 0..tasks {
            let numbers = pending.iter().skip(task).step_by(tasks).map(usize::to_string);
            lines += &format!("  {task}) searches={} ;;\n", numbers.collect::<Vec<_>>().join(","));
        }
        let granted = || "\"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"".into();
        let threads = self.threads.map_or_else(granted, |threads| threads.to_string());
        lines += &format!("esac\nset -- --searches \"$searches\" --threads {threads}");
        if let Some(limit) = time_limit {
            lines += &format!(" --time-limit {}ms", limit.as_millis().max(1));
        }
        lines
    }

    /// `lines` set the arguments of `resume`. With `exec`, Slurm's SIGTERM reaches the program.
    fn script(&self, folder: &Folder, lines: &str) -> Result<String> {
        let here = env::current_dir().map_err(Error::io("cannot find the current folder"))?;
        let [here, program] = [&here, &self.program].map(|p| shell_line([p.to_string_lossy()]));
        let run = folder.argument();
        Ok(format!("#!/bin/sh\nset -eu\ncd {here}\n{lines}\nexec {program} resume {run} \"$@\"\n"))
    }

    /// Returns the job's id and its cluster. Later options win: our defaults, then the user's, then
    /// `required`.
    fn sbatch(
        &self,
        logs: &Path,
        role: &str,
        log_id: &str,
        script: &str,
        required: &[String],
    ) -> Result<(String, Option<String>)> {
        let failed = || Error::io("cannot submit the job");
        let logs = path::absolute(logs).map_err(failed())?;
        let script_file = logs.join(format!("{role}.sh"));
        files::write_whole(&script_file, |out| out.write_all(script.as_bytes()))?;
        let mut sbatch = Command::new("sbatch");
        sbatch.arg(format!("--job-name=ccf-search-{role}"));
        sbatch.arg(format!("--output={}", log_pattern(&logs, role, log_id)));
        // A task that is pre-empted and starts again keeps its earlier log.
        sbatch.arg("--open-mode=append");
        sbatch.args(self.threads.map(|threads| format!("--cpus-per-task={threads}")));
        sbatch.args(self.options.iter().filter_map(|option| without_quiet(option)));
        sbatch.arg("--parsable").args(required).arg(script_file);
        let output = sbatch.stdin(Stdio::null()).output().map_err(failed())?;
        let [answer, complaint] =
            [&output.stdout, &output.stderr].map(|b| String::from_utf8_lossy(b));
        let said = format!("{complaint}{answer}");
        if !output.status.success() {
            return Err(failed()(io::Error::other(said.trim())));
        }
        // A site's wrapper may print other lines too.
        answer.lines().rev().find_map(job_of).ok_or_else(|| {
            let doing = "sbatch gave no job id, so see with `squeue` whether the job is queued";
            Error::io(doing)(io::Error::other(format!("it printed {:?}", said.trim())))
        })
    }
}

/// `--parsable` prints "ID" or "ID;CLUSTER".
fn job_of(line: &str) -> Option<(String, Option<String>)> {
    let mut parts = line.trim().split(';');
    let id = parts.next().filter(|id| id.parse::<u64>().is_ok())?;
    Some((id.into(), parts.next().filter(|name| !name.is_empty()).map(Into::into)))
}

/// An option without `--quiet` in any spelling, which would keep the job's id from us. Nothing
/// else that `sbatch` prints is shown, so it is as quiet as before.
fn without_quiet(option: &str) -> Option<String> {
    /// The short options that take no value, and so can share one dash.
    const SWITCHES: &str = "HOQsvW";
    if option.starts_with("--qu") && "--quiet".starts_with(option) {
        return None;
    }
    let Some(letters) = option.strip_prefix('-') else { return Some(option.into()) };
    let rest = letters.trim_start_matches(|letter| SWITCHES.contains(letter));
    let kept = letters[..letters.len() - rest.len()].replace('Q', "") + rest;
    (!kept.is_empty() || letters.is_empty()).then(|| format!("-{kept}"))
}

/// A backslash anywhere turns off `sbatch`'s `%` symbols, so then the tasks share one log.
fn log_pattern(folder: &Path, role: &str, id: &str) -> String {
    let folder = folder.to_string_lossy();
    if folder.contains('\\') {
        format!("{}/{role}.log", folder.replace('\\', r"\\"))
    } else {
        format!("{}/{role}-{id}.log", folder.replace('%', "%%"))
    }
}
