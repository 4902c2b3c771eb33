//! Python modules that train and predict exactly as this program does.

use rustc_hash::FxHashMap;

use super::{provenance, quoted, template};
use crate::art::{Params, Rules, Task};
use crate::export::outline::{Notation, Outline, Piece, fill};
use crate::expr::{Expr, Node};
use crate::function::{Prototypes, Winner};
use crate::table::{Feature, Scaler};

const CORE: &str = concat!(
    include_str!("core.py.in"),
    include_str!("scaling.py.in"),
    include_str!("network.py.in"),
    include_str!("merging.py.in"),
);
const NUMPY: &str = concat!(include_str!("alarm.py.in"), include_str!("numpy.py.in"));
const ARTLIB: &str = include_str!("artlib.py.in");

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    NumPy,
    Artlib,
}

pub fn module(winner: &Winner, host: Host) -> String {
    let Winner { function, simplified, .. } = winner;
    let Params { rho, alpha, beta, epochs, rules, task } = function.params;
    let choice = body(simplified, rules);
    let [merge, stop] = (function.merging.as_ref())
        .map_or_else(Default::default, |m| [&m.merge, &m.stop].map(|e| body(e, Rules::Standard)));
    let calls = |name| [&choice, &merge, &stop].iter().any(|body| body.contains(name));

    let uses = |node| simplified.nodes().contains(&node);
    let (centroids, merged) = (uses(Node::Position) || uses(Node::Centroid), function.is_merged());
    let wins = centroids || uses(Node::Count) || uses(Node::IfNew);
    let space = function.space.as_ref();
    let axes = space.and_then(|space| space.coordinates.as_ref()).filter(|_| centroids || merged);
    let is_text = |feature: &Feature| matches!(feature, Feature::Text { .. });
    let (artlib, classify) = (host == Host::Artlib, task == Task::Classify);
    let found = function.expression.nodes();
    let flags = [
        ("artlib", artlib),
        ("published", rules == Rules::Published),
        // What `fit` does is one of these four.
        ("classify", classify),
        ("merging", function.merging.is_some()),
        ("prototypes", function.prototypes().is_some()),
        ("plain", !classify && !merged),
        ("merged", merged),
        ("trains", merged || !(artlib || classify)),
        ("geometry", merged || !artlib),
        // The threshold that places prototypes, if it is not ρ.
        ("alpha", found.contains(&Node::IfNew) && found.contains(&Node::Alpha)),
        // artlib's own ARTMAP classes drive a clusterer through match tracking.
        ("tracking", classify || (artlib && rules == Rules::Standard)),
        ("stored", space.is_some()),
        ("text", space.is_some_and(|space| space.scaler.features().iter().any(is_text))),
        ("axes", axes.is_some()),
        ("points", centroids || merged),
        ("centroids", centroids),
        ("wins", wins),
        // The weights carry the wins and the centroid.
        ("carried", artlib && wins),
        ("div", calls("div(")),
        ("smaller", calls("smaller(")),
        ("larger", calls("larger(")),
        ("sqdist", uses(Node::SquaredDistance)),
        ("absdist", uses(Node::AbsoluteDistance)),
    ];
    let parameters = format!(
        "# {}\nRHO = {rho:?}\nALPHA = {alpha:?}\nBETA = {beta:?}\nEPOCHS = {epochs}",
        provenance(winner)
    );
    let insertions = [
        ("parameters", parameters),
        ("choice", choice),
        ("merge", merge),
        ("stop", stop),
        ("columns", space.map(|space| columns(&space.scaler)).unwrap_or_default()),
        ("axes", axes.map(|coordinates| matrix(&coordinates.axes)).unwrap_or_default()),
        ("prototypes", function.prototypes().map(prototypes).unwrap_or_default()),
    ];
    let interface = if artlib { ARTLIB } else { NUMPY };
    template::expand(&[CORE, interface, include_str!("fitted.py.in")].concat(), &flags, &insertions)
}

/// The lines of a function that returns the expression's value.
fn body(expression: &Expr, rules: Rules) -> String {
    let Outline { parts, whole } = Outline::of(expression, &Python(rules));
    let parts: String = parts.iter().map(|(name, code)| format!("    {name} = {code}\n")).collect();
    format!("{parts}    return {whole}")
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

fn matrix(rows: &[Vec<f64>]) -> String {
    rows.iter().map(|row| format!("    {row:?},\n")).collect()
}

fn prototypes(Prototypes { points, categories, classes, spacing, reach }: &Prototypes) -> String {
    let classes: Vec<_> = classes.iter().map(|class| quoted(class)).collect();
    format!(
        "PROTOTYPES = np.array([\n{}])\nCATEGORIES = {categories:?}\nCLASSES = [{}]\n\
         SPACING = {spacing:?}\nREACH = {reach:?}",
        matrix(points),
        classes.join(", ")
    )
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
            Node::Log => "np.log(np.abs(#1))".into(),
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
