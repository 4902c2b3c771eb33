//! The text form, with the fewest brackets that keep the tree.

use std::fmt;

use super::{Expr, Node};

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write_subtree(f, self.nodes()).map(drop)
    }
}

/// Writes the first subtree, and returns the nodes after it.
fn write_subtree<'a>(f: &mut fmt::Formatter, nodes: &'a [Node]) -> Result<&'a [Node], fmt::Error> {
    let (node, mut rest) = (nodes[0], &nodes[1..]);
    let is_infix = node.precedence().is_some();
    if !is_infix {
        write!(f, "{node}")?;
    }
    for position in 0..node.arguments().len() {
        match (is_infix, position) {
            (true, 0) => {}
            (true, _) => write!(f, " {node} ")?,
            (false, 0) => f.write_str("(")?,
            (false, _) => f.write_str(", ")?,
        }
        let (open, close) = if node.brackets(position, rest[0]) { ("(", ")") } else { ("", "") };
        f.write_str(open)?;
        rest = write_subtree(f, rest)?;
        f.write_str(close)?;
    }
    if !is_infix && !node.arguments().is_empty() {
        f.write_str(")")?;
    }
    Ok(rest)
}
