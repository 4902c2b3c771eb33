//! The default clusterer on blobs, beside columns and gaps that must not mislead it.

use ccf_search::random::{Rng, Seed};
use ccf_search::stats::ari;
use rand::RngExt;
use serde_json::{Value, json};

use crate::general::unlabelled;
use crate::shapes::blobs;
use crate::support::{Sandbox, decode};

type Cells = fn(&mut Rng, u32) -> String;

/// Rows and blobs.
const SIZES: [(usize, usize); 3] = [(150, 3), (600, 5), (2400, 3)];

/// The table with `header` in place of its classes, whose `cells` may depend on the class.
fn beside(table: &str, header: &str, cells: Cells) -> String {
    let mut rng = Seed(table.len() as u64).rng();
    let lines = table.lines().map(|line| {
        let (numbers, class) = line.rsplit_once(",c").unwrap();
        let added = class.parse().map_or(header.into(), |class| cells(&mut rng, class));
        format!("{numbers},{added}\n")
    });
    lines.collect()
}

fn fit(table: &str, flags: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", table);
    sandbox.json(&format!("fit --dataset rows.csv {flags}"))
}

#[track_caller]
fn assert_blobs(fitted: &Value, count: usize) {
    let labels: Vec<u32> = decode(&fitted["labels"]);
    let classes = Vec::from_iter((0..labels.len()).map(|row| (row % count) as u32));
    assert_eq!(fitted["categories"], count);
    assert!(ari(&labels, &classes) > 0.98);
}

#[test]
fn a_label_chooses_the_count_only_if_it_fits_the_rows() {
    for (rows, count) in SIZES {
        let table = blobs(rows, 3, count, 1);
        let region = |rng: &mut Rng, _| format!("r{}", rng.random_range(0..4));
        let fitted = fit(&beside(&table, "region", region), "");
        assert_blobs(&fitted, count);
        assert_eq!(fitted["count_chosen_by"], "stop-rule");
        assert_eq!(fit(&table, "")["count_chosen_by"], "classes");
    }
}

#[test]
fn random_columns_of_few_values_count_for_nothing() {
    let ticks =
        |rng: &mut Rng, _| [(); 4].map(|()| ["no", "yes"][rng.random_range(0..2)]).join(",");
    let city = |rng: &mut Rng, _| format!("town {}", rng.random_range(0..30));
    let rating = |rng: &mut Rng, _| rng.random_range(1..=3).to_string();
    let coded = |rng: &mut Rng, _| ["1,0,0", "0,1,0", "0,0,1"][rng.random_range(0..3)].to_string();
    let kinds: [(&str, Cells); 4] =
        [("a,b,c,d", ticks), ("city", city), ("rating", rating), ("red,green,blue", coded)];
    for (rows, count) in SIZES {
        for (header, cells) in kinds {
            let fitted = fit(&beside(&blobs(rows, 3, count, 2), header, cells), "--no-label");
            assert_blobs(&fitted, count);
            assert_eq!(fitted["unrelated_columns"], json!(Vec::from_iter(header.split(','))));
        }
    }
}

#[test]
fn a_slightly_related_column_counts_slightly() {
    let tick = |rng: &mut Rng, class| rng.random_bool(0.4 + 0.1 * f64::from(class)).to_string();
    let fitted = fit(&beside(&blobs(2400, 3, 3, 3), "tick", tick), "--no-label");
    assert_blobs(&fitted, 3);
    assert_eq!(fitted["unrelated_columns"], json!([]));
}

#[test]
fn text_columns_that_agree_make_clusters() {
    let mut rng = Seed(4).rng();
    let mut table = String::from("a,b,c,d,e,f,class\n");
    for row in 0..300 {
        for _ in 0..6 {
            let value = if rng.random_bool(0.1) { rng.random_range(0..3) } else { row % 3 };
            table += &format!("v{value},");
        }
        table += &format!("c{}\n", row % 3);
    }
    assert!(unlabelled(&table, 3, "").0 > 0.95);
}

#[test]
fn rows_with_gaps_go_to_their_blobs_in_every_command() {
    let sandbox = Sandbox::new();
    for ((rows, count), every) in SIZES.into_iter().zip([19, 7, 4]) {
        let table = beside(&blobs(rows, 5, count, 5), "same", |_, _| "1".into());
        let lines = table.lines().enumerate().map(|(number, line)| match number % every {
            1 => &line[line.find(',').unwrap()..],
            _ => line,
        });
        sandbox.write("rows.csv", Vec::from_iter(lines).join("\n"));
        let fitted = sandbox.json("fit --dataset rows.csv --no-label --out model.json");
        assert_blobs(&fitted, count);
        let predicted = sandbox.json("predict --model model.json --dataset rows.csv");
        assert_eq!(predicted["labels"], fitted["labels"]);
        let further = sandbox.json("fit --model model.json --dataset rows.csv");
        assert_blobs(&further, count);
    }
}
