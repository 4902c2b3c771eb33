//! The default clusterer, through the real binary.

use ccf_search::stats::ari;

use crate::shapes::{blobs, rings, touching};
use crate::support::{Sandbox, decode};

/// The ARI of a fit that sees no labels, and its number of categories.
fn unlabelled(table: &str, classes: u32, flags: &str) -> (f64, u64) {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", table);
    let fitted = sandbox.json(&format!("fit --dataset rows.csv --no-label --ignore class {flags}"));
    let labels: Vec<u32> = decode(&fitted["labels"]);
    let classes = Vec::from_iter((0..labels.len() as u32).map(|row| row % classes));
    (ari(&labels, &classes), fitted["categories"].as_u64().unwrap())
}

#[test]
fn it_finds_blobs_of_any_size_and_number() {
    let cases = [(100, 2, 2), (100, 200, 5), (400, 3, 20), (1000, 50, 40), (30_000, 4, 7)];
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
    for wanted in [1, 2, 6, 13, 150] {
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
    let outlying =
        |row: usize| format!("{}c{}\n", format!("{},", 6.0 + row as f64 / 9.0).repeat(8), row % 2);
    let table = touching(1000, 8, 1.3, 1) + &String::from_iter((0..8).map(outlying));
    assert!(unlabelled(&table, 2, "--categories 2").0 > 0.6);
}
