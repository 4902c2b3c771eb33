//! Users' tables: reading them, and scaling them for the network.

mod matrix;

pub use matrix::{Matrix, SNAP, snap};
