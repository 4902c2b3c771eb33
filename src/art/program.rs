//! Compiles a tree into straight-line scalar code.
//!
//! Every vector of the language is `A`, `w`, `A ∧ w` or `A ∨ w`, so a function needs only a few
//! numbers per category: its [`Input`]s. Constant subtrees are folded and repeated ones shared.
//! Nothing is regrouped, so the result has the bits of the tree as written.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Params, Rules};
use crate::expr::{Expr, Node};

/// What the kernel measures for a row and a category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    /// `|A ∧ w|`
    Overlap,
    /// `|w|`
    Norm,
    Count,
    SquaredDistance,
    AbsoluteDistance,
}

pub const INPUTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    /// `x / 0 = 1`
    GuardedDiv,
    Min,
    Max,
    /// Of the absolute value of its first operand.
    Sqrt,
}

impl Op {
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::GuardedDiv if b == 0.0 => 1.0,
            Self::Div | Self::GuardedDiv => a / b,
            Self::Min if a < b => a,
            Self::Max if a > b => a,
            Self::Min | Self::Max => b,
            Self::Sqrt => a.abs().sqrt(),
        }
    }
}

/// An operation on two slots. The slots are the inputs, then the constants, then each step's result.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Step {
    pub op: Op,
    pub a: u16,
    pub b: u16,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub constants: Vec<f64>,
    pub steps: Vec<Step>,
    /// The slot that holds a category's activation.
    pub result: u16,
    /// The uncommitted node's activation, which is the same for every row.
    pub uncommitted: f64,
    /// A bit for each [`Input`].
    reads: u8,
}

impl Program {
    pub fn compile(expr: &Expr, params: &Params, features: usize) -> Self {
        let mut graph = Graph::default();
        let mut operands = Operands::default();
        for &node in expr.nodes().iter().rev() {
            operands.push(node, &mut graph, params, features as f64);
        }
        let root = operands.scalar();
        let mut program = graph.emit(root.committed);
        program.uncommitted = root.uncommitted;
        program
    }

    #[inline(always)]
    pub fn reads(&self, input: Input) -> bool {
        self.reads & 1 << input as u8 != 0
    }

    #[inline(always)]
    pub fn reads_centroids(&self) -> bool {
        self.reads(Input::SquaredDistance) || self.reads(Input::AbsoluteDistance)
    }

    /// Whether an activation depends on the rows that the category has won, beyond its weights.
    #[inline(always)]
    pub fn reads_members(&self) -> bool {
        self.reads(Input::Count) || self.reads_centroids()
    }

    /// Equal for programs that compute the same activations in the same way.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        (&self.steps, self.result, self.uncommitted.to_bits()).hash(&mut hasher);
        self.constants.iter().for_each(|constant| constant.to_bits().hash(&mut hasher));
        hasher.digest128()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    Input(Input),
    /// Its bits.
    Constant(u64),
    Step(usize),
}

impl Value {
    fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }
}

/// Operations with their operands before them, each once.
#[derive(Default)]
struct Graph {
    steps: Vec<(Op, Value, Value)>,
    known: FxHashMap<(Op, Value, Value), usize>,
}

impl Graph {
    fn apply(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (zero, one) = (Value::constant(0.0), Value::constant(1.0));
        let step = match (op, a, b) {
            (_, Value::Constant(a), Value::Constant(b)) => {
                return Value::constant(op.apply(f64::from_bits(a), f64::from_bits(b)));
            }
            (Op::Mul | Op::Div | Op::GuardedDiv, _, _) if b == one => return a,
            (Op::Mul, _, _) if a == one => return b,
            (Op::Sub, _, _) if b == zero => return a,
            (Op::GuardedDiv, _, _) if b == zero => return one,
            // Inputs are finite.
            (Op::Sub, Value::Input(_), _) if a == b => return zero,
            (Op::GuardedDiv, Value::Input(_), _) if a == b => return one,
            (Op::Add | Op::Mul, _, _) => (op, a.min(b), a.max(b)),
            _ => (op, a, b),
        };
        Value::Step(*self.known.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        }))
    }

    /// The part of the graph that `root` needs, numbered from the root down, so that equal
    /// computations get equal programs.
    fn emit(&self, root: Value) -> Program {
        let mut needed = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut program = Program::default();
        self.visit(root, &mut needed, &mut numbers, &mut program);
        let first_step = INPUTS + program.constants.len();
        let slot = |value: Value| match value {
            Value::Input(input) => input as u16,
            Value::Constant(_) => (INPUTS + numbers[&value]) as u16,
            Value::Step(_) => (first_step + numbers[&value]) as u16,
        };
        program.steps =
            needed.iter().map(|&(op, a, b)| Step { op, a: slot(a), b: slot(b) }).collect();
        program.result = slot(root);
        program
    }

    fn visit(
        &self,
        value: Value,
        needed: &mut Vec<(Op, Value, Value)>,
        numbers: &mut FxHashMap<Value, usize>,
        program: &mut Program,
    ) {
        match value {
            _ if numbers.contains_key(&value) => {}
            Value::Input(input) => program.reads |= 1 << input as u8,
            Value::Constant(bits) => {
                numbers.insert(value, program.constants.len());
                program.constants.push(f64::from_bits(bits));
            }
            Value::Step(index) => {
                let step = self.steps[index];
                self.visit(step.1, needed, numbers, program);
                self.visit(step.2, needed, numbers, program);
                numbers.insert(value, needed.len());
                needed.push(step);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Scalar {
    committed: Value,
    uncommitted: f64,
    /// The published rules guard a division only where this is false for both operands.
    has_norm: bool,
}

// A vector as a truth table over `A` and `w`, in which `and` and `or` are bit operations.
const ROW: u8 = 0b1100;
const WEIGHTS: u8 = 0b1010;
const MEET: u8 = ROW & WEIGHTS;

/// The values of the subtrees read so far, from right to left.
#[derive(Default)]
struct Operands {
    scalars: Vec<Scalar>,
    vectors: Vec<u8>,
    points: Vec<Node>,
}

impl Operands {
    fn scalar(&mut self) -> Scalar {
        self.scalars.pop().expect("an `Expr` is well typed")
    }

    fn vector(&mut self) -> u8 {
        self.vectors.pop().expect("an `Expr` is well typed")
    }

    fn push(&mut self, node: Node, graph: &mut Graph, params: &Params, d: f64) {
        let leaf = |committed, uncommitted| Scalar { committed, uncommitted, has_norm: false };
        let number = |value| leaf(Value::constant(value), value);
        let scalar = match node {
            Node::Input => return self.vectors.push(ROW),
            Node::Weights => return self.vectors.push(WEIGHTS),
            Node::And | Node::Or => {
                let (a, b) = (self.vector(), self.vector());
                return self.vectors.push(if node == Node::And { a & b } else { a | b });
            }
            Node::Position | Node::Centroid => return self.points.push(node),
            Node::Alpha => number(params.alpha),
            Node::Number(value) => number(value),
            Node::Count => leaf(Value::Input(Input::Count), 0.0),
            Node::Norm => Self::norm(self.vector(), graph, d),
            Node::SquaredDistance | Node::AbsoluteDistance => {
                if self.points.pop() == self.points.pop() {
                    number(0.0)
                } else if node == Node::SquaredDistance {
                    leaf(Value::Input(Input::SquaredDistance), 0.0)
                } else {
                    leaf(Value::Input(Input::AbsoluteDistance), 0.0)
                }
            }
            Node::Measure(_) | Node::Log => unreachable!("only rules have these"),
            Node::IfNew => {
                let (a, b) = (self.scalar(), self.scalar());
                Scalar { has_norm: a.has_norm || b.has_norm, ..leaf(b.committed, a.uncommitted) }
            }
            Node::Add => self.operate(Op::Add, graph, params),
            Node::Sub => self.operate(Op::Sub, graph, params),
            Node::Mul => self.operate(Op::Mul, graph, params),
            Node::Div => self.operate(Op::GuardedDiv, graph, params),
            Node::Min => self.operate(Op::Min, graph, params),
            Node::Max => self.operate(Op::Max, graph, params),
            Node::Sqrt => self.operate(Op::Sqrt, graph, params),
        };
        self.scalars.push(scalar);
    }

    fn norm(vector: u8, graph: &mut Graph, d: f64) -> Scalar {
        let (overlap, norm) = (Value::Input(Input::Overlap), Value::Input(Input::Norm));
        let (committed, uncommitted) = match vector {
            ROW => (Value::constant(d), d),
            WEIGHTS => (norm, 2.0 * d),
            MEET => (overlap, d),
            _ => {
                let both = graph.apply(Op::Add, Value::constant(d), norm);
                (graph.apply(Op::Sub, both, overlap), 2.0 * d)
            }
        };
        Scalar { committed, uncommitted, has_norm: true }
    }

    fn operate(&mut self, op: Op, graph: &mut Graph, params: &Params) -> Scalar {
        let a = self.scalar();
        let b = if op == Op::Sqrt { a } else { self.scalar() };
        let has_norm = a.has_norm || b.has_norm;
        let unguarded = op == Op::GuardedDiv && has_norm && params.rules == Rules::Published;
        let op = if unguarded { Op::Div } else { op };
        Scalar {
            committed: graph.apply(op, a.committed, b.committed),
            uncommitted: op.apply(a.uncommitted, b.uncommitted),
            has_norm,
        }
    }
}
