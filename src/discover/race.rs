//! Successive halving: all of a generation run one heat, and only the most promising run them all.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::course::Course;
use super::design::Design;
use crate::Halt;
use crate::stats::mean;

pub const HEATS: usize = 30;
/// After the first heat: one in how many of a generation go on, and up to which heat.
const STAGES: [(usize, usize); 3] = [(3, 3), (8, 8), (30, HEATS)];
/// What a node must add to the fitness to be worth having.
const NODE_COST: f64 = 0.0004;
/// The same for mixing the features. Such coordinates are harder to read than a weight for each
/// feature, and inner folds flatter them more.
pub const MIXING_COST: f64 = 0.015;
/// The memory of what has been tried starts over at this size, about 10 MB.
const REMEMBERED: usize = 200_000;

/// A design, with its fitness in each heat that it has run.
#[derive(Clone, Debug)]
pub struct Runner {
    pub design: Design,
    /// Which first design it descends from.
    pub family: usize,
    pub heats: Vec<f64>,
}

impl Runner {
    pub fn new(design: Design, family: usize) -> Self {
        Self { design, family, heats: Vec::new() }
    }

    pub fn fitness(&self) -> f64 {
        mean(&self.heats)
    }

    pub fn merit(&self) -> f64 {
        self.merit_over(self.heats.len())
    }

    fn merit_over(&self, heats: usize) -> f64 {
        let mixing = if self.design.mixes_features() { MIXING_COST } else { 0.0 };
        mean(&self.heats[..heats]) - mixing - NODE_COST * self.design.expr.size() as f64
    }

    /// Runs heats until it has `heats` of them. Returns the work, and its last behaviour.
    pub fn advance(&mut self, course: &Course, heats: usize, halt: &Halt) -> (usize, u64) {
        let (mut work, mut behaviour) = (0, 0);
        while self.heats.len() < heats {
            let Some(heat) = course.run(&self.design, self.heats.len(), halt) else { break };
            self.heats.push(heat.fitness);
            (work, behaviour) = (work + heat.work, heat.behaviour);
        }
        (work, behaviour)
    }
}

pub struct Entry<'a> {
    pub runner: Runner,
    /// It is ranked by its lead over this one on the same heats, which cancels their luck.
    pub rival: Option<&'a Runner>,
    /// It runs every heat, however it does.
    pub seeded: bool,
}

impl Entry<'_> {
    fn promise(&self) -> f64 {
        if self.seeded {
            return f64::INFINITY;
        }
        let heats = self.runner.heats.len();
        self.runner.merit() - self.rival.map_or(0.0, |rival| rival.merit_over(heats))
    }
}

pub struct Race<'a> {
    course: Course<'a>,
    /// Each design's fitness in the first heat.
    tried: FxHashMap<u128, f64>,
    /// The fewest nodes that have shown each behaviour in the first heat.
    behaviours: FxHashMap<u64, usize>,
    pub work: usize,
}

impl<'a> Race<'a> {
    pub fn new(course: Course<'a>) -> Self {
        Self { course, tried: FxHashMap::default(), behaviours: FxHashMap::default(), work: 0 }
    }

    /// Returns the runners in order. Once `halt` is due, some may have run no heat.
    pub fn run(&mut self, mut entries: Vec<Entry>, halt: &Halt) -> Vec<Runner> {
        let count = entries.len();
        let mut field = self.first_heat(&mut entries, halt);
        for (one_in, heats) in STAGES {
            field.sort_by(|a, b| b.promise().total_cmp(&a.promise()));
            field.truncate(count.div_ceil(one_in));
            let advance =
                |entry: &mut &mut Entry| entry.runner.advance(&self.course, heats, halt).0;
            self.work += field.par_iter_mut().with_max_len(1).map(advance).sum::<usize>();
        }
        entries.into_iter().map(|entry| entry.runner).collect()
    }

    /// Returns the entries that did something new, or something known with fewer nodes.
    fn first_heat<'e, 'r>(
        &mut self,
        entries: &'e mut [Entry<'r>],
        halt: &Halt,
    ) -> Vec<&'e mut Entry<'r>> {
        if self.tried.len() > REMEMBERED {
            self.tried.clear();
            self.behaviours.clear();
        }
        let start = |entry: &mut Entry| {
            let key = entry.runner.design.key();
            entry.runner.heats.extend(self.tried.get(&key));
            (key, entry.runner.advance(&self.course, 1, halt))
        };
        let results: Vec<_> = entries.par_iter_mut().map(start).collect();
        let mut field = Vec::new();
        for (entry, (key, (work, behaviour))) in entries.iter_mut().zip(results) {
            self.work += work;
            let Some(&fitness) = entry.runner.heats.first() else { continue };
            let size = entry.runner.design.expr.size();
            let least = self.behaviours.entry(behaviour).or_insert(usize::MAX);
            if (self.tried.insert(key, fitness).is_none() && size < *least) || entry.seeded {
                *least = size.min(*least);
                field.push(entry);
            }
        }
        field
    }
}
