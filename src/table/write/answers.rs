//! What the writers share.

use std::io;

use crate::Error;

/// A column to add, with a cell for each row.
#[derive(Clone, Copy, Debug)]
pub enum Answers<'a> {
    /// Whole numbers.
    Counts(&'a [u32]),
    /// True or false.
    Flags(&'a [bool]),
    /// NaN is an empty cell.
    Numbers(&'a [f64]),
    /// `None` is an empty cell.
    Texts(&'a [Option<&'a str>]),
}

/// An input column's name, kept apart from those of the added columns.
pub fn apart(name: &str, added: &[&str]) -> String {
    if added.contains(&name) { format!("{name} (input)") } else { name.into() }
}

pub fn unwritable(error: io::Error) -> Error {
    Error::io("cannot write the rows")(error)
}
