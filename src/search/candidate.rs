//! The one kind of individual that all searches share.

use super::Projection;
use crate::art::{Params, Task};
use crate::expr::{Expr, Node, Type};

/// All that a search can vary.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The choice function.
    pub expr: Expr,
    /// The network's parameters.
    pub params: Params,
    /// The positions among the table's features of the columns that make up `A`, rising. Empty
    /// where the search leaves them alone.
    pub columns: Vec<u32>,
    /// How its coordinates are fitted. Without them, points are the scaled features.
    pub projection: Option<Projection>,
}

/// A candidate that has been measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Scored {
    /// What was measured.
    pub candidate: Candidate,
    /// Higher is better.
    pub fitness: f64,
    /// The fitness less what the search charges for columns and nodes. Candidates are ranked by it.
    pub merit: f64,
}

impl Candidate {
    /// On every column, and with no coordinates.
    pub fn new(expr: Expr, params: Params) -> Self {
        Self { expr, params, columns: Vec::new(), projection: None }
    }

    /// The same with another expression.
    pub(crate) fn with(&self, expr: Expr) -> Self {
        Self { expr, columns: self.columns.clone(), ..*self }
    }

    /// The projection, if there is one and the expression has points.
    pub(crate) fn used_projection(&self) -> Option<Projection> {
        self.projection.filter(|_| has_points(self.expr.nodes()))
    }

    /// Whether the categories' weights, and so β, can affect a label.
    pub(crate) fn uses_boxes(&self) -> bool {
        self.params.rho > 0.0
            || self.params.task == Task::Classify
            || self.expr.nodes().contains(&Node::Weights)
    }
}

/// Whether any of these symbols takes a point.
pub(crate) fn has_points(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.arguments().contains(&Type::Point))
}
