//! The (μ + λ) genetic programming of Elnabarawy, Tauritz and Wunsch (2017).

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::ordered::{evaluate, side_by_side};
use super::{Candidate, Fitness, Ledger, variation};
use crate::expr::{Expr, Grammar, MAX_DEPTH, MAX_NODES};
use crate::random::{Rng, Seed};
use crate::sorting;
use crate::{Result, refuse};

const MAX_POPULATION: usize = 1_000_000;

/// The settings of genetic programming.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gp {
    /// μ, how many candidates survive each generation.
    pub population: usize,
    /// λ, how many are bred in each.
    pub offspring: usize,
    /// The chance that an offspring comes from crossover rather than mutation.
    pub crossover: f64,
    /// A terminal has height 0.
    pub max_height: usize,
    /// The most nodes that a function may have; `None` limits only its height.
    pub max_nodes: Option<usize>,
}

impl Default for Gp {
    fn default() -> Self {
        Self { population: 100, offspring: 20, crossover: 0.95, max_height: 17, max_nodes: None }
    }
}

impl Gp {
    /// Refuses settings that cannot be searched with this grammar.
    pub fn check(&self, grammar: &Grammar) -> Result<()> {
        let Self { population, offspring, max_height, .. } = *self;
        if !(1..=MAX_POPULATION).contains(&population) {
            refuse!([population] " must be from 1 to {MAX_POPULATION}, not {population}");
        }
        if !(1..=MAX_POPULATION).contains(&offspring) {
            refuse!([offspring] " must be from 1 to {MAX_POPULATION}, not {offspring}");
        }
        if !(0.0..=1.0).contains(&self.crossover) {
            refuse!([crossover] " is a probability, so it must be from 0 to 1");
        }
        let (least, most) = (grammar.least_height(), MAX_DEPTH - 1);
        if !(least..=most).contains(&self.max_height) {
            refuse!([max_height] " must be from {least} to {most} with this grammar, not {max_height}");
        }
        grammar.check(self.node_limit())
    }

    /// Breeds until the ledger's budget is spent or the fitness function gives `None`.
    ///
    /// # Panics
    /// If [`check`](Self::check) fails.
    pub fn run(&self, grammar: &Grammar, fitness: &Fitness, seed: Seed, ledger: &mut Ledger) {
        self.check(grammar).expect("the settings were checked");
        // Enters the thread pool once, rather than at every generation.
        rayon::scope(|_| {
            let mut population = Vec::new();
            for generation in 0.. {
                let count = if generation == 0 { self.population } else { self.offspring };
                let born = side_by_side(count, ledger, |slot, log| {
                    let seed = seed.at(generation).at(slot);
                    evaluate(self.breed(&population, grammar, &mut seed.rng()), fitness, seed, log)
                });
                let Some(born) = born else { break };
                population.extend(born);
                // The sort is stable, so parents come first among equals.
                sorting::sort_best_first(&mut population, |one| one.fitness);
                population.truncate(self.population);
            }
        });
    }

    /// An offspring, or a random tree if there are no parents yet.
    fn breed(&self, parents: &[Candidate], grammar: &Grammar, rng: &mut Rng) -> Expr {
        if parents.is_empty() {
            return variation::ramped(grammar, self.node_limit(), self.max_height, rng);
        }
        let [parent, donor] = [(); 2].map(|()| &parents[rng.random_range(0..parents.len())].expr);
        let child = if rng.random_bool(self.crossover) {
            variation::crossover(parent, donor, rng)
        } else {
            variation::mutate(parent, grammar, rng)
        };
        child.filter(|child| self.allows(child)).unwrap_or_else(|| parent.clone())
    }

    fn allows(&self, expr: &Expr) -> bool {
        expr.size() <= self.node_limit() && expr.height() <= self.max_height
    }

    fn node_limit(&self) -> usize {
        self.max_nodes.unwrap_or(MAX_NODES)
    }
}
