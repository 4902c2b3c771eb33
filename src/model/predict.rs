//! Applies a model to many rows, a block at a time, so that no scaled copy of them is ever whole.

use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

use super::{Assignment, Model};
use crate::art::{Centroids, Engine, Network, Rows};
use crate::table::{Matrix, Normaliser, Source, Table};
use crate::{Error, Halt, Result, refuse};

/// A block of about this many cells stays in the cache from its scaling to its answers.
const BLOCK_CELLS: usize = 1 << 14;
/// A network is laid out again for each block, which takes this many rows to pay for.
const NETWORK_ROWS: usize = 2048;

/// The rows to answer.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Columns are found by name, and others are passed over.
    Table(&'a Table),
    /// Row after row, with a number for each of the scaler's used columns. NaN is a gap.
    Numbers(&'a [f64]),
    /// This many rows that another program holds, which it hands over a few at a time.
    Parts(usize, &'a (dyn Fn(Range<usize>) -> Result<Table> + Sync)),
}

/// How much to work out for each row. Each level adds to the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only `labels`, which is several times faster.
    Categories,
    /// Also `novelty`, `novel` and `confidence`.
    Novelty,
    /// Also `probabilities`.
    Probabilities,
}

/// The answers for some rows. What was not asked for is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predicted {
    /// Each row's category; [`Model::class_of`] gives its class.
    pub labels: Vec<u32>,
    /// The share of ordinary rows that are less strange, from 0 to 1.
    pub novelty: Vec<f64>,
    /// The novelty is above 1 less the model's `false_alarms`.
    pub novel: Vec<bool>,
    /// The probability of the category's class, or NaN if it has none. Empty without any classes.
    pub confidence: Vec<f64>,
    /// For each row in turn, the probability of each of the model's classes.
    pub probabilities: Vec<f64>,
    /// The cells that scaling could not take as they were.
    pub adjusted: Adjusted,
    /// The part of the time that went on finding categories for scaled rows.
    pub predict_seconds: f64,
}

/// The cells that scaling could not take as they were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Adjusted {
    /// Numbers outside the training range, which a network cannot tell from its ends.
    pub clipped: usize,
    /// Gaps, which took the training median.
    pub filled: usize,
    /// Text that the training rows did not have.
    pub unseen: usize,
}

impl std::ops::AddAssign for Adjusted {
    fn add_assign(&mut self, more: Self) {
        self.clipped += more.clipped;
        self.filled += more.filled;
        self.unseen += more.unseen;
    }
}

impl Model {
    /// Each row's category, novelty and confidence. Columns are found by name.
    pub fn predict(&self, table: &Table, halt: &Halt) -> Result<Predicted> {
        self.answer(Input::Table(table), Detail::Novelty, halt)
    }

    /// The same for rows in any form, and with more or less detail.
    pub fn answer(&self, input: Input, detail: Detail, halt: &Halt) -> Result<Predicted> {
        let clock = Instant::now();
        let predictor = Predictor::new(self, detail, halt)?;
        let blocks = match input {
            Input::Table(table) => predictor.all(&self.scaler.source(table)?)?,
            Input::Numbers(numbers) => predictor.all(&self.scaler.source_of_numbers(numbers)?)?,
            Input::Parts(rows, part) => predictor.in_blocks(rows, |rows| {
                predictor.block(&self.scaler.source(&part(rows.clone())?)?, 0..rows.len())
            })?,
        };
        let (mut all, mut finding, mut total) = (Predicted::default(), 0.0, f64::MIN_POSITIVE);
        all.labels.reserve(blocks.iter().map(|(block, _)| block.labels.len()).sum());
        for (block, spent) in blocks {
            all.labels.extend(block.labels);
            all.novelty.extend(block.novelty);
            all.confidence.extend(block.confidence);
            all.probabilities.extend(block.probabilities);
            all.adjusted += block.adjusted;
            (finding, total) = (finding + block.predict_seconds, total + spent.as_secs_f64());
        }
        all.novel = all.novelty.iter().map(|&novelty| self.is_novel(novelty)).collect();
        all.predict_seconds = clock.elapsed().as_secs_f64() * finding / total;
        Ok(all)
    }
}

/// What finds a scaled row's prototype.
enum Finder {
    Network(Box<(Engine, Network)>),
    Centroids(Box<Centroids>),
    /// The alarm's search has found the category already.
    References,
}

struct Predictor<'a> {
    model: &'a Model,
    finder: Finder,
    normaliser: Normaliser,
    detail: Detail,
    halt: &'a Halt,
}

impl<'a> Predictor<'a> {
    fn new(model: &'a Model, detail: Detail, halt: &'a Halt) -> Result<Self> {
        let finder = match model.assignment {
            Assignment::Choice => Finder::Network(Box::new(model.restore()?)),
            Assignment::NearestPrototype => Finder::Centroids(Box::new(model.centroids())),
            Assignment::NearestReference => Finder::References,
        };
        Ok(Self { model, finder, normaliser: model.scaler.normaliser(), detail, halt })
    }

    fn all(&self, source: &Source) -> Result<Vec<(Predicted, Duration)>> {
        self.in_blocks(source.rows, |rows| self.block(source, rows))
    }

    /// Each block's answers and the time that they took, on all threads.
    fn in_blocks(
        &self,
        rows: usize,
        answer: impl Fn(Range<usize>) -> Result<Predicted> + Sync,
    ) -> Result<Vec<(Predicted, Duration)>> {
        let size = match self.finder {
            Finder::Network(_) => NETWORK_ROWS,
            _ => (BLOCK_CELLS / self.model.scaler.width()).clamp(64, NETWORK_ROWS),
        };
        let timed = |first: usize| {
            if self.halt.is_due() {
                return Err(Error::Interrupted);
            }
            let clock = Instant::now();
            Ok((answer(first..rows.min(first + size))?, clock.elapsed()))
        };
        if rows <= size {
            return (0..rows).step_by(size).map(timed).collect();
        }
        (0..rows).into_par_iter().step_by(size).map(timed).collect()
    }

    fn block(&self, source: &Source, rows: Range<usize>) -> Result<Predicted> {
        let (model, alarm) = (self.model, &self.model.alarm);
        let mut out = Predicted::default();
        let mut scaled = Matrix::zeros(rows.len(), model.scaler.width());
        out.adjusted.unseen = source.gather(rows.start, scaled.values_mut());
        out.adjusted.filled = self.normaliser.normalise(scaled.values_mut());

        let mut clock = Instant::now();
        let by_references = matches!(self.finder, Finder::References);
        let nearest = match by_references || self.detail > Detail::Categories {
            true => alarm.references.search_all(&alarm.whitening.apply_all(&scaled)),
            false => Vec::new(),
        };
        let nearest = nearest.chunks(alarm.references.classes().len().max(1));
        let clipped = self.normaliser.clip(scaled.values_mut());
        if clipped > 0 && source.has_infinity(rows.clone()) {
            refuse!("a row has an infinity");
        }
        if by_references {
            let category = |nearest| alarm.references[alarm.references.judge(nearest).0].category;
            out.labels = nearest.clone().map(category).collect();
        } else {
            (out.adjusted.clipped, clock) = (clipped, Instant::now());
            out.labels = self.find(&scaled)?;
        }
        out.predict_seconds = clock.elapsed().as_secs_f64();
        if self.detail == Detail::Categories {
            return Ok(out);
        }

        let classes = model.classes.len();
        for ((row, nearest), &label) in rows.zip(nearest).zip(&out.labels) {
            let score = alarm.references.judge(nearest).1;
            let is_blank = source.is_blank(row);
            out.novelty.push(if is_blank { 1.0 } else { alarm.calibration.novelty(score) });
            if classes == 0 {
                continue;
            }
            let class = model.category(label).and_then(|category| category.class);
            out.confidence.push(model.confidence(nearest, class));
            if self.detail == Detail::Probabilities {
                let first = out.probabilities.len();
                out.probabilities.resize(first + classes, 0.0);
                let decided = class.filter(|_| model.is_classifier());
                alarm.probabilities(nearest, decided, &mut out.probabilities[first..]);
            }
        }
        Ok(out)
    }

    /// The category of each row's prototype.
    fn find(&self, scaled: &Matrix) -> Result<Vec<u32>> {
        let points = self.model.coordinates.as_ref().map(|axes| axes.apply(scaled));
        let points = points.as_ref().unwrap_or(scaled);
        let mut labels = match &self.finder {
            Finder::Network(restored) => {
                let ((engine, network), rows) = (&**restored, Rows { points, ..Rows::new(scaled) });
                engine.predict(network, rows, self.halt).map_err(|_| Error::Interrupted)?.labels
            }
            Finder::Centroids(centroids) => centroids.labels(points.values()),
            Finder::References => unreachable!("such a model has no prototypes"),
        };
        let categories = &self.model.prototype_categories;
        labels.iter_mut().for_each(|label| *label = categories[*label as usize]);
        Ok(labels)
    }
}
