//! A function's score under each protocol.

use rayon::prelude::*;

use crate::art::{Engine, Limits, Order, Params, Stopped, Trained};
use crate::evaluate::{MAX_CATEGORIES, Sample};
use crate::expr::Expr;
use crate::random::Seed;
use crate::stats::mean;
use crate::{Error, Halt, Result};

const HELD_OUT_ORDERS: usize = 10;
const PUBLISHED_ORDERS: usize = 100;

#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub value: f64,
    /// The mean number of categories in the networks that were scored.
    pub categories: f64,
}

pub struct Scorer<'a> {
    pub expr: &'a Expr,
    pub params: &'a Params,
    pub seed: Seed,
    /// Without a deadline: every trial must get its score.
    pub halt: &'a Halt,
}

impl Scorer<'_> {
    /// Trains on `training` in fresh orders, and grades each network's predictions for `held_out`.
    pub fn held_out(&self, training: &Sample, held_out: &Sample) -> Result<Score> {
        self.over_orders(training, HELD_OUT_ORDERS, self.seed, |engine, trained| {
            let answers = engine.predict(&trained.network, held_out.rows(), self.halt)?;
            Ok(held_out.grade(self.params.task, &trained.network, &answers.labels))
        })
    }

    /// The mean number of categories that training makes.
    pub fn categories(&self, training: &Sample) -> Result<f64> {
        Ok(self.over_orders(training, HELD_OUT_ORDERS, self.seed, |_, _| Ok(0.0))?.categories)
    }

    /// Clusters each fold from scratch, and grades the training labels.
    pub fn published(&self, folds: &[Sample]) -> Result<Score> {
        let score_fold = |(number, fold): (usize, &Sample)| {
            self.over_orders(fold, PUBLISHED_ORDERS, self.seed.at(number), |_, trained| {
                Ok(fold.grade(self.params.task, &trained.network, &trained.labels))
            })
        };
        Ok(Score::mean(&folds.iter().enumerate().map(score_fold).collect::<Result<Vec<_>>>()?))
    }

    fn over_orders(
        &self,
        training: &Sample,
        orders: usize,
        seed: Seed,
        grade: impl Fn(&Engine, &Trained) -> Result<f64, Stopped> + Sync,
    ) -> Result<Score> {
        let engine = Engine::new(self.expr, self.params, training.features()).labels_only();
        let categories = MAX_CATEGORIES.max(training.count());
        let limits = Limits { categories, halt: self.halt.clone() };
        let score = |number| {
            let order = Order::shuffled(training.count(), seed.at(number));
            let trained = engine.train(training.rows(), &[order], &limits)?.remove(0);
            Ok(Score { value: grade(&engine, &trained)?, categories: trained.network.len() as f64 })
        };
        match (0..orders).into_par_iter().map(score).collect::<Result<Vec<_>, _>>() {
            Ok(scores) => Ok(Score::mean(&scores)),
            Err(Stopped::Halted) => Err(Error::Interrupted),
            Err(Stopped::TooManyCategories) => Err(Error::input(format!(
                "{} makes more than {categories} categories; try a lower --rho or another function",
                self.expr
            ))),
        }
    }
}

impl Score {
    fn mean(scores: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| mean(&scores.iter().map(field).collect::<Vec<_>>());
        Self { value: of(|score| score.value), categories: of(|score| score.categories) }
    }
}
