use ccf_search::stats::{Spread, corrected_paired, holm, student, welch};

use crate::support::{assert_close, decode, vectors};

#[test]
fn t_tests_match_the_vectors() {
    for case in vectors("statistics")["t_tests"].as_array().unwrap() {
        let (a, b): (Vec<f64>, Vec<f64>) = (decode(&case["a"]), decode(&case["b"]));
        let mut tests = vec![("welch", welch(&a, &b)), ("student", student(&a, &b))];
        if !case["paired"].is_null() {
            tests.push(("paired", corrected_paired(&a, &b, 1.0 / 9.0)));
        }
        for (name, test) in tests {
            for (field, actual) in [("t", test.t), ("df", test.df), ("p", Some(test.p))] {
                match case[name][field].as_f64() {
                    Some(expected) => assert_close(actual.unwrap(), expected),
                    None => assert_eq!(actual, None),
                }
            }
            let [low, high] = test.interval;
            assert_eq!(low <= 0.0 && 0.0 <= high, test.p > 0.05, "{test:?}");
        }
    }
}

#[test]
fn the_interval_matches_the_closed_form_for_one_degree_of_freedom() {
    let reach = (0.475 * std::f64::consts::PI).tan();
    let [low, high] = welch(&[1.0, 3.0], &[0.0, 0.0]).interval;
    assert_close(low, 2.0 - reach);
    assert_close(high, 2.0 + reach);
}

#[test]
fn equal_values_have_no_variance_whatever_their_sum_rounds_to() {
    assert_eq!(Spread::of(&[0.1; 3]), Spread { mean: 0.1, sd: 0.0 });
    assert_eq!(Spread::of(&[0.7]), Spread { mean: 0.7, sd: 0.0 });
    assert_eq!(Spread::of(&[1.0, 2.0, 3.0]), Spread { mean: 2.0, sd: 1.0 });
    assert_eq!(welch(&[0.1; 3], &[0.1; 10]).p, 1.0);
}

#[test]
fn a_vanishing_variance_gives_numbers() {
    let test = welch(&[0.0, 1e-160], &[1.0, 1.0]);
    assert_eq!(test.df, Some(1.0));
    assert!(test.p < 1e-150);
}

#[test]
fn holm_matches_the_vectors() {
    for case in vectors("statistics")["holm"].as_array().unwrap() {
        let expected: Vec<f64> = decode(&case["adjusted"]);
        let adjusted = holm(&decode::<Vec<f64>>(&case["p"]));
        assert_eq!(adjusted.len(), expected.len());
        adjusted.into_iter().zip(expected).for_each(|(a, e)| assert_close(a, e));
    }
}
