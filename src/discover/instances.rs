//! The fitness of a design, measured on instances. An instance is a few presentation orders on one inner
//! fold, and is the same for every design.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use rand::seq::index;
use rustc_hash::FxHasher;

use super::Problem;
use super::design::Design;
use super::settings::cost;
use super::settings::instance::*;
use super::split::{InnerSplit, Placed};
use crate::Halt;
use crate::art::{Category, Engine, Network, Order, Stopped, Task};
use crate::evaluate::{CategoryCap, Criterion, Graded, Training, WORST};
use crate::random::Seed;
use crate::stats::mean;

pub struct Measurement {
    pub fitness: f64,
    /// The same without its costs: an ARI or an accuracy.
    pub grade: f64,
    /// The mean size of its networks.
    pub categories: f64,
    /// Equal for designs that gave every row the same category.
    pub behaviour: u64,
    /// What it cost, in units of about a nanosecond. Unlike time, it is the same on every run.
    pub work: usize,
}

pub struct Instances<'a> {
    problem: &'a Problem<'a>,
    most_rows: usize,
    has_long_streams: bool,
    classes: usize,
    seed: Seed,
    splits: Vec<OnceLock<InnerSplit>>,
    orders: Vec<OnceLock<Vec<Order>>>,
}

impl<'a> Instances<'a> {
    pub fn new(problem: &'a Problem<'a>, count: usize, most_rows: usize, seed: Seed) -> Self {
        let sample = problem.sample;
        let rounds = if sample.count() * sample.features() > MANY_CELLS { 1 } else { ROUNDS };
        Self {
            problem,
            most_rows,
            has_long_streams: problem.params.task == Task::Cluster && problem.batch_rows.is_none(),
            classes: sample.class_count(),
            seed,
            splits: (0..rounds * FOLDS).map(|_| OnceLock::new()).collect(),
            orders: (0..count).map(|_| OnceLock::new()).collect(),
        }
    }

    /// Whose splits have every row, and none that is made up.
    pub fn of_real_rows(problem: &'a Problem<'a>, count: usize, seed: Seed) -> Self {
        Self { has_long_streams: false, ..Self::new(problem, count, problem.sample.count(), seed) }
    }

    pub fn count(&self) -> usize {
        self.orders.len()
    }

    pub fn features(&self) -> usize {
        self.problem.sample.features()
    }

    /// `None` if halted.
    pub fn run(&self, design: &Design, instance: usize, halt: &Halt) -> Option<Measurement> {
        if halt.is_due() {
            return None;
        }
        let split = self.split(instance % self.splits.len());
        let orders = self.orders[instance].get_or_init(|| self.draw_orders(split, instance));
        let [training, validation, outliers] = split.place(design);
        let features = training.sample.features();
        let engine = Engine::new(&design.expr, &design.params, features).labels_only();
        let rows = orders[0].rows().len();
        let cap = self.cap().of(rows, self.classes);
        let validation_rows = [validation.rows()];
        // What will be used is graded: the labels of a batch, or the predictions.
        let criterion = match self.grades_batches() {
            true => Criterion::TrainingLabels,
            false => Criterion::Predictions(&validation_rows),
        };
        let width = design.width(features, training.rows().points.width());
        let epoch = |categories: usize| rows * (40 + categories.div_ceil(8) * (10 + width));
        let networks =
            match Training::new(training.rows(), orders, criterion).run(&engine, cap, halt) {
                Ok(networks) => networks,
                Err(Stopped::Halted) => return None,
                Err(Stopped::TooManyCategories) => {
                    let work = orders.len() * epoch(cap) / 2;
                    return Some(Measurement {
                        fitness: WORST,
                        grade: WORST,
                        categories: cap as f64,
                        behaviour: 0,
                        work,
                    });
                }
            };
        let (mut total, mut work, mut behaviour) = (0.0, 0, FxHasher::default());
        for (number, Graded { trained, grade }) in networks.iter().enumerate() {
            work += trained.epochs * epoch(trained.network.len());
            trained.labels.hash(&mut behaviour);
            total += grade;
            if design.params.task == Task::Cluster {
                let network = &trained.network;
                let aged = (number % 2 == 0).then(|| aged(&engine, network, &training));
                let novel = |rows| novel(&engine, aged.as_ref().unwrap_or(network), rows, halt);
                let confusion = 1.0 - novel(&outliers)? + novel(&validation)?;
                total -= self.spare_cost(network.len())
                    + cost::MISSED_NOVELTY * confusion * grade.max(0.0);
            }
        }
        total.to_bits().hash(&mut behaviour);
        let fitness = (total / orders.len() as f64).max(WORST);
        let grade = mean(&Vec::from_iter(networks.iter().map(|one| one.grade)));
        let sizes = networks.iter().map(|one| one.trained.network.len() as f64);
        let categories = mean(&Vec::from_iter(sizes));
        Some(Measurement { fitness, grade, categories, behaviour: behaviour.finish(), work })
    }

    pub fn split(&self, number: usize) -> &InnerSplit {
        self.splits[number].get_or_init(|| {
            let sample = self.problem.sample;
            let folds = (sample.count() / FOLD_ROWS).clamp(2, FOLDS);
            let is_left_out = sample.inner_fold(number, folds, self.seed);
            let validates = |row: usize| is_left_out[row];
            let seed = self.seed.named("rows").at(number);
            let long = LONG_ROWS.min(MANY_CELLS / sample.features());
            let least = if self.is_long(number) { long } else { 0 };
            let length = least..=self.most_rows.max(least);
            InnerSplit::new(sample, validates, self.grades_batches(), length, seed)
        })
    }

    /// Not the first, which every candidate runs, but one that the best third reach.
    fn is_long(&self, split: usize) -> bool {
        self.has_long_streams && split % LONG_EVERY == 2
    }

    fn draw_orders(&self, split: &InnerSplit, instance: usize) -> Vec<Order> {
        let all = split.training.sample.count();
        let rows = self.problem.batch_rows.map_or(all, |batch| batch.min(all));
        let count = match self.problem.params.task {
            Task::Cluster if !self.is_long(instance % self.splits.len()) => {
                self.problem.instance_orders() * (all / rows).min(BATCHES_PER_ORDER)
            }
            _ => self.problem.instance_orders().div_ceil(SLOW_ORDERS),
        };
        // Batches come from rows that the bases never saw, as far as there are enough.
        let pool = if split.unseen > 0 { split.unseen.max(rows) } else { all };
        let order = |number| {
            let seed = self.seed.named("orders").at(instance).at(number);
            let chosen = index::sample(&mut seed.rng(), pool, rows);
            Order::of(chosen.iter().map(|row| row as u32).collect(), seed).shared()
        };
        (0..count).map(order).collect()
    }

    fn cap(&self) -> CategoryCap {
        let Problem { params, fixed, .. } = self.problem;
        let needs_many = params.task == Task::Classify || fixed.rho.is_some_and(|rho| rho > 0.0);
        if needs_many { CategoryCap::Rows } else { CategoryCap::Discover }
    }

    fn grades_batches(&self) -> bool {
        self.problem.batch_rows.is_some() && self.problem.params.task == Task::Cluster
    }

    /// The cost of spare categories. ARI hardly notices those that win next to nothing.
    fn spare_cost(&self, categories: usize) -> f64 {
        cost::SPARE_CATEGORIES * libm::log2(categories as f64 / self.classes as f64).max(0.0)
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
