//! The one place that counts candidates against the budget and keeps the best.

use std::collections::BTreeMap;

use super::{Candidate, Observer, Scored};
use crate::expr::Expr;

/// Candidates of at least this size compete for one place, which bounds the ledger's memory.
const LARGE: usize = 1000;
/// How many leaders are kept: for playouts to learn from, and to be measured again.
const LEADERS: usize = 30;

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    /// The best candidate; among equals the smallest, then the earliest. `None` if none was scored.
    pub best: Option<Scored>,
    /// The candidates that were counted.
    pub evaluations: usize,
    /// Each rise of the best fitness, with the number of its evaluation, counted from 1.
    pub improvements: Vec<(usize, f64)>,
    /// The best candidate of each size seen, smallest first. Sizes from 1,000 up count as one.
    pub by_size: Vec<Scored>,
}

/// Counts a search's candidates, and keeps the best.
pub struct Ledger<'a> {
    /// A search in stages raises it for each.
    pub(crate) budget: usize,
    /// The best first. Equal merit mostly means equal behaviour, so of those it has the smallest.
    pub(crate) leaders: Vec<Scored>,
    observer: Box<Observer<'a>>,
    evaluations: usize,
    improvements: Vec<(usize, f64)>,
    by_size: BTreeMap<usize, Scored>,
}

impl<'a> Ledger<'a> {
    /// The observer sees every counted expression, in order. Searches call it under a lock, so it
    /// should be quick and must not start parallel work.
    pub fn new(budget: usize, observer: &'a mut (dyn FnMut(&Expr, f64) + Send)) -> Self {
        Self::observed(budget, Box::new(|one: &Candidate, fitness| observer(&one.expr, fitness)))
    }

    /// The same for an observer of whole candidates.
    pub(crate) fn observed(budget: usize, observer: Box<Observer<'a>>) -> Self {
        let (leaders, evaluations, improvements, by_size) = Default::default();
        Self { budget, leaders, observer, evaluations, improvements, by_size }
    }

    /// How many more candidates the budget allows.
    pub fn remaining(&self) -> usize {
        self.budget - self.evaluations
    }

    pub(crate) fn evaluations(&self) -> usize {
        self.evaluations
    }

    /// Counts a candidate, or ignores it if the budget is spent.
    pub fn record(&mut self, scored: &Scored) {
        if self.remaining() == 0 {
            return;
        }
        let &Scored { ref candidate, fitness, merit } = scored;
        self.evaluations += 1;
        (self.observer)(candidate, fitness);
        if self.improvements.last().is_none_or(|&(_, best)| fitness > best) {
            self.improvements.push((self.evaluations, fitness));
        }
        let size = candidate.expr.size();
        let beats = |old: &Scored| {
            merit > old.merit || (merit == old.merit && size < old.candidate.expr.size())
        };
        if self.by_size.get(&size.min(LARGE)).is_none_or(beats) {
            self.by_size.insert(size.min(LARGE), scored.clone());
        }
        let place = self.leaders.partition_point(|leader| leader.merit > merit);
        let is_twin = |old: &Scored| old.merit == merit || old.candidate == *candidate;
        if place < LEADERS && self.leaders.iter().all(|old| beats(old) || !is_twin(old)) {
            self.leaders.retain(|old| !is_twin(old));
            self.leaders.insert(place, scored.clone());
            self.leaders.truncate(LEADERS);
        }
    }

    /// Ends the count.
    pub fn finish(self) -> Tally {
        let by_size: Vec<Scored> = self.by_size.into_values().collect();
        let best =
            by_size.iter().reduce(|best, next| if next.merit > best.merit { next } else { best });
        Tally {
            best: best.cloned(),
            evaluations: self.evaluations,
            improvements: self.improvements,
            by_size,
        }
    }
}
