//! The operators of genetic programming, which follow DEAP's.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::expr::{Draft, Expr, Grammar, Growth, MAX_NODES, Type};
use crate::random::Rng;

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
