use std::collections::HashMap;

use ccf_search::expr::{Draft, Expr, Grammar, Growth, MAX_DEPTH, MAX_NODES, Node, Type};
use ccf_search::random::{Rng, Seed};
use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

pub fn grammar_of(symbols: &[&str]) -> Grammar {
    Grammar::from_toml(format!("symbols = {symbols:?}").as_bytes()).unwrap()
}

pub fn random_expr(grammar: &Grammar, max_nodes: usize, rng: &mut Rng) -> Expr {
    Expr::new(
        Draft::new(grammar, Type::Scalar, max_nodes, MAX_DEPTH - 1).complete(Growth::Uniform, rng),
    )
    .unwrap()
}

/// Inserts, deletes or overwrites a few characters.
fn damaged(text: &str, rng: &mut Rng) -> String {
    let noise: Vec<char> = "()|,+-−*/∧∨α.e019 \n\0\"'[]=#Ax💥".chars().collect();
    let mut text: Vec<char> = text.chars().collect();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=text.len());
        let end = text.len().min(start + rng.random_range(0..3));
        let inserted = rng.random_range(0..3);
        text.splice(start..end, noise.sample(rng, inserted).copied());
    }
    text.into_iter().collect()
}

#[test]
fn grammars_load_by_name_or_path_and_survive_json() {
    assert_eq!(Grammar::load("paper").unwrap().symbols().len(), 10);
    let extended = Grammar::load("extended").unwrap();
    assert_eq!(extended.symbols().len(), 24);
    assert_eq!(
        Grammar::load(concat!(env!("CARGO_MANIFEST_DIR"), "/grammar/extended.toml")).unwrap(),
        extended
    );
    assert_eq!(serde_json::from_value::<Grammar>(json!(extended)).unwrap(), extended);
    assert!(
        Grammar::load("papre").unwrap_err().to_string().contains("paper, extended or a TOML file")
    );
}

#[test]
fn bad_grammars_are_refused_with_the_cause() {
    for (toml, cause) in [
        ("", "missing field `symbols`"),
        ("symbols = ['alpha']\nconstant = [1]", "line 2: unknown field `constant`"),
        ("symbols = ['alpha', 'sin']", "unknown symbol \"sin\""),
        ("symbols = ['alpha', '+', 'add']", "`+` is listed twice"),
        ("symbols = []\nconstants = [nan]", "finite"),
        ("symbols = ['A', 'and', '+', 'sqdist']", "cannot make a scalar"),
        (&format!("symbols = []\nconstants = {:?}", Vec::from_iter(0..1001)), "the limit is 1000"),
        (&format!("symbols = {}", "[".repeat(100_000)), "line 1"),
    ] {
        let message = Grammar::from_toml(toml.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let distances = grammar_of(&["x", "c_j", "sqdist", "+"]);
    distances.check(3).unwrap();
    for max_nodes in [0, 2, MAX_NODES + 1] {
        assert!(distances.check(max_nodes).unwrap_err().to_string().contains("max_nodes"));
    }
}

#[test]
fn trees_of_any_grammar_are_well_typed_and_within_their_limits() {
    let rng = &mut Seed(1).rng();
    let names: Vec<String> =
        serde_json::from_value(json!(Grammar::extended())["symbols"].take()).unwrap();
    let mut trees = 0;
    for _ in 0..3000 {
        let chosen: Vec<_> = names.iter().filter(|_| rng.random_bool(0.4)).collect();
        let Ok(grammar) = serde_json::from_value::<Grammar>(json!({"symbols": chosen})) else {
            continue;
        };
        let max_nodes = *[1, 2, 3, 4, 5, 9, 40, 1000].choose(rng).unwrap();
        let max_height =
            grammar.least_height().max(*[0, 1, 2, 5, MAX_DEPTH - 1].choose(rng).unwrap());
        for growth in [Growth::Uniform, Growth::Grow, Growth::Full] {
            let nodes =
                Draft::new(&grammar, Type::Scalar, max_nodes, max_height).complete(growth, rng);
            let expr = Expr::new(nodes).unwrap();
            assert_eq!(expr.size() <= max_nodes, grammar.check(max_nodes).is_ok());
            assert!(expr.height() <= max_height);
            assert!(expr.nodes().iter().all(|node| grammar.symbols().contains(node)));
            trees += 1;
        }
    }
    assert!(trees > 5000);
}

#[test]
fn a_playout_is_uniform_over_the_legal_moves() {
    let (paper, rng) = (Grammar::paper(), &mut Seed(2).rng());
    assert_eq!(Draft::new(&paper, Type::Scalar, 2, 9).legal_moves(), [Node::Alpha, Node::Norm]);
    let mut roots = HashMap::new();
    for _ in 0..6000 {
        *roots.entry(random_expr(&paper, 3, rng).nodes()[0]).or_insert(0) += 1;
    }
    assert!(
        roots.len() == 6 && roots.values().all(|count| (900..1100).contains(count)),
        "{roots:?}"
    );
}

#[test]
fn printing_then_parsing_is_the_identity() {
    let rng = &mut Seed(3).rng();
    for round in 0..500 {
        let constants: Vec<f64> =
            (0..3).map(|_| f64::from_bits(rng.random())).filter(|v| v.is_finite()).collect();
        let mut file = json!(Grammar::extended());
        file["constants"] = json!(constants);
        for grammar in [Grammar::paper(), serde_json::from_value(file).unwrap()] {
            let expr = random_expr(&grammar, if round % 50 == 0 { MAX_NODES } else { 60 }, rng);
            assert_eq!(expr.to_string().parse::<Expr>().unwrap(), expr);
        }
    }
}

#[test]
fn damaged_text_is_refused_or_read_as_something_valid() {
    let (extended, rng) = (Grammar::extended(), &mut Seed(4).rng());
    for _ in 0..5000 {
        match damaged(&random_expr(&extended, 15, rng).to_string(), rng).parse::<Expr>() {
            Ok(expr) => assert_eq!(expr.to_string().parse::<Expr>().unwrap(), expr),
            Err(error) => assert!(error.to_string().ends_with('^'), "{error}"),
        }
        let toml =
            damaged("symbols = ['A', 'norm', '+', \"x\", 'sqdist']\nconstants = [1, 2.5e3]", rng);
        match Grammar::from_toml(toml.as_bytes()) {
            Ok(grammar) => assert!(random_expr(&grammar, 9, rng).size() <= 9),
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{error}"),
        }
    }
}
