//! An estimator's parameters, as the library's types.

use std::path::PathBuf;
use std::time::Duration;

use ccf_search::function::{Ccf, Fixed};
use ccf_search::run::{parse_time_limit, resolve_ccf, stored_winner};
use clap::ValueEnum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{choose, raise, wrong};
use crate::winner::Winner;

const MAX_THREADS: usize = 1024;

/// A parameter that is absent or `None` is not set.
#[derive(FromPyObject)]
pub struct Params<'py>(Bound<'py, PyDict>);

impl<'py> Params<'py> {
    pub fn any(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(name)?.filter(|value| !value.is_none()))
    }

    /// `kind` says in words what a `T` is.
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, kind: &str) -> PyResult<Option<T>> {
        let convert = |value: Bound<'py, _>| value.extract().map_err(|_| wrong(name, kind, &value));
        self.any(name)?.map(convert).transpose()
    }

    pub fn count(&self, name: &str) -> PyResult<Option<usize>> {
        self.get(name, "a whole number, not negative")
    }

    pub fn number(&self, name: &str) -> PyResult<Option<f64>> {
        self.get(name, "a number")
    }

    pub fn choice<T: ValueEnum>(&self, name: &str) -> PyResult<Option<T>> {
        self.any(name)?.map(|value| choose(name, &value)).transpose()
    }

    pub fn seed(&self) -> PyResult<u64> {
        Ok(self.get("random_state", "from 0 to 2**64 - 1")?.unwrap_or_default())
    }

    pub fn fixed(&self) -> PyResult<Fixed> {
        let [rho, alpha, beta] = ["rho", "alpha", "beta"].map(|name| self.number(name));
        Ok(Fixed { rho: rho?, alpha: alpha?, beta: beta? })
    }

    /// 0 is one for each core.
    pub fn threads(&self) -> PyResult<usize> {
        match self.get::<isize>("n_jobs", "a whole number")? {
            None | Some(-1) => Ok(0),
            Some(jobs @ ..0) => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                Ok((cores + 1).saturating_sub(jobs.unsigned_abs()).max(1))
            }
            Some(jobs) if (1..=MAX_THREADS as isize).contains(&jobs) => Ok(jobs as usize),
            Some(jobs) => Err(PyValueError::new_err(format!(
                "n_jobs must be from 1 to {MAX_THREADS}, or None or -1 for all cores, or -2 for \
                 all but one and so on, not {jobs}"
            ))),
        }
    }

    pub fn time_limit(&self) -> PyResult<Option<Duration>> {
        let Some(value) = self.any("time_limit")? else { return Ok(None) };
        let text = match value.extract::<f64>() {
            Ok(seconds) => format!("{:.0}ms", seconds * 1000.0),
            Err(_) => value.to_string(),
        };
        let kind = "seconds or text such as \"20m\", above 0 and up to a year";
        parse_time_limit(&text).map(Some).map_err(|_| wrong("time_limit", kind, &value))
    }
}

pub fn ccf(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Ccf> {
    let winner = if let Ok(text) = value.extract::<String>() {
        return resolve_ccf(&text, None).map_err(raise);
    } else if let Ok(path) = value.extract::<PathBuf>() {
        stored_winner(&path, None).map_err(raise)?
    } else if let Ok(winner) = value.cast::<Winner>() {
        winner.get().0.clone()
    } else {
        return Err(wrong(name, "text, a path or a Winner", value));
    };
    Ok(Ccf::Winner(Box::new(winner)))
}
