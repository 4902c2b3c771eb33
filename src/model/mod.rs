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

mod fit;
mod general;
mod options;
mod parts;
mod predict;
mod quality;
mod rules;
mod trainer;
mod vigilance;

use std::path::Path;

pub use fit::Fitted;
pub use general::GeneralRule;
pub use options::{FitOptions, Presentation};
pub use predict::{Adjusted, Predicted};
pub use rules::{Condition, Rule};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use vigilance::RhoChoice;

use crate::art::{Category, Coordinates, Engine, Network, Params, Task};
use crate::expr::Expr;
use crate::function::{check_stored, is_winner};
use crate::table::{Fingerprint, Label, Scaler, match_names};
use crate::{Error, Result, files, refuse};

const TRAIN_IT: &str = "give it to `ccf-search fit --dataset TABLE --out model.json` as --ccf";

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    #[serde(deserialize_with = "files::upgraded")]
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
    /// For each category, the rows that it won in the last epoch of each training.
    pub rows: Vec<u64>,
    pub categories: Vec<Category>,
}

impl Model {
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            refuse!("{} is a folder, not a model; if it is a run, {TRAIN_IT}", path.display());
        }
        Self::from_json(&files::read_text(path, "model")?)
            .map_err(|cause| Error::input(format!("{}: {cause}", path.display())))
    }

    /// Replaces `path` whole, or leaves it as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_whole(path, |out| writeln!(out, "{}", self.to_json()))
    }

    /// Refuses a damaged model.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let model: Self = files::parse_json(json, "model").map_err(|cause| {
            match serde_json::from_slice(json).is_ok_and(|fields| is_winner(&fields)) {
                true => Error::input(format!("this is a winner, not a model; {TRAIN_IT}")),
                false => cause,
            }
        })?;
        model.check().map_err(|cause| {
            Error::input(format!("the model is damaged ({cause}); fit it again"))
        })?;
        Ok(model)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has only text keys")
    }

    pub fn is_classifier(&self) -> bool {
        self.params.task == Task::Classify
    }

    /// The class that a category answers with; `None` in a clusterer.
    pub fn class_of(&self, category: u32) -> Option<&str> {
        self.classes.get(self.categories[category as usize].class as usize).map(String::as_str)
    }

    fn check(&self) -> Result<()> {
        check_stored(&self.params)?;
        self.scaler.check()?;
        if let Some(coordinates) = &self.coordinates {
            coordinates.check(self.scaler.width())?;
        }
        if self.categories.is_empty() || self.rows.len() != self.categories.len() {
            refuse!("it needs at least one category, and a row count for each");
        }
        if self.is_classifier() == self.classes.is_empty() {
            refuse!("a classifier lists its classes, and a clusterer has none");
        }
        if self.classes.iter().collect::<FxHashSet<_>>().len() < self.classes.len() {
            refuse!("a class is listed twice");
        }
        let classes = self.classes.len().max(1);
        if let Some(number) = self.categories.iter().position(|c| c.class as usize >= classes) {
            refuse!("category {number} has a class that is not listed");
        }
        self.restore().map(drop)
    }

    fn restore(&self) -> Result<(Engine, Network)> {
        let features = self.scaler.width();
        let engine = Engine::new(&self.expression, &self.params, features);
        let dimensions = self.coordinates.as_ref().map_or(features, |c| c.axes.len());
        let network = engine.restore(&self.categories, dimensions)?;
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
