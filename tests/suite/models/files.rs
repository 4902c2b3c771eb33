//! Model and winner files: damaged, written by hand, saved again, or about to be overwritten.

use ccf_search::Halt;
use ccf_search::art::Task;
use ccf_search::model::{FitOptions, Model};
use ccf_search::random::Seed;
use ccf_search::table::{Label, Table};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::{SHOP, in_file_order, winner_with_space};
use crate::support::{BARE_WINNER, Sandbox};

/// Replaces or removes one value somewhere in the tree.
fn damage(value: &mut Value, rng: &mut impl rand::Rng) {
    let others = json!([null, 0, -1, 0.3, 1, 7, 1e308, u64::MAX, "", "classify", [], [[]], {}]);
    match value {
        Value::Array(items) if !items.is_empty() && rng.random_bool(0.9) => {
            let at = rng.random_range(0..items.len());
            if rng.random_bool(0.15) { drop(items.remove(at)) } else { damage(&mut items[at], rng) }
        }
        Value::Object(fields) if !fields.is_empty() && rng.random_bool(0.97) => {
            let at = rng.random_range(0..fields.len());
            damage(fields.values_mut().nth(at).unwrap(), rng);
        }
        _ => *value = others.as_array().unwrap().choose(rng).unwrap().clone(),
    }
}

#[test]
fn a_damaged_model_is_refused_or_still_works() {
    let iris = Table::builtin("iris").unwrap();
    let table = iris.select(&(0..150).step_by(10).collect::<Vec<_>>());
    let ccf = Some(ccf_search::function::Ccf::Winner(Box::new(winner_with_space(&iris))));
    let options = FitOptions { ccf, task: Some(Task::Classify), ..in_file_order(0.3) };
    let halt = Halt::default();
    let model = Model::fit(table.clone(), &options, &halt).unwrap().model;
    assert_eq!(Model::from_json(model.to_json().as_bytes()).unwrap(), model);
    let label = Label::from_names("class", (0..15).map(|row| Some(["a", "b"][row % 2])));
    let table = Table { label: Some(label), ..table };
    let (mut rng, mut refused) = (Seed(4).rng(), 0);
    for _ in 0..1500 {
        let mut json = serde_json::to_value(&model).unwrap();
        damage(&mut json, &mut rng);
        let Ok(damaged) = Model::from_json(json.to_string().as_bytes()) else {
            refused += 1;
            continue;
        };
        assert_eq!(damaged.rules().count(), model.categories.len());
        // A renamed column is a fair refusal, so only a panic fails these.
        let _ = (damaged.general_rules(&table, &halt), damaged.test(&table, 0.05, &halt));
        let options = FitOptions { epochs: Some(2), orders: Some(1), ..FitOptions::default() };
        let _ = damaged.fit_further(table.clone(), &options, &halt);
        let _ = Model::partial_fit(Some(&damaged), table.clone(), None, &options, &halt);
    }
    assert!((750..1500).contains(&refused), "{refused}");
}

#[cfg(unix)]
#[test]
fn an_output_is_not_the_input_under_another_name() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", SHOP);
    sandbox.run("fit --dataset k.csv --out m.json");
    for command in ["fit --out", "predict --model m.json --out", "nmcs --trace"] {
        let input = std::fs::File::open(sandbox.path("k.csv")).unwrap();
        let mut command = sandbox.command(&format!("{command} k.csv --dataset -"));
        let output = command.stdin(input).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("also an input"), "{output:?}");
    }
    std::fs::hard_link(sandbox.path("k.csv"), sandbox.path("link.csv")).unwrap();
    sandbox.refuses("fit --dataset k.csv --out link.csv", "also an input");
    assert_eq!(sandbox.read("k.csv"), SHOP);
}

#[test]
fn a_winner_needs_few_fields_and_is_told_from_a_model() {
    let sandbox = Sandbox::new();
    let winner = json!({"expression": "norm(and(A, w_j))", "nodes": 99, "rho": 0.55, "alpha": 10,
        "beta": 0.1, "rules": "standard"});
    sandbox.write("w.json", winner.to_string());
    let fitted = sandbox.json("fit --dataset iris --ccf w.json --out m.json");
    assert_eq!([&fitted["rho"], &fitted["beta"]], [0.55, 0.1]);
    assert_eq!(sandbox.json("export w.json")["nodes"], 4);
    sandbox.refuses("inspect w.json", "a winner, not a model");
    sandbox.refuses("fit --dataset iris --ccf m.json", "a model, not a winner");
    sandbox.refuses("inspect .", "a folder, not a model");
    sandbox.write("w.json", BARE_WINNER.replace("alpha", "alfa"));
    sandbox.refuses("export w.json", "missing field `alpha`");
    sandbox.write("f.txt", "norm(w_j)\n");
    sandbox.refuses("fit --dataset iris --ccf f.txt", "give its text to --ccf");
}

#[test]
fn files_that_windows_saved_again_are_read() {
    let sandbox = Sandbox::new();
    sandbox.run("fit --dataset iris --rho 0.5 --out model");
    sandbox.write("winner", BARE_WINNER);
    sandbox.write("grammar", r#"symbols = ["A", "w_j", "and", "norm", "/"]"#);
    for (file, command) in [
        ("model", "inspect model"),
        ("winner", "export winner"),
        (
            "grammar",
            "nmcs --dataset iris --folds 0 --protocol published --budget 5 --grammar grammar",
        ),
    ] {
        let result = || crate::runs::unnamed(sandbox.json(command));
        let (expected, marked) = (result(), format!("\u{feff}{}", sandbox.read(file)));
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.into_bytes(), utf16] {
            sandbox.write(file, bytes);
            assert_eq!(result(), expected);
        }
    }
}
