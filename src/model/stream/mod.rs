//! Answers rows one at a time.
//!
//! All that decides a later answer is in the [`Model`], so a stream that is saved and continued
//! equals one that never stopped.

mod learning;

use rustc_hash::FxHashMap;

use super::prototypes::Located;
use super::{Body, FitOptions, Model, Reason};
use crate::alarm::{Alarm, Evidence, Observation};
use crate::art::Online;
use crate::evaluate::MAX_CATEGORIES;
use crate::table::{Normaliser, Value, Values};
use crate::{Result, refuse};

/// A model at work on a stream.
///
/// A row has one value for each of its scaler's [`row_columns`](crate::table::Scaler::row_columns),
/// or only for the used ones.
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
#[derive(Clone, Debug)]
pub struct Stream {
    model: Model,
    /// The model's network, if it is one, laid out for single rows.
    online: Option<Box<Online>>,
    max_categories: usize,
    moving_baseline: bool,
    normaliser: Normaliser,
    /// Each spelling of a class that has come, with its number.
    classes: FxHashMap<String, u32>,
    /// The position in a row of each of the alarm's columns, and the length of a row.
    places: Vec<usize>,
    length: usize,
    /// The current row: normalised, and then clipped too.
    features: Vec<f64>,
    scaled: Vec<f64>,
    is_blank: bool,
    located: Located,
    observation: Observation,
    /// Which of its columns the rows lack, and the alarm for such rows.
    absent: Vec<bool>,
    narrowed: Option<Alarm>,
    /// The row that was last answered has not been learned, and may come again for that.
    is_pending: bool,
}

/// The answer for one row, which [`Model::predict`] would give too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// For a novel row, the column that contributes most; see [`Model::alarm_column`].
    pub because: Option<u32>,
    /// A stream made the category.
    pub is_new_category: bool,
}

impl Stream {
    /// Goes on from where `model` stands.
    pub fn new(model: Model) -> Result<Self> {
        let places = FxHashMap::from_iter(model.scaler.row_columns().zip(0..));
        let place = |(name, _)| places.get(name).copied().unwrap_or(usize::MAX);
        Ok(Self {
            online: online(&model)?,
            max_categories: MAX_CATEGORIES,
            moving_baseline: false,
            normaliser: model.scaler.normaliser(),
            classes: FxHashMap::default(),
            places: model.alarm.columns.iter().map(place).collect(),
            length: places.len(),
            features: vec![0.0; model.scaler.width()],
            scaled: Vec::new(),
            is_blank: false,
            located: Located::default(),
            observation: Observation {
                cells: model.alarm.columns.last_row(),
                ..Default::default()
            },
            absent: Vec::new(),
            narrowed: None,
            is_pending: false,
            model,
        })
    }

    /// Takes the limit on categories, the rate of false alarms, whether the baseline moves, and the
    /// network's parameters from `options`. Refuses what a trained model cannot change.
    pub fn configure(&mut self, options: &FitOptions) -> Result<()> {
        let before = self.model.params;
        self.model.configure(options)?;
        if self.model.params != before {
            self.online = online(&self.model)?;
        }
        (self.max_categories, self.moving_baseline) =
            (options.max_categories, options.moving_baseline);
        Ok(())
    }

    /// The model as it is now.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Ends the stream.
    pub fn into_model(self) -> Model {
        self.model
    }

    /// Answers the next row.
    pub fn answer(&mut self, row: &[Value]) -> Result<Answer> {
        self.take(row)?;
        self.advance(row);
        self.is_pending = true;
        let (category, novelty) = self.judge();
        let own = self.model.category(category).expect("every prototype has a category");
        let (class, novel) = (own.class, self.model.is_novel(novelty));
        Ok(Answer {
            category,
            class,
            confidence: class.map_or(f64::NAN, |own| self.evidence(class, novelty).confidence(own)),
            novelty,
            novel,
            because: novel.then(|| self.alarm().because(&self.observation)),
            is_new_category: own.is_new,
        })
    }

    /// The columns that contribute most to the novelty of the `row` that was just answered.
    pub fn reasons(&self, row: &[Value]) -> Vec<Reason> {
        let value = |column: usize| row.get(self.places[column]).cloned().unwrap_or(Value::Absent);
        self.alarm().reasons(&self.observation, &value)
    }

    /// Only a row's category and its class, which is faster, and does not move the stream on.
    pub fn category(&mut self, row: &[Value]) -> Result<(u32, Option<u32>)> {
        self.take(row)?;
        let category = self.find();
        Ok((category, self.model.categories.class(category)))
    }

    /// The probability of each of the model's classes for a row, which does not move it on either.
    pub fn probabilities(&mut self, row: &[Value]) -> Result<Vec<f64>> {
        self.take(row)?;
        let last = self.observation.clone();
        self.advance(row);
        let (category, novelty) = self.judge();
        let class = self.model.categories.class(category);
        let all = self.evidence(class, novelty).probabilities(self.model.classes.len());
        self.model.alarm.columns.set_last_row(&last.cells);
        self.observation = last;
        Ok(all)
    }

    /// Makes `row` the current row of the body.
    fn take(&mut self, row: &[Value]) -> Result<()> {
        let (scaler, mut values, mut features) =
            (&self.model.scaler, row.iter(), &mut self.features[..]);
        self.is_blank = true;
        for (column, known) in scaler.used_with_values() {
            let own = features.split_off_mut(..known.map_or(1, <[_]>::len)).expect("they add up");
            match (known, values.next()) {
                (None, Some(&Value::Number(number))) if !number.is_infinite() => {
                    self.is_blank &= number.is_nan();
                    own[0] = number;
                }
                (Some(known), Some(Value::Text(text))) => {
                    self.is_blank &= text == Values::GAP;
                    own.fill(0.0);
                    Values::position(text, known).inspect(|&place| own[place] = 1.0);
                }
                (None, _) => refuse!("column {column:?} needs a finite number"),
                (Some(_), _) => refuse!("column {column:?} needs text"),
            }
        }
        if row.len() > self.length {
            refuse!("the row has more values than the model has columns");
        }
        self.model.body.normalise(&self.normaliser, &mut self.features);
        Ok(())
    }

    /// Makes it that of the alarm, for which the last one is then the one before.
    fn advance(&mut self, row: &[Value]) {
        let (columns, own) = (&mut self.model.alarm.columns, &mut self.observation);
        std::mem::swap(&mut own.cells, &mut own.previous);
        columns.read_row(row, &self.places, &mut own.cells);
        columns.set_last_row(&own.cells);
    }

    /// Clips the current row, and finds its point. Counts the cells that lay outside.
    fn locate(&mut self) -> usize {
        self.scaled.clone_from(&self.features);
        let clipped = self.model.body.clip(&self.normaliser, &mut self.scaled);
        match &self.model.body {
            Body::Network(own) => own.metric.apply(&self.scaled, &mut self.located.point),
            Body::Prototypes(own) => own.locate(&self.scaled, &mut self.located),
        }
        self.located.is_clipped = clipped > 0;
        clipped
    }

    /// The category of the current row, once it is located.
    fn choose(&mut self) -> u32 {
        match (&self.model.body, &mut self.online) {
            (Body::Prototypes(own), _) => own.category(&self.located),
            (_, online) => {
                let online = online.as_mut().expect("a network is laid out");
                self.model.categories[online.choose(&self.scaled, &self.located.point) as usize]
                    .number
            }
        }
    }

    fn find(&mut self) -> u32 {
        self.locate();
        self.choose()
    }

    /// The current row's category and novelty.
    fn judge(&mut self) -> (u32, f64) {
        let absent = self.observation.cells.iter().map(|cell| cell.is_infinite());
        if self.is_moving() {
            // A copy would fall behind, so absent columns count as unknown in each row.
            (self.absent, self.narrowed) = (Vec::new(), None);
        } else if !absent.clone().eq(self.absent.iter().copied()) {
            self.absent = absent.collect();
            self.narrowed = self.model.alarm.narrowed(&self.observation.cells);
        }
        self.narrowed.as_ref().unwrap_or(&self.model.alarm).observe(&mut self.observation);
        (self.find(), self.model.alarm.novelty(&self.observation))
    }

    fn alarm(&self) -> &Alarm {
        self.narrowed.as_ref().unwrap_or(&self.model.alarm)
    }

    fn evidence(&self, class: Option<u32>, novelty: f64) -> Evidence<'_> {
        let witnesses = match self.model.own_witnesses(class, novelty) {
            Some(own) => (&own.store, &self.located.found[..]),
            None => (&self.model.alarm.baseline, &self.observation.found[..]),
        };
        self.model.evidence(witnesses, class, novelty)
    }

    fn is_moving(&self) -> bool {
        self.moving_baseline || self.model.alarm.is_provisional
    }
}

fn online(model: &Model) -> Result<Option<Box<Online>>> {
    let Body::Network(own) = &model.body else { return Ok(None) };
    let (engine, network) = own.restore(&model.expression, &model.params, model.scaler.width())?;
    Ok(Some(Box::new(Online::new(engine, network))))
}
