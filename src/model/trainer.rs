//! Trains networks on one set of rows, and keeps the best.

use rayon::prelude::*;

use super::predict::answer;
use super::quality::{calinski_harabasz, labelled_ari};
use super::{FitOptions, Presentation};
use crate::art::{Engine, Limits, Network, Order, Params, Stopped, Task, Trained};
use crate::evaluate::Sample;
use crate::expr::Expr;
use crate::random::Seed;
use crate::{Error, Halt, Result};

#[derive(Clone, Copy)]
pub(super) struct Trainer<'a> {
    pub expression: &'a Expr,
    pub params: Params,
    pub options: &'a FitOptions,
    pub sample: &'a Sample,
    /// Each row's class; empty without a label column.
    pub known: &'a [Option<u32>],
    /// The network to go on training.
    pub start: Option<&'a Network>,
    /// The number of classes, where they rank clusterings.
    pub classes: Option<usize>,
    pub orders: usize,
    pub halt: &'a Halt,
}

/// Greater is better: the first number decides, and the second breaks its ties.
pub(super) type Merit = (f64, f64);

impl Trainer<'_> {
    /// The best network of all the orders. With one order it does nothing but train. A ρ that
    /// `was_chosen` is known to keep to the limit in one order only, so the others may drop out.
    pub fn best(&self, rho: f64, was_chosen: bool) -> Result<Trained> {
        let train = |order| self.train(rho, order, self.options.max_categories);
        if self.orders == 1 {
            return train(0)?.ok_or_else(|| self.too_many(rho));
        }
        let judged = (0..self.orders).into_par_iter().filter_map(|order| match train(order) {
            Ok(Some(trained)) => Some(self.merit(&trained).map(|merit| (merit, trained))),
            Ok(None) => (!was_chosen).then(|| Err(self.too_many(rho))),
            Err(error) => Some(Err(error)),
        });
        let best = judged.try_reduce_with(|a, b| Ok(if b.0 > a.0 { b } else { a }));
        best.unwrap_or_else(|| Err(self.too_many(rho))).map(|(_, trained)| trained)
    }

    /// `None` if it would pass `most` categories.
    pub fn train(&self, rho: f64, order: usize, most: usize) -> Result<Option<Trained>> {
        if self.halt.is_due() {
            return Err(Error::Interrupted);
        }
        let engine = self.engine(rho);
        let order = match self.options.order {
            Presentation::File => Order::file(self.sample.count()),
            Presentation::Shuffled => {
                Order::shuffled(self.sample.count(), Seed(self.options.seed).named("fit").at(order))
            }
        };
        let rows = self.sample.rows();
        let limits = Limits { categories: most, halt: self.halt.clone() };
        let trained = match self.start {
            Some(network) => engine.train_further(network.clone(), rows, &order, &limits),
            None => engine.train(rows, &[order], &limits).map(|mut one| one.remove(0)),
        };
        match trained {
            Ok(trained) => Ok(Some(trained)),
            Err(Stopped::TooManyCategories) => Ok(None),
            Err(Stopped::Halted) => Err(Error::Interrupted),
        }
    }

    /// A classifier should make few errors, then be small. A clusterer should have the number of
    /// categories asked for, then score well; a single cluster says nothing, and ranks last.
    pub fn merit(&self, Trained { network, labels, .. }: &Trained) -> Result<Merit> {
        if self.params.task == Task::Classify {
            return Ok((-(self.errors(network)? as f64), -(network.len() as f64)));
        }
        let miss = self.options.categories.map_or(0, |wanted| wanted.abs_diff(network.len()));
        let score = if labels.iter().all(|&label| label == labels[0]) {
            None
        } else if self.classes.is_some() {
            labelled_ari(labels, self.known)
        } else {
            Some(calinski_harabasz(self.sample.rows().points, labels))
        };
        Ok((-(miss as f64), score.unwrap_or(f64::NEG_INFINITY)))
    }

    /// The training rows for which a classifier predicts the wrong class.
    pub fn errors(&self, network: &Network) -> Result<usize> {
        let Sample { scaled, points, classes } = self.sample;
        let points_of = |rows: &[usize], _: &_| points.as_ref().map(|points| points.select(rows));
        let answers = answer(&self.engine(self.params.rho), network, scaled, points_of, self.halt)?;
        let guesses = answers.labels.iter().map(|&label| network.classes()[label as usize]);
        Ok(guesses.zip(classes).filter(|(guess, class)| guess != *class).count())
    }

    fn engine(&self, rho: f64) -> Engine {
        Engine::new(self.expression, &Params { rho, ..self.params }, self.sample.features())
    }

    fn too_many(&self, rho: f64) -> Error {
        let remedy = if rho > 0.0 { "lower --rho" } else { "use another --ccf" };
        Error::input(format!(
            "training at ρ = {rho} passes the limit on categories, {}; {remedy}, or raise \
             --max-categories",
            self.options.max_categories
        ))
    }
}
