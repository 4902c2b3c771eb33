//! Sees a run through to its end, here or on a cluster.

use std::time::Duration;

use ccf_search::run::slurm::{Request, Submission};
use ccf_search::run::{self, Session, Watch, parse_time_limit, shell_line};
use ccf_search::{Error, Result};
use clap::value_parser;

use super::{Context, closing, interrupt, print, progress};

/// How far past its time limit a run may end without remark.
const SLACK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "Process")]
pub struct DriveFlags {
    /// Wall time for the whole run, such as 90s, 20m or 2h; each search ends with its best so far
    #[arg(long, value_name = "TIME", value_parser = parse_time_limit, allow_hyphen_values = true)]
    pub time_limit: Option<Duration>,
    /// Submit the run to Slurm as an array of N tasks and a merging job, and return at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    slurm: Option<u32>,
    /// Options for sbatch, such as '--partition=long --time=2:00:00'
    #[arg(long, value_name = "OPTIONS", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
}

impl DriveFlags {
    pub fn slurm_request(&self, context: &Context) -> Result<Option<Request>> {
        let Some(tasks) = self.slurm else { return Ok(None) };
        let Some(options) = self.sbatch.iter().map(|o| shlex::split(o)).collect::<Option<Vec<_>>>()
        else {
            refuse!("--sbatch has a quote that is not closed");
        };
        let request = Request {
            program: std::env::current_exe().map_err(Error::io("cannot find this program"))?,
            tasks: tasks as usize,
            threads: context.threads,
            options: options.concat(),
        };
        request.check()?;
        Ok(Some(request))
    }

    /// Does or submits the pending searches, and prints the result.
    pub fn complete(
        &self,
        session: Session,
        slurm: Option<Request>,
        context: &Context,
    ) -> Result<()> {
        let resume = session.folder().resume_command();
        interrupt::advise(&format!("Finished searches are kept. To go on: {resume}"));
        let pending = session.pending()?;
        let time_limit = self.time_limit.or(session.time_for(pending.len()));
        if let Some(request) = slurm.filter(|_| !pending.is_empty()) {
            return self.announce(&request.submit(session, time_limit)?, &resume, context);
        }
        search(&session, pending, time_limit, context)?;
        closing::show(&session.finish()?, context)
    }

    fn announce(&self, submission: &Submission, resume: &str, context: &Context) -> Result<()> {
        if context.json {
            return print::json(submission);
        }
        let Submission { run, array_job, merge_job, cluster, tasks, logs } = submission;
        let place = cluster.as_ref().map_or(String::new(), |name| format!(" --clusters {name}"));
        let mut again = format!("{resume} --slurm {tasks}");
        for options in &self.sbatch {
            again += &format!(" --sbatch {}", shell_line([options]));
        }
        print::line(format_args!(
            "Submitted {run} as job array {array_job} (tasks: {tasks}) and merging job {merge_job}."
        ))?;
        print::table(
            &[],
            [
                ["Follow it", &format!("squeue{place} --jobs {array_job},{merge_job}")],
                ["Logs", logs],
                ["When it has ended", resume],
                ["If a task fails", &again],
            ],
        )
    }
}

/// Does these searches in this process. The time limit counts from the start of the process.
pub fn search(
    session: &Session,
    searches: Vec<usize>,
    time_limit: Option<Duration>,
    context: &Context,
) -> Result<()> {
    let plan = session.plan();
    let name = session.folder().name();
    print::note(format_args!("{name}: {} of {} searches to do", searches.len(), plan.searches));
    let deadline = time_limit.map(|limit| context.started + limit);
    let watch = Watch { halt: context.halt.clone(), deadline, ..Watch::default() };
    let measure = plan.settings.fitness_name();
    progress::show(&watch, Some(&measure), || run::work(&[(session, searches)], &watch))?;
    if time_limit.is_some_and(|limit| context.started.elapsed() > limit + SLACK) {
        print::note(
            "The run is late, because every trial must be scored. Fewer --folds would help.",
        );
    }
    Ok(())
}
