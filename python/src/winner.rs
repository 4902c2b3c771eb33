//! A found function.

use std::collections::HashSet;
use std::path::PathBuf;

use ccf_search::export::{Format, export};
use ccf_search::run::stored_winner;
use ccf_search::{files, function};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::data::{Columns, columns};
use crate::error::{choose, raise};

/// A choice function with its parameters: the contents of `winner.json`.
#[pyclass(frozen, eq, module = "ccf_search._native")]
#[derive(PartialEq)]
pub struct Winner(pub function::Winner);

#[pymethods]
impl Winner {
    #[new]
    fn from_json(json: &str) -> PyResult<Self> {
        function::Winner::from_json(json.as_bytes()).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (export(&self.0, Format::Json),))
    }

    fn __repr__(&self) -> String {
        format!("<Winner {}>", self.0.simplified)
    }

    /// Reads a winner's file or a run's folder. `size` picks from the run's front by node count.
    #[staticmethod]
    #[pyo3(signature = (path, size=None))]
    fn load(path: PathBuf, size: Option<usize>) -> PyResult<Self> {
        stored_winner(&path, size).map(Self).map_err(raise)
    }

    /// Writes the file that the command line's `--ccf` reads.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        files::write_json(&path, &self.0).map_err(raise)
    }

    /// The text of `ccf-search export`: "json", "python", "artlib", "latex" or "dot".
    fn export(&self, format: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(export(&self.0, choose("format", format)?))
    }

    /// As the search found it.
    #[getter]
    fn expression(&self) -> String {
        self.0.function.expression.to_string()
    }

    /// Without its redundant parts.
    #[getter]
    fn simplified(&self) -> String {
        self.0.simplified.to_string()
    }

    #[getter]
    fn nodes(&self) -> usize {
        self.0.nodes
    }

    #[getter]
    fn rho(&self) -> f64 {
        self.0.function.params.rho
    }

    #[getter]
    fn alpha(&self) -> f64 {
        self.0.function.params.alpha
    }

    #[getter]
    fn beta(&self) -> f64 {
        self.0.function.params.beta
    }

    /// The names of the columns that it uses; empty if it takes all of any table.
    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.function.columns.chosen.clone()
    }

    /// The columns of its table, if it is tied to any. Without stored ranges, those that it uses
    /// count as numbers.
    #[getter]
    fn _columns(&self) -> Option<Columns> {
        let function::Columns { chosen, all } = &self.0.function.columns;
        if let Some(space) = &self.0.function.space {
            return Some(columns(&space.scaler.among(all.iter().map(String::as_str))));
        }
        let used = HashSet::<_>::from_iter(chosen);
        let column = |name: &String| (name.clone(), used.contains(name).then_some(false));
        let table = if all.is_empty() { chosen } else { all };
        (!chosen.is_empty()).then(|| table.iter().map(column).collect())
    }

    #[getter]
    fn _has_ranges(&self) -> bool {
        self.0.function.space.is_some()
    }
}
