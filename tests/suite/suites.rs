//! Runs on several tables, through the real binary.

use serde_json::{Value, json};

use crate::shapes::{blobs, rings};
use crate::support::{Sandbox, decode};

const QUICK: &str = "--dataset suite --folds 2 --orders 2";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("suite")).unwrap();
    sandbox.write("suite/a.csv", blobs(90, 2, 3, 1));
    sandbox.write("suite/b.csv", blobs(100, 5, 4, 2));
    sandbox.write("suite/c.csv", rings(120, 2, 3));
    sandbox.write("suite/d.csv", blobs(80, 3, 2, 4));
    sandbox.write("suite/README.txt", "Not a table.");
    sandbox
}

fn trials(summary: &Value) -> &[Value] {
    summary["trials"].as_array().unwrap()
}

#[test]
fn each_table_is_held_out_once_and_the_winner_suits_any_table() {
    let sandbox = sandbox();
    sandbox.write("new.csv", blobs(200, 7, 5, 9));
    for method in ["nmcs", "gp", "discover"] {
        let summary = sandbox.json(&format!("{method} {QUICK} --budget 200 --out {method}"));
        let held_out =
            trials(&summary).iter().map(|trial| decode::<Vec<String>>(&trial["held_out_tables"]));
        let mut held_out: Vec<String> = held_out.flatten().collect();
        held_out.sort();
        assert_eq!(held_out, ["a", "b", "c", "d"]);
        assert_eq!(summary["evaluations"], 200);
        assert!(
            summary["winner"]["space"].is_null()
                && summary["winner"]["merging"]["stop"].is_string()
        );
        assert!(summary["score"]["mean"].as_f64().unwrap() > 0.6, "{}", summary["score"]);
        let fitted = sandbox.json(&format!("fit --ccf {method} --dataset new.csv --categories 5"));
        assert_eq!(fitted["ari"], 1.0);
    }
    assert!(sandbox.run("resume discover").contains("eigenvalue"));
    assert!(sandbox.run("compare nmcs gp discover").contains("Friedman"));
    sandbox.run("report nmcs gp --out report.html");
}

#[test]
fn a_held_out_table_reaches_no_search() {
    for method in ["nmcs", "discover"] {
        let sandbox = sandbox();
        let run = |name: &str| {
            let summary =
                sandbox.json(&format!("{method} {QUICK} --budget 200 --trace {name}.jsonl"));
            let lines = sandbox.read(&format!("{name}.jsonl"));
            let of_fold = |fold| {
                let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
                Vec::from_iter(lines.filter(|line| line["fold"] == json!(fold)))
            };
            (summary, [0, 1].map(of_fold))
        };
        let (before, traces) = run("before");
        let name = before["trials"][0]["held_out_tables"][0].as_str().unwrap();
        sandbox.write(&format!("suite/{name}.csv"), rings(70, 5, 77));
        let (after, new_traces) = run("after");
        assert_eq!((traces[0].len(), &traces[0]), (200, &new_traces[0]));
        for field in ["expression", "merging", "train"] {
            assert_eq!(before["trials"][0][field], after["trials"][0][field]);
        }
        assert_ne!(before["trials"][0]["score"], after["trials"][0]["score"]);
        assert_ne!(traces[1], new_traces[1]);
    }
}

#[test]
fn threads_resuming_and_the_order_of_the_tables_change_nothing() {
    let sandbox = sandbox();
    let whole = sandbox.json(&format!("discover {QUICK} --budget 200 --threads 1 --out whole"));
    let named = ["d", "b", "a", "c"].map(|name| format!("--dataset suite/{name}.csv")).join(" ");
    sandbox
        .run(&format!("discover {named} --folds 2 --orders 2 --budget 200 --threads 3 --out cut"));
    for file in ["summary.json", "winner.json", "trials/repeat-0-fold-1.json", "trials/final.json"]
    {
        std::fs::remove_file(sandbox.path(&format!("cut/{file}"))).unwrap();
    }
    std::fs::remove_dir_all(sandbox.path("suite")).unwrap();
    assert_eq!(sandbox.json("resume cut")["checksum"], whole["checksum"]);
}

#[test]
fn merged_categories_are_not_scored_as_classes() {
    sandbox().refuses("score --dataset iris --ccf general --task classify", "as a clusterer");
}

#[test]
fn score_gives_the_ari_of_a_fit_without_labels() {
    let sandbox = sandbox();
    let summary = sandbox.json(&format!("score {QUICK} --ccf general"));
    let scores =
        trials(&summary).iter().flat_map(|trial| trial["table_scores"].as_array().unwrap());
    for score in scores.filter(|score| score["table"] != "c") {
        assert_eq!(score["score"], 1.0, "{score}");
    }
    let stock = sandbox.json(&format!("score {} --ccf weber", QUICK));
    assert_eq!(stock["score"], stock["baselines"]["stock"]);
}

#[test]
fn what_cannot_be_held_out_is_refused() {
    let sandbox = sandbox();
    sandbox.refuses("nmcs --dataset suite --folds 5", "--folds must be from 2 to 4");
    sandbox.refuses("nmcs --dataset suite --task classify", "looks for a clusterer");
    sandbox.refuses("nmcs --dataset suite --dataset suite/a.csv", "two tables are named \"a\"");
    sandbox.run("discover --dataset suite --folds 0 --budget 20 --orders 1 --out found");
    sandbox.refuses("score --dataset suite --ccf found", "not held out");
    sandbox.write("suite/copy.csv", sandbox.read("suite/b.csv"));
    sandbox.refuses("gp --dataset suite", "\"b\" and \"copy\" share rows");
}
