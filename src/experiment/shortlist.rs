//! Gives more rows to the candidates that earn them.
//!
//! On a large table a search measures each candidate on a few small samples, and its leaders owe
//! part of their lead to luck. So they are measured again on fresh samples, and the best again.

use rayon::prelude::*;

use crate::Halt;
use crate::evaluate::{Evaluator, Objective};
use crate::expr::Expr;
use crate::function::{Found, Function, Protocol};
use crate::random::Seed;
use crate::search::{Candidate, Searched, pareto_front};

/// One in this many go on to the next evaluator.
const KEPT_ONE_IN: usize = 5;

/// The fittest candidates of a search. Equal fitness mostly means equal behaviour, so of those it
/// keeps the smallest.
pub struct Shortlist {
    /// The fittest first.
    candidates: Vec<Candidate>,
    length: usize,
}

impl Shortlist {
    pub fn new(length: usize) -> Self {
        Self { candidates: Vec::new(), length }
    }

    pub fn offer(&mut self, expr: &Expr, fitness: f64) {
        let place = self.candidates.partition_point(|known| known.fitness > fitness);
        if let Some(equal) = self.candidates.get_mut(place).filter(|old| old.fitness == fitness) {
            if expr.size() < equal.expr.size() {
                equal.expr = expr.clone();
            }
        } else if place < self.length {
            self.candidates.insert(place, Candidate { expr: expr.clone(), fitness });
            self.candidates.truncate(self.length);
        }
    }

    /// Decides the best and the front of `searched` again, as far as `halt` allows.
    pub fn select(self, searched: &mut Searched, evaluators: &[Evaluator], halt: &Halt) {
        let function = searched.best.function.clone();
        let mut leaders: Vec<Expr> = self.candidates.into_iter().map(|one| one.expr).collect();
        for evaluator in evaluators {
            for Found { function, .. } in &searched.front {
                if !leaders.contains(&function.expression) {
                    leaders.push(function.expression.clone());
                }
            }
            let objective = Objective::new(evaluator, function.params, Protocol::HeldOut, halt);
            let measure = |expression: Expr| {
                let train = objective.fitness(&expression, Seed(0))?;
                Some(Found { function: Function { expression, ..function.clone() }, train })
            };
            let measured: Option<Vec<Found>> = leaders.into_par_iter().map(measure).collect();
            let Some(mut measured) = measured else { return };
            measured.sort_by(|a, b| b.train.total_cmp(&a.train));
            let kept = measured.iter().take(self.length.div_ceil(KEPT_ONE_IN));
            leaders = kept.map(|found| found.function.expression.clone()).collect();
            searched.front = pareto_front(measured, |f| (f.function.expression.size(), f.train));
            searched.best = searched.front.last().expect("a search has a candidate").clone();
        }
    }
}
