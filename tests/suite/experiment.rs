//! Protocols, folds, tuning and the search's shortcuts.

use ccf_search::Halt;
use ccf_search::art::{Params, Task};
use ccf_search::discover::Discover;
use ccf_search::evaluate::{CategoryCap, Evaluator, Objective, Sample, Setup, stratified, tune};
use ccf_search::experiment::{
    Baselines, Experiment, Method, Outcome, Settings, Trial, Unit, study_parameters,
};
use ccf_search::expr::{Expr, Grammar};
use ccf_search::function::{Ccf, Fixed, Protocol};
use ccf_search::random::Seed;
use ccf_search::search::{Gp, Ledger, Nmcs};
use ccf_search::stats::sizes;
use ccf_search::table::{Scaler, Table, Values};

fn nmcs() -> Method {
    Method::Nmcs { search: Nmcs::default(), grammar: Grammar::paper() }
}

fn methods() -> Vec<Method> {
    vec![
        nmcs(),
        Method::Gp { search: Gp::default(), grammar: Grammar::extended() },
        Method::Discover(Discover::default()),
    ]
}

fn quick(method: Method) -> Settings {
    Settings { budget: 150, orders: 2, ..Settings::new(method) }
}

fn first_trial(settings: &Settings, table: &Table) -> Trial {
    let experiment = Experiment::new(settings.clone(), table.clone()).unwrap();
    let unit = Unit { repeat: 0, fold: Some(0) };
    match experiment.run(unit, None, &Halt::default(), &mut |_, _| {}).unwrap() {
        Outcome::Trial(trial) => *trial,
        Outcome::FinalSearch(_) => panic!("a unit with a fold is a trial"),
    }
}

fn sample(name: &str) -> Sample {
    let table = Table::builtin(name).unwrap();
    Sample::new(&table, &Scaler::fit(&table).unwrap(), None).unwrap()
}

#[test]
fn held_out_rows_cannot_reach_a_trial() {
    let mut table = Table::builtin("iris").unwrap();
    table.folds = Some((0..150).map(|row| row % 5).collect());
    // A gap in a training row shows a median that held-out rows have moved.
    let Values::Numbers(first) = &mut table.features[0].values else { panic!() };
    first[1] = f64::NAN;
    let mut changed = table.clone();
    for row in (0..150).step_by(5) {
        for column in &mut changed.features {
            let Values::Numbers(numbers) = &mut column.values else { panic!() };
            numbers[row] = 100.0 + row as f64;
        }
        changed.label.as_mut().unwrap().codes[row] = Some(row as u32 % 2);
    }
    for method in methods() {
        for task in [Task::Cluster, Task::Classify] {
            let settings = Settings { task, ..quick(method.clone()) };
            let (before, after) =
                (first_trial(&settings, &table), first_trial(&settings, &changed));
            assert_ne!(before.score, after.score, "the change must show in the score");
            assert_eq!(
                before,
                Trial {
                    score: before.score,
                    baselines: before.baselines,
                    false_alarms: before.false_alarms,
                    ..after
                }
            );
        }
    }
}

#[test]
fn every_method_gets_the_same_folds_and_baselines() {
    let table = Table::builtin("wine").unwrap();
    let search = first_trial(&quick(nmcs()), &table);
    let stock = first_trial(&quick(Method::Score { ccf: Ccf::Text(Expr::weber()) }), &table);
    let shared = Baselines { stock_on_columns: search.baselines.tuned, ..search.baselines };
    assert_eq!((&search.held_out_rows, shared), (&stock.held_out_rows, stock.baselines));
    assert_eq!(Some(stock.score), stock.baselines.tuned);
    assert_eq!((search.evaluations, stock.evaluations), (150, 1));
}

#[test]
fn flags_reach_the_search_and_the_stock_baseline_but_not_the_tuned_one() {
    let table = Table::builtin("iris").unwrap();
    let free = quick(Method::Score { ccf: Ccf::Text(Expr::weber()) });
    let fixed = Fixed { rho: Some(0.95), alpha: Some(0.5), beta: Some(0.9) };
    let trial = first_trial(&Settings { fixed, ..free.clone() }, &table);
    assert_eq!((trial.rho, trial.alpha, trial.beta), (0.95, 0.5, 0.9));
    assert_eq!(trial.score, trial.baselines.stock);
    assert_eq!(trial.baselines.tuned, first_trial(&free, &table).baselines.tuned);
}

#[test]
fn the_study_s_parameters_are_for_the_built_in_rows_alone() {
    let protocol = Protocol::Published;
    let settings = Settings { protocol, rules: protocol.rules(), ..quick(nmcs()) };
    let builtin = Table::builtin("iris").unwrap();
    let trial = first_trial(&settings, &builtin);
    assert_eq!(Some(trial.rho), study_parameters("iris").unwrap().rho);
    assert_eq!(trial.baselines.tuned, None);
    let namesake = builtin.select(&(0..120).collect::<Vec<_>>());
    assert_ne!(first_trial(&settings, &namesake).rho, trial.rho);
}

#[test]
fn folds_share_out_every_class() {
    let classes = sample("glass").classes;
    let fold_of = stratified(&classes, 10, Seed(5));
    let spread = |folds: Vec<u32>| {
        let mut sizes = sizes(&folds);
        sizes.resize(10, 0);
        sizes.iter().max().unwrap() - sizes.iter().min().unwrap()
    };
    for class in 0..6 {
        let rows = (0..classes.len()).filter(|&row| classes[row] == class);
        assert!(spread(rows.map(|row| fold_of[row]).collect()) <= 1);
    }
    assert!(spread(fold_of) <= 1);
}

#[test]
fn tuning_beats_a_coarse_grid() {
    let (sample, halt) = (sample("wine"), Halt::default());
    let evaluator = Evaluator::new(&sample, Setup { orders: 4, seed: Seed(6), ..Setup::default() });
    let stock = Expr::weber();
    let tuned =
        tune(&evaluator, &stock, Params::default(), Fixed::default(), Seed(7), &halt).unwrap();
    for rho in [0.0, 0.2, 0.4, 0.6, 0.8] {
        for (alpha, beta) in [(0.001, 1.0), (1.0, 1.0), (1.0, 0.5), (10.0, 0.1), (100.0, 0.1)] {
            let params = Params { rho, alpha, beta, ..Params::default() };
            assert!(
                evaluator.fitness(&stock, &params, CategoryCap::Rows, &halt).unwrap()
                    <= tuned.fitness
            );
        }
    }
}

/// Repeated programs and known sequences of winners are answered without training.
#[test]
fn shortcuts_never_change_a_fitness() {
    let halt = Halt::default();
    let cases = [
        ("iris", 0.5, 1.0, 9),
        ("glass", 0.85, 0.3, 9),
        ("iris", 0.0, 1.0, 1),
        ("wine", 1.0, 1.0, 2),
    ];
    for (name, rho, beta, epochs) in cases {
        let all = sample(name);
        let twins = [0, 0, 100];
        let sample = all.select(&(0..all.count()).step_by(2).chain(twins).collect::<Vec<_>>());
        let evaluator =
            Evaluator::new(&sample, Setup { orders: 3, seed: Seed(8), ..Setup::default() });
        let params = Params { rho, alpha: 0.7, beta, epochs, ..Params::default() };
        let objective = Objective::new(&evaluator, params, Protocol::HeldOut, &halt);
        let fitness = |expr: &Expr, seed| {
            let plain = evaluator.fitness(expr, &params, CategoryCap::Rows, &halt);
            assert_eq!(objective.fitness(expr, seed), plain, "{expr} on {name}");
            plain
        };
        let mut observer = |_: &Expr, _| {};
        let mut ledger = Ledger::new(1200, &mut observer);
        Nmcs::default().run(&Grammar::paper(), &fitness, Seed(9), &mut ledger);
        assert_eq!(ledger.finish().evaluations, 1200);
    }
}

#[test]
fn a_search_with_no_time_still_has_a_result_within_its_limits() {
    let search = Nmcs { max_nodes: 3, ..Nmcs::default() };
    let settings = quick(Method::Nmcs { search, grammar: Grammar::paper() });
    let (unit, no_time) = (Unit { repeat: 0, fold: Some(0) }, Some(std::time::Duration::ZERO));
    let experiment = Experiment::new(settings, Table::builtin("iris").unwrap()).unwrap();
    let outcome = experiment.run(unit, no_time, &Halt::default(), &mut |_, _| {}).unwrap();
    let Outcome::Trial(trial) = outcome else { panic!("a unit with a fold is a trial") };
    assert!(trial.nodes <= 3);
    assert_eq!((trial.evaluations, trial.training_rows, trial.held_out_rows.len()), (1, 135, 15));
}
