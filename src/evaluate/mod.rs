//! Measuring how good a function is.
//!
//! Searches, tuning, scores and `fit` all train and grade through one loop, [`Training::run`]. They
//! differ in its [`Criterion`] and its [`CategoryCap`].
//!
//! | Type | Its question |
//! |---|---|
//! | [`Evaluator`] | How fit is this function on these rows? [`tune`] and [`Objective`] ask it |
//! | `Trainer` | Which ρ, and which network, does `fit` give for these rows? |
//!
//! ```
//! use ccf_search::art::Params;
//! use ccf_search::evaluate::{CategoryCap, Evaluator, Sample, Setup};
//! use ccf_search::table::{Scaler, Table};
//! use ccf_search::{Halt, expr::Expr};
//!
//! let iris = Table::builtin("iris").unwrap();
//! let sample = Sample::new(&iris, &Scaler::fit(&iris).unwrap(), None).unwrap();
//! let (weber, params, halt) = (Expr::weber(), Params { rho: 0.5, ..Params::default() }, Halt::default());
//! let ari = Evaluator::new(&sample, Setup::default()).fitness(&weber, &params, CategoryCap::Rows, &halt);
//! assert!(ari.unwrap() > 0.1);
//! ```

mod budget;
mod cap;
mod criterion;
mod evaluator;
mod folds;
mod groups;
mod merged;
mod objective;
mod sample;
mod scoring;
mod serial;
mod trainer;
mod training;
mod tuning;
mod vigilance;

pub use budget::training_rows;
pub(crate) use budget::{RowBudget, draw};
pub use cap::{CategoryCap, MAX_CATEGORIES};
pub use criterion::Criterion;
pub(crate) use criterion::{labelled_ari, telling_classes};
pub(crate) use evaluator::check_orders;
pub use evaluator::{DEFAULT_ORDERS, Evaluator, Setup, WORST};
pub use folds::{blocks, stratified, stratified_groups};
pub(crate) use folds::{deal, near_held_out};
pub(crate) use groups::{independent_groups, is_split_by_blocks};
pub use groups::{row_groups, twins_by_chance};
pub(crate) use merged::MergingEvaluator;
pub use objective::Objective;
pub use sample::Sample;
pub use scoring::{ScoreFn, Scoring};
pub use serial::{effective_rows, is_serial};
pub use trainer::Presentation;
pub(crate) use trainer::Trainer;
pub use training::{Graded, Training};
pub use tuning::{Tuned, tune};
pub(crate) use tuning::{params_at, position_of};
pub use vigilance::RhoChoice;
