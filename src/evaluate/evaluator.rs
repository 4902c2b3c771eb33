//! A function's fitness on one table, in the same orders for all.

use std::borrow::Cow;

use super::Scoring;
use super::budget::draw;
use super::cap::CategoryCap;
use super::criterion::Criterion;
use super::sample::Sample;
use super::training::Training;
use crate::art::{Engine, Order, Params, Rows, Stopped, Task};
use crate::expr::Expr;
use crate::random::Seed;
use crate::stats::mean;
use crate::{Halt, Result, refuse};

/// The fitness of a candidate that makes too many categories.
pub const WORST: f64 = -1.0;
/// The presentation orders that a fitness is the mean of, and that `fit` keeps the best of.
pub const DEFAULT_ORDERS: usize = 8;
const MAX_ORDERS: usize = 1000;

/// A classifier is graded on one of this many parts of the rows, and trains on the rest.
const INNER_FOLDS: usize = 4;

/// How an [`Evaluator`] measures.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    /// Whether networks cluster or classify.
    pub task: Task,
    /// What they are graded by, if not by the task's default.
    pub scoring: Option<&'a Scoring>,
    /// The presentation orders.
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
    pub(super) sample: Cow<'a, Sample>,
    pub(super) setup: Setup<'a>,
    pub(super) orders: Vec<Order>,
    classes: usize,
    /// For a classifier, the rows that each order leaves out: ARTMAP fits its own rows perfectly.
    validation: Vec<Sample>,
}

impl<'a> Evaluator<'a> {
    /// The sample has a class for every row.
    pub fn new(sample: &'a Sample, setup: Setup<'a>) -> Self {
        let (seed, draws) = (setup.seed, setup.orders + 1);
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

    /// The mean over the orders, or `None` if halted. It is the worst if a network passes the cap.
    pub fn fitness(
        &self,
        expr: &Expr,
        params: &Params,
        cap: CategoryCap,
        halt: &Halt,
    ) -> Option<f64> {
        self.fitness_in(&self.engine(expr, params), &self.orders, cap, halt)
    }

    pub(super) fn engine(&self, expr: &Expr, params: &Params) -> Engine {
        Engine::new(expr, params, self.sample.features()).labels_only()
    }

    pub(super) fn categories(&self, cap: CategoryCap) -> usize {
        cap.of(self.rows(), self.classes)
    }

    /// The most that a network trains on.
    pub(super) fn rows(&self) -> usize {
        self.sample.count().min(self.setup.max_rows)
    }

    pub(super) fn fitness_in(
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
}
