//! The winner as a formula and as a tree.

use maud::{Markup, PreEscaped, html};

use super::{map, tree};
use crate::art::Params;
use crate::experiment::Winner;
use crate::report::formula::Formula;
use crate::report::outline::Outline;
use crate::report::page::{figure, grouped, rounded};

/// A longer formula would fill many pages.
const MOST_PARTS: usize = 30;

/// The simplified formula with its parameters.
pub fn formula(Winner { function, simplified, .. }: &Winner) -> Markup {
    let Params { rho, alpha, beta, rules, .. } = function.params;
    let Outline { parts, whole } = Outline::of(simplified, &Formula::Html);
    html! {
        @if parts.len() <= MOST_PARTS {
            div.formula.scrolls {
                p { i { "T" sub { "j" } } " = " (PreEscaped(whole)) }
                @for (name, text) in parts { p { (PreEscaped(name)) " = " (PreEscaped(text)) } }
            }
        } @else {
            p { "At " (grouped(simplified.size())) " nodes, the formula is too long to set here." }
        }
        p {
            "Vigilance ρ\u{a0}=\u{a0}" (rounded(rho)) ", choice α\u{a0}=\u{a0}" (rounded(alpha))
            ", learning rate β\u{a0}=\u{a0}" (rounded(beta)) ", " (rules.to_string()) " rules."
            @if function.space.is_some() {
                " The function brings its own scaling, so it needs this table’s columns."
            }
        }
    }
}

/// `features` counts the scaled features of the winner's table.
pub fn describe(winner: &Winner, features: usize) -> Markup {
    let Winner { function, simplified, nodes, .. } = winner;
    let key = Formula::Html.key(simplified, function);
    html! {
        (formula(winner))
        div.beside {
            div {
                p.note { @for sentence in key { (PreEscaped(sentence)) " " } }
                p {
                    @if simplified.size() < *nodes {
                        "Its " (grouped(*nodes)) " nodes simplify to these "
                        (grouped(simplified.size())) ", with the same activations. "
                    }
                    "As text, with every digit:"
                }
                pre { (simplified.to_string()) }
            }
            @if let Some(tree) = tree::draw(simplified) {
                (figure("As a tree", tree, "A norm is drawn as one leaf."))
            } @else {
                p.note { "The tree is too large to draw here; " code { "export --format dot" } " has it." }
            }
        }
        @if let Some(maps) = map::beside_stock(simplified, &function.params, features) { (maps) }
    }
}
