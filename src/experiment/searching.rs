//! Runs a unit's method on its training rows.

use std::time::Instant;

use super::Method;
use super::trial::Stage;
use crate::art::Params;
use crate::discover::{MOST_ORDERS, Problem, default_coordinates, has_points};
use crate::evaluate::{Judge, Objective, Sample};
use crate::expr::{Expr, Grammar};
use crate::function::{Found, Function, Space};
use crate::random::Seed;
use crate::search::Observer;
use crate::search::{Candidate, Fitness, Ledger, Searched};
use crate::{Error, Result};

impl Stage<'_> {
    pub fn search(
        &self,
        sample: &Sample,
        params: Params,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let settings = &self.experiment.settings;
        let seed = self.seed.named("search");
        let among = |space| Among { stage: self, params, deadline, space };
        let of_grammar = |grammar| among(self.default_space(grammar, sample));
        match &settings.method {
            Method::Nmcs { search, grammar } => of_grammar(grammar)
                .run(observer, |fitness, ledger| search.run(grammar, fitness, seed, ledger)),
            Method::Gp { search, grammar } => of_grammar(grammar)
                .run(observer, |fitness, ledger| search.run(grammar, fitness, seed, ledger)),
            Method::Score { ccf } => {
                let space = ccf.winner().and_then(|winner| winner.function.space.clone());
                among(space).run(observer, |fitness, ledger| {
                    if let Some(fitness) = fitness(ccf.expression(), seed) {
                        ledger.record(ccf.expression(), fitness);
                    }
                })
            }
            Method::Discover(search) => {
                let problem = Problem {
                    sample,
                    scaler: &self.scaler,
                    params,
                    fixed: settings.fixed,
                    batch_rows: search.batch_rows.or(self.experiment.published_batch()),
                    orders: settings.orders.div_ceil(2).min(MOST_ORDERS),
                    budget: settings.budget,
                    seed,
                };
                search.run(&problem, &self.halt, deadline, observer)
            }
        }
    }

    fn default_space(&self, grammar: &Grammar, sample: &Sample) -> Option<Space> {
        let coordinates = Some(default_coordinates(grammar, sample)?);
        Some(Space { scaler: self.scaler.clone(), coordinates })
    }
}

/// A search among expressions alone, at given parameters and in a given space.
struct Among<'a> {
    stage: &'a Stage<'a>,
    params: Params,
    deadline: Option<Instant>,
    space: Option<Space>,
}

impl Among<'_> {
    fn run(
        self,
        observer: &mut Observer,
        search: impl Fn(&Fitness, &mut Ledger),
    ) -> Result<Searched> {
        let Self { stage, params, deadline, space } = self;
        let settings = &stage.experiment.settings;
        let sample = stage.sample_for(space.as_ref(), &stage.training)?;
        let seed = stage.seed.named("orders");
        let judge = Judge::new(&sample, settings.task, settings.orders, seed);
        let objective = |halt| Objective::new(&judge, params, settings.protocol, halt);
        let halt = stage.halt.until(deadline);
        let timed = objective(&halt);
        let mut ledger = Ledger::new(settings.budget, observer);
        search(&|expr: &Expr, seed: Seed| timed.fitness(expr, seed), &mut ledger);
        let mut outcome = ledger.finish();
        if outcome.best.is_none() {
            // Every search needs a result, so its first candidate gets the time that it takes.
            let (untimed, mut ledger) = (objective(&stage.halt), Ledger::new(1, observer));
            search(&|expr: &Expr, seed: Seed| untimed.fitness(expr, seed), &mut ledger);
            outcome = ledger.finish();
        }
        let is_given = matches!(settings.method, Method::Score { .. });
        let found = |Candidate { expr, fitness }| {
            // Without points, a function that was searched for suits any table.
            let space = space.clone().filter(|_| is_given || has_points(&expr));
            Found { function: Function { expression: expr, params, space }, train: fitness }
        };
        let mut front = outcome.by_size;
        front.dedup_by(|larger, smaller| larger.fitness <= smaller.fitness);
        Ok(Searched {
            best: found(outcome.best.ok_or(Error::Interrupted)?),
            front: front.into_iter().map(found).collect(),
            evaluations: outcome.evaluations,
            improvements: outcome.improvements,
        })
    }
}
