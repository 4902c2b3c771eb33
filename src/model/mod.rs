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

mod alarm;
mod category;
mod file;
mod fit;
mod fresh;
mod merged;
mod options;
mod predict;
mod rules;
mod stream;
mod summary;
mod testing;
mod widen;

use alarm::Alarm;
pub use alarm::{FALSE_ALARMS, check_false_alarms};
pub use category::{Assignment, Category};
pub use fit::Fitted;
pub use options::FitOptions;
pub use predict::{Adjusted, Detail, Input, Predicted};
pub use rules::{Condition, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stream::Progress;
pub use stream::{Answer, Stream};
pub use widen::GeneralRule;

use crate::Result;
use crate::art::{self, Centroids, Coordinates, Engine, Neighbour, Network, Params, Task};
pub use crate::evaluate::{Presentation, RhoChoice};
use crate::expr::Expr;
use crate::function::Merging;
use crate::table::{Fingerprint, Label, Scaler, match_names};

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    /// The format of the file.
    #[serde(deserialize_with = "crate::files::upgraded")]
    pub format_version: u32,
    /// The choice function.
    pub expression: Expr,
    /// The network's parameters.
    #[serde(flatten)]
    pub params: Params,
    /// The rules that merged the prototypes, if any did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merging: Option<Merging>,
    /// From the table's columns to features.
    pub scaler: Scaler,
    /// Without them, the function's points are the scaled features.
    pub coordinates: Option<Coordinates>,
    /// The column that held the training rows' classes.
    pub label: Option<String>,
    /// What a category's `class` stands for; empty if no row had one.
    pub classes: Vec<String>,
    /// Of the rows that the network was trained on.
    pub trained_on: Fingerprint,
    /// Of each table that the function was searched on.
    pub searched_on: Vec<Fingerprint>,
    /// The share of ordinary rows that it calls novel.
    pub false_alarms: f64,
    /// The user set ρ, so in a stream the network goes on learning by its own rule.
    pub keeps_vigilance: bool,
    /// How a row's category is found.
    pub assignment: Assignment,
    /// The nodes of the network. There are none once references answer.
    pub prototypes: Vec<art::Category>,
    /// The number of each prototype's category.
    pub prototype_categories: Vec<u32>,
    /// In the order of their numbers.
    pub categories: Vec<Category>,
    alarm: Alarm,
    progress: Progress,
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

    fn category_mut(&mut self, number: u32) -> &mut Category {
        let position = self.position(number).expect("only listed categories are referred to");
        &mut self.categories[position]
    }

    /// The held-out rows that the alarm was calibrated on. It is 0 for a model of format 1, whose
    /// alarm rests on its boxes alone.
    pub fn calibration_rows(&self) -> usize {
        self.alarm.calibration.rows()
    }

    /// Says so if those rows are too few to vouch for a rate of false alarms.
    pub fn calibration_warning(&self, rate: f64) -> Option<String> {
        let (rows, needed) = (self.calibration_rows(), (1.0 / rate).ceil() as usize - 1);
        (rows < needed).then(|| match rows {
            0 => format!(
                "The alarm was calibrated on no rows, which is too few for false alarms of {rate}, \
                 so novelty is only an estimate; fit the model again on {needed} rows or more."
            ),
            _ => format!(
                "The alarm was calibrated on {}, too few for false alarms of {rate}, which take \
                 {needed}; only rows well beyond all of them are novel.",
                crate::table::counted(rows, "row")
            ),
        })
    }

    fn is_novel(&self, novelty: f64) -> bool {
        novelty >= 1.0 || novelty > 1.0 - self.false_alarms
    }

    /// The probability of `class` for a row with these nearest references; NaN without a class.
    fn confidence(&self, nearest: &[Neighbour], class: Option<u32>) -> f64 {
        class.map_or(f64::NAN, |class| self.alarm.confidence(nearest, class, self.is_classifier()))
    }

    /// The length of a point.
    fn dimensions(&self) -> usize {
        self.coordinates.as_ref().map_or_else(|| self.scaler.width(), |c| c.axes.len())
    }

    /// The network and its engine.
    fn restore(&self) -> Result<(Engine, Network)> {
        let engine = Engine::new(&self.expression, &self.params, self.scaler.width());
        let network = engine.restore(&self.prototypes, self.dimensions())?;
        Ok((engine, network))
    }

    /// Those of merged prototypes.
    fn centroids(&self) -> Centroids {
        let mut centroids = Centroids::empty(self.dimensions());
        self.prototypes.iter().for_each(|prototype| centroids.push(&prototype.centroid));
        centroids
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
