use std::f64::consts::TAU;

use ccf_search::margins::{Hyperplane, Margins, Mdo, Profile, Svm, flip_probability};
use ccf_search::random::{Rng, Seed};
use ccf_search::table::Matrix;
use ccf_search::{Error, Halt};
use rand::RngExt;

use crate::support::{assert_close, decode, vectors};

/// Uniform rows on either side of a slanted plane, none within `gap` of it, and a share `noise`
/// of them in the wrong class.
fn slanted(rows: usize, gap: f64, noise: f64, seed: u64) -> (Matrix, Vec<bool>) {
    let mut rng = Seed(seed).rng();
    let height = |row: &[f64; 3]| row[0] - 2.0 * row[1] + 0.5 * row[2] + 0.4;
    let points: Vec<[f64; 3]> = std::iter::repeat_with(|| rng.random())
        .filter(|row| height(row).abs() > gap)
        .take(rows)
        .collect();
    let positive = points.iter().map(|row| (height(row) > 0.0) != rng.random_bool(noise)).collect();
    (Matrix::from_fn(rows, 3, |row, column| points[row][column]), positive)
}

fn column(values: &[f64]) -> Matrix {
    Matrix::from_fn(values.len(), 1, |row, _| values[row])
}

fn margins_of(rows: &Matrix, positive: &[bool]) -> Margins {
    let margins = Margins::of(rows, positive, 0.05, Seed(0), &Halt::default()).unwrap();
    let json = serde_json::to_string(&margins).unwrap();
    assert!(!json.contains("null"), "JSON writes NaN and infinity as null: {json}");
    for plane in [&margins.svm.plane, &margins.mdo.plane] {
        assert_close(plane.normal().iter().map(|weight| weight * weight).sum(), 1.0);
    }
    for distribution in [&margins.svm_margins, &margins.mdo_margins] {
        assert_eq!(distribution.histogram.iter().map(|bin| bin.rows).sum::<usize>(), rows.rows());
    }
    margins
}

fn gaussian(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}

#[test]
fn flip_probabilities_match_the_vectors() {
    for case in vectors("statistics")["projection_flip"].as_array().unwrap() {
        let actual = flip_probability(decode(&case["margin"]), decode(&case["k"]));
        assert_close(actual, decode(&case["probability"]));
    }
}

#[test]
fn random_projections_flip_rows_as_often_as_the_formula_says() {
    const TRIALS: usize = 20_000;
    let mut rng = Seed(1).rng();
    let plane = Hyperplane::new(vec![2.0, -1.0]).unwrap();
    for (value, k) in [(1.0, 1), (1.0, 6), (0.7, 15), (0.0, 4), (0.45, 40)] {
        let margin = plane.margins(&column(&[value]), &[true])[0];
        let flips = (0..TRIALS).filter(|_| {
            let coordinates = (0..k).map(|_| {
                let [first, second] = [gaussian(&mut rng), gaussian(&mut rng)];
                (2.0 * first - second) * (value * first + second)
            });
            coordinates.sum::<f64>() * margin < 0.0
        });
        let (seen, expected) = (flips.count() as f64 / TRIALS as f64, flip_probability(margin, k));
        let standard_error = (expected * (1.0 - expected) / TRIALS as f64).sqrt();
        assert!((seen - expected).abs() < 4.0 * standard_error, "{seen} is not {expected}");
    }
}

#[test]
fn the_profile_equals_the_formulas_taken_directly() {
    let values = [-1.0, -0.3, 0.0, 1e-9, 0.02, 0.1, 0.2, 0.4, 0.9, 1.0];
    let profile = Profile::of(&values.repeat(500), 0.05).unwrap();
    let flipped = |k| values.iter().map(|&margin| flip_probability(margin, k)).sum::<f64>() / 10.0;
    let vc_term = |k: usize| {
        let capacity = k as f64 + 1.0;
        ((capacity * ((10_000.0 / capacity).ln() + 1.0) + 80_f64.ln()) / 5000.0).sqrt()
    };
    for point in &profile.points {
        assert_close(point.flipped, flipped(point.k));
        assert_close(point.sum, flipped(point.k) + vc_term(point.k));
    }
    assert!(profile.points.contains(&profile.best));
    assert!((1..=4096).all(|k| flipped(k) + vc_term(k) > profile.best.sum - 1e-9));
}

#[test]
fn the_svm_finds_the_widest_margin_whichever_class_is_positive() {
    for side in [true, false] {
        let rows = column(&[0.0, 0.1, 0.2, 0.6]);
        let margins = margins_of(&rows, &[side, side, side, !side]);
        let [weight, bias] = margins.svm.plane.normal() else { panic!("one feature and a bias") };
        assert!((-bias / weight - 0.4).abs() < 0.1, "{:?}", margins.svm);
        assert_eq!(margins.svm.plane.classify(&column(&[0.25, 0.55])), [side, !side]);
    }
}

#[test]
fn separable_rows_are_separated_and_new_rows_classified() {
    for seed in 0..5 {
        let (rows, positive) = slanted(200, 0.03, 0.0, seed);
        let margins = margins_of(&rows, &positive);
        assert_eq!(margins.svm_margins.training_errors, 0);
        assert!(margins.svm_margins.smallest > 0.0);
        let (new_rows, truth) = slanted(500, 0.2, 0.0, seed + 100);
        assert_eq!(margins.svm.plane.errors(&new_rows, &truth), 0);
        // MDO gives up some rows to widen the margins of the rest, so it need not separate them.
        assert!(margins.mdo.plane.errors(&new_rows, &truth) < 50);
    }
}

#[test]
fn mdo_lowers_its_loss_to_a_local_minimum() {
    let (rows, positive) = slanted(300, 0.0, 0.05, 2);
    let Margins { svm, mdo, svm_margins, .. } = margins_of(&rows, &positive);
    let scale = svm.plane.margins(&rows, &positive).iter().map(|v| v.abs()).sum::<f64>() / 300.0;
    let loss = |plane: &Hyperplane| {
        let cost = |v: f64| if v > 0.0 { -v * v / (scale * scale) } else { -v / scale }.exp();
        plane.margins(&rows, &positive).into_iter().map(cost).sum::<f64>()
    };
    assert_close(mdo.ln_loss_before.exp(), loss(&svm.plane));
    assert_close(mdo.ln_loss_after.exp(), loss(&mdo.plane));
    assert!(loss(&mdo.plane) < loss(&svm.plane));
    for (weight, nudge) in (0..4).flat_map(|weight| [(weight, 0.01), (weight, -0.01)]) {
        let mut direction = mdo.plane.normal().to_vec();
        direction[weight] += nudge;
        assert!(loss(&Hyperplane::new(direction).unwrap()) > loss(&mdo.plane));
    }
    let wrong = svm_margins.histogram.iter().filter(|bin| bin.to <= 0.0).map(|bin| bin.rows);
    assert_eq!(wrong.sum::<usize>(), svm_margins.training_errors);
}

#[test]
fn mdo_survives_a_row_whose_cost_overflows() {
    let rows = Matrix::from_fn(2000, 1, |row, _| if row == 0 { 1.0 } else { 1e-9 });
    let positive: Vec<bool> = (0..2000).map(|row| row > 0).collect();
    let start = Hyperplane::new(vec![1.0, 0.0]).unwrap();
    let mdo = Mdo::train(&start, &rows, &positive, &Halt::default()).unwrap();
    assert!(mdo.ln_loss_before > f64::MAX.ln() && mdo.ln_loss_after < mdo.ln_loss_before);
}

#[test]
fn a_large_table_is_sampled_by_the_seed_and_keeps_its_rare_class() {
    let (rows, _) = slanted(50_000, 0.0, 0.0, 3);
    let positive: Vec<bool> = (0..50_000).map(|row| row % 10_000 == 7).collect();
    let shift = |row: usize| if positive[row] { 0.7 } else { 0.0 };
    let rows = Matrix::from_fn(50_000, 3, |row, column| 0.3 * rows.row(row)[column] + shift(row));
    let train = |seed| Svm::train(&rows, &positive, Seed(seed), &Halt::default()).unwrap();
    let svm = train(0);
    assert_eq!((svm.trained_on_rows, svm.plane.errors(&rows, &positive)), (4000, 0));
    assert_eq!(svm, train(0));
    assert_ne!(svm, train(1));
}

#[test]
fn degenerate_tables_give_sane_results() {
    let errors = |rows: &Matrix, positive| margins_of(rows, positive).svm_margins.training_errors;
    assert_eq!(errors(&column(&[0.0, 1.0]), &[true, false]), 0);
    assert_eq!(errors(&column(&[0.0, 0.0]), &[true, false]), 1);
    assert_eq!(errors(&column(&[0.5; 4]), &[true, false, true, false]), 2);
    assert_eq!(errors(&column(&[0.5; 3]), &[true, false, true]), 1);
    let corners = Matrix::from_fn(4, 2, |row, column| ((row >> column) & 1) as f64);
    assert!(errors(&corners, &[false, true, true, false]) > 0);
}

#[test]
fn one_class_a_bad_delta_and_an_interrupt_are_errors() {
    let halt = Halt::default();
    let fail = |positive: &[bool], delta| {
        Margins::of(&column(&[0.0, 1.0]), positive, delta, Seed(0), &halt).unwrap_err()
    };
    assert!(fail(&[true, true], 0.05).to_string().contains("another class with positive"));
    assert!(fail(&[true, false], 0.0).to_string().contains("delta must"));
    halt.cancel();
    assert!(matches!(fail(&[true, false], 0.05), Error::Interrupted));
}
