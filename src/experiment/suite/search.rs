//! Searches a suite for the stop rule, then the merge rule, then the choice function.
//!
//! Each expression has a starting form, which stands unless the search beats it.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::scoring::sample;
use crate::Result;
use crate::art::Params;
use crate::evaluate::{MergingEvaluator, Sample};
use crate::experiment::pace::Pace;
use crate::experiment::settings::{Method, Settings};
use crate::expr::{Expr, Grammar, MAX_NODES, Role};
use crate::function::{Found, Function, Merging};
use crate::random::Seed;
use crate::search::variation::is_within;
use crate::search::{Candidate, Fitness, Ledger, LocalSearch, Observer, Searched, Space};
use crate::table::Table;

/// The rows of each table that a search uses, unless the user asks for all.
const MAX_ROWS: usize = 2500;
/// One in so many candidates is a merge rule, and one in so many a choice function. Those cost
/// about that much more than a stop rule.
const MERGE_EVERY: usize = 20;
const CHOICE_EVERY: usize = 200;
/// The shares of a unit's time by which its orders, and the search for each role, must have ended.
const ORDERS_END: f64 = 0.2;
const ROLES: [(Role, f64); 3] = [(Role::Stop, 0.45), (Role::Merge, 0.55), (Role::Choice, 0.65)];
/// A table of `discover` that is cut down to some of its classes keeps at least this many rows.
const LEAST_ROWS: usize = 80;
const MOST_CLASSES: usize = 9;
/// What a node of `discover` must add to the sum of the tables' ARIs.
const NODE_COST: f64 = 0.015;
/// What its result must add to that sum. Tuning a dozen numbers to the tables gains as much by chance.
const LEAST_GAIN: f64 = 1.0;

/// The starting forms of each role, best first. The first merge rule and the first stop rule are
/// `discover`'s alone. The others are the textbook's: the links beyond chance, and the eigengap.
fn forms(role: Role) -> &'static [&'static str] {
    match role {
        Role::Choice => {
            &["0 - if_new(alpha, sqdist(x, c_j) * sqrt(sqrt(n_j)))", "weber", "norm(and(A, w_j))"]
        }
        Role::Merge => &[
            "log(links + 1e-6) - log(volume_a * volume_b) - 0.5 * log((distance + 1e-6) * volume_a)",
            "links / (volume_a * volume_b)",
            "links",
        ],
        Role::Stop => &[
            "5 * log((next_eigenvalue + 0.1) / (eigenvalue + 0.1)) \
             + 0.2 * log((next_conductance + 0.003) / (conductance + 0.003)) \
             + 0.75 * log(1.03 - explained) - 9 * largest * concentration - 3.5 * cut",
            "next_eigenvalue - eigenvalue",
            "next_conductance",
        ],
    }
}

pub fn max_rows(settings: &Settings) -> usize {
    if settings.all_rows { crate::merge::MAX_ROWS } else { MAX_ROWS }
}

/// The symbols for a role, and the most nodes.
fn limits(method: &Method, role: Role) -> (Grammar, usize) {
    let (grammar, max_nodes) = match method {
        Method::Nmcs { search, grammar } => (grammar, search.max_nodes),
        Method::Gp { search, grammar } => (grammar, search.max_nodes.unwrap_or(MAX_NODES)),
        Method::Discover(search) => (&search.grammar, search.max_nodes),
        Method::Score { .. } => unreachable!("score searches for nothing"),
    };
    (if role == Role::Choice { grammar.clone() } else { Grammar::of_rule(role) }, max_nodes)
}

/// The user's expressions for a role, then the forms that the method may use. Never empty: where
/// no form is allowed, the last has to do until the search has a result.
fn starts(method: &Method, role: Role) -> Vec<Expr> {
    let (grammar, max_nodes) = limits(method, role);
    let mut starts = Vec::new();
    let mut forms = Vec::from_iter(
        forms(role).iter().map(|form| Expr::parse(form, role).expect("it is valid")),
    );
    match method {
        Method::Discover(search) => {
            for start in &search.starts {
                match start.winner().map(|winner| &winner.function) {
                    Some(function) if function.merging.is_some() => {
                        starts.push(function.part(role).clone())
                    }
                    _ => starts.extend((role == Role::Choice).then(|| start.expression().clone())),
                }
            }
        }
        _ if role != Role::Choice => _ = forms.remove(0),
        _ => {}
    }
    let last = forms[forms.len() - 1].clone();
    starts.extend(forms.into_iter().filter(|form| is_within(&grammar, form)));
    starts.retain(|start| start.size() <= max_nodes);
    if starts.is_empty() { vec![last] } else { starts }
}

/// What the search has before its first candidate.
pub fn starting_function(settings: &Settings) -> Function {
    let [expression, merge, stop] = [Role::Choice, Role::Merge, Role::Stop]
        .map(|role| starts(&settings.method, role).remove(0));
    let params = Params { epochs: 1, ..settings.fixed.over(settings.textbook()) };
    Function { merging: Some(Merging { merge, stop }), ..Function::new(expression, params) }
}

/// The search's result, and the mean number of categories that its winner makes.
pub fn run(
    settings: &Settings,
    tables: &[&Table],
    seed: Seed,
    pace: &Pace,
    observer: &mut Observer,
) -> Result<(Searched, f64)> {
    let mut evaluator = evaluator(settings, tables, seed, pace)?;
    let (mut evaluations, mut improvements) = (0, Vec::<(usize, f64)>::new());
    let mut observer = |candidate: &Candidate, fitness: f64| {
        evaluations += 1;
        if improvements.last().is_none_or(|&(_, best)| fitness > best) {
            improvements.push((evaluations, fitness));
        }
        observer(candidate, fitness);
    };
    let [merges, choices] = [MERGE_EVERY, CHOICE_EVERY].map(|every| settings.budget / every);
    for ((role, end), budget) in
        ROLES.into_iter().zip([settings.budget - merges - choices, merges, choices])
    {
        let (halt, (grammar, max_nodes)) = (pace.halt_at(end), limits(&settings.method, role));
        let fitness: &Fitness = &|expr, _| evaluator.fitness_with(role, expr, &halt);
        let (mut ledger, seed) =
            (Ledger::observed(budget, Box::new(&mut observer)), seed.named(&role.to_string()));
        let (mut best, mut least_gain) = (None, 0.0);
        match &settings.method {
            Method::Nmcs { search, .. } => search.run(&grammar, fitness, seed, &mut ledger),
            Method::Gp { search, .. } => search.run(&grammar, fitness, seed, &mut ledger),
            method => {
                let mut space = Space::of_formulas(&grammar, Params::default());
                space.costs.node = NODE_COST / tables.len() as f64;
                let starts = &Vec::from_iter(
                    starts(method, role).into_iter().map(|expr| space.start.with(expr)),
                );
                let search = LocalSearch { starts, max_nodes, patience: usize::MAX };
                best = search.explore(
                    &space,
                    &|one, seed| fitness(&one.expr, seed),
                    seed,
                    &mut ledger,
                );
                least_gain = LEAST_GAIN / tables.len() as f64;
            }
        }
        let current = evaluator.function().part(role);
        let is_allowed = current.size() <= max_nodes && is_within(&grammar, current);
        let least =
            if is_allowed { evaluator.fitness() + least_gain } else { crate::evaluate::WORST };
        if let Some(best) = best.or(ledger.finish().best).filter(|best| best.fitness > least) {
            evaluator.adopt(role, best.candidate.expr, &pace.halt)?;
        }
    }
    let best = Found { function: evaluator.function().clone(), train: evaluator.fitness() };
    if improvements.is_empty() {
        improvements.push((1, best.train));
    }
    Ok((
        Searched { front: vec![best.clone()], best, evaluations, improvements },
        evaluator.categories(),
    ))
}

fn evaluator(
    settings: &Settings,
    tables: &[&Table],
    seed: Seed,
    pace: &Pace,
) -> Result<MergingEvaluator> {
    let seeds = Vec::from_iter(tables.iter().map(|table| seed.named("orders").named(&table.name)));
    let samples =
        tables.iter().zip(&seeds).map(|(table, &seed)| sample(table, max_rows(settings), seed));
    let samples: Vec<Arc<Sample>> = samples.collect::<Result<_>>()?;
    let mut evaluator = MergingEvaluator::new(starting_function(settings), settings.fixed);
    for order in 0..settings.orders {
        let is_cut_down = order % 2 == 1 && matches!(settings.method, Method::Discover(_));
        let case = |(sample, seed): (&Arc<Sample>, &Seed)| {
            let seed = seed.at(order);
            let some = is_cut_down.then(|| some_classes(sample, seed.named("classes"))).flatten();
            (some.map_or_else(|| sample.clone(), Arc::new), seed)
        };
        evaluator.add_order(samples.iter().zip(&seeds).map(case).collect(), &pace.halt)?;
        if pace.halt_at(ORDERS_END).is_due() {
            break;
        }
    }
    Ok(evaluator)
}

/// The rows of a few classes. A rule that only saw whole tables would learn their counts by heart.
fn some_classes(sample: &Sample, seed: Seed) -> Option<Sample> {
    let (mut classes, mut rng) = (sample.classes.clone(), seed.rng());
    classes.sort_unstable();
    classes.dedup();
    classes.shuffle(&mut rng);
    classes.truncate(rng.random_range(2..=classes.len().clamp(2, MOST_CLASSES) as u32) as usize);
    let rows =
        Vec::from_iter((0..sample.count()).filter(|&row| classes.contains(&sample.classes[row])));
    (rows.len() >= LEAST_ROWS).then(|| sample.select(&rows))
}
