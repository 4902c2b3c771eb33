//! Prototypes that a search placed among labelled rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, refuse};

/// Many small prototypes for each class, so that a class can have any shape. A network starts from
/// them, and its choice function only groups the rows that are near none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prototypes {
    /// Each prototype's centroid, in the coordinates.
    pub points: Vec<Vec<f64>>,
    /// Each prototype's category, from 0.
    pub categories: Vec<u32>,
    /// Each category's class.
    pub classes: Vec<String>,
    /// A row opened a prototype if its squared distance to all others of its class was above this.
    pub spacing: f64,
    /// A row is of no known class if its squared distance to every prototype is above this.
    pub reach: f64,
}

impl Prototypes {
    /// Refuses damaged ones, given the number of coordinates.
    pub(super) fn check(&self, dimensions: usize) -> Result<()> {
        let Self { points, categories, classes, spacing, reach } = self;
        let fits =
            |point: &Vec<f64>| point.len() == dimensions && point.iter().all(|x| x.abs() < 1e15);
        if points.is_empty() || !points.iter().all(fits) {
            refuse!("the stored prototypes are damaged: each needs {dimensions} coordinates");
        }
        let is_listed = |&category: &u32| (category as usize) < classes.len();
        if categories.len() != points.len() || !categories.iter().all(is_listed) {
            refuse!("the stored prototypes are damaged: each needs a category that has a class");
        }
        if !(*spacing > 0.0 && *reach > 0.0) {
            refuse!("the stored prototypes are damaged: their spacing and reach must be above 0");
        }
        Ok(())
    }
}
