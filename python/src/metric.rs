//! A Python function as a search's fitness.

use std::sync::{Arc, OnceLock};

use ccf_search::Halt;
use ccf_search::evaluate::Scoring;
use ccf_search::table::Table;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::params::Params;

pub struct Metric {
    name: String,
    /// Takes the numbers of the rows' classes, and the network's answers.
    function: Py<PyAny>,
    /// The first exception that it raised.
    failure: OnceLock<PyErr>,
}

impl Metric {
    /// The parameter `metric` is a name, and what makes the function of the classes' names.
    pub fn of(params: &Params<'_>, tables: &[Table]) -> PyResult<Option<Arc<Self>>> {
        let Some((name, make)) = params.get::<(String, Bound<PyAny>)>("metric", "a pair")? else {
            return Ok(None);
        };
        let classes =
            tables.first().and_then(|table| table.label.as_ref()).map(|label| &label.classes);
        let function = make.call1((classes,))?.unbind();
        Ok(Some(Arc::new(Self { name, function, failure: OnceLock::new() })))
    }

    /// An exception cancels `halt`.
    pub fn scoring(self: Arc<Self>, halt: &Halt) -> Scoring {
        let (name, halt) = (self.name.clone(), halt.clone());
        let score = move |classes: &[u32], answers: &[u32]| {
            let call = |py: Python<'_>| {
                let arrays = (PyArray1::from_slice(py, classes), PyArray1::from_slice(py, answers));
                let score = self.function.call1(py, arrays).and_then(|score| score.extract(py));
                score.unwrap_or_else(|cause| {
                    _ = self.failure.set(cause);
                    halt.cancel();
                    f64::NAN
                })
            };
            if halt.is_cancelled() {
                f64::NAN
            } else {
                Python::try_attach(call).unwrap_or(f64::NAN)
            }
        };
        Scoring::Custom(name, Some(Arc::new(score)))
    }

    /// Raises what the function raised.
    pub fn check(&self, py: Python<'_>) -> PyResult<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(cause.clone_ref(py)))
    }
}
