//! Pages and exported code.

pub mod chart;
pub mod export;
mod formula;
pub mod margins;
mod outline;
pub mod page;
mod runs;

pub use runs::Report;
