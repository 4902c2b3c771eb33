//! Judging a function on rows.

mod fitness;
mod folds;
mod objective;
mod sample;
mod tuning;

pub use fitness::{Judge, WORST};
pub use folds::stratified;
pub use objective::Objective;
pub use sample::Sample;
pub(crate) use tuning::three_digits;
pub use tuning::{Tuned, tune};

/// The most categories that a network may have outside a search, unless the user raises it.
pub const MAX_CATEGORIES: usize = 100_000;
