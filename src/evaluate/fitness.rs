//! How good a function is on a trial's training rows.

use super::{Sample, stratified};
use crate::Halt;
use crate::art::{Engine, Limits, Order, Params, Stopped, Task};
use crate::expr::Expr;
use crate::random::Seed;
use crate::stats::mean;

/// The fitness of a candidate that makes too many categories.
pub const WORST: f64 = -1.0;

/// A classifier is judged on one of this many parts of the rows, and trains on the rest.
const INNER_FOLDS: usize = 4;

/// Scores every function on the same rows in the same orders.
pub struct Judge<'a> {
    sample: &'a Sample,
    orders: Vec<Order>,
    /// For a classifier, the rows that each order leaves out: ARTMAP fits its own rows perfectly.
    left_out: Vec<Sample>,
}

impl<'a> Judge<'a> {
    pub fn new(sample: &'a Sample, task: Task, orders: usize, seed: Seed) -> Self {
        let mut judge = Self { sample, orders: Vec::new(), left_out: Vec::new() };
        for number in 0..orders {
            let mut rows: Vec<usize> = (0..sample.count()).collect();
            if task == Task::Classify {
                let folds = INNER_FOLDS.min(sample.count());
                let seed = seed.named("inner folds").at(number / folds);
                let fold_of = stratified(&sample.classes, folds, seed);
                let left_out = rows.extract_if(.., |row| fold_of[*row] as usize == number % folds);
                judge.left_out.push(sample.select(&left_out.collect::<Vec<_>>()));
            }
            let rows = rows.into_iter().map(|row| row as u32).collect();
            judge.orders.push(Order::of(rows, seed.at(number)).shared());
        }
        judge
    }

    pub fn sample(&self) -> &Sample {
        self.sample
    }

    pub(crate) fn orders(&self) -> &[Order] {
        &self.orders
    }

    pub fn engine(&self, expr: &Expr, params: &Params) -> Engine {
        Engine::new(expr, params, self.sample.features()).labels_only()
    }

    /// The mean over the orders, [`WORST`] past `categories`, or `None` if halted.
    pub fn fitness(&self, engine: &Engine, categories: usize, halt: &Halt) -> Option<f64> {
        self.fitness_in(&self.orders, engine, categories, halt)
    }

    pub(crate) fn fitness_in(
        &self,
        orders: &[Order],
        engine: &Engine,
        categories: usize,
        halt: &Halt,
    ) -> Option<f64> {
        let limits = Limits { categories, halt: halt.clone() };
        let networks = match engine.train(self.sample.rows(), orders, &limits) {
            Ok(networks) => networks,
            Err(Stopped::TooManyCategories) => return Some(WORST),
            Err(Stopped::Halted) => return None,
        };
        let task = engine.params().task;
        let mut scores = Vec::with_capacity(orders.len());
        for (number, trained) in networks.iter().enumerate() {
            scores.push(match self.left_out.get(number) {
                None => self.sample.grade(task, &trained.network, &trained.labels),
                Some(rows) => {
                    let answers = engine.predict(&trained.network, rows.rows(), halt).ok()?;
                    rows.grade(task, &trained.network, &answers.labels)
                }
            });
        }
        Some(mean(&scores))
    }
}
