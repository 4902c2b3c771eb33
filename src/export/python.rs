//! Python modules that train and predict exactly as this program does.

use rustc_hash::FxHashMap;

use super::{provenance, quoted, template};
use crate::art::{Coordinates, Params, Rules, Task};
use crate::export::outline::{Notation, Outline, Piece, fill};
use crate::expr::Node;
use crate::function::Winner;
use crate::table::{Feature, Scaler};

const CORE: &str = include_str!("core.py.in");

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    NumPy,
    Artlib,
}

pub fn module(winner: &Winner, host: Host) -> String {
    let Params { rho, alpha, beta, epochs, rules, task } = winner.function.params;
    let outline = Outline::of(&winner.simplified, &Python(rules));
    let mut body: String =
        outline.parts.iter().map(|(name, code)| format!("    {name} = {code}\n")).collect();
    body += &format!("    return {}", outline.whole);

    let uses = |node| winner.simplified.nodes().contains(&node);
    let centroids = uses(Node::Position) || uses(Node::Centroid);
    let space = winner.function.space.as_ref();
    let axes = space.and_then(|space| space.coordinates.as_ref()).filter(|_| centroids);
    let is_text = |feature: &Feature| matches!(feature, Feature::Text { .. });
    let classify = task == Task::Classify;
    let flags = [
        ("artlib", host == Host::Artlib),
        ("published", rules == Rules::Published),
        ("classify", classify),
        // artlib's own ARTMAP classes drive a clusterer through match tracking.
        ("tracking", classify || (host == Host::Artlib && rules == Rules::Standard)),
        ("stored", space.is_some()),
        ("text", space.is_some_and(|space| space.scaler.features().iter().any(is_text))),
        ("axes", axes.is_some()),
        ("centroids", centroids),
        ("wins", centroids || uses(Node::Count) || uses(Node::IfNew)),
        ("div", body.contains("div(")),
        ("smaller", uses(Node::Min)),
        ("larger", uses(Node::Max)),
        ("sqdist", uses(Node::SquaredDistance)),
        ("absdist", uses(Node::AbsoluteDistance)),
    ];
    let parameters = format!(
        "# {}\nRHO = {rho:?}\nALPHA = {alpha:?}\nBETA = {beta:?}\nEPOCHS = {epochs}",
        provenance(winner)
    );
    let insertions = [
        ("parameters", parameters),
        ("choice", body),
        ("columns", space.map(|space| columns(&space.scaler)).unwrap_or_default()),
        ("axes", axes.map(matrix).unwrap_or_default()),
    ];
    let interface = match host {
        Host::NumPy => include_str!("numpy.py.in"),
        Host::Artlib => include_str!("artlib.py.in"),
    };
    template::expand(&[CORE, interface, include_str!("fitted.py.in")].concat(), &flags, &insertions)
}

/// The entries of a dictionary from each column's name to its scaling.
fn columns(scaler: &Scaler) -> String {
    let (mut numbers, mut texts) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    for feature in scaler.features() {
        match feature {
            Feature::Number { column, min, max, fill } => {
                numbers.insert(column, format!("Number({min:?}, {max:?}, {fill:?})"));
            }
            Feature::Text { column, value } => texts.entry(column).or_default().push(quoted(value)),
        }
    }
    let entry = |name| {
        let text = || texts.get(name).map(|values| format!("Text([{}])", values.join(", ")));
        let scaling = numbers.get(name).cloned().or_else(text).unwrap_or("None".into());
        format!("    {}: {scaling},\n", quoted(name))
    };
    scaler.column_names().map(entry).collect()
}

fn matrix(coordinates: &Coordinates) -> String {
    coordinates.axes.iter().map(|axis| format!("    {axis:?},\n")).collect()
}

/// NumPy code over all nodes at once. Short lines also keep it within the parser's nesting limit.
struct Python(Rules);

impl Notation for Python {
    fn write(&self, node: Node, arguments: &[Piece]) -> Piece {
        let has_norm = arguments.iter().any(|argument| argument.has_norm);
        let is_guarded = node == Node::Div && !(self.0 == Rules::Published && has_norm);
        let is_infix = node.precedence().is_some() && !is_guarded;
        let pattern = match node {
            // With a decimal point, or Python would compute with exact integers.
            Node::Number(value) => format!("{value:?}"),
            _ if is_infix => format!("#1 {node} #2"),
            Node::Div => "div(#1, #2)".into(),
            Node::And => "np.minimum(#1, #2)".into(),
            Node::Or => "np.maximum(#1, #2)".into(),
            Node::Min => "smaller(#1, #2)".into(),
            Node::Max => "larger(#1, #2)".into(),
            Node::Sqrt => "np.sqrt(np.abs(#1))".into(),
            Node::IfNew => "np.where(n_j == 0, #1, #2)".into(),
            Node::Norm => "norm(#1)".into(),
            Node::SquaredDistance | Node::AbsoluteDistance => format!("{node}(#1, #2)"),
            _ => node.to_string(),
        };
        let texts = arguments.iter().enumerate().map(|(position, Piece { text, root, .. })| {
            let bracketed = is_infix && root.is_some_and(|inner| node.brackets(position, inner));
            if bracketed { format!("({text})") } else { text.clone() }
        });
        let text = fill(&pattern, &texts.collect::<Vec<_>>());
        Piece { width: text.len(), text, root: is_infix.then_some(node), ..Piece::default() }
    }

    fn fits(&self, piece: &Piece) -> bool {
        piece.width <= 76
    }

    fn name(&self, number: usize) -> String {
        format!("t{number}")
    }

    fn own_name(&self, piece: &Piece) -> Option<&'static str> {
        Some(match piece.text.as_str() {
            "norm(A)" => "d",
            "norm(w_j)" => "norm_w",
            "norm(np.minimum(A, w_j))" => "overlap",
            "norm(np.maximum(A, w_j))" => "union",
            "sqdist(x, c_j)" => "squared_distance",
            "absdist(x, c_j)" => "absolute_distance",
            _ => return None,
        })
    }
}
