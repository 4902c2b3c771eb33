//! Times whole trainings as a search does them, with every cache off.
//!
//! `cargo bench --bench training -- TABLE RHO ALPHA BETA CCF...` prints one JSON line per function.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ccf_search::art::{Engine, Limits, Order, Params};
use ccf_search::evaluate::{DEFAULT_ORDERS, Sample};
use ccf_search::expr::Expr;
use ccf_search::random::Seed;
use ccf_search::stats::ari;
use ccf_search::table::{Scaler, Table};

/// Sets of orders to cycle through, so that the processor cannot learn one set's branches.
const SETS: usize = 16;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|a| a != "--bench").collect();
    let [table, rho, alpha, beta, functions @ ..] = &arguments[..] else {
        return eprintln!("usage: cargo bench --bench training -- TABLE RHO ALPHA BETA CCF...");
    };
    let [rho, alpha, beta] = [rho, alpha, beta].map(|text| text.parse().expect("a number"));
    let params = Params { rho, alpha, beta, ..Params::default() };
    let table = Table::builtin(table).expect("a built-in table");
    let sample = Sample::new(&table, &Scaler::fit(&table).unwrap(), None).unwrap();
    let orders: Vec<Order> = (0..SETS * DEFAULT_ORDERS)
        .map(|number| Order::shuffled(sample.count(), Seed(0).at(number)).shared())
        .collect();
    for function in functions {
        println!("{}", measure(&function.parse().unwrap(), &params, &sample, &orders));
    }
}

/// The means per training, which covers compiling and the ARI. Null past one category a row.
fn measure(expr: &Expr, params: &Params, sample: &Sample, orders: &[Order]) -> serde_json::Value {
    let limits = Limits { categories: sample.count(), ..Limits::default() };
    let (mut best, mut categories, mut epochs) = (Duration::MAX, 0, 0);
    let started = Instant::now();
    while started.elapsed() < Duration::from_millis(100) {
        let clock = Instant::now();
        (categories, epochs) = (0, 0);
        for set in orders.chunks(DEFAULT_ORDERS) {
            let engine = Engine::new(expr, params, sample.features());
            let Ok(networks) = engine.train(sample.rows(), set, &limits) else {
                return serde_json::Value::Null;
            };
            for trained in networks {
                black_box(ari(&trained.labels, &sample.classes));
                categories += trained.network.len();
                epochs += trained.epochs;
            }
        }
        best = best.min(clock.elapsed());
    }
    let each = |total: f64| total / orders.len() as f64;
    serde_json::json!({
        "seconds": each(best.as_secs_f64()),
        "categories": each(categories as f64),
        "epochs": each(epochs as f64),
    })
}
