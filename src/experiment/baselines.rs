//! The parameters of a trial's search and of its baselines.

use super::{Experiment, study};
use crate::Halt;
use crate::art::Params;
use crate::evaluate::{Judge, Sample, tune};
use crate::expr::Expr;
use crate::function::{Fixed, Protocol};
use crate::random::Seed;

/// Tunes the stock function on one set of rows, once for each set of fixed parameters.
pub struct Tuner<'a> {
    judge: &'a Judge<'a>,
    textbook: Params,
    seed: Seed,
    known: Vec<(Fixed, Params)>,
}

impl<'a> Tuner<'a> {
    pub fn new(judge: &'a Judge<'a>, textbook: Params, seed: Seed) -> Self {
        Self { judge, textbook, seed, known: Vec::new() }
    }

    /// `fixed`, with the rest tuned.
    pub fn complete(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        if let Fixed { rho: Some(_), alpha: Some(_), beta: Some(_) } = fixed {
            return fixed.over(self.textbook);
        }
        if let Some(&(_, params)) = self.known.iter().find(|(known, _)| *known == fixed) {
            return params;
        }
        let params = match tune(self.judge, &Expr::weber(), self.textbook, fixed, self.seed, halt) {
            Some(tuned) => tuned.params,
            None => fixed.over(untuned(self.textbook)),
        };
        self.known.push((fixed, params));
        params
    }

    /// The `stock` baseline: α and β are the user's or the textbook's, and only ρ may be tuned.
    pub fn stock(&mut self, fixed: Fixed, halt: &Halt) -> Params {
        self.complete(fixed.or(Fixed { rho: None, ..Fixed::all_of(&self.textbook) }), halt)
    }
}

/// Middling vigilance, for when there has been no time to tune.
pub fn untuned(textbook: Params) -> Params {
    Params { rho: 0.5, ..textbook }
}

impl Experiment {
    /// The published protocol's parameters: the user's, else the study's, else tuned on all rows.
    pub(super) fn published_params(&self, all_rows: &Sample, halt: &Halt) -> Params {
        debug_assert_eq!(self.settings.protocol, Protocol::Published);
        // Not held while tuning: a waiting thread could otherwise block work that it has stolen.
        let known = *self.shared_params.lock().expect("no panic holds it");
        known.unwrap_or_else(|| {
            let settings = &self.settings;
            let fixed = settings.fixed.or(study::parameters_of(&self.table).unwrap_or_default());
            let seed = settings.root_seed().named("tuning");
            let judge = Judge::new(all_rows, settings.task, settings.orders, seed.named("orders"));
            let params = Tuner::new(&judge, settings.textbook(), seed).complete(fixed, halt);
            if halt.is_cancelled() {
                return params;
            }
            *self.shared_params.lock().expect("no panic holds it").get_or_insert(params)
        })
    }
}
