//! A search's fitness function: fixed parameters, any expression, and no work done twice.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::criterion::presented_score;
use super::evaluator::Evaluator;
use crate::Halt;
use crate::art::{Limits, Order, Params, ScoreCache, Stopped};
use crate::expr::Expr;
use crate::function::Protocol;
use crate::random::Seed;
use crate::stats::mean;

/// The cache of programs starts over at this size, about 5 MB.
const PROGRAMS: usize = 100_000;

/// Bytes for the transcripts of all searches that run at once, and of any one of them.
const ALL_TRANSCRIPTS: usize = 192 << 20;
const OWN_TRANSCRIPTS: usize = 64 << 20;

const UNPOISONED: &str = "nothing panics under this lock";

/// [`Evaluator::fitness`] at fixed parameters, with exact shortcuts.
pub struct Objective<'a> {
    table: &'a Evaluator<'a>,
    params: Params,
    protocol: Protocol,
    halt: &'a Halt,
    programs: Mutex<FxHashMap<u128, f64>>,
    trainings: ScoreCache,
}

impl<'a> Objective<'a> {
    /// Once `halt` is due, no function has a fitness.
    pub fn new(
        table: &'a Evaluator<'a>,
        params: Params,
        protocol: Protocol,
        halt: &'a Halt,
    ) -> Self {
        let room = OWN_TRANSCRIPTS.min(ALL_TRANSCRIPTS / rayon::current_num_threads());
        let trainings = ScoreCache::new(table.orders.len(), room);
        Self { table, params, protocol, halt, programs: Mutex::default(), trainings }
    }

    /// `None` once halted. The published protocol draws one fresh order from `seed`.
    pub fn fitness(&self, expr: &Expr, seed: Seed) -> Option<f64> {
        let Self { table, halt, .. } = *self;
        if halt.is_due() {
            return None;
        }
        let engine = table.engine(expr, &self.params);
        if self.protocol == Protocol::Published {
            let order = Order::of(table.orders[0].rows().to_vec(), seed);
            return table.fitness_in(&engine, &[order], table.setup.cap, halt);
        }
        let key = engine.digest();
        if let Some(&known) = self.programs.lock().expect(UNPOISONED).get(&key) {
            return Some(known);
        }
        let fitness = if engine.is_cacheable() {
            let limits =
                Limits { categories: table.categories(table.setup.cap), halt: halt.clone() };
            let score = |order: &Order, labels: &[u32]| {
                presented_score(table.setup.scoring(), order, labels, &table.sample.classes)
            };
            match self.trainings.scores(&engine, table.sample.rows(), &table.orders, &limits, score)
            {
                Ok(scores) => mean(&scores),
                Err(Stopped::TooManyCategories) => table.setup.scoring().worst(),
                Err(Stopped::Halted) => return None,
            }
        } else {
            table.fitness_in(&engine, &table.orders, table.setup.cap, halt)?
        };
        let mut programs = self.programs.lock().expect(UNPOISONED);
        if programs.len() == PROGRAMS {
            programs.clear();
        }
        programs.insert(key, fitness);
        Some(fitness)
    }
}
