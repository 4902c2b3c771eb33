//! One unit of an experiment on one table, from tuning to score.

use std::time::{Duration, Instant};

use super::baselines::Tuner;
use super::dataset::Dataset;
use super::outcome::{Baselines, FinalSearch, Outcome, Trial, Unit};
use super::pace::{Pace, TUNING_ENDS};
use super::scoring::{Score, Scorer, commonest_class, nearest_centroid};
use super::searching::{search_expressions, search_on_samples, with_usable_cap};
use super::settings::{Method, Settings};
use super::study;
use crate::art::{Params, Task};
use crate::discover::{Discover, Problem, default_coordinates, fitted_coordinates, has_points};
use crate::evaluate::{Evaluator, RowBudget, Sample, Setup, draw};
use crate::expr::Expr;
use crate::function::{Ccf, Fixed, Found, Function, Origin, Protocol, Space, Winner};
use crate::model::{FitOptions, Model};
use crate::random::Seed;
use crate::search::{Observer, Searched};
use crate::table::{Fingerprint, Scaler, Table};
use crate::{Result, merge};

/// The networks that a held-out score is the mean of. Under a budget they have at most so many
/// rows in all.
const SCORED_NETWORKS: usize = 10;
const SCORED_NETWORK_ROWS: usize = 10_000;

/// A unit's rows and time.
struct TableUnit<'a> {
    settings: &'a Settings,
    dataset: &'a Dataset,
    pace: &'a Pace,
    seed: Seed,
    /// `None` uses every row.
    budget: Option<RowBudget>,
    /// The rows that the unit learns from: all that it may see, or the budget's pool.
    training: Table,
    /// Whether that is fewer than it may see.
    is_sample: bool,
    /// Only under the published protocol has this seen the held-out rows.
    scaler: Scaler,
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
    let (seed, budget) = (settings.unit_seed(unit), dataset.budget(settings));
    let mut folds = unit.fold.map_or(Vec::new(), |_| dataset.rows_by_fold(settings, unit.repeat));
    let held_out_rows = unit.fold.map_or(Vec::new(), |fold| folds[fold].clone());
    let visible = dataset.rows_outside(&held_out_rows);
    let training = dataset.sample(&visible, budget.map(|b| b.pool), seed.named("pool"));
    let (scaler, scored_rows) = match settings.protocol {
        Protocol::HeldOut => {
            folds = vec![held_out_rows.clone()];
            (dataset.scaler(&visible, budget, seed)?, budget.map(|b| b.scored))
        }
        Protocol::Published => {
            let scaler = dataset.scaler(&dataset.labelled, budget, settings.root_seed())?;
            (scaler, budget.map(|b| b.search))
        }
    };
    // Without regard to the classes, so that rare ones do not weigh more in the score.
    let scored = |fold: &Vec<usize>| {
        let drawn =
            draw(fold.len(), |_| 0, scored_rows.unwrap_or(usize::MAX), seed.named("scored"));
        dataset.select(&Vec::from_iter(drawn.into_iter().map(|at| fold[at])))
    };
    let (scored, is_sample) = (folds.iter().map(scored).collect(), training.rows() < visible.len());
    drop((folds, visible));
    let work =
        TableUnit { settings, dataset, pace, seed, budget, training, is_sample, scaler, scored };
    let sample = Sample::new(&work.training, &work.scaler, None)?;
    let evaluator = Evaluator::new([&sample], settings.tuning_setup(seed, budget));
    let mut tuner = Tuner::new(&evaluator, settings.textbook(), seed.named("tuning"));
    let params = work.search_params(&mut tuner)?;
    let Some(fold) = unit.fold else { return work.final_search(&sample, params, observer) };

    let (mut baselines, scoring_time) = work.stock_baselines(&mut tuner, params)?;
    let Searched { best, evaluations, improvements, .. } =
        work.search(&sample, params, pace.deadline(scoring_time), observer)?;
    let score = work.score(&best.function)?;
    if settings.protocol == Protocol::HeldOut {
        baselines.nearest_centroid = work.nearest_centroid(&sample, &best.function)?;
        baselines.commonest_class = (settings.task == Task::Classify).then(|| {
            let held_out = work.scored[0].label.as_ref().and_then(|label| label.complete());
            commonest_class(&sample.classes, &held_out.expect("folds have labelled rows"))
        });
    }
    let false_alarms = work.false_alarms(&best)?;
    let Function { expression, params: Params { rho, alpha, beta, .. }, merging, .. } =
        best.function;
    Ok(Outcome::Trial(Box::new(Trial {
        repeat: unit.repeat,
        fold,
        nodes: expression.size(),
        expression,
        merging,
        evaluations,
        rho,
        alpha,
        beta,
        train: best.train,
        score: score.value,
        baselines,
        false_alarms,
        categories: score.categories,
        training_rows: sample.count(),
        held_out_rows,
        held_out_tables: Vec::new(),
        table_scores: Vec::new(),
        improvements,
    })))
}

impl TableUnit<'_> {
    fn final_search(
        &self,
        sample: &Sample,
        params: Params,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let networks = |function: &Function| self.scorer(function).held_out(&self.training, None);
        let scoring_time = self.pace.time_of(|| networks(&self.stock_function(params)))?;
        let Searched { best, front, evaluations, improvements } =
            self.search(sample, params, self.pace.deadline(2 * scoring_time), observer)?;
        let (own, stock) = (networks(&best.function)?, self.stock_function(best.function.params));
        let stock = networks(&Function { max_rows: best.function.max_rows, ..stock })?;
        Ok(Outcome::FinalSearch(Box::new(FinalSearch {
            winner: Winner::new(best, self.origin()),
            evaluations,
            training_rows: sample.count(),
            categories: own.categories,
            labels_as_stock: own.behaviour == stock.behaviour,
            classes: sample.class_count(),
            improvements,
            front,
        })))
    }

    /// The share of the held-out rows that a discovered classifier calls novel, once fitted.
    fn false_alarms(&self, found: &Found) -> Result<Option<f64>> {
        let Settings { method, task, protocol, .. } = self.settings;
        let is_wanted = (*task, *protocol) == (Task::Classify, Protocol::HeldOut);
        if !is_wanted || !matches!(method, Method::Discover(_)) {
            return Ok(None);
        }
        let winner = Box::new(Winner::new(found.clone(), Origin::default()));
        let (ccf, halt) = (Some(Ccf::Winner(winner)), &self.pace.halt.until(None));
        // The order has no effect on a classifier's alarm.
        let options = FitOptions { ccf, orders: Some(1), keep_ranges: true, ..Default::default() };
        let model = Model::fit(self.training.clone(), &options, halt)?.model;
        let novel = model.predict(&self.scored[0], halt)?.novel;
        Ok(Some(novel.iter().filter(|&&is_novel| is_novel).count() as f64 / novel.len() as f64))
    }

    fn origin(&self) -> Origin {
        let Self { settings, training, .. } = self;
        let mut fingerprints = vec![Fingerprint::of(&self.dataset.labelled_table())];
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

    /// What no flag sets is a scored winner's own, or is tuned: for the function that is scored, and
    /// in a search for the stock function.
    fn search_params(&self, tuner: &mut Tuner) -> Result<Params> {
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
        let evaluator = Evaluator::new([&rows], settings.tuning_setup(seed, self.budget));
        let halt = &self.pace.halt;
        let params =
            Tuner::new(&evaluator, settings.textbook(), seed).complete_for(expr, fixed, halt);
        if !halt.is_cancelled() {
            known().insert(expr.clone(), params);
        }
        Ok(params)
    }

    fn search(
        &self,
        sample: &Sample,
        params: Params,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let (settings, halt) = (self.settings, &self.pace.halt);
        let (space, own_rows) = match &settings.method {
            Method::Nmcs { grammar, .. } | Method::Gp { grammar, .. } => {
                let coordinates = default_coordinates(grammar, sample);
                (coordinates.is_some().then(|| Space::new(self.scaler.clone(), coordinates)), None)
            }
            Method::Score { ccf: Ccf::Winner(winner) } if winner.function.is_merged() => {
                return self.merging_function(&winner.function, observer);
            }
            Method::Score { ccf: Ccf::Winner(winner) } => {
                (winner.function.space.clone(), Some(winner.function.max_rows))
            }
            Method::Score { .. } => (None, None),
            Method::Discover(search) => return self.discover(search, params, deadline, observer),
        };
        let sample = Sample::in_space(&self.training, space.as_ref(), &self.scaler)?;
        let mut searched = match self.budget {
            Some(budget) => {
                let seed = self.seed;
                search_on_samples(settings, &sample, budget, params, seed, halt, deadline, observer)
            }
            None => {
                let setup = Setup { cap: settings.search_cap(), ..settings.setup(self.seed) };
                let setup = with_usable_cap(setup, settings, &sample, &params, halt);
                let evaluator = Evaluator::new([&sample], setup);
                let seed = self.seed.named("search");
                search_expressions(settings, &evaluator, params, seed, halt, deadline, observer)
            }
        }?;
        let is_given = matches!(settings.method, Method::Score { .. });
        for found in searched.front.iter_mut().chain([&mut searched.best]) {
            found.function.max_rows =
                own_rows.map_or(self.stock_rows(), |own| self.within_pool(own));
            // Without points, a function that was searched for suits any table.
            if is_given || has_points(&found.function.expression) {
                found.function.space.clone_from(&space);
            }
        }
        Ok(searched)
    }

    /// A given function whose categories have several prototypes. Its fitness is their ARI.
    fn merging_function(&self, given: &Function, observer: &mut Observer) -> Result<Searched> {
        let function = Function {
            max_rows: self.within_pool(given.max_rows.or(Some(merge::MAX_ROWS))),
            ..given.clone()
        };
        let train = self.scorer(&function).held_out(&self.training, None)?.value;
        observer(&function.expression, train);
        let best = Found { function, train };
        Ok(Searched {
            front: vec![best.clone()],
            best,
            evaluations: 1,
            improvements: vec![(1, train)],
        })
    }

    fn discover(
        &self,
        search: &Discover,
        params: Params,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let settings = self.settings;
        let scaler = match settings.protocol {
            Protocol::HeldOut => &Scaler::fit(&self.training)?,
            Protocol::Published => &self.scaler,
        };
        let suited = match (settings.task, self.budget) {
            (Task::Classify, _) => None,
            (_, Some(_)) => Some(Winner::DISCOVER_ROWS),
            (_, None) => Some(Winner::DISCOVER_ROWS.max(self.training.rows())),
        };
        let published_batch = self.dataset.published_batch(settings);
        let problem = Problem {
            search,
            sample: &Sample::new(&self.training, scaler, None)?,
            table: &self.training,
            scaler,
            params,
            fixed: settings.fixed,
            batch_rows: search.batch_rows.or(published_batch),
            max_rows: self.within_pool(suited.map(|rows| search.batch_rows.unwrap_or(rows))),
            row_budget: self.budget,
            orders: settings.orders,
            budget: settings.budget,
            seed: self.seed.named("search"),
        };
        search.run(&problem, &self.pace.halt, deadline, observer)
    }

    /// The stock function's scores, and how long one took.
    fn stock_baselines(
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

    /// In the function's coordinates, or in the default ones where the method could have had some.
    fn nearest_centroid(&self, sample: &Sample, function: &Function) -> Result<Option<f64>> {
        let own = function.space.clone().filter(|space| space.coordinates.is_some());
        let coordinates = || match &self.settings.method {
            Method::Nmcs { grammar, .. } | Method::Gp { grammar, .. } => {
                default_coordinates(grammar, sample)
            }
            Method::Discover(_) => Some(fitted_coordinates(sample)),
            Method::Score { .. } => None,
        };
        let default = || Some(Space::new(self.scaler.clone(), Some(coordinates()?)));
        let Some(space) = own.or_else(default) else { return Ok(None) };
        let placed = |table| Sample::in_space(table, Some(&space), &self.scaler);
        let (training, held_out) = (placed(&self.training)?, placed(&self.scored[0])?);
        Ok(Some(nearest_centroid(&training, &held_out, self.settings.task)))
    }

    fn stock_function(&self, params: Params) -> Function {
        Function { max_rows: self.stock_rows(), ..Function::new(Expr::weber(), params) }
    }

    /// The rows that tuned parameters suit. A classifier only gains from more.
    fn stock_rows(&self) -> Option<usize> {
        let tuned_on = self.budget.map_or(usize::MAX, |b| b.network).min(self.training.rows());
        self.within_pool((self.settings.task == Task::Cluster).then_some(tuned_on))
    }

    /// A function's `max_rows`. No network can be scored on more rows than the pool has.
    fn within_pool(&self, suited: Option<usize>) -> Option<usize> {
        let pool = self.is_sample.then(|| self.training.rows());
        suited.into_iter().chain(pool).min()
    }

    fn scorer<'a>(&'a self, function: &'a Function) -> Scorer<'a> {
        let rows = self.training.rows().min(function.max_rows.unwrap_or(usize::MAX));
        let affordable = self.budget.map_or(usize::MAX, |_| SCORED_NETWORK_ROWS / rows);
        let (orders, seed) = (affordable.clamp(1, SCORED_NETWORKS), self.seed.named("scoring"));
        Scorer { function, orders, seed, halt: &self.pace.halt }
    }

    fn score(&self, function: &Function) -> Result<Score> {
        match self.settings.protocol {
            Protocol::Published => self.scorer(function).published(&self.scored, &self.scaler),
            Protocol::HeldOut => {
                self.scorer(function).held_out(&self.training, self.scored.first())
            }
        }
    }
}
