//! Applies a model to many rows, a block at a time, so that no scaled copy of them is ever whole.

use std::ops::Range;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::prototypes::Located;
use super::{Body, Categories, Model, Reason};
use crate::alarm::{Alarm, Cells, Observation};
use crate::art::{Centroids, Engine, Network, Params, Rows};
use crate::expr::Expr;
use crate::table::{Matrix, Normaliser, Scaler, Source, Table};
use crate::{Error, Halt, Result, parallel, refuse};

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

/// How much to work out for each row. Each level has all that `Novelty` has, but the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Only `labels`, which is several times faster.
    Categories,
    /// Also `novelty`, `novel` and `confidence`.
    Novelty,
    /// Also `probabilities`.
    Probabilities,
    /// Also `because`.
    Because,
    /// Also `because` and `reasons`.
    Reasons,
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
    /// For a novel row, the column that contributes most; see [`Model::alarm_column`].
    pub because: Vec<Option<u32>>,
    /// For a novel row, the three that do.
    pub reasons: Vec<Vec<Reason>>,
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
    /// Each row's category, novelty, confidence and `because`. Columns are found by name.
    pub fn predict(&self, table: &Table, halt: &Halt) -> Result<Predicted> {
        self.answer(Input::Table(table), Detail::Because, halt)
    }

    /// The same for rows in any form, and with more or less detail.
    pub fn answer(&self, input: Input, detail: Detail, halt: &Halt) -> Result<Predicted> {
        let (clock, function) = (Instant::now(), (&self.expression, &self.params));
        let finder = Finder::new(&self.scaler, &self.body, function, &self.categories, halt)?;
        let narrowed = OnceLock::new();
        let block = |source: &Source, cells: &Cells, rows: Range<usize>| {
            let (mut out, scaled) = finder.block(source, rows.clone())?;
            if detail > Detail::Categories {
                let narrowed = narrowed.get_or_init(|| {
                    let mut row = Vec::new();
                    cells.read(rows.start, &mut row);
                    self.alarm.narrowed(&row)
                });
                self.judge(
                    narrowed.as_ref().unwrap_or(&self.alarm),
                    cells,
                    rows,
                    &scaled,
                    detail,
                    &mut out,
                );
            }
            Ok(out)
        };
        let all = |source: Source, cells: Cells| {
            finder.in_blocks(source.rows, clock, &|rows| block(&source, &cells, rows))
        };
        let (scaler, columns) = (&self.scaler, &self.alarm.columns);
        match input {
            Input::Table(table) => all(scaler.source(table)?, columns.cells_of(table)),
            Input::Numbers(numbers) => {
                let names = Vec::from_iter(scaler.used_columns());
                all(scaler.source_of_numbers(numbers)?, columns.cells_of_numbers(numbers, &names))
            }
            Input::Parts(rows, part) => finder.in_blocks(rows, clock, &|rows| {
                // With the row before, from which a wandering column changes.
                let first = rows.start.saturating_sub(1);
                let table = part(first..rows.end)?;
                let own = rows.start - first..rows.end - first;
                block(&scaler.source(&table)?, &columns.cells_of(&table), own)
            }),
        }
    }

    /// Adds what the alarm says of some rows, and how sure their classes are.
    fn judge(
        &self,
        alarm: &Alarm,
        cells: &Cells,
        rows: Range<usize>,
        scaled: &Matrix,
        detail: Detail,
        out: &mut Predicted,
    ) {
        let (mut located, mut index) = (Located::default(), 0);
        alarm.observe_all(cells, rows, &mut |number, row: &Observation| {
            let novelty = alarm.novelty(row);
            let is_novel = self.is_novel(novelty);
            out.novelty.push(novelty);
            out.novel.push(is_novel);
            if detail >= Detail::Because {
                out.because.push(is_novel.then(|| alarm.because(row)));
            }
            if detail == Detail::Reasons {
                let value = |column| cells.value(number, column);
                out.reasons.push(if is_novel { alarm.reasons(row, &value) } else { Vec::new() });
            }
            if !self.classes.is_empty() {
                let class = self.categories.class(out.labels[index]);
                let own = self.own_witnesses(class, novelty);
                own.inspect(|own| own.locate(scaled.row(index), &mut located));
                let witnesses = own
                    .map_or((&alarm.baseline, &row.found[..]), |own| (&own.store, &located.found));
                let evidence = self.evidence(witnesses, class, novelty);
                out.confidence.push(class.map_or(f64::NAN, |class| evidence.confidence(class)));
                if detail == Detail::Probabilities {
                    out.probabilities.extend(evidence.probabilities(self.classes.len()));
                }
            }
            index += 1;
        });
    }
}

/// Each row's category, from the parts of a model that is still being fitted.
pub(super) fn categories_of(
    table: &Table,
    scaler: &Scaler,
    body: &Body,
    function: (&Expr, &Params),
    categories: &Categories,
    halt: &Halt,
) -> Result<(Vec<u32>, Adjusted)> {
    let (finder, source) =
        (Finder::new(scaler, body, function, categories, halt)?, scaler.source(table)?);
    let all = finder
        .in_blocks(source.rows, Instant::now(), &|rows| Ok(finder.block(&source, rows)?.0))?;
    Ok((all.labels, all.adjusted))
}

/// Finds rows' categories.
struct Finder<'a> {
    body: &'a Body,
    layout: Layout,
    /// The category of each node or prototype.
    categories: Vec<u32>,
    normaliser: Normaliser,
    width: usize,
    halt: &'a Halt,
}

/// A body, laid out for many rows.
enum Layout {
    Network(Box<(Engine, Network)>),
    Centroids(Box<Centroids>),
}

impl<'a> Finder<'a> {
    fn new(
        scaler: &Scaler,
        body: &'a Body,
        (expression, params): (&Expr, &Params),
        categories: &Categories,
        halt: &'a Halt,
    ) -> Result<Self> {
        let (normaliser, width) = (scaler.normaliser(), scaler.width());
        let (layout, categories) = match body {
            Body::Network(own) => (
                Layout::Network(Box::new(own.restore(expression, params, width)?)),
                categories.iter().map(|category| category.number).collect(),
            ),
            Body::Prototypes(own) => (
                Layout::Centroids(Box::new(Centroids::new(&own.store.points()))),
                own.store.iter().map(|(_, category, _)| category).collect(),
            ),
        };
        Ok(Self { body, layout, categories, normaliser, width, halt })
    }

    /// The answers of all the blocks, on all threads, for work that began at `start`.
    fn in_blocks(
        &self,
        rows: usize,
        start: Instant,
        answer: &(dyn Fn(Range<usize>) -> Result<Predicted> + Sync),
    ) -> Result<Predicted> {
        let size = match self.layout {
            Layout::Network(_) => NETWORK_ROWS,
            Layout::Centroids(_) => (BLOCK_CELLS / self.width).clamp(64, NETWORK_ROWS),
        };
        let timed = |first: usize| -> Result<(Predicted, Duration)> {
            if self.halt.is_due() {
                return Err(Error::Interrupted);
            }
            let clock = Instant::now();
            Ok((answer(first..rows.min(first + size))?, clock.elapsed()))
        };
        let (mut all, mut finding, mut total) = (Predicted::default(), 0.0, f64::MIN_POSITIVE);
        all.labels.reserve(rows);
        for (block, spent) in parallel::try_map((0..rows).step_by(size), timed)? {
            all.labels.extend(block.labels);
            all.novelty.extend(block.novelty);
            all.novel.extend(block.novel);
            all.because.extend(block.because);
            all.reasons.extend(block.reasons);
            all.confidence.extend(block.confidence);
            all.probabilities.extend(block.probabilities);
            all.adjusted += block.adjusted;
            (finding, total) = (finding + block.predict_seconds, total + spent.as_secs_f64());
        }
        all.predict_seconds = start.elapsed().as_secs_f64() * finding / total;
        Ok(all)
    }

    /// Some rows' categories, and their scaled features.
    fn block(&self, source: &Source, rows: Range<usize>) -> Result<(Predicted, Matrix)> {
        let (mut out, mut scaled) = (Predicted::default(), Matrix::zeros(rows.len(), self.width));
        out.adjusted.unseen = source.gather(rows.start, scaled.values_mut());
        out.adjusted.filled = self.body.normalise(&self.normaliser, scaled.values_mut());
        out.adjusted.clipped = self.body.clip(&self.normaliser, scaled.values_mut());
        if out.adjusted.clipped > 0 && source.has_infinity(rows) {
            refuse!("a row has an infinity");
        }
        let (clock, points) = (Instant::now(), self.body.metric().apply_all(&scaled));
        let points = points.as_ref().unwrap_or(&scaled);
        out.labels = match &self.layout {
            Layout::Network(restored) => {
                let ((engine, network), rows) =
                    (&**restored, Rows { points, ..Rows::new(&scaled) });
                engine.predict(network, rows, self.halt).map_err(|_| Error::Interrupted)?.labels
            }
            Layout::Centroids(centroids) => centroids.labels(points.values()),
        };
        out.labels.iter_mut().for_each(|label| *label = self.categories[*label as usize]);
        out.predict_seconds = clock.elapsed().as_secs_f64();
        Ok((out, scaled))
    }
}
