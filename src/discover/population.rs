//! The runners that have finished the race and are worth breeding from.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::race::Runner;
use super::vary::{Parents, centre};
use crate::random::Rng;

const FAMILY_SIZE: usize = 8;
/// The share of a search after which only the two best families breed.
const NARROWED: f64 = 0.6;
/// A family that is this far behind the best cannot be there by bad luck.
const OUT_OF_REACH: f64 = 0.04;

/// Families compete only slowly, so that each form has its numbers tuned before it is judged.
#[derive(Default)]
pub struct Population {
    /// The best family first, and in each the best runner first.
    families: Vec<Vec<Runner>>,
    by_size: BTreeMap<usize, Runner>,
}

impl Population {
    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    pub fn admit(&mut self, runner: Runner) {
        let size = runner.design.expr.size();
        if self.by_size.get(&size).is_none_or(|best| runner.fitness() > best.fitness()) {
            self.by_size.insert(size, runner.clone());
        }
        match self.families.iter_mut().find(|family| family[0].family == runner.family) {
            Some(family) => {
                family.insert(family.partition_point(|old| old.merit() >= runner.merit()), runner);
                family.truncate(FAMILY_SIZE);
            }
            None => self.families.push(vec![runner]),
        }
        self.families.sort_by(|a, b| b[0].merit().total_cmp(&a[0].merit()));
    }

    /// The best of each size that beats all smaller ones.
    pub fn front(&self) -> Vec<&Runner> {
        let mut front: Vec<&Runner> = self.by_size.values().collect();
        front.dedup_by(|larger, smaller| larger.fitness() <= smaller.fitness());
        front
    }

    /// `progress` is from 0 to 1.
    pub fn parents(&self, progress: f64, rng: &mut Rng) -> Parents<'_> {
        let all = self.families.len();
        let breeding = ((all as f64 * (1.0 - progress / NARROWED)).ceil() as usize).max(2).min(all);
        let family = favourite(&self.families[..breeding], rng);
        let donor = &self.families.choose(rng).expect("there is a family")[0];
        if rng.random_bool(0.08) {
            let parent = *self.front().choose(rng).expect("there is a runner");
            return Parents { parent, family: std::slice::from_ref(parent), mate: parent, donor };
        }
        Parents { parent: favourite(family, rng), family, mate: favourite(family, rng), donor }
    }

    /// The front, the leading runners of the leading families, and the centres of those families.
    pub fn finalists(&self) -> Vec<Runner> {
        let bar = self.families[0][0].merit() - OUT_OF_REACH;
        let contenders = self.families.iter().take_while(|family| family[0].merit() >= bar);
        let leaders = (contenders.clone().enumerate())
            .flat_map(|(rank, family)| family.iter().take((FAMILY_SIZE / (rank + 1)).max(1)));
        let centres =
            contenders.take(3).map(|family| Runner::new(centre(family), family[0].family));
        let mut finalists: Vec<Runner> = Vec::new();
        for runner in leaders.chain(self.front()).cloned().chain(centres) {
            if finalists.iter().all(|known| known.design != runner.design) {
                finalists.push(runner);
            }
        }
        finalists
    }
}

/// The earlier of two draws.
fn favourite<'a, T>(ranked: &'a [T], rng: &mut Rng) -> &'a T {
    let [a, b] = [(); 2].map(|()| rng.random_range(0..ranked.len() as u32));
    &ranked[a.min(b) as usize]
}
