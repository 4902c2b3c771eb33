//! Finds good ρ, α and β for a function.
//!
//! The fitness is rough and has several hills, so half the effort goes into an even spread of
//! points, and the rest into ever closer looks round the best of them.

use rand::RngExt;
use rustc_hash::FxHashSet;

use super::cap::CategoryCap;
use super::evaluator::Evaluator;
use crate::Halt;
use crate::art::{Params, Task};
use crate::expr::Expr;
use crate::function::Fixed;
use crate::random::Seed;
use crate::stats::three_digits;
use crate::{parallel, sorting};

/// The evenly spread points for one, two and three free parameters. The refinement takes as many.
const SPREAD: [usize; 3] = [100, 200, 250];
/// What is left of them at the least effort.
const LEAST_SPREAD: usize = 15;
/// Each round of refinement: how many of the best points it looks round, and how far.
const ROUNDS: [(usize, f64); 5] = [(16, 0.15), (10, 0.1), (6, 0.06), (4, 0.04), (2, 0.02)];

/// ρ, α and β, each mapped to [0, 1].
type Point = [f64; 3];

/// The result of [`tune`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuned {
    /// The best that were tried.
    pub params: Params,
    /// The function's fitness with them.
    pub fitness: f64,
}

/// Tunes the parameters that are not `fixed`; `base` gives the epochs, rules and task. Once `halt`
/// is due it returns the best so far, if there is one.
pub fn tune(
    evaluator: &Evaluator,
    expr: &Expr,
    base: Params,
    fixed: Fixed,
    seed: Seed,
    halt: &Halt,
) -> Option<Tuned> {
    let is_capped = fixed.rho.is_none() && base.task == Task::Cluster;
    let mut cap = match evaluator.setup.cap {
        CategoryCap::Rows if is_capped => CategoryCap::Tuning(1),
        cap => cap,
    };
    loop {
        let tuned = tune_within(cap, evaluator, expr, base, fixed, seed, halt)?;
        if tuned.fitness > evaluator.setup.scoring().worst()
            || evaluator.categories(cap) >= evaluator.rows()
        {
            return Some(tuned);
        }
        cap = CategoryCap::Tuning(if let CategoryCap::Tuning(times) = cap { 4 * times } else { 1 });
    }
}

/// A network with more categories than `cap` allows has the worst fitness.
fn tune_within(
    cap: CategoryCap,
    evaluator: &Evaluator,
    expr: &Expr,
    base: Params,
    fixed: Fixed,
    seed: Seed,
    halt: &Halt,
) -> Option<Tuned> {
    let free = [fixed.rho, fixed.alpha, fixed.beta].iter().filter(|value| value.is_none()).count();
    let spread = free.checked_sub(1).map_or(1, |index| {
        ((SPREAD[index] as f64 * evaluator.setup.effort) as usize).max(LEAST_SPREAD)
    });
    let mut seen = FxHashSet::default();
    let mut scored: Vec<(Point, Tuned)> = Vec::new();
    let mut points: Vec<Point> = (1..=spread).map(|i| [2, 3, 5].map(|b| halton(i, b))).collect();
    // Fast learning is the usual choice, and lies on an edge that the spread never reaches.
    points.iter_mut().step_by(7).for_each(|point| point[2] = 1.0);
    let mut rng = seed.rng();
    for round in 0..=ROUNDS.len() {
        let trials: Vec<(Point, Params)> = (points.iter())
            .map(|&point| (point, fixed.over(params_at(point, base))))
            .filter(|(_, p)| seen.insert([p.rho, p.alpha, p.beta].map(f64::to_bits)))
            .collect();
        let measured = parallel::map(trials, |(point, params)| {
            if halt.is_due() {
                return None;
            }
            Some((point, Tuned { params, fitness: evaluator.fitness(expr, &params, cap, halt)? }))
        });
        scored.extend(measured.into_iter().flatten());
        sorting::sort_best_first(&mut scored, |(_, tuned)| tuned.fitness);
        let Some(&(leaders, reach)) = ROUNDS.get(round) else { break };
        let around = scored.iter().take(leaders).cycle().take(spread / ROUNDS.len());
        let mut nudge = |at: f64| (at + rng.random_range(-reach..reach)).clamp(0.0, 1.0);
        points = around.map(|(point, _)| point.map(&mut nudge)).collect();
    }
    scored.first().map(|&(_, best)| best)
}

/// ρ in [0, 0.99], α in [0.001, 100] on a log scale, and β in [0.05, 1], to three digits.
pub(crate) fn params_at([rho, alpha, beta]: Point, base: Params) -> Params {
    Params {
        rho: (990.0 * rho).round() / 1000.0,
        alpha: three_digits(libm::exp10(5.0 * alpha - 3.0)),
        beta: three_digits(0.05 + 0.95 * beta * beta),
        ..base
    }
}

/// Where [`params_at`] gives these.
pub(crate) fn position_of(params: &Params) -> Point {
    [
        params.rho / 0.99,
        (libm::log10(params.alpha) + 3.0) / 5.0,
        ((params.beta - 0.05).max(0.0) / 0.95).sqrt(),
    ]
}

/// The radical inverse of `index`: a sequence that fills [0, 1) evenly at every length.
fn halton(mut index: usize, base: usize) -> f64 {
    let (mut value, mut weight) = (0.0, 1.0);
    while index > 0 {
        weight /= base as f64;
        value += weight * (index % base) as f64;
        index /= base;
    }
    value
}
