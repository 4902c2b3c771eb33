//! The race's leaders owe part of their lead to luck, so the choice is made on fresh instances.

use rayon::prelude::*;

use super::instances::Instances;
use super::race::Individual;
use super::settings::cost;
use super::settings::selection::{NEGLIGIBLE, ROUND};
use crate::Halt;
use crate::evaluate::WORST;
use crate::search::pareto_front;
use crate::stats::Spread;

/// The shortlist with scores on fresh instances, or as it was if there is no time.
pub fn retest(shortlist: Vec<Individual>, instances: &Instances, halt: &Halt) -> Vec<Individual> {
    let afresh = |old: &Individual| Individual::new(old.design.clone(), old.family);
    let mut fresh: Vec<Individual> = shortlist.iter().map(afresh).collect();
    let mut tested = shortlist;
    tested.retain(|individual| !individual.scores.is_empty());
    for count in (ROUND..=instances.count()).step_by(ROUND) {
        fresh.par_iter_mut().with_max_len(1).for_each(|individual| {
            individual.advance(instances, count, halt);
        });
        if fresh.iter().any(|individual| individual.scores.len() < count) {
            break;
        }
        tested.clone_from(&fresh);
    }
    tested
}

/// The best of each size that beats all smaller ones, smallest first. Coordinates that mix the
/// features are left out unless they earn their cost.
pub fn front(mut individuals: Vec<Individual>) -> Vec<Individual> {
    let [plain, mixed] = [false, true].map(|mixes| {
        let kind =
            individuals.iter().filter(|individual| individual.design.mixes_features() == mixes);
        kind.map(Individual::fitness).fold(f64::NEG_INFINITY, f64::max)
    });
    individuals
        .retain(|individual| mixed > plain + cost::MIXING || !individual.design.mixes_features());
    if individuals.iter().any(|individual| individual.fitness() > WORST) {
        individuals.retain(|individual| individual.fitness() > WORST);
    }
    pareto_front(individuals, Individual::size_and_fitness)
}

/// The place on a front of the smallest individual that is within a standard error of the best.
pub fn winner(front: &[Individual]) -> usize {
    let best = front.last().expect("a front has an individual");
    let is_as_good = |individual: &Individual| {
        let gaps: Vec<f64> =
            best.scores.iter().zip(&individual.scores).map(|(a, b)| a - b).collect();
        let Spread { mean, sd } = Spread::of(&gaps);
        mean <= (sd / (gaps.len() as f64).sqrt()).max(NEGLIGIBLE)
    };
    front.iter().position(is_as_good).expect("the best is as good as itself")
}
