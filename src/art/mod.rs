//! Fuzzy ART and Fuzzy ARTMAP with any choice function.
//!
//! An [`Engine`] is a compiled function with its [`Params`]. It trains [`Network`]s on [`Rows`]
//! and predicts with them, with the same bits at every SIMD level.

mod centroids;
mod coordinates;
mod engine;
mod isolation;
mod kernel;
mod linear;
mod network;
mod order;
mod params;
mod precedents;
mod program;

pub use centroids::{Centroids, Neighbour, squared_distance};
pub use coordinates::Coordinates;
pub use engine::{Engine, Limits, Prediction, Rows, Stopped, Trained, simd_levels};
pub use isolation::{Isolation, least_gap};
pub use kernel::Transcript;
pub use network::{Category, Network};
pub use order::Order;
pub use params::{Params, Rules, Task};
pub use precedents::{Departure, Precedents};
