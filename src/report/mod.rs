//! Pages and exported code.

pub mod chart;
pub mod export;
mod formula;
mod outline;
pub mod page;
mod runs;

pub use runs::Report;
