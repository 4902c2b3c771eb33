//! Searches over expressions. They see a grammar and a fitness function, never a network.

mod gp;
mod ledger;
mod local;
mod nmcs;
mod ordered;
mod pareto;
pub(crate) mod variation;

pub use gp::Gp;
pub use ledger::{Candidate, Ledger, Tally};
pub(crate) use local::LocalSearch;
pub use nmcs::Nmcs;
pub(crate) use pareto::pareto_front;

use crate::expr::Expr;
use crate::function::Found;
use crate::random::Seed;

/// Sees each candidate of a search, in order, with its fitness.
pub type Observer<'a> = dyn FnMut(&Expr, f64) + Send + 'a;

/// Scores a candidate: higher is better, and never NaN. The seed is unique to the candidate's
/// position in the search. `None` ends the search, and that candidate is not counted.
///
/// A search on several threads may score a few candidates that then fall beyond its budget.
pub type Fitness<'a> = dyn Fn(&Expr, Seed) -> Option<f64> + Sync + 'a;

/// What a search leaves.
pub(crate) struct Searched {
    pub best: Found,
    pub front: Vec<Found>,
    pub evaluations: usize,
    pub improvements: Vec<(usize, f64)>,
}
