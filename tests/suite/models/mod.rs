//! `fit`, `predict` and `inspect`, through the binary and the library.

mod alarm;
mod files;
mod learning;
mod misfits;
mod reasons;
mod streams;

use ccf_search::art::{Coordinates, Params};
use ccf_search::function::{Fixed, Found, Function, Origin, Protocol, Space, Winner};
use ccf_search::model::{FitOptions, Model, Presentation};
use ccf_search::random::{Rng, Seed};
use ccf_search::stats::ari;
use ccf_search::table::{Fingerprint, Label, Scaler, Table};
use ccf_search::{Error, Halt};
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{Sandbox, decode, table_of, vectors};

const SHOP: &str = "size,colour,class\n1.5,red,a\n2.25,red,a\n2,blue,a\n8,green,b\n9.1,green,b\n";

/// Rows round four of the corners of a cube, and the corner of each.
fn blobs(rows: usize) -> (Table, Vec<u32>) {
    let mut rng = Seed(0).rng();
    let corners = [[0.0, 0.0, 0.0], [0.0, 9.0, 9.0], [9.0, 0.0, 9.0], [9.0, 9.0, 0.0]];
    let truth: Vec<u32> = (0..rows).map(|_| rng.random_range(0..4)).collect();
    let centres = truth.iter().flat_map(|&corner| corners[corner as usize]);
    let values: Vec<f64> = centres.map(|centre| centre + rng.random::<f64>()).collect();
    (table_of(3, &values), truth)
}

/// Blobs of unit variance. Blob `k` lies on axis `k`, or at 0 if there is no such axis.
struct Blobs {
    count: usize,
    width: usize,
    distance: f64,
    rng: Rng,
}

impl Blobs {
    fn new(count: usize, width: usize) -> Self {
        Self { count, width, distance: 12.0, rng: Seed(count as u64).rng() }
    }

    fn row(&mut self, blob: usize) -> Vec<f64> {
        let cell = |axis| {
            let noise = (0..12).map(|_| self.rng.random::<f64>()).sum::<f64>() - 6.0;
            noise + if axis == blob { self.distance } else { 0.0 }
        };
        (0..self.width).map(cell).collect()
    }

    fn line(&mut self, blob: usize, class: Option<&str>) -> String {
        let cells: String = self.row(blob).iter().map(|cell| format!("{cell:.3},")).collect();
        format!("{cells}{}\n", class.unwrap_or_default())
    }

    /// The blobs take turns, and blob `k` has the class `ck`.
    fn table(&mut self, rows: usize) -> Table {
        let values = Vec::from_iter((0..rows).flat_map(|row| self.row(row % self.count)));
        let classes = (0..rows).map(|row| Some(format!("c{}", row % self.count)));
        Table { label: Some(Label::from_names("class", classes)), ..table_of(self.width, &values) }
    }
}

/// With copies of these files of `tests/tables`.
fn sandbox_with(files: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files {
        let path = format!("{}/tests/tables/{file}", env!("CARGO_MANIFEST_DIR"));
        sandbox.write(file, std::fs::read(path).unwrap());
    }
    sandbox
}

fn in_file_order(rho: f64) -> FitOptions {
    let fixed = Fixed { rho: Some(rho), ..Fixed::default() };
    FitOptions { fixed, order: Presentation::File, ..FitOptions::default() }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn every_sample_table_gives_what_is_expected() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tables");
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../tables/expected.json")).unwrap();
    let sandbox = Sandbox::new();
    for case in cases {
        let path = format!("{folder}/{}", case["file"].as_str().unwrap());
        let command = case["command"].as_str().unwrap();
        let command = command.replace("FILE", &shlex::try_quote(&path).unwrap());
        let (out, err) = sandbox.expect(decode(&case["exit"]), &command);
        for mention in decode::<Vec<String>>(&case["stderr_mentions"]) {
            assert!(err.replace(&path, "").contains(&mention), "{path}: {err}");
        }
        if case["exit"] == 0 {
            let result: Value = serde_json::from_str(&out).unwrap();
            assert_eq!(result["labels"], case["labels"], "{path}");
            assert!((number(&result["ari"]) - number(&case["ari"])).abs() < 1e-9, "{path}");
        }
    }
}

#[test]
fn the_training_vectors_survive_a_saved_model() {
    let (vectors, sandbox) = (vectors("training"), Sandbox::new());
    let csv = |rows: &Value, classes: &Value| {
        let rows: Vec<Vec<f64>> = decode(rows);
        let header: String = (0..rows[0].len()).map(|column| format!("x{column},")).collect();
        let lines = rows.iter().enumerate().map(|(index, row)| {
            let cells: String = row.iter().map(|value| format!("{value:.6},")).collect();
            format!("{cells}{}\n", classes[index].as_str().unwrap_or("?"))
        });
        format!("{header}class\n{}", lines.collect::<String>())
    };
    let cases = vectors["cases"].as_array().unwrap().iter();
    for case in cases.step_by(3) {
        let table = &vectors["tables"][case["table"].as_str().unwrap()];
        sandbox.write("train.csv", csv(&table["rows"], &table["classes"]));
        sandbox.write("new.csv", csv(&table["new_rows"], &table["classes"]));
        let flags = ["ccf", "rho", "alpha", "beta", "rules", "task"]
            .map(|flag| format!("--{flag} {}", case[flag]))
            .join(" ");
        let fit = sandbox.json(&format!(
            "fit --dataset train.csv --order file --out m.json --epochs {} {flags}",
            case["max_epochs"]
        ));
        let new = sandbox.json("predict --model m.json --dataset new.csv");
        let mut actual = json!({
            "labels": fit["labels"], "categories": fit["categories"], "epochs": fit["epochs"],
            "new_labels": new["labels"],
        });
        if case["task"] == "classify" {
            actual["new_classes"] = new["classes"].clone();
        }
        // That is the network's own flag, which the tests of the engine check.
        let mut expected = case["expected"].clone();
        expected.as_object_mut().unwrap().remove("new_novel");
        assert_eq!(actual, expected, "{flags}");
    }
}

#[test]
fn rho_is_chosen_printed_and_can_be_given_back() {
    let sandbox = Sandbox::new();
    let (_, notes) = sandbox.expect(0, "fit --dataset iris --ccf weber");
    let chosen = sandbox.json("fit --dataset iris --ccf weber");
    assert!(notes.contains(&format!("ρ = {} by ARI", chosen["rho"])), "{notes}");
    assert!(number(&chosen["ari"]) > 0.6);
    let again = sandbox.json(&format!("fit --dataset iris --threads 1 --rho {}", chosen["rho"]));
    assert_eq!((&again["labels"], &again["rho_chosen_by"]), (&chosen["labels"], &Value::Null));
    let one = sandbox.json(&format!("fit --dataset iris --orders 1 --rho {}", chosen["rho"]));
    assert!(number(&one["ari"]) <= number(&chosen["ari"]));
    for wanted in [3, 7, 30] {
        for ccf in ["weber", "general"] {
            let command = format!("fit --dataset wine --ccf {ccf} --categories {wanted}");
            assert_eq!(sandbox.json(&command)["categories"], wanted);
        }
    }
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 0, "nothing was asked for");
}

#[test]
fn clusters_are_found_without_labels_in_small_and_large_tables() {
    for rows in [200, 30_000] {
        let (table, truth) = blobs(rows);
        let fitted = Model::fit(table.clone(), &FitOptions::default(), &Halt::default()).unwrap();
        assert_eq!((fitted.ari, ari(&fitted.labels, &truth)), (None, 1.0));
        assert_eq!(fitted.model.predict(&table, &Halt::default()).unwrap().labels, fitted.labels);
        let options = FitOptions { categories: Some(40), ..FitOptions::default() };
        let model = Model::fit(table, &options, &Halt::default()).unwrap().model;
        assert!(model.categories.len().abs_diff(40) <= 4, "{}", model.categories.len());
        assert_eq!(model.categories.iter().map(|c| c.rows).sum::<u64>(), rows as u64);
    }
}

#[test]
fn unlabelled_rows_are_clustered_but_not_scored_or_classified() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,class\n0.5,a\n1,a\n90,\n9,b\n10,b\n");
    let clustered = sandbox.json("fit --dataset t.csv --rho 0.95 --order file");
    assert_eq!((&clustered["labels"], &clustered["ari"]), (&json!([0, 0, 1, 2, 2]), &json!(1.0)));
    let command = "fit --dataset t.csv --task classify --order file --out m.json";
    assert!(sandbox.expect(0, command).1.contains("skipped 1 row"));
    assert_eq!(sandbox.json(command)["labels"], json!([0, 0, 1, 1, 1]));
    assert_eq!(sandbox.json("predict --model m.json --dataset t.csv")["clipped"], 1);
}

#[test]
fn a_classifier_says_whether_it_is_consistent() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run("fit --dataset glass --task classify").contains("Consistent"));
    sandbox.write("t.csv", "x,class\n0.5,a\n0.5,b\n9.5,b\n7.5,b\n1.5,a\n");
    let result = sandbox.json("fit --dataset t.csv --task classify");
    assert_eq!((&result["consistent"], &result["rho"]), (&json!(false), &json!(0.0)));
    assert_eq!(result["training_errors"], 1);
}

#[test]
fn predict_and_inspect_speak_in_the_tables_own_terms() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", SHOP);
    sandbox.run("fit --dataset t.csv --task classify --order file --ccf difference --out m.json");
    let rules = sandbox.run("inspect m.json");
    let first = "Category 0: a, 3 rows\n  1.5 <= size <= 2.25\n  colour is one of {blue, red}\n";
    assert!(rules.contains(first) && rules.contains("8 <= size <= 9.1"), "{rules}");
    sandbox.write("new.csv", "note,colour,size\n=1+1,pink,20\n");
    let csv = sandbox.run("predict --model m.json --dataset new.csv");
    let header = "note,colour,size,category,novel,predicted_class,novelty,confidence,because";
    assert!(csv.starts_with(&format!("{header}\n'=1+1,pink,20,0,")), "{csv}");
    let result = sandbox.json("predict --model m.json --dataset new.csv --out answers.csv");
    assert_eq!([&result["clipped"], &result["unseen"]], [1, 1]);
    assert_eq!(sandbox.read("answers.csv"), csv);
    sandbox.write("short.csv", "size\n3\n");
    sandbox.refuses("predict --model m.json --dataset short.csv", "colour");
    sandbox.refuses("predict --model m.json --dataset new.csv --out new.csv", "also an input");
}

#[test]
fn categories_that_go_by_distance_are_described_by_centre_and_spread() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "size,colour\n1,red\n3,red\n1,red\n3,red\n90,green\n100,green\n");
    for flags in ["--categories 2", "--ccf 'if_new(-2.5, 0 - sqdist(x, c_j))' --rho 0 --order file"]
    {
        sandbox.run(&format!("fit --dataset t.csv --no-label --out m.json {flags}"));
        let text = sandbox.run("inspect m.json");
        assert!(text.contains("4 rows\n  size = 2 ± 1\n  colour is red (100%)"), "{text}");
        let size = &sandbox.json("inspect m.json")["categories"][1]["conditions"][0];
        assert_eq!(size, &json!({"column": "size", "centre": 95.0, "spread": 5.0}));
    }
}

#[test]
fn further_training_keeps_scaling_and_numbers_and_takes_new_classes() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", SHOP);
    sandbox.write("more.csv", "class,size,colour\nA new one,5,blue\nb,12,green\n");
    sandbox.run("fit --dataset t.csv --task classify --order file --ccf difference --out old.json");
    let saved = sandbox.read("old.json");
    sandbox.refuses("fit --dataset more.csv --model old.json --task cluster", "--task");
    sandbox.refuses("fit --dataset more.csv --model old.json --ccf weber", "--ccf");
    let further = sandbox.json("fit --dataset more.csv --model old.json --out new.json");
    assert_eq!((&further["labels"], &further["clipped"]), (&json!([2, 1]), &json!(1)));
    assert_eq!(sandbox.read("old.json"), saved);
    let [old, new] = ["old.json", "new.json"].map(|name| Model::read(&sandbox.path(name)).unwrap());
    assert_eq!((&new.scaler, &new.body.nodes()[0]), (&old.scaler, &old.body.nodes()[0]));
    let rows: Vec<u64> = new.categories.iter().map(|category| category.rows).collect();
    assert_eq!((new.classes.join("|"), rows), ("a|b|A new one".into(), vec![3, 3, 1]));
}

#[test]
fn batches_with_bounds_equal_one_pass_and_no_column_is_dropped() {
    let (table, _) = blobs(90);
    let (halt, bounds) = (Halt::default(), [(0.0, 10.0); 3]);
    let options = FitOptions { epochs: Some(1), ..in_file_order(0.93) };
    let learn = |earlier: Option<&Model>, rows: std::ops::Range<usize>, bounds| {
        let batch = table.select(&rows.collect::<Vec<_>>());
        Model::partial_fit(earlier, batch, bounds, &options, &halt).map(|fitted| fitted.model)
    };
    let first = learn(None, 0..1, Some(&bounds[..])).unwrap();
    let streamed = learn(Some(&first), 1..90, None).unwrap();
    assert_eq!(streamed.body, learn(None, 0..90, Some(&bounds)).unwrap().body);
    assert!(learn(None, 0..1, None).unwrap_err().to_string().contains("constant in the first"));
    assert!(learn(None, 0..9, Some(&bounds[1..])).is_err());
}

fn winner_with_space(table: &Table) -> Winner {
    let coordinates = Some(Coordinates { axes: vec![vec![0.0, 0.0, 1.0, 1.0]] });
    let function = Function {
        merging: None,
        columns: Default::default(),
        expression: "0 - sqdist(x, c_j)".parse().unwrap(),
        params: Params { rho: 0.4, epochs: 3, ..Params::default() },
        space: Some(Space::new(Scaler::fit(table).unwrap(), coordinates)),
        max_rows: None,
    };
    let origin = Origin {
        method: "discover".into(),
        dataset: table.name.clone(),
        label: "class".into(),
        protocol: Protocol::HeldOut,
        seed: 0,
        fingerprints: vec![Fingerprint::of(table)],
    };
    Winner::new(Found { function, train: 0.5 }, origin)
}

#[test]
fn a_winner_brings_its_parameters_and_its_space() {
    let (sandbox, winner) = (Sandbox::new(), winner_with_space(&Table::builtin("iris").unwrap()));
    sandbox.write("w.json", serde_json::to_string(&winner).unwrap());
    let few = "petal_width,petal_length,sepal_width,sepal_length\n0.2,1.4,3,5\n2,6,3,7\n";
    sandbox.write("few.csv", few);
    sandbox.run("fit --dataset few.csv --ccf w.json --beta 0.5 --out m.json");
    let model = Model::read(&sandbox.path("m.json")).unwrap();
    assert_eq!(model.params, Params { beta: 0.5, ..winner.function.params });
    let space = Space::new(model.scaler, model.body.coordinates().cloned());
    assert_eq!(Some(space), winner.function.space);
    sandbox.refuses("fit --dataset wine --ccf w.json", "fitted to the columns of \"iris\"");
    sandbox.write(
        "others.csv",
        "sepal_length,sepal_width,petal_length,petal_width,class\n5,3,1,1,Iris-setosa\n7,3,6,2,b\n",
    );
    sandbox.run("fit --dataset others.csv --ccf w.json --task classify --out c.json");
    sandbox.refuses("bound test --model c.json --dataset iris", "function was found on these");
}

#[test]
fn limits_bad_flags_and_cancelling_end_cleanly() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        ("--rho 0.99 --max-categories 20", "--max-categories"),
        ("--rho 0.5 --categories 3", "not both"),
        ("--categories 0", "--categories"),
        ("--categories 151", "number of rows"),
        ("--orders 0", "--orders"),
        ("--task classify --ignore class", "--label"),
        ("--out nowhere/m.json", "cannot write"),
    ] {
        sandbox.refuses(&format!("fit --dataset iris {flags}"), cause);
    }
    let (halt, (table, _)) = (Halt::default(), blobs(50));
    let model = Model::fit(table.clone(), &in_file_order(0.5), &halt).unwrap().model;
    halt.cancel();
    assert!(matches!(model.predict(&table, &halt), Err(Error::Interrupted)));
    assert!(matches!(Model::fit(table, &FitOptions::default(), &halt), Err(Error::Interrupted)));
}

#[test]
fn classes_and_text_values_match_in_another_spelling() {
    let sandbox = Sandbox::new();
    let table = |shift: usize, [no, yes]: [&str; 2], [low, high]: [&str; 2]| {
        let row = |n: usize| match n % 2 {
            0 => format!("1.{},{no},{low}\n", n + shift),
            _ => format!("8.{},{yes},{high}\n", n + shift),
        };
        format!("x,flag,class\n{}", (0..12).map(row).collect::<String>())
    };
    for (own, other) in [(["0", "1"], ["0.0", "1.0"]), (["False", "True"], ["FALSE", "TRUE"])] {
        sandbox.write("old.csv", table(10, own, own));
        sandbox.write("new.csv", table(30, other, other));
        sandbox.run("fit --dataset old.csv --text flag --keep flag --task classify --out m.json");
        assert_eq!(sandbox.json("predict --model m.json --dataset new.csv")["unseen"], 0);
        assert_eq!(sandbox.json("bound test --model m.json --dataset new.csv")["errors"], 0);
        let general = |table| sandbox.json(&format!("inspect m.json --general --dataset {table}"));
        sandbox.write("same.csv", table(30, own, own));
        assert_eq!(general("new.csv"), general("same.csv"));
        sandbox.run("fit --model m.json --dataset new.csv --out more.json");
        assert_eq!(Model::read(&sandbox.path("more.json")).unwrap().classes, own);
        let margins = |class| {
            sandbox.run(&format!("margins --dataset old.csv --ignore flag --positive {class}"))
        };
        assert_eq!(margins(other[0]), margins(own[0]));
    }
    sandbox.write("new.csv", table(30, ["False", "True"], ["no", "yes"]));
    sandbox.refuses("bound test --model m.json --dataset new.csv", "none of the table's classes");
}

#[test]
fn a_chosen_vigilance_keeps_to_the_limit_on_categories() {
    let sandbox = Sandbox::new();
    for table in ["iris --ccf weber", "wine --ccf weber", "glass", "wine --no-label"] {
        let fitted = sandbox.json(&format!("fit --dataset {table} --max-categories 5"));
        assert!((2.0..=5.0).contains(&number(&fitted["categories"])), "{table}");
    }
    sandbox.refuses("fit --dataset wine --max-categories 5 --rho 0.9", "lower --rho");
}

#[test]
fn a_fold_column_is_never_a_feature() {
    let sandbox = Sandbox::new();
    let row = |n: usize| format!("{}.5,{},c{}\n", n * 7 % 12, n % 3, n % 2);
    sandbox.write("t.csv", format!("x,fold,class\n{}", (0..12).map(row).collect::<String>()));
    for command in ["fit --out m.json", "predict --model m.json", "margins"] {
        let (_, note) = sandbox.expect(0, &format!("{command} --dataset t.csv --fold-column fold"));
        assert!(note.contains("12 rows, 1 feature,"), "{note}");
    }
}
