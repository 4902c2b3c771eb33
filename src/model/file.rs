//! The model file: reading, checking and writing it.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::alarm::{Alarm, are_tame};
use super::{Assignment, Category, FALSE_ALARMS, Model, Progress, check_false_alarms};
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
        let parsed = files::parse_json::<Map<String, Value>>(json, "model");
        // One that was written by hand has no format, so it does not parse.
        let is_a_winner = match &parsed {
            Ok(fields) => is_winner(fields),
            Err(_) => serde_json::from_slice(json).is_ok_and(|fields| is_winner(&fields)),
        };
        if is_a_winner {
            refuse!("this is a winner, not a model; {TRAIN_IT}"[ccf]);
        }
        let mut fields = parsed?;
        let damaged = |e| Error::input(format!("not a ccf-search model, or a damaged one: {e}"));
        let is_format_1 = fields.get("format_version") == Some(&json!(1));
        if is_format_1 {
            upgrade(&mut fields).map_err(damaged)?;
        }
        let mut model: Self = serde_json::from_value(fields.into()).map_err(damaged)?;
        let checked = model.check_network().and_then(|()| {
            if is_format_1 {
                model.estimate_alarm();
            }
            model.check_alarm()
        });
        match checked {
            Ok(()) => Ok(model),
            Err(cause) => refuse!("the model is damaged ({cause}); fit it again"),
        }
    }

    /// The contents of the model's file.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a model has only text keys")
    }

    fn check_network(&self) -> Result<()> {
        check_stored(&self.params)?;
        self.scaler.check()?;
        if let Some(coordinates) = &self.coordinates {
            coordinates.check(self.scaler.width())?;
        }
        self.check_categories()?;
        self.check_prototypes()
    }

    fn check_alarm(&self) -> Result<()> {
        check_false_alarms(self.false_alarms)?;
        self.alarm.check(self.scaler.width(), self.classes.len())?;
        if self.alarm.references.iter().any(|(_, own)| self.category(own.category).is_none()) {
            refuse!("a reference has a category that is not listed");
        }
        if !self.progress.fits(self.scaler.width()) {
            refuse!("the state of its stream does not fit its features");
        }
        Ok(())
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
        let is_sound = |Category { number, centre, variances, track, .. }: &Category| {
            [0, self.scaler.width()].contains(&centre.len())
                && variances.len() == centre.len()
                && are_tame(centre.iter().chain(variances))
                && track.is_sound()
                && *number < u32::MAX / 2
        };
        if let Some(category) = self.categories.iter().find(|category| !is_sound(category)) {
            refuse!("category {} does not fit its features", category.number);
        }
        Ok(())
    }

    fn check_prototypes(&self) -> Result<()> {
        let owners = &self.prototype_categories;
        let needs_none = self.assignment == Assignment::NearestReference;
        if self.prototypes.is_empty() != needs_none || owners.len() != self.prototypes.len() {
            refuse!("it needs prototypes unless references answer, and a category for each");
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
            return self.restore().map(drop);
        }
        let fits = |own: &art::Category| {
            own.centroid.len() == self.dimensions() && own.centroid.iter().all(|c| c.abs() < 1e120)
        };
        if !self.prototypes.iter().all(fits) {
            refuse!("a prototype's centroid does not fit its features");
        }
        Ok(())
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
        ..Category::default()
    };
    let categories: Vec<_> = (0..).zip(prototypes.iter().zip(rows)).map(category).collect();
    fields.extend([
        ("false_alarms".into(), json!(FALSE_ALARMS)),
        ("keeps_vigilance".into(), json!(false)),
        ("alarm".into(), json!(Alarm::default())),
        ("progress".into(), json!(Progress::default())),
        ("assignment".into(), json!(Assignment::Choice)),
        ("prototype_categories".into(), (0..prototypes.len()).collect()),
        ("prototypes".into(), json!(prototypes)),
        ("categories".into(), json!(categories)),
    ]);
    Ok(())
}
