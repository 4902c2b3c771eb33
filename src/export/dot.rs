//! The trees, for Graphviz.

use std::fmt::Write;

use super::{Rule, provenance, rules};
use crate::expr::{Expr, Type};
use crate::function::Winner;

pub fn graph(winner: &Winner) -> String {
    let mut dot = format!(
        "// {}\ndigraph choice {{\n  ordering=out;\n  ranksep=0.3;\n  \
         node [fontname=\"Helvetica\", width=0.4, height=0.35];\n  edge [arrowhead=none];\n",
        provenance(winner)
    );
    let chosen = &winner.function.columns.chosen;
    if !chosen.is_empty() {
        // In a label, Graphviz reads backslashes and HTML's entities.
        let names = chosen.join(", ").replace(char::is_control, " ").replace('&', "&amp;");
        _ = writeln!(
            dot,
            "  label=\"Columns: {}\";",
            names.replace('\\', "\\\\").replace('"', "\\\"")
        );
    }
    let rules = rules(&winner.function);
    if rules.is_empty() {
        return dot + &tree("n", &winner.simplified) + "}\n";
    }
    let rules = rules.iter().map(|&Rule { name, expression, .. }| (name, expression));
    for (name, expression) in [("choice", &winner.simplified)].into_iter().chain(rules) {
        let tree = tree(name, expression);
        _ = write!(dot, "  subgraph cluster_{name} {{\n  label=\"{name}\";\n{tree}  }}\n");
    }
    dot + "}\n"
}

/// The nodes' names start with `prefix`.
fn tree(prefix: &str, expression: &Expr) -> String {
    let mut lines = String::new();
    for (number, (node, branch)) in expression.nodes().iter().zip(expression.tree()).enumerate() {
        let shape = match node.result() {
            Type::Scalar => "ellipse",
            Type::Vector => "box",
            Type::Point => "hexagon",
        };
        _ = writeln!(lines, "  {prefix}{number} [label=\"{node}\", shape={shape}];");
        for argument in branch.args {
            _ = writeln!(lines, "  {prefix}{number} -> {prefix}{argument};");
        }
    }
    lines
}
