//! The language of choice functions.

mod tree;

pub use tree::{Expr, MAX_DEPTH, MAX_NODES, Node, Type};
