//! The library's errors as Python's exceptions.

use std::io;

use ccf_search::{Error, Parameter};
use clap::ValueEnum;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

/// Remedies that are not just a parameter in place of a flag.
const PHRASES: [(&str, &str); 8] = [
    ("name that column with --label", "give the classes as y"),
    ("name another column with --label", "give another y"),
    ("name another with --label", "give another y"),
    ("leave it out with --ignore", "leave it out of X"),
    ("--task classify", "a classifier"),
    ("--rules standard", "rules=\"standard\""),
    ("--protocol held-out", "protocol=\"held-out\""),
    ("--folds 0", "folds=0"),
];

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(with_parameters(message.worded(spell))),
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

/// Turns `--max-nodes` into `max_nodes`, and so on.
fn with_parameters(message: String) -> String {
    let message = PHRASES.iter().fold(message, |text, (flag, python)| text.replace(flag, python));
    let words = message.split(' ').map(|word| match word.strip_prefix("--") {
        Some(flag) if flag.starts_with(char::is_lowercase) => flag.replace('-', "_"),
        _ => word.into(),
    });
    words.collect::<Vec<_>>().join(" ")
}
