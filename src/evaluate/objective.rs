//! A search's fitness function: fixed parameters, any expression, and no work done twice.

use std::sync::{Mutex, OnceLock, RwLock};

use rustc_hash::FxHashMap;

use super::cap::CategoryCap;
use super::evaluator::{Evaluator, TableEvaluator, Vigilance, WORST};
use crate::Halt;
use crate::art::{Engine, Isolation, Limits, Order, Params, Precedents, Stopped, least_gap};
use crate::expr::Expr;
use crate::function::Protocol;
use crate::random::Seed;
use crate::stats::{ari, mean};

/// The cache of programs starts over at this size, about 5 MB.
const PROGRAMS: usize = 100_000;

/// Bytes for the transcripts of all searches that run at once, and of any one of them.
const ALL_TRANSCRIPTS: usize = 192 << 20;
const OWN_TRANSCRIPTS: usize = 64 << 20;

const UNPOISONED: &str = "nothing panics under this lock";

/// [`Evaluator::fitness`] at fixed parameters, with exact shortcuts.
pub struct Objective<'a> {
    tables: Vec<TableObjective<'a>>,
}

impl<'a> Objective<'a> {
    /// Once `halt` is due, no function has a fitness.
    pub fn new(
        evaluator: &'a Evaluator<'a>,
        params: Params,
        protocol: Protocol,
        halt: &'a Halt,
    ) -> Self {
        let room = OWN_TRANSCRIPTS.min(ALL_TRANSCRIPTS / rayon::current_num_threads());
        let of_table = |table: &'a TableEvaluator<'a>| {
            let room = room / (evaluator.tables.len() * table.orders.len());
            TableObjective {
                table,
                params,
                protocol,
                halt,
                programs: Mutex::default(),
                precedents: table.orders.iter().map(|_| Precedents::new(room).into()).collect(),
                of_distinct_rows: OnceLock::new(),
                least_gap: OnceLock::new(),
            }
        };
        Self { tables: evaluator.tables.iter().map(of_table).collect() }
    }

    /// `None` once halted. The published protocol draws one fresh order from `seed`.
    pub fn fitness(&self, expr: &Expr, seed: Seed) -> Option<f64> {
        let each = self.tables.iter().map(|table| table.fitness(expr, seed));
        Some(mean(&each.collect::<Option<Vec<_>>>()?))
    }
}

struct TableObjective<'a> {
    table: &'a TableEvaluator<'a>,
    params: Params,
    protocol: Protocol,
    halt: &'a Halt,
    programs: Mutex<FxHashMap<u128, f64>>,
    /// One for each order.
    precedents: Vec<RwLock<Precedents>>,
    of_distinct_rows: OnceLock<f64>,
    least_gap: OnceLock<f64>,
}

impl TableObjective<'_> {
    fn fitness(&self, expr: &Expr, seed: Seed) -> Option<f64> {
        let Self { table, halt, .. } = *self;
        if halt.is_due() {
            return None;
        }
        let engine = table.engine(expr, &self.params);
        if self.protocol == Protocol::Published {
            let order = Order::shuffled(table.sample.count(), seed);
            return table.fitness(&engine, &[order], CategoryCap::Rows, halt);
        }
        let key = engine.digest();
        if let Some(&known) = self.programs.lock().expect(UNPOISONED).get(&key) {
            return Some(known);
        }
        let fitness = if table.setup.vigilance == Vigilance::Unsupervised {
            table.unsupervised_fitness(expr, &self.params, halt)?
        } else if engine.has_precedents() {
            let gap = self.least_gap.get_or_init(|| least_gap(&table.sample.scaled));
            match engine.isolation(*gap) {
                Some(isolation) => self.of_isolating(isolation),
                None => self.recall_or_train(&engine)?,
            }
        } else {
            table.fitness(&engine, &table.orders, CategoryCap::Rows, halt)?
        };
        let mut programs = self.programs.lock().expect(UNPOISONED);
        if programs.len() == PROGRAMS {
            programs.clear();
        }
        programs.insert(key, fitness);
        Some(fitness)
    }

    /// The fitness of a function that never joins two different rows.
    fn of_isolating(&self, isolation: Isolation) -> f64 {
        let sample = &self.table.sample;
        let score = match isolation {
            Isolation::EveryRow if self.params.epochs > 1 => return WORST,
            Isolation::EveryRow => ari(&Vec::from_iter(0..sample.count() as u32), &sample.classes),
            Isolation::DistinctRows => *self.of_distinct_rows.get_or_init(|| {
                let mut numbers = FxHashMap::<&[u64], u32>::default();
                let number = |row| {
                    let next = numbers.len() as u32;
                    *numbers.entry(bytemuck::cast_slice(row)).or_insert(next)
                };
                ari(&Vec::from_iter(sample.scaled.iter().map(number)), &sample.classes)
            }),
        };
        // As the mean over the orders would round it.
        mean(&vec![score; self.precedents.len()])
    }

    /// The fitness, training only in the orders where the function picks winners that none has before.
    fn recall_or_train(&self, engine: &Engine) -> Option<f64> {
        let sample = &self.table.sample;
        let mut scores = Vec::with_capacity(self.precedents.len());
        let (mut unknown, mut orders, mut transcripts) = (Vec::new(), Vec::new(), Vec::new());
        for (number, order) in self.table.orders.iter().enumerate() {
            let precedents = &self.precedents[number];
            let recalled = engine.recall(&precedents.read().expect(UNPOISONED));
            match recalled {
                Ok(score) => scores.push(score),
                Err(departure) => {
                    scores.push(WORST);
                    unknown.push(number);
                    orders.push(order);
                    transcripts.push(precedents.write().expect(UNPOISONED).transcript(departure));
                }
            }
        }
        let limits = Limits { categories: sample.count(), halt: self.halt.clone() };
        let networks =
            match engine.train_and_record(sample.rows(), &orders, &mut transcripts, &limits) {
                Ok(networks) => networks,
                Err(Stopped::TooManyCategories) => return Some(WORST),
                Err(Stopped::Halted) => return None,
            };
        for ((number, transcript), trained) in unknown.into_iter().zip(transcripts).zip(networks) {
            scores[number] = ari(&trained.labels, &sample.classes);
            self.precedents[number].write().expect(UNPOISONED).add(transcript, scores[number]);
        }
        Some(mean(&scores))
    }
}
