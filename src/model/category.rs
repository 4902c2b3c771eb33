//! What a model answers with: one prototype of the network, or several.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A group of rows that a model tells from the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Category {
    /// What answers call it. It is the category's position in the model, until a stream forgets one.
    pub number: u32,
    /// The training rows that it took.
    pub rows: u64,
    /// Its name, as a position in the model's `classes`.
    pub class: Option<u32>,
}

/// How a model finds a row's category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Assignment {
    /// The choice function picks a prototype, and each prototype is a category.
    Choice,
    /// Prototypes are merged into categories, and the one with the nearest centroid answers.
    NearestPrototype,
}
