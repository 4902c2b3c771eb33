//! What a function does with the only two numbers that the paper's grammar can see.

use maud::{Markup, Render, html};

use crate::art::{Engine, Params, Rules};
use crate::expr::{Expr, Node};
use crate::report::chart::{Axis, Chart};
use crate::report::figures::Figures;
use crate::report::page::columns;
use crate::sorting;
use crate::table::snap;

const CELLS: usize = 30;
/// Levels of the viridis scale, from low to high.
const SHADES: [&str; 10] = [
    "#440154", "#482878", "#3e4989", "#31688e", "#26828e", "#1f9e89", "#35b779", "#6ece58",
    "#b5de2b", "#fde725",
];
const LOSES: &str = "#8a929d66";

/// `None` for a function that sees more than `|A ∧ w|` and `|w|`.
pub fn beside_stock(
    expression: &Expr,
    params: &Params,
    features: usize,
    figures: &Figures,
) -> Option<Markup> {
    let sees_more = |node: &Node| matches!(node, Node::Position | Node::Centroid | Node::Count);
    if expression.nodes().iter().any(sees_more) {
        return None;
    }
    let map = |expression| Map { expression, params, features }.chart();
    let [ours, stock] = [expression, &Expr::weber()].map(map);
    let swatch = |colour| html! { b style={ "background:" (colour) } {} };
    Some(html! {
        div.together {
            (columns(html! {
                (figures.chart("Activation of the winner", &ours, ""))
                (figures.chart("Activation of the stock function", &stock, ""))
            }))
            p.note.scale {
                span { "lowest " @for shade in SHADES { (swatch(shade)) } " highest" }
                span { (swatch(LOSES)) " loses to a new category" }
            }
            @if ours.render().0 == stock.render().0 {
                p { "The maps are the same: here, the function ranks much as the stock one does." }
            }
            p.note {
                "Each cell is a category that passes vigilance, at the winner’s ρ and α. Only the \
                 order of activations matters, so colours show rank. Further left, the category’s \
                 box is larger; on the diagonal, the row lies inside it."
            }
        }
    })
}

struct Map<'a> {
    expression: &'a Expr,
    params: &'a Params,
    features: usize,
}

impl Map<'_> {
    fn chart(&self) -> Chart {
        let Self { expression, params, features } = *self;
        let (engine, d) = (Engine::new(expression, params, features), features as f64);
        let low = params.rho.min(0.95) * d;
        // Slow commit leaves weights above the row's.
        let most = if params.rules == Rules::Published { (2.0 - params.beta) * d } else { d };
        let span = |cell: usize, high: f64| {
            [cell, cell + 1].map(|edge| low + (high - low) * edge as f64 / CELLS as f64)
        };
        // On the network's grid, where norms are exact and rounding cannot pass for rank.
        let centre = |[low, high]: [f64; 2]| snap(low.midpoint(high));
        let mut cells = Vec::new();
        for (column, row) in (0..CELLS * CELLS).map(|cell| (cell / CELLS, cell % CELLS)) {
            let (x, y) = (span(column, most), span(row, d));
            let (norm, overlap) = (centre(x), centre(y));
            if (norm - d..=norm).contains(&overlap) {
                cells.push((x, y, self.rank(engine.activation(overlap, norm))));
            }
        }
        let bar = self.rank(engine.uncommitted());
        let mut ranked: Vec<f64> = cells.iter().map(|cell| cell.2).filter(|&t| t >= bar).collect();
        sorting::sort_numbers(&mut ranked);
        let shade = |t: f64| {
            let below = ranked.partition_point(|&other| other < t);
            let middle = below.midpoint(ranked.partition_point(|&other| other <= t));
            if t < bar { LOSES } else { SHADES[middle * SHADES.len() / ranked.len()] }
        };
        let x = Axis::between("|w|, the category’s weights", low, most);
        let mut chart = Chart::new(x, Axis::between("|A ∧ w|, the overlap with the row", low, d));
        chart.cells(cells.into_iter().map(|(x, y, t)| (x, y, shade(t))));
        chart
    }

    /// NaN becomes the infinity that it ranks with.
    fn rank(&self, activation: f64) -> f64 {
        match (activation.is_nan(), self.params.rules) {
            (false, _) => activation,
            (true, Rules::Published) => f64::INFINITY,
            (true, Rules::Standard) => f64::NEG_INFINITY,
        }
    }
}
