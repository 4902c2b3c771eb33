//! HTML pages, and their figures as SVG files.

pub mod chart;
mod figures;
mod grouping;
pub mod margins;
pub mod model;
pub mod page;
mod runs;

pub use figures::{Page, SvgFile};
pub use runs::Report;
