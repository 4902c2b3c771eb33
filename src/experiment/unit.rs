//! The rows and the time of one unit on one table, and how a function is scored on them.

use super::dataset::Dataset;
use super::outcome::Unit;
use super::pace::Pace;
use super::scoring::{Score, Scorer};
use super::settings::Settings;
use crate::Result;
use crate::art::{Params, Task};
use crate::evaluate::{RowBudget, Sample, Setup, draw};
use crate::expr::Expr;
use crate::function::{Function, Protocol};
use crate::random::Seed;
use crate::table::{Scaler, Table};

/// The networks that a held-out score is the mean of. Under a budget they have at most so many
/// rows in all.
const SCORED_NETWORKS: usize = 10;
const SCORED_NETWORK_ROWS: usize = 10_000;

pub struct TableUnit<'a> {
    pub settings: &'a Settings,
    pub dataset: &'a Dataset,
    pub pace: &'a Pace,
    pub seed: Seed,
    /// `None` uses every row.
    pub budget: Option<RowBudget>,
    /// The rows that the unit learns from: all that it may see, or the budget's pool.
    pub training: Table,
    /// Only under the published protocol has this seen the held-out rows.
    pub scaler: Scaler,
    /// The training rows, scaled.
    pub sample: Sample,
    /// The numbers of the rows of its fold.
    pub held_out_rows: Vec<usize>,
    /// The rows of the score: the held-out fold, or every fold under the published protocol.
    pub scored: Vec<Table>,
    /// Whether it learns from fewer rows than it may see.
    is_sample: bool,
}

impl<'a> TableUnit<'a> {
    pub fn new(
        settings: &'a Settings,
        dataset: &'a Dataset,
        unit: Unit,
        pace: &'a Pace,
    ) -> Result<Self> {
        let (seed, budget) = (settings.unit_seed(unit), dataset.budget(settings));
        let mut folds =
            unit.fold.map_or(Vec::new(), |_| dataset.rows_by_fold(settings, unit.repeat));
        let held_out_rows = unit.fold.map_or(Vec::new(), |fold| folds[fold].clone());
        let visible = dataset.rows_outside(&held_out_rows);
        let training = dataset.sample(&visible, budget.map(|b| b.pool), seed.named("pool"));
        let (scaler, scored_rows) = match settings.protocol {
            Protocol::HeldOut => {
                folds = vec![held_out_rows.clone()];
                (dataset.scaler(&visible, budget, seed)?, budget.map(|b| b.scored))
            }
            Protocol::Published => {
                let scaler = dataset.scaler(&dataset.labelled, budget, settings.root_seed())?;
                (scaler, budget.map(|b| b.search))
            }
        };
        // Without regard to the classes, so that rare ones do not weigh more in the score.
        let scored = |fold: &Vec<usize>| {
            let drawn =
                draw(fold.len(), |_| 0, scored_rows.unwrap_or(usize::MAX), seed.named("scored"));
            dataset.select(&Vec::from_iter(drawn.into_iter().map(|at| fold[at])))
        };
        let (scored, is_sample) =
            (folds.iter().map(scored).collect(), training.rows() < visible.len());
        let sample = Sample::new(&training, &scaler, None)?;
        Ok(Self {
            settings,
            dataset,
            pace,
            seed,
            budget,
            training,
            scaler,
            sample,
            held_out_rows,
            scored,
            is_sample,
        })
    }

    /// How parameters are tuned on rows of so many features. On samples, it has half of the orders.
    pub fn tuning_setup(&self, seed: Seed, features: usize) -> Setup<'a> {
        let setup = self.settings.setup(seed, self.budget);
        let sampled = |budget: RowBudget| Setup {
            orders: setup.orders.div_ceil(2),
            effort: budget.effort(features),
            ..setup
        };
        self.budget.map_or(setup, sampled)
    }

    /// The stock function on every column.
    pub fn stock_function(&self, params: Params) -> Function {
        Function { max_rows: self.stock_rows(), ..Function::new(Expr::weber(), params) }
    }

    /// The rows that tuned parameters suit. A classifier only gains from more.
    pub fn stock_rows(&self) -> Option<usize> {
        let tuned_on = self.budget.map_or(usize::MAX, |b| b.network).min(self.training.rows());
        self.within_pool((self.settings.task == Task::Cluster).then_some(tuned_on))
    }

    /// A function's `max_rows`. No network can be scored on more rows than the pool has.
    pub fn within_pool(&self, suited: Option<usize>) -> Option<usize> {
        suited.into_iter().chain(self.is_sample.then(|| self.training.rows())).min()
    }

    /// The function's networks on the training rows, with no rows held out.
    pub fn networks(&self, function: &Function) -> Result<Score> {
        self.scorer(function).held_out(&self.training, None)
    }

    /// The function's score by the run's protocol.
    pub fn score(&self, function: &Function) -> Result<Score> {
        match self.settings.protocol {
            Protocol::Published => self.scorer(function).published(&self.scored, &self.scaler),
            Protocol::HeldOut => {
                self.scorer(function).held_out(&self.training, self.scored.first())
            }
        }
    }

    fn scorer<'s>(&'s self, function: &'s Function) -> Scorer<'s> {
        let rows = self.training.rows().min(function.max_rows.unwrap_or(usize::MAX));
        let affordable = self.budget.map_or(usize::MAX, |_| SCORED_NETWORK_ROWS / rows);
        let (orders, seed) = (affordable.clamp(1, SCORED_NETWORKS), self.seed.named("scoring"));
        Scorer { function, scoring: self.settings.scoring(), orders, seed, halt: &self.pace.halt }
    }
}
