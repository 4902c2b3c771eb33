//! The merge rule and the stop rule: expressions over measures of groups of prototypes.

use std::fmt;

use super::{Expr, Node, Range};

/// What an expression decides, which settles the symbols that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Which node takes a row.
    Choice,
    /// Which two groups of prototypes merge next.
    Merge,
    /// At which number of groups the merging stops.
    Stop,
}

/// A scalar terminal of a rule. `docs/expressions.md` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// The share of all links that join the two groups.
    Links,
    /// The smaller group's share of all links.
    VolumeA,
    /// The larger group's.
    VolumeB,
    /// The squared distance between their means, over the table's variance.
    Distance,
    /// How alike a row's distances to its nearest prototypes are, over the whole table.
    Concentration,
    /// The number of groups.
    Groups,
    /// The largest group's share of the rows.
    Largest,
    /// The share of the variance that lies between the groups.
    Explained,
    /// The share of all links that join different groups.
    Cut,
    /// The highest share of a group's links that leave it.
    Conductance,
    /// The same with one more group.
    NextConductance,
    /// With `k` groups, the `k`th smallest eigenvalue of the graph's normalised Laplacian.
    Eigenvalue,
    /// The one after it.
    NextEigenvalue,
}

/// A value for each [`Measure`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Measures([f64; Measure::NextEigenvalue as usize + 1]);

impl Measures {
    /// These, with some set.
    pub fn with<const N: usize>(mut self, values: [(Measure, f64); N]) -> Self {
        values.into_iter().for_each(|(measure, value)| self.0[measure as usize] = value);
        self
    }

    pub fn get(&self, measure: Measure) -> f64 {
        self.0[measure as usize]
    }
}

impl Role {
    /// Whether an expression in this role may use the symbol.
    pub fn allows(self, node: Node) -> bool {
        use Measure::*;
        use Node::{Add, Div, Log, Max, Min, Mul, Number, Sqrt, Sub};
        match node {
            Number(_) | Add | Sub | Mul | Div | Sqrt | Min | Max => true,
            Log | Node::Measure(Concentration) => self != Self::Choice,
            Node::Measure(Links | VolumeA | VolumeB | Distance) => self == Self::Merge,
            Node::Measure(_) => self == Self::Stop,
            _ => self == Self::Choice,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Choice => "choice function",
            Self::Merge => "merge rule",
            Self::Stop => "stop rule",
        })
    }
}

impl Expr {
    /// A rule's value, for ranking: NaN counts as -∞, and -0 as 0.
    pub(crate) fn rank(&self, measures: &Measures) -> f64 {
        let value = next_value(&mut self.nodes().iter(), measures);
        if value.is_nan() { f64::NEG_INFINITY } else { value + 0.0 }
    }

    /// Whether a rule may divide by 0, or take its logarithm. Near there, noise would outrank all.
    pub(crate) fn has_pole(&self) -> bool {
        next_range(&mut self.nodes().iter()).is_none()
    }
}

/// The least and the greatest value of the next subtree; `None` if it may have a pole.
fn next_range(nodes: &mut std::slice::Iter<Node>) -> Option<Range> {
    let node = *nodes.next()?;
    let mut argument = || next_range(nodes);
    let without_zero = |range: Range| (!range.may_be_zero()).then_some(range);
    let ends =
        |Range { low, high, .. }, f: fn(f64) -> f64| Range::around([f(low.abs()), f(high.abs())]);
    Some(match node {
        Node::Number(value) => Range::around([value]),
        Node::Measure(measure) => Range::around(match measure {
            Measure::VolumeA | Measure::VolumeB | Measure::Largest => [1e-12, 1.0],
            Measure::Groups => [1.0, 1e12],
            Measure::Distance => [0.0, 1e12],
            Measure::Eigenvalue | Measure::NextEigenvalue => [0.0, 2.0],
            _ => [0.0, 1.0],
        }),
        Node::Log => ends(without_zero(argument()?)?, libm::log),
        Node::Sqrt => match argument()? {
            own if own.may_be_zero() => ends(own, f64::sqrt).union(Range::around([0.0])),
            own => ends(own, f64::sqrt),
        },
        Node::Div => argument()?.combine(without_zero(argument()?)?, |a, b| a / b),
        _ => argument()?.combine(argument()?, |a, b| {
            next_value(&mut [node, Node::Number(a), Node::Number(b)].iter(), &Measures::default())
        }),
    })
}

fn next_value(nodes: &mut std::slice::Iter<Node>, measures: &Measures) -> f64 {
    let node = *nodes.next().expect("the tree is complete");
    let mut argument = || next_value(nodes, measures);
    match node {
        Node::Number(value) => value,
        Node::Measure(measure) => measures.get(measure),
        Node::Sqrt => argument().abs().sqrt(),
        Node::Log => libm::log(argument().abs()),
        Node::Add | Node::Sub | Node::Mul | Node::Div | Node::Min | Node::Max => {
            match (node, argument(), argument()) {
                (Node::Add, a, b) => a + b,
                (Node::Sub, a, b) => a - b,
                (Node::Mul, a, b) => a * b,
                (Node::Div, _, 0.0) => 1.0,
                (Node::Div, a, b) => a / b,
                (Node::Min, a, b) if a < b => a,
                (Node::Max, a, b) if a > b => a,
                (_, _, b) => b,
            }
        }
        // A choice function's symbols have no value here.
        _ => f64::NAN,
    }
}
