//! The race's leaders owe part of their lead to luck, so the choice is made on fresh heats.

use rayon::prelude::*;

use super::course::Course;
use super::race::{MIXING_COST, Runner};
use crate::Halt;
use crate::stats::Spread;

/// Heats are run in rounds of this many, so that a halt leaves all finalists with the same ones.
pub const ROUND: usize = 5;
/// A difference in fitness that is too small to matter, however sure it is.
const NEGLIGIBLE: f64 = 0.002;

/// The finalists with fresh heats in place of their old ones, or as they were if there is no time.
pub fn retest(finalists: Vec<Runner>, course: &Course, halt: &Halt) -> Vec<Runner> {
    let mut fresh = finalists.clone();
    fresh.iter_mut().for_each(|runner| runner.heats.clear());
    let mut tested = finalists;
    tested.retain(|runner| !runner.heats.is_empty());
    for heats in (ROUND..=course.heats()).step_by(ROUND) {
        fresh.par_iter_mut().with_max_len(1).for_each(|runner| {
            runner.advance(course, heats, halt);
        });
        if fresh.iter().any(|runner| runner.heats.len() < heats) {
            break;
        }
        tested.clone_from(&fresh);
    }
    tested
}

/// The best of each size that beats all smaller ones, smallest first. Coordinates that mix the
/// features are left out unless they earn their cost.
pub fn front(mut runners: Vec<Runner>) -> Vec<Runner> {
    let [plain, mixed] = [false, true].map(|mixes| {
        let kind = runners.iter().filter(|runner| runner.design.mixes_features() == mixes);
        kind.map(Runner::fitness).fold(f64::NEG_INFINITY, f64::max)
    });
    runners.retain(|runner| mixed > plain + MIXING_COST || !runner.design.mixes_features());
    let size = |runner: &Runner| runner.design.expr.size();
    runners.sort_by(|a, b| size(a).cmp(&size(b)).then(b.fitness().total_cmp(&a.fitness())));
    runners.dedup_by(|larger, smaller| larger.fitness() <= smaller.fitness());
    runners
}

/// The place on a front of the smallest runner that is within a standard error of the best.
pub fn winner(front: &[Runner]) -> usize {
    let best = front.last().expect("a front has a runner");
    let is_as_good = |runner: &Runner| {
        let gaps: Vec<f64> = best.heats.iter().zip(&runner.heats).map(|(a, b)| a - b).collect();
        let Spread { mean, sd } = Spread::of(&gaps);
        mean <= (sd / (gaps.len() as f64).sqrt()).max(NEGLIGIBLE)
    };
    front.iter().position(is_as_good).expect("the best is as good as itself")
}
