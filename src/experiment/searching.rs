//! Runs a method that varies the expression alone, on whatever tables an evaluator has.

use std::time::Instant;

use super::settings::{Method, Settings};
use crate::art::Params;
use crate::evaluate::{Evaluator, Objective};
use crate::expr::Expr;
use crate::function::{Found, Function};
use crate::random::Seed;
use crate::search::{Candidate, Ledger, Observer, Searched, pareto_front};
use crate::{Error, Halt, Result};

/// `nmcs`, `gp` or `score` at given parameters. The functions that it finds have no space.
pub fn search_expressions(
    settings: &Settings,
    evaluator: &Evaluator,
    params: Params,
    seed: Seed,
    halt: &Halt,
    deadline: Option<Instant>,
    observer: &mut Observer,
) -> Result<Searched> {
    let mut search = |budget, halt: &Halt| {
        let objective = Objective::new(evaluator, params, settings.protocol, halt);
        let fitness = |expr: &Expr, seed| objective.fitness(expr, seed);
        let mut ledger = Ledger::new(budget, observer);
        match &settings.method {
            Method::Nmcs { search, grammar } => search.run(grammar, &fitness, seed, &mut ledger),
            Method::Gp { search, grammar } => search.run(grammar, &fitness, seed, &mut ledger),
            Method::Score { ccf } => {
                if let Some(fitness) = fitness(ccf.expression(), seed) {
                    ledger.record(ccf.expression(), fitness);
                }
            }
            Method::Discover(_) => unreachable!("discover varies more than the expression"),
        }
        ledger.finish()
    };
    let mut tally = search(settings.budget, &halt.until(deadline));
    if tally.best.is_none() {
        // Every search needs a result, so its first candidate gets the time that it takes.
        tally = search(1, halt);
    }
    let found = |Candidate { expr, fitness }| Found {
        function: Function { expression: expr, params, space: None, max_rows: None, merging: None },
        train: fitness,
    };
    let front = pareto_front(tally.by_size, |one| (one.expr.size(), one.fitness));
    Ok(Searched {
        best: found(tally.best.ok_or(Error::Interrupted)?),
        front: front.into_iter().map(found).collect(),
        evaluations: tally.evaluations,
        improvements: tally.improvements,
    })
}
