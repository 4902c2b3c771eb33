//! One unit of an experiment, from tuning to score.

use std::time::{Duration, Instant};

use super::baselines::Tuner;
use super::pace::TUNING_ENDS;
use super::scoring::{Score, Scorer};
use super::{Baselines, Experiment, Finale, Method, Outcome, Trial, Unit};
use crate::art::Params;
use crate::evaluate::{Judge, Sample};
use crate::expr::Expr;
use crate::function::{Fixed, Function, Origin, Protocol, Space, Winner};
use crate::random::Seed;
use crate::search::Observer;
use crate::search::Searched;
use crate::table::{Fingerprint, Scaler, Table};
use crate::{Error, Halt, Result};

/// A unit's rows and time.
pub(super) struct Stage<'a> {
    pub experiment: &'a Experiment,
    pub seed: Seed,
    /// Only under the published protocol has this seen the held-out rows.
    pub scaler: Scaler,
    pub training: Table,
    /// The rows of the score: the held-out fold, or every fold under the published protocol.
    scored: Vec<Table>,
    pub halt: Halt,
    pub started: Instant,
    pub allowed: Option<Duration>,
}

impl Experiment {
    /// Runs one unit within the time `allowed`, if that is limited. Without a limit the outcome
    /// depends on nothing but the settings, the table and the unit.
    pub fn run(
        &self,
        unit: Unit,
        allowed: Option<Duration>,
        halt: &Halt,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let started = Instant::now();
        let folds = if unit.fold.is_some() { self.rows_by_fold(unit.repeat) } else { Vec::new() };
        let held_out_rows = unit.fold.map_or(Vec::new(), |fold| folds[fold].clone());
        let mut training_rows = self.labelled.clone();
        training_rows.retain(|row| held_out_rows.binary_search(row).is_err());
        let training = self.table.select(&training_rows);
        let (scaler, scored) = match self.settings.protocol {
            Protocol::HeldOut => (Scaler::fit(&training)?, vec![self.table.select(&held_out_rows)]),
            Protocol::Published => {
                let scaler = Scaler::fit(&self.table.select(&self.labelled))?;
                (scaler, folds.iter().map(|rows| self.table.select(rows)).collect())
            }
        };
        let seed = self.settings.root_seed().at(unit.repeat).at(unit.fold.map_or(0, |f| f + 1));
        let halt = halt.until(None);
        let mut stage =
            Stage { experiment: self, seed, scaler, training, scored, halt, started, allowed };
        let origin = self.origin(&stage.training);
        stage.fit_rows_to_time()?;
        let outcome = stage.run(unit, held_out_rows, origin, observer)?;
        // A cancelled search ends like one whose time is up, but must not pass for finished.
        if stage.halt.is_cancelled() { Err(Error::Interrupted) } else { Ok(outcome) }
    }

    fn origin(&self, training: &Table) -> Origin {
        let method = &self.settings.method;
        let mut fingerprints = vec![Fingerprint::of(training)];
        for earlier in method.earlier_winners() {
            fingerprints.extend(earlier.origin.fingerprints.iter().cloned());
        }
        Origin {
            method: method.name().into(),
            dataset: self.table.name.clone(),
            label: self.table.label.as_ref().expect("checked").column.clone(),
            protocol: self.settings.protocol,
            seed: self.settings.seed,
            fingerprints,
        }
    }
}

impl Stage<'_> {
    fn run(
        &self,
        unit: Unit,
        held_out_rows: Vec<usize>,
        origin: Origin,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let settings = &self.experiment.settings;
        let sample = Sample::new(&self.training, &self.scaler, None)?;
        let judge = Judge::new(&sample, settings.task, settings.orders, self.seed.named("orders"));
        let mut tuner = Tuner::new(&judge, settings.textbook(), self.seed.named("tuning"));
        let params = self.search_params(&mut tuner)?;
        let Some(fold) = unit.fold else {
            let deadline =
                self.deadline(self.time_of(|| self.count_categories(&stock_function(params)))?);
            let searched = self.search(&sample, params, deadline, observer)?;
            return Ok(Outcome::Finale(Box::new(Finale {
                categories: self.count_categories(&searched.best.function)?,
                winner: Winner::new(searched.best, origin),
                evaluations: searched.evaluations,
                classes: sample.class_count(),
                training_rows: sample.count(),
                improvements: searched.improvements,
                front: searched.front,
            })));
        };
        let (baselines, scoring_time) = self.baselines(&mut tuner, params)?;
        let Searched { best, evaluations, improvements, .. } =
            self.search(&sample, params, self.deadline(scoring_time), observer)?;
        let score = self.score(&best.function)?;
        let Function { expression, params: Params { rho, alpha, beta, .. }, .. } = best.function;
        Ok(Outcome::Trial(Box::new(Trial {
            repeat: unit.repeat,
            fold,
            nodes: expression.size(),
            expression,
            evaluations,
            rho,
            alpha,
            beta,
            train: best.train,
            score: score.value,
            baselines,
            categories: score.categories,
            training_rows: sample.count(),
            held_out_rows,
            held_out_tables: Vec::new(),
            table_scores: Vec::new(),
            improvements,
        })))
    }

    fn search_params(&self, tuner: &mut Tuner) -> Result<Params> {
        let Experiment { settings, table, labelled, .. } = self.experiment;
        let halt = self.halt_at(TUNING_ENDS[0]);
        if let Method::Score { ccf } = &settings.method
            && let Some(winner) = ccf.winner()
        {
            let fixed = settings.fixed.or(Fixed::all_of(&winner.function.params));
            return Ok(fixed.over(settings.textbook()));
        }
        Ok(match settings.protocol {
            Protocol::HeldOut => tuner.complete(settings.fixed, &halt),
            Protocol::Published => {
                let all_rows = Sample::new(&table.select(labelled), &self.scaler, None)?;
                self.experiment.published_params(&all_rows, &halt)
            }
        })
    }

    /// The baselines' scores, and how long one took.
    fn baselines(&self, tuner: &mut Tuner, params: Params) -> Result<(Baselines<f64>, Duration)> {
        let settings = &self.experiment.settings;
        let (stock, tuned) = match settings.protocol {
            Protocol::Published => (params, None),
            Protocol::HeldOut => {
                let tuned = tuner.complete(Fixed::default(), &self.halt_at(TUNING_ENDS[1]));
                (tuner.stock(settings.fixed, &self.halt_at(TUNING_ENDS[2])), Some(tuned))
            }
        };
        let score = |params| Ok(self.score(&stock_function(params))?.value);
        let tuned = tuned.map(score).transpose()?;
        let started = Instant::now();
        Ok((Baselines { stock: score(stock)?, tuned }, started.elapsed()))
    }

    /// Rows as a function sees them: in its own space if it has one, else in this unit's scaling.
    pub fn sample_for(&self, space: Option<&Space>, table: &Table) -> Result<Sample> {
        match space {
            Some(space) => Sample::new(table, &space.scaler, space.coordinates.as_ref()),
            None => Sample::new(table, &self.scaler, None),
        }
    }

    fn scorer<'a>(&'a self, Function { expression, params, .. }: &'a Function) -> Scorer<'a> {
        Scorer { expr: expression, params, seed: self.seed.named("scoring"), halt: &self.halt }
    }

    fn score(&self, function: &Function) -> Result<Score> {
        let scored =
            self.scored.iter().map(|table| self.sample_for(function.space.as_ref(), table));
        let scored = scored.collect::<Result<Vec<_>>>()?;
        match self.experiment.settings.protocol {
            Protocol::Published => self.scorer(function).published(&scored),
            Protocol::HeldOut => {
                let training = self.sample_for(function.space.as_ref(), &self.training)?;
                self.scorer(function).held_out(&training, &scored[0])
            }
        }
    }

    fn count_categories(&self, function: &Function) -> Result<f64> {
        self.scorer(function).categories(&self.sample_for(function.space.as_ref(), &self.training)?)
    }
}

fn stock_function(params: Params) -> Function {
    Function { expression: Expr::weber(), params, space: None }
}
