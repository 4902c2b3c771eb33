use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ccf_search::expr::{Draft, Expr, Grammar, MAX_DEPTH, MAX_NODES, Node, Type};
use ccf_search::random::Seed;
use ccf_search::search::{self, Fitness, Gp, Ledger, Nmcs, Scored, Tally};

use crate::grammar::grammar_of;

#[derive(Clone, Debug)]
enum Method {
    Nmcs(Nmcs),
    Gp(Gp),
}

/// What the observer sees.
#[derive(Clone, Debug, PartialEq)]
struct Candidate {
    expr: Expr,
    fitness: f64,
}

fn nmcs(level: usize, max_nodes: usize) -> Method {
    Method::Nmcs(Nmcs { level, max_nodes })
}

fn methods(max_nodes: usize) -> Vec<Method> {
    let gp = Gp { max_nodes: Some(max_nodes), ..Gp::default() };
    let tiny_gp = Gp { population: 1, offspring: 1, crossover: 0.0, ..gp };
    let levels = [0, 1, 2, 3, usize::MAX].map(|level| nmcs(level, max_nodes));
    levels.into_iter().chain([Method::Gp(gp), Method::Gp(tiny_gp)]).collect()
}

/// The outcome, and every candidate that the observer saw.
fn run(
    method: &Method,
    grammar: &Grammar,
    fitness: &Fitness,
    seed: u64,
    budget: usize,
) -> (Tally, Vec<Candidate>) {
    let mut trace = Vec::new();
    let mut observer = |expr: &Expr, fitness| trace.push(Candidate { expr: expr.clone(), fitness });
    let mut ledger = Ledger::new(budget, &mut observer);
    match method {
        Method::Nmcs(nmcs) => nmcs.run(grammar, fitness, Seed(seed), &mut ledger),
        Method::Gp(gp) => gp.run(grammar, fitness, Seed(seed), &mut ledger),
    }
    (ledger.finish(), trace)
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Rewards products of `alpha`.
fn toy(expr: &Expr, _: Seed) -> Option<f64> {
    Some(expr.nodes().iter().filter(|node| matches!(node, Node::Mul | Node::Alpha)).count() as f64)
}

/// Depends on the candidate's seed, has many ties, and shuffles the threads' timing.
fn noisy(expr: &Expr, seed: Seed) -> Option<f64> {
    if seed.0.is_multiple_of(64) {
        std::thread::yield_now();
    }
    Some(toy(expr, seed)? + (seed.0 % 3) as f64)
}

#[test]
fn the_ledger_keeps_the_fittest_then_the_smallest_then_the_earliest() {
    let candidate = |text: &str, fitness| {
        let candidate = search::Candidate::new(text.parse().unwrap(), Default::default());
        Scored { candidate, fitness, merit: fitness }
    };
    let mut observer = |_: &Expr, _| {};
    let mut ledger = Ledger::new(5, &mut observer);
    for (text, fitness) in
        [("1", -1.0), ("1 + 1", 0.5), ("|A|", 0.5), ("|w_j|", 0.5), ("2", 0.25), ("3", 9.0)]
    {
        ledger.record(&candidate(text, fitness));
    }
    let expected = Tally {
        best: Some(candidate("|A|", 0.5)),
        evaluations: 5,
        improvements: vec![(1, -1.0), (2, 0.5)],
        by_size: vec![candidate("2", 0.25), candidate("|A|", 0.5), candidate("1 + 1", 0.5)],
    };
    assert_eq!(ledger.finish(), expected);
}

#[test]
fn the_ledger_keeps_only_one_of_the_very_large_candidates() {
    let (outcome, trace) = run(
        &nmcs(0, 2000),
        &Grammar::paper(),
        &|expr, _| Some(expr.size().min(1000) as f64),
        0,
        200,
    );
    let mut sizes =
        HashSet::<usize>::from_iter(trace.iter().map(|candidate| candidate.expr.size()));
    sizes.retain(|&size| size >= 1000);
    assert!(sizes.len() > 1);
    assert_eq!(outcome.by_size.iter().filter(|one| one.candidate.expr.size() >= 1000).count(), 1);
    assert_eq!(outcome.best.map(|best| best.candidate.expr.size()), sizes.into_iter().min());
}

#[test]
fn every_search_spends_its_budget_exactly_and_keeps_to_its_size() {
    let no_scalar_terminal = grammar_of(&["+", "x", "sqdist", "and", "norm"]);
    for (grammar, smallest) in
        [(Grammar::paper(), 1), (Grammar::extended(), 1), (no_scalar_terminal, 3)]
    {
        for max_nodes in [smallest, smallest + 1, 7, 40, MAX_NODES] {
            for method in methods(max_nodes) {
                let (_, longest) = run(&method, &grammar, &noisy, 1, 301);
                assert_eq!(longest.len(), 301, "{method:?}");
                assert!(longest.iter().all(|candidate| candidate.expr.size() <= max_nodes));
                for budget in [1, 2, 101] {
                    let (outcome, trace) = run(&method, &grammar, &noisy, 1, budget);
                    assert_eq!(outcome.evaluations, budget);
                    assert!(trace == longest[..budget], "{method:?}");
                }
            }
        }
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let paper = Grammar::paper();
    for method in methods(20) {
        let [one, two, five] =
            [1, 2, 5].map(|threads| on_threads(threads, || run(&method, &paper, &noisy, 7, 3000)));
        assert!(one == two && one == five, "{method:?}");
        assert!(one != run(&method, &paper, &noisy, 8, 3000), "{method:?}");
    }
}

#[test]
fn one_thread_scores_only_what_it_counts_each_with_a_seed_of_its_own() {
    for method in methods(12) {
        let seeds = Mutex::new(Vec::new());
        let fitness = |expr: &Expr, seed: Seed| {
            seeds.lock().unwrap().push(seed.0);
            toy(expr, seed)
        };
        on_threads(1, || run(&method, &Grammar::paper(), &fitness, 0, 2000));
        let seeds = seeds.into_inner().unwrap();
        assert_eq!((seeds.len(), HashSet::<&u64>::from_iter(&seeds).len()), (2000, 2000));
    }
}

#[test]
fn a_halted_search_keeps_what_came_before() {
    let paper = Grammar::paper();
    for method in methods(20) {
        let (_, whole) = run(&method, &paper, &noisy, 3, 500);
        for (threads, allowed) in [(1, 0), (1, 333), (4, 0), (4, 333)] {
            let calls = AtomicUsize::new(0);
            let fitness = |expr: &Expr, seed| {
                noisy(expr, seed).filter(|_| calls.fetch_add(1, Ordering::Relaxed) < allowed)
            };
            let (outcome, trace) =
                on_threads(threads, || run(&method, &paper, &fitness, 3, usize::MAX));
            assert!(whole.starts_with(&trace), "{method:?}");
            assert!(trace.len() == allowed || (threads > 1 && trace.len() < allowed));
            assert_eq!(outcome.best.is_none(), trace.is_empty());
        }
    }
}

/// Checks that `trace` goes on with a nested search from `draft`, and returns that search's best.
fn replay<'a>(
    mut draft: Draft,
    level: usize,
    trace: &mut std::slice::Iter<'a, Candidate>,
) -> Option<&'a Candidate> {
    if level == 0 || draft.is_complete() {
        return trace
            .next()
            .inspect(|playout| assert!(playout.expr.nodes().starts_with(draft.nodes())));
    }
    let mut best: Option<&Candidate> = None;
    while !draft.is_complete() {
        for node in draft.legal_moves() {
            let mut next = draft.clone();
            next.play(node);
            let found = replay(next, level - 1, trace)?;
            if best.is_none_or(|best| found.fitness > best.fitness) {
                best = Some(found);
            }
        }
        draft.play(best?.expr.nodes()[draft.nodes().len()]);
    }
    best
}

#[test]
fn nmcs_tries_every_move_follows_its_best_sequence_and_restarts() {
    let paper = Grammar::paper();
    for level in 1..=3 {
        let (_, trace) = run(&nmcs(level, 7), &paper, &noisy, 5, 5000);
        let mut trace = trace.iter();
        let passes = std::iter::from_fn(|| {
            replay(Draft::new(&paper, Type::Scalar, 7, MAX_DEPTH), level, &mut trace)
        });
        assert!(passes.count() > 1);
    }
}

#[test]
fn nesting_and_evolution_beat_random_search() {
    let total = |method: Method| -> f64 {
        (0..5)
            .map(|seed| run(&method, &Grammar::paper(), &toy, seed, 5000).0.best.unwrap().fitness)
            .sum()
    };
    let random = total(nmcs(0, 40));
    for method in
        [nmcs(1, 40), nmcs(2, 40), Method::Gp(Gp { max_nodes: Some(40), ..Gp::default() })]
    {
        assert!(total(method.clone()) > random, "{method:?}");
    }
}

#[test]
fn gp_starts_ramped_and_keeps_to_its_height() {
    let heights = |max_height, budget| -> HashSet<usize> {
        let (_, trace) = run(
            &Method::Gp(Gp { max_height, ..Gp::default() }),
            &Grammar::paper(),
            &toy,
            0,
            budget,
        );
        trace.iter().map(|candidate| candidate.expr.height()).collect()
    };
    assert_eq!(heights(17, 100), (1..=5).collect());
    assert_eq!(heights(7, 2000).into_iter().max(), Some(7));
    assert_eq!(heights(0, 200), [0].into());
}

#[test]
fn gp_keeps_a_parent_against_equal_offspring() {
    let method = Method::Gp(Gp { population: 1, offspring: 1, crossover: 1.0, ..Gp::default() });
    let grammar = grammar_of(&["+", "*", "alpha", "n_j"]);
    for seed in 0..10 {
        let (_, trace) = run(&method, &grammar, &|_, _| Some(0.0), seed, 300);
        let parent = &trace[0].expr;
        let grafts_at = |cut| {
            (1..parent.size()).flat_map(move |graft| parent.replaced(cut, parent.subtree(graft)))
        };
        let children: HashSet<Expr> = (1..parent.size()).flat_map(grafts_at).collect();
        assert!(trace.iter().all(|candidate| children.contains(&candidate.expr)));
    }
}

#[test]
fn bad_settings_name_their_flag() {
    let (grammar, gp) = (grammar_of(&["norm", "A"]), Gp::default());
    for (settings, flag) in [
        (Gp { population: 0, ..gp }, "--population"),
        (Gp { offspring: usize::MAX, ..gp }, "--offspring"),
        (Gp { crossover: f64::NAN, ..gp }, "--crossover"),
        (Gp { max_height: 0, ..gp }, "--max-height"),
        (Gp { max_height: MAX_DEPTH, ..gp }, "--max-height"),
        (Gp { max_nodes: Some(1), ..gp }, "--max-nodes"),
    ] {
        let Err(ccf_search::Error::Input(message)) = settings.check(&grammar) else {
            panic!("{flag}")
        };
        assert!(crate::support::flagged(&message).contains(flag));
    }
    assert!(
        Nmcs { level: 1, max_nodes: 0 }
            .check(&grammar)
            .unwrap_err()
            .to_string()
            .contains("max_nodes")
    );
}
