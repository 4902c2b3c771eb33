//! The extension module `ccf_search._native`. It converts arguments and calls the library.

mod data;
mod error;
mod metric;
mod model;
mod params;
mod row;
mod search;
mod warm_up;
mod winner;
mod work;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        data::positional_names, data::reason_to_leave_out, model::Model, model::resolve,
        search::search, warm_up::WarmUp, winner::Winner,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
