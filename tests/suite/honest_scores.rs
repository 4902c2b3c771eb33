//! Scores that must not mislead: copies, groups, baselines, and samples of large tables.

use ccf_search::evaluate::{row_groups, training_rows};
use ccf_search::random::Seed;
use rand::RngExt;
use serde_json::Value;

use crate::support::{Sandbox, decode, table_of};

const QUICK: &str = "--dataset t.csv --budget 30 --folds 3 --orders 2";

fn with_rows(header: &str, rows: impl Iterator<Item = String>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", format!("{header}\n{}", rows.collect::<Vec<_>>().join("\n")));
    sandbox
}

/// 100 patients with random features and classes, each measured three times with this much noise.
fn visits(noise: f64) -> Sandbox {
    let mut rng = Seed(1).rng();
    let row = |row: usize| {
        let mut own = Seed(2).at(row % 100).rng();
        let [a, b, c] = [(); 3].map(|()| own.random::<f64>() + noise * rng.random::<f64>());
        format!("{a},{b},{c},p{},{},c{}", row % 100, row / 150, own.random_range(0..2))
    };
    with_rows("a,b,c,patient,half,class", (0..300).map(row))
}

/// Three classes far apart, and a fourth in the first three rows.
fn blobs(rows: usize) -> Sandbox {
    let mut rng = Seed(3).rng();
    let row = |row: usize| {
        let class = if row < 3 { 3 } else { row % 3 };
        let [a, b] = [class % 2, class / 2].map(|at| 4.0 * at as f64 + rng.random::<f64>());
        format!("{a:.5},{b:.5},c{class}")
    };
    with_rows("a,b,class", (0..rows).map(row))
}

fn mean(spread: &Value) -> f64 {
    decode(&spread["mean"])
}

#[test]
fn copies_and_groups_are_held_out_together() {
    for (noise, flags) in [(0.0, "--ignore patient"), (0.002, "--group patient")] {
        let (sandbox, flags) = (visits(noise), format!("--ignore half {flags}"));
        let summary = sandbox.json(&format!("discover {QUICK} --task classify {flags}"));
        assert!((mean(&summary["score"]) - 0.5).abs() < 0.15, "{summary}");
        for trial in summary["trials"].as_array().unwrap() {
            let rows: Vec<usize> = decode(&trial["held_out_rows"]);
            assert!(rows.iter().all(|row| rows.contains(&((row + 100) % 300))));
            assert!(decode::<f64>(&trial["train"]) < 0.75, "the inner folds leak: {trial}");
        }
        let searched = sandbox.json(&format!("nmcs {QUICK} --task classify {flags}"));
        assert!(decode::<f64>(&searched["winner"]["train"]) < 0.75, "{searched}");

        let margins = sandbox.json(&format!("margins --dataset t.csv {flags}"));
        let artmap = &margins["classifiers"][2];
        assert!(decode::<f64>(&artmap["accuracy"]) < 0.75, "{artmap}");
        assert_eq!(
            3 * decode::<usize>(&artmap["rows"]),
            margins["held_out_rows"].as_array().unwrap().len()
        );
    }
}

#[test]
fn a_table_s_own_folds_do_not_train_on_copies_of_held_out_rows() {
    let flags = "--ccf weber --task classify --orders 2 --ignore patient --fold-column half";
    // Each half has a copy of every row of the other.
    visits(0.0).refuses(&format!("score --dataset t.csv {flags}"), "fold 0");
}

#[test]
fn too_few_groups_give_fewer_folds_or_a_refusal() {
    let (sandbox, flags) =
        (visits(0.1), "--ccf weber --dataset t.csv --orders 1 --ignore patient --group half");
    assert_eq!(sandbox.json(&format!("score {flags}"))["trials"].as_array().unwrap().len(), 2);
    sandbox.refuses(&format!("score {flags} --folds 3"), "stay in one fold");
}

#[test]
fn rows_that_repeat_by_chance_are_not_copies() {
    let mut rng = Seed(4).rng();
    for (columns, rows) in [(7, 60), (7, 2000), (12, 500)] {
        let cells: Vec<f64> = (0..columns * rows).map(|_| rng.random_range(0..2).into()).collect();
        assert_eq!(row_groups(&table_of(columns, &cells)), None, "{columns} by {rows}");
    }
    // Nor is a common case among rows that otherwise differ; but one true copy is found.
    let mut cells: Vec<f64> = (0..3000).map(|i| if i < 900 { 0.0 } else { rng.random() }).collect();
    cells.extend_from_within(2990..);
    let groups = row_groups(&table_of(10, &cells)).unwrap();
    assert_eq!(groups, Vec::from_iter((0..300).chain([299])));
}

#[test]
fn a_classifier_of_noise_does_not_beat_the_commonest_class() {
    let mut rng = Seed(5).rng();
    let row = |row| {
        format!("{},{},c{}", rng.random::<f64>(), rng.random::<f64>(), u8::from(row % 5 == 0))
    };
    let sandbox = with_rows("a,b,class", (0..150).map(row));
    let summary = sandbox.json(&format!("discover {QUICK} --task classify"));
    assert!((mean(&summary["baselines"]["commonest_class"]) - 0.8).abs() < 1e-12);
    assert!(mean(&summary["score"]) < 0.82);
}

#[test]
fn a_scored_function_gets_parameters_that_suit_it() {
    let summary = Sandbox::new().json("score --dataset wine --ccf difference --folds 3 --orders 2");
    assert!(mean(&summary["score"]) > 0.4, "{summary}");
}

#[test]
fn the_summary_says_what_the_formula_adds() {
    let sandbox = blobs(90);
    let run = |ccf| {
        sandbox.json(&format!(
            "score --dataset t.csv --folds 0 --rho 0.2 --alpha 1 --beta 1 --ccf '{ccf}'"
        ))
    };
    assert_eq!(run("2 * (norm(and(A, w_j)) / (alpha + norm(w_j)))")["labels_as_stock"], true);
    assert_eq!(run("norm(w_j)").get("labels_as_stock"), None);
    assert_eq!(
        sandbox.json(&format!("discover {QUICK}"))["baselines"]["nearest_centroid"]["mean"],
        1.0
    );
    assert_eq!(sandbox.json(&format!("nmcs {QUICK}"))["baselines"].get("nearest_centroid"), None);
}

#[test]
fn no_time_limit_changes_the_published_protocol_s_parameters() {
    let sandbox = blobs(90);
    let params = |limit: &str| {
        let trial =
            &sandbox.json(&format!("nmcs {QUICK} --protocol published {limit}"))["trials"][0];
        ["rho", "alpha", "beta"].map(|name| trial[name].clone())
    };
    assert_eq!(params("--time-limit 1ms"), params(""));
}

#[test]
fn a_large_table_is_searched_on_a_sample_that_keeps_rare_classes() {
    let (sandbox, flags) = (blobs(12_000), "--dataset t.csv --budget 100 --folds 3 --orders 2");
    let run = |threads| {
        let mut summary = sandbox.json(&format!("nmcs {flags} --threads {threads}"));
        assert!(mean(&summary["baselines"]["tuned"]) > 0.95 && mean(&summary["score"]) > 0.8);
        assert_eq!([&summary["training_rows"], &summary["labelled_rows"]], [5000, 12_000]);
        assert_eq!([&summary["classes"], &summary["winner"]["max_rows"]], [4, 300]);
        summary["checksum"].take()
    };
    assert_eq!(run(1), run(3));
    let flags = "--dataset t.csv --ccf weber --folds 0 --orders 1 --rho 0.6 --alpha 1 --beta 1";
    let all = sandbox.json(&format!("score {flags} --all-rows"));
    assert_eq!([&all["training_rows"], &all["winner"]["max_rows"]], [12_000, 12_000]);
}

#[test]
fn a_sample_has_each_class_s_share() {
    let class = |row| Some(if row < 2 { 2 } else { u32::from(row % 4 == 0) });
    let classes: Vec<_> = (0..4000).map(class).collect();
    let rows = training_rows(4000, &classes, 102, Seed(6)).unwrap();
    let count = |class| rows.iter().filter(|&&row| classes[row] == Some(class)).count();
    assert_eq!([0, 1, 2].map(count), [75, 25, 2]);
    assert_eq!(training_rows(4000, &classes, 3500, Seed(6)), None);
}
