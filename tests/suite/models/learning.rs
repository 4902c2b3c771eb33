//! Learning never swaps a model, and never silences its alarm.

use std::process::Stdio;

use ccf_search::stats::ari;
use serde_json::{Value, json};

use super::sandbox_with;
use super::streams::piped;
use crate::support::{Sandbox, decode};

fn answers(sandbox: &Sandbox, model: &str, table: &str) -> Value {
    sandbox.json(&format!("predict --model {model} --dataset {table}"))
}

/// One field of each answer of a stream.
fn streamed(sandbox: &Sandbox, flags: &str, table: &str, field: &str) -> Vec<Value> {
    let lines = piped(sandbox, &format!("stream --json {flags}"), table);
    lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()[field].take()).collect()
}

#[test]
fn one_training_row_leaves_the_answers_as_they_were() {
    let sandbox = sandbox_with(&["threshold.csv", "threshold-new.csv"]);
    let text = sandbox.read("threshold.csv");
    sandbox.write("one.csv", text.split_inclusive('\n').take(2).collect::<String>());
    for flags in ["--task classify", "--task classify --ccf general", "", "--rho 0.4"] {
        sandbox.run(&format!("fit --dataset threshold.csv --orders 1 --out m.json {flags}"));
        piped(&sandbox, "stream --model m.json --learn --out l.json", "one.csv");
        let [before, after]: [Vec<u32>; 2] = ["m.json", "l.json"]
            .map(|m| decode(&answers(&sandbox, m, "threshold-new.csv")["labels"]));
        let changed = before.iter().zip(&after).filter(|(a, b)| a != b).count();
        assert!(100 * changed <= before.len(), "{flags}: {changed}");
    }
}

#[test]
fn rows_that_come_in_order_along_a_curve_leave_its_shape() {
    let sandbox = sandbox_with(&["moons.csv", "moons-swept.csv"]);
    let before: Vec<u32> = decode(&sandbox.json("fit --dataset moons.csv --out m.json")["labels"]);
    piped(&sandbox, "stream --model m.json --learn --out m.json", "moons-swept.csv");
    let after: Vec<u32> = decode(&answers(&sandbox, "m.json", "moons.csv")["labels"]);
    assert!(ari(&before, &after) > 0.95);
}

#[test]
fn a_drift_stays_novel_until_fit_says_otherwise_or_the_baseline_moves() {
    let (sandbox, hot) = (sandbox_with(&["pump.csv", "pump-overheats.csv"]), "pump-overheats.csv");
    let late = |novel: &[Value]| novel[2000..].iter().filter(|&is| is == true).count();
    for flags in ["--task classify", ""] {
        sandbox.run(&format!("fit --dataset pump.csv --out m.json {flags}"));
        let novel = streamed(&sandbox, "--model m.json --learn", hot, "novel");
        assert_eq!(
            (late(&novel), json!(novel)),
            (1000, answers(&sandbox, "m.json", hot)["novel"].take())
        );
        let moving = streamed(&sandbox, "--model m.json --learn --moving-baseline", hot, "novel");
        assert!(late(&moving) < 50, "{flags}: {}", late(&moving));
    }
    sandbox.run(&format!("fit --model m.json --dataset {hot} --out m.json"));
    for table in [hot, "pump.csv"] {
        let novel: Vec<bool> = decode(&answers(&sandbox, "m.json", table)["novel"]);
        assert!(30 * novel.iter().filter(|&&is| is).count() < novel.len(), "{table}");
    }
}

#[test]
fn a_stream_can_start_with_no_model() {
    let sandbox = sandbox_with(&["pump.csv"]);
    let classes = streamed(&sandbox, "--learn --out m.json", "pump.csv", "predicted_class");
    let text = sandbox.read("pump.csv");
    let right = text
        .lines()
        .skip(1)
        .zip(&classes)
        .filter(|(line, class)| class.as_str().is_some_and(|class| line.ends_with(class)));
    assert!(classes.len() == 600 && right.count() > 560);
    assert_eq!(sandbox.json("inspect m.json")["categories"].as_array().unwrap().len(), 3);
    sandbox.refuses("stream", "--model");
}

#[cfg(unix)]
#[test]
fn a_model_has_one_writer_which_saves_on_a_hangup() {
    use std::io::{BufRead, BufReader, Write};

    let sandbox = sandbox_with(&["pump.csv"]);
    sandbox.run("fit --dataset pump.csv --out m.json");
    sandbox.write(".m.json.Ab3dEf.draft", "half a model");
    let mut command = sandbox.command("stream --model m.json --learn --out m.json --save-every 1h");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    input.write_all(b"temp,flow,load,state\n50,50,50,fir\n").unwrap();
    BufReader::new(output).lines().nth(1).unwrap().unwrap();
    std::os::unix::fs::symlink("m.json", sandbox.path("link.json")).unwrap();
    for second in
        ["stream --model m.json --learn --out link.json", "fit --dataset pump.csv --out m.json"]
    {
        sandbox.refuses(second, "another ccf-search is writing");
    }
    std::process::Command::new("kill").args(["-HUP", &child.id().to_string()]).status().unwrap();
    child.wait().unwrap();
    assert!(sandbox.run("inspect m.json").contains("fir, 1 row"));
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 3, "nothing is left behind");
}
