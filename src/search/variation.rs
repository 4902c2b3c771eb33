//! New expressions from old ones. The operators of genetic programming follow DEAP's.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::expr::{Draft, Expr, Grammar, Growth, MAX_NODES, Node, Type};
use crate::random::Rng;
use crate::stats::three_digits;

/// Ramped half-and-half: a tree of height up to 1 to 5, full or grown with equal chance.
pub(crate) fn ramped(
    grammar: &Grammar,
    max_nodes: usize,
    max_height: usize,
    rng: &mut Rng,
) -> Expr {
    let height = rng.random_range(max_height.min(1)..=max_height.min(5));
    let growth = if rng.random() { Growth::Full } else { Growth::Grow };
    let nodes = Draft::new(grammar, Type::Scalar, max_nodes, height).complete(growth, rng);
    Expr::new(nodes).expect("legal moves make a valid tree")
}

/// Typed one-point crossover: draws a type that both trees have below their roots, then a subtree of
/// that type in each. `None` if there is no such type, or the child is past the language's limits.
pub(crate) fn crossover(parent: &Expr, donor: &Expr, rng: &mut Rng) -> Option<Expr> {
    let counts = [parent, donor].map(|expr| {
        let mut counts = [0; Type::ALL.len()];
        expr.nodes()[1..].iter().for_each(|node| counts[node.result() as usize] += 1);
        counts
    });
    let shared: Vec<Type> = Type::ALL
        .into_iter()
        .filter(|&kind| counts.iter().all(|counts| counts[kind as usize] > 0))
        .collect();
    let kind = *shared.choose(rng)?;
    let mut draw_point = |expr: &Expr, count: usize| {
        (1..expr.size())
            .filter(|&point| expr.nodes()[point].result() == kind)
            .nth(rng.random_range(0..count))
    };
    let cut = draw_point(parent, counts[0][kind as usize])?;
    let graft = draw_point(donor, counts[1][kind as usize])?;
    parent.replaced(cut, donor.subtree(graft)).ok()
}

/// Replaces any subtree of a tree of the grammar with a full one of height 0 to 2.
/// `None` if the child is past the language's limits.
pub(super) fn mutate(parent: &Expr, grammar: &Grammar, rng: &mut Rng) -> Option<Expr> {
    let cut = rng.random_range(0..parent.size());
    let draft =
        Draft::new(grammar, parent.nodes()[cut].result(), MAX_NODES, rng.random_range(0..=2));
    parent.replaced(cut, &draft.complete(Growth::Full, rng)).ok()
}

/// One small change to a tree. `None` if it finds none, or the child is past the language's limits.
pub(crate) fn edited(expr: &Expr, donor: &Expr, grammar: &Grammar, rng: &mut Rng) -> Option<Expr> {
    let (symbols, nodes) = (grammar.symbols(), expr.nodes());
    let scalars = |nodes: &[Node]| -> Vec<usize> {
        (0..nodes.len()).filter(|&at| nodes[at].result() == Type::Scalar).collect()
    };
    let at = *scalars(nodes).choose(rng)?;
    let old = expr.subtree(at);
    let new = match rng.random_range(0..10) {
        0 => return crossover(expr, donor, rng),
        1 | 2 => small_scalar(grammar, rng),
        // One of its own parts takes the subtree's place.
        3 | 4 => expr.subtree(at + scalars(old)[1..].choose(rng)?).to_vec(),
        5 => match old[0] {
            Node::Number(value) => vec![Node::Number(-value)],
            root => {
                let alike = symbols.iter().filter(|node| node.signature() == root.signature());
                [&[*alike.choose(rng)?], &old[1..]].concat()
            }
        },
        // An operator goes above it.
        _ => {
            let operators = symbols.iter().filter(|n| n.arguments().contains(&Type::Scalar));
            let operator = *operators.choose(rng)?;
            let subtree = if operator.arguments().len() == 2 {
                small_scalar(grammar, rng)
            } else {
                Vec::new()
            };
            let [first, second] = if rng.random() { [old, &subtree] } else { [&subtree, old] };
            [&[operator], first, second].concat()
        }
    };
    expr.replaced(at, &new).ok()
}

fn small_scalar(grammar: &Grammar, rng: &mut Rng) -> Vec<Node> {
    let nodes = rng.random_range(1..=5u32) as usize;
    Draft::new(grammar, Type::Scalar, nodes, 3).complete(Growth::Grow, rng)
}

/// The same tree with each number changed, and rounded so that it reads well.
pub(crate) fn renumbered(expr: &Expr, mut change: impl FnMut(f64) -> f64) -> Expr {
    let nodes = expr.nodes().iter().map(|&node| match node {
        Node::Number(value) => Node::Number(three_digits(change(value).clamp(-1e300, 1e300))),
        other => other,
    });
    Expr::new(nodes.collect()).expect("only numbers changed")
}

/// A grammar that has any constant allows every number, since constants are tuned.
pub(crate) fn is_within(grammar: &Grammar, expr: &Expr) -> bool {
    let is_number = |node: &Node| matches!(node, Node::Number(_));
    let has_numbers = grammar.symbols().iter().any(is_number);
    expr.nodes()
        .iter()
        .all(|node| grammar.symbols().contains(node) || (has_numbers && is_number(node)))
}
