//! Python modules that train and predict exactly as this program does.

use rustc_hash::FxHashMap;

use super::{provenance, quoted, template};
use crate::art::{Params, Rules, Task};
use crate::export::outline::{Notation, Outline, Piece, fill};
use crate::expr::{Expr, Node};
use crate::function::{Columns, Function, Prototypes, Winner};
use crate::table::{Feature, Scaler, positional_name};

const CORE: &str = include_str!("core.py.in");
const NETWORK: &str = concat!(
    include_str!("scaling.py.in"),
    include_str!("network.py.in"),
    include_str!("prototypes.py.in"),
);
const NUMPY: &str = include_str!("numpy.py.in");
const ARTLIB: &str = include_str!("artlib.py.in");
const FITTED: &str = include_str!("fitted.py.in");

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    NumPy,
    Artlib,
}

pub fn module(winner: &Winner, host: Host) -> String {
    let Winner { function, simplified, .. } = winner;
    let Params { rho, alpha, beta, epochs, rules, task } = function.params;
    let choice = body(simplified, rules);
    let (artlib, classify) = (host == Host::Artlib, task == Task::Classify);
    // As in `fit`, stored prototypes come before merging rules.
    let stored = function.prototypes();
    let merging = function.merging.is_some() && stored.is_none();
    // The package does the whole of a merge, from the raw rows on.
    let has_network = artlib || !merging;

    let uses = |node| simplified.nodes().contains(&node);
    let centroids = uses(Node::Position) || uses(Node::Centroid);
    let wins = centroids || uses(Node::Count) || uses(Node::IfNew);
    let points = centroids || stored.is_some();
    let space = function.space.as_ref().filter(|_| has_network);
    let axes = space.and_then(|space| space.coordinates.as_ref()).filter(|_| points);
    let is_text = |feature: &Feature| matches!(feature, Feature::Text { .. });
    let names = names(function);
    let flags = [
        ("artlib", artlib),
        ("published", rules == Rules::Published),
        // What `fit` does is one of these four.
        ("classify", classify),
        ("merging", merging),
        ("prototypes", stored.is_some()),
        ("plain", !classify && !function.is_merged()),
        ("merged", function.is_merged()),
        ("network", has_network),
        ("trains", stored.is_some() || !(artlib || classify)),
        ("package", merging || !artlib),
        // The rows are kept until the alarm is first asked.
        ("lazy", !(artlib || merging)),
        // artlib's own ARTMAP classes drive a clusterer through match tracking.
        ("tracking", classify || (artlib && rules == Rules::Standard)),
        ("named", names.is_some()),
        ("stored", space.is_some()),
        ("text", space.is_none_or(|space| space.scaler.features().iter().any(is_text))),
        ("axes", axes.is_some()),
        ("points", points),
        ("centroids", centroids),
        ("wins", wins),
        // The weights carry the wins and the centroid.
        ("carried", artlib && wins),
        ("div", choice.contains("div(")),
        ("smaller", choice.contains("smaller(")),
        ("larger", choice.contains("larger(")),
        ("sqdist", uses(Node::SquaredDistance)),
        ("absdist", uses(Node::AbsoluteDistance)),
    ];
    let parameters = format!(
        "# {}\nRHO = {rho:?}\nALPHA = {alpha:?}\nBETA = {beta:?}\nEPOCHS = {epochs}",
        provenance(winner)
    );
    let insertions = [
        ("parameters", parameters),
        ("names", names.unwrap_or_default()),
        ("choice", choice),
        ("columns", space.map(|space| columns(&space.scaler)).unwrap_or_default()),
        ("axes", axes.map(|coordinates| matrix(&coordinates.axes)).unwrap_or_default()),
        ("prototypes", stored.map(prototypes).unwrap_or_default()),
        ("winner", for_package(function.clone(), host)),
    ];
    let network = if has_network { NETWORK } else { "" };
    let interface = if artlib { ARTLIB } else { NUMPY };
    template::expand(&[CORE, network, interface, FITTED].concat(), &flags, &insertions)
}

/// The columns that the function is tied to, and those of its table; `None` if it suits any.
fn names(function: &Function) -> Option<String> {
    let Columns { chosen, all } = &function.columns;
    let list = |names: Vec<&str>| Vec::from_iter(names.into_iter().map(quoted)).join(", ");
    let [used, table] = if chosen.is_empty() {
        let scaler = &function.space.as_ref()?.scaler;
        [scaler.used_columns().collect(), scaler.column_names().collect()].map(list)
    } else {
        let table = if all.is_empty() { chosen } else { all };
        [chosen, table].map(|names| list(names.iter().map(String::as_str).collect()))
    };
    Some(format!("USED = [{used}]\nTABLE = [{table}]"))
}

/// The function as the package reads it. artlib's rows reach it chosen and scaled already.
fn for_package(mut function: Function, host: Host) -> String {
    if host == Host::Artlib {
        function.columns = Columns::default();
        if let Some(space) = &mut function.space {
            let units = (0..space.scaler.width()).map(|place| (positional_name(place), 0.0, 1.0));
            space.scaler = Scaler::from_bounds(units).expect("the width has been checked");
        }
    }
    let json = serde_json::to_string(&function).expect("a function is JSON");
    format!("WINNER = {}", quoted(&json))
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
