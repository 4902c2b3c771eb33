//! The parameters of a trial's search and of its baselines.

use crate::Halt;
use crate::art::Params;
use crate::evaluate::{Evaluator, tune};
use crate::expr::Expr;
use crate::function::Fixed;
use crate::random::Seed;

/// Tunes a function on one set of rows, once for each set of fixed parameters.
pub struct Tuner<'a> {
    evaluator: &'a Evaluator<'a>,
    textbook: Params,
    seed: Seed,
    known: Vec<(Expr, Fixed, Params)>,
}

impl<'a> Tuner<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, textbook: Params, seed: Seed) -> Self {
        Self { evaluator, textbook, seed, known: Vec::new() }
    }

    /// `fixed`, with the rest tuned for the stock function.
    pub fn complete(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        self.complete_for(&Expr::weber(), fixed, halt)
    }

    /// `fixed`, with the rest tuned for `expr`.
    pub fn complete_for(&mut self, expr: &Expr, fixed: Fixed, halt: &Halt) -> Params {
        if let Fixed { rho: Some(_), alpha: Some(_), beta: Some(_) } = fixed {
            return fixed.over(self.textbook);
        }
        if let Some(&(.., params)) = self.known.iter().find(|old| (&old.0, old.1) == (expr, fixed))
        {
            return params;
        }
        let params = match tune(self.evaluator, expr, self.textbook, fixed, self.seed, halt) {
            Some(tuned) => tuned.params,
            None => fixed.over(untuned(self.textbook)),
        };
        self.known.push((expr.clone(), fixed, params));
        params
    }

    /// The `stock` baseline: α and β are the user's or the textbook's, and only ρ may be tuned.
    pub fn stock(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        self.complete(fixed.or(Fixed { rho: None, ..Fixed::all_of(&self.textbook) }), halt)
    }
}

/// Middling vigilance, for when there has been no time to tune.
fn untuned(textbook: Params) -> Params {
    Params { rho: 0.5, ..textbook }
}
