//! What a model answers with: one prototype of the network, or several.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stream::Track;

/// In a stream, the centre and the spread are those of about this many of the latest rows.
const REMEMBERED_ROWS: u64 = 1000;

/// A group of rows that a model tells from the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Category {
    /// What answers call it. It is the category's position in the model, until a stream forgets one.
    pub number: u32,
    /// The training rows that it took.
    pub rows: u64,
    /// Its name, as a position in the model's `classes`.
    pub class: Option<u32>,
    /// A stream made it, after the model was fitted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_new: bool,
    /// The mean of its rows' scaled features. It is empty where a box describes the category.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub centre: Vec<f64>,
    /// Their variances.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variances: Vec<f64>,
    #[serde(default, skip_serializing_if = "Track::is_unused")]
    pub(super) track: Track,
}

impl Category {
    /// Counts one more row, and moves the centre to it if there is one, or if it `needs_centre`.
    pub(super) fn count(&mut self, row: &[f64], needs_centre: bool) {
        if needs_centre && self.rows == 0 {
            (self.centre, self.variances) = (row.to_vec(), vec![0.0; row.len()]);
        }
        self.rows = self.rows.saturating_add(1);
        let rate = 1.0 / self.rows.min(REMEMBERED_ROWS) as f64;
        for ((mean, variance), x) in self.centre.iter_mut().zip(&mut self.variances).zip(row) {
            let offset = x - *mean;
            *mean += rate * offset;
            *variance = (1.0 - rate) * (*variance + rate * offset * offset);
        }
    }
}

/// How a model finds a row's category.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Assignment {
    /// The choice function picks a prototype, and each prototype is a category.
    Choice,
    /// Prototypes are merged into categories, and the one with the nearest centroid answers.
    NearestPrototype,
    /// The model has learned from a stream. The alarm's references, which can move anywhere, have
    /// taken the place of the prototypes.
    NearestReference,
}
