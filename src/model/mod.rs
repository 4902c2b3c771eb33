//! A trained model with all that is needed to apply it: fitting, predicting and reading it.
//!
//! A model is a scaling, an alarm, and a [`Body`]: an ART network, or prototypes. That body answers
//! for as long as the model lives, and it is what a [`Stream`] teaches.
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

mod categories;
mod file;
mod fit;
mod fresh;
mod further;
mod merged;
mod migrate;
mod network;
mod options;
mod predict;
mod prototypes;
mod rules;
mod stream;
mod summary;
mod testing;
mod warm_up;
mod widen;

pub use crate::merge::{Count, CountChoice};
pub use categories::{Categories, Category};
pub use fit::Fitted;
pub use network::Network;
pub use options::FitOptions;
pub use predict::{Adjusted, Detail, Input, Predicted};
pub use prototypes::Prototypes;
pub use rules::{Condition, Rule};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use stream::{Answer, Stream};
pub use warm_up::WarmUp;
pub use widen::GeneralRule;

use crate::alarm::{Alarm, Evidence};
pub use crate::alarm::{FALSE_ALARMS, Reason, check_false_alarms};
use crate::art::{self, Coordinates, Neighbour, Params, Task};
pub use crate::evaluate::{Presentation, RhoChoice};
use crate::expr::Expr;
use crate::function::Merging;
use crate::prototypes::{Metric, Store};
use crate::table::{Fingerprint, Label, Normaliser, Scaler, match_names};

/// The contents of a model file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Model {
    /// The format of the file.
    #[serde(deserialize_with = "crate::files::upgraded")]
    pub format_version: u32,
    /// The choice function of the network, or the one that placed the prototypes.
    pub expression: Expr,
    /// Its parameters.
    #[serde(flatten)]
    pub params: Params,
    /// From the table's columns to features.
    pub scaler: Scaler,
    /// The column that held the training rows' classes.
    pub label: Option<String>,
    /// What a category's `class` stands for; empty if no row had one.
    pub classes: Vec<String>,
    /// Of the rows that it was trained on.
    pub trained_on: Fingerprint,
    /// Some rows came one at a time, and that fingerprint lacks them.
    has_unrecorded_rows: bool,
    /// Of each table that the function was searched on.
    pub searched_on: Vec<Fingerprint>,
    /// The share of ordinary rows that it calls novel.
    pub false_alarms: f64,
    /// What it answers with.
    #[serde(flatten)]
    pub categories: Categories,
    /// What finds a row's category.
    pub body: Body,
    alarm: Alarm,
}

/// The two kinds of model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Body {
    /// The choice function picks a node, and each node is a category.
    Network(Network),
    /// The nearest prototype answers, and a category may have many.
    Prototypes(Prototypes),
}

impl Body {
    /// Those of a network, one for each category in turn. Prototypes have none.
    pub fn nodes(&self) -> &[art::Category] {
        if let Self::Network(network) = self { &network.nodes } else { &[] }
    }

    /// The number of nodes or prototypes.
    pub fn size(&self) -> usize {
        if let Self::Prototypes(own) = self { own.store.len() } else { self.nodes().len() }
    }

    /// The rules that merged the prototypes, if any did.
    pub fn merging(&self) -> Option<&Merging> {
        if let Self::Prototypes(own) = self { own.merging.as_ref() } else { None }
    }

    /// Those that a search fitted, if it has any.
    pub fn coordinates(&self) -> Option<&Coordinates> {
        if let Metric::Coordinates(own) = self.metric() { Some(own) } else { None }
    }

    fn metric(&self) -> &Metric {
        let (Self::Network(Network { metric, .. }) | Self::Prototypes(Prototypes { metric, .. })) =
            self;
        metric
    }

    /// Clips whole rows of normalised features. Counts the cells that lay outside.
    fn clip(&self, normaliser: &Normaliser, cells: &mut [f64]) -> usize {
        match self {
            Self::Prototypes(own) if !own.limits.is_empty() => own.clip(cells),
            _ => normaliser.clip(cells),
        }
    }
}

impl Model {
    /// Whether each row was to be given its class.
    pub fn is_classifier(&self) -> bool {
        self.params.task == Task::Classify
    }

    /// The category with this number.
    pub fn category(&self, number: u32) -> Option<&Category> {
        self.categories.position(number).map(|position| &self.categories[position])
    }

    /// The class that a category answers with, if it has one.
    pub fn class_of(&self, category: u32) -> Option<&str> {
        Some(&self.classes[self.categories.class(category)? as usize])
    }

    /// The name of a column that an answer gives as its `because`.
    pub fn alarm_column(&self, because: u32) -> &str {
        self.alarm.columns.name(because as usize)
    }

    /// Whether its training rows depended on their neighbours.
    pub fn is_serial(&self) -> bool {
        self.alarm.serial.is_some()
    }

    /// The columns that had not settled in training, which the alarm judges by their changes.
    pub fn wandering_columns(&self) -> impl Iterator<Item = &str> {
        self.alarm.columns.wandering()
    }

    /// The training columns that it leaves out because they never varied.
    pub fn constant_columns(&self) -> impl Iterator<Item = &str> {
        let varying = self.scaler.used_columns().chain(self.alarm.columns.varying());
        let varying = rustc_hash::FxHashSet::from_iter(varying);
        self.scaler.column_names().filter(move |name| !varying.contains(name))
    }

    /// The held-out rows that the alarm was calibrated on. It is 0 for a model of format 1, whose
    /// alarm rests on its boxes alone.
    pub fn calibration_rows(&self) -> usize {
        self.alarm.calibration.rows()
    }

    /// Says so if those rows are too few to vouch for a rate of false alarms.
    pub fn calibration_warning(&self, rate: f64) -> Option<String> {
        self.alarm.warning(rate)
    }

    fn is_novel(&self, novelty: f64) -> bool {
        novelty >= 1.0 || novelty > 1.0 - self.false_alarms
    }

    /// The prototypes that weigh a row's classes, where the alarm's baseline does not: it knows
    /// nothing of a drift or of a class that came later.
    fn own_witnesses(&self, class: Option<u32>, novelty: f64) -> Option<&Prototypes> {
        let Body::Prototypes(own) = &self.body else { return None };
        let is_unknown = class.is_some() && !self.alarm.baseline.classes().any(|own| own == class);
        (self.is_classifier() || self.is_novel(novelty) || is_unknown).then_some(own)
    }

    /// For a row that was answered with `class`, from what a search of `store` has `found`.
    fn evidence<'a>(
        &self,
        (store, found): (&'a Store, &'a [Neighbour]),
        class: Option<u32>,
        novelty: f64,
    ) -> Evidence<'a> {
        let given = class.and_then(|own| match store.classes().any(|other| other == class) {
            // A classifier's answer is always its likeliest class.
            true => self.is_classifier().then_some((own, 1.001)),
            // The less like the known classes a row is, the surer it is of a later one.
            false => Some((own, 1.0 / (1.0 - novelty).clamp(1e-4, 0.999))),
        });
        Evidence { store, found, sharpness: self.alarm.sharpness, given }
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
