//! Improves given candidates by small steps: mostly in their numbers, at times in their trees.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::ordered::{evaluate, side_by_side};
use super::variation::{edited, renumbered};
use super::{Candidate, Fitness, Ledger, Scored, Space};
use crate::expr::{Expr, Grammar};
use crate::random::{Rng, Seed};
use crate::sorting;

const POPULATION: usize = 12;
const OFFSPRING: usize = 12;
/// The share of the offspring whose tree is edited.
const EDITS: f64 = 0.3;
/// A smaller rise of the best merit is no progress.
const PROGRESS: f64 = 0.004;

pub(crate) struct LocalSearch<'a> {
    /// At least one.
    pub starts: &'a [Candidate],
    pub max_nodes: usize,
    /// It stops after so many candidates without progress.
    pub patience: usize,
}

impl LocalSearch<'_> {
    /// Breeds until progress stops, the ledger's budget is spent or the fitness function gives
    /// `None`. Returns the candidate with the highest merit.
    pub fn explore(
        &self,
        space: &Space,
        fitness: &Fitness<Candidate>,
        seed: Seed,
        ledger: &mut Ledger,
    ) -> Option<Scored> {
        let mut population: Vec<Scored> = Vec::new();
        let (mut record, mut since_record) = (f64::NEG_INFINITY, 0);
        for generation in 0.. {
            let count = if generation == 0 { self.starts.len() } else { OFFSPRING };
            let born = side_by_side(count.min(ledger.remaining()), ledger, &|slot, log| {
                let seed = seed.at(generation).at(slot);
                let candidate = match generation {
                    0 => self.starts[slot].clone(),
                    _ => self.child(space, &population, &mut seed.rng()),
                };
                evaluate(candidate, space, fitness, seed, log)
            });
            let Some(born) = born.filter(|born| !born.is_empty()) else { break };
            population.extend(born);
            sorting::sort_best_first(&mut population, |one| one.merit);
            population.dedup_by(|later, earlier| later.fitness == earlier.fitness);
            population.truncate(POPULATION);
            since_record += count;
            if population[0].merit > record + PROGRESS {
                (record, since_record) = (population[0].merit, 0);
            } else if since_record >= self.patience {
                break;
            }
        }
        population.into_iter().next()
    }

    fn child(&self, space: &Space, population: &[Scored], rng: &mut Rng) -> Candidate {
        let [parent, donor] =
            [(); 2].map(|()| &population.choose(rng).expect("it has a start").candidate);
        let varied =
            space.grammar.map(|grammar| self.varied(&parent.expr, &donor.expr, grammar, rng));
        let mut child = varied.map_or_else(|| parent.clone(), |expr| parent.with(expr));
        space.complete(&mut child, &space.genes, population, rng);
        child
    }

    fn varied(&self, parent: &Expr, donor: &Expr, grammar: &Grammar, rng: &mut Rng) -> Expr {
        if rng.random_bool(EDITS)
            && let Some(child) = edited(parent, donor, grammar, rng)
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
