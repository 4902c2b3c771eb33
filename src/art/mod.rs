//! Fuzzy ART and Fuzzy ARTMAP with any choice function.
//!
//! An [`Engine`] is a compiled function with its [`Params`]. It trains [`Network`]s on [`Rows`]
//! and predicts with them, with the same bits at every SIMD level. [`Online`] does both one row at
//! a time, and [`Centroids`] finds the centroids nearest to points.

mod cache;
mod centroids;
mod coordinates;
mod engine;
mod isolation;
mod kernel;
mod linear;
mod network;
mod online;
mod order;
mod params;
mod program;

pub(crate) use cache::ScoreCache;
pub use centroids::{Centroids, Neighbour, squared_distance};
pub use coordinates::Coordinates;
pub use engine::{Engine, Limits, Prediction, Rows, Stopped, Trained, simd_levels};
pub use network::{Category, Network};
pub use online::Online;
pub use order::Order;
pub use params::{Params, Rules, Task};
