//! How symbols are spelled, in all three notations.

use std::fmt;

use super::Measure::*;
use super::Node::{self, *};
use super::{Role, Type};

/// Every symbol but the literals: the printed spelling first, then the papers' and DEAP's.
const SPELLINGS: [(Node, &[&str]); 33] = [
    (Input, &["A"]),
    (Weights, &["w_j"]),
    (And, &["and", "∧", "fuzzy_and"]),
    (Or, &["or", "∨", "fuzzy_or"]),
    (Norm, &["norm", "max_norm"]),
    (Alpha, &["alpha", "α"]),
    (Add, &["+", "add"]),
    (Sub, &["-", "−", "sub"]),
    (Mul, &["*", "×", "mul"]),
    (Div, &["/", "÷", "protected_div"]),
    (Position, &["x"]),
    (Centroid, &["c_j"]),
    (Count, &["n_j"]),
    (SquaredDistance, &["sqdist"]),
    (AbsoluteDistance, &["absdist"]),
    (Sqrt, &["sqrt"]),
    (Min, &["min"]),
    (Max, &["max"]),
    (IfNew, &["if_new"]),
    (Log, &["log"]),
    (Measure(Links), &["links"]),
    (Measure(VolumeA), &["volume_a"]),
    (Measure(VolumeB), &["volume_b"]),
    (Measure(Distance), &["distance"]),
    (Measure(Concentration), &["concentration"]),
    (Measure(Groups), &["k"]),
    (Measure(Largest), &["largest"]),
    (Measure(Explained), &["explained"]),
    (Measure(Cut), &["cut"]),
    (Measure(Conductance), &["conductance"]),
    (Measure(NextConductance), &["next_conductance"]),
    (Measure(Eigenvalue), &["eigenvalue"]),
    (Measure(NextEigenvalue), &["next_eigenvalue"]),
];

impl Role {
    /// The symbols that it allows, apart from the literals.
    pub(super) fn symbols(self) -> impl Iterator<Item = Node> {
        SPELLINGS.into_iter().map(|(node, _)| node).filter(move |&node| self.allows(node))
    }
}

impl Node {
    /// The symbol with this name or sign, in any notation.
    pub(super) fn spelled(word: &str) -> Option<Self> {
        SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&word)).map(|&(node, _)| node)
    }

    /// How tightly the symbol binds, if it is printed between its arguments.
    pub fn precedence(self) -> Option<u8> {
        match self {
            Add | Sub => Some(3),
            Mul | Div => Some(4),
            _ => None,
        }
    }

    /// Whether `argument` needs brackets as this node's argument number `position`.
    pub fn brackets(self, position: usize, argument: Node) -> bool {
        match (self.precedence(), argument.precedence()) {
            (Some(outer), Some(inner)) => inner < outer || (inner == outer && position > 0),
            _ => false,
        }
    }
}

/// The name or sign; for a literal, the fewest digits that read back as the same bits.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Number(value) if value == 0.0 || (1e-4..1e15).contains(&value.abs()) => {
                write!(f, "{value}")
            }
            Number(value) => write!(f, "{value:e}"),
            node => {
                let (_, spellings) = SPELLINGS
                    .iter()
                    .find(|entry| entry.0 == node)
                    .expect("every symbol has a name");
                f.write_str(spellings[0])
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Type::Scalar => "scalar",
            Type::Vector => "vector",
            Type::Point => "point",
        })
    }
}
