//! The language of choice functions, and of the rules that merge prototypes.

mod draft;
mod grammar;
mod json;
mod notation;
mod parse;
mod pointer;
mod print;
mod rule;
mod simplify;
mod tree;

pub use draft::{Draft, Growth};
pub use grammar::Grammar;
pub use json::TreeNode;
pub(crate) use rule::Measures;
pub use rule::{Measure, Role};
pub(crate) use simplify::Range;
pub use tree::{Expr, MAX_DEPTH, MAX_NODES, Node, Type, depth, fold, subtree};
