//! Improves given expressions by small steps: mostly in their numbers, at times in their trees.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::ordered::{evaluate, side_by_side};
use super::variation::{edited, renumbered};
use super::{Candidate, Fitness, Ledger};
use crate::expr::{Expr, Grammar};
use crate::random::{Rng, Seed};
use crate::sorting;

const POPULATION: usize = 12;
const OFFSPRING: usize = 12;
/// The share of the offspring whose tree is edited.
const EDITS: f64 = 0.3;

pub(crate) struct LocalSearch<'a> {
    /// At least one.
    pub starts: &'a [Expr],
    pub grammar: &'a Grammar,
    pub max_nodes: usize,
    /// What a node must add to the fitness to be worth having.
    pub node_cost: f64,
}

impl LocalSearch<'_> {
    /// Breeds until the ledger's budget is spent or the fitness function gives `None`. Returns the
    /// candidate that is best for its size.
    pub fn run(&self, fitness: &Fitness, seed: Seed, ledger: &mut Ledger) -> Option<Candidate> {
        let merit = |one: &Candidate| one.fitness - self.node_cost * one.expr.size() as f64;
        let mut population: Vec<Candidate> = Vec::new();
        for generation in 0.. {
            let count = if generation == 0 { self.starts.len() } else { OFFSPRING };
            let born = side_by_side(count.min(ledger.remaining()), ledger, |slot, log| {
                let seed = seed.at(generation).at(slot);
                let expr = match generation {
                    0 => self.starts[slot].clone(),
                    _ => self.child(&population, &mut seed.rng()),
                };
                evaluate(expr, fitness, seed, log)
            });
            let Some(born) = born.filter(|born| !born.is_empty()) else { break };
            population.extend(born);
            sorting::sort_best_first(&mut population, merit);
            population.dedup_by(|later, earlier| later.fitness == earlier.fitness);
            population.truncate(POPULATION);
        }
        population.into_iter().next()
    }

    fn child(&self, population: &[Candidate], rng: &mut Rng) -> Expr {
        let [parent, donor] =
            [(); 2].map(|()| &population.choose(rng).expect("it has a start").expr);
        if rng.random_bool(EDITS)
            && let Some(child) = edited(parent, donor, self.grammar, rng)
            && child.size() <= self.max_nodes
        {
            return child;
        }
        let step = libm::exp2(rng.random_range(-3.0..0.0));
        renumbered(parent, |value| match rng.random_bool(0.4) {
            true => value * libm::exp(step * rng.random_range(-1.0..1.0)),
            false => value,
        })
    }
}
