//! The winner as a formula and as a tree.

use maud::{Markup, PreEscaped, html};

use super::{fixed, map, tree};
use crate::art::Params;
use crate::export::formula::Formula;
use crate::export::outline::Outline;
use crate::function::{Found, Winner};
use crate::report::page::{figure, grouped, rounded, table};
use crate::run::Summary;

/// A longer formula would fill many pages.
const MOST_PARTS: usize = 30;
/// The most nodes in a function that can be read at a glance.
const SHORT: usize = 25;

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

/// The functions that trade fitness for a shorter formula, if there are any.
pub fn front(Summary { final_search, .. }: &Summary) -> Option<Markup> {
    let short = final_search.front.iter().filter(|found| found.function.expression.size() <= SHORT);
    let row = |Found { function, train }: &Found| {
        let size = function.expression.size();
        vec![
            html! { (size) },
            html! { (fixed(*train)) },
            html! { code { (function.simplified()) } },
        ]
    };
    let rows: Vec<_> = short.map(row).collect();
    (rows.len() > 1).then(|| {
        figure(
            "The best short function of each size",
            html! { div.front { (table(&["Nodes", "Fitness", "Simplified"], rows)) } },
            html! {
                "From the search that found the winner. " code { "export --size NODES" } " gives one with its own parameters."
            },
        )
    })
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
                (figure("As a tree", tree, "A norm or a distance is one leaf."))
            } @else {
                p.note { "The tree is too large to draw here; " code { "export --format dot" } " has it." }
            }
        }
        @if let Some(maps) = map::beside_stock(simplified, &function.params, features) { (maps) }
    }
}
