use ccf_search::stats::Hypotheses::{Dnf, Finite, Monomial, TightestBox, Vc};
use ccf_search::stats::Learner::{Any, Consistent};
use ccf_search::stats::{SampleBound, bound_samples, bound_test};

use crate::support::{assert_close, decode, flagged, vectors};

fn bound_for(flags: &str) -> SampleBound {
    let value = |flag| flags.split(' ').skip_while(|&word| word != flag).nth(1);
    let count = |flag| value(flag).map(|text| text.parse::<u64>().unwrap());
    let number = |flag| value(flag).unwrap().parse::<f64>().unwrap();
    let hypotheses =
        match (count("--variables"), count("--literals"), count("--vc"), count("--box")) {
            (Some(variables), Some(literals), ..) => {
                Dnf { variables, literals, clauses: count("--clauses") }
            }
            (Some(variables), ..) => Monomial { variables },
            (_, _, Some(dimension), _) => Vc { dimension },
            (.., Some(dimensions)) => TightestBox { dimensions },
            _ => Finite { ln_size: number("--ln-hypotheses") },
        };
    let learner = if flags.contains("--inconsistent") { Any } else { Consistent };
    bound_samples(hypotheses, learner, number("--epsilon"), number("--delta")).unwrap()
}

fn limit(errors: u64, rows: u64, delta: f64) -> f64 {
    bound_test(errors, rows, delta, None).unwrap().error_at_most
}

#[test]
fn sample_bounds_match_the_vectors() {
    for case in vectors("statistics")["bound_samples"].as_array().unwrap() {
        let bound = bound_for(case["flags"].as_str().unwrap());
        assert_eq!(serde_json::to_value(&bound).unwrap()["samples"], case["samples"]);
        assert_eq!(bound.too_large, decode::<f64>(&case["samples"]) > 1e12);
        assert_eq!(bound.meaning.contains("too many"), bound.too_large);
        assert!(bound.meaning.contains("assumes") && bound.meaning.contains("ARTMAP"));
    }
}

#[test]
fn astronomical_bounds_are_given_as_logarithms() {
    let dnf = bound_for("--variables 500 --literals 400 --epsilon 0.1 --delta 0.1");
    assert_eq!((dnf.samples, dnf.too_large), (None, true));
    assert_close(dnf.log10_samples, 1201.0 + 2_f64.ln().log10());
    assert!(dnf.meaning.contains("10^1200.8"), "{}", dnf.meaning);

    let exacting = bound_for("--ln-hypotheses 2e300 --inconsistent --epsilon 1e-300 --delta 0.1");
    assert_close(exacting.log10_samples, 900.0);

    let most = u64::MAX;
    for hypotheses in [
        Finite { ln_size: f64::MAX },
        Dnf { variables: most, literals: most, clauses: None },
        Dnf { variables: most, literals: most, clauses: Some(most) },
        Vc { dimension: most },
        TightestBox { dimensions: most },
    ] {
        let bound = bound_samples(hypotheses, Consistent, 5e-324, 5e-324).unwrap();
        assert!(bound.too_large && bound.log10_samples.is_finite(), "{bound:?}");
    }
}

#[test]
fn bad_inputs_name_their_flag() {
    let fine = Monomial { variables: 3 };
    let samples = |hypotheses, learner, epsilon, delta| {
        bound_samples(hypotheses, learner, epsilon, delta).unwrap_err()
    };
    let dnf = |literals, clauses| Dnf { variables: 3, literals, clauses };
    for (flag, error) in [
        ("--epsilon", samples(fine, Consistent, 0.0, 0.1)),
        ("--epsilon", samples(fine, Consistent, f64::NAN, 0.1)),
        ("--delta", samples(fine, Consistent, 0.1, 1.0)),
        ("--variables", samples(Monomial { variables: 0 }, Consistent, 0.1, 0.1)),
        ("--literals", samples(dnf(0, None), Consistent, 0.1, 0.1)),
        ("--clauses", samples(dnf(1, Some(0)), Consistent, 0.1, 0.1)),
        ("--ln-hypotheses", samples(Finite { ln_size: -1.0 }, Consistent, 0.1, 0.1)),
        ("--vc", samples(Vc { dimension: 0 }, Consistent, 0.1, 0.1)),
        ("--box", samples(TightestBox { dimensions: 0 }, Consistent, 0.1, 0.1)),
        ("--inconsistent", samples(Vc { dimension: 2 }, Any, 0.1, 0.1)),
        ("--rows", bound_test(0, 0, 0.1, None).unwrap_err()),
        ("--errors", bound_test(3, 2, 0.1, None).unwrap_err()),
        ("--delta", bound_test(1, 2, -0.1, None).unwrap_err()),
    ] {
        assert!(flagged(&error.into()).starts_with(flag), "{flag}");
    }
}

#[test]
fn test_bounds_match_the_vectors() {
    for case in vectors("statistics")["bound_test"].as_array().unwrap() {
        let actual = limit(decode(&case["errors"]), decode(&case["rows"]), decode(&case["delta"]));
        assert_close(actual, decode(&case["error_at_most"]));
    }
}

#[test]
fn test_bounds_match_the_closed_forms_at_any_size() {
    for rows in [1, 2, 1000, 10_000] {
        for delta in [1e-300, 1e-12, 0.05, 0.5, 0.9] {
            let n = rows as f64;
            assert_close(limit(0, rows, delta), -(delta.ln() / n).exp_m1());
            assert_close(limit(rows - 1, rows, delta), ((-delta).ln_1p() / n).exp());
        }
    }
}

#[test]
fn test_bounds_approach_the_normal_limit() {
    let rows = 1_000_000_000;
    let normal = 0.1 + 1.644_853_626_951_472_2 * (0.09 / rows as f64).sqrt();
    assert!((limit(rows / 10, rows, 0.05) - normal).abs() < 1e-8);
    assert!(bound_test(0, rows + 1, 0.05, None).unwrap_err().to_string().contains("rows must"));
}

#[test]
fn test_bounds_on_many_rows_are_those_of_scipy() {
    // From `scipy.stats.beta.isf(delta, errors + 1, rows - errors)`.
    for (errors, rows, delta, expected) in [
        (20_000_000, 40_000_000, 0.05, 0.5001300495939567),
        (500_000_000, 1_000_000_000, 0.05, 0.5000260079193697),
        (300_000, 1_000_000, 1e-12, 0.30323073422948804),
        (3, 1_000_000, 0.05, 7.75363809884006e-06),
        (999_999_990, 1_000_000_000, 0.05, 0.9999999945745943),
        (20_000_000, 40_000_000, 0.9, 0.49989869695452077),
        (0, 1_000_000_000, 0.999, 1.0005003335830339e-12),
    ] {
        assert_close(limit(errors, rows, delta), expected);
    }
}

#[test]
fn a_limit_no_better_than_guessing_is_uninformative() {
    for (errors, commonest, uninformative) in
        [(3, Some(25), false), (3, Some(45), true), (3, None, false), (22, None, true)]
    {
        let bound = bound_test(errors, 50, 0.05, commonest).unwrap();
        assert_eq!(bound.uninformative, uninformative);
        assert_eq!(bound.meaning.contains("uninformative"), uninformative);
    }
}

#[test]
fn the_sentence_rounds_the_limit_up() {
    assert!(bound_test(0, 100, 0.05, None).unwrap().meaning.contains("at most 0.02952,"));
}
