//! The library's errors as Python's exceptions.

use std::io;

use ccf_search::{Error, Parameter};
use clap::ValueEnum;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(message.worded(spell)),
        Error::Io { ref source, .. } => io::Error::new(source.kind(), error.to_string()).into(),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// The choice that `value` names, or an error that lists them all.
pub fn choose<T: ValueEnum>(name: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    T::from_str(&value.to_string(), false).map_err(|_| {
        let known = T::value_variants().iter().filter_map(T::to_possible_value);
        let known: Vec<_> = known.map(|choice| format!("{:?}", choice.get_name())).collect();
        wrong(name, &format!("one of {}", known.join(", ")), value)
    })
}

pub fn wrong(name: &str, kind: &str, value: &Bound<'_, PyAny>) -> PyErr {
    PyValueError::new_err(format!("{name} must be {kind}, not {value:?}"))
}

/// A parameter as an estimator's argument.
fn spell(Parameter { name, value }: &Parameter) -> String {
    let name = match *name {
        "label" => "y",
        "group" => "groups",
        "seed" => "random_state",
        "threads" => "n_jobs",
        name => name,
    };
    match value {
        None => name.into(),
        Some(value) if value.parse::<f64>().is_ok() => format!("{name}={value}"),
        Some(value) => format!("{name}={value:?}"),
    }
}
