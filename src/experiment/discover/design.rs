//! A candidate of the search, and the known forms that it starts from.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

use super::metric::Metric;
use super::{Discover, Problem};
use crate::art::Params;
use crate::experiment::Fixed;
use crate::expr::{Expr, Grammar, Node, Type};

/// Each takes the nearest centroid, or opens a category if none is near. The counts keep a stray
/// row's category from taking half a class, and allow for a young centroid's error.
const DISTANCE_FORMS: [&str; 7] = [
    "if_new(0.3, (5 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-5, 0 - sqdist(x, c_j))",
    "if_new(-5, sqdist(x, c_j) / (-1 - 0.5 / n_j) - 2 / sqrt(n_j))",
    "if_new(0.1, (5 - sqdist(x, c_j)) / (5 / n_j + 1))",
    "if_new(-7, -2 / sqrt(n_j) - sqdist(x, c_j))",
    "if_new(-2, 1 / sqrt(n_j) - sqrt(sqdist(x, c_j)))",
    "if_new(-6, -1 / sqrt(n_j) - absdist(x, c_j))",
];

/// Everything that the search varies.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub expr: Expr,
    pub params: Params,
    /// `None` takes the scaled features as they are.
    pub metric: Option<Metric>,
}

impl Design {
    /// The metric, if there is one and it matters.
    pub fn metric(&self) -> Option<&Metric> {
        self.metric.as_ref().filter(|_| has_type(self.expr.nodes(), Type::Point))
    }

    /// Whether the categories' weights, and so β, can affect a label.
    pub fn uses_boxes(&self) -> bool {
        self.params.rho > 0.0
            || self.params.task == crate::art::Task::Classify
            || self.expr.nodes().contains(&Node::Weights)
    }

    /// How many numbers are read to compare a row with a category.
    pub fn width(&self, features: usize, dimensions: usize) -> usize {
        usize::from(self.uses_boxes()) * features
            + usize::from(has_type(self.expr.nodes(), Type::Point)) * dimensions
    }

    /// Equal for repeats.
    pub fn key(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        let Params { rho, alpha, beta, .. } = self.params;
        let metric = self.metric().map(|m| (m.basis, [m.knee, m.tilt, m.floor].map(f64::to_bits)));
        (&self.expr, [rho, alpha, beta].map(f64::to_bits), metric).hash(&mut hasher);
        hasher.digest128()
    }
}

pub fn has_type(nodes: &[Node], wanted: Type) -> bool {
    nodes.iter().any(|node| node.result() == wanted)
}

pub fn is_number(node: &Node) -> bool {
    matches!(node, Node::Number(_))
}

/// A grammar that has any constant allows every number, since constants are tuned.
pub fn is_within(grammar: &Grammar, expr: &Expr) -> bool {
    let symbols = grammar.symbols();
    let has_numbers = symbols.iter().any(is_number);
    expr.nodes().iter().all(|node| symbols.contains(node) || (has_numbers && is_number(node)))
}

impl Discover {
    /// The user's functions, then the known forms that the grammar and the size limit allow.
    pub(super) fn first_designs(&self, problem: &Problem) -> Vec<Design> {
        let own = self.starts.iter().map(|start| match start.winner() {
            Some(winner) => {
                let brought = problem.fixed.or(Fixed::all_of(&winner.function.params));
                let params = brought.over(problem.params);
                Design { params, ..problem.design(start.expression().clone()) }
            }
            None => Design { metric: None, ..problem.design(start.expression().clone()) },
        });
        let known = (DISTANCE_FORMS.iter().map(|form| form.parse().expect("a form is valid")))
            .chain([Expr::weber(), Expr::difference()])
            .filter(|expr| expr.size() <= self.max_nodes && is_within(&self.grammar, expr));
        own.chain(known.map(|expr| problem.design(expr))).collect()
    }
}

impl Problem<'_> {
    /// A function with its own threshold starts without vigilance, and others where the stock
    /// function does well.
    pub(super) fn design(&self, expr: Expr) -> Design {
        let mut params = self.params;
        if expr.nodes().contains(&Node::IfNew) {
            let Params { rho, alpha, beta, .. } = Params::default();
            params = self.fixed.over(Params { rho, alpha, beta, ..params });
        }
        Design { expr, params, metric: Some(Metric::default()) }
    }
}
