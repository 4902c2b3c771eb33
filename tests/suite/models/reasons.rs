//! Every column can raise the alarm, and serial rows keep its rate.

use ccf_search::random::Seed;
use rand::RngExt;
use serde_json::{Value, json};

use super::streams::piped;
use super::{Blobs, number, sandbox_with};
use crate::support::{BARE_WINNER, Sandbox};

const PANELS: [&str; 4] =
    ["panel.csv", "panel-tripped.csv", "panel-dead.csv", "panel-disagrees.csv"];

/// Each row's first reason, or null.
fn reasons(sandbox: &Sandbox, table: &str) -> Vec<Value> {
    let answers = sandbox.json(&format!("predict --model m.json --dataset {table}"));
    answers["because"].as_array().unwrap().iter().map(|own| own[0].clone()).collect()
}

fn share(reasons: &[Value], columns: &[&str]) -> f64 {
    let is_named = |own: &&Value| columns.iter().any(|column| own["column"] == *column);
    reasons.iter().filter(is_named).count() as f64 / reasons.len() as f64
}

#[test]
fn a_constant_a_gap_and_a_broken_relation_are_named_also_where_a_winner_has_no_use_for_them() {
    let sandbox = sandbox_with(&PANELS);
    sandbox.write("w.json", BARE_WINNER.replace('}', r#", "columns": ["temp"]}"#));
    for flags in ["", "--ccf w.json"] {
        sandbox.run(&format!("fit --dataset panel.csv --out m.json {flags}"));
        for (table, columns) in
            PANELS[1..].iter().zip([&["trips"][..], &["load"], &["flow", "flow_copy"]])
        {
            assert!(share(&reasons(&sandbox, table), columns) >= 0.95, "{table} {flags}");
            let predicted = sandbox.run(&format!("predict --model m.json --dataset {table}"));
            let streamed = piped(&sandbox, "stream --model m.json", table);
            assert_eq!(streamed.replacen(",error\n", "\n", 1).replace(",\n", "\n"), predicted);
        }
    }
    let tripped = json!({"column": "trips", "value": 1.0, "expected": 0.0});
    assert_eq!(reasons(&sandbox, "panel-tripped.csv")[0], tripped);
    let first = &reasons(&sandbox, "panel-disagrees.csv")[0];
    assert!(((number(&first["value"]) - number(&first["expected"])).abs() - 0.4).abs() < 0.05);

    sandbox.write("few.csv", "temp\n8.4\n13.1\n");
    let (answers, note) = sandbox.expect(0, "predict --model m.json --dataset few.csv");
    assert!(note.contains("without \"flow\"") && !answers.contains("true"), "{note}{answers}");
    sandbox.write("few.csv", "flow\n8.4\n13.1\n");
    sandbox.refuses("predict --model m.json --dataset few.csv", "\"temp\"");
    sandbox.run("report m.json --dataset panel-dead.csv --out page.html");
    assert!(sandbox.read("page.html").contains("Alarms by column"));
}

#[test]
fn common_gaps_and_sentinels_are_ordinary_and_do_not_blind_their_column() {
    for odd in ["", "-999"] {
        let (sandbox, mut blobs) = (sandbox_with(&[]), Blobs::new(3, 3));
        let mut write = |name, shift: f64, every: usize| {
            let line = |row: usize| {
                let [a, b, c] = blobs.row(row % 3)[..] else { unreachable!() };
                let a = if row % every == 1 { odd.into() } else { format!("{:.3}", a + shift) };
                format!("{a},{b:.3},{c:.3}\n")
            };
            sandbox.write(name, format!("a,b,c\n{}", (0..900).map(line).collect::<String>()));
        };
        write("train.csv", 0.0, 10);
        write("same.csv", 0.0, 10);
        write("hot.csv", 25.0, 1);
        sandbox.run("fit --dataset train.csv --out m.json");
        assert!(share(&reasons(&sandbox, "same.csv"), &["a", "b", "c"]) < 0.03, "{odd}");
        assert!(share(&reasons(&sandbox, "hot.csv"), &["a"]) > 0.95, "{odd}");
    }
}

/// A smooth column that has settled, one that switches between two levels, and one that warms up.
fn log(rows: usize, fault: impl Fn(usize) -> [f64; 2]) -> Vec<String> {
    let (mut rng, mut flow) = (Seed(3).rng(), 0.0);
    let line = |row: usize| {
        let mut noise = || rng.random::<f64>() + rng.random::<f64>() - 1.0;
        flow = 0.9 * flow + noise();
        let ([drift, jump], load) = (fault(row), 20.0 * (row / 500 % 2) as f64 + noise());
        format!("{:.3},{load:.3},{:.3}\n", flow + drift, 0.01 * row as f64 + 0.1 * noise() + jump)
    };
    (0..rows).map(line).collect()
}

#[test]
fn a_wandering_column_is_judged_by_its_changes_and_a_settled_one_by_its_level() {
    let sandbox = sandbox_with(&[]);
    let write =
        |name, lines: &[String]| sandbox.write(name, format!("flow,load,temp\n{}", lines.concat()));
    let fault = |row: usize| [0.02 * row.saturating_sub(4000) as f64, f64::from(row >= 3700)];
    let lines = log(5000, fault);
    write("first.csv", &lines[..2000]);
    write("later.csv", &lines[2000..]);
    let (_, note) = sandbox.expect(0, "fit --dataset first.csv --out m.json");
    assert!(note.contains("before: \"temp\". "), "{note}");
    let found = reasons(&sandbox, "later.csv");
    assert!(share(&found[..1700], &["flow", "load", "temp"]) < 0.03 && found[0].is_null());
    assert!(
        found[1700]["column"] == "temp" && (number(&found[1700]["expected"]) - 37.0).abs() < 0.3
    );
    assert!(share(&found[2500..], &["flow"]) > 0.95);

    // The jump is in the first row of a stream that goes on from a saved one.
    write("before.csv", &lines[2000..3700]);
    write("after.csv", &lines[3700..]);
    let whole = piped(&sandbox, "stream --model m.json --json", "later.csv");
    let before = piped(&sandbox, "stream --model m.json --json --out m.json", "before.csv");
    assert_eq!(before + &piped(&sandbox, "stream --model m.json --json", "after.csv"), whole);
    assert_eq!(reasons(&sandbox, "after.csv"), found[1700..]);
    sandbox.run("report m.json --dataset later.csv --out page.html");
    assert!(sandbox.read("page.html").contains("Novelty over the rows"));

    assert_eq!(sandbox.json("fit --dataset first.csv --serial no")["wandering"], json!([]));
    write("short.csv", &lines[..150]);
    assert!(sandbox.expect(0, "fit --dataset short.csv").1.contains("which take about"));
}
