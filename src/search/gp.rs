//! The (μ + λ) genetic programming of Elnabarawy, Tauritz and Wunsch (2017).

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::ordered::{evaluate, side_by_side};
use super::{Candidate, Fitness, Ledger, Scored, Space, variation};
use crate::art::Params;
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

    /// Breeds the expressions of a grammar, until the ledger's budget is spent or the fitness
    /// function gives `None`.
    ///
    /// # Panics
    /// If [`check`](Self::check) fails.
    pub fn run(&self, grammar: &Grammar, fitness: &Fitness, seed: Seed, ledger: &mut Ledger) {
        self.check(grammar).expect("the settings were checked");
        let space = Space::of_formulas(grammar, Params::default());
        self.explore(&space, &|one, seed| fitness(&one.expr, seed), seed, ledger);
    }

    /// The same in any space. The first generation has its genes from the ledger's leaders.
    pub(crate) fn explore(
        &self,
        space: &Space,
        fitness: &Fitness<Candidate>,
        seed: Seed,
        ledger: &mut Ledger,
    ) {
        let founders = ledger.leaders.clone();
        // Enters the thread pool once, rather than at every generation.
        rayon::scope(|_| {
            let mut population = Vec::new();
            for generation in 0.. {
                let count = if generation == 0 { self.population } else { self.offspring };
                let born = side_by_side(count, ledger, &|slot, log| {
                    let seed = seed.at(generation).at(slot);
                    let child = match generation {
                        0 => self.found(space, &founders, &mut seed.rng()),
                        _ => self.breed(space, &population, &mut seed.rng()),
                    };
                    evaluate(child, space, fitness, seed, log)
                });
                let Some(born) = born else { break };
                population.extend(born);
                // The sort is stable, so parents come first among equals.
                sorting::sort_best_first(&mut population, |one| one.merit);
                population.truncate(self.population);
            }
        });
    }

    /// One of the first generation, whose trees are random.
    fn found(&self, space: &Space, founders: &[Scored], rng: &mut Rng) -> Candidate {
        let mut child = space.parent(founders, rng).clone();
        if let Some(grammar) = space.grammar {
            child.expr = variation::ramped(grammar, self.node_limit(), self.max_height, rng);
        }
        space.complete(&mut child, &space.genes, founders, rng);
        child
    }

    fn breed(&self, space: &Space, parents: &[Scored], rng: &mut Rng) -> Candidate {
        let [parent, donor] =
            [(); 2].map(|()| &parents[rng.random_range(0..parents.len())].candidate);
        let expr = space.grammar.and_then(|grammar| match rng.random_bool(self.crossover) {
            true => variation::crossover(&parent.expr, &donor.expr, rng),
            false => variation::mutate(&parent.expr, grammar, rng),
        });
        let mut child = expr
            .filter(|expr| self.allows(expr))
            .map_or_else(|| parent.clone(), |expr| parent.with(expr));
        space.complete(&mut child, &space.genes, parents, rng);
        child
    }

    pub(crate) fn allows(&self, expr: &Expr) -> bool {
        expr.size() <= self.node_limit() && expr.height() <= self.max_height
    }

    fn node_limit(&self) -> usize {
        self.max_nodes.unwrap_or(MAX_NODES)
    }
}
