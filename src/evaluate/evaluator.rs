//! A function's fitness on the tables of a search.

use std::borrow::Cow;

use super::Scoring;
use super::budget::draw;
use super::cap::CategoryCap;
use super::criterion::Criterion;
use super::sample::Sample;
use super::trainer::Trainer;
use super::training::Training;
use crate::art::{Engine, Order, Params, Rows, Stopped, Task};
use crate::expr::Expr;
use crate::random::Seed;
use crate::stats::mean;
use crate::{Error, Halt, Result, refuse};

/// The fitness of a candidate that makes too many categories.
pub const WORST: f64 = -1.0;
/// The presentation orders that a fitness is the mean of, and that `fit` keeps the best of.
pub const DEFAULT_ORDERS: usize = 8;
const MAX_ORDERS: usize = 1000;

/// A classifier is graded on one of this many parts of the rows, and trains on the rest.
const INNER_FOLDS: usize = 4;

/// Where a function's ρ comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vigilance {
    /// From its parameters.
    Given,
    /// It is chosen on each table as `fit` does without labels, which then only grade the result.
    Unsupervised,
}

/// How an [`Evaluator`] measures.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// Whether networks cluster or classify.
    pub task: Task,
    /// What they are graded by, if not by the task's default.
    pub scoring: Option<&'a Scoring>,
    /// Where ρ comes from.
    pub vigilance: Vigilance,
    /// The presentation orders on each table.
    pub orders: usize,
    /// Of a table with more rows, each network trains on its own sample of this many.
    pub max_rows: usize,
    /// The cap on the categories of a search's candidates.
    pub cap: CategoryCap,
    /// The share of its usual points that tuning tries, above 0 and at most 1.
    pub effort: f64,
    /// Decides the samples, the inner folds and the orders.
    pub seed: Seed,
}

impl<'a> Setup<'a> {
    pub(crate) fn scoring(&self) -> &'a Scoring {
        self.scoring.unwrap_or(Scoring::of(self.task))
    }
}

impl Default for Setup<'_> {
    fn default() -> Self {
        Self {
            task: Task::Cluster,
            scoring: None,
            vigilance: Vigilance::Given,
            orders: DEFAULT_ORDERS,
            max_rows: usize::MAX,
            cap: CategoryCap::Rows,
            effort: 1.0,
            seed: Seed(0),
        }
    }
}

pub(crate) fn check_orders(orders: usize) -> Result<()> {
    if !(1..=MAX_ORDERS).contains(&orders) {
        refuse!([orders] " must be from 1 to {MAX_ORDERS}");
    }
    Ok(())
}

/// Measures every function on the same rows in the same orders.
pub struct Evaluator<'a> {
    pub(super) setup: Setup<'a>,
    pub(super) tables: Vec<TableEvaluator<'a>>,
}

impl<'a> Evaluator<'a> {
    /// Each sample is one table, and has a class for every row.
    pub fn new(samples: impl IntoIterator<Item = &'a Sample>, setup: Setup<'a>) -> Self {
        Self { setup, tables: samples.into_iter().map(|s| TableEvaluator::new(s, setup)).collect() }
    }

    /// The mean over the tables and orders, or `None` if halted. A table on which a network passes
    /// the cap counts as [`WORST`].
    pub fn fitness(
        &self,
        expr: &Expr,
        params: &Params,
        cap: CategoryCap,
        halt: &Halt,
    ) -> Option<f64> {
        let fitness = |table: &TableEvaluator| match table.setup.vigilance {
            Vigilance::Given => {
                table.fitness(&table.engine(expr, params), &table.orders, cap, halt)
            }
            Vigilance::Unsupervised => table.unsupervised_fitness(expr, params, halt),
        };
        Some(mean(&self.tables.iter().map(fitness).collect::<Option<Vec<_>>>()?))
    }

    /// Whether `cap` can stop a network with fewer categories than rows.
    pub(super) fn is_limited_by(&self, cap: CategoryCap) -> bool {
        self.tables.iter().any(|table| table.categories(cap) < table.rows())
    }
}

/// An evaluator's part for one table.
pub(super) struct TableEvaluator<'a> {
    pub sample: Cow<'a, Sample>,
    pub setup: Setup<'a>,
    pub orders: Vec<Order>,
    classes: usize,
    /// For a classifier, the rows that each order leaves out: ARTMAP fits its own rows perfectly.
    validation: Vec<Sample>,
}

impl<'a> TableEvaluator<'a> {
    fn new(sample: &'a Sample, setup: Setup<'a>) -> Self {
        let seed = setup.seed;
        let draws = if setup.vigilance == Vigilance::Given { setup.orders + 1 } else { 1 };
        let sample = sample.at_most(setup.max_rows.saturating_mul(draws), seed.named("sample"));
        let at_most = |rows: Vec<usize>, number: usize| -> Vec<usize> {
            let (class_of, seed) = (|at| sample.classes[rows[at]], seed.named("rows").at(number));
            draw(rows.len(), class_of, setup.max_rows, seed).iter().map(|&at| rows[at]).collect()
        };
        let (mut orders, mut validation) = (Vec::new(), Vec::new());
        for number in 0..setup.orders {
            let mut rows: Vec<usize> = (0..sample.count()).collect();
            if setup.task == Task::Classify {
                let folds = INNER_FOLDS.min(sample.count());
                let is_left_out = sample.inner_fold(number, folds, seed.named("inner folds"));
                let left_out = rows.extract_if(.., |row| is_left_out[*row]);
                validation.push(sample.select(&at_most(left_out.collect(), number)));
            }
            let rows = at_most(rows, number).into_iter().map(|row| row as u32).collect();
            orders.push(Order::of(rows, seed.at(number)).shared());
        }
        Self { classes: sample.class_count(), sample, setup, orders, validation }
    }

    pub fn engine(&self, expr: &Expr, params: &Params) -> Engine {
        Engine::new(expr, params, self.sample.features()).labels_only()
    }

    pub fn categories(&self, cap: CategoryCap) -> usize {
        cap.of(self.rows(), self.classes)
    }

    /// The most that a network trains on.
    fn rows(&self) -> usize {
        self.sample.count().min(self.setup.max_rows)
    }

    pub fn fitness(
        &self,
        engine: &Engine,
        orders: &[Order],
        cap: CategoryCap,
        halt: &Halt,
    ) -> Option<f64> {
        let validation: Vec<Rows> = self.validation.iter().map(Sample::rows).collect();
        let criterion = match self.setup.task {
            Task::Cluster => Criterion::TrainingLabels(self.setup.scoring()),
            Task::Classify => Criterion::Predictions(&validation, self.setup.scoring()),
        };
        let training = Training::new(self.sample.rows(), orders, criterion);
        match training.run(engine, self.categories(cap), halt) {
            Ok(networks) => Some(mean(&Vec::from_iter(networks.iter().map(|one| one.grade)))),
            Err(Stopped::TooManyCategories) => Some(self.setup.scoring().worst()),
            Err(Stopped::Halted) => None,
        }
    }

    pub fn unsupervised_fitness(&self, expr: &Expr, params: &Params, halt: &Halt) -> Option<f64> {
        let trainer = Trainer {
            orders: self.setup.orders,
            max_categories: CategoryCap::Vigilance.of(self.sample.count(), 0),
            ..Trainer::new(expr, *params, &self.sample, self.setup.seed, halt)
        };
        match trainer.choose_rho().and_then(|(rho, _)| trainer.best(rho, true)) {
            Ok(trained) => Some(self.setup.scoring().score(&self.sample.classes, &trained.labels)),
            Err(Error::Interrupted) => None,
            Err(_) => Some(self.setup.scoring().worst()),
        }
    }
}
