//! The individuals that have finished the race and are worth breeding from.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::race::Individual;
use super::settings::population::*;
use super::vary::{Parents, centre};
use crate::random::Rng;
use crate::search::pareto_front;

/// Families compete only slowly, so that each form has its numbers tuned before it is judged.
#[derive(Default)]
pub struct Population {
    /// The best family first, and in each the best individual first.
    families: Vec<Vec<Individual>>,
    by_size: BTreeMap<usize, Individual>,
}

impl Population {
    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    pub fn admit(&mut self, individual: Individual) {
        let size = individual.design.expr.size();
        if self.by_size.get(&size).is_none_or(|best| individual.fitness() > best.fitness()) {
            self.by_size.insert(size, individual.clone());
        }
        match self.families.iter_mut().find(|family| family[0].family == individual.family) {
            Some(family) => {
                family.insert(
                    family.partition_point(|old| old.merit() >= individual.merit()),
                    individual,
                );
                family.truncate(FAMILY_SIZE);
            }
            None => self.families.push(vec![individual]),
        }
        self.families.sort_by(|a, b| b[0].merit().total_cmp(&a[0].merit()));
    }

    /// The best of each size that beats all smaller ones.
    pub fn front(&self) -> Vec<&Individual> {
        pareto_front(self.by_size.values(), |individual| individual.size_and_fitness())
    }

    /// `progress` is from 0 to 1.
    pub fn parents(&self, progress: f64, rng: &mut Rng) -> Parents<'_> {
        let all = self.families.len();
        let breeding = ((all as f64 * (1.0 - progress / NARROWED)).ceil() as usize).max(2).min(all);
        let family = favourite(&self.families[..breeding], rng);
        let donor = &self.families.choose(rng).expect("there is a family")[0];
        if rng.random_bool(FROM_FRONT) {
            let parent = *self.front().choose(rng).expect("there is an individual");
            return Parents { parent, family: std::slice::from_ref(parent), mate: parent, donor };
        }
        Parents { parent: favourite(family, rng), family, mate: favourite(family, rng), donor }
    }

    /// The front, the leading individuals of the leading families, and the centres of those families.
    pub fn shortlist(&self) -> Vec<Individual> {
        let bar = self.families[0][0].merit() - OUT_OF_REACH;
        let contenders = self.families.iter().take_while(|family| family[0].merit() >= bar);
        let leaders = (contenders.clone().enumerate())
            .flat_map(|(rank, family)| family.iter().take((FAMILY_SIZE / (rank + 1)).max(1)));
        let centres = contenders
            .take(CENTRES)
            .map(|family| Individual::new(centre(family), family[0].family));
        let mut shortlist: Vec<Individual> = Vec::new();
        for individual in leaders.chain(self.front()).cloned().chain(centres) {
            if shortlist.iter().all(|known| known.design != individual.design) {
                shortlist.push(individual);
            }
        }
        shortlist
    }
}

/// The earlier of two draws.
fn favourite<'a, T>(ranked: &'a [T], rng: &mut Rng) -> &'a T {
    let [a, b] = [(); 2].map(|()| rng.random_range(0..ranked.len() as u32));
    &ranked[a.min(b) as usize]
}
