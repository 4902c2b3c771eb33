use ccf_search::art::{Category, Rules};
use ccf_search::expr::{Expr, Grammar, MAX_DEPTH, MAX_NODES};
use ccf_search::random::{Rng, Seed};
use ccf_search::table::snap;
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::grammar::random_expr;
use crate::naive::{Scene, activation};

fn simplified(text: &str, ieee_division: bool) -> String {
    text.parse::<Expr>().unwrap().simplified(ieee_division).to_string()
}

#[test]
fn dead_wood_is_removed() {
    for (text, expected) in [
        ("|A ∧ A| / |w_j ∧ (A ∨ w_j)|", "norm(A) / norm(w_j)"),
        ("|(w_j ∧ A) ∨ (A ∧ w_j)|", "norm(and(A, w_j))"),
        ("|w_j| * (α / α) + (|A| - |A|) * |w_j|", "norm(w_j)"),
        ("|w_j| / (α - α)", "1"),
        ("α + (α - α - |w_j|)", "alpha - norm(w_j)"),
        ("|w_j| + |w_j|", "2 * norm(w_j)"),
        ("|A| - (|A| - |w_j|)", "norm(w_j)"),
        ("(1 + 2) * sqrt(-16) * α", "12 * alpha"),
        ("min(|A ∧ w_j|, |w_j|) + max(sqdist(x, x), α)", "norm(and(A, w_j)) + alpha"),
        ("if_new(if_new(α, 1), if_new(2, absdist(c_j, x)))", "if_new(alpha, absdist(x, c_j))"),
        ("if_new(n_j + sqdist(x, c_j) + |A ∧ w_j|, α)", "if_new(norm(A), alpha)"),
        ("if_new(0, n_j) + min(α * α, α * α)", "n_j + alpha * alpha"),
    ] {
        assert_eq!(simplified(text, false), expected);
    }
}

#[test]
fn what_is_only_true_of_real_numbers_is_left_alone() {
    for text in [
        "alpha * alpha - alpha * alpha",
        "0 * (1 - alpha)",
        "0 / norm(w_j)",
        "alpha + 1 - 1",
        "1e308 * 10",
    ] {
        assert_eq!(simplified(text, false), text);
    }
    assert_eq!(Expr::weber().simplified(true), Expr::weber());
    assert_eq!(Expr::difference().simplified(true), Expr::difference());
}

#[test]
fn a_norm_stays_only_where_it_decides_a_guard() {
    assert_eq!(simplified("α / (|A| - |A ∧ A|)", true), "alpha / (norm(A) - norm(A))");
    assert_eq!(simplified("|w_j| / |w_j|", true), "norm(w_j) / norm(w_j)");
    assert_eq!(simplified("|w_j| / (|A| - |A|)", true), "norm(w_j) / 0");
    assert_eq!(simplified("(|A| / |A|) / α", true), "1 / alpha");
}

/// Compares the bits on scenes that are rich in zeros, ties and extremes.
fn assert_same_activations(expr: &Expr, rules: Rules, rng: &mut Rng) -> usize {
    let simple = expr.simplified(rules == Rules::Published);
    assert!(simple.size() <= expr.size(), "{expr} grew into {simple}");
    for _ in 0..if simple == *expr { 0 } else { 12 } {
        let (d, uncommitted, is_coarse) =
            (rng.random_range(1..=2), rng.random_bool(0.3), rng.random_bool(0.6));
        let mut units = |count| -> Vec<f64> {
            (0..count)
                .map(|_| if is_coarse { rng.random_range(0..2).into() } else { snap(rng.random()) })
                .collect()
        };
        let (point, weights, centroid) = (units(d), units(2 * d), units(d));
        let input: Vec<f64> = point.iter().copied().chain(point.iter().map(|x| 1.0 - x)).collect();
        let category = if uncommitted {
            Category { weights: vec![1.0; 2 * d], wins: 0, centroid: point.clone(), class: 0 }
        } else {
            Category { weights, wins: rng.random_range(1..3), centroid, class: 0 }
        };
        let alpha = *[5e-324, 1e-200, 0.001, 0.3, 1.0, 2.0, 1e200, f64::MAX].choose(rng).unwrap();
        let scene =
            Scene { input: &input, point: &point, category: &category, uncommitted, alpha, rules };
        let (before, after) = (activation(expr, &scene), activation(&simple, &scene));
        let is_same = before.to_bits() == after.to_bits() || (before.is_nan() && after.is_nan());
        assert!(
            is_same,
            "{rules:?}, alpha {alpha:e}: {expr} gives {before:e}, but {simple} gives {after:e}"
        );
    }
    expr.size() - simple.size()
}

#[test]
fn activations_keep_their_bits() {
    let rng = &mut Seed(1).rng();
    let names: Vec<String> =
        serde_json::from_value(json!(Grammar::extended())["symbols"].take()).unwrap();
    let mut removed = 0;
    for _ in 0..1000 {
        // Few symbols make repeated subtrees likely, and most rewrites need those.
        let share = rng.random_range(0.3..1.0);
        let symbols: Vec<_> = names.iter().filter(|_| rng.random_bool(share)).collect();
        let constants: Vec<_> =
            [0.0, -0.0, 1.0, -1.0, 0.1, 5e-324, -1e308].sample(rng, 2).collect();
        let grammar =
            serde_json::from_value(json!({"symbols": symbols, "constants": constants})).unwrap();
        for max_nodes in [5, 7, 9, 12, 20, 60] {
            let expr = random_expr(&grammar, max_nodes, rng);
            removed += assert_same_activations(&expr, Rules::Standard, rng);
            removed += assert_same_activations(&expr, Rules::Published, rng);
        }
    }
    assert!(removed > 10_000);
}

#[test]
fn the_largest_and_deepest_trees_simplify() {
    let rng = &mut Seed(2).rng();
    for grammar in [Grammar::paper(), Grammar::extended()] {
        let largest =
            (0..20).map(|_| random_expr(&grammar, MAX_NODES, rng)).max_by_key(Expr::size).unwrap();
        assert!(assert_same_activations(&largest, Rules::Published, rng) > 0);
    }
    let nest = format!("{}n_j{}", "if_new(0, ".repeat(MAX_DEPTH - 1), ")".repeat(MAX_DEPTH - 1));
    assert_eq!(simplified(&nest, false), "n_j");
}
