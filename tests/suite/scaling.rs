//! Scaling, stored tables and fingerprints.

use ccf_search::random::Seed;
use ccf_search::table::{Column, Feature, Fingerprint, Label, Scaler, Table, snap};
use rand::RngExt;
use serde_json::json;

fn table(columns: Vec<Vec<f64>>) -> Table {
    let column = |(index, numbers)| Column::numbers(format!("x{index}"), numbers);
    Table::new("test", columns.into_iter().enumerate().map(column).collect(), None).unwrap()
}

/// Each cell is one of `levels` whole numbers.
fn random_table(seed: u64, rows: usize, columns: usize, levels: u32) -> Table {
    let mut rng = Seed(seed).rng();
    let mut column = |_| (0..rows).map(|_| f64::from(rng.random_range(0..levels))).collect();
    table((0..columns).map(&mut column).collect())
}

fn mixed() -> Table {
    let features = vec![
        Column::numbers("size", vec![9.0, 1.0, f64::NAN, 2.0, 5.0, 4.0]),
        Column::text("edge", ["toothed", "smooth", "lobed", "smooth", "lobed", "lobed"]),
        Column::numbers("year", vec![7.0, 3.0, 3.0, 3.0, f64::NAN, 3.0]),
    ];
    let label =
        Label::from_names("class", [Some("b"), None, Some("a"), Some("a"), Some("b"), None]);
    Table::new("mixed", features, Some(label)).unwrap()
}

#[test]
fn only_the_training_rows_shape_the_scaling() {
    let scaler = Scaler::fit(&mixed().select(&[1, 2, 3, 4, 5])).unwrap();
    let expected = [
        Feature::Number { column: "size", min: 1.0, max: 5.0, fill: 3.0 },
        Feature::Text { column: "edge", value: "lobed" },
        Feature::Text { column: "edge", value: "smooth" },
    ];
    assert_eq!(scaler.features(), expected);
    let mut rows = mixed().select(&[0, 2]);
    rows.features.reverse();
    let scaled = scaler.apply(&rows).unwrap();
    assert_eq!(scaled.matrix.values(), [1.0, 0.0, 0.0, 0.5, 1.0, 0.0]);
    assert_eq!((scaled.clipped, scaled.filled, scaled.unseen), (1, 1, 1));

    rows.features[2] = Column::text("size", ["s", "m"]);
    assert!(scaler.apply(&rows).unwrap_err().to_string().contains("\"size\" holds text"));
    rows.features.pop();
    assert!(scaler.apply(&rows).unwrap_err().to_string().contains("lacks column \"size\""));
    assert!(Scaler::fit(&rows.select(&[0])).unwrap_err().to_string().contains("constant"));
}

#[test]
fn small_and_large_tables_follow_the_formula() {
    for (rows, width) in [(7, 3), (300, 50), (30_000, 11)] {
        let mut rng = Seed(rows as u64).rng();
        let mut cell = |row| if row % 9 == 5 { f64::NAN } else { rng.random_range(-3.0..8.0) };
        let columns: Vec<Vec<f64>> =
            (0..width).map(|_| (0..rows).map(&mut cell).collect()).collect();
        let table = table(columns.clone());
        let matrix = Scaler::fit(&table).unwrap().apply(&table).unwrap().matrix;
        for (index, column) in columns.iter().enumerate() {
            let mut known: Vec<f64> = column.iter().copied().filter(|v| !v.is_nan()).collect();
            known.sort_by(f64::total_cmp);
            let (min, max, count) = (known[0], known[known.len() - 1], known.len());
            let median = (known[(count - 1) / 2] + known[count / 2]) / 2.0;
            for (row, &value) in column.iter().enumerate() {
                let value = if value.is_nan() { median } else { value };
                assert_eq!(matrix.row(row)[index], snap((value - min) / (max - min)));
            }
        }
    }
}

#[test]
fn extreme_ranges_scale() {
    let table = table(vec![vec![f64::MIN, 0.0, f64::MAX], vec![0.0, 5e-324, 1e-323]]);
    let scaled = Scaler::fit(&table).unwrap().apply(&table).unwrap();
    assert_eq!(scaled.matrix.values(), [0.0, 0.0, 0.5, 0.5, 1.0, 1.0]);
}

#[test]
fn given_bounds_keep_a_constant_column() {
    let scaler = Scaler::from_bounds([("x0".into(), 0.0, 8.0)]).unwrap();
    assert_eq!(scaler.apply(&table(vec![vec![2.0, 2.0]])).unwrap().matrix.values(), [0.25, 0.25]);
    assert!(Scaler::from_bounds([("x0".into(), 1.0, f64::NAN)]).is_err());
}

#[test]
fn damaged_scalers_and_tables_are_refused() {
    let stored = serde_json::to_value(Scaler::fit(&mixed()).unwrap()).unwrap();
    let check = |value| serde_json::from_value::<Scaler>(value).unwrap().check();
    check(stored.clone()).unwrap();
    for (place, damage) in [
        ("/columns", json!([])),
        ("/columns/0/min", json!(9)),
        ("/columns/0/fill", json!(-1)),
        ("/columns/1/name", json!("size")),
        ("/columns/1/values/0", json!("zigzag")),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(place).unwrap() = damage;
        assert!(check(damaged).is_err(), "{place}");
    }
    for second in [vec![1.0], vec![1.0, f64::INFINITY]] {
        let columns = vec![Column::numbers("a", vec![1.0, 2.0]), Column::numbers("b", second)];
        assert!(Table::new("t", columns, None).unwrap_err().to_string().contains("\"b\""));
    }
}

#[test]
fn a_stored_table_comes_back_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table");
    let table = Table { folds: Some(vec![0, 1, 2, 0, 1, 2]), ..mixed() };
    table.save(&path).unwrap();
    assert_eq!(Table::load(&path).unwrap(), table);
    let bytes = std::fs::read(&path).unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        for damaged in [&flipped[..], &bytes[..at]] {
            std::fs::write(&path, damaged).unwrap();
            assert!(Table::load(&path).unwrap_err().to_string().contains("damaged"));
        }
    }
}

#[test]
fn the_digest_follows_content_alone() {
    let mut other = Table { name: "other".into(), folds: Some(vec![0; 6]), ..mixed() };
    other.features[0].name = "length".into();
    assert_eq!(other.digest(), mixed().digest());
    assert_ne!(other.select(&[1, 0, 2, 3, 4, 5]).digest(), mixed().digest());
    other.label.as_mut().unwrap().codes[1] = Some(0);
    assert_ne!(other.digest(), mixed().digest());
}

#[test]
fn reused_rows_are_recognised() {
    let tables = [
        Table::builtin("iris").unwrap(),
        random_table(1, 40, 3, 1000),
        random_table(2, 20_000, 4, 1000),
        random_table(3, 400, 10, 2),
    ];
    for all in tables {
        let rows = all.rows();
        let part = |keep: &dyn Fn(usize) -> bool| {
            all.select(&(0..rows).rev().filter(|&row| keep(row)).collect::<Vec<_>>())
        };
        let training = part(&|row| row % 2 == 0);
        let stored = serde_json::to_string(&Fingerprint::of(&training)).unwrap();
        let fingerprint: Fingerprint = serde_json::from_str(&stored).unwrap();
        let (mut reordered, mut renamed) = (training.clone(), training.clone());
        reordered.features.reverse();
        renamed.features.iter_mut().for_each(|column| column.name.push('_'));
        for reuse in [&training, &reordered, &renamed, &all, &part(&|row| row % 6 == 0)] {
            assert!(fingerprint.is_reused_by(reuse), "{} of {rows} rows", reuse.rows());
        }
        let fresh = part(&|row| row % 2 == 1);
        assert!(!fingerprint.is_reused_by(&fresh), "{rows} rows");
        let both = fingerprint.including(&fresh);
        assert!(both.is_reused_by(&fresh) && both.is_reused_by(&training), "{rows} rows");
    }
}

#[test]
fn rows_that_coincide_by_chance_are_not_reuse() {
    for seed in 0..10 {
        for (columns, levels) in [(3, 2), (6, 2), (8, 2), (11, 2), (4, 5), (2, 30)] {
            for (old, new) in [(200, 200), (30, 3000), (3000, 30), (2000, 2000)] {
                let fingerprint = Fingerprint::of(&random_table(seed, old, columns, levels));
                let fresh = random_table(seed + 100, new, columns, levels);
                assert!(!fingerprint.is_reused_by(&fresh), "{seed} {columns} {levels} {old} {new}");
            }
        }
    }
}
