//! The flags of every command that starts a run, and the steps from them to a folder.

use std::path::{self, Path, PathBuf};
use std::str::FromStr;

use ccf_search::art::Params;
use ccf_search::evaluate::{DEFAULT_ORDERS, Scoring};
use ccf_search::experiment::{Method, Settings};
use ccf_search::expr::Grammar;
use ccf_search::function::Protocol;
use ccf_search::run::{Folder, Plan, RUNS, Session, shell_line};
use ccf_search::search::Parts;
use ccf_search::table::{Scaler, list, quote};
use ccf_search::{Error, Result};

use super::datasets::DatasetFlags;
use super::drive::DriveFlags;
use super::flags::{NetworkFlags, TableFlags};
use super::paths::{Kind, check_output};
use super::{Context, print};

/// Flags that say where the work happens and goes, so a command that repeats it leaves them out.
const INCIDENTAL: [&str; 5] = ["--out", "--trace", "--threads", "--slurm", "--sbatch"];

#[derive(clap::Args)]
pub struct SearchFlags {
    /// How many candidates each search proposes
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_BUDGET)]
    pub budget: usize,
    /// The symbols to build from: paper, extended, or a TOML file
    #[arg(long, default_value = "paper")]
    grammar: String,
}

impl SearchFlags {
    pub fn grammar(&self) -> Result<Grammar> {
        Grammar::load(&self.grammar)
    }

    pub fn grammar_path(&self) -> &Path {
        Path::new(&self.grammar)
    }
}

// Taken by the other searches only to say where they belong.
#[derive(clap::Args)]
pub struct DiscoverOnly {
    #[arg(long, hide = true, allow_hyphen_values = true)]
    start: Vec<String>,
    #[arg(long, hide = true)]
    batch_rows: Option<String>,
}

impl DiscoverOnly {
    pub fn check_absent(&self) -> Result<()> {
        let flag = match (&self.start[..], &self.batch_rows) {
            ([], None) => return Ok(()),
            ([], _) => "--batch-rows",
            _ => "--start",
        };
        refuse!("{flag} belongs to `ccf-search discover`; use that command, or leave the flag out")
    }
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct RunFlags {
    #[command(flatten)]
    datasets: DatasetFlags,
    #[command(flatten)]
    network: NetworkFlags,
    /// The parts to search, of formula, columns, parameters and coordinates [default: for nmcs and
    /// gp the first three, or under --protocol published the formula; for discover all; for score
    /// the parameters]
    #[arg(long = "search", value_name = "LIST", value_parser = Parts::from_str, help_heading = "Search")]
    parts: Option<Parts>,
    /// What to maximise and to score by: ari or ami, or for a classifier accuracy or
    /// balanced-accuracy [default: ari, or accuracy]
    #[arg(long, value_name = "NAME", value_parser = Scoring::from_str, help_heading = "Search")]
    fitness: Option<Scoring>,
    /// Keep the columns and subtrees of the winner that add nothing clear
    #[arg(long, help_heading = "Search")]
    no_prune: bool,
    /// How trials are scored; published implies --rules published
    #[arg(long, default_value_t, help_heading = "Experiment")]
    protocol: Protocol,
    /// Trials in each repeat; 0 does only the final search, and gives no score [default: 10, or
    /// fewer on a small table]
    #[arg(long, value_name = "N", help_heading = "Experiment")]
    folds: Option<usize>,
    /// How many times to split the rows into folds
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Experiment")]
    repeats: usize,
    /// How many presentation orders a fitness is the mean of
    #[arg(long, value_name = "N", help_heading = "Experiment")]
    #[arg(default_value_t = DEFAULT_ORDERS)]
    orders: usize,
    /// Use every row of a large table, and not samples. This can take hours
    #[arg(long, help_heading = "Experiment")]
    all_rows: bool,
    /// Decides the folds and every other random choice
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Experiment")]
    seed: u64,
    /// The run's folder, new or empty [default: a new one under ./runs]
    #[arg(long, value_name = "DIR", help_heading = "Process")]
    out: Option<PathBuf>,
    /// Write every candidate to this file when the run ends, one JSON line each
    #[arg(long, value_name = "FILE", help_heading = "Process")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    drive: DriveFlags,
}

impl RunFlags {
    /// With the default budget. A winner's `own` epochs, rules and task hold where no flag is
    /// given, but the published protocol always implies its rules.
    pub fn settings(&self, method: Method, own: Option<Params>) -> Settings {
        let mut defaults = own.unwrap_or_default();
        if self.protocol == Protocol::Published {
            defaults.rules = self.protocol.rules();
        }
        let Params { epochs, rules, task, .. } = self.network.over(defaults);
        let Self { protocol, folds, repeats, orders, all_rows, seed, .. } = *self;
        let (fixed, rest) = (self.network.fixed(), Settings::new(method));
        Settings {
            search: self.parts,
            no_prune: self.no_prune,
            fitness: self.fitness.clone(),
            protocol,
            folds,
            repeats,
            orders,
            all_rows,
            seed,
            fixed,
            epochs,
            rules,
            task,
            ..rest
        }
    }

    /// Checks everything, makes the run and sees it through. `name` follows the table's in the name
    /// of a new folder, and `inputs` are the files that the command reads beside the table.
    pub fn launch(
        self,
        settings: Settings,
        name: &str,
        inputs: &[&Path],
        context: &Context,
    ) -> Result<()> {
        settings.check()?;
        let slurm = self.drive.slurm_request(context)?;
        let out = self.out.as_ref().map(Folder::new);
        out.as_ref().map_or(Ok(()), Folder::check_free)?;
        let trace = self.trace.as_ref().map(|path| self.checked_trace(path, inputs)).transpose()?;
        let experiment = self.datasets.experiment(settings)?;
        let left_out = list(experiment.left_out().iter().map(|column| quote(column)));
        if !left_out.is_empty() {
            print::note(format_args!(
                "Left out {left_out} for the baselines too: the function was fitted to other columns."
            ));
        }
        for table in experiment.tables() {
            Scaler::fit(table)?.wild_cells(table).into_iter().for_each(print::note);
        }
        let time_limit = self.drive.time_limit;
        let plan = Plan { time_limit, trace, ..Plan::new(&experiment, repeating_command()) };
        let folder = match out {
            Some(folder) => folder,
            None => Folder::fresh(Path::new(RUNS), &format!("{}-{name}", plan.dataset))?,
        };
        self.drive.complete(Session::create(folder, plan, experiment)?, slurm, context)
    }

    /// The trace's absolute path, which a run resumed from elsewhere needs.
    fn checked_trace(&self, trace: &Path, inputs: &[&Path]) -> Result<PathBuf> {
        let absolute = |path| path::absolute(path).map_err(Error::io("cannot place the trace"));
        let (path, out) = (absolute(trace)?, self.out.as_deref().map(absolute).transpose()?);
        match out.as_deref() {
            Some(out) if out.starts_with(&path) => refuse!("--trace must not be the run's folder"),
            // The folder may not be there yet, and will be empty.
            Some(out) if path.parent() == Some(out) => {
                if path.file_name().is_some_and(|name| Folder::reserves(Path::new(name))) {
                    refuse!("the run itself writes {}; give --trace another name", trace.display());
                }
            }
            _ => {
                let tables = self.datasets.tables()?;
                let tables = tables.iter().filter_map(TableFlags::path);
                check_output(trace, Kind::Trace, inputs.iter().copied().chain(tables))?;
            }
        }
        Ok(path)
    }
}

fn repeating_command() -> String {
    let mut given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words = vec!["ccf-search".to_owned()];
    while let Some(word) = given.next() {
        let (flag, value) = word.split_once('=').map_or((&*word, None), |(f, v)| (f, Some(v)));
        if INCIDENTAL.contains(&flag) {
            if value.is_none() {
                given.next();
            }
        } else if !["--json", "--verbose", "-v", "-vv"].contains(&flag) {
            words.push(word);
        }
    }
    shell_line(words)
}
