//! Results for other programs: a winner as code, always in its simplified form, and tables of scores.

mod dot;
pub(crate) mod formula;
mod latex;
pub(crate) mod outline;
mod python;
mod scores;
mod tabular;
mod template;

use std::fmt::Write;

pub use scores::ScoreTable;
pub use tabular::{latex_of_ranking, latex_of_runs};

use crate::expr::Expr;
use crate::function::{Function, Winner};

/// What a winner is exported as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The winner's own file, which --ccf reads
    #[default]
    Json,
    /// A module in NumPy; merging and the alarm need the ccf_search package
    Python,
    /// A subclass of artlib's FuzzyART
    Artlib,
    /// The formula, in a document that compiles
    Latex,
    /// The tree, for Graphviz
    Dot,
}

/// The whole text of the exported file.
pub fn export(winner: &Winner, format: Format) -> String {
    match format {
        Format::Json => format!("{:#}\n", serde_json::json!(winner)),
        Format::Python => python::module(winner, python::Host::NumPy),
        Format::Artlib => python::module(winner, python::Host::Artlib),
        Format::Latex => latex::document(winner),
        Format::Dot => dot::graph(winner),
    }
}

/// A merge rule or a stop rule, with the words that present it.
pub(crate) struct Rule<'a> {
    pub name: &'static str,
    pub symbol: &'static str,
    pub introduction: &'static str,
    pub expression: &'a Expr,
}

/// The function's rules; none unless it merges prototypes.
pub(crate) fn rules(function: &Function) -> Vec<Rule<'_>> {
    let Some(merging) = &function.merging else { return Vec::new() };
    let merge = Rule {
        name: "merge",
        symbol: "M",
        introduction: "That places prototypes. Again and again, the two groups of prototypes \
            merge that have the highest",
        expression: &merging.merge,
    };
    let stop = Rule {
        name: "stop",
        symbol: "S",
        introduction: "The categories are the groups at the step that has the highest",
        expression: &merging.stop,
    };
    vec![merge, stop]
}

/// One line that says where the winner came from.
fn provenance(Winner { origin, .. }: &Winner) -> String {
    let [method, dataset, label] = [&origin.method, &origin.dataset, &origin.label]
        .map(|name| quoted(&format!("{name:.100}")));
    format!(
        "From ccf-search: method {method}, table {dataset}, label {label}, seed {}.",
        origin.seed
    )
}

/// A Python string literal. It has no line break or control code, so it is safe in any comment.
fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => literal.extend(character.escape_default()),
            ' '..='~' => literal.push(character),
            _ if character.is_alphanumeric() => literal.push(character),
            _ => _ = write!(literal, "\\U{:08x}", u32::from(character)),
        }
    }
    literal + "\""
}
