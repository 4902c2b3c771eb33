//! Pages and exported code.

pub mod chart;
pub mod page;
