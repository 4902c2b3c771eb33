//! Rows in time order: the test for it, and splits that do not leak.

use ccf_search::evaluate::{blocks, effective_rows, is_serial};
use ccf_search::random::{Rng, Seed};
use ccf_search::table::{BUILTINS, Column, Label, Table, Values};
use rand::RngExt;
use serde_json::Value;

use crate::support::{Sandbox, decode};

fn noise(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// With unit variance and this lag-one correlation.
fn smooth(rows: usize, correlation: f64, rng: &mut Rng) -> Vec<f64> {
    let (mut level, step) = (noise(rng), (1.0 - correlation * correlation).sqrt());
    let next = |_| {
        level = correlation * level + step * noise(rng);
        level
    };
    (0..rows).map(next).collect()
}

fn table(columns: impl IntoIterator<Item = Vec<f64>>) -> Table {
    let named = columns.into_iter().zip(0..).map(|(c, at)| Column::numbers(format!("x{at}"), c));
    Table::new("log", named.collect(), None).unwrap()
}

/// Six sensors, and a label for each row.
fn log(rows: usize, correlation: f64, label: impl Fn(usize) -> usize) -> Sandbox {
    let mut rng = Seed(1).rng();
    let sensors = [(); 6].map(|()| smooth(rows, correlation, &mut rng));
    let line = |row: usize| {
        let cells = String::from_iter(sensors.iter().map(|sensor| format!("{:.3},", sensor[row])));
        format!("{cells}c{}\n", label(row))
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("t.csv", format!("a,b,c,d,e,f,class\n{}", String::from_iter((0..rows).map(line))));
    sandbox
}

fn held_out(summary: &Value) -> Vec<Vec<usize>> {
    summary["trials"].as_array().unwrap().iter().map(|t| decode(&t["held_out_rows"])).collect()
}

#[test]
fn logs_are_serial_also_with_a_counter_or_a_fault() {
    for (rows, correlation) in [(200, 0.9), (400, 0.99), (3000, 0.8), (50_000, 0.9)] {
        for seed in 0..5 {
            let mut rng = Seed(seed).rng();
            let sensors = [(); 3].map(|()| smooth(rows, correlation, &mut rng));
            let plain = table(sensors.clone());
            let states =
                (0..rows).map(|row| Some(if row < rows / 2 { "healthy" } else { "faulty" }));
            let faulty = Table { label: Some(Label::from_names("state", states)), ..plain.clone() };
            let counted = [1, 4, 60].map(|tick| {
                let hours = (0..rows).map(|row| (row / tick) as f64 / 10.0).collect();
                table(sensors.clone().into_iter().chain([hours]))
            });
            for (form, log) in [&plain, &faulty].into_iter().chain(&counted).enumerate() {
                assert!(is_serial(log), "{rows} rows at {correlation}, seed {seed}, form {form}");
            }
            assert!(!is_serial(&Table { serial: Some(false), ..plain }));
        }
    }
}

#[test]
fn one_column_that_warms_up_under_noise_is_enough() {
    for rows in [300, 30_000] {
        let mut rng = Seed(2).rng();
        let mut columns = [(); 4].map(|()| smooth(rows, 0.0, &mut rng));
        assert!(!is_serial(&table(columns.clone())));
        columns[2].iter_mut().zip(0..).for_each(|(x, row)| *x += 15.0 * row as f64 / rows as f64);
        assert!(is_serial(&table(columns)));
    }
}

#[test]
fn sorted_tables_are_not_serial() {
    for (name, _) in BUILTINS {
        let table = Table::builtin(name).unwrap();
        assert!(
            !is_serial(&table) && !is_serial(&Table { label: None, ..table.clone() }),
            "{name}"
        );
        let classes = table.label.as_ref().unwrap().complete().unwrap();
        for column in &table.features {
            let Values::Numbers(key) = &column.values else { unreachable!() };
            let mut rows = Vec::from_iter(0..table.rows());
            rows.sort_by(|&a, &b| key[b].total_cmp(&key[a]));
            assert!(!is_serial(&table.select(&rows)), "{name} by {}", column.name);
            rows.sort_by_key(|&row| classes[row]);
            assert!(!is_serial(&table.select(&rows)), "{name} by class and {}", column.name);
        }
    }
    // Blobs one after the other, with nothing that names them.
    for (blobs, each) in [(3, 100), (8, 500), (200, 20)] {
        let mut rng = Seed(3).rng();
        let mut column = || {
            let centres = Vec::from_iter((0..blobs).map(|_| 20.0 * noise(&mut rng)));
            (0..blobs * each).map(|row| centres[row / each] + noise(&mut rng)).collect()
        };
        assert!(!is_serial(&table([column(), column(), column()])), "{blobs} blobs");
    }
}

#[test]
fn effective_rows_follow_the_correlation() {
    for correlation in [0.0, 0.5, 0.95] {
        let mut cells = smooth(100_000, correlation, &mut Seed(4).rng());
        cells[7] = f64::NAN;
        let share = effective_rows(&cells) / 1e5 * (1.0 + correlation) / (1.0 - correlation);
        assert!((0.7..1.3).contains(&share), "{correlation}: {share}");
    }
    assert!(effective_rows(&Vec::from_iter((0..500).map(f64::from))) < 4.0);
    assert_eq!((effective_rows(&[3.0; 9]), effective_rows(&[f64::NAN])), (9.0, 0.0));
}

#[test]
fn every_fold_has_a_block_of_each_state() {
    let classes = Vec::from_iter((0..1000).map(|row| u32::from(row >= 900)));
    let fold_of = blocks(&classes, 10, Seed(5));
    assert!(fold_of.chunk_by(|a, b| a == b).count() <= 22);
    for fold in 0..10 {
        let rows = |of: &[u32]| of.iter().filter(|&&own| own == fold).count();
        assert!(rows(&fold_of) == 100 && (9..=11).contains(&rows(&fold_of[900..])));
    }
    assert_ne!(fold_of, blocks(&classes, 10, Seed(6)));
}

#[test]
fn labels_that_mean_nothing_score_nothing() {
    let sandbox = log(1000, 0.98, |row| row / 50 % 2);
    let score = "score --dataset t.csv --task classify --ccf weber --rho 0 --alpha 1 --beta 1 \
                 --orders 2";
    let (out, err) = sandbox.expect(0, &format!("{score} --json"));
    assert!(err.contains("serial order, split by contiguous blocks"), "{err}");
    let summary: Value = serde_json::from_str(&out).unwrap();
    assert!(decode::<f64>(&summary["score"]["mean"]) < 0.6, "{}", summary["score"]);
    assert!(decode::<f64>(&summary["winner"]["train"]) < 0.7, "the inner folds leak");
    let shuffled = sandbox.json(&format!("{score} --serial no --folds 3"));
    assert!(decode::<f64>(&shuffled["score"]["mean"]) > 0.85);

    let margins = sandbox.json("margins --dataset t.csv");
    let artmap = &margins["classifiers"][2];
    assert!(decode::<f64>(&artmap["accuracy"]) < 0.65 && decode::<u32>(&artmap["rows"]) < 50);
}

#[test]
fn a_run_keeps_what_the_user_said() {
    let sandbox = log(200, 0.0, |row| row / 100);
    let score = "score --dataset t.csv --ccf weber --folds 4";
    let folds = held_out(&sandbox.json(&format!("{score} --serial yes --out run")));
    assert!(folds.iter().all(|rows| rows.chunk_by(|a, b| a + 1 == *b).count() <= 4));
    assert_ne!(held_out(&sandbox.json(score)), folds);
    std::fs::remove_file(sandbox.path("run/summary.json")).unwrap();
    std::fs::remove_dir_all(sandbox.path("run/trials")).unwrap();
    assert_eq!(held_out(&sandbox.json("resume run")), folds);
}

#[test]
fn a_bound_counts_neighbours_once() {
    let sandbox = log(1200, 0.95, |row| row / 150 % 2);
    let lines = Vec::from_iter(sandbox.read("t.csv").lines().map(String::from));
    sandbox.write("old.csv", lines[..600].join("\n"));
    sandbox.write("new.csv", [&lines[..1], &lines[601..]].concat().join("\n"));
    sandbox.run("fit --dataset old.csv --task classify --out m.json");
    let test = "bound test --model m.json --dataset new.csv";
    assert!((15..60).contains(&decode::<u32>(&sandbox.json(test)["rows"])));
    assert_eq!(sandbox.json(&format!("{test} --serial no"))["rows"], 600);
}
