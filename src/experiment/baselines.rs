//! The parameters of a trial's search and of its baselines.

use std::time::{Duration, Instant};

use super::outcome::Baselines;
use super::pace::TUNING_ENDS;
use super::scoring::{commonest_class, nearest_centroid};
use super::settings::Method;
use super::study;
use super::unit::TableUnit;
use crate::art::{Params, Task};
use crate::evaluate::{Evaluator, Sample, tune};
use crate::expr::Expr;
use crate::function::{Ccf, Fixed, Function, Protocol, Space};
use crate::random::Seed;
use crate::search::Projection;
use crate::{Halt, Result};

/// Tunes a function on one set of rows, once for each set of fixed parameters.
pub struct Tuner<'a> {
    evaluator: &'a Evaluator<'a>,
    textbook: Params,
    seed: Seed,
    known: Vec<(Expr, Fixed, Params)>,
}

impl<'a> Tuner<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, textbook: Params, seed: Seed) -> Self {
        Self { evaluator, textbook, seed, known: Vec::new() }
    }

    /// `fixed`, with the rest tuned for the stock function.
    pub fn complete(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        self.complete_for(&Expr::weber(), fixed, halt)
    }

    /// `fixed`, with the rest tuned for `expr`.
    pub fn complete_for(&mut self, expr: &Expr, fixed: Fixed, halt: &Halt) -> Params {
        if let Fixed { rho: Some(_), alpha: Some(_), beta: Some(_) } = fixed {
            return fixed.over(self.textbook);
        }
        if let Some(&(.., params)) = self.known.iter().find(|old| (&old.0, old.1) == (expr, fixed))
        {
            return params;
        }
        let params = match tune(self.evaluator, expr, self.textbook, fixed, self.seed, halt) {
            Some(tuned) => tuned.params,
            None => fixed.over(untuned(self.textbook)),
        };
        self.known.push((expr.clone(), fixed, params));
        params
    }

    /// The `stock` baseline: α and β are the user's or the textbook's, and only ρ may be tuned.
    pub fn stock(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        self.complete(fixed.or(Fixed { rho: None, ..Fixed::all_of(&self.textbook) }), halt)
    }
}

/// Middling vigilance, for when there has been no time to tune.
fn untuned(textbook: Params) -> Params {
    Params { rho: 0.5, ..textbook }
}

impl TableUnit<'_> {
    /// What no flag sets is a scored winner's own, or is tuned: for the function that is scored, and
    /// in a search for the stock function.
    pub fn search_params(&self, tuner: &mut Tuner) -> Result<Params> {
        let settings = self.settings;
        let expr = match &settings.method {
            Method::Score { ccf: Ccf::Winner(winner) } => {
                let fixed = settings.fixed.or(Fixed::all_of(&winner.function.params));
                return Ok(fixed.over(settings.textbook()));
            }
            Method::Score { ccf } => ccf.expression().clone(),
            _ => Expr::weber(),
        };
        match settings.protocol {
            Protocol::HeldOut => {
                Ok(tuner.complete_for(&expr, settings.fixed, &self.pace.halt_at(TUNING_ENDS[0])))
            }
            Protocol::Published => self.published_params(&expr),
        }
    }

    /// The published protocol's parameters: the user's, else the study's, else tuned on all folds.
    /// Every unit must get the same, also in another process, so no time limit cuts this short.
    fn published_params(&self, expr: &Expr) -> Result<Params> {
        let Self { settings, dataset, .. } = *self;
        // Not held while tuning: a waiting thread could otherwise block work that it has stolen.
        let known = || dataset.shared_params.lock().expect("no panic holds it");
        if let Some(&params) = known().get(expr) {
            return Ok(params);
        }
        let (seed, pool) = (settings.root_seed().named("tuning"), self.budget.map(|b| b.pool));
        let rows = Sample::new(&dataset.sample(&dataset.labelled, pool, seed), &self.scaler, None)?;
        let fixed = settings.fixed.or(study::parameters_of(&dataset.table).unwrap_or_default());
        let evaluator = Evaluator::new(&rows, self.tuning_setup(seed, rows.features()));
        let halt = &self.pace.halt;
        let params =
            Tuner::new(&evaluator, settings.textbook(), seed).complete_for(expr, fixed, halt);
        if !halt.is_cancelled() {
            known().insert(expr.clone(), params);
        }
        Ok(params)
    }

    /// The stock function's scores, and how long one took.
    pub fn stock_baselines(
        &self,
        tuner: &mut Tuner,
        params: Params,
    ) -> Result<(Baselines<f64>, Duration)> {
        let Self { settings, pace, .. } = *self;
        let (stock, tuned) = match (settings.protocol, &settings.method) {
            (Protocol::Published, Method::Score { ccf: Ccf::Text(_) }) => {
                (self.published_params(&Expr::weber())?, None)
            }
            (Protocol::Published, _) => (params, None),
            (Protocol::HeldOut, _) => {
                let tuned = tuner.complete(Fixed::default(), &pace.halt_at(TUNING_ENDS[1]));
                (tuner.stock(settings.fixed, &pace.halt_at(TUNING_ENDS[2])), Some(tuned))
            }
        };
        let score = |params| Ok(self.score(&self.stock_function(params))?.value);
        let tuned = tuned.map(score).transpose()?;
        let started = Instant::now();
        Ok((Baselines::of_stock(score(stock)?, tuned), started.elapsed()))
    }

    /// Adds those that only the held-out protocol has, given the function that the search chose.
    pub fn add_held_out_baselines(
        &self,
        baselines: &mut Baselines<f64>,
        function: &Function,
        halt: &Halt,
    ) -> Result<()> {
        let (scoring, held_out) = (self.settings.scoring(), &self.scored[0]);
        let mut stock = Function {
            columns: function.columns.clone(),
            ..self.stock_function(self.settings.textbook())
        };
        let on_columns = Sample::of_function(&self.training, &stock, &self.scaler)?;
        baselines.stock_on_columns = baselines.tuned;
        if on_columns.features() < self.sample.features() {
            let evaluator =
                Evaluator::new(&on_columns, self.tuning_setup(self.seed, on_columns.features()));
            stock.params = Tuner::new(&evaluator, stock.params, self.seed.named("tuning"))
                .complete(Fixed::default(), halt);
            baselines.stock_on_columns = Some(self.score(&stock)?.value);
        }
        if self.settings.task == Task::Classify {
            let classes = held_out.label.as_ref().and_then(|label| label.complete());
            let classes = classes.expect("folds have labelled rows");
            baselines.commonest_class =
                Some(commonest_class(&self.sample.classes, &classes, scoring));
        }
        // In the function's coordinates, or in the usual ones where the search could have had some.
        let usual = || {
            let coordinates =
                Projection::DISCRIMINANTS.fit(&self.sample.scaled, &self.sample.classes);
            Space::new(self.scaler.clone(), Some(coordinates))
        };
        let own = function.space.clone().filter(|space| space.coordinates.is_some());
        if let Some(Space { scaler, coordinates, .. }) =
            own.or_else(|| self.settings.parts().coordinates.then(usual))
        {
            let placed = |table| Sample::new(table, &scaler, coordinates.as_ref());
            baselines.nearest_centroid =
                Some(nearest_centroid(&placed(&self.training)?, &placed(held_out)?, scoring));
        }
        Ok(())
    }
}
