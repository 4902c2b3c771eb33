//! Runs a method that varies the expression alone, on whatever tables an evaluator has.

use std::time::Instant;

use super::settings::{Method, Settings};
use super::shortlist::Shortlist;
use crate::art::Params;
use crate::evaluate::{CategoryCap, Evaluator, Objective, RowBudget, Sample, Setup, WORST};
use crate::expr::Expr;
use crate::function::{Found, Function};
use crate::random::Seed;
use crate::search::{Candidate, Ledger, Observer, Searched, pareto_front};
use crate::{Error, Halt, Result};

/// On samples, the search has one in this many of the orders.
const SEARCH_ORDERS: usize = 3;
/// The candidates that are measured again, at full effort.
const SHORTLIST: usize = 40;
/// The effort of so many more candidates is granted, so that a small budget is not cut.
const SMALL_BUDGET: usize = 2000;
/// Under a time limit, the share that is left for the shortlist.
const SHORTLIST_TIME: f64 = 0.1;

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
        function: Function::new(expr, params),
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

/// Lifts the cap where it is too low: a ρ that the user has set may call for many categories, and a
/// given function needs a fitness.
pub fn with_usable_cap(
    setup: Setup,
    settings: &Settings,
    sample: &Sample,
    params: &Params,
    halt: &Halt,
) -> Setup {
    let stock = || Evaluator::new([sample], setup).fitness(&Expr::weber(), params, setup.cap, halt);
    let is_given = matches!(settings.method, Method::Score { .. });
    let is_lifted = is_given || setup.cap == CategoryCap::Rows || stock() == Some(WORST);
    Setup { cap: if is_lifted { CategoryCap::Rows } else { setup.cap }, ..setup }
}

/// The same as [`search_expressions`] on a costly table: every candidate gets a few small samples, and the best get more.
#[expect(clippy::too_many_arguments)]
pub fn search_on_samples(
    settings: &Settings,
    sample: &Sample,
    budget: RowBudget,
    params: Params,
    seed: Seed,
    halt: &Halt,
    deadline: Option<Instant>,
    observer: &mut Observer,
) -> Result<Searched> {
    let setup = settings.sampled_setup(seed, budget, SEARCH_ORDERS);
    let setup = with_usable_cap(setup, settings, sample, &params, halt);
    let share = |count: usize| (count as f64 * budget.effort).ceil() as usize;
    let affordable = settings.budget.min(share(settings.budget.saturating_add(SMALL_BUDGET)));
    let mut shortlist = Shortlist::new(share(SHORTLIST).max(4));
    let mut searched = search_expressions(
        &Settings { budget: affordable, ..settings.clone() },
        &Evaluator::new([sample], setup),
        params,
        seed.named("search"),
        halt,
        deadline.map(|end| end - (end - Instant::now()).mul_f64(SHORTLIST_TIME)),
        &mut |expr, fitness| {
            shortlist.offer(expr, fitness);
            observer(expr, fitness);
        },
    )?;
    let evaluators = [1, 3].map(|times| {
        let (orders, seed) = (times * settings.orders, seed.named("shortlist").at(times));
        Evaluator::new([sample], Setup { orders, seed, ..setup })
    });
    shortlist.select(&mut searched, &evaluators, &halt.until(deadline));
    Ok(searched)
}
