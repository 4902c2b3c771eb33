//! A candidate of the search, and the known forms that it starts from.

use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3Default;

use super::metric::Metric;
use super::settings::coordinates::MARGIN;
use super::{Discover, Problem};
use crate::Halt;
use crate::art::{Category, Engine, Limits, Order, Params, Rows, Task};
use crate::expr::{Expr, Grammar, Node, Type};
use crate::function::Fixed;
use crate::random::Seed;
use crate::table::Matrix;

/// Each takes a near centroid, or opens a category if none is near. With `n_j`, a large category
/// outbids a small one, so that one opened by a stray row cannot go on to take half a class.
const DISTANCE_FORMS: [&str; 8] = [
    "if_new(2, (6 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-5, 0 - sqdist(x, c_j))",
    "if_new(-0.7, (1.5 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(0.6, (2.5 - sqrt(sqdist(x, c_j))) * sqrt(n_j))",
    "if_new(-7, -3 / sqrt(n_j) - sqdist(x, c_j))",
    "if_new(-4, sqdist(x, c_j) / (-1 - 1 / n_j) - 2 / sqrt(n_j))",
    "if_new(-1.5, 0.7 / sqrt(n_j) - sqrt(sqdist(x, c_j)))",
    "if_new(1, (6 - absdist(x, c_j)) * sqrt(n_j))",
];

/// These also start a family each in which only the features are weighted.
const FEATURE_FORMS: [&str; 2] =
    ["if_new(-6, 0 - sqdist(x, c_j))", "if_new(-0.5, (4 - sqdist(x, c_j)) * sqrt(n_j))"];

/// Everything that the search varies.
#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub expr: Expr,
    pub params: Params,
    /// `None` takes the scaled features as they are.
    pub metric: Option<Metric>,
}

impl Design {
    /// The metric, if there is one and it matters.
    pub fn metric(&self) -> Option<&Metric> {
        self.metric.as_ref().filter(|_| has_type(self.expr.nodes(), Type::Point))
    }

    pub fn mixes_features(&self) -> bool {
        self.metric().is_some_and(Metric::mixes_features)
    }

    /// Whether the categories' weights, and so β, can affect a label.
    pub fn uses_boxes(&self) -> bool {
        self.params.rho > 0.0
            || self.params.task == Task::Classify
            || self.expr.nodes().contains(&Node::Weights)
    }

    /// How far outside the training range a row can be before it is clipped, in such ranges.
    pub fn margin(&self) -> f64 {
        if self.uses_boxes() || self.metric().is_none() { 0.0 } else { MARGIN }
    }

    /// How many numbers are read to compare a row with a category.
    pub fn width(&self, features: usize, dimensions: usize) -> usize {
        usize::from(self.uses_boxes()) * features
            + usize::from(has_type(self.expr.nodes(), Type::Point)) * dimensions
    }

    /// Whether a category can win a row that is very near it, and lose one that equals it. `x / 0`
    /// is 1, so a function that divides by a distance does that, and it breaks up copied rows.
    pub fn misranks_exact_match(&self, features: usize) -> bool {
        if !self.expr.nodes().contains(&Node::Div) {
            return false;
        }
        let params = Params { rho: 0.0, task: Task::Cluster, epochs: 1, ..self.params };
        let (engine, halt) = (Engine::new(&self.expr, &params, features), Halt::default());
        // Two rivals, near and far; the category's own row; and one next to that.
        let offsets = [1.0 / 4096.0, 0.25, 0.0, -1.0 / f64::from(1 << 24)];
        let matrix = Matrix::from_fn(4, features, |row, i| 0.5 + offsets[row] * f64::from(i == 0));
        let of_row = |row| {
            let order = [Order::of(vec![row], Seed(0))];
            let trained = engine.train(Rows::new(&matrix), &order, &Limits::default());
            trained.expect("nothing limits it")[0].network.categories().next().expect("it has one")
        };
        let [near, far, own] = [0, 1, 2].map(of_row);
        [(&near, 1), (&far, 1), (&near, 50), (&far, 50)].into_iter().any(|(rival, wins)| {
            let categories = [rival, &own].map(|category| Category { wins, ..category.clone() });
            let network = engine.restore(&categories, features).expect("they were just trained");
            let answers = engine.predict(&network, Rows::new(&matrix), &halt).expect("no halt");
            let wins = |row: usize| answers.labels[row] == 1 && !answers.novel[row];
            wins(3) && !wins(2)
        })
    }

    /// Equal for repeats.
    pub fn key(&self) -> u128 {
        let mut hasher = Xxh3Default::new();
        let Params { rho, alpha, beta, .. } = self.params;
        (&self.expr, [rho, alpha, beta].map(f64::to_bits)).hash(&mut hasher);
        if let Some(Metric { basis, knee, tilt, floor, emphasis }) = self.metric() {
            basis.hash(&mut hasher);
            [knee, tilt, floor]
                .into_iter()
                .chain(emphasis)
                .for_each(|x| x.to_bits().hash(&mut hasher));
        }
        hasher.digest128()
    }
}

pub fn has_type(nodes: &[Node], wanted: Type) -> bool {
    nodes.iter().any(|node| node.result() == wanted)
}

pub fn is_number(node: &Node) -> bool {
    matches!(node, Node::Number(_))
}

/// A grammar that has any constant allows every number, since constants are tuned.
pub fn is_within(grammar: &Grammar, expr: &Expr) -> bool {
    let symbols = grammar.symbols();
    let has_numbers = symbols.iter().any(is_number);
    expr.nodes().iter().all(|node| symbols.contains(node) || (has_numbers && is_number(node)))
}

impl Discover {
    /// The user's functions, then the known forms that the grammar and the size limit allow.
    pub(super) fn first_designs(&self, problem: &Problem) -> Vec<Design> {
        let own = self.starts.iter().map(|start| match start.winner() {
            Some(winner) => {
                let brought = problem.fixed.or(Fixed::all_of(&winner.function.params));
                let params = brought.over(problem.params);
                Design { params, ..problem.design(start.expression().clone()) }
            }
            None => Design { metric: None, ..problem.design(start.expression().clone()) },
        });
        let parsed = |form: &str| problem.design(form.parse().expect("a form is valid"));
        let weighted =
            |form| Design { metric: Some(Metric::of_features(problem.sample)), ..parsed(form) };
        let known = (DISTANCE_FORMS.map(parsed).into_iter())
            .chain(FEATURE_FORMS.map(weighted))
            .chain(["weber", "difference"].map(parsed))
            .filter(|Design { expr, .. }| {
                expr.size() <= self.max_nodes && is_within(&self.grammar, expr)
            });
        own.chain(known).collect()
    }
}

impl Problem<'_> {
    /// A function with its own threshold starts without vigilance, and others where the stock
    /// function does well.
    pub(super) fn design(&self, expr: Expr) -> Design {
        let mut params = self.params;
        if expr.nodes().contains(&Node::IfNew) {
            let Params { rho, alpha, beta, .. } = Params::default();
            params = self.fixed.over(Params { rho, alpha, beta, ..params });
        }
        Design { expr, params, metric: Some(Metric::default()) }
    }
}
