//! Bounds, general rules and margins for a user's own model, and the theory behind them.

use std::collections::BTreeMap;

use ccf_search::Halt;
use ccf_search::art::Task;
use ccf_search::function::Fixed;
use ccf_search::margins::Comparison;
use ccf_search::model::{Condition, Detail, FitOptions, Input, Model};
use ccf_search::random::{Rng, Seed};
use ccf_search::stats::bound_test;
use ccf_search::table::{BUILTINS, Column, Label, Table, Values};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde_json::json;

use crate::support::{Sandbox, decode, table_of};

fn classifier(seed: u64) -> FitOptions {
    FitOptions { task: Some(Task::Classify), orders: Some(1), seed, ..FitOptions::default() }
}

fn binary_table(variables: usize, rows: &[(u32, bool)]) -> Table {
    let bits = |&(row, _): &(u32, bool)| (0..variables).map(move |at| f64::from(row >> at & 1));
    let label = Label::from_names("class", rows.iter().map(|(_, is)| Some(is.to_string())));
    let values: Vec<f64> = rows.iter().flat_map(bits).collect();
    Table { label: Some(label), ..table_of(variables, &values) }
}

#[test]
fn artmap_is_consistent_on_binary_rows_within_one_epoch_less_than_the_features() {
    let mut rng = Seed(0).rng();
    for seed in 0..400 {
        let variables = rng.random_range(2..=9);
        let mut rows = BTreeMap::from([(0, rng.random()), ((1 << variables) - 1, rng.random())]);
        for _ in 0..rng.random_range(0..2 << variables) {
            rows.insert(rng.random_range(0..1 << variables), rng.random());
        }
        let table = binary_table(variables, &Vec::from_iter(rows));
        let options = FitOptions { epochs: Some(variables - 1), ..classifier(seed) };
        let fitted = Model::fit(table, &options, &Halt::default()).unwrap();
        assert_eq!(fitted.training_errors, Some(0), "table {seed}, {variables} variables");
    }
}

/// How the rows of a monomial are drawn. A long monomial is almost never true on uniform rows,
/// where always answering false would do, so all designs but the first make it true more often.
#[derive(Clone, Copy, Debug)]
enum Design {
    /// Each variable is in the monomial with probability 2/3, and rows are uniform.
    Uniform,
    /// It has one to three literals, and rows are uniform.
    Short,
    /// As the first, but half the rows are made to satisfy it.
    Balanced,
    /// Half the rows satisfy it, and the others miss it by one literal.
    NearMisses,
}

/// For how many of 200 random monomials over 20 variables ARTMAP's error is over 0.05.
fn pac_failures(design: Design, training_rows: usize) -> usize {
    let fails = |&seed: &u64| {
        let mut rng = Seed(seed).named("monomial").rng();
        let mut literals: Vec<u32> = (0..20).filter(|_| rng.random_ratio(2, 3)).collect();
        if let Design::Short = design {
            literals.shuffle(&mut rng);
            literals.truncate(rng.random_range(1..=3));
        }
        let (used, signs) = (literals.iter().map(|at| 1 << at).sum::<u32>(), rng.random::<u32>());
        let mut rows = std::iter::repeat_with(|| {
            let uniform = rng.random::<u32>();
            let satisfying = uniform & !used | signs & used;
            let row = match (design, rng.random()) {
                (Design::Balanced | Design::NearMisses, true) => satisfying,
                (Design::NearMisses, false) => satisfying ^ 1 << literals.choose(&mut rng).unwrap(),
                _ => uniform,
            };
            (row, row & used == signs & used)
        });
        let [old, new] =
            [training_rows, 2000].map(|count| Vec::from_iter(rows.by_ref().take(count)));
        let halt = Halt::default();
        let model = Model::fit(binary_table(20, &old), &classifier(seed), &halt).unwrap().model;
        let labels = model
            .answer(Input::Table(&binary_table(20, &new)), Detail::Categories, &halt)
            .unwrap()
            .labels;
        let guesses = labels.iter().map(|&category| model.class_of(category) == Some("true"));
        guesses.zip(&new).filter(|(guess, (_, truth))| guess != truth).count() > 100
    };
    (0..200).filter(fails).count()
}

#[test]
fn the_pac_bound_for_monomials_holds_for_artmap_only_on_some_distributions() {
    let designs = [Design::Uniform, Design::Short, Design::Balanced, Design::NearMisses];
    let [uniform, short, balanced, near_misses] = designs.map(|design| {
        let [with_532, with_25] = [532, 25].map(|rows| pac_failures(design, rows));
        println!("{design:?}: {with_532} of 200 fail with 532 rows, {with_25} with 25");
        (with_532, with_25)
    });
    // 532 rows are for a risk of 0.01, which is 2 in 200.
    assert!(uniform.0.max(short.0).max(balanced.0) <= 2 && short.1.min(balanced.1) > 2);
    // The bound is for learners that output monomials, and ARTMAP is not one.
    assert!(near_misses.0 > 2);
}

/// Numbers that repeat, that have 17 digits or that are huge, and text, with loosely tied classes.
fn mixed_table(rng: &mut Rng, rows: usize) -> Table {
    let classes: Vec<usize> = (0..rows).map(|_| rng.random_range(0..3)).collect();
    let column = |name: String, kind, rng: &mut Rng| {
        let noisy = classes.iter().map(|&class| class as f64 + 3.0 * rng.random::<f64>() - 2.0);
        match kind {
            0 => Column::text(name, noisy.map(|value| format!("v{}", value as i32))),
            1 => Column::numbers(name, noisy.map(|value| (value * 3.0).round() / 10.0).collect()),
            2 => Column::numbers(name, noisy.map(|value| 1e9 + value / 7.0).collect()),
            _ => Column::numbers(name, noisy.map(|value| value * 1e-7).collect()),
        }
    };
    let columns = (0..4).map(|kind| column(format!("c{kind}"), kind, rng)).collect();
    let label = Label::from_names("class", classes.iter().map(|class| Some(class.to_string())));
    Table::new("mixed", columns, Some(label)).unwrap()
}

/// Each single comparison of a condition, read back from its printed text, as the rows that meet it.
fn as_printed(condition: &Condition, table: &Table) -> Vec<Vec<bool>> {
    let text = condition.to_string().replace(['{', '}', ','], "");
    let words: Vec<&str> = text.split(' ').collect();
    let values = |name: &str| &table.features.iter().find(|c| c.name == name).unwrap().values;
    let compare = |name, limit: &str, sign: f64| {
        let Values::Numbers(numbers) = values(name) else { panic!("{text}") };
        numbers.iter().map(|x| sign * x > sign * limit.parse::<f64>().unwrap()).collect()
    };
    let is = |name, value: &str, wanted: bool| {
        let Values::Text { codes, names } = values(name) else { panic!("{text}") };
        codes.iter().map(|&code| (names[code as usize] == value) == wanted).collect()
    };
    match words[..] {
        [low, "<", name, "<", high] => vec![compare(name, low, 1.0), compare(name, high, -1.0)],
        [name, ">", low] => vec![compare(name, low, 1.0)],
        [name, "<", high] => vec![compare(name, high, -1.0)],
        [name, "is", value] => vec![is(name, value, true)],
        [name, "is", "not", value] => vec![is(name, value, false)],
        [name, "is", "none", "of", ref all @ ..] => {
            all.iter().map(|v| is(name, v, false)).collect()
        }
        _ => panic!("{text}"),
    }
}

#[test]
fn printed_general_rules_contain_their_box_add_no_error_and_need_every_condition() {
    let (mut rng, halt, mut checked) = (Seed(1).rng(), Halt::default(), 0);
    for seed in 0..60 {
        let table = mixed_table(&mut rng, 80);
        let beta = Some([1.0, 0.6][seed as usize % 2]);
        let options = FitOptions { fixed: Fixed { beta, ..Fixed::default() }, ..classifier(seed) };
        let training = table.select(&(0..rng.random_range(30..=80)).collect::<Vec<_>>());
        let model = Model::fit(training, &options, &halt).unwrap().model;
        let (scaled, label) =
            (model.scaler.apply(&table).unwrap().matrix, table.label.as_ref().unwrap());
        for rule in model.general_rules(&table, &halt).unwrap() {
            let (lows, complements) =
                model.body.nodes()[rule.category].weights.split_at(scaled.width());
            let in_box = |row: usize| {
                let mut sides = scaled.row(row).iter().zip(lows).zip(complements);
                sides.all(|((x, low), complement)| x >= low && 1.0 - x >= *complement)
            };
            let is_rival =
                |row: usize| label.classes[label.codes[row].unwrap() as usize] != rule.class;
            let tests: Vec<_> =
                rule.conditions.iter().flat_map(|c| as_printed(c, &table)).collect();
            let failed = |row: usize| tests.iter().filter(|meets| !meets[row]).count();
            for row in 0..80 {
                assert!(!in_box(row) || failed(row) == 0, "{rule:?} loses row {row}");
                assert!(in_box(row) || !is_rival(row) || failed(row) > 0, "{rule:?} takes {row}");
            }
            for meets in &tests {
                assert!((0..80).any(|row| is_rival(row) && !meets[row] && failed(row) == 1));
                checked += 1;
            }
            let covered = || (0..80).filter(|&row| failed(row) == 0);
            assert_eq!(rule.covers, covered().count());
            assert_eq!(rule.wrong, covered().filter(|&row| is_rival(row)).count());
        }
    }
    assert!(checked > 500, "{checked}");
}

#[test]
fn general_rules_reach_up_to_the_other_class() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y,class\n1.1,5,a\n1.4,6,a\n1.6,5,?\n1.87,6,b\n2.5,5,b\n");
    sandbox.run("fit --dataset t.csv --task classify --order file --out m.json");
    let rules = sandbox.json("inspect m.json --general --dataset t.csv");
    let [below] = &rules["general"][0]["conditions"].as_array().unwrap()[..] else { panic!() };
    assert!((1.41..=1.87).contains(&decode::<f64>(&below["below"])) && below["above"].is_null());
    let text = sandbox.run("inspect m.json --general --dataset t.csv");
    assert!(text.ends_with("b (categories 2, 3; covers 2 rows) if\n  x > 1.6\n"), "{text}");
    sandbox.run("fit --dataset t.csv --out clusters.json");
    sandbox.refuses("inspect clusters.json --general --dataset t.csv", "--task classify");
}

#[test]
fn bounds_are_given_from_flags() {
    let sandbox = Sandbox::new();
    let monomial = "bound samples --class monomial --variables 20 --epsilon 0.05";
    assert_eq!(sandbox.json(monomial)["samples"], 500);
    assert_eq!(sandbox.json(&format!("{monomial} --delta 0.01"))["samples"], 532);
    let huge = "bound samples --class dnf --variables 1000 --literals 500 --epsilon 0.1";
    assert!(sandbox.run(huge).contains("too many to be of use"));
    assert!(sandbox.run("bound test --errors 0 --rows 100").contains("at most 0.02952"));
    sandbox.refuses("bound samples --epsilon 0.1", "--vc");
    sandbox.refuses("bound samples --epsilon 0.1 --vc 3 --literals 2", "--class dnf");
    sandbox.refuses("bound test --errors 1", "--rows");
}

#[test]
fn a_model_is_tested_only_on_new_rows_and_a_new_class_is_an_error() {
    let (sandbox, lines) = (Sandbox::new(), Vec::from_iter(BUILTINS[1].1.lines()));
    let part = |rows: &mut dyn Iterator<Item = usize>| {
        [0].into_iter().chain(rows).map(|line| format!("{}\n", lines[line])).collect::<String>()
    };
    sandbox.write("train.csv", part(&mut (1..=130).step_by(2)));
    sandbox.write("known.csv", part(&mut (2..=130).step_by(2)));
    sandbox.write("all.csv", part(&mut (2..=178).step_by(2)));
    sandbox.run("fit --dataset train.csv --task classify --out m.json");
    let [known, all] = ["known.csv", "all.csv"]
        .map(|table| sandbox.json(&format!("bound test --model m.json --dataset {table}")));
    let errors: u64 = decode(&known["errors"]);
    assert!(errors < 15);
    assert_eq!([&all["errors"], &all["rows"]], [errors + 24, 89]);
    assert_eq!(
        all["error_at_most"],
        bound_test(errors + 24, 89, 0.05, None).unwrap().error_at_most
    );
    sandbox.refuses("bound test --model m.json --dataset wine", "trained on these rows");
    sandbox.run("fit --dataset all.csv --model m.json --out more.json");
    sandbox.refuses("bound test --model more.json --dataset known.csv", "trained on these rows");
}

#[test]
fn margins_compares_three_classifiers_on_a_stratified_third() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("margins --dataset iris --positive Iris-setosa");
    let held_out: Vec<usize> = decode(&result["held_out_rows"]);
    assert!(held_out.len() == 50 && held_out.partition_point(|&row| row < 50).abs_diff(17) <= 1);
    for (contender, name) in
        result["classifiers"].as_array().unwrap().iter().zip(["SVM", "MDO", "ARTMAP"])
    {
        // Two of the held-out rows are copies.
        assert_eq!([&contender["name"], &contender["rows"]], [&json!(name), &json!(49)]);
        assert!(decode::<f64>(&contender["error_at_most"]) < 0.1, "{contender}");
    }
    sandbox.write("t.csv", BUILTINS[0].1.replace("Iris-virginica", "<b>"));
    let text = sandbox.run("margins --dataset t.csv --positive <b> --out m.html");
    assert!(text.contains("####") && text.contains("Best k"), "{text}");
    let page = sandbox.read("m.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && page.contains("<polyline"));
    sandbox.refuses("margins --dataset iris", "--positive one of \"Iris-setosa\"");
    sandbox.refuses("margins --dataset iris --positive rose", "no class \"rose\"");
}

#[test]
fn held_out_rows_do_not_reach_the_margins_training() {
    let compare =
        |table| Comparison::of(table, Some("cultivar 2"), 0.05, Seed(3), &Halt::default()).unwrap();
    let mut wine = Table::builtin("wine").unwrap();
    let before = compare(wine.clone());
    for column in &mut wine.features {
        let Values::Numbers(numbers) = &mut column.values else { panic!("Wine is numeric") };
        before.held_out_rows.iter().for_each(|&row| numbers[row] = 1e6);
    }
    let after = compare(wine);
    assert_eq!(
        (after.margins, after.artmap_categories),
        (before.margins, before.artmap_categories)
    );
    assert_ne!(after.classifiers, before.classifiers);
}
