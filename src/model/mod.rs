//! A trained network with all that is needed to apply it: fitting, predicting and reading it.
//!
//! ```
//! use ccf_search::model::{FitOptions, Model};
//! use ccf_search::{Halt, table::Table};
//!
//! let iris = Table::builtin("iris").unwrap();
//! let options = FitOptions { categories: Some(3), ..FitOptions::default() };
//! let model = Model::fit(iris.clone(), &options, &Halt::default())?.model;
//! assert_eq!(model.categories.len(), 3);
//! assert_eq!(model.predict(&iris, &Halt::default())?.labels.len(), 150);
//! # Ok::<(), ccf_search::Error>(())
//! ```

mod category;
mod file;
mod fit;
mod general;
mod options;
mod parts;
mod predict;
mod rules;

pub use category::{Assignment, Category};
pub use fit::Fitted;
pub use general::GeneralRule;
pub use options::FitOptions;
pub use predict::{Adjusted, Predicted};
pub use rules::{Condition, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::art::{self, Coordinates, Engine, Network, Params, Task};
pub use crate::evaluate::{Presentation, RhoChoice};
use crate::expr::Expr;
use crate::table::{Fingerprint, Label, Scaler, match_names};

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    #[serde(deserialize_with = "crate::files::upgraded")]
    pub format_version: u32,
    /// The choice function.
    pub expression: Expr,
    #[serde(flatten)]
    pub params: Params,
    pub scaler: Scaler,
    /// Without them, the function's points are the scaled features.
    pub coordinates: Option<Coordinates>,
    /// The column that held the training rows' classes.
    pub label: Option<String>,
    /// What a category's `class` stands for; empty in a clusterer.
    pub classes: Vec<String>,
    /// Of the rows that the network was trained on.
    pub trained_on: Fingerprint,
    /// Of each table that the function was searched on.
    pub searched_on: Vec<Fingerprint>,
    /// How a row's category is found.
    pub assignment: Assignment,
    /// The nodes of the network.
    pub prototypes: Vec<art::Category>,
    /// The number of each prototype's category.
    pub prototype_categories: Vec<u32>,
    /// In the order of their numbers.
    pub categories: Vec<Category>,
}

impl Model {
    /// Whether it is a Fuzzy ARTMAP.
    pub fn is_classifier(&self) -> bool {
        self.params.task == Task::Classify
    }

    /// The category with this number.
    pub fn category(&self, number: u32) -> Option<&Category> {
        self.position(number).map(|position| &self.categories[position])
    }

    /// The class that a category answers with, if it has one.
    pub fn class_of(&self, category: u32) -> Option<&str> {
        Some(&self.classes[self.category(category)?.class? as usize])
    }

    fn position(&self, number: u32) -> Option<usize> {
        match self.categories.get(number as usize) {
            Some(category) if category.number == number => Some(number as usize),
            _ => self.categories.binary_search_by_key(&number, |category| category.number).ok(),
        }
    }

    /// The network, and the engine that finds a row's prototype in it.
    fn restore(&self) -> Result<(Engine, Network)> {
        let features = self.scaler.width();
        let engine = match self.assignment {
            Assignment::Choice => Engine::new(&self.expression, &self.params, features),
            Assignment::NearestPrototype => {
                let nearest = "0 - sqdist(x, c_j)".parse().expect("well typed");
                Engine::new(&nearest, &Params::default(), features)
            }
        };
        let dimensions = self.coordinates.as_ref().map_or(features, |c| c.axes.len());
        let network = engine.restore(&self.prototypes, dimensions)?;
        Ok((engine, network))
    }
}

/// Each row's position in `known`, to which classes that it lacks are added.
fn renumber(label: &Label, known: &mut Vec<String>) -> Vec<Option<u32>> {
    let places = match_names(&label.classes, known);
    let mut numbers = vec![0; label.classes.len()];
    for (class, rows) in label.counts().into_iter().enumerate() {
        if rows > 0 {
            numbers[class] = places[class].unwrap_or_else(|| {
                known.push(label.classes[class].clone());
                known.len() - 1
            }) as u32;
        }
    }
    label.codes.iter().map(|&code| Some(numbers[code? as usize])).collect()
}
