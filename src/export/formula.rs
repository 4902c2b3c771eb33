//! A function in the notation of the papers, as LaTeX or as HTML.

use super::outline::{Notation, Piece, fill};
use crate::art::Rules;
use crate::expr::{Expr, Node};
use crate::function::Function;

#[derive(Clone, Copy, PartialEq)]
pub enum Formula {
    Latex,
    /// Its numbers are rounded.
    Html,
}

/// A symbol's own width in characters, its LaTeX, and its HTML.
fn patterns(node: Node) -> (usize, &'static str, &'static str) {
    match node {
        Node::Input => (1, "A", "<i>A</i>"),
        Node::Weights => (2, "w_j", "<i>w<sub>j</sub></i>"),
        Node::Alpha => (1, r"\alpha", "<i>α</i>"),
        Node::Position => (1, "x", "<i>x</i>"),
        Node::Centroid => (2, "c_j", "<i>c<sub>j</sub></i>"),
        Node::Count => (2, "n_j", "<i>n<sub>j</sub></i>"),
        Node::Number(_) | Node::Measure(_) => (0, "", ""),
        Node::Log => (6, r"\ln \left| #1 \right|", "ln <span class=absolute>#1</span>"),
        Node::And => (2, r"#1 \wedge #2", "#1&nbsp;∧&nbsp;#2"),
        Node::Or => (2, r"#1 \vee #2", "#1&nbsp;∨&nbsp;#2"),
        Node::Norm => (1, r"\lvert #1 \rvert", "|#1|"),
        Node::Add => (3, "#1 + #2", "#1 + #2"),
        Node::Sub => (3, "#1 - #2", "#1 − #2"),
        Node::Mul => (2, r"#1 \cdot #2", "#1 · #2"),
        Node::Div => {
            (1, r"\dfrac{#1}{#2}", "<span class=fraction><span>#1</span><span>#2</span></span>")
        }
        Node::SquaredDistance => {
            (6, r"\lVert #1 - #2 \rVert_2^2", "‖#1&nbsp;−&nbsp;#2‖<sup>2</sup>")
        }
        Node::AbsoluteDistance => {
            (6, r"\lVert #1 - #2 \rVert_1", "‖#1&nbsp;−&nbsp;#2‖<sub>1</sub>")
        }
        Node::Sqrt => (
            4,
            r"\sqrt{\left| #1 \right|}",
            "√<span class=radicand><span class=absolute>#1</span></span>",
        ),
        Node::Min => (7, r"\min\left(#1, #2\right)", "min<span class=bracketed>#1, #2</span>"),
        Node::Max => (7, r"\max\left(#1, #2\right)", "max<span class=bracketed>#1, #2</span>"),
        Node::IfNew => (
            22,
            r"\begin{cases} #1 & \text{if $j$ is uncommitted} \\ #2 & \text{otherwise} \end{cases}",
            "<span class=cases><svg viewBox='0 0 2 20' preserveAspectRatio=none>\
             <path d='M2 0Q1 0 1 2V8Q1 10 0 10Q1 10 1 12V18Q1 20 2 20'/></svg>\
             <span>#1</span><small>if <i>j</i> is uncommitted</small>\
             <span>#2</span><small>otherwise</small></span>",
        ),
    }
}

impl Formula {
    fn pick(self, latex: &'static str, html: &'static str) -> &'static str {
        if self == Self::Latex { latex } else { html }
    }

    pub fn number(self, value: f64) -> String {
        let exact = Node::Number(value).to_string();
        match (self, exact.split_once('e')) {
            (Self::Latex, Some((digits, power))) => format!(r"{digits} \times 10^{{{power}}}"),
            (Self::Latex, None) => exact,
            (Self::Html, _) => rounded(value),
        }
    }

    /// Sentences that say what the symbols of `expression`, a form of `function`, stand for.
    pub fn key(self, expression: &Expr, function: &Function) -> Vec<String> {
        let uses = |nodes: &[Node]| nodes.iter().any(|node| expression.nodes().contains(node));
        let has_axes = function.space.as_ref().is_some_and(|space| space.coordinates.is_some());
        let symbol = |node| self.write(node, &[]).text;
        let [a, w, x, c, n] =
            [Node::Input, Node::Weights, Node::Position, Node::Centroid, Node::Count].map(symbol);
        let math = |text: &str| fill(self.pick("$#1$", "#1"), &[text.into()]);
        let bars = math(self.pick(r"\lvert v \rvert", "|<i>v</i>|"));
        let [and, or, j] = [(r"\wedge", "∧"), (r"\vee", "∨"), ("j", "<i>j</i>")]
            .map(|(latex, html)| math(self.pick(latex, html)));
        let [a, w, x, c, n] = [a, w, x, c, n].map(|symbol| math(&symbol));
        let place = if has_axes {
            "in coordinates that were fitted to the labels"
        } else {
            "after scaling"
        };
        let guard = match function.params.rules {
            Rules::Standard => "Division by zero gives 1.",
            Rules::Published => "Division by zero gives 1 unless an operand contains a norm.",
        };
        let sentences = [
            (
                uses(&[Node::Norm]),
                format!(
                    "{a} is the complement-coded row, {w} the weights of category {j}, and {bars} \
                     the sum of a vector."
                ),
            ),
            (uses(&[Node::And]), format!("{and} is the element-wise minimum.")),
            (uses(&[Node::Or]), format!("{or} is the element-wise maximum.")),
            (
                uses(&[Node::Position, Node::Centroid]),
                format!("{x} is the row {place}, and {c} the centroid of category {j}."),
            ),
            (uses(&[Node::Count]), format!("{n} counts the rows that category {j} has won.")),
            (
                uses(&[Node::IfNew]),
                "When the uncommitted node wins, it becomes a new category.".into(),
            ),
            (uses(&[Node::Div]), guard.into()),
            (
                function.merging.is_some(),
                "Training sets the threshold for a new prototype anew for each table.".into(),
            ),
            (
                function.prototypes().is_some(),
                "A row takes the category of its nearest stored prototype. The formula only groups \
                 rows that are near none."
                    .into(),
            ),
        ];
        sentences
            .into_iter()
            .filter_map(|(applies, sentence)| applies.then_some(sentence))
            .collect()
    }
}

fn is_never_negative(node: Node) -> bool {
    use Node::*;
    matches!(node, Alpha | Count | Norm | SquaredDistance | AbsoluteDistance | Sqrt)
}

fn needs_brackets(node: Node, position: usize, argument: Node) -> bool {
    match (node, argument) {
        (Node::And | Node::Or, Node::And | Node::Or) => true,
        (Node::Add | Node::Sub | Node::Mul, Node::IfNew) => true,
        (Node::Add | Node::Sub | Node::Mul, Node::Number(value)) => {
            position > 0 && value.is_sign_negative()
        }
        (Node::Div, _) | (_, Node::Div) => false,
        _ => node.brackets(position, argument),
    }
}

impl Notation for Formula {
    fn write(&self, node: Node, arguments: &[Piece]) -> Piece {
        if let Node::Number(value) = node {
            let text = self.number(value);
            let root = Some(node);
            return Piece { width: text.chars().count(), text, root, ..Piece::default() };
        }
        if let Node::Measure(_) = node {
            let name = node.to_string();
            let pattern = self.pick(r"\mathit{#1}", "<i>#1</i>");
            let text = fill(pattern, &[name.replace('_', self.pick(r"\_", "_"))]);
            return Piece { width: name.len(), text, root: Some(node), ..Piece::default() };
        }
        let (mut width, latex, html) = match arguments {
            [argument] if node == Node::Sqrt && argument.root.is_some_and(is_never_negative) => {
                (2, r"\sqrt{#1}", "√<span class=radicand>#1</span>")
            }
            _ => patterns(node),
        };
        let mut texts = Vec::new();
        for (position, Piece { text, root, stacked, .. }) in arguments.iter().enumerate() {
            let pattern = match root.is_some_and(|inner| needs_brackets(node, position, inner)) {
                false => "#1",
                true if *stacked == 0 => "(#1)",
                true => self.pick(r"\left(#1\right)", "<span class=bracketed>#1</span>"),
            };
            width += 2 * usize::from(pattern != "#1");
            texts.push(fill(pattern, std::slice::from_ref(text)));
        }
        let widths = arguments.iter().map(|argument| argument.width);
        let stacks = arguments.iter().map(|argument| argument.stacked);
        let (inner_width, stacked) = match node {
            Node::Div | Node::IfNew => (widths.max().unwrap_or(0), 1 + stacks.sum::<usize>()),
            _ => (widths.sum(), stacks.max().unwrap_or(0)),
        };
        Piece {
            text: fill(self.pick(latex, html), &texts),
            width: width + inner_width,
            stacked,
            root: Some(node),
            has_norm: false,
        }
    }

    fn fits(&self, piece: &Piece) -> bool {
        piece.width <= 60 && piece.stacked <= 3
    }

    fn name(&self, number: usize) -> String {
        fill(self.pick("t_{#1}", "<i>t</i><sub>#1</sub>"), &[number.to_string()])
    }
}

/// Three significant digits, or all of a number's whole part.
pub fn rounded(value: f64) -> String {
    let digits: f64 = format!("{value:.2e}").parse().expect("a float reads back");
    let text = match value.abs() {
        0.0 => "0".into(),
        1e-4..1e3 => digits.to_string(),
        1e3..1e7 => format!("{value:.0}"),
        _ => format!("{digits:e}"),
    };
    text.replace('-', "−")
}
