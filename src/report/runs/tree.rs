//! An expression drawn as a tree.

use maud::{Markup, html};

use crate::expr::{Expr, Node, fold, subtree};
use crate::report::figures::Figures;
use crate::report::page::rounded;

const MOST_BOXES: usize = 200;
const LEVEL: f64 = 40.0;
const HEIGHT: f64 = 24.0;
const GAP: f64 = 8.0;
/// A tree is shrunk to fit the page down to this share of its size, and scrolls from there on.
const LEAST_SCALE: f64 = 0.6;

struct Branch {
    label: String,
    /// Each with its place beside this node.
    arguments: Vec<(f64, Branch)>,
    /// The left and right edge of each level, from this node's down.
    contour: Vec<[f64; 2]>,
    boxes: usize,
}

pub fn draw(expression: &Expr, figures: &Figures) -> Option<Markup> {
    let root = Branch::next(&mut expression.nodes());
    let left = root.contour.iter().fold(0.0, |left, edges| edges[0].min(left)) - 1.0;
    let width = root.contour.iter().fold(0.0, |right, edges| edges[1].max(right)) + 1.0 - left;
    let height = (root.contour.len() - 1) as f64 * LEVEL + HEIGHT + 2.0;
    let style = format!("width:{width:.0}px;--least:{:.0}px", width * LEAST_SCALE);
    (root.boxes <= MOST_BOXES).then(|| {
        let drawing =
            html! { g.tree transform={ "translate(" (-left) " 1)" } { (root.at(0.0, 0.0)) } };
        figures.keep("Tree", [width, height], drawing);
        html! {
            div.scrolls {
                svg.tree role="img" aria-label="The formula as a tree" style=(style)
                    viewBox=(format!("{left} -1 {width} {height}")) { (root.at(0.0, 0.0)) }
            }
        }
    })
}

impl Branch {
    fn next(nodes: &mut &[Node]) -> Self {
        let node = nodes[0];
        let is_leaf = matches!(node, Node::Norm | Node::SquaredDistance | Node::AbsoluteDistance);
        let own = if is_leaf { subtree(nodes) } else { &nodes[..1] };
        *nodes = &nodes[own.len()..];
        let label = if is_leaf { fold(own, label) } else { label(node, &mut []) };

        let (mut arguments, mut below) = (Vec::new(), Vec::<[f64; 2]>::new());
        for _ in node.arguments().iter().filter(|_| !is_leaf) {
            let argument = Self::next(nodes);
            let levels = below.iter().zip(&argument.contour);
            let place = levels.map(|(left, right)| left[1] - right[0] + GAP).fold(0.0, f64::max);
            for (level, [left, right]) in argument.contour.iter().enumerate() {
                match below.get_mut(level) {
                    Some(edges) => edges[1] = right + place,
                    None => below.push([left + place, right + place]),
                }
            }
            arguments.push((place, argument));
        }
        let middle = arguments.last().map_or(0.0, |(place, _)| (place / 2.0).round());
        arguments.iter_mut().for_each(|(place, _)| *place -= middle);
        let half = (4.0 * label.chars().count() as f64 + 6.0).max(HEIGHT / 2.0);
        let below = below.into_iter().map(|edges| edges.map(|edge| edge - middle));
        Self {
            label,
            boxes: 1 + arguments.iter().map(|(_, argument)| argument.boxes).sum::<usize>(),
            arguments,
            contour: [[-half, half]].into_iter().chain(below).collect(),
        }
    }

    fn at(&self, x: f64, y: f64) -> Markup {
        let ([left, right], centre) = (self.contour[0], y + HEIGHT / 2.0);
        html! {
            @for (place, argument) in &self.arguments {
                line x1=(x) y1=(centre) x2=(x + place) y2=(centre + LEVEL) {}
                (argument.at(x + place, y + LEVEL))
            }
            rect.leaf[self.arguments.is_empty()] x=(x + left) y=(y) width=(right - left)
                height=(HEIGHT) rx=(if self.arguments.is_empty() { 4.0 } else { HEIGHT / 2.0 }) {}
            text x=(x) y=(centre) dy=".35em" { (self.label) }
        }
    }
}

fn label(node: Node, arguments: &mut [String]) -> String {
    match (node, &*arguments) {
        (Node::Norm, [v]) => format!("|{}|", v.trim_start_matches('(').trim_end_matches(')')),
        (Node::And, [u, v]) => format!("({u}∧{v})"),
        (Node::Or, [u, v]) => format!("({u}∨{v})"),
        (Node::SquaredDistance, [p, q]) => format!("‖{p}−{q}‖²"),
        (Node::AbsoluteDistance, [p, q]) => format!("‖{p}−{q}‖₁"),
        (Node::Number(value), _) => rounded(value),
        (Node::Alpha, _) => "α".into(),
        (Node::Sub, _) => "−".into(),
        (Node::Mul, _) => "×".into(),
        (Node::Div, _) => "÷".into(),
        _ => node.to_string().replace("_j", ""),
    }
}
