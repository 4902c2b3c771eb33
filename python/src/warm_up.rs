//! The first rows of a stream that starts with no model.

use ccf_search::model;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::model::{Fit, bounds, fit_options, to_fit};
use crate::params::Params;
use crate::work::Workers;

#[pyclass(module = "ccf_search._native")]
pub struct WarmUp(model::WarmUp);

#[pymethods]
impl WarmUp {
    #[classattr]
    const FEW_ROWS: usize = model::WarmUp::FEW_ROWS;

    #[new]
    #[pyo3(signature = (json = None))]
    fn new(json: Option<&str>) -> PyResult<Self> {
        let stored = json.map(serde_json::from_str).transpose();
        Ok(Self(stored.map_err(|e| PyValueError::new_err(e.to_string()))?.unwrap_or_default()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (serde_json::to_string(&self.0).expect("it has only text"),))
    }

    fn push(&mut self, cells: Vec<(String, String)>, name: Option<String>) {
        self.0.push(cells, name);
    }

    fn mark_as_fitted(&mut self) {
        self.0.mark_as_fitted();
    }

    #[getter]
    fn is_over(&self) -> bool {
        self.0.is_over()
    }

    /// What `Model.fit` gives, if a new model is due.
    fn refit<'py>(&mut self, py: Python<'py>, params: Params<'py>) -> PyResult<Option<Fit<'py>>> {
        let (options, bounds) = (fit_options(&params)?, bounds(&params)?);
        let refit = |halt: &_| self.0.refit("class", bounds.as_deref(), &options, halt);
        Workers::new(1)?.run_borrowing(py, refit)?.map(|fitted| to_fit(py, fitted)).transpose()
    }

    /// Whether `refit` has anything to do.
    #[getter]
    fn is_due(&self) -> bool {
        self.0.is_due()
    }
}
