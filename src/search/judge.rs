//! Measures any candidate, in numbered rounds that are the same for all.
//!
//! A clusterer is graded on the labels that it gives its own rows. A classifier and fitted
//! coordinates would flatter themselves there, so they are graded on an inner fold.

use std::ops::Range;
use std::sync::OnceLock;

use rand::seq::index;

use super::split::{FOLDS, Placed, Split};
use super::{Candidate, Problem};
use crate::Halt;
use crate::art::{Category, Engine, Network, Order, Stopped};
use crate::evaluate::{Criterion, Graded, Training};
use crate::stats::mean;

/// A round trains one network for so many of the run's orders.
const ORDERS_A_NETWORK: usize = 4;
/// A small batch is quick to train and noisy to grade, so it has this many times more.
const BATCHES: usize = 8;
/// Coordinates are costly to fit, so rounds share as many splits as hold so many cells.
const SPLIT_CELLS: usize = 60_000;
/// Among many rows, stray ones open categories that can go on to split a class. So one split in
/// four has a stream of so many rows, or of so many cells.
const LONG_STREAM: (usize, usize) = (1500, 200_000);
/// Half of the networks meet outliers as if they had won this many times the rows.
const AGEING: u64 = 1000;
/// The cost of each doubling of the categories past the classes. Scores hardly notice categories
/// that win next to nothing.
const SPARE_CATEGORIES: f64 = 0.008;
/// The share of its grade that a network loses if it cannot tell outliers from known rows.
const MISSED_NOVELTY: f64 = 0.15;

/// The mean over some networks.
#[derive(Clone, Copy)]
pub(crate) struct Measurement {
    pub fitness: f64,
    /// The same without the costs of an open-ended clusterer.
    pub grade: f64,
    pub categories: f64,
}

pub(crate) struct Judge<'a> {
    pub problem: &'a Problem<'a>,
    /// The most rows that a network trains on, apart from long streams.
    rows: usize,
    is_open_ended: bool,
    /// The cases in a round, and the orders in a case, which has one split.
    shape: (usize, usize),
    splits: Vec<OnceLock<Split>>,
    orders: Vec<OnceLock<Vec<Order>>>,
}

impl<'a> Judge<'a> {
    /// The rounds that a search draws from, those for its leaders, and those for the best of them.
    pub const SEARCH: Range<usize> = 0..32;
    pub const SHORTLIST: Range<usize> = 32..36;
    pub const FINAL: Range<usize> = 36..52;

    pub fn new(problem: &'a Problem<'a>) -> Self {
        let networks = problem.setup.orders.div_ceil(ORDERS_A_NETWORK);
        let shape = match (problem.is_validated(), problem.batch_rows) {
            (false, _) => (1, networks),
            (true, None) => (networks, 1),
            (true, Some(_)) => (networks, BATCHES),
        };
        let cases = Self::FINAL.end * shape.0;
        let affordable = SPLIT_CELLS / (problem.sample.count() * problem.sample.features());
        let is_costly = problem.parts.coordinates || problem.is_open_ended;
        let splits = if is_costly { FOLDS * affordable.clamp(1, 4) } else { cases };
        Self {
            problem,
            rows: problem.setup.max_rows,
            is_open_ended: problem.is_open_ended,
            shape,
            splits: (0..splits).map(|_| OnceLock::new()).collect(),
            orders: (0..cases).map(|_| OnceLock::new()).collect(),
        }
    }

    /// One whose splits have every row, and none that is made up.
    pub fn of_real_rows(problem: &'a Problem<'a>) -> Self {
        Self { rows: usize::MAX, is_open_ended: false, ..Self::new(problem) }
    }

    /// The mean over these rounds; `None` if halted.
    pub fn fitness(&self, candidate: &Candidate, rounds: Range<usize>, halt: &Halt) -> Option<f64> {
        Some(Measurement::mean(&self.measure(candidate, rounds, halt)?).fitness)
    }

    /// One for each case of these rounds; `None` if halted.
    pub fn measure(
        &self,
        candidate: &Candidate,
        rounds: Range<usize>,
        halt: &Halt,
    ) -> Option<Vec<Measurement>> {
        let features = self.problem.relevance.features(&candidate.columns).len();
        let engine = Engine::new(&candidate.expr, &candidate.params, features).labels_only();
        let cases = rounds.start * self.shape.0..rounds.end * self.shape.0;
        cases
            .map(|case| self.run(candidate, &engine, case, halt).filter(|_| !halt.is_due()))
            .collect()
    }

    /// A candidate's training rows in a case, and then those that were left out.
    pub fn place(&self, candidate: &Candidate, case: usize) -> Vec<Placed> {
        self.split(case).place(self.problem, candidate)
    }

    fn run(
        &self,
        candidate: &Candidate,
        engine: &Engine,
        case: usize,
        halt: &Halt,
    ) -> Option<Measurement> {
        let (problem, placed) = (self.problem, self.place(candidate, case));
        let (orders, scoring) = (self.orders(case), problem.setup.scoring());
        let left_out = Vec::from_iter(placed.get(1).map(Placed::rows));
        let criterion = match left_out.is_empty() || problem.batch_rows.is_some() {
            true => Criterion::TrainingLabels(scoring),
            false => Criterion::Predictions(&left_out, scoring),
        };
        let cap = problem.setup.cap.of(orders[0].rows().len(), problem.classes);
        let networks = match Training::new(placed[0].rows(), orders, criterion)
            .run(engine, cap, halt)
        {
            Ok(networks) => networks,
            Err(Stopped::Halted) => return None,
            Err(Stopped::TooManyCategories) => {
                let worst = scoring.worst();
                return Some(Measurement { fitness: worst, grade: worst, categories: cap as f64 });
            }
        };
        let measure = |(number, Graded { trained, grade }): (usize, Graded)| {
            let (categories, mut network, mut fitness) =
                (trained.network.len() as f64, trained.network, grade);
            if let [training, known, outliers] = &placed[..] {
                if (case + number).is_multiple_of(2) {
                    network = aged(engine, &network, training);
                }
                let novel = |rows| novel(engine, &network, rows, halt);
                let spare = libm::log2(categories / problem.classes as f64).max(0.0);
                let confusion = 1.0 - novel(outliers)? + novel(known)?;
                fitness -= SPARE_CATEGORIES * spare + MISSED_NOVELTY * confusion * grade.max(0.0);
            }
            Some(Measurement { fitness: fitness.max(scoring.worst()), grade, categories })
        };
        Some(Measurement::mean(
            &networks.into_iter().enumerate().map(measure).collect::<Option<Vec<_>>>()?,
        ))
    }

    fn split(&self, case: usize) -> &Split {
        let (Problem { sample, batch_rows, setup, .. }, number) =
            (self.problem, case % self.splits.len());
        self.splits[number].get_or_init(|| {
            let seed = setup.seed.named("splits");
            if !self.problem.is_validated() {
                return Split::drawn(sample, self.rows, seed.at(number));
            }
            let is_long = self.is_open_ended && batch_rows.is_none() && number % 4 == 2;
            let least =
                if is_long { LONG_STREAM.0.min(LONG_STREAM.1 / sample.features()) } else { 0 };
            let mut split = Split::of_fold(sample, number, self.rows.max(least), seed);
            if let Some(rows) = *batch_rows {
                split = split.for_batches(rows);
            }
            match self.is_open_ended {
                true => split.with_made_up_rows(sample, least, seed.named("made up").at(number)),
                false => split,
            }
        })
    }

    fn orders(&self, case: usize) -> &[Order] {
        let all = self.split(case).training_rows();
        let order = |number| {
            let seed = self.problem.setup.seed.named("cases").at(case).at(number);
            let rows = index::sample(
                &mut seed.rng(),
                all,
                all.min(self.problem.batch_rows.unwrap_or(all)),
            );
            Order::of(rows.iter().map(|row| row as u32).collect(), seed).shared()
        };
        self.orders[case].get_or_init(|| (0..self.shape.1).map(order).collect())
    }
}

impl Measurement {
    pub fn mean(all: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| mean(&Vec::from_iter(all.iter().map(field)));
        Self {
            fitness: of(|m| m.fitness),
            grade: of(|m| m.grade),
            categories: of(|m| m.categories),
        }
    }
}

/// The network as it would be after a long stream of the same rows. A function whose categories
/// reach ever farther as they grow would by then notice nothing new.
fn aged(engine: &Engine, network: &Network, training: &Placed) -> Network {
    let age = |category: Category| Category { wins: category.wins * AGEING, ..category };
    let categories: Vec<Category> = network.categories().map(age).collect();
    engine.restore(&categories, training.rows().points.width()).expect("it was just trained")
}

/// The share of the rows that a network sees as novel.
fn novel(engine: &Engine, network: &Network, rows: &Placed, halt: &Halt) -> Option<f64> {
    let novel = engine.predict(network, rows.rows(), halt).ok()?.novel;
    Some(novel.iter().filter(|&&novel| novel).count() as f64 / novel.len() as f64)
}
