//! A function's score under each protocol.

use rayon::prelude::*;

use super::cap::CategoryCap;
use super::criterion::Criterion;
use super::sample::Sample;
use super::training::{Graded, Training};
use crate::art::{Engine, Order, Params, Stopped};
use crate::expr::Expr;
use crate::random::Seed;
use crate::stats::mean;
use crate::{Error, Halt, Result, refuse};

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
        let criterion = Criterion::Predictions(&[held_out.rows()]);
        self.over_orders(training, HELD_OUT_ORDERS, self.seed, criterion)
    }

    /// The mean number of categories that training makes.
    pub fn categories(&self, training: &Sample) -> Result<f64> {
        Ok(self.over_orders(training, HELD_OUT_ORDERS, self.seed, Criterion::Ungraded)?.categories)
    }

    /// Clusters each fold from scratch, and grades the training labels.
    pub fn published(&self, folds: &[Sample]) -> Result<Score> {
        let score_fold = |(number, fold): (usize, &Sample)| {
            let seed = self.seed.at(number);
            self.over_orders(fold, PUBLISHED_ORDERS, seed, Criterion::TrainingLabels)
        };
        Ok(Score::mean(&folds.iter().enumerate().map(score_fold).collect::<Result<Vec<_>>>()?))
    }

    fn over_orders(
        &self,
        training: &Sample,
        orders: usize,
        seed: Seed,
        criterion: Criterion,
    ) -> Result<Score> {
        let engine = Engine::new(self.expr, self.params, training.features()).labels_only();
        let categories = CategoryCap::Score.of(training.count(), 0);
        let score = |number| {
            let order = [Order::shuffled(training.count(), seed.at(number))];
            let training = Training::new(training.rows(), &order, criterion);
            let Graded { trained, grade } = training.run(&engine, categories, self.halt)?.remove(0);
            Ok(Score { value: grade, categories: trained.network.len() as f64 })
        };
        match (0..orders).into_par_iter().map(score).collect::<Result<Vec<_>, _>>() {
            Ok(scores) => Ok(Score::mean(&scores)),
            Err(Stopped::Halted) => Err(Error::Interrupted),
            Err(Stopped::TooManyCategories) => refuse!(
                (self.expr.to_string()) " makes more than {categories} categories; try a lower "
                [rho] " or another function"
            ),
        }
    }
}

impl Score {
    fn mean(scores: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| mean(&scores.iter().map(field).collect::<Vec<_>>());
        Self { value: of(|score| score.value), categories: of(|score| score.categories) }
    }
}
