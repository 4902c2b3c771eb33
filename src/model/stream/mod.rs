//! Answers rows one at a time, and learns from them, for ever and in bounded memory.
//!
//! Known categories [follow](tracking) their rows, [`strays`] that recur become new ones, and what
//! is no longer seen is [forgotten](forgetting). All that decides a later answer is in the
//! [`Model`], so a stream that is saved and continued equals one that never stopped.

mod forgetting;
mod sentinels;
mod strays;
mod tracking;

use rustc_hash::FxHashMap;
pub(super) use tracking::{Observation, Progress, Track};

use super::{Adjusted, Assignment, FitOptions, Model, check_false_alarms, renumber};
use crate::art::{Centroids, Online, Task};
use crate::evaluate::MAX_CATEGORIES;
use crate::table::{Normaliser, Table, Value, Values, match_names};
use crate::{Error, Halt, Result, refuse};

/// The rows over which the share of those beyond the model's range is taken.
const RANGE_WINDOW: f64 = 1000.0;
/// A network that keeps its vigilance gives way once this share of the rows is beyond its range.
const MOST_BEYOND_RANGE: f64 = 1.0 / 3.0;

/// A model at work on a stream.
///
/// ```
/// use ccf_search::model::{FitOptions, Model, Stream};
/// use ccf_search::table::{Table, Value};
///
/// let iris = Table::builtin("iris").unwrap();
/// let model = Model::fit(iris, &FitOptions::default(), &Default::default())?.model;
/// let mut stream = Stream::new(model)?;
/// let row = [9.0, 9.0, 9.0, 9.0].map(Value::Number);
/// assert!(stream.learn(&row, Some("giant"))?.novel);
/// let category = stream.answer(&row)?.category;
/// assert_eq!(stream.model().class_of(category), Some("giant"));
/// # Ok::<(), ccf_search::Error>(())
/// ```
#[derive(Debug)]
pub struct Stream {
    model: Model,
    finder: Finder,
    max_categories: usize,
    normaliser: Normaliser,
    /// Each spelling of a class that has come, with its number.
    classes: FxHashMap<String, u32>,
    row: Observation,
    is_blank: bool,
    /// The row as the network takes it, and its point if the model has coordinates.
    scaled: Vec<f64>,
    point: Vec<f64>,
    adjusted: Adjusted,
}

/// What finds one row's prototype.
#[derive(Debug)]
enum Finder {
    Network(Box<Online>),
    Centroids(Box<Centroids>),
    References,
}

/// The answer for one row, which [`Model::predict`] would give too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    /// The number of its category.
    pub category: u32,
    /// The category's name, as a position in the model's `classes`.
    pub class: Option<u32>,
    /// The probability of that class; NaN without one.
    pub confidence: f64,
    /// The share of ordinary rows that are less strange.
    pub novelty: f64,
    /// The novelty is above 1 less the model's `false_alarms`.
    pub novel: bool,
    /// A stream made the category.
    pub is_new_category: bool,
}

impl Stream {
    /// Goes on from where `model` stands.
    pub fn new(model: Model) -> Result<Self> {
        Ok(Self {
            finder: Finder::of(&model)?,
            max_categories: MAX_CATEGORIES,
            normaliser: model.scaler.normaliser(),
            classes: FxHashMap::default(),
            row: Observation::new(model.scaler.width()),
            is_blank: false,
            scaled: Vec::new(),
            point: Vec::new(),
            adjusted: Adjusted::default(),
            model,
        })
    }

    /// Takes the limit on categories, the rate of false alarms and the network's parameters from
    /// `options`. Refuses what a trained model cannot change.
    pub fn configure(&mut self, options: &FitOptions) -> Result<()> {
        let params = self.model.further_params(options)?;
        if params != self.model.params {
            self.model.keeps_vigilance |= params.rho != self.model.params.rho;
            self.model.params = params;
            self.finder = Finder::of(&self.model)?;
        }
        self.max_categories = options.max_categories;
        options.false_alarms.map_or(Ok(()), |rate| self.set_false_alarms(rate))
    }

    /// Sets the share of ordinary rows that are called novel.
    pub fn set_false_alarms(&mut self, rate: f64) -> Result<()> {
        check_false_alarms(rate)?;
        self.model.false_alarms = rate;
        Ok(())
    }

    /// The model as it is now.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Another stream that stands where this one does.
    pub fn copy(&self) -> Result<Self> {
        Ok(Self { max_categories: self.max_categories, ..Self::new(self.model.clone())? })
    }

    /// Ends the stream.
    pub fn into_model(self) -> Model {
        self.model
    }

    /// Answers a row, which has one value for each of the scaler's used columns.
    pub fn answer(&mut self, row: &[Value]) -> Result<Answer> {
        self.take(row)?;
        self.row.locate(&self.model.alarm);
        let (category, model) = (self.find(), &self.model);
        let own = model.category(category).expect("every prototype has a category");
        let novelty = match self.is_blank {
            true => 1.0,
            false => model.alarm.calibration.novelty(self.row.score),
        };
        Ok(Answer {
            category,
            class: own.class,
            confidence: model.confidence(&self.row.nearest, own.class),
            novelty,
            novel: model.is_novel(novelty),
            is_new_category: own.is_new,
        })
    }

    /// Only a row's category and its class, which can be faster.
    pub fn category(&mut self, row: &[Value]) -> Result<(u32, Option<u32>)> {
        self.take(row)?;
        if let Finder::References = self.finder {
            self.row.locate(&self.model.alarm);
        }
        let category = self.find();
        Ok((category, self.model.category(category).and_then(|own| own.class)))
    }

    /// The probability of each of the model's classes for a row.
    pub fn probabilities(&mut self, row: &[Value]) -> Result<Vec<f64>> {
        let decided = self.answer(row)?.class.filter(|_| self.model.is_classifier());
        let mut probabilities = vec![0.0; self.model.classes.len()];
        self.model.alarm.probabilities(&self.row.nearest, decided, &mut probabilities);
        Ok(probabilities)
    }

    /// Answers a row, and then learns from it and from its class.
    pub fn learn(&mut self, row: &[Value], class: Option<&str>) -> Result<Answer> {
        let answer = self.answer(row)?;
        let class = class.filter(|_| !self.is_blank).map(|name| self.class_number(name));
        self.model.progress.has_unrecorded_rows = true;
        self.absorb(class)?;
        Ok(answer)
    }

    /// Learns from each row in turn. Returns the categories that took them.
    pub fn learn_table(&mut self, table: &Table, halt: &Halt) -> Result<(Vec<u32>, Adjusted)> {
        let source = self.model.scaler.source(table)?;
        let classes = table.label.as_ref().map_or_else(Vec::new, |label| {
            self.model.label.get_or_insert_with(|| label.column.clone());
            renumber(label, &mut self.model.classes)
        });
        self.model.trained_on = self.model.trained_on.clone().including(table);
        self.adjusted = Adjusted::default();
        let mut labels = Vec::with_capacity(table.rows());
        for row in 0..table.rows() {
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            self.adjusted.unseen += source.gather(row, &mut self.row.features);
            self.adjusted.filled += self.normaliser.normalise(&mut self.row.features);
            self.is_blank = source.is_blank(row);
            self.row.locate(&self.model.alarm);
            labels.push(self.absorb(classes.get(row).copied().flatten())?);
        }
        Ok((labels, self.adjusted))
    }

    /// Makes `row` the current row.
    fn take(&mut self, row: &[Value]) -> Result<()> {
        let (mut values, mut features) = (row.iter(), &mut self.row.features[..]);
        self.is_blank = true;
        for (column, known) in self.model.scaler.used_columns().zip(self.model.scaler.text_values())
        {
            let own = features.split_off_mut(..known.map_or(1, <[_]>::len)).expect("they add up");
            match (known, values.next()) {
                (None, Some(&Value::Number(number))) if !number.is_infinite() => {
                    self.is_blank &= number.is_nan();
                    own[0] = number;
                }
                (Some(known), Some(Value::Text(text))) => {
                    self.is_blank &= text == Values::GAP;
                    own.fill(0.0);
                    place_of(text, known).inspect(|&place| own[place] = 1.0);
                }
                (None, _) => refuse!("column {column:?} needs a finite number"),
                (Some(_), _) => refuse!("column {column:?} needs text"),
            }
        }
        if values.next().is_some() {
            refuse!("the row has more values than the model has columns");
        }
        self.normaliser.normalise(&mut self.row.features);
        Ok(())
    }

    fn class_number(&mut self, name: &str) -> u32 {
        if let Some(&number) = self.classes.get(name) {
            return number;
        }
        let classes = &mut self.model.classes;
        let number = match_names(&[name.into()], classes)[0].unwrap_or_else(|| {
            classes.push(name.into());
            classes.len() - 1
        });
        *self.classes.entry(name.into()).or_insert(number as u32)
    }

    /// The current row's category.
    fn find(&mut self) -> u32 {
        if let Finder::References = self.finder {
            return self.model.alarm.references[self.row.place].category;
        }
        self.clip();
        let point = if self.point.is_empty() { &self.scaled } else { &self.point };
        let prototype = match &mut self.finder {
            Finder::Network(online) => online.choose(&self.scaled, point),
            Finder::Centroids(centroids) => centroids.nearest(point).index,
            Finder::References => unreachable!("it has returned"),
        };
        self.model.prototype_categories[prototype as usize]
    }

    /// Puts the current row in the network's terms. Counts the cells beyond its range.
    fn clip(&mut self) -> usize {
        self.scaled.clone_from(&self.row.features);
        let clipped = self.normaliser.clip(&mut self.scaled);
        let coordinate =
            |axis: &Vec<f64>| axis.iter().zip(&self.scaled).fold(0.0, |sum, (w, x)| sum + w * x);
        self.point.clear();
        self.point.extend(self.model.coordinates.iter().flat_map(|c| &c.axes).map(coordinate));
        clipped
    }

    /// Learns from the current row, and returns the category that took it.
    fn absorb(&mut self, class: Option<u32>) -> Result<u32> {
        let is_network = self.model.keeps_vigilance && self.model.assignment == Assignment::Choice;
        let network_needs_class = is_network && self.model.params.task == Task::Classify;
        if self.is_blank || (network_needs_class && class.is_none()) {
            return Ok(self.find());
        }
        let has_left_range = self.model.progress.beyond_range > MOST_BEYOND_RANGE;
        if self.model.assignment != Assignment::NearestReference && (!is_network || has_left_range)
        {
            self.model.hand_over_to_references(!is_network);
            self.finder = Finder::References;
            self.row.locate(&self.model.alarm);
        }
        let taken_by = matches!(self.finder, Finder::Network(_)).then(|| self.train(class));
        let category = self.model.track(&self.row, class, taken_by);
        let forgotten = self.model.sweep(self.max_categories, category);
        if !forgotten.is_empty() {
            self.model.forget(&forgotten, &self.row, category);
            self.finder = Finder::of(&self.model)?;
        }
        Ok(category)
    }

    /// Presents the current row to the network, and returns its category.
    fn train(&mut self, class: Option<u32>) -> u32 {
        let clipped = self.clip();
        self.adjusted.clipped += clipped;
        let share = &mut self.model.progress.beyond_range;
        *share += (f64::from(clipped > 0) - *share) / RANGE_WINDOW;
        let Finder::Network(online) = &mut self.finder else { unreachable!("it has a network") };
        let point = if self.point.is_empty() { &self.scaled } else { &self.point };
        let class = class.filter(|_| self.model.is_classifier());
        let prototype = online.learn(&self.scaled, point, class.unwrap_or(0)) as usize;
        let learned = online.network().category(prototype);
        if prototype < self.model.prototypes.len() {
            self.model.prototypes[prototype] = learned;
        } else {
            let number = self.model.open_category(class);
            self.model.prototypes.push(learned);
            self.model.prototype_categories.push(number);
        }
        self.model.prototype_categories[prototype]
    }
}

impl Finder {
    fn of(model: &Model) -> Result<Self> {
        Ok(match model.assignment {
            Assignment::Choice => {
                let (engine, network) = model.restore()?;
                Self::Network(Box::new(Online::new(engine, network)))
            }
            Assignment::NearestPrototype => Self::Centroids(Box::new(model.centroids())),
            Assignment::NearestReference => Self::References,
        })
    }
}

/// `known` is sorted.
fn place_of(text: &String, known: &[String]) -> Option<usize> {
    known.binary_search(text).ok().or_else(|| match_names(std::slice::from_ref(text), known)[0])
}
