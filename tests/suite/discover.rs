//! `discover`, through the real binary.

use ccf_search::random::Seed;
use ccf_search::stats::ari;
use rand::RngExt;
use serde_json::Value;

use crate::support::{Sandbox, decode};

/// Rows of the given classes in turn. Class `k` is far out along feature `k`, every feature has a
/// little noise, and all of them share a large one that only fitted coordinates can take away.
fn rows(classes: &[usize], count: usize, features: usize, seed: u64) -> (Vec<Vec<f64>>, Vec<u32>) {
    let mut rng = Seed(seed).rng();
    let row = |&class: &usize| {
        let shared = rng.random_range(-6.0..6.0);
        let cell = |i| shared + rng.random_range(-0.5..0.5) + if i == class { 5.0 } else { 0.0 };
        ((0..features).map(cell).collect::<Vec<f64>>(), class as u32)
    };
    classes.iter().cycle().take(count).map(row).unzip()
}

fn csv(rows: &[Vec<f64>], classes: Option<&[u32]>) -> String {
    let names = (0..rows[0].len()).map(|i| format!("f{i}")).chain(classes.map(|_| "class".into()));
    let line = |(number, row): (usize, &Vec<f64>)| {
        let class = classes.map(|classes| format!("c{}", classes[number]));
        row.iter().map(|cell| format!("{cell:.4}")).chain(class).collect::<Vec<_>>().join(",")
    };
    let header = names.collect::<Vec<_>>().join(",");
    [header].into_iter().chain(rows.iter().enumerate().map(line)).collect::<Vec<_>>().join("\n")
}

fn with_table((rows, classes): (Vec<Vec<f64>>, Vec<u32>)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", csv(&rows, Some(&classes)));
    sandbox
}

fn score(summary: &Value) -> f64 {
    decode(&summary["score"]["mean"])
}

fn trace(sandbox: &Sandbox) -> Vec<String> {
    let expression = |line| decode(&serde_json::from_str::<Value>(line).unwrap()["expression"]);
    sandbox.read("trace").lines().map(expression).collect()
}

#[test]
fn it_finds_classes_that_the_stock_function_cannot() {
    let sandbox = with_table(rows(&[0, 1, 2], 90, 6, 0));
    let summary = sandbox.json("discover --dataset t.csv --budget 200 --folds 2 --orders 4");
    assert!(score(&summary) > 0.9, "{summary}");
    assert!(decode::<f64>(&summary["baselines"]["tuned"]["mean"]) < 0.6);
}

#[test]
fn a_winner_clusters_other_rows_and_opens_a_category_for_a_new_class() {
    let sandbox = with_table(rows(&[0, 1, 2], 90, 6, 1));
    sandbox.run("discover --dataset t.csv --budget 400 --folds 0 --out run");
    sandbox.write("known.csv", csv(&rows(&[0, 1, 2], 3000, 6, 2).0, None));
    let old = sandbox.json("fit --ccf run --dataset known.csv --no-label --out model.json");
    let (later, classes) = rows(&[0, 1, 2, 3], 120, 6, 3);
    sandbox.write("later.csv", csv(&later, None));

    let answers = sandbox.json("predict --model model.json --dataset later.csv");
    let novel: Vec<bool> = decode(&answers["novel"]);
    let right = novel.iter().zip(&classes).filter(|&(&novel, &class)| novel == (class == 3));
    assert!(right.count() > 108, "{novel:?}");

    let more = sandbox.json("fit --model model.json --dataset later.csv --no-label");
    let labels: Vec<u32> = decode(&more["labels"]);
    assert!(labels[3] >= decode(&old["categories"]) && ari(&labels, &classes) > 0.85, "{labels:?}");
    sandbox.refuses("fit --ccf run --dataset wine", "f0");
    let larger = later.iter().map(|row| row.iter().map(|cell| 100.0 * cell).collect());
    sandbox.write("larger.csv", csv(&larger.collect::<Vec<_>>(), Some(&classes)));
    sandbox.refuses("score --ccf run --dataset larger.csv", "other units");
}

#[test]
fn a_winner_does_not_split_its_classes_in_a_long_stream() {
    // Bell-shaped classes, far apart. A stray row will open a category next to each.
    let bells = |count: usize, seed: u64| -> (Vec<Vec<f64>>, Vec<u32>) {
        let mut rng = Seed(seed).rng();
        let mut noise = || (0..12).map(|_| rng.random::<f64>()).sum::<f64>();
        let row = |class| {
            ([0, 1, 2, 3, 4, 5].map(|i| noise() + 9.0 * f64::from(i == class)).into(), class)
        };
        (0..3).cycle().take(count).map(row).unzip()
    };
    let (later, classes) = bells(3000, 10);
    for seed in 0..3 {
        let sandbox = with_table(bells(120, seed));
        sandbox.write("later.csv", csv(&later, None));
        sandbox.run("discover --dataset t.csv --budget 600 --folds 0 --out run");
        let fitted = sandbox.json("fit --ccf run --dataset later.csv --no-label");
        let score = ari(&decode::<Vec<u32>>(&fitted["labels"]), &classes);
        assert!(score > 0.85, "seed {seed}: {score}");
    }
}

#[test]
fn rows_beyond_the_range_of_the_search_are_novel() {
    let line = |classes: &[u32]| {
        let mut rng = Seed(9).rng();
        let classes: Vec<u32> = classes.iter().copied().cycle().take(120).collect();
        let row = |&class| vec![5.0 * f64::from(class) + rng.random::<f64>(), rng.random()];
        (classes.iter().map(row).collect::<Vec<_>>(), classes)
    };
    let sandbox = with_table(line(&[0, 1]));
    sandbox.run("discover --dataset t.csv --budget 400 --folds 0 --out run");
    sandbox.run("fit --ccf run --dataset t.csv --out model.json");
    sandbox.write("later.csv", csv(&line(&[2]).0, None));
    let answers = sandbox.json("predict --model model.json --dataset later.csv");
    assert_eq!(decode::<Vec<bool>>(&answers["novel"]), [true; 120]);
}

#[test]
fn shuffled_labels_score_near_zero() {
    let mut rng = Seed(4).rng();
    let classes = (0..240).map(|_| rng.random_range(0..3)).collect();
    let sandbox = with_table((rows(&[0, 1, 2], 240, 20, 5).0, classes));
    let summary = sandbox.json("discover --dataset t.csv --budget 100 --folds 3 --orders 2");
    assert!(score(&summary).abs() < 0.05, "{summary}");
    // Nor does the fitness flatter coordinates that were fitted to noise.
    assert!(decode::<f64>(&summary["trials"][0]["train"]) < 0.05, "{summary}");
}

#[test]
fn threads_change_nothing_and_every_candidate_is_traced() {
    let [one, three] = [1, 3].map(|threads| {
        let sandbox = Sandbox::new();
        let flags = "--budget 150 --folds 0 --orders 2 --out run --trace trace";
        sandbox.run(&format!("discover --dataset wine {flags} --threads {threads}"));
        (sandbox.read("run/winner.json"), sandbox.read("trace"), sandbox.read("run/summary.json"))
    });
    assert!(one == three);
    assert_eq!(
        one.1.lines().count(),
        serde_json::from_str::<Value>(&one.2).unwrap()["evaluations"]
    );
}

#[test]
fn any_function_of_the_front_can_be_taken() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json("discover --dataset iris --budget 200 --folds 0 --out run");
    let front = summary["front"].as_array().unwrap();
    assert!(front.len() > 1);
    assert!(front.iter().any(|found| found["expression"] == summary["winner"]["expression"]));
    let mut last = (0, f64::NEG_INFINITY);
    for found in front {
        let size = decode::<ccf_search::expr::Expr>(&found["expression"]).size();
        let train: f64 = decode(&found["train"]);
        assert!(size > last.0 && train > last.1);
        last = (size, train);
        assert_eq!(sandbox.json(&format!("export run --size {size}"))["train"], train);
    }
}

#[test]
fn the_grammar_the_size_limit_and_fixed_parameters_hold() {
    let sandbox = Sandbox::new();
    let flags = "--grammar paper --max-nodes 11 --rho 0.3125 --beta 0.4375 --alpha 7.125";
    let common = "--dataset iris --budget 200 --folds 0 --orders 2 --trace trace";
    let winner = &sandbox.json(&format!("discover {common} {flags}"))["winner"];
    assert_eq!([&winner["rho"], &winner["alpha"], &winner["beta"]], [0.3125, 7.125, 0.4375]);
    let paper = ccf_search::expr::Grammar::paper();
    for text in trace(&sandbox) {
        let expr: ccf_search::expr::Expr = text.parse().unwrap();
        assert!(expr.size() <= 11 && expr.nodes().iter().all(|n| paper.symbols().contains(n)));
    }
}

#[test]
fn the_user_s_function_is_tried_first() {
    let sandbox = Sandbox::new();
    let start = "if_new(-0.12345, 0 - absdist(x, c_j))";
    let flags = "--dataset iris --orders 2 --trace trace";
    sandbox.run(&format!("discover {flags} --folds 0 --budget 1 --start '{start}' --out run"));
    assert_eq!(trace(&sandbox), [start]);
    sandbox.refuses(&format!("discover {flags} --start run"), "not held out");
    sandbox.refuses(&format!("discover {flags} --start weber --max-nodes 8"), "has 9 nodes");
    sandbox.refuses(&format!("discover {flags} --batch-rows 1"), "--batch-rows");
}

#[test]
fn every_task_protocol_and_limit_gives_a_result() {
    let sandbox = with_table(rows(&[0, 1, 2], 60, 4, 6));
    for (flags, least) in [
        ("--budget 80 --task classify", 0.9),
        ("--budget 80 --protocol published", 0.8),
        ("--budget 80 --batch-rows 100000", 0.8),
    ] {
        let summary = sandbox.json(&format!("discover --dataset t.csv --folds 2 {flags}"));
        assert!(score(&summary) >= least, "{flags}: {summary}");
    }
    let run = |flags| sandbox.json(&format!("discover --dataset t.csv --folds 2 {flags}"));
    // One node can measure no distance.
    let constant = run("--budget 30 --max-nodes 1");
    assert!(constant["winner"]["nodes"] == 1 && score(&constant) < 0.6, "{constant}");
    // With next to no budget or time, the winner is one of the first designs.
    for (flags, most) in [("--budget 2", 2), ("--budget 1000000000 --time-limit 1ms", 100)] {
        let summary = run(flags);
        assert!((1..=most).contains(&decode::<usize>(&summary["evaluations"])), "{summary}");
        assert!(score(&summary) > 0.8, "{flags}: {summary}");
    }
}

#[test]
fn degenerate_and_wide_tables_are_searched() {
    // More features than rows, and than there can be axes.
    let (mut wide, mut classes) = rows(&[0, 1, 2], 90, 150, 7);
    for (row, &class) in wide.iter_mut().zip(&classes) {
        (row[10], row[11]) = (row[12], f64::from(class == 1) * 3.0);
    }
    classes[0] = 9;
    let flags = "--dataset t.csv --budget 150 --folds 2 --orders 2";
    let summary = with_table((wide, classes)).json(&format!("discover {flags}"));
    assert!(score(&summary) > 0.7, "{summary}");

    // The classes have the same mean, and most rows are alike.
    let alike = (0..40).map(|row| vec![f64::from(row / 2 % 10 == 0)]).collect();
    let sandbox = with_table((alike, (0..40).map(|row| row % 2).collect()));
    assert!(score(&sandbox.json(&format!("discover {flags}"))) < 0.1);
}

#[test]
fn the_other_searches_get_coordinates_with_the_extended_grammar() {
    let sandbox = with_table(rows(&[0, 1, 2], 60, 6, 8));
    let grammar = r#"symbols = ["x", "c_j", "sqdist", "if_new", "-"]
                     constants = [0, -8]"#;
    sandbox.write("g.toml", grammar);
    let flags = "--grammar g.toml --search formula,coordinates --max-nodes 7 --level 0 --budget 30000 --rho 0 --orders 2";
    let summary = sandbox.json(&format!("nmcs --dataset t.csv --folds 2 {flags}"));
    assert!(score(&summary) > 0.8, "{summary}");
}

#[test]
fn a_function_that_misranks_an_exact_match_never_wins() {
    let sandbox = with_table(rows(&[0, 1, 2], 60, 4, 6));
    let fitness = |start: &str| -> f64 {
        let flags = "--dataset t.csv --folds 0 --budget 1 --orders 2";
        decode(&sandbox.json(&format!("discover {flags} --start '{start}'"))["winner"]["train"])
    };
    assert_eq!(fitness("if_new(0.4, -1.98 / (0 - sqdist(x, c_j)))"), -1.0);
    assert_eq!(fitness("if_new(0.5, 1 / absdist(x, c_j))"), -1.0);
    assert!(fitness("if_new(0.4, 1.98 / (0.01 + sqdist(x, c_j)))") > -0.1);
}

/// Rings round one centre, of the given radii, which no ball can part.
fn rings(radii: &[u32], count: usize, seed: u64) -> (Vec<Vec<f64>>, Vec<u32>) {
    let mut rng = Seed(seed).rng();
    let row = |&class: &u32| {
        let (angle, radius) =
            (rng.random_range(0.0..6.3f64), f64::from(class) + 0.3 * rng.random::<f64>());
        // The last is no ring, but a new class off to one side.
        let shift = if class == 0 { 8.0 } else { 0.0 };
        (vec![shift + radius * angle.cos(), radius * angle.sin()], class)
    };
    radii.iter().cycle().take(count).map(row).unzip()
}

#[test]
fn classes_of_any_shape_are_made_of_many_prototypes() {
    let sandbox = with_table(rings(&[1, 3], 240, 0));
    let summary =
        sandbox.json("discover --dataset t.csv --budget 60 --folds 2 --orders 2 --out run");
    assert!(score(&summary) > 0.95, "{summary}");
    assert!(decode::<f64>(&summary["baselines"]["nearest_centroid"]["mean"]) < 0.1);
    assert_eq!(
        summary["winner"]["space"]["prototypes"]["classes"],
        serde_json::json!(["c1", "c3"])
    );

    let (later, classes) = rings(&[1, 3, 0], 600, 1);
    sandbox.write("later.csv", csv(&later, None));
    let fitted = sandbox.json("fit --ccf run --dataset later.csv --no-label");
    assert_eq!(fitted["categories"], 3);
    assert!(ari(&decode::<Vec<u32>>(&fitted["labels"]), &classes) > 0.95);
}
