//! The model file: reading, checking and writing it.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Assignment, Category, Model};
use crate::art::{self, Task};
use crate::function::{check_stored, is_winner};
use crate::{Error, Result, files, message, refuse};

const TRAIN_IT: &str = "give it to `ccf-search fit --dataset TABLE --out model.json` as ";

impl Model {
    /// Reads a model file of any format so far.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        if path.is_dir() {
            refuse!("{name} is a folder, not a model; if it is a run, {TRAIN_IT}"[ccf]);
        }
        Self::from_json(&files::read_text(path, "model")?)
            .map_err(|cause| Error::input(message!("{name}: "(cause))))
    }

    /// Replaces `path` whole, or leaves it as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write_whole(path, |out| writeln!(out, "{}", self.to_json()))
    }

    /// Refuses a damaged model.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let mut fields: Map<String, Value> = files::parse_json(json, "model")?;
        if is_winner(&fields) {
            refuse!("this is a winner, not a model; {TRAIN_IT}"[ccf]);
        }
        let damaged = |e| Error::input(format!("not a ccf-search model, or a damaged one: {e}"));
        if fields.get("format_version") == Some(&json!(1)) && !fields.contains_key("prototypes") {
            upgrade(&mut fields).map_err(damaged)?;
        }
        let model: Self = serde_json::from_value(fields.into()).map_err(damaged)?;
        model.check().map_err(|cause| {
            Error::input(format!("the model is damaged ({cause}); fit it again"))
        })?;
        Ok(model)
    }

    /// The contents of the model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has only text keys")
    }

    fn check(&self) -> Result<()> {
        check_stored(&self.params)?;
        self.scaler.check()?;
        if let Some(coordinates) = &self.coordinates {
            coordinates.check(self.scaler.width())?;
        }
        self.check_categories()?;
        self.check_prototypes()
    }

    fn check_categories(&self) -> Result<()> {
        if self.categories.is_empty() || !self.categories.is_sorted_by(|a, b| a.number < b.number) {
            refuse!("it needs at least one category, in the order of their numbers");
        }
        if self.is_classifier() && self.classes.is_empty() {
            refuse!("a classifier lists its classes");
        }
        if self.classes.iter().collect::<FxHashSet<_>>().len() < self.classes.len() {
            refuse!("a class is listed twice");
        }
        let is_unlisted = |class: u32| class as usize >= self.classes.len();
        if let Some(category) = self.categories.iter().find(|c| c.class.is_some_and(is_unlisted)) {
            refuse!("category {} has a class that is not listed", category.number);
        }
        Ok(())
    }

    fn check_prototypes(&self) -> Result<()> {
        let owners = &self.prototype_categories;
        if self.prototypes.is_empty() || owners.len() != self.prototypes.len() {
            refuse!("it needs at least one prototype, and a category for each");
        }
        if owners.iter().any(|&number| self.category(number).is_none()) {
            refuse!("a prototype has a category that is not listed");
        }
        if self.assignment == Assignment::Choice {
            if !owners.iter().eq(self.categories.iter().map(|category| &category.number)) {
                refuse!("each prototype must be a category of its own");
            }
            let mut pairs = self.prototypes.iter().zip(&self.categories);
            if self.is_classifier()
                && !pairs.all(|(own, category)| category.class == Some(own.class))
            {
                refuse!("a prototype and its category differ in their class");
            }
        }
        self.restore().map(drop)
    }
}

/// In format 1, `categories` held the prototypes, and each was a category.
fn upgrade(fields: &mut Map<String, Value>) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Format1 {
        task: Task,
        rows: Vec<u64>,
        categories: Vec<art::Category>,
    }
    let Format1 { task, rows, categories: prototypes } = Format1::deserialize(&*fields)?;
    let category = |(number, (prototype, rows)): (u32, (&art::Category, u64))| Category {
        number,
        rows,
        class: (task == Task::Classify).then_some(prototype.class),
    };
    let categories: Vec<_> = (0..).zip(prototypes.iter().zip(rows)).map(category).collect();
    fields.extend([
        ("assignment".into(), json!(Assignment::Choice)),
        ("prototype_categories".into(), (0..prototypes.len()).collect()),
        ("prototypes".into(), json!(prototypes)),
        ("categories".into(), json!(categories)),
    ]);
    Ok(())
}
