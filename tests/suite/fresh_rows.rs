//! `bound test` counts only rows that are fresh evidence.

use ccf_search::random::Seed;
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::support::Sandbox;

/// Three visits of each of 300 patients, in random order. Classes are random, and a patient's visits
/// differ by `noise`.
fn visits(noise: f64) -> Vec<String> {
    let (mut rng, mut lines) = (Seed(0).rng(), Vec::new());
    for patient in 0..300 {
        let (cells, class): ([f64; 5], bool) = (rng.random(), rng.random());
        for _ in 0..3 {
            let cells = cells.map(|cell| (cell + noise * rng.random::<f64>()).to_string());
            lines.push(format!("p{patient},{},k{}\n", cells.join(","), u8::from(class)));
        }
    }
    lines.shuffle(&mut rng);
    lines
}

/// Trains on the first `training` lines, and leaves the others in `test.csv`.
fn trained(header: &str, lines: &[String], training: usize, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", format!("{header}\n{}", lines[..training].concat()));
    sandbox.write("test.csv", format!("{header}\n{}", lines[training..].concat()));
    sandbox
        .run(&format!("fit --dataset train.csv --task classify --orders 1 --out m.json {flags}"));
    sandbox
}

fn bound(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!("bound test --model m.json --dataset test.csv {flags}"))
}

#[test]
fn copies_and_visits_of_one_patient_are_no_evidence_after_a_random_split() {
    for (noise, flags) in [(0.0, "--ignore patient"), (0.001, "--group patient")] {
        let lines = visits(noise);
        let patients = |lines: &[String]| -> std::collections::BTreeSet<String> {
            lines.iter().map(|line| line.split(',').next().unwrap().into()).collect()
        };
        let fresh = patients(&lines[450..]).difference(&patients(&lines[..450])).count();
        let sandbox = trained("patient,a,b,c,d,e,class", &lines, 450, flags);
        let bound = bound(&sandbox, flags);
        assert_eq!((&bound["rows"], &bound["left_out"]), (&fresh.into(), &(450 - fresh).into()));
        assert!(bound["error_at_most"].as_f64().unwrap() > 0.5, "{bound}");
        if noise > 0.0 {
            sandbox.refuses("bound test --model m.json --dataset test.csv", "--group");
        }
    }
}

#[test]
fn rows_that_repeat_by_chance_all_count() {
    let mut rng = Seed(0).rng();
    let line = |_| {
        let bits: [u8; 7] = rng.random::<[bool; 7]>().map(u8::from);
        format!("{},k{}\n", bits.map(|bit| bit.to_string()).join(","), bits[0] & bits[1])
    };
    let lines: Vec<String> = (0..700).map(line).collect();
    let bound = bound(&trained("a,b,c,d,e,f,g,class", &lines, 600, ""), "");
    assert_eq!((&bound["rows"], &bound["left_out"]), (&100.into(), &0.into()));
}
