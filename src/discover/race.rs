//! Successive halving: all of a generation run one instance, and only the most promising run them all.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::design::Design;
use super::instances::Instances;
use super::settings::cost;
use super::settings::race::{REMEMBERED, RUNGS};
use crate::Halt;
use crate::evaluate::WORST;
use crate::stats::mean;

/// A design, with its fitness on each instance that it has run.
#[derive(Clone, Debug)]
pub struct Individual {
    pub design: Design,
    /// Which first design it descends from.
    pub family: usize,
    pub scores: Vec<f64>,
    /// The same without costs, for the instances that were not recalled.
    pub grades: Vec<f64>,
    /// The mean size of the networks on each of those.
    pub categories: Vec<f64>,
}

impl Individual {
    pub fn new(design: Design, family: usize) -> Self {
        Self { design, family, scores: Vec::new(), grades: Vec::new(), categories: Vec::new() }
    }

    pub fn fitness(&self) -> f64 {
        mean(&self.scores)
    }

    pub fn size_and_fitness(&self) -> (usize, f64) {
        (self.design.expr.size(), self.fitness())
    }

    /// The fitness, less the costs of size and of mixing.
    pub fn merit(&self) -> f64 {
        self.merit_over(self.scores.len())
    }

    fn merit_over(&self, count: usize) -> f64 {
        let mixing = if self.design.mixes_features() { cost::MIXING } else { 0.0 };
        mean(&self.scores[..count]) - mixing - cost::NODE * self.design.expr.size() as f64
    }

    /// Runs instances until it has `count` of them. Returns the work, and its last behaviour.
    pub fn advance(&mut self, instances: &Instances, count: usize, halt: &Halt) -> (usize, u64) {
        let (mut work, mut behaviour) = (0, 0);
        while self.scores.len() < count && !halt.is_due() {
            if (self.scores.is_empty() || self.scores[0] == WORST)
                && self.design.misranks_exact_match(instances.features())
            {
                self.scores.resize(count, WORST);
                break;
            }
            let Some(measured) = instances.run(&self.design, self.scores.len(), halt) else {
                break;
            };
            self.scores.push(measured.fitness);
            self.grades.push(measured.grade);
            self.categories.push(measured.categories);
            (work, behaviour) = (work + measured.work, measured.behaviour);
        }
        (work, behaviour)
    }
}

pub struct RaceEntry<'a> {
    pub individual: Individual,
    /// It is ranked by its lead over its parent on the same instances, which cancels their luck.
    pub parent: Option<&'a Individual>,
    /// It runs every instance, however it does.
    pub seeded: bool,
}

impl RaceEntry<'_> {
    fn promise(&self) -> f64 {
        if self.seeded {
            return f64::INFINITY;
        }
        let count = self.individual.scores.len();
        self.individual.merit() - self.parent.map_or(0.0, |parent| parent.merit_over(count))
    }
}

pub struct Race<'a> {
    instances: Instances<'a>,
    /// Each design's fitness on the first instance.
    tried: FxHashMap<u128, f64>,
    /// The fewest nodes that have shown each behaviour on the first instance.
    behaviours: FxHashMap<u64, usize>,
    pub work: usize,
}

impl<'a> Race<'a> {
    pub fn new(instances: Instances<'a>) -> Self {
        Self { instances, tried: FxHashMap::default(), behaviours: FxHashMap::default(), work: 0 }
    }

    /// Returns the individuals in order. Once `halt` is due, some may have run no instance.
    pub fn run(&mut self, mut entries: Vec<RaceEntry>, halt: &Halt) -> Vec<Individual> {
        let generation = entries.len();
        let mut survivors = self.first_instance(&mut entries, halt);
        for (one_in, count) in RUNGS {
            survivors.sort_by(|a, b| b.promise().total_cmp(&a.promise()));
            survivors.truncate(generation.div_ceil(one_in));
            let advance = |entry: &mut &mut RaceEntry| {
                entry.individual.advance(&self.instances, count, halt).0
            };
            self.work += survivors.par_iter_mut().with_max_len(1).map(advance).sum::<usize>();
        }
        entries.into_iter().map(|entry| entry.individual).collect()
    }

    /// Returns the entries that did something new, or something known with fewer nodes.
    fn first_instance<'e, 'r>(
        &mut self,
        entries: &'e mut [RaceEntry<'r>],
        halt: &Halt,
    ) -> Vec<&'e mut RaceEntry<'r>> {
        if self.tried.len() > REMEMBERED {
            self.tried.clear();
            self.behaviours.clear();
        }
        let start = |entry: &mut RaceEntry| {
            let key = entry.individual.design.key();
            entry.individual.scores.extend(self.tried.get(&key));
            (key, entry.individual.advance(&self.instances, 1, halt))
        };
        let results: Vec<_> = entries.par_iter_mut().map(start).collect();
        let mut survivors = Vec::new();
        for (entry, (key, (work, behaviour))) in entries.iter_mut().zip(results) {
            self.work += work;
            let Some(&fitness) = entry.individual.scores.first() else { continue };
            let size = entry.individual.design.expr.size();
            let least = self.behaviours.entry(behaviour).or_insert(usize::MAX);
            if (self.tried.insert(key, fitness).is_none() && size < *least) || entry.seeded {
                *least = size.min(*least);
                survivors.push(entry);
            }
        }
        survivors
    }
}
