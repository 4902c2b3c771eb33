//! Prototypes.

mod lloyd;

pub(crate) use lloyd::lloyd;
