//! Points that stand for rows: the one store of them, how it is filled, and how it follows a stream.
//!
//! A model of prototypes answers from a [`Store`], and the alarm keeps its baseline in another.

mod gaps;
mod lloyd;
mod metric;
mod place;
mod store;
mod update;

pub(crate) use gaps::fill_gaps;
pub(crate) use lloyd::lloyd;
pub(crate) use metric::Metric;
pub(crate) use place::usual_count;
pub(crate) use store::{Place, Store};
pub(crate) use update::Update;

/// Whether stored numbers are small enough for sums of their squares to stay finite.
pub(crate) fn are_moderate<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> bool {
    numbers.into_iter().all(|number| number.abs() < 1e120)
}
