//! Tables that would give a useless model in silence.

use ccf_search::Halt;
use ccf_search::model::{FitOptions, Model};
use ccf_search::table::{Scaler, Table, Values};
use rand::RngExt;
use serde_json::json;

use super::{Blobs, number, sandbox_with};
use crate::support::{BARE_WINNER, table_of};

fn wild_values(cells: &[f64]) -> Vec<f64> {
    let table = table_of(1, cells);
    let wild = Scaler::fit(&table).unwrap().wild_cells(&table);
    wild.into_iter().flat_map(|cells| cells.values).collect()
}

#[test]
fn wild_cells_are_named_and_cost_nothing() {
    let sandbox = sandbox_with(&["sentinel.csv"]);
    let command = "fit --dataset sentinel.csv --no-label --ignore class";
    assert_eq!(sandbox.json(command)["categories"], 3);
    let note = sandbox.expect(0, command).1;
    assert_eq!(note.matches("-999 in row 6").count(), 2, "{note}");

    let mut table = Blobs::new(4, 3).table(400);
    for (column, row, factor) in [(0, 5, 100.0), (1, 2, 10.0), (1, 70, -1e6)] {
        let Values::Numbers(numbers) = &mut table.features[column].values else { unreachable!() };
        numbers[row] = 12.0 * factor;
    }
    let fitted = Model::fit(table, &FitOptions::default(), &Halt::default()).unwrap();
    assert!(fitted.ari.unwrap() > 0.97);
    let rows = Vec::from_iter(fitted.wild_cells.iter().map(|cells| cells.rows.clone()));
    assert_eq!(rows, [vec![6], vec![3, 71]]);
}

#[test]
fn heavy_tails_rare_flags_and_far_classes_are_not_wild() {
    let mut blobs = Blobs::new(1, 1);
    let normal = Vec::from_iter((0..1000).map(|_| blobs.row(0)[0]));
    let lognormal = Vec::from_iter(normal.iter().map(|x| (2.0 * x).exp()));
    let flag = Vec::from_iter((0..1000).map(|row| f64::from(row % 400 == 0)));
    let with = |more: &[f64]| [&normal, more].concat();
    let class = Vec::from_iter((0..8).map(|_| 500.0 + blobs.rng.random::<f64>()));
    for cells in [&normal, &lognormal, &flag, &with(&class)] {
        assert_eq!(wild_values(cells), [0.0; 0]);
    }
    assert_eq!(wild_values(&with(&[500.0; 8])), [500.0; 8]);
    assert_eq!(wild_values(&with(&[&class[..], &[-999.0]].concat())), [-999.0]);
    for name in ["iris", "wine", "glass"] {
        let table = Table::builtin(name).unwrap();
        assert_eq!(Scaler::fit(&table).unwrap().wild_cells(&table), []);
    }
}

#[test]
fn a_winner_keeps_its_score_on_a_hundred_times_the_rows() {
    let (sandbox, mut blobs) = (sandbox_with(&[]), Blobs::new(3, 3));
    for (name, rows) in [("small.csv", 150), ("large.csv", 15_000)] {
        let lines = (0..rows).map(|row| blobs.line(row % 3, Some(["a", "b", "c"][row % 3])));
        sandbox.write(name, format!("x0,x1,x2,class\n{}", lines.collect::<String>()));
    }
    let held_out = sandbox.json("nmcs --dataset small.csv --budget 1000 --folds 2 --out run");
    let truth = Vec::from_iter((0..15_000).map(|row| row % 3));
    for flags in ["", "--no-label --ignore class"] {
        let fitted = sandbox.json(&format!("fit --dataset large.csv --ccf run {flags}"));
        let labels: Vec<u32> = crate::support::decode(&fitted["labels"]);
        let ari = ccf_search::stats::ari(&labels, &truth);
        assert!(ari > 0.8 && ari > number(&held_out["score"]["mean"]) - 0.1, "{ari}");
    }
    assert_eq!(
        sandbox.json("fit --dataset large.csv --ccf run --all-rows")["training_rows"],
        15_000
    );
}

#[test]
fn a_winner_refuses_other_units_and_takes_part_of_its_range() {
    let sandbox = sandbox_with(&["iris-in-inches.csv"]);
    sandbox.run("discover --dataset iris --budget 50 --folds 0 --out run");
    let command = "fit --ccf run --dataset iris-in-inches.csv";
    for mention in ["\"sepal_length\" runs from 1.69", "from 4.3 to 7.9", "--keep-ranges"] {
        sandbox.refuses(command, mention);
    }
    sandbox.run(&format!("{command} --keep-ranges"));
    let lines = Vec::from_iter(include_str!("../../../datasets/iris.csv").lines());
    for species in lines[1..].chunks(50) {
        sandbox.write("one.csv", format!("{}\n{}\n", lines[0], species.join("\n")));
        sandbox.run("fit --ccf run --dataset one.csv");
    }
}

#[test]
fn a_small_factor_is_refused_where_ranges_span_zero() {
    let (sandbox, mut blobs) = (sandbox_with(&[]), Blobs::new(3, 3));
    let mut write = |classes: &[usize], factors: [f64; 3]| {
        let lines = classes.iter().cycle().take(150).map(|&class| {
            let row = blobs.row(class);
            let [a, b, c] = [0, 1, 2].map(|axis| (row[axis] - 2.0) * factors[axis]);
            format!("{a},{b},{c},c{class}\n")
        });
        sandbox.write("t.csv", format!("a,b,c,class\n{}", lines.collect::<String>()));
    };
    write(&[0, 1, 2], [1.0; 3]);
    sandbox.run("discover --dataset t.csv --budget 50 --folds 0 --out run");
    for factors in [[1.0 / 2.54; 3], [2.2; 3], [1.0, 2.2, 1.0]] {
        write(&[0, 1, 2], factors);
        sandbox.refuses("fit --ccf run --dataset t.csv", "other units");
    }
    for classes in [&[0, 1, 2][..], &[0, 1], &[2], &[0, 1, 2, 3]] {
        write(classes, [1.0; 3]);
        sandbox.run("fit --ccf run --dataset t.csv --no-label --ignore class");
    }
}

#[test]
fn errors_are_put_down_to_identical_rows_only_where_there_are_some() {
    let sandbox = sandbox_with(&[]);
    sandbox.write("t.csv", "x,class\n0.5,a\n0.5,b\n9.5,b\n7.5,b\n1.5,a\n");
    assert!(sandbox.run("fit --dataset t.csv --task classify").contains("identical rows have"));
    sandbox.write("w.json", BARE_WINNER.replace("weber", "sqdist(x, c_j)").replace("0.5", "0"));
    sandbox.write("t.csv", "x,class\n0.5,a\n2.5,b\n9.5,b\n7.5,b\n1.5,a\n");
    let command = "fit --dataset t.csv --task classify --ccf w.json";
    assert_eq!(sandbox.json(command)["consistent"], json!(false));
    assert!(!sandbox.run(command).to_lowercase().contains("identical"));
}
