//! The one place that counts candidates against the budget and keeps the best.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::expr::Expr;

/// Candidates of at least this size compete for one place, which bounds the ledger's memory.
const LARGE: usize = 1000;

/// An expression that has been scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The choice function.
    pub expr: Expr,
    /// Higher is better.
    pub fitness: f64,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    /// The fittest candidate; among equals the smallest, then the earliest. `None` if none was scored.
    pub best: Option<Candidate>,
    /// The candidates that were counted.
    pub evaluations: usize,
    /// Each rise of the best fitness, with the number of its evaluation, counted from 1.
    pub improvements: Vec<(usize, f64)>,
    /// The fittest candidate of each size seen, smallest first. Sizes from 1,000 up count as one.
    pub by_size: Vec<Candidate>,
}

/// Counts a search's candidates, and keeps the best.
pub struct Ledger<'a> {
    budget: usize,
    observer: &'a mut (dyn FnMut(&Expr, f64) + Send),
    evaluations: usize,
    improvements: Vec<(usize, f64)>,
    by_size: BTreeMap<usize, Candidate>,
}

impl<'a> Ledger<'a> {
    /// The observer sees every counted candidate, in order. Searches call it under a lock, so it
    /// should be quick and must not start parallel work.
    pub fn new(budget: usize, observer: &'a mut (dyn FnMut(&Expr, f64) + Send)) -> Self {
        Self {
            budget,
            observer,
            evaluations: 0,
            improvements: Vec::new(),
            by_size: BTreeMap::new(),
        }
    }

    /// How many more candidates the budget allows.
    pub fn remaining(&self) -> usize {
        self.budget - self.evaluations
    }

    /// Counts a candidate, or ignores it if the budget is spent.
    pub fn record(&mut self, expr: &Expr, fitness: f64) {
        if self.remaining() == 0 {
            return;
        }
        self.evaluations += 1;
        (self.observer)(expr, fitness);
        if self.improvements.last().is_none_or(|&(_, best)| fitness > best) {
            self.improvements.push((self.evaluations, fitness));
        }
        let beats = |best: &Candidate| {
            fitness > best.fitness || (fitness == best.fitness && expr.size() < best.expr.size())
        };
        let place = expr.size().min(LARGE);
        if self.by_size.get(&place).is_none_or(beats) {
            self.by_size.insert(place, Candidate { expr: expr.clone(), fitness });
        }
    }

    /// Ends the count.
    pub fn finish(self) -> Tally {
        let by_size: Vec<Candidate> = self.by_size.into_values().collect();
        let best = by_size
            .iter()
            .reduce(|best, next| if next.fitness > best.fitness { next } else { best })
            .cloned();
        Tally { best, evaluations: self.evaluations, improvements: self.improvements, by_size }
    }
}
