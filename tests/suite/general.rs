//! The default clusterer, through the real binary.

use ccf_search::stats::ari;

use crate::shapes::{blobs, cloud, rings, touching};
use crate::support::{Sandbox, decode};

/// The ARI of a fit that sees no labels, and its number of categories.
pub fn unlabelled(table: &str, classes: u32, flags: &str) -> (f64, u64) {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", table);
    let fitted = sandbox.json(&format!("fit --dataset rows.csv --no-label --ignore class {flags}"));
    let labels: Vec<u32> = decode(&fitted["labels"]);
    let classes = Vec::from_iter((0..labels.len() as u32).map(|row| row % classes));
    (ari(&labels, &classes), fitted["categories"].as_u64().unwrap())
}

#[test]
fn it_finds_blobs_of_any_size_and_number() {
    let cases = [
        (100, 2, 2),
        (100, 200, 5),
        (400, 3, 20),
        (1000, 50, 40),
        (30_000, 4, 7),
        (12, 2, 3),
        (8, 30, 2),
    ];
    for (seed, (rows, features, count)) in (0..).zip(cases) {
        let (ari, categories) = unlabelled(&blobs(rows, features, count, seed), count as u32, "");
        assert!(
            ari > 0.99 && categories == count as u64,
            "{rows} × {features}: {ari}, {categories}"
        );
    }
}

#[test]
fn it_finds_rings_which_the_stock_function_cannot() {
    let table = rings(1500, 3, 0);
    assert_eq!(unlabelled(&table, 3, ""), (1.0, 3));
    assert_eq!(unlabelled(&table, 3, "--ccf general --order file"), (1.0, 3));
    assert!(unlabelled(&table, 3, "--ccf weber").0 < 0.3);
}

#[test]
fn it_gives_the_count_that_is_asked_for() {
    let table = blobs(300, 4, 6, 5);
    for wanted in [1, 2, 6, 13, 150, 300] {
        assert_eq!(unlabelled(&table, 6, &format!("--categories {wanted}")).1, wanted);
    }
}

#[test]
fn a_stray_row_is_not_a_category() {
    let table = blobs(300, 3, 3, 6) + "60,-30,70,c0\n";
    assert_eq!(unlabelled(&table, 3, "").1, 3);
}

#[test]
fn its_export_is_the_same_function() {
    let sandbox = Sandbox::new();
    sandbox.run("export general --out general.json");
    let labels = |flags| sandbox.json(&format!("fit --dataset glass {flags}"))["labels"].take();
    assert_eq!(labels("--ccf general.json"), labels(""));
    sandbox.refuses("fit --dataset glass --ccf 'general + 1'", "merging rules");
    sandbox.refuses("fit --dataset glass --ccf 'links + 1'", "unknown name");
}

#[test]
fn clusters_that_touch_in_many_dimensions_get_a_clean_border() {
    // Four deviations apart, so the best border has an ARI of 0.91.
    assert!(unlabelled(&touching(1000, 64, 0.5, 0), 2, "").0 > 0.85);
}

#[test]
fn copies_and_rounding_make_no_clusters() {
    let table = blobs(300, 2, 3, 8);
    let (header, rows) = table.split_once('\n').unwrap();
    assert_eq!(unlabelled(&format!("{header}\n{}", rows.repeat(4)), 3, ""), (1.0, 3));
    let whole = |cell: &str| cell.parse().map_or(cell.into(), |x: f64| x.round().to_string());
    let lines =
        table.lines().map(|line| Vec::from_iter(line.split(',').map(whole)).join(",") + "\n");
    assert_eq!(unlabelled(&lines.collect::<String>(), 3, ""), (1.0, 3));
}

#[test]
fn one_column_is_enough() {
    assert_eq!(unlabelled(&blobs(500, 1, 5, 9), 5, ""), (1.0, 5));
}

#[test]
fn a_given_count_is_not_spent_on_a_few_outlying_rows() {
    for (features, step, far) in [(8, 1.3, 6.0), (2, 2.8, 9.0)] {
        let cells = |row: usize| format!("{},", far + row as f64 / 9.0).repeat(features);
        let outlying = (0..8).map(|row| format!("{}c{}\n", cells(row), row % 2));
        let table = touching(1000, features, step, 1) + &String::from_iter(outlying);
        assert!(unlabelled(&table, 2, "--categories 2").0 > 0.6, "{features} features");
    }
}

#[test]
fn a_crowd_of_blobs_gets_prototypes_enough() {
    for (rows, features, count) in [(2000, 6, 200), (3600, 3, 300), (1000, 20, 100)] {
        let (ari, found) = unlabelled(&blobs(rows, features, count, 2), count as u32, "");
        assert!(ari > 0.98 && found.abs_diff(count as u64) < 4, "{count}: {ari}, {found}");
    }
}

#[test]
fn one_cloud_is_one_category() {
    let sandbox = Sandbox::new();
    let cases = [(60, 2, 4), (500, 1, 4), (500, 3, 4), (200, 40, 4), (3000, 2, 0)];
    for (seed, (rows, features, decimals)) in (0..).zip(cases) {
        sandbox.write("rows.csv", cloud(rows, features, decimals, seed));
        let fitted = sandbox.json("fit --dataset rows.csv --no-label");
        assert_eq!(fitted["categories"], 1, "{rows} × {features}");
        assert_eq!(fitted["count_chosen_by"], "no-clusters");
    }
    assert!(sandbox.expect(0, "fit --dataset rows.csv --no-label").1.contains("no clusters"));
    assert_eq!(sandbox.json("fit --dataset rows.csv --no-label --categories 3")["categories"], 3);
}

#[test]
fn small_rings_are_no_cloud_though_each_column_looks_normal() {
    assert_ne!(unlabelled(&rings(120, 2, 3), 2, "").1, 1);
}

#[test]
fn the_order_of_the_file_changes_nothing() {
    let sandbox = Sandbox::new();
    // The larger table is sampled.
    for rows in [600, 26_000] {
        let table = touching(rows, 3, 2.0, 3);
        let mut lines = Vec::from_iter(table.lines());
        lines[1..].reverse();
        let [forward, mut backward] = [table.clone(), lines.join("\n")].map(|text| {
            sandbox.write("rows.csv", text);
            let fit = "fit --dataset rows.csv --no-label --ignore class --categories 7";
            decode::<Vec<u32>>(&sandbox.json(fit)["labels"])
        });
        backward.reverse();
        assert!(forward == backward, "{rows} rows");
    }
}

#[test]
fn counts_that_are_nearly_as_good_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", blobs(300, 3, 3, 1));
    let others = |table: &str| -> Vec<u32> {
        decode(
            &sandbox.json(&format!("fit --dataset {table} --no-label --ignore class"))["other_counts"],
        )
    };
    assert_eq!(others("rows.csv"), [0; 0]);

    // This stop rule is highest at 5, and falls by 0.1 with each step down and 0.25 up.
    let mut winner = sandbox.json("export general");
    winner["merging"]["stop"] = "min(0.1 * (k - 5), 0.25 * (5 - k))".into();
    sandbox.write("five.json", winner.to_string());
    assert_eq!(others("rows.csv --ccf five.json"), [4, 3]);
    let fit = "fit --dataset rows.csv --no-label --ignore class --ccf five.json";
    assert!(sandbox.expect(0, fit).1.contains("--categories 4"));
}

#[test]
fn a_search_keeps_no_rule_with_a_pole() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tables")).unwrap();
    for count in 3..6 {
        sandbox.write(&format!("tables/{count}.csv"), blobs(120, 2, count, 0));
    }
    let mut start = sandbox.json("export general");
    start["origin"]["fingerprints"] = serde_json::json!([]);
    // The first start is poor, so that the second would be kept but for its pole.
    let mut kept = |stop: &str| {
        for (file, stop) in [("poor.json", "k"), ("start.json", stop)] {
            start["merging"]["stop"] = stop.into();
            sandbox.write(file, start.to_string());
        }
        let search =
            "discover --dataset tables --folds 0 --budget 2 --start poor.json --start start.json";
        sandbox.json(search)["winner"]["merging"]["stop"].as_str().unwrap().to_owned()
    };
    assert_ne!(kept("next_conductance / (conductance + 0.01)"), "k");
    assert_eq!(kept("next_conductance / (conductance + -1e-7)"), "k");
}
