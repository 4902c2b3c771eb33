//! The columns that a function was searched to use.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::table::{Table, list, positional_name, quote};
use crate::{Result, refuse};

/// The columns that make up `A`. The default is all of any table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Columns {
    /// Their names, in the table's order. Empty where the function takes every column.
    #[serde(rename = "columns", skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<String>,
    /// All that they were chosen from, by which a table without names is matched.
    #[serde(rename = "table_columns", skip_serializing_if = "Vec::is_empty")]
    pub all: Vec<String>,
}

impl Columns {
    /// Whether each of the table's features is chosen. Refuses a table that lacks one.
    pub fn among(&self, table: &Table) -> Result<Vec<bool>> {
        let names = || table.features.iter().map(|column| &column.name);
        let (chosen, own) = (FxHashSet::from_iter(&self.chosen), FxHashSet::from_iter(names()));
        if chosen.is_subset(&own) {
            return Ok(names().map(|name| chosen.is_empty() || chosen.contains(name)).collect());
        }
        if names().len() == self.all.len()
            && names().cloned().eq((0..self.all.len()).map(positional_name))
        {
            return Ok(self.all.iter().map(|name| chosen.contains(name)).collect());
        }
        let missing = list(self.chosen.iter().filter(|c| !own.contains(c)).map(|c| quote(c)));
        refuse!(
            "the table lacks {missing}, which the winner uses; give a table that has its columns, \
             or search on this one"
        )
    }

    /// The table with only these features.
    pub fn of(&self, mut table: Table) -> Result<Table> {
        let mut is_chosen = self.among(&table)?.into_iter();
        table.features.retain(|_| is_chosen.next() == Some(true));
        Ok(table)
    }
}
