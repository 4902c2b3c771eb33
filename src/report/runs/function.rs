//! The winner as a formula and as a tree.

use maud::{Markup, PreEscaped, html};

use super::{map, tree};
use crate::art::Params;
use crate::export::formula::Formula;
use crate::export::outline::Outline;
use crate::export::rules;
use crate::expr::Expr;
use crate::function::{Found, Winner};
use crate::report::figures::Figures;
use crate::report::page::{figure, fixed, grouped, rounded, table};
use crate::run::Summary;

/// A longer formula would fill many pages.
const MOST_PARTS: usize = 30;
/// The most nodes in a function that can be read at a glance.
const SHORT: usize = 25;

/// The simplified formula with its parameters.
pub fn formula(Winner { function, simplified, .. }: &Winner) -> Markup {
    let Params { rho, alpha, beta, .. } = function.params;
    html! {
        (equation(html! { i { "T" sub { "j" } } }, simplified))
        @for rule in rules(function) {
            p { (rule.introduction) }
            (equation(html! { i { (rule.symbol) } }, rule.expression))
        }
        p {
            "Vigilance ρ\u{a0}=\u{a0}" (rounded(rho)) ", choice α\u{a0}=\u{a0}" (rounded(alpha))
            ", learning rate β\u{a0}=\u{a0}" (rounded(beta)) ", " (function.params.rules.to_string()) " rules."
            @if !function.columns.chosen.is_empty() {
                " Its columns are "
                @for (place, name) in function.columns.chosen.iter().enumerate() { @if place > 0 { ", " } code { (name) } }
                "."
            }
            @if function.space.is_some() { " It brings its own scaling." }
        }
    }
}

fn equation(symbol: Markup, expression: &Expr) -> Markup {
    let Outline { parts, whole } = Outline::of(expression, &Formula::Html);
    html! {
        @if parts.len() <= MOST_PARTS {
            div.formula.scrolls {
                p { (symbol) " = " (PreEscaped(whole)) }
                @for (name, text) in parts { p { (PreEscaped(name)) " = " (PreEscaped(text)) } }
            }
        } @else {
            p { "At " (grouped(expression.size())) " nodes, the formula is too long to set here." }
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
            html! {
                code { (function.simplified()) }
                @for rule in rules(function) { br; code { (rule.name) ": " (rule.expression) } }
            },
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

/// `features` counts the scaled features of the winner's table, if it has just one.
pub fn describe(winner: &Winner, features: Option<usize>, figures: &Figures) -> Markup {
    let Winner { function, simplified, nodes, .. } = winner;
    let key = Formula::Html.key(simplified, function);
    let maps = |features| map::beside_stock(simplified, &function.params, features, figures);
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
                @for rule in rules(function) { pre { (rule.name) ": " (rule.expression.to_string()) } }
            }
            @if let Some(tree) = tree::draw(simplified, figures) {
                (figure("As a tree", tree, "A norm or a distance is one leaf."))
            } @else {
                p.note { "The tree is too large to draw here; " code { "export --format dot" } " has it." }
            }
        }
        @if let Some(maps) = features.and_then(maps) { (maps) }
    }
}
