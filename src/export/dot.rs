//! The tree, for Graphviz.

use std::fmt::Write;

use super::provenance;
use crate::expr::Type;
use crate::function::Winner;

pub fn graph(winner: &Winner) -> String {
    let expression = &winner.simplified;
    let mut dot = format!(
        "// {}\ndigraph choice {{\n  ordering=out;\n  ranksep=0.3;\n  \
         node [fontname=\"Helvetica\", width=0.4, height=0.35];\n  edge [arrowhead=none];\n",
        provenance(winner)
    );
    for (number, (node, branch)) in expression.nodes().iter().zip(expression.tree()).enumerate() {
        let shape = match node.result() {
            Type::Scalar => "ellipse",
            Type::Vector => "box",
            Type::Point => "hexagon",
        };
        _ = writeln!(dot, "  n{number} [label=\"{node}\", shape={shape}];");
        for argument in branch.args {
            _ = writeln!(dot, "  n{number} -> n{argument};");
        }
    }
    dot + "}\n"
}
