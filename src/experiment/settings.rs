//! What a run is asked to do.

use serde::{Deserialize, Serialize};

use super::outcome::Unit;
use crate::art::{Params, Rules, Task};
use crate::discover::Discover;
use crate::evaluate::{CategoryCap, DEFAULT_ORDERS, RowBudget, Scoring, Setup, check_orders};
use crate::expr::Grammar;
use crate::files::FORMAT_VERSION;
use crate::function::{Ccf, Fixed, Protocol, Winner};
use crate::random::Seed;
use crate::search::{Gp, Nmcs, Parts, has_points};
use crate::{Result, refuse};

const MAX_REPEATS: usize = 1000;

/// How a run gets its function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub enum Method {
    /// Nested Monte Carlo search.
    Nmcs {
        /// Its level and size limit.
        search: Nmcs,
        /// The symbols to build from.
        grammar: Grammar,
    },
    /// Genetic programming.
    Gp {
        /// Its population and operators.
        search: Gp,
        /// The symbols to build from.
        grammar: Grammar,
    },
    /// The search for formula, parameters and coordinates together.
    Discover(Discover),
    /// No search.
    Score {
        /// The function to score.
        ccf: Ccf,
    },
}

impl Method {
    /// The command's name, or `random` for NMCS at level 0, which is a method of its own.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Nmcs { search: Nmcs { level: 0, .. }, .. } => "random",
            Self::Nmcs { .. } => "nmcs",
            Self::Gp { .. } => "gp",
            Self::Discover(_) => "discover",
            Self::Score { .. } => "score",
        }
    }

    /// The winners of earlier runs that this one uses.
    pub(super) fn earlier_winners(&self) -> Vec<&Winner> {
        match self {
            Self::Nmcs { .. } | Self::Gp { .. } => Vec::new(),
            Self::Discover(search) => search.starts.iter().filter_map(Ccf::winner).collect(),
            Self::Score { ccf } => ccf.winner().into_iter().collect(),
        }
    }

    /// Whether it scores a winner that merges prototypes, which is taken just as it is.
    fn scores_merged(&self) -> bool {
        matches!(self, Self::Score { ccf: Ccf::Winner(winner) } if winner.function.is_merged())
    }

    fn check(&self) -> Result<()> {
        self.earlier_winners().iter().try_for_each(|winner| winner.function.check())?;
        match self {
            Self::Nmcs { search, grammar } => search.check(grammar),
            Self::Gp { search, grammar } => search.check(grammar),
            Self::Discover(search) => search.check(),
            Self::Score { .. } => Ok(()),
        }
    }
}

/// Everything that decides a run's result, apart from its table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The search.
    pub method: Method,
    /// The parts that it searches. `None` is the [default](Self::parts).
    pub search: Option<Parts>,
    /// What fitnesses and scores are measured in. `None` is the ARI, or accuracy for a classifier.
    pub fitness: Option<Scoring>,
    /// Leaves the winner as the search found it, as the study did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_prune: bool,
    /// The candidates that each search proposes.
    pub budget: usize,
    /// How trials are scored.
    pub protocol: Protocol,
    /// `None` is the table's own folds, else ten, or fewer on a small table.
    pub folds: Option<usize>,
    /// How many times the rows are split into folds.
    pub repeats: usize,
    /// The presentation orders that a fitness is the mean of.
    pub orders: usize,
    /// Decides the folds and every other random choice.
    pub seed: u64,
    /// The parameters that are not tuned.
    #[serde(flatten)]
    pub fixed: Fixed,
    /// The most epochs that a network trains for.
    pub epochs: usize,
    /// The network's rules.
    pub rules: Rules,
    /// Clustering or classifying.
    pub task: Task,
    /// Uses every row of a large table, and not a sample.
    pub all_rows: bool,
    /// Deals rows into folds one by one, even copies. The folds of format 1 were dealt so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub parts_copies: bool,
    /// The format that the run began in.
    pub begun_in_format: u32,
}

impl Settings {
    /// The published study's.
    pub const DEFAULT_BUDGET: usize = 10_000;

    /// The defaults: the held-out protocol, the standard rules, and everything tuned.
    pub fn new(method: Method) -> Self {
        let Params { epochs, rules, task, .. } = Params::default();
        Self {
            method,
            search: None,
            fitness: None,
            no_prune: false,
            budget: Self::DEFAULT_BUDGET,
            protocol: Protocol::default(),
            folds: None,
            repeats: 1,
            orders: DEFAULT_ORDERS,
            seed: 0,
            fixed: Fixed::default(),
            epochs,
            rules,
            task,
            all_rows: false,
            parts_copies: false,
            begun_in_format: FORMAT_VERSION,
        }
    }

    /// The checks that need no table.
    pub fn check(&self) -> Result<()> {
        if self.protocol == Protocol::Published && self.task == Task::Classify {
            refuse!([task = "classify"] " needs " [protocol = "held-out"] ": the study only clustered");
        }
        self.fixed.over(self.textbook()).check()?;
        if self.budget == 0 {
            refuse!([budget] " must be at least 1");
        }
        check_orders(self.orders)?;
        if !(1..=MAX_REPEATS).contains(&self.repeats) {
            refuse!([repeats] " must be from 1 to {MAX_REPEATS}");
        }
        self.scoring().check(self.task)?;
        self.method.check()?;
        if self.task == Task::Classify && self.method.scores_merged() {
            refuse!(
                "this function merges prototypes, so it is scored as a clusterer; leave out "[task]
            );
        }
        self.search.map_or(Ok(()), |parts| self.check_parts(parts))
    }

    fn check_parts(&self, parts: Parts) -> Result<()> {
        let symbols = match &self.method {
            _ if parts == Parts::default() => refuse!([search] " must name a part"),
            Method::Discover(_) => return Ok(()),
            Method::Nmcs { grammar, .. } | Method::Gp { grammar, .. } if parts.formula => {
                grammar.symbols()
            }
            Method::Nmcs { .. } | Method::Gp { .. } => &[],
            Method::Score { .. } if parts.formula => {
                refuse!("score keeps its formula; leave that out of " [search] ", or use nmcs, gp or discover")
            }
            _ if parts != Parts::PARAMETERS && self.method.scores_merged() => {
                refuse!(
                    "this function merges prototypes, so it is scored as it is; leave out "[search]
                )
            }
            Method::Score { ccf } => ccf.expression().nodes(),
        };
        if parts.coordinates && !has_points(symbols) {
            refuse!(
                "only a formula with sqdist or absdist uses coordinates; leave them out of " [search]
                ", or give such a formula or search for one with " [grammar = "extended"]
            );
        }
        Ok(())
    }

    /// The parts that are searched on one table. By default `discover` has all, and `score` the
    /// parameters. `nmcs` and `gp` have all but the coordinates, or under the published protocol
    /// the formula alone.
    pub fn parts(&self) -> Parts {
        self.search.unwrap_or(match (&self.method, self.protocol) {
            (Method::Discover(_), _) => Parts::ALL,
            (Method::Score { .. }, _) => Parts::PARAMETERS,
            (_, Protocol::Published) => Parts::FORMULA,
            (_, Protocol::HeldOut) => Parts { coordinates: false, ..Parts::ALL },
        })
    }

    /// What fitnesses and scores are measured in.
    pub fn scoring(&self) -> &Scoring {
        self.fitness.as_ref().unwrap_or(Scoring::of(self.task))
    }

    /// A run stores its defaults, so that it means the same if they change.
    pub(super) fn with_defaults_named(self) -> Self {
        Self { search: Some(self.parts()), fitness: Some(self.scoring().clone()), ..self }
    }

    /// The candidates that one search proposes if it is not cut short.
    pub fn evaluations(&self) -> usize {
        let is_given =
            matches!(self.method, Method::Score { .. }) && self.parts() == Parts::PARAMETERS;
        if is_given { 1 } else { self.budget }
    }

    /// What to call a candidate's fitness. That of `discover` is more than a score.
    pub fn fitness_name(&self) -> String {
        match self.method {
            Method::Discover(_) => "fitness".into(),
            _ => format!("training {}", self.scoring().title()),
        }
    }

    /// The textbook's α and β, with this run's epochs, rules and task.
    pub(super) fn textbook(&self) -> Params {
        Params { epochs: self.epochs, rules: self.rules, task: self.task, ..Params::default() }
    }

    /// How a unit with this seed measures fitness. On samples, a clusterer's categories are capped.
    pub(super) fn setup(&self, seed: Seed, budget: Option<RowBudget>) -> Setup<'_> {
        let is_capped = budget.is_some() && self.task == Task::Cluster;
        Setup {
            task: self.task,
            scoring: self.fitness.as_ref(),
            orders: self.orders,
            max_rows: budget.map_or(usize::MAX, |budget| budget.search),
            cap: if is_capped { CategoryCap::Search } else { CategoryCap::Rows },
            seed: seed.named("orders"),
            ..Setup::default()
        }
    }

    pub(super) fn unit_seed(&self, Unit { repeat, fold }: Unit) -> Seed {
        self.root_seed().at(repeat).at(fold.map_or(0, |fold| fold + 1))
    }

    pub(super) fn root_seed(&self) -> Seed {
        Seed(self.seed)
    }
}
