//! The command line: each command parses its flags, calls the library and prints.

/// Returns an input error. The command line spells its own flags.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(ccf_search::Error::input(format!($($message)*)))
    };
}

mod bound;
mod ccf;
mod closing;
mod compare;
mod completions;
mod datasets;
mod discover;
mod drive;
mod export;
mod fit;
mod flags;
mod gp;
mod inspect;
mod interrupt;
mod launch;
mod margins;
mod nmcs;
mod paths;
mod predict;
mod print;
mod progress;
mod report;
mod reproduce;
mod resume;
mod runs;
mod schema;
mod score;
mod stored;
mod stream;

use std::io::{self, ErrorKind};
use std::process::ExitCode;
use std::time::Instant;

use ccf_search::{Error, Halt, Result};
use clap::{ArgAction, Parser, Subcommand, value_parser};
use log::LevelFilter;

const EXAMPLES: &str = "\
Examples:
  ccf-search nmcs --dataset wine --max-nodes 40
  ccf-search gp --dataset wine
  ccf-search compare
  ccf-search export > winner.json";

/// Finds better category choice functions for Fuzzy ART, on your own tables
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "Process")]
    json: bool,
    /// How many threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, global = true, help_heading = "Process", value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Log to standard error; twice for more
    #[arg(short, long, global = true, help_heading = "Process", action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Search for a choice function, its columns and its parameters, with Nested Monte Carlo Search (NMCS-ED)
    Nmcs(nmcs::Args),
    /// Search for a choice function, its columns and its parameters, with genetic programming
    Gp(gp::Args),
    /// Search for the best network: formula, columns, parameters and coordinates together
    Discover(discover::Args),
    /// Score a given choice function, as a run that can be compared with others
    Score(score::Args),
    /// Test runs against each other, and against their baselines
    Compare(compare::Args),
    /// Print a run's winner, for use elsewhere
    Export(export::Args),
    /// Write one self-contained HTML page about runs, or about a model's categories
    Report(report::Args),
    /// List runs, finished or not, oldest first
    Runs(runs::Args),
    /// Finish an interrupted run
    Resume(resume::Args),
    /// Redo the study of Illetskova et al. (2019), and print its Table 1 beside ours
    Reproduce(reproduce::Args),
    /// Train a clusterer or a classifier on a table
    Fit(fit::Args),
    /// Apply a model to new rows, and write them as CSV with the answers added
    Predict(predict::Args),
    /// Answer CSV rows from standard input as they come, and learn from them if asked
    Stream(stream::Args),
    /// Describe a model's categories, as boxes or by centre and spread, in the table's own units
    Inspect(inspect::Args),
    /// Say how many rows are needed, or what a held-out result guarantees
    Bound(bound::Args),
    /// Ask whether a hyperplane would do: an SVM, MDO and ARTMAP on the same held-out rows
    Margins(margins::Args),
    /// Print the JSON Schema of winner files or model files
    Schema(schema::Args),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Args),
}

impl Command {
    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Nmcs(args) => args.run(context),
            Self::Gp(args) => args.run(context),
            Self::Discover(args) => args.run(context),
            Self::Score(args) => args.run(context),
            Self::Compare(args) => args.run(context),
            Self::Export(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Runs(args) => args.run(context),
            Self::Resume(args) => args.run(context),
            Self::Reproduce(args) => args.run(context),
            Self::Fit(args) => args.run(context),
            Self::Predict(args) => args.run(context),
            Self::Stream(args) => args.run(context),
            Self::Inspect(args) => args.run(context),
            Self::Bound(args) => args.run(context),
            Self::Margins(args) => args.run(context),
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(context),
        }
    }
}

/// What every command is given.
struct Context {
    json: bool,
    threads: Option<usize>,
    /// Cancelled by Ctrl-C or SIGTERM.
    halt: Halt,
    started: Instant,
}

pub fn main() -> ExitCode {
    let started = Instant::now();
    let Cli { command, json, threads, verbose } = Cli::parse();
    let threads = threads.map(usize::from);
    let context = Context { json, threads, halt: Halt::default(), started };
    match prepare(threads, verbose, &context.halt).and_then(|()| command.run(&context)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(Error::Interrupted) => interrupt::exit(),
        Err(error) => {
            print::note_lines(format_args!("error: {}", print::worded(&error)));
            if matches!(error, Error::Input(_)) {
                return ExitCode::from(2);
            }
            print::note_lines(interrupt::advice());
            ExitCode::FAILURE
        }
    }
}

fn prepare(threads: Option<usize>, verbose: u8, halt: &Halt) -> Result<()> {
    if verbose > 0 && log::set_logger(&print::Log).is_ok() {
        log::set_max_level(if verbose == 1 { LevelFilter::Info } else { LevelFilter::Debug });
    }
    if let Some(threads) = threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_global().map_err(io::Error::other).map_err(Error::io("cannot start threads"))?;
    }
    interrupt::watch(halt.clone()).map_err(Error::io("cannot watch for Ctrl-C"))
}
