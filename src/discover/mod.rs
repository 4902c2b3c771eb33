//! The search for the best network: formula, constants, ρ, α, β and coordinates together.

mod design;
mod instances;
mod metric;
mod population;
mod prototypes;
mod race;
mod scatter;
mod search;
mod selection;
mod settings;
mod split;
mod synthetic;
mod vary;

use serde::{Deserialize, Serialize};

pub(crate) use self::design::is_within;
use self::metric::{Bases, Metric};
use self::settings::Effort;
use crate::art::{Coordinates, Params, Task};
use crate::evaluate::{RowBudget, Sample};
use crate::expr::{Expr, Grammar, Node, Type};
use crate::function::{Ccf, Fixed};
use crate::random::Seed;
use crate::table::{Scaler, Table};
use crate::{Result, refuse};

const MAX_STARTS: usize = 100;

/// What the user can say about `discover`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discover {
    /// The symbols to build from.
    pub grammar: Grammar,
    /// The most nodes that a function may have.
    pub max_nodes: usize,
    /// The user's own functions to start from.
    pub starts: Vec<Ccf>,
    /// Aims at networks that are trained on this many rows. `None` is all of them, or a fold under
    /// the published protocol.
    pub batch_rows: Option<usize>,
}

impl Default for Discover {
    fn default() -> Self {
        Self { grammar: Grammar::extended(), max_nodes: 40, starts: Vec::new(), batch_rows: None }
    }
}

/// What one search is given.
pub(crate) struct Problem<'a> {
    pub search: &'a Discover,
    pub sample: &'a Sample,
    /// The same rows in their own units.
    pub table: &'a Table,
    pub scaler: &'a Scaler,
    /// Those that suit the stock function.
    pub params: Params,
    pub fixed: Fixed,
    pub batch_rows: Option<usize>,
    /// The rows that the winner's networks will be trained on at most.
    pub max_rows: Option<usize>,
    /// `None` on a small table, or where every row is asked for.
    pub row_budget: Option<RowBudget>,
    /// The run's presentation orders.
    pub orders: usize,
    pub budget: usize,
    pub seed: Seed,
}

impl Discover {
    pub(crate) fn check(&self) -> Result<()> {
        self.grammar.check(self.max_nodes)?;
        if self.batch_rows.is_some_and(|rows| rows < 3) {
            refuse!([batch_rows] " must be at least 3: fewer rows cannot show a good clustering");
        }
        if self.starts.len() > MAX_STARTS {
            refuse!([start] " can be given at most {MAX_STARTS} times");
        }
        let largest = self.starts.iter().map(|start| start.expression().size()).max().unwrap_or(0);
        if largest > self.max_nodes {
            let most = self.max_nodes;
            refuse!("a " [start] " function has {largest} nodes, but " [max_nodes] " is {most}; raise it");
        }
        Ok(())
    }
}

/// The coordinates of a search that does not choose its own, if its grammar has points.
pub(crate) fn default_coordinates(grammar: &Grammar, sample: &Sample) -> Option<Coordinates> {
    let has_distance = |node: &Node| node.arguments().contains(&Type::Point);
    grammar.symbols().iter().any(has_distance).then(|| fitted_coordinates(sample))
}

/// Fisher's discriminants, with the default weights.
pub(crate) fn fitted_coordinates(sample: &Sample) -> Coordinates {
    let rows: Vec<usize> = (0..sample.count()).collect();
    Bases::fit(sample, &rows).coordinates(&Metric::default())
}

pub(crate) fn has_points(expr: &Expr) -> bool {
    design::has_type(expr.nodes(), Type::Point)
}

impl Problem<'_> {
    fn effort(&self) -> Effort {
        match (self.row_budget.is_some(), self.params.task) {
            (false, Task::Cluster) => Effort::FULL,
            (false, Task::Classify) => Effort::FULL_CLASSIFIER,
            (true, Task::Cluster) => Effort::SAMPLED,
            (true, Task::Classify) => Effort::SAMPLED_CLASSIFIER,
        }
    }

    /// The presentation orders in one instance.
    fn instance_orders(&self) -> usize {
        self.afford(self.orders.div_ceil(2).min(settings::instance::MOST_ORDERS))
    }

    /// So many, or fewer on a table where even a sample is costly.
    fn afford(&self, count: usize) -> usize {
        (count as f64 * self.row_budget.map_or(1.0, |budget| budget.effort)).ceil() as usize
    }
}
