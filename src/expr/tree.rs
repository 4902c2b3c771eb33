//! The strongly typed tree, stored flat in prefix order.

use crate::{Result, refuse};

pub const MAX_NODES: usize = 10_000;
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar,
    /// Complement-coded, of length `2d`.
    Vector,
    /// A place in the function's coordinates; without fitted ones, the `d` scaled features.
    Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    /// `A`, the complement-coded row.
    Input,
    /// `w_j`, the category's weights.
    Weights,
    And,
    Or,
    Norm,
    Alpha,
    /// A finite literal.
    Number(f64),
    Add,
    Sub,
    Mul,
    Div,
    /// `x`, the row as a point.
    Position,
    /// `c_j`, the mean of the points that the category has won; `x` for the uncommitted node.
    Centroid,
    /// `n_j`, how many rows the category has won, over all epochs; 0 for the uncommitted node.
    Count,
    /// `sqdist(p, q)`, the sum of squared differences.
    SquaredDistance,
    /// `absdist(p, q)`, the sum of absolute differences.
    AbsoluteDistance,
    /// `sqrt(s)`, the root of the absolute value.
    Sqrt,
    /// `min(a, b)`: `a` if `a < b`, else `b`.
    Min,
    /// `max(a, b)`: `a` if `a > b`, else `b`.
    Max,
    /// `if_new(a, b)`: `a` for the uncommitted node, `b` for a category.
    IfNew,
}

impl Node {
    /// The node's own type, and those of its arguments.
    pub fn signature(self) -> (Type, &'static [Type]) {
        use Node::*;
        use Type::*;
        match self {
            Input | Weights => (Vector, &[]),
            And | Or => (Vector, &[Vector, Vector]),
            Norm => (Scalar, &[Vector]),
            Alpha | Number(_) | Count => (Scalar, &[]),
            Add | Sub | Mul | Div | Min | Max | IfNew => (Scalar, &[Scalar, Scalar]),
            Position | Centroid => (Point, &[]),
            SquaredDistance | AbsoluteDistance => (Scalar, &[Point, Point]),
            Sqrt => (Scalar, &[Scalar]),
        }
    }

    pub fn result(self) -> Type {
        self.signature().0
    }

    pub fn arguments(self) -> &'static [Type] {
        self.signature().1
    }
}

/// A choice function: a complete, well-typed scalar expression within the limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    nodes: Vec<Node>,
}

impl Expr {
    /// Checks nodes given in prefix order.
    pub fn new(nodes: Vec<Node>) -> Result<Self> {
        if nodes.len() > MAX_NODES {
            refuse!("the expression has more than {MAX_NODES} nodes");
        }
        let mut open = vec![(Type::Scalar, 1)];
        for &node in &nodes {
            let Some((_, depth)) = open.pop().filter(|&(wanted, _)| wanted == node.result()) else {
                refuse!("the expression is not well typed");
            };
            if depth > MAX_DEPTH {
                refuse!("the expression is more than {MAX_DEPTH} deep");
            }
            if matches!(node, Node::Number(value) if !value.is_finite()) {
                refuse!("a number in the expression is not finite");
            }
            open.extend(node.arguments().iter().rev().map(|&argument| (argument, depth + 1)));
        }
        if !open.is_empty() {
            refuse!("the expression is incomplete");
        }
        Ok(Self { nodes })
    }

    /// The stock function, `norm(and(A, w_j)) / (alpha + norm(w_j))`.
    pub fn weber() -> Self {
        use Node::*;
        Self { nodes: vec![Div, Norm, And, Input, Weights, Add, Alpha, Norm, Weights] }
    }

    /// The nodes in prefix order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }
}
