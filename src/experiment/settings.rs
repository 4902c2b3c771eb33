//! Everything that decides a run's result, apart from its table.

use serde::{Deserialize, Serialize};

use crate::art::{Params, Rules, Task};
use crate::discover::Discover;
use crate::expr::Grammar;
use crate::function::{Ccf, Fixed, Protocol, Winner};
use crate::random::Seed;
use crate::search::{Gp, Nmcs};
use crate::{Result, refuse};

const MAX_ORDERS: usize = 1000;
const MAX_REPEATS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub enum Method {
    Nmcs { search: Nmcs, grammar: Grammar },
    Gp { search: Gp, grammar: Grammar },
    Discover(Discover),
    Score { ccf: Ccf },
}

impl Method {
    /// The command's name.
    pub fn name(&self) -> &'static str {
        match self {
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub method: Method,
    /// The candidates that each search proposes.
    pub budget: usize,
    pub protocol: Protocol,
    /// `None` is the table's own folds, else ten, or fewer on a small table.
    pub folds: Option<usize>,
    pub repeats: usize,
    /// The presentation orders that a fitness is the mean of.
    pub orders: usize,
    pub seed: u64,
    #[serde(flatten)]
    pub fixed: Fixed,
    pub epochs: usize,
    pub rules: Rules,
    pub task: Task,
}

impl Settings {
    pub const DEFAULT_BUDGET: usize = 10_000;
    pub const DEFAULT_ORDERS: usize = 8;

    /// The defaults: the held-out protocol, the standard rules, and everything tuned.
    pub fn new(method: Method) -> Self {
        let Params { epochs, rules, task, .. } = Params::default();
        Self {
            method,
            budget: Self::DEFAULT_BUDGET,
            protocol: Protocol::default(),
            folds: None,
            repeats: 1,
            orders: Self::DEFAULT_ORDERS,
            seed: 0,
            fixed: Fixed::default(),
            epochs,
            rules,
            task,
        }
    }

    /// The checks that need no table.
    pub fn check(&self) -> Result<()> {
        if self.protocol == Protocol::Published && self.task == Task::Classify {
            refuse!("--task classify needs --protocol held-out: the study only clustered");
        }
        self.fixed.over(self.textbook()).check()?;
        if self.budget == 0 {
            refuse!("--budget must be at least 1");
        }
        Self::check_orders(self.orders)?;
        if !(1..=MAX_REPEATS).contains(&self.repeats) {
            refuse!("--repeats must be from 1 to {MAX_REPEATS}");
        }
        self.method.check()
    }

    pub(crate) fn check_orders(orders: usize) -> Result<()> {
        if !(1..=MAX_ORDERS).contains(&orders) {
            refuse!("--orders must be from 1 to {MAX_ORDERS}");
        }
        Ok(())
    }

    /// The candidates that one search proposes if it is not cut short.
    pub fn evaluations(&self) -> usize {
        if matches!(self.method, Method::Score { .. }) { 1 } else { self.budget }
    }

    /// What to call a candidate's fitness. That of `discover` is more than a score.
    pub fn fitness_name(&self) -> String {
        match self.method {
            Method::Discover(_) => "fitness".into(),
            _ => format!("training {}", self.task.measure()),
        }
    }

    /// The textbook's α and β, with this run's epochs, rules and task.
    pub(super) fn textbook(&self) -> Params {
        Params { epochs: self.epochs, rules: self.rules, task: self.task, ..Params::default() }
    }

    pub(super) fn root_seed(&self) -> Seed {
        Seed(self.seed)
    }
}
