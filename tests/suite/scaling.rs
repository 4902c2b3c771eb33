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

/// The given columns.
fn narrowed(table: &Table, columns: &[usize]) -> Table {
    Table {
        features: columns.iter().map(|&at| table.features[at].clone()).collect(),
        ..table.clone()
    }
}

#[test]
fn reused_rows_are_recognised_by_some_of_their_columns() {
    let tables = [Table::builtin("wine").unwrap(), random_table(1, 6000, 40, 1000)];
    for (all, columns) in tables.iter().flat_map(|t| [(t, &[0, 6, 9, 12][..]), (t, &[12, 3])]) {
        let part = |keep: &dyn Fn(usize) -> bool| {
            all.select(&Vec::from_iter((0..all.rows()).rev().filter(|&row| keep(row))))
        };
        let training = part(&|row| row % 4 > 0);
        for seen in [&training, &narrowed(&training, columns)] {
            let stored = serde_json::to_string(&Fingerprint::of(seen)).unwrap();
            let fingerprint: Fingerprint = serde_json::from_str(&stored).unwrap();
            for reuse in [&training, all, &part(&|row| row % 4 == 1)] {
                assert!(fingerprint.is_reused_by(&narrowed(reuse, columns)), "{}", reuse.rows());
                assert!(fingerprint.is_reused_by(reuse));
            }
            assert!(!fingerprint.is_reused_by(&narrowed(&part(&|row| row % 4 == 0), columns)));
        }
    }
}

#[test]
fn a_few_discrete_columns_do_not_refuse_fresh_rows() {
    // Low values are common, and the more so the higher the power.
    let skewed = |seed: u64, rows: usize, levels: f64, power: i32| {
        let mut rng = Seed(seed).rng();
        let mut cell = |_| (levels * rng.random::<f64>().powi(power)).floor();
        table((0..8).map(|_| (0..rows).map(&mut cell).collect()).collect())
    };
    for seed in 0..10 {
        for (columns, levels) in
            [(&[0][..], 2.0), (&[0, 1], 2.0), (&[0, 1, 2], 5.0), (&[0, 1, 2, 3], 9.0)]
        {
            for (old, new, power) in [(30, 30, 2), (200, 2000, 2), (2000, 50, 2), (300, 1000, 9)] {
                let (old, new) =
                    (skewed(seed, old, levels, 2), skewed(seed + 100, new, levels, power));
                for seen in [&old, &narrowed(&old, columns)] {
                    let is_reused = Fingerprint::of(seen).is_reused_by(&narrowed(&new, columns));
                    assert!(!is_reused, "{seed} {columns:?} {} {}", old.rows(), new.rows());
                }
            }
        }
    }
}
