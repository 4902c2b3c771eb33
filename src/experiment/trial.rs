//! One unit of an experiment on one table, from tuning to score.

use std::time::{Duration, Instant};

use rand::seq::SliceRandom;

use super::baselines::{Tuner, untuned};
use super::dataset::Dataset;
use super::outcome::{Baselines, FinalSearch, Outcome, Trial, Unit};
use super::pace::{Pace, TUNING_ENDS};
use super::searching::search_expressions;
use super::settings::{Method, Settings};
use super::study;
use crate::Result;
use crate::art::Params;
use crate::discover::{Problem, default_coordinates, has_points};
use crate::evaluate::{CategoryCap, Evaluator, Sample, Score, Scorer};
use crate::expr::Expr;
use crate::function::{Fixed, Function, Origin, Protocol, Space, Winner};
use crate::random::Seed;
use crate::search::{Observer, Searched};
use crate::table::{Fingerprint, Scaler, Table};

/// Under a time limit, a unit's time should cover this many evaluations.
const EVALUATIONS: u32 = 100;
const LEAST_ROWS: usize = 500;

/// A unit's rows and time.
struct TableUnit<'a> {
    settings: &'a Settings,
    dataset: &'a Dataset,
    pace: &'a Pace,
    seed: Seed,
    /// Only under the published protocol has this seen the held-out rows.
    scaler: Scaler,
    training: Table,
    /// The rows of the score: the held-out fold, or every fold under the published protocol.
    scored: Vec<Table>,
}

pub fn run(
    settings: &Settings,
    dataset: &Dataset,
    unit: Unit,
    pace: &Pace,
    observer: &mut Observer,
) -> Result<Outcome> {
    let Dataset { table, labelled, .. } = dataset;
    let folds = unit.fold.map_or(Vec::new(), |_| dataset.rows_by_fold(settings, unit.repeat));
    let held_out_rows = unit.fold.map_or(Vec::new(), |fold| folds[fold].clone());
    let training = dataset.select(&dataset.rows_outside(&held_out_rows));
    let (scaler, scored) = match settings.protocol {
        Protocol::HeldOut => (Scaler::fit(&training)?, vec![table.select(&held_out_rows)]),
        Protocol::Published => {
            let scaler = Scaler::fit(&table.select(labelled))?;
            (scaler, folds.iter().map(|rows| table.select(rows)).collect())
        }
    };
    let (seed, origin) = (settings.unit_seed(unit), origin(settings, &training));
    let mut work = TableUnit { settings, dataset, pace, seed, scaler, training, scored };
    work.fit_rows_to_time()?;
    work.run(unit, held_out_rows, origin, observer)
}

fn origin(settings: &Settings, training: &Table) -> Origin {
    let mut fingerprints = vec![Fingerprint::of(training)];
    for earlier in settings.method.earlier_winners() {
        fingerprints.extend(earlier.origin.fingerprints.iter().cloned());
    }
    Origin {
        method: settings.method.name().into(),
        dataset: training.name.clone(),
        label: training.label.as_ref().expect("checked").column.clone(),
        protocol: settings.protocol,
        seed: settings.seed,
        fingerprints,
    }
}

impl TableUnit<'_> {
    /// Keeps only a random sample of the training rows if evaluations on all would be too slow.
    fn fit_rows_to_time(&mut self) -> Result<()> {
        let Some(allowed) = self.pace.allowed else { return Ok(()) };
        let params = self.settings.fixed.over(untuned(self.settings.textbook()));
        let mut rows: Vec<usize> = (0..self.training.rows()).collect();
        rows.shuffle(&mut self.seed.named("sample").rng());
        let mut affordable = LEAST_ROWS;
        while affordable < rows.len() {
            let more = rows.len().min(2 * affordable);
            let sample = Sample::new(&self.training.select(&rows[..more]), &self.scaler, None)?;
            let evaluator = Evaluator::new([&sample], self.settings.setup(self.seed));
            let halt = self.pace.halt.until(Some(Instant::now() + allowed / EVALUATIONS));
            evaluator.fitness(&Expr::weber(), &params, CategoryCap::Rows, &halt);
            if halt.is_due() {
                self.training = self.training.select(&rows[..affordable]);
                break;
            }
            affordable = more;
        }
        Ok(())
    }

    fn run(
        &self,
        unit: Unit,
        held_out_rows: Vec<usize>,
        origin: Origin,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let settings = self.settings;
        let sample = Sample::new(&self.training, &self.scaler, None)?;
        let evaluator = Evaluator::new([&sample], settings.setup(self.seed));
        let mut tuner = Tuner::new(&evaluator, settings.textbook(), self.seed.named("tuning"));
        let params = self.search_params(&mut tuner)?;
        let Some(fold) = unit.fold else {
            let deadline = self
                .pace
                .deadline(self.pace.time_of(|| self.count_categories(&stock_function(params)))?);
            let searched = self.search(&sample, params, deadline, observer)?;
            return Ok(Outcome::FinalSearch(Box::new(FinalSearch {
                categories: self.count_categories(&searched.best.function)?,
                winner: Winner::new(searched.best, origin),
                evaluations: searched.evaluations,
                labels_as_stock: false,
                classes: sample.class_count(),
                training_rows: sample.count(),
                improvements: searched.improvements,
                front: searched.front,
            })));
        };
        let (baselines, scoring_time) = self.baselines(&mut tuner, params)?;
        let Searched { best, evaluations, improvements, .. } =
            self.search(&sample, params, self.pace.deadline(scoring_time), observer)?;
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
        let settings = self.settings;
        let halt = self.pace.halt_at(TUNING_ENDS[0]);
        if let Method::Score { ccf } = &settings.method
            && let Some(winner) = ccf.winner()
        {
            let fixed = settings.fixed.or(Fixed::all_of(&winner.function.params));
            return Ok(fixed.over(settings.textbook()));
        }
        Ok(match settings.protocol {
            Protocol::HeldOut => tuner.complete(settings.fixed, &halt),
            Protocol::Published => self.published_params(&halt)?,
        })
    }

    /// The published protocol's parameters: the user's, else the study's, else tuned on all rows.
    fn published_params(&self, halt: &crate::Halt) -> Result<Params> {
        let (settings, Dataset { table, labelled, shared_params, .. }) =
            (self.settings, self.dataset);
        // Not held while tuning: a waiting thread could otherwise block work that it has stolen.
        if let Some(known) = *shared_params.lock().expect("no panic holds it") {
            return Ok(known);
        }
        let all_rows = Sample::new(&table.select(labelled), &self.scaler, None)?;
        let fixed = settings.fixed.or(study::parameters_of(table).unwrap_or_default());
        let seed = settings.root_seed().named("tuning");
        let evaluator = Evaluator::new([&all_rows], settings.setup(seed));
        let params = Tuner::new(&evaluator, settings.textbook(), seed).complete(fixed, halt);
        if halt.is_cancelled() {
            return Ok(params);
        }
        Ok(*shared_params.lock().expect("no panic holds it").get_or_insert(params))
    }

    fn search(
        &self,
        sample: &Sample,
        params: Params,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let (settings, halt, seed) = (self.settings, &self.pace.halt, self.seed.named("search"));
        let space = match &settings.method {
            Method::Nmcs { grammar, .. } | Method::Gp { grammar, .. } => {
                let coordinates = default_coordinates(grammar, sample);
                coordinates.is_some().then(|| Space { scaler: self.scaler.clone(), coordinates })
            }
            Method::Score { ccf } => ccf.winner().and_then(|winner| winner.function.space.clone()),
            Method::Discover(search) => {
                let problem = Problem {
                    sample,
                    scaler: &self.scaler,
                    params,
                    fixed: settings.fixed,
                    batch_rows: search.batch_rows.or(self.dataset.published_batch(settings)),
                    orders: settings.orders,
                    budget: settings.budget,
                    seed,
                };
                return search.run(&problem, halt, deadline, observer);
            }
        };
        let sample = self.sample_for(space.as_ref(), &self.training)?;
        let evaluator = Evaluator::new([&sample], settings.setup(self.seed));
        let mut searched =
            search_expressions(settings, &evaluator, params, seed, halt, deadline, observer)?;
        let is_given = matches!(settings.method, Method::Score { .. });
        for found in searched.front.iter_mut().chain([&mut searched.best]) {
            // Without points, a function that was searched for suits any table.
            if is_given || has_points(&found.function.expression) {
                found.function.space.clone_from(&space);
            }
        }
        Ok(searched)
    }

    /// The baselines' scores, and how long one took.
    fn baselines(&self, tuner: &mut Tuner, params: Params) -> Result<(Baselines<f64>, Duration)> {
        let settings = self.settings;
        let (stock, tuned) = match settings.protocol {
            Protocol::Published => (params, None),
            Protocol::HeldOut => {
                let tuned = tuner.complete(Fixed::default(), &self.pace.halt_at(TUNING_ENDS[1]));
                (tuner.stock(settings.fixed, &self.pace.halt_at(TUNING_ENDS[2])), Some(tuned))
            }
        };
        let score = |params| Ok(self.score(&stock_function(params))?.value);
        let tuned = tuned.map(score).transpose()?;
        let started = Instant::now();
        Ok((Baselines::of_stock(score(stock)?, tuned), started.elapsed()))
    }

    /// Rows as a function sees them: in its own space if it has one, else in this unit's scaling.
    fn sample_for(&self, space: Option<&Space>, table: &Table) -> Result<Sample> {
        match space {
            Some(space) => Sample::new(table, &space.scaler, space.coordinates.as_ref()),
            None => Sample::new(table, &self.scaler, None),
        }
    }

    fn scorer<'a>(&'a self, Function { expression, params, .. }: &'a Function) -> Scorer<'a> {
        Scorer { expr: expression, params, seed: self.seed.named("scoring"), halt: &self.pace.halt }
    }

    fn score(&self, function: &Function) -> Result<Score> {
        let scored =
            self.scored.iter().map(|table| self.sample_for(function.space.as_ref(), table));
        let scored = scored.collect::<Result<Vec<_>>>()?;
        match self.settings.protocol {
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
    Function { expression: Expr::weber(), params, space: None, max_rows: None, merging: None }
}
