//! Files of every released format open for ever, and give the answers that they gave.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, decode};

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// Each release, with the number of its models and of its scored runs.
const RELEASES: [(&str, usize, usize); 2] = [("4b84097", 5, 4), ("48af38d", 14, 6)];

fn files_of(release: &str) -> Sandbox {
    let (sandbox, files) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released"));
    copy(&files.join(release), &sandbox.path(""));
    copy(&files.join("copies"), &sandbox.path("runs/copies"));
    sandbox
}

/// A copy of the files of format 1, with `copies` among the runs.
pub fn released() -> Sandbox {
    files_of(RELEASES[0].0)
}

fn stored(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

#[test]
fn models_give_their_answers() {
    for (release, models, _) in RELEASES {
        check_models(&files_of(release), models);
    }
}

fn check_models(sandbox: &Sandbox, count: usize) {
    let far = sandbox.read("new.csv").lines().take(2).collect::<Vec<_>>().join("\n");
    let is_number = |cell: &str| cell.parse::<f64>().is_ok();
    let far = far.split_inclusive([',', '\n']).map(|cell| match cell.strip_suffix(',') {
        Some(number) if is_number(number) => "500,",
        _ => cell,
    });
    sandbox.write("far.csv", far.collect::<String>());
    let answers = stored(sandbox, "answers.json");
    assert_eq!(answers["models"].as_object().unwrap().len(), count);
    for (name, expected) in answers["models"].as_object().unwrap() {
        let model = format!("models/{name}.json");
        let predicted = sandbox.json(&format!("predict --model {model} --dataset new.csv"));
        for (field, answer) in expected.as_object().unwrap() {
            assert_eq!(&predicted[field], answer, "{field} of {name}");
        }
        let far = sandbox.json(&format!("predict --model {model} --dataset far.csv"));
        assert_eq!(far["novel"], json!([true]), "{name}");
        sandbox.run(&format!("inspect {model}"));
        sandbox.run(&format!("fit --model {model} --dataset new.csv --out more.json"));
        assert_eq!(stored(sandbox, "more.json")["format_version"], 3);
    }
}

#[test]
fn runs_give_their_scores_and_winners() {
    for (release, _, runs) in RELEASES {
        check_runs(&files_of(release), runs);
    }
    let sandbox = files_of(RELEASES[1].0);
    assert!(sandbox.json("export runs/rings")["space"]["prototypes"]["points"].is_array());
    sandbox.run("resume runs/rings");
}

fn check_runs(sandbox: &Sandbox, count: usize) {
    let answers = stored(sandbox, "answers.json");
    assert_eq!(answers["scores"].as_object().unwrap().len(), count);
    for (name, score) in answers["scores"].as_object().unwrap() {
        let run = format!("runs/{name}");
        let (before, winner) =
            (sandbox.json(&format!("compare {run}")), format!("{run}/winner.json"));
        assert_eq!(&before["runs"][0]["score"]["mean"], score, "{name}");
        let exported = sandbox.json(&format!("export {run}"));
        for field in ["expression", "rho", "alpha", "beta", "train"] {
            assert_eq!(exported[field], stored(sandbox, &winner)[field], "{field} of {name}");
        }
        sandbox.run(&format!("report {run} --out page.html"));
        sandbox.run(&format!("fit --ccf {run} --dataset train.csv"));

        // This writes the summary and the winner again, from the trials.
        assert_eq!(&sandbox.json(&format!("resume {run}"))["score"]["mean"], score, "{name}");
        assert_eq!(stored(sandbox, &winner), exported);
        assert_eq!(sandbox.json(&format!("compare {run}")), before);
    }
}

#[test]
fn the_winner_trains_the_model_that_it_trained() {
    let sandbox = released();
    sandbox.run("fit --ccf winner.json --dataset train.csv --out model.json");
    let predicted = sandbox.json("predict --model model.json --dataset new.csv");
    let answers = stored(&sandbox, "answers.json");
    assert_eq!(predicted["labels"], answers["models"]["discover"]["labels"]);
    sandbox.refuses("score --ccf winner.json --dataset train.csv", "not held out");
}

#[test]
fn unfinished_runs_resume_on_their_own_folds() {
    let sandbox = released();
    let folds = |run: &str| -> Vec<Vec<usize>> {
        let trials = sandbox.json(&format!("resume runs/{run}"))["trials"].take();
        trials.as_array().unwrap().iter().map(|trial| decode(&trial["held_out_rows"])).collect()
    };
    let finished = stored(&sandbox, "runs/unfinished/trials/repeat-0-fold-2.json");
    let plain = folds("unfinished");
    assert_eq!(plain[0][..12], [5, 9, 10, 15, 21, 23, 25, 30, 31, 32, 34, 36]);
    assert_eq!(plain[1][..12], [0, 7, 12, 13, 17, 22, 24, 26, 27, 35, 38, 39]);
    assert_eq!(json!(plain[2]), finished["trial"]["held_out_rows"]);
    let mut all = plain.concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..90));

    let copies = folds("copies");
    assert_eq!(copies[1], [1, 4, 5, 7, 8, 9, 10, 11, 16, 19, 20, 21, 22, 26, 27]);
    assert_eq!(copies[2], [0, 1, 3, 5, 8, 9, 10, 11, 16, 17, 18, 22, 24, 26, 28]);
    sandbox.run("compare runs/unfinished");
    sandbox.run("compare runs/copies");

    let sandbox = files_of(RELEASES[1].0);
    let (summary, notes) = sandbox.expect(0, "resume runs/unfinished --json");
    assert!(notes.contains("began in format 2"), "{notes}");
    let resumed: Value = serde_json::from_str(&summary).unwrap();
    for (fold, rows) in plain.iter().enumerate() {
        assert_eq!(resumed["trials"][fold]["held_out_rows"], json!(rows));
    }
}

#[test]
fn a_checksum_covers_values_and_not_their_spelling() {
    let sandbox = released();
    let summary = sandbox.read("runs/nmcs/summary.json");
    assert!(summary.contains("\"beta\": 0.0595,"));
    let with_beta = |beta: &str| {
        let edited = summary.replace("\"beta\": 0.0595,", &format!("\"beta\":{beta},"));
        sandbox.write("runs/nmcs/summary.json", edited);
    };
    with_beta("5.950E-02");
    sandbox.run("compare runs/nmcs");
    with_beta("0.0596");
    sandbox.refuses("compare runs/nmcs", "checksum");
}

#[test]
fn only_a_winner_may_omit_its_format_version() {
    let sandbox = released();
    let set_version = |name: &str, line: &str| {
        let text = released().read(name).replacen("\"format_version\": 1,", line, 1);
        sandbox.write(name, text.replacen("\"format_version\":1,", line, 1));
    };
    for (name, command) in [
        ("models/stock.json", "inspect models/stock.json"),
        ("runs/unfinished/trials/final.json", "resume runs/unfinished"),
        ("runs/gp/settings.json", "resume runs/gp"),
        ("runs/nmcs/summary.json", "compare runs/nmcs"),
    ] {
        set_version(name, "");
        sandbox.refuses(command, "format_version");
        set_version(name, "\"format_version\": 4,");
        sandbox.refuses(command, "upgrade");
    }
    set_version("winner.json", "");
    assert_eq!(sandbox.json("export winner.json")["format_version"], 3);
    set_version("winner.json", "\"format_version\": 4,");
    sandbox.refuses("export winner.json", "upgrade");
}
