//! Searches for a [`Candidate`]: an expression, its columns, its parameters and its coordinates.
//!
//! [`Nmcs`], [`Gp`] and local search see a `Space` and a fitness function, never a network. `stages`
//! sets them to work on a `Problem`, whose `Judge` measures candidates, and `selection` picks and
//! prunes the winner.

mod candidate;
mod gp;
mod judge;
mod ledger;
mod local;
mod nmcs;
mod ordered;
mod pareto;
mod parts;
mod problem;
mod projection;
mod relevance;
pub(crate) mod selection;
mod space;
mod split;
pub(crate) mod stages;
mod synthetic;
pub(crate) mod variation;

pub(crate) use candidate::has_points;
pub use candidate::{Candidate, Scored};
pub use gp::Gp;
pub(crate) use judge::{Judge, Measurement};
pub use ledger::{Ledger, Tally};
pub(crate) use local::LocalSearch;
pub use nmcs::Nmcs;
use pareto::pareto_front;
pub use parts::Parts;
pub(crate) use problem::Problem;
pub use projection::Projection;
pub(crate) use relevance::Relevance;
pub(crate) use space::{Costs, Gene, Space};

use crate::expr::Expr;
use crate::function::Found;
use crate::random::Seed;

/// Sees each candidate of a search, in order, with its fitness.
pub type Observer<'a> = dyn FnMut(&Candidate, f64) + Send + 'a;

/// Scores a candidate: higher is better, and never NaN. The seed is unique to the candidate's
/// position in the search. `None` ends the search, and that candidate is not counted.
///
/// A search on several threads may score a few candidates that then fall beyond its budget.
pub type Fitness<'a, T = Expr> = dyn Fn(&T, Seed) -> Option<f64> + Sync + 'a;

/// What a search leaves.
pub(crate) struct Searched {
    pub best: Found,
    pub front: Vec<Found>,
    pub evaluations: usize,
    pub improvements: Vec<(usize, f64)>,
}

impl Searched {
    /// For a function that was given, and not searched for.
    pub fn given(best: Found, observer: &mut Observer) -> Self {
        observer(
            &Candidate::new(best.function.expression.clone(), best.function.params),
            best.train,
        );
        Self {
            front: vec![best.clone()],
            improvements: vec![(1, best.train)],
            best,
            evaluations: 1,
        }
    }
}
