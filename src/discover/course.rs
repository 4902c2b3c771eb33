//! The fitness of a design, measured in heats. A heat is a few presentation orders on one inner
//! fold, and is the same for every design.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use rand::seq::index;
use rustc_hash::FxHasher;

use super::Problem;
use super::design::Design;
use super::split::{Placed, Split};
use crate::Halt;
use crate::art::{Category, Engine, Network, Order, Stopped, Task};
use crate::evaluate::{CategoryCap, Criterion, Graded, Training, WORST, stratified};
use crate::random::Seed;

const FOLDS: usize = 5;
/// Past this many cells, one round of folds is enough, and a second is costly.
const MANY_CELLS: usize = 200_000;
/// A small batch is quick to train and noisy to grade, so a heat has up to this many times more.
const BATCHES_PER_ORDER: usize = 4;

/// A winner is mostly used on more rows than it was found on. Among those, stray rows open
/// categories that can go on to split a class. So one split in a few has a long stream.
const LONG_EVERY: usize = 4;
const LONG_ROWS: usize = 1500;

/// What each doubling of the categories costs, past the number of classes.
const CLUTTER: f64 = 0.008;
/// The share of its ARI that a network loses if it cannot tell strangers from known rows.
const BLINDNESS: f64 = 0.15;

pub struct Heat {
    pub fitness: f64,
    /// Equal for designs that gave every row the same category.
    pub behaviour: u64,
    /// What it cost, in units of about a nanosecond. Unlike time, it is the same on every run.
    pub work: usize,
}

pub struct Course<'a> {
    problem: &'a Problem<'a>,
    most_rows: usize,
    classes: usize,
    seed: Seed,
    splits: Vec<OnceLock<Split>>,
    orders: Vec<OnceLock<Vec<Order>>>,
}

impl<'a> Course<'a> {
    pub fn new(problem: &'a Problem<'a>, heats: usize, most_rows: usize, seed: Seed) -> Self {
        let sample = problem.sample;
        let rounds = if sample.count() * sample.features() > MANY_CELLS { 1 } else { 6 };
        Self {
            problem,
            most_rows,
            classes: sample.class_count(),
            seed,
            splits: (0..rounds * FOLDS).map(|_| OnceLock::new()).collect(),
            orders: (0..heats).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn heats(&self) -> usize {
        self.orders.len()
    }

    /// `None` if halted.
    pub fn run(&self, design: &Design, heat: usize, halt: &Halt) -> Option<Heat> {
        if halt.is_due() {
            return None;
        }
        let split = self.split(heat % self.splits.len());
        let orders = self.orders[heat].get_or_init(|| self.draw_orders(split, heat));
        let [taught, asked, strangers] = split.place(design);
        let features = taught.sample.features();
        let engine = Engine::new(&design.expr, &design.params, features).labels_only();
        let rows = orders[0].rows().len();
        let cap = self.cap().of(rows, self.classes);
        let validation_rows = [asked.rows()];
        // What will be used is graded: the labels of a batch, or the predictions.
        let criterion = match self.grades_batches() {
            true => Criterion::TrainingLabels,
            false => Criterion::Predictions(&validation_rows),
        };
        let width = design.width(features, taught.rows().points.width());
        let epoch = |categories: usize| rows * (40 + categories.div_ceil(8) * (10 + width));
        let networks = match Training::new(taught.rows(), orders, criterion).run(&engine, cap, halt)
        {
            Ok(networks) => networks,
            Err(Stopped::Halted) => return None,
            Err(Stopped::TooManyCategories) => {
                let work = orders.len() * epoch(cap) / 2;
                return Some(Heat { fitness: WORST, behaviour: 0, work });
            }
        };
        let (mut total, mut work, mut behaviour) = (0.0, 0, FxHasher::default());
        for (number, Graded { trained, grade }) in networks.iter().enumerate() {
            work += trained.epochs * epoch(trained.network.len());
            trained.labels.hash(&mut behaviour);
            total += grade;
            if design.params.task == Task::Cluster {
                let network = &trained.network;
                let aged = (number % 2 == 0).then(|| aged(&engine, network, &taught));
                let novel = |rows| novel(&engine, aged.as_ref().unwrap_or(network), rows, halt);
                let confusion = 1.0 - novel(&strangers)? + novel(&asked)?;
                total -= self.clutter(network.len()) + BLINDNESS * confusion * grade.max(0.0);
            }
        }
        total.to_bits().hash(&mut behaviour);
        let fitness = (total / orders.len() as f64).max(WORST);
        Some(Heat { fitness, behaviour: behaviour.finish(), work })
    }

    fn split(&self, number: usize) -> &Split {
        self.splits[number].get_or_init(|| {
            let sample = self.problem.sample;
            // ARI says little about a handful of rows.
            let folds = (sample.count() / 8).clamp(2, FOLDS);
            let fold_of = stratified(&sample.classes, folds, self.seed.at(number / folds));
            let is_asked = |row: usize| fold_of[row] as usize == number % folds;
            let seed = self.seed.named("rows").at(number);
            let long = LONG_ROWS.min(MANY_CELLS / sample.features());
            let least = if self.is_long(number) { long } else { 0 };
            let length = least..=self.most_rows.max(least);
            Split::new(sample, is_asked, self.grades_batches(), length, seed)
        })
    }

    /// Not the first, which every candidate runs, but one that the best third reach.
    fn is_long(&self, split: usize) -> bool {
        let Problem { params, batch_rows, .. } = self.problem;
        params.task == Task::Cluster && batch_rows.is_none() && split % LONG_EVERY == 2
    }

    fn draw_orders(&self, split: &Split, heat: usize) -> Vec<Order> {
        let all = split.taught.sample.count();
        let rows = self.problem.batch_rows.map_or(all, |batch| batch.min(all));
        let count = match self.problem.params.task {
            Task::Cluster if !self.is_long(heat % self.splits.len()) => {
                self.problem.instance_orders() * (all / rows).min(BATCHES_PER_ORDER)
            }
            // A long stream or a classifier is slower to train, and depends less on the order.
            _ => self.problem.instance_orders().div_ceil(4),
        };
        // Batches come from rows that the bases never saw, as far as there are enough.
        let pool = if split.unseen > 0 { split.unseen.max(rows) } else { all };
        let order = |number| {
            let seed = self.seed.named("orders").at(heat).at(number);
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
    fn clutter(&self, categories: usize) -> f64 {
        CLUTTER * libm::log2(categories as f64 / self.classes as f64).max(0.0)
    }
}

/// The network as it would be after a long stream of the same rows. A function whose categories
/// reach ever farther as they grow would by then notice nothing new.
fn aged(engine: &Engine, network: &Network, taught: &Placed) -> Network {
    let age = |category: Category| Category { wins: category.wins * 1000, ..category };
    let categories: Vec<Category> = network.categories().map(age).collect();
    engine.restore(&categories, taught.rows().points.width()).expect("it was just trained")
}

/// The share of the rows that a network sees as novel.
fn novel(engine: &Engine, network: &Network, rows: &Placed, halt: &Halt) -> Option<f64> {
    let novel = engine.predict(network, rows.rows(), halt).ok()?.novel;
    Some(novel.iter().filter(|&&novel| novel).count() as f64 / novel.len() as f64)
}
