//! The strongly typed tree, stored flat in prefix order.

use std::hash::{Hash, Hasher};
use std::mem::{Discriminant, discriminant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Measure;
use crate::{Result, refuse};

/// The most nodes in an expression.
pub const MAX_NODES: usize = 10_000;
/// The most nodes on a path from the root to a terminal, both included.
pub const MAX_DEPTH: usize = 256;

/// What a subexpression is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    /// A number.
    Scalar,
    /// Complement-coded, of length `2d`.
    Vector,
    /// A place in the function's coordinates; without fitted ones, the `d` scaled features.
    Point,
}

impl Type {
    /// Every type.
    pub const ALL: [Self; 3] = [Self::Scalar, Self::Vector, Self::Point];
}

/// A symbol. Literals are equal if their bits are, so 0 differs from -0.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// `A`, the complement-coded row.
    Input,
    /// `w_j`, the category's weights.
    Weights,
    /// `and(u, v)`, the smaller of each pair of elements.
    And,
    /// `or(u, v)`, the larger.
    Or,
    /// `norm(v)`, the sum of the elements.
    Norm,
    /// `alpha`, the choice parameter.
    Alpha,
    /// A finite literal.
    Number(f64),
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, which is 1 where `b` is 0.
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
    /// `log(s)`, the natural logarithm of the absolute value. Only rules have it.
    Log,
    /// A terminal of a merge rule or a stop rule.
    Measure(Measure),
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
            Alpha | Number(_) | Count | Measure(_) => (Scalar, &[]),
            Add | Sub | Mul | Div | Min | Max | IfNew => (Scalar, &[Scalar, Scalar]),
            Position | Centroid => (Point, &[]),
            SquaredDistance | AbsoluteDistance => (Scalar, &[Point, Point]),
            Sqrt | Log => (Scalar, &[Scalar]),
        }
    }

    /// The node's own type.
    pub fn result(self) -> Type {
        self.signature().0
    }

    /// The types of its arguments.
    pub fn arguments(self) -> &'static [Type] {
        self.signature().1
    }

    fn identity(self) -> (Discriminant<Self>, u64) {
        let which = match self {
            Self::Number(value) => value.to_bits(),
            Self::Measure(measure) => measure as u64,
            _ => 0,
        };
        (discriminant(&self), which)
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// The subtree whose root is the first of these nodes, which are in prefix order.
pub fn subtree(nodes: &[Node]) -> &[Node] {
    let (mut length, mut open) = (0, 1);
    while open > 0 {
        open = open + nodes[length].arguments().len() - 1;
        length += 1;
    }
    &nodes[..length]
}

/// The most nodes on a path down a complete tree: 1 for a terminal.
pub fn depth(nodes: &[Node]) -> usize {
    fold(nodes, |_, depths| 1 + depths.iter().max().unwrap_or(&0))
}

/// Combines each node of a complete tree with the results of its arguments, last node first.
pub fn fold<T>(nodes: &[Node], mut combine: impl FnMut(Node, &mut [T]) -> T) -> T {
    let mut results = Vec::with_capacity(16);
    for &node in nodes.iter().rev() {
        let first = results.len() - node.arguments().len();
        results[first..].reverse();
        let result = combine(node, &mut results[first..]);
        results.truncate(first);
        results.push(result);
    }
    results.pop().expect("a tree has a root")
}

/// A choice function or a rule: a complete, well-typed scalar expression within the limits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    nodes: Vec<Node>,
}

impl Expr {
    /// Checks nodes given in prefix order.
    pub fn new(nodes: Vec<Node>) -> Result<Self> {
        if nodes.len() > MAX_NODES {
            refuse!("the expression has more than {MAX_NODES} nodes");
        }
        let mut open = Vec::with_capacity(32);
        open.push((Type::Scalar, 1));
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

    /// Choice by difference, `norm(and(A, w_j)) + (1 - alpha) * (norm(A) - norm(w_j))`.
    pub fn difference() -> Self {
        use Node::*;
        let overlap = [Add, Norm, And, Input, Weights];
        let penalty = [Mul, Sub, Number(1.0), Alpha, Sub, Norm, Input, Norm, Weights];
        Self { nodes: overlap.into_iter().chain(penalty).collect() }
    }

    /// The nodes in prefix order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The most edges on a path down from the root: 0 for a terminal.
    pub fn height(&self) -> usize {
        depth(&self.nodes) - 1
    }

    /// The subtree whose root is node number `root`.
    pub fn subtree(&self, root: usize) -> &[Node] {
        subtree(&self.nodes[root..])
    }

    /// A copy with another subtree at node number `root`, if that is well typed and within the limits.
    pub fn replaced(&self, root: usize, replacement: &[Node]) -> Result<Self> {
        let end = root + self.subtree(root).len();
        Self::new([&self.nodes[..root], replacement, &self.nodes[end..]].concat())
    }
}
