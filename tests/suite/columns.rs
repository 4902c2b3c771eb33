//! Searches over columns and parameters, through the real binary.

use ccf_search::random::Seed;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{Sandbox, decode};

/// Three classes in the columns `f1` to `f3`, and a text column that tells nothing. The rest is noise.
fn table(rows: usize, columns: usize, seed: u64) -> String {
    let mut rng = Seed(seed).rng();
    let mut text =
        String::from_iter((0..columns).map(|column| format!("f{column},"))) + "colour,class\n";
    for class in (0..rows).map(|row| row % 3) {
        for column in 0..columns {
            let offset = if column == class + 1 { 3.0 } else { 0.0 };
            text += &format!("{:.4},", offset + rng.random::<f64>());
        }
        text += &format!("{},c{class}\n", ["red", "green", "blue"][rng.random_range(0..3)]);
    }
    text
}

/// The columns of a CSV file that have these names.
fn cut(csv: &str, names: &[String]) -> String {
    let header = Vec::from_iter(csv.lines().next().unwrap().split(','));
    let line = |line: &str| {
        let cells =
            line.split(',').zip(&header).filter(|(_, name)| names.iter().any(|own| own == *name));
        Vec::from_iter(cells.map(|cell| cell.0)).join(",") + "\n"
    };
    csv.lines().map(line).collect()
}

fn mean(spread: &Value) -> f64 {
    decode(&spread["mean"])
}

#[test]
fn every_search_finds_the_telling_columns_among_noise() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table(120, 30, 0));
    for method in ["nmcs", "gp", "discover", "score --ccf difference --search columns,parameters"] {
        let summary = sandbox.json(&format!("{method} --dataset t.csv --budget 1500 --folds 2"));
        assert!(mean(&summary["score"]) > 0.9, "{method}: {summary}");
        assert!(mean(&summary["baselines"]["stock_on_columns"]) > 0.9, "{method}: {summary}");
        assert!(mean(&summary["baselines"]["tuned"]) < 0.8, "{method}: {summary}");
        let columns: Vec<String> = decode(&summary["winner"]["columns"]);
        assert!(
            columns.iter().all(|name| ["f1", "f2", "f3"].contains(&&**name)),
            "{method}: {columns:?}"
        );
    }
}

#[test]
fn what_is_printed_is_the_whole_winner() {
    let sandbox = Sandbox::new();
    let wine = include_str!("../../datasets/wine.csv");
    let printed =
        sandbox.run("nmcs --dataset wine --budget 1500 --folds 3 --out run --trace trace");
    let winner = sandbox.json("export run");
    let mut columns: Vec<String> = decode(&winner["columns"]);
    assert!(
        printed.contains(&columns.join(", ")) && columns.len() < 13 && winner["space"].is_null()
    );
    for words in
        ["The choice of columns", "On those columns, the formula", "Times chosen in the 3 trials"]
    {
        assert!(printed.contains(words), "{printed}");
    }
    for format in ["latex", "dot"] {
        let export = sandbox.run(&format!("export run --format {format}")).replace("\\_", "_");
        assert!(columns.iter().all(|name| export.contains(name)), "{export}");
    }
    let lines = Vec::from_iter(
        sandbox.read("trace").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let formulas = lines.iter().filter(|line| line["expression"] != lines[0]["expression"]);
    assert!(lines.len() == 4 * 1500 && formulas.count() > lines.len() / 3);

    columns.push("class".into());
    sandbox.write("few.csv", cut(wine, &columns));
    let [formula, rho, alpha, beta] =
        ["simplified", "rho", "alpha", "beta"].map(|field| &winner[field]);
    let by_hand =
        format!("fit --dataset few.csv --ccf {formula} --rho {rho} --alpha {alpha} --beta {beta}");
    for table in ["wine", "few.csv"] {
        assert_eq!(
            sandbox.json(&format!("fit --ccf run --dataset {table}"))["labels"],
            sandbox.json(&by_hand)["labels"]
        );
    }
    sandbox.refuses("score --ccf run --dataset few.csv", "not held out");
    sandbox.refuses("discover --start run --dataset few.csv", "not held out");
    sandbox.write("fewer.csv", cut(wine, &columns[1..]));
    for command in ["fit", "score"] {
        sandbox.refuses(&format!("{command} --ccf run --dataset fewer.csv"), &columns[0]);
    }
}

#[test]
fn a_text_column_is_chosen_whole() {
    let sandbox = Sandbox::new();
    let mut rng = Seed(1).rng();
    let row = |row: usize| {
        format!("{:.3},{},c{}\n", rng.random::<f64>(), ["a", "b", "c"][row % 3], row % 3)
    };
    sandbox.write("t.csv", "noise,kind,class\n".to_owned() + &String::from_iter((0..90).map(row)));
    let summary = sandbox.json("nmcs --dataset t.csv --keep kind --budget 300 --folds 0");
    assert_eq!(summary["winner"]["columns"], json!(["kind"]));
}

#[test]
fn a_formula_that_adds_nothing_is_pruned_to_the_stock_function() {
    let summary = Sandbox::new().json("nmcs --dataset wine --search formula --folds 0");
    assert_eq!(summary["winner"]["expression"], "norm(and(A, w_j)) / (alpha + norm(w_j))");
    assert!(summary["winner"]["columns"].is_null());
    let whole = Sandbox::new().json("nmcs --dataset wine --search formula --folds 0 --no-prune");
    assert_eq!((&whole["winner"]["nodes"], &whole["labels_as_stock"]), (&json!(30), &json!(true)));
}

#[test]
fn only_the_named_parts_are_searched() {
    let sandbox = Sandbox::new();
    let distinct = |flags: &str| {
        sandbox.run(&format!("gp --dataset iris --budget 300 --folds 0 --trace trace {flags}"));
        let trace = sandbox.read("trace");
        let lines =
            Vec::from_iter(trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        ["expression", "columns", "rho", "beta"]
            .map(|field| lines.iter().any(|line| line[field] != lines[0][field]))
    };
    assert_eq!(distinct("--rho 0.5"), [true, true, false, true]);
    assert_eq!(distinct("--search columns"), [false, true, false, false]);
    assert_eq!(distinct("--protocol published"), [true, false, false, false]);
    sandbox.refuses("nmcs --dataset iris --search formula,rows", "no part to search");
    sandbox.refuses("nmcs --dataset iris --search formula,coordinates", "--grammar extended");
    sandbox.refuses("score --dataset iris --ccf weber --search formula", "keeps its formula");
}

#[test]
fn the_fitness_grades_the_baselines_and_is_never_mixed() {
    let sandbox = Sandbox::new();
    let run = |flags: &str| {
        sandbox.json(&format!("score --dataset glass --ccf weber --folds 2 --orders 1 {flags}"))
    };
    let (ari, ami) = (run("--out ari"), run("--fitness ami --out ami"));
    assert_ne!(ari["baselines"]["tuned"], ami["baselines"]["tuned"]);
    assert_eq!(ami["score"], ami["baselines"]["tuned"]);
    sandbox.refuses("compare ari ami", "the fitness");
    let balanced = run("--task classify --fitness balanced-accuracy");
    assert!((mean(&balanced["baselines"]["commonest_class"]) - 1.0 / 6.0).abs() < 1e-9);
    sandbox.refuses("nmcs --dataset iris --fitness accuracy", "--task classify");
}

#[test]
fn random_search_is_a_method_of_its_own() {
    let sandbox = Sandbox::new();
    for level in [2, 0] {
        sandbox
            .run(&format!("nmcs --dataset iris --budget 50 --folds 2 --orders 1 --level {level}"));
    }
    let runs = &sandbox.json("compare")["runs"];
    assert_eq!([&runs[0]["method"], &runs[1]["method"]], ["nmcs", "random"]);
}
