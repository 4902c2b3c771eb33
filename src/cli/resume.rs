//! `resume`

use std::path::PathBuf;

use ccf_search::Result;
use ccf_search::files::FORMAT_VERSION;
use ccf_search::run::{Folder, Session};

use super::drive::{self, DriveFlags};
use super::{Context, interrupt, print};

const EXAMPLES: &str = "\
A run that had a time limit gets the share of it that falls to its unfinished searches, unless
--time-limit sets another. A finished run's result is shown again.

Examples:
  ccf-search resume runs/wine-nmcs-40
  ccf-search resume runs/big-gp --slurm 4 --sbatch --partition=long";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// As a task of a job array: do only the searches with these numbers
    #[arg(long, hide = true, value_delimiter = ',', conflicts_with = "slurm")]
    searches: Vec<usize>,
    /// As the job after an array: write the results, but do no search
    #[arg(long, hide = true, conflicts_with_all = ["slurm", "searches"])]
    merge: bool,
    #[command(flatten)]
    drive: DriveFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let folder = Folder::new(&self.run);
        let resume = folder.resume_command();
        interrupt::advise(&format!("To go on: {resume}"));
        if !self.searches.is_empty() {
            let session = Session::open_shared(folder)?;
            let mut searches = session.pending()?;
            searches.retain(|number| self.searches.contains(number));
            return drive::search(&session, searches, self.drive.time_limit, context);
        }
        let slurm = self.drive.slurm_request(context)?;
        let session = Session::open(folder)?;
        if self.merge
            && let missing @ 1.. = session.pending()?.len()
        {
            refuse!(
                "{missing} of the searches did not finish; run `{resume}`, with or without --slurm"
            );
        }
        let format = session.plan().settings.begun_in_format;
        if format < FORMAT_VERSION && !session.pending()?.is_empty() {
            print::note(format_args!(
                "The run began in format {format}. It keeps its folds and its finished searches, \
                 and the others are done as the nearest search of this release."
            ));
        }
        if let Some(trace) = session.awaited_trace() {
            print::note(format_args!("The trace will be written to {}.", trace.display()));
        }
        self.drive.complete(session, slurm, context)
    }
}
