//! The published study, done again: its runs, its table and its claims.

mod claims;
mod paper;
mod rows;

use std::path::{Path, PathBuf};

pub use claims::{Claim, claims};
pub use rows::{ResultRow, rows};

use crate::experiment::{Experiment, Method, Settings, study_parameters};
use crate::expr::Grammar;
use crate::function::Protocol;
use crate::run::{Folder, Plan, Session, shell_line};
use crate::search::{Gp, Nmcs, Parts};
use crate::table::{self, LabelNeed, ReadOptions, Reading};
use crate::{Error, Result, message, refuse};

const DATASETS: [&str; 3] = ["iris", "wine", "glass"];
/// The stock function's approach.
pub const BASELINE: &str = "baseline";
/// Genetic programming's.
pub const GP: &str = "gp";
const NMCS: [&str; 3] = ["nmcs-16", "nmcs-40", "nmcs-100"];
const NMCS_NODES: [usize; 3] = [16, 40, 100];
/// The two controls of the held-out protocol.
pub const RANDOM: &str = "random-40";
/// Plain tuning, the second of them.
pub const TUNED: &str = "tuned";

/// What `reproduce` is asked to do.
pub struct Study {
    /// How trials are scored.
    pub protocol: Protocol,
    /// A folder with `iris.csv`, `wine.csv` and `glass.csv`, each with a `fold` column.
    pub tables: Option<PathBuf>,
    /// The candidates of each search.
    pub budget: usize,
    /// Decides every random choice.
    pub seed: u64,
}

/// One run of the study.
pub struct Arm {
    /// The table's name.
    pub dataset: &'static str,
    /// Such as "gp" or "nmcs-40".
    pub approach: &'static str,
    command: String,
    experiment: Experiment,
}

impl Study {
    /// Reads the tables, tells `on_reading` of each, and checks every run. Nothing is written.
    pub fn arms(&self, mut on_reading: impl FnMut(Reading)) -> Result<Vec<Arm>> {
        let mut arms = Vec::new();
        for dataset in DATASETS {
            let file = self.tables.as_ref().map(|folder| folder.join(format!("{dataset}.csv")));
            let source = file.map_or(dataset.into(), |file| file.to_string_lossy().into_owned());
            let fold_column = self.tables.as_ref().map(|_| "fold".into());
            let options =
                ReadOptions { fold_column, need: LabelNeed::Required, ..Default::default() };
            let (table, reading) = table::read(&source, &options).map_err(|cause| {
                Error::input(message!(
                    (cause) "\n" [tables] " needs a folder with iris.csv, wine.csv and glass.csv, each \
                     with a column named fold."
                ))
            })?;
            on_reading(reading);
            for (approach, invocation, method) in self.methods() {
                let settings = Settings {
                    search: Some(Parts::FORMULA),
                    no_prune: true,
                    budget: self.budget,
                    protocol: self.protocol,
                    seed: self.seed,
                    fixed: study_parameters(dataset).expect("the study has this table"),
                    rules: self.protocol.rules(),
                    all_rows: true,
                    ..Settings::new(method)
                };
                let command = self.command(&invocation, &source, &settings);
                let experiment = Experiment::new(settings, table.clone())?;
                arms.push(Arm { dataset, approach, command, experiment });
            }
        }
        Ok(arms)
    }

    /// Each approach, with its command and flags.
    fn methods(&self) -> Vec<(&'static str, String, Method)> {
        let nmcs = |approach, search: Nmcs| {
            let words = format!("nmcs --max-nodes {} --level {}", search.max_nodes, search.level);
            (approach, words, Method::Nmcs { search, grammar: Grammar::paper() })
        };
        let gp = Method::Gp { search: Gp::default(), grammar: Grammar::paper() };
        let mut methods = vec![(GP, GP.into(), gp)];
        for (approach, max_nodes) in NMCS.into_iter().zip(NMCS_NODES) {
            methods.push(nmcs(approach, Nmcs { max_nodes, ..Nmcs::default() }));
        }
        if self.protocol == Protocol::HeldOut {
            methods.push(nmcs(RANDOM, Nmcs { level: 0, max_nodes: 40 }));
        }
        methods
    }

    fn command(&self, invocation: &str, source: &str, settings: &Settings) -> String {
        let Self { protocol, budget, seed, .. } = self;
        let folds = if self.tables.is_some() { " --fold-column fold" } else { "" };
        let params = settings.fixed.over(Default::default());
        format!(
            "ccf-search {invocation} --dataset {}{folds} --protocol {protocol} --budget {budget} \
             --search formula --no-prune --all-rows --seed {seed} --rho {} --alpha {} --beta {}",
            shell_line([source]),
            params.rho,
            params.alpha,
            params.beta
        )
    }
}

impl Arm {
    /// Starts the run in the study's folder, or takes up the same run if it is already there.
    pub fn open(self, study: &Path) -> Result<Session> {
        let folder = Folder::new(study.join(format!("{}-{}", self.dataset, self.approach)));
        if !folder.holds_run() {
            let plan = Plan::new(&self.experiment, self.command);
            return Session::create(folder, plan, self.experiment);
        }
        let session = Session::open(folder)?;
        let [found, wanted] = [session.experiment(), &self.experiment].map(|experiment| {
            let settings = Settings {
                begun_in_format: 0,
                all_rows: true,
                parts_copies: false,
                ..experiment.settings().clone()
            };
            (settings, experiment.digest(), &experiment.tables()[0].folds)
        });
        if found != wanted {
            refuse!(
                (session.folder().name()) " holds a run with other settings or rows; choose another " [out]
            );
        }
        Ok(session)
    }
}
