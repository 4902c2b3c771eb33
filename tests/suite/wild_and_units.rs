//! Far cells that are a class, and the test for other units.

use ccf_search::random::{Rng, Seed};
use ccf_search::table::{Feature, Scaler};
use rand::RngExt;

use crate::support::{Sandbox, table_of};

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// One payment in 32 is a fraud, with a far larger amount.
fn amount(row: usize, rng: &mut Rng) -> f64 {
    if row.is_multiple_of(32) {
        500.0 + 2500.0 * (0.7 * normal(rng)).exp()
    } else {
        rng.random_range(5.0..200.0)
    }
}

#[test]
fn a_spread_out_group_is_a_class_and_a_sentinel_beyond_it_is_wild() {
    for rows in [300, 2000, 40_000] {
        let mut rng = Seed(rows as u64).rng();
        let mut cells = Vec::from_iter((0..rows).map(|row| amount(row, &mut rng)));
        (cells[1], cells[2], cells[3]) = (9_999_999.0, 9_999_999.0, -999.0);
        let table = table_of(1, &cells);
        let scaler = Scaler::fit(&table).unwrap();
        assert_eq!(scaler.wild_cells(&table)[0].rows, [2, 3, 4]);
        let Feature::Number { min, max, .. } = scaler.features()[0] else { unreachable!() };
        assert!(min >= 5.0 && (500.0..600.0).contains(&max), "{min} to {max}");
    }
}

#[test]
fn frauds_are_named() {
    let (sandbox, mut rng) = (Sandbox::new(), Seed(1).rng());
    let line = |row: usize| {
        let (amount, age) = (amount(row, &mut rng), 40.0 + 10.0 * normal(&mut rng));
        let class = if row.is_multiple_of(32) { "fraud" } else { "ok" };
        format!("{amount:.2},{:.2},{age:.2},{class}\n", rng.random_range(0.0..24.0))
    };
    sandbox.write(
        "t.csv",
        format!("amount,hour,age,class\n{}", String::from_iter((0..1600).map(line))),
    );
    sandbox.run("fit --dataset t.csv --out m.json");
    let answers = sandbox.json("predict --dataset t.csv --model m.json");
    let named = (0..1600).step_by(32).filter(|&row| answers["classes"][row] == "fraud");
    assert!(named.count() >= 45);
}

/// Three classes in the first column, then a heavy tail, a column round 0, and a flag.
fn batch(rows: usize, factors: [f64; 4], rng: &mut Rng) -> Vec<f64> {
    let mut row = |row: usize| {
        let level = [8.0, 13.0, 18.0][row % 3] + 0.6 * normal(rng);
        let cells = [
            level,
            (10.0 + 1.6 * normal(rng)).exp(),
            3.0 * normal(rng),
            f64::from(rng.random_bool(0.2)),
        ];
        [0, 1, 2, 3].map(|at| cells[at] * factors[at])
    };
    (0..rows).flat_map(&mut row).collect()
}

#[test]
fn ordinary_batches_pass_and_a_factor_is_caught() {
    let mut rng = Seed(2).rng();
    let mut refused = |trained: usize, rows: usize, factors: [f64; 4], tries: usize| {
        let is_refused = |_: &usize| {
            let scaler = Scaler::fit(&table_of(4, &batch(trained, [1.0; 4], &mut rng))).unwrap();
            scaler.other_units(&table_of(4, &batch(rows, factors, &mut rng)), 0.0).is_some()
        };
        (0..tries).filter(is_refused).count()
    };
    for (trained, rows) in [(600, 1), (600, 5), (600, 20), (60, 20), (40, 300), (300, 300)] {
        assert!(refused(trained, rows, [1.0; 4], 1000) < 2, "{trained} then {rows}");
    }
    for factor in [2.54, 1.0 / 2.54, 1000.0] {
        for factors in [[factor; 4], [factor, 1.0, 1.0, 1.0], [1.0, 1.0, factor, 1.0]] {
            assert!(refused(600, 100, factors, 50) >= 48, "{factors:?}");
        }
    }
}
