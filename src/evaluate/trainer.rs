//! The network that `fit` builds: the best of a few orders.

use rayon::prelude::*;

use super::cap::MAX_CATEGORIES;
use super::criterion::Criterion;
use super::sample::Sample;
use super::training::{Graded, Training, answer};
use crate::art::{Engine, Network, Order, Params, Stopped, Task, Trained};
use crate::expr::Expr;
use crate::random::Seed;
use crate::{Error, Halt, Result, message};

/// The order in which `fit` presents the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Presentation {
    /// Shuffled afresh for each epoch.
    #[default]
    Shuffled,
    /// As in the table.
    File,
}

#[derive(Clone, Copy)]
pub(crate) struct Trainer<'a> {
    pub expression: &'a Expr,
    pub params: Params,
    pub sample: &'a Sample,
    /// Each row's class; empty without a label column.
    pub known: &'a [Option<u32>],
    /// The number of classes, where they rank clusterings.
    pub classes: Option<usize>,
    /// The network to go on training.
    pub start: Option<&'a Network>,
    pub presentation: Presentation,
    pub orders: usize,
    pub seed: Seed,
    /// The number of categories that the user asked for.
    pub wanted: Option<usize>,
    pub max_categories: usize,
    pub halt: &'a Halt,
}

/// Greater is better: the first number decides, and the second breaks its ties.
pub(super) type Merit = (f64, f64);

impl<'a> Trainer<'a> {
    /// A new network in one shuffled order, with no classes to rank by.
    pub fn new(
        expression: &'a Expr,
        params: Params,
        sample: &'a Sample,
        seed: Seed,
        halt: &'a Halt,
    ) -> Self {
        Self {
            expression,
            params,
            sample,
            known: &[],
            classes: None,
            start: None,
            presentation: Presentation::Shuffled,
            orders: 1,
            seed,
            wanted: None,
            max_categories: MAX_CATEGORIES,
            halt,
        }
    }

    /// The best network of all the orders. With one order it does nothing but train. A ρ that
    /// `was_chosen` is known to keep to the limit in one order only, so the others may drop out.
    pub fn best(&self, rho: f64, was_chosen: bool) -> Result<Trained> {
        if self.orders == 1 {
            let only = self.train(rho, 0, self.max_categories, Criterion::Ungraded)?;
            return Ok(only.ok_or_else(|| self.too_many(rho))?.trained);
        }
        let ranked = (0..self.orders).into_par_iter().filter_map(|order| {
            let ranked = self.ranked(rho, order, self.max_categories).transpose();
            ranked.or_else(|| (!was_chosen).then(|| Err(self.too_many(rho))))
        });
        let best = ranked.try_reduce_with(|a, b| Ok(if b.0 > a.0 { b } else { a }));
        best.unwrap_or_else(|| Err(self.too_many(rho))).map(|(_, trained)| trained)
    }

    /// One order's network, or `None` if it would pass `cap` categories. A classifier should make
    /// few errors, then be small. A clusterer should have the categories asked for, then grade well.
    pub(super) fn ranked(
        &self,
        rho: f64,
        order: usize,
        cap: usize,
    ) -> Result<Option<(Merit, Trained)>> {
        let own_rows = [self.sample.rows()];
        let criterion = match (self.params.task, self.classes) {
            (Task::Classify, _) => Criterion::Predictions(&own_rows, &super::Scoring::Accuracy),
            (Task::Cluster, Some(_)) => Criterion::KnownClasses(self.known),
            (Task::Cluster, None) => Criterion::CalinskiHarabasz,
        };
        Ok(self.train(rho, order, cap, criterion)?.map(|Graded { trained, grade }| {
            let categories = trained.network.len();
            let miss = self.wanted.map_or(0, |wanted| wanted.abs_diff(categories));
            match self.params.task {
                Task::Classify => ((grade, -(categories as f64)), trained),
                Task::Cluster => ((-(miss as f64), grade), trained),
            }
        }))
    }

    fn train(
        &self,
        rho: f64,
        order: usize,
        cap: usize,
        criterion: Criterion,
    ) -> Result<Option<Graded>> {
        if self.halt.is_due() {
            return Err(Error::Interrupted);
        }
        let orders = &[match self.presentation {
            Presentation::File => Order::file(self.sample.count()),
            Presentation::Shuffled => {
                Order::shuffled(self.sample.count(), self.seed.named("fit").at(order))
            }
        }];
        let training = Training { rows: self.sample.rows(), orders, start: self.start, criterion };
        match training.run(&self.engine(rho), cap, self.halt) {
            Ok(mut one) => Ok(one.pop()),
            Err(Stopped::TooManyCategories) => Ok(None),
            Err(Stopped::Halted) => Err(Error::Interrupted),
        }
    }

    /// The training rows for which a classifier predicts the wrong class.
    pub fn errors(&self, network: &Network) -> Result<usize> {
        let Sample { scaled, points, classes, .. } = self.sample;
        let points_of = |rows: &[usize], _: &_| points.as_ref().map(|points| points.select(rows));
        let answers = answer(&self.engine(self.params.rho), network, scaled, points_of, self.halt)?;
        let guesses = answers.labels.iter().map(|&label| network.classes()[label as usize]);
        Ok(guesses.zip(classes).filter(|(guess, class)| guess != *class).count())
    }

    fn engine(&self, rho: f64) -> Engine {
        Engine::new(self.expression, &Params { rho, ..self.params }, self.sample.features())
    }

    fn too_many(&self, rho: f64) -> Error {
        let remedy =
            if rho > 0.0 { message!("lower "[rho]) } else { message!("use another "[ccf]) };
        let limit = self.max_categories;
        Error::input(message!(
            "training at ρ = {rho} passes the limit on categories, {limit}; "
            (remedy) ", or raise " [max_categories]
        ))
    }
}
