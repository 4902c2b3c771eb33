//! The language of choice functions.

mod draft;
mod grammar;
mod json;
mod notation;
mod parse;
mod pointer;
mod print;
mod simplify;
mod tree;

pub use draft::{Draft, Growth};
pub use grammar::Grammar;
pub use json::TreeNode;
pub use tree::{Expr, MAX_DEPTH, MAX_NODES, Node, Type, depth, fold, subtree};
