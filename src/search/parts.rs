//! Which parts of a candidate a search varies.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, refuse};

const NAMES: [&str; 4] = ["formula", "columns", "parameters", "coordinates"];

/// The parts that are searched. As text it is a list such as `formula,columns`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Parts {
    /// The expression.
    pub formula: bool,
    /// The columns that make up `A`.
    pub columns: bool,
    /// Those of ρ, α and β that are not fixed.
    pub parameters: bool,
    /// The coordinates of `x` and `c_j`, which are fitted to the labels.
    pub coordinates: bool,
}

impl Parts {
    const NONE: Self =
        Self { formula: false, columns: false, parameters: false, coordinates: false };
    /// The paper's search.
    pub const FORMULA: Self = Self { formula: true, ..Self::NONE };
    /// Plain tuning.
    pub const PARAMETERS: Self = Self { parameters: true, ..Self::NONE };
    /// Everything.
    pub const ALL: Self =
        Self { formula: true, columns: true, parameters: true, coordinates: true };
}

impl FromStr for Parts {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let words = Vec::from_iter(list.split(',').map(str::trim));
        if let Some(word) = words.iter().find(|word| !NAMES.contains(word)) {
            refuse!("{word:?} is no part to search; list any of {}", NAMES.join(","));
        }
        let [formula, columns, parameters, coordinates] = NAMES.map(|name| words.contains(&name));
        Ok(Self { formula, columns, parameters, coordinates })
    }
}

impl fmt::Display for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let searched = [self.formula, self.columns, self.parameters, self.coordinates];
        let names = NAMES.into_iter().zip(searched).filter_map(|(name, is)| is.then_some(name));
        f.write_str(&Vec::from_iter(names).join(","))
    }
}

impl From<Parts> for String {
    fn from(parts: Parts) -> Self {
        parts.to_string()
    }
}

impl TryFrom<String> for Parts {
    type Error = Error;

    fn try_from(list: String) -> Result<Self> {
        list.parse()
    }
}
