//! The commands that make and read runs, through the real binary.

use std::collections::BTreeMap;
use std::fs;

use ccf_search::experiment::{Experiment, Settings};
use ccf_search::run::{Watch, run_in_memory};
use ccf_search::stats::{corrected_paired, holm};
use ccf_search::table::Table;
use serde_json::{Value, json};

use crate::support::{BARE_WINNER, Sandbox, assert_close, decode};

/// Held out, so with tuning, but small.
pub const SMALL: &str = "--dataset iris --folds 3 --orders 1 --epochs 2";
/// Without tuning.
pub const TINY: &str = "--dataset iris --folds 2 --protocol published";

/// A summary without the name of its folder.
pub fn unnamed(mut summary: Value) -> Value {
    summary["run"].take();
    summary
}

pub fn column(summary: &Value, pointer: &str) -> Vec<f64> {
    let trials = summary["trials"].as_array().unwrap();
    trials.iter().map(|trial| trial.pointer(pointer).unwrap().as_f64().unwrap()).collect()
}

#[test]
fn the_main_job_runs_from_search_to_export() {
    let sandbox = Sandbox::new();
    let closing = sandbox.run(&format!("nmcs {SMALL} --budget 60"));
    for part in ["T = ", "ρ = ", "stock baseline", "tuned baseline", "3 classes", "The search"] {
        assert!(closing.contains(part), "{part} is not in {closing}");
    }
    let gp = sandbox.json(&format!("gp {SMALL} --budget 60"));
    let nmcs: Value = sandbox.read("runs/iris-nmcs-40/summary.json").parse().unwrap();
    assert_eq!(gp, sandbox.read("runs/iris-gp/summary.json").parse::<Value>().unwrap());
    assert!(["stock", "tuned"].iter().all(|name| gp["baselines"][name] == nmcs["baselines"][name]));

    let tests = &sandbox.json("compare")["comparisons"];
    assert_eq!([&tests[0]["a"], &tests[0]["b"]], ["runs/iris-nmcs-40", "runs/iris-gp"]);
    let expected = corrected_paired(&column(&nmcs, "/score"), &column(&gp, "/score"), 0.5);
    assert_close(decode(&tests[0]["paired"]["p"]), expected.p);
    let mean = |spread: &Value| spread["mean"].as_f64().unwrap();
    let baseline = mean(&gp["baselines"]["stock"]).max(mean(&gp["baselines"]["tuned"]));
    assert_close(decode(&tests[2]["difference"]), mean(&gp["score"]) - baseline);

    let best = if mean(&nmcs["score"]) > mean(&gp["score"]) { &nmcs } else { &gp };
    let (winner, note) = sandbox.expect(0, "export");
    assert_eq!(winner.parse::<Value>().unwrap(), best["winner"]);
    assert!(note.contains(best["run"].as_str().unwrap()));
}

#[test]
fn the_result_and_the_trace_are_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    for method in ["nmcs", "gp"] {
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let flags = format!("--budget 150 --threads {threads} --trace trace.jsonl");
            let summary = sandbox.json(&format!("{method} {SMALL} {flags}"));
            (unnamed(summary), sandbox.read("trace.jsonl"))
        });
        assert!(one == two && one == five, "{method} depends on the threads");
    }
}

#[test]
fn a_run_in_memory_equals_one_in_a_folder() {
    let stored = Sandbox::new().json(&format!("nmcs {TINY} --budget 40"));
    let settings: Settings = decode(&stored["settings"]);
    let experiment = Experiment::new(settings, Table::builtin("iris").unwrap()).unwrap();
    let watch = Watch::default();
    let summary = run_in_memory(&experiment, &watch).unwrap();
    assert_eq!(json!(summary.trials), stored["trials"]);
    assert_eq!(json!(summary.final_search.winner), stored["winner"]);
    let progress = watch.progress.snapshot();
    assert_eq!((progress.finished, progress.evaluations), (3, 120));
}

#[test]
fn the_trace_has_each_searchs_budget_in_order() {
    let sandbox = Sandbox::new();
    let flags = "--budget 77 --repeats 2 --out r --trace r/trace.jsonl";
    let summary = sandbox.json(&format!("nmcs {TINY} {flags}"));
    let mut searches: BTreeMap<(u64, Option<u64>), Vec<f64>> = BTreeMap::new();
    for line in sandbox.read("r/trace.jsonl").lines() {
        let line: Value = line.parse().unwrap();
        let search = (decode(&line["repeat"]), decode(&line["fold"]));
        searches.entry(search).or_default().push(decode(&line["fitness"]));
    }
    assert_eq!(searches.values().map(Vec::len).collect::<Vec<_>>(), [77; 5]);
    for trial in summary["trials"].as_array().unwrap() {
        let fitnesses = &searches[&(decode(&trial["repeat"]), decode(&trial["fold"]))];
        for (evaluation, fitness) in decode::<Vec<(usize, f64)>>(&trial["improvements"]) {
            assert_eq!(fitnesses[evaluation - 1], fitness);
        }
    }
}

#[test]
fn the_stored_command_repeats_the_run() {
    let sandbox = Sandbox::new();
    let first = sandbox.json(&format!("score {TINY} --ccf '-1 * norm(w_j)' --out=a --threads 1"));
    let command = first["command"].as_str().unwrap().strip_prefix("ccf-search ").unwrap();
    assert_eq!(unnamed(sandbox.json(command)), unnamed(first));
}

#[test]
fn a_winner_brings_its_parameters_and_its_front() {
    let sandbox = Sandbox::new();
    let found = sandbox.json(&format!("nmcs {TINY} --budget 200 --rho 0.3 --out found"));
    sandbox.run("export found --out winner.json");
    for ccf in ["found", "winner.json"] {
        let score = format!("score --dataset iris --ccf {ccf}");
        sandbox.refuses(&score, "not held out");
        let scored = sandbox.json(&format!("{score} --folds 0 --beta 0.5"));
        let winner = &scored["winner"];
        assert_eq!(winner["expression"], found["winner"]["expression"]);
        let params = json!([winner["rho"], winner["beta"], winner["rules"]]);
        assert_eq!(params, json!([0.3, 0.5, "published"]));
        assert!(scored["score"].is_null() && scored["baselines"].is_null());
    }
    let smallest: ccf_search::expr::Expr = decode(&found["front"][0]["expression"]);
    let exported = sandbox.json(&format!("export found --size {}", smallest.size()));
    assert_eq!(exported["expression"], smallest.to_string());
    sandbox.refuses("export found --size 999", "--size can be");
    sandbox.refuses("export found --out found/summary.json", "belongs to the run");
}

/// Forty rows with the columns `a`, `b`, `c` and `class`, which differ with `shift`.
fn made_up_rows(shift: usize) -> String {
    let row =
        |n: usize| format!("{}.{shift},{}.5,{}.5,c{}\n", n * 7 % 40, n * 3 % 11, n % 2, n % 2);
    format!("a,b,c,class\n{}", (0..40).map(row).collect::<String>())
}

#[test]
fn the_published_protocol_overrides_a_winners_rules_and_a_flag_overrides_both() {
    let sandbox = Sandbox::new();
    sandbox.write("w.json", BARE_WINNER);
    let rules =
        |flags| sandbox.json(&format!("score --ccf w.json {TINY} {flags}"))["winner"].take();
    assert_eq!(rules("")["rules"], "published");
    assert_eq!(rules("--rules standard")["rules"], "standard");
}

#[test]
fn ignoring_columns_does_not_make_rows_new() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("nmcs {TINY} --budget 5 --out all"));
    sandbox.run(&format!("nmcs {TINY} --budget 5 --ignore 1 --out some"));
    for flags in ["all --ignore 2", "all --ignore 1,2,3", "some --ignore 2", "some"] {
        sandbox.refuses(&format!("score {TINY} --ccf {flags}"), "not held out");
    }
    sandbox.run("score --dataset wine --protocol published --folds 2 --ignore 1 --ccf all");
}

#[test]
fn the_baselines_get_only_the_columns_that_the_function_was_fitted_to() {
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", made_up_rows(1));
    sandbox.write("new.csv", made_up_rows(7));
    sandbox.run("discover --dataset old.csv --ignore c --folds 0 --budget 20 --out found");
    let score = "score --dataset new.csv --ccf found --folds 2 --orders 1";
    let (extra, plain) = (sandbox.json(score), sandbox.json(&format!("{score} --ignore c")));
    assert_eq!(extra["trials"], plain["trials"]);
    assert_eq!(sandbox.json("resume runs/new-score"), extra);
    sandbox.refuses(&format!("{score} --ignore a"), "lacks \"a\"");
}

#[test]
fn a_fold_that_leaves_only_constants_is_refused_before_a_run_is_made() {
    let sandbox = Sandbox::new();
    let row = |n: usize| format!("{}.5,c{}\n", usize::from(n == 0), n % 2);
    sandbox.write("t.csv", format!("x,class\n{}", (0..20).map(row).collect::<String>()));
    sandbox.refuses("nmcs --dataset t.csv --out r", "every feature is constant");
    assert!(!sandbox.path("r").exists());
}

#[test]
fn an_edited_summary_is_refused_until_it_is_written_again() {
    let sandbox = Sandbox::new();
    let mut summary = sandbox.json(&format!("score --ccf weber {TINY} --out r"));
    let compared = sandbox.json("compare r");
    summary["trials"][0]["score"] = json!(0.99);
    sandbox.write("r/summary.json", summary.to_string());
    for command in ["compare r", "report r --out page.html"] {
        sandbox.refuses(command, "ccf-search resume r");
    }
    sandbox.run("resume r");
    assert_eq!(sandbox.json("compare r"), compared);
}

#[test]
fn a_run_in_another_folder_leaves_the_original_trace_alone() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("nmcs {TINY} --budget 5 --out r --trace t.jsonl"));
    let trace = sandbox.read("t.jsonl");
    sandbox.write("t.jsonl", "the original's");
    fs::rename(sandbox.path("r"), sandbox.path("copy")).unwrap();
    let resume_without = |files: &[&str]| {
        files.iter().for_each(|file| fs::remove_file(sandbox.path("copy").join(file)).unwrap());
        sandbox.expect(0, "resume copy").1
    };
    let notes = resume_without(&["summary.json", "trials/final.json"]);
    assert!(notes.contains("1 of 3 searches"), "{notes}");
    fs::remove_dir_all(sandbox.path("copy/trials")).unwrap();
    resume_without(&["summary.json"]);
    assert_eq!(sandbox.read("copy/trace.jsonl"), trace);
    assert_eq!(sandbox.read("t.jsonl"), "the original's");
}

#[test]
fn compare_takes_the_latest_comparable_runs_and_refuses_others() {
    let sandbox = Sandbox::new();
    sandbox.refuses("compare", "no finished run");
    for command in ["gp --budget 9", "nmcs --budget 9", "gp --budget 8", "score --ccf difference"] {
        sandbox.run(&format!("{command} {TINY}"));
    }
    let compared = sandbox.json("compare");
    let names: Vec<_> = compared["runs"].as_array().unwrap().iter().map(|r| &r["run"]).collect();
    assert_eq!(names, ["runs/iris-nmcs-40", "runs/iris-gp-2", "runs/iris-score"]);
    let tests = compared["comparisons"].as_array().unwrap();
    let p =
        |pointer| tests.iter().map(|t| decode(t.pointer(pointer).unwrap())).collect::<Vec<f64>>();
    assert_eq!(p("/p_adjusted"), [&holm(&p("/welch/p")[..3]), &p("/welch/p")[3..]].concat());
    assert!(tests.iter().all(|test| test["paired"].is_null()));

    sandbox.run(&format!("score --ccf weber {SMALL} --out held-out"));
    sandbox.refuses("compare runs/iris-gp held-out", "protocol");
    sandbox.run("score --ccf weber --dataset wine --protocol published --folds 0");
    sandbox.refuses("compare runs/iris-gp runs/wine-score", "table");
    sandbox.refuses("compare", "fewer than two trials");
    assert_eq!(sandbox.json("export")["origin"]["dataset"], "wine");
    assert_eq!(sandbox.json("runs")["runs"].as_array().unwrap().len(), 5);
}

#[test]
fn bad_input_is_refused_before_a_run_is_made() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine");
    for (flags, cause) in [
        ("--rho -0.5", "--rho"),
        ("--alpha nan", "--alpha"),
        ("--beta 0", "--beta"),
        ("--budget 0", "--budget"),
        ("--budget -5", "--budget"),
        ("--max-nodes 0", "--max-nodes"),
        ("--folds 1", "--folds"),
        ("--folds 100", "--folds"),
        ("--grammar missing.toml", "missing.toml"),
        ("--time-limit 90", "90s"),
        ("--time-limit 0s", "--time-limit"),
        ("--slurm 0", "--slurm"),
        ("--slurm 2 --sbatch --array=1-3", "--array"),
        ("--sbatch --hold", "--slurm"),
        ("--trace missing/trace.jsonl", "missing/trace.jsonl"),
        ("--out r --trace r/summary.json", "--trace"),
        ("--trace -", "name a file"),
        ("--start weber", "ccf-search discover"),
        ("--batch-rows 50", "ccf-search discover"),
        ("--out .", "not empty"),
        ("--out notes.txt", "notes.txt"),
        ("--out notes.txt/run", "notes.txt"),
    ] {
        sandbox.refuses(&format!("nmcs --dataset iris {flags}"), cause);
    }
    sandbox.refuses("gp --dataset missing.csv", "missing.csv");
    sandbox.refuses("gp --dataset notes.txt --trace ./notes.txt", "also an input");
    sandbox.refuses("score --dataset iris --ccf 'norm(A'", "bad expression");
    sandbox.refuses("score --dataset iris --ccf runs/typo", "no file or run named runs/typo");
    sandbox.refuses("resume runs/typo", "no run runs/typo");
    sandbox.refuses("reproduce --tables missing", "iris.csv, wine.csv and glass.csv");
    assert_eq!(fs::read_dir(sandbox.path(".")).unwrap().count(), 1);
    assert_eq!(sandbox.read("notes.txt"), "mine");
}

#[test]
fn control_codes_in_names_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    let score = format!("score --ccf weber {TINY} --out 'runs/a\x1b[2Jb'");
    for command in [&score, "runs", "compare"] {
        let (out, err) = sandbox.expect(0, command);
        assert!(out.contains("[2Jb") && !(out + &err).contains('\x1b'));
    }
}

#[test]
fn the_study_is_made_of_ordinary_runs_and_can_be_resumed() {
    let sandbox = Sandbox::new();
    let study = sandbox.json("reproduce --budget 5 --out study");
    let rows = study["rows"].as_array().unwrap();
    assert_eq!(rows.len(), 15);
    let row = rows.iter().find(|r| r["dataset"] == "wine" && r["approach"] == "nmcs-40").unwrap();
    assert_eq!(row["published_mean"], 0.317218);

    let run = sandbox.json("resume study/wine-nmcs-40");
    assert_eq!(row["mean"], run["score"]["mean"]);
    let again = sandbox.json(run["command"].as_str().unwrap().strip_prefix("ccf-search ").unwrap());
    assert_eq!(again["trials"], run["trials"]);
    let test = &sandbox.json("compare study/wine-nmcs-40 study/wine-gp")["comparisons"][0];
    assert_eq!(row["against"]["gp"]["student"], test["student"]);

    let claims = study["claims"].as_array().unwrap();
    let claim = claims.iter().find(|c| c["claim"] == "On Wine, GP beats the baseline").unwrap();
    let test = &rows[6]["against"]["baseline"];
    let is_better =
        decode::<f64>(&test["student"]["p"]) < 0.05 && decode::<f64>(&test["difference"]) > 0.0;
    assert_eq!(claim["held"], is_better);

    fs::remove_file(sandbox.path("study/glass-gp/trials/repeat-0-fold-3.json")).unwrap();
    assert_eq!(sandbox.json("reproduce --budget 5 --out study"), study);
    sandbox.refuses("reproduce --budget 6 --out study", "other settings");
}

#[test]
fn the_held_out_study_adds_its_controls_on_the_given_folds() {
    let sandbox = Sandbox::new();
    let mut csv = String::from("a,b,class,fold\n");
    for row in 0..12 {
        csv += &format!("{}.5,{}.5,c{},{}\n", row * 7 % 5, row * 5 % 7, row % 2, row / 6);
    }
    for name in ["iris", "wine", "glass"] {
        sandbox.write(&format!("{name}.csv"), &csv);
    }
    let study = "reproduce --protocol held-out --tables . --budget 5 --out study";
    let rows = sandbox.json(study)["rows"].take();
    let approaches: Vec<_> = (0..7).map(|row| &rows[row]["approach"]).collect();
    let expected = ["baseline", "gp", "nmcs-16", "nmcs-40", "nmcs-100", "random-40", "tuned"];
    assert_eq!(approaches, expected);
    let run = sandbox.json("resume study/iris-random-40");
    assert_eq!(run["trials"][1]["held_out_rows"], json!([6, 7, 8, 9, 10, 11]));
    assert_eq!(run["winner"]["rules"], "standard");
    assert_eq!(rows[6]["mean"], run["baselines"]["tuned"]["mean"]);
    let test = &rows[3]["against"]["random-40"];
    assert_eq!(decode::<f64>(&test["p_adjusted"]), decode::<f64>(&test["paired"]["p"]));
    assert!(sandbox.run(study).contains("corrected paired test"));
}
