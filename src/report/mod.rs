//! HTML pages.

pub mod chart;
pub mod margins;
pub mod page;
mod runs;

pub use runs::Report;
