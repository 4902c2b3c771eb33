//! Finds better category choice functions for Fuzzy ART.

pub mod art;
mod error;
pub mod experiment;
pub mod expr;
pub mod files;
mod halt;
pub mod margins;
pub mod model;
pub mod random;
pub mod report;
pub mod run;
pub mod search;
pub mod stats;
pub mod table;

pub use error::{Error, Result};
pub use halt::Halt;
