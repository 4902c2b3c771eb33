use ccf_search::expr::{Expr, MAX_DEPTH, MAX_NODES, Node};
use serde_json::{Value, json};

fn parse(text: &str) -> Expr {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    text.parse::<Expr>().unwrap_err().to_string()
}

/// A balanced sum of `terms` ones.
fn sum(terms: usize) -> String {
    if terms == 1 {
        "1".into()
    } else {
        format!("({} + {})", sum(terms / 2), sum(terms - terms / 2))
    }
}

#[test]
fn the_three_notations_give_one_tree() {
    for text in [
        "weber",
        "norm(and(A, w_j)) / (alpha + norm(w_j))",
        " |A ∧ w_j| ÷ (α + |w_j|)\n",
        "protected_div(max_norm(fuzzy_and(A, w_j)), add(alpha, max_norm(w_j)))",
    ] {
        assert_eq!(parse(text), Expr::weber());
    }
    assert_eq!(parse("difference"), parse("|A∧w_j| + (1−α) × (|A| − |w_j|)"));
    assert_eq!(parse("|A ∨ w_j ∧ A ∨ w_j|").to_string(), "norm(or(or(A, and(w_j, A)), w_j))");
}

#[test]
fn prints_the_fewest_brackets_that_keep_the_tree() {
    for (text, printed) in [
        ("((1 - 2) - 3)", "1 - 2 - 3"),
        ("1 + (2 + 3)", "1 + (2 + 3)"),
        ("(1 * 2) + (3 / 4)", "1 * 2 + 3 / 4"),
        ("(1 + 2) * (3 * 4)", "(1 + 2) * (3 * 4)"),
        ("1-2--3*(−4)", "1 - 2 - -3 * -4"),
        ("if_new((.5), sqrt((1E-7 + sqdist(x,c_j))))", "if_new(0.5, sqrt(1e-7 + sqdist(x, c_j)))"),
    ] {
        assert_eq!(parse(text).to_string(), printed);
    }
}

#[test]
fn literals_keep_their_bits() {
    for value in [0.0, -0.0, 0.1 + 0.2, -5e-324, f64::MAX, f64::MIN_POSITIVE, 1e15, 123456.789] {
        let expr = Expr::new(vec![Node::Number(value)]).unwrap();
        assert_eq!(parse(&expr.to_string()), expr);
    }
    assert_ne!(parse("0"), parse("-0"));
}

#[test]
fn errors_point_at_the_place_and_say_what_was_expected() {
    for (text, column, expected) in [
        ("", 0, "expected a number"),
        ("alpha +", 7, "expected a number"),
        ("α + |w_j", 8, "closing `|`"),
        ("norm(A, A)", 6, "closing `)`"),
        ("norm(and(A))", 10, "second argument"),
        ("norm A", 5, "`(` after `norm`"),
        ("alpha alpha", 6, "an operator"),
        ("1 + beta", 4, "unknown name"),
        ("-alpha", 0, "straight after this minus"),
        ("-inf", 0, "straight after this minus"),
        ("1e999", 0, "a number between"),
        ("α × w_j", 4, "a scalar for `*`, found a vector"),
        ("norm(alpha)", 5, "a vector for `norm`, found a scalar"),
        ("sqdist(x, A)", 10, "a point for `sqdist`"),
        ("and(A, w_j)", 0, "a scalar as the whole function"),
    ] {
        let message = refusal(text);
        assert!(message.contains(expected), "{message}");
        assert!(message.ends_with(&format!("\n  {text}\n  {}^", " ".repeat(column))), "{message}");
    }
}

#[test]
fn an_error_in_a_long_line_shows_a_short_harmless_excerpt() {
    let message = refusal(&format!("{} +\n?\u{1b}[2J {}", sum(2000), sum(2000)));
    let [_, excerpt, caret] = message.lines().collect::<Vec<_>>()[..] else { panic!("{message}") };
    assert!(excerpt.len() < 120 && !excerpt.contains('\u{1b}'));
    assert_eq!(excerpt.find('?'), caret.find('^'));
}

#[test]
fn the_limits_are_exact_and_nothing_overflows_the_stack() {
    assert_eq!(parse(&format!("sqrt({})", sum(MAX_NODES / 2))).size(), MAX_NODES);
    assert!(refusal(&sum(MAX_NODES / 2 + 1)).contains("10000 nodes"));
    for (open, close) in [("sqrt(", ")"), ("1 - (", ")"), ("(1 - (", "))"), ("", " + 1")] {
        let nested =
            |depth: usize| format!("{}1{}", open.repeat(depth - 1), close.repeat(depth - 1));
        let deepest = parse(&nested(MAX_DEPTH));
        assert_eq!(parse(&deepest.to_string()), deepest);
        assert!(refusal(&nested(MAX_DEPTH + 1)).contains("depth of 256"));
    }
    for open in ["(", "|", "add(", "A ∨ A ∧ 1 + 1 * sqrt("] {
        assert!(refusal(&open.repeat(100_000)).contains("depth of 256"));
    }
}

#[test]
fn json_holds_the_text_and_a_flat_tree() {
    let expr = parse("|A| - 0.5");
    assert_eq!(json!(expr), "norm(A) - 0.5");
    assert_eq!(serde_json::from_value::<Expr>(json!(expr)).unwrap(), expr);
    let tree = json!([
        {"op": "-", "type": "scalar", "args": [1, 3]},
        {"op": "norm", "type": "scalar", "args": [2]},
        {"op": "A", "type": "vector", "args": []},
        {"op": "number", "type": "scalar", "value": 0.5, "args": []},
    ]);
    assert_eq!(json!(expr.tree()), tree);

    let deepest = parse(&format!("1{}", " + 1".repeat(MAX_DEPTH - 1))).tree();
    assert_eq!(serde_json::from_str::<Value>(&json!(deepest).to_string()).unwrap(), json!(deepest));
}
