//! From a table to a new model.

use std::borrow::Cow;
use std::time::Instant;

use super::network::Lesson;
use super::options::Grouping;
use super::predict::categories_of;
use super::summary::{describe, examples_of, tally};
use super::{
    Adjusted, Body, Categories, Count, Detail, FALSE_ALARMS, FitOptions, Input, Model, Network,
    Prototypes, RhoChoice, renumber,
};
use crate::alarm::Alarm;
use crate::art::{Params, Task};
use crate::evaluate::{is_serial, labelled_ari};
use crate::files::FORMAT_VERSION;
use crate::prototypes::Metric;
use crate::table::{Fingerprint, Scaled, Scaler, Source, Table, WildCells};
use crate::{Error, Halt, Result, refuse};

/// A model, and how its training went.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The trained model.
    pub model: Model,
    /// Each row's category in the last epoch. Where the network did not train on every row, it is
    /// the predicted one.
    pub labels: Vec<u32>,
    /// The epochs run, the last included.
    pub epochs: usize,
    /// Of `labels`, over the rows that have a class.
    pub ari: Option<f64>,
    /// From scaled rows to the finished network, with the choice of ρ and of the order.
    pub train_seconds: f64,
    /// `None` where ρ was set.
    pub rho_choice: Option<RhoChoice>,
    /// How the number of merged categories came about.
    pub count: Count,
    /// The networks that this one is the best of.
    pub orders: usize,
    /// The rows that the network trained on. They are a sample where the function suits fewer
    /// rows than the table has.
    pub training_rows: usize,
    /// The training rows that a Fuzzy ARTMAP predicts wrongly: 0 if it ended consistent.
    pub training_errors: Option<usize>,
    /// Those of them that no classifier avoids, since identical rows have different classes.
    pub unavoidable_errors: usize,
    /// The rows without a class, which a classifier does not train on.
    pub skipped: usize,
    /// The cells that scaling could not take as they were.
    pub adjusted: Adjusted,
    /// The cells that were left out of their columns' ranges.
    pub wild_cells: Vec<WildCells>,
}

/// The part of that which training a body gives.
#[derive(Default)]
pub(super) struct Outcome {
    pub params: Params,
    pub labels: Vec<u32>,
    pub training_rows: usize,
    pub epochs: usize,
    pub train_seconds: f64,
    pub rho_choice: Option<RhoChoice>,
    pub count: Count,
    pub orders: usize,
    pub training_errors: Option<usize>,
    pub unavoidable_errors: usize,
    pub adjusted: Adjusted,
    pub wild_cells: Vec<WildCells>,
}

impl Model {
    /// Trains a new model. Constant columns only feed its alarm.
    pub fn fit(table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        Self::fit_scaled_by(None, table, options, halt)
    }

    /// With the winner's scaling, else the `given` one, else one that is fitted here.
    pub(super) fn fit_scaled_by(
        given: Option<Scaler>,
        mut table: Table,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let (params, expression) = (options.params()?, options.expression());
        table.serial = Some(is_serial(&table));
        let (whole, skipped) = split(table, params.task)?;
        let training = options.chosen_columns(&whole)?;
        let stored = options.stored_scaler(&training)?.cloned().or(given);
        let drawn = options.training_rows(&training);
        let sample =
            drawn.as_ref().map_or(Cow::Borrowed(&*training), |d| Cow::Owned(training.select(d)));

        let is_scaled_here = stored.is_none();
        let scale = || stored.map_or_else(|| options.fit_scaler(&training, &sample), Ok);
        // A classifier must know its rows, so that a test can leave their copies out.
        let mark = if params.task == Task::Classify { Fingerprint::large } else { Fingerprint::of };
        let (trained_on, scaler) = rayon::join(|| mark(&sample), scale);
        let mut scaler = scaler?.among(whole.features.iter().map(|column| &*column.name));
        let mut classes = Vec::new();
        let known = whole.label.as_ref().map_or_else(Vec::new, |own| renumber(own, &mut classes));
        let known_of_sample: Cow<[_]> = match &drawn {
            Some(rows) => rows.iter().filter_map(|&row| known.get(row).copied()).collect(),
            None => known.as_slice().into(),
        };

        let Scaled { matrix: scaled, clipped, filled, unseen } = scaler.apply(&sample)?;
        let lesson = Lesson {
            expression: &expression,
            params,
            scaled,
            known: &known_of_sample,
            options,
            halt,
        };
        let mut categories = Categories::default();
        let (mut body, mut outcome) =
            train(&mut categories, lesson, &scaler.source(&sample)?, drawn.is_some())?;
        outcome.adjusted = Adjusted { clipped, filled, unseen };
        if drawn.is_some() || (filled > 0 && body.merging().is_some()) {
            let function = (&expression, &outcome.params);
            (outcome.labels, outcome.adjusted) =
                categories_of(&training, &scaler, &body, function, &categories, halt)?;
        }
        if halt.is_due() {
            return Err(Error::Interrupted);
        }
        if is_scaled_here && outcome.adjusted.clipped > 0 {
            outcome.wild_cells = Scaler::fit(&training)?.wild_cells(&training);
            // The range of a sample is narrower on purpose, which is nothing to report.
            outcome.adjusted.clipped = outcome.wild_cells.iter().map(|cells| cells.count).sum();
        }
        if let (Some(Grouping::Stored(stored)), true) = (options.grouping(), classes.is_empty()) {
            classes.clone_from(&stored.classes);
            categories.iter_mut().take(classes.len()).for_each(|own| own.class = Some(own.number));
        }
        tally(&mut categories, &outcome.labels, &known);
        if let Body::Prototypes(own) = &mut body {
            own.store.name_all(&|number| categories.class(number));
        }
        if body.has_centres() {
            describe(&mut categories, &scaler, &training, &outcome.labels)?;
        }
        let classes_of_rows = examples_of(&categories, &outcome.labels, &known);
        let alarm = Alarm::fit(&whole, &outcome.labels, &classes_of_rows, &scaler);
        scaler.set_spare(alarm.columns.iter());
        let model = Self {
            format_version: FORMAT_VERSION,
            expression,
            params: outcome.params,
            scaler,
            label: whole.label.as_ref().map(|label| label.column.clone()),
            classes,
            trained_on,
            has_unrecorded_rows: false,
            searched_on: options.searched_on(),
            false_alarms: options.false_alarms.unwrap_or(FALSE_ALARMS),
            categories,
            body,
            alarm,
        };
        outcome.finish(model, &known, skipped, halt)
    }
}

fn train(
    categories: &mut Categories,
    lesson: Lesson,
    source: &Source,
    is_sample: bool,
) -> Result<(Body, Outcome)> {
    let (options, is_clusterer) = (lesson.options, lesson.params.task == Task::Cluster);
    let metric = Metric::of(options.space().and_then(|space| space.coordinates.clone()));
    if let Some(grouping) = options.grouping() {
        let (prototypes, outcome) =
            Prototypes::train(categories, lesson, source, metric, grouping)?;
        return Ok((Body::Prototypes(prototypes), outcome));
    }
    let is_set = options.fixed.rho.is_some() || options.winner().is_some();
    let chooses_rho = options.categories.is_some() || (is_clusterer && !is_set);
    let mut network = Network { metric, nodes: Vec::new() };
    let outcome = network.train(categories, lesson, chooses_rho)?;
    if is_sample && is_clusterer {
        network.drop_outliers(categories, &outcome.labels);
    }
    Ok((Body::Network(network), outcome))
}

impl Outcome {
    /// After one pass over the rows that began at `start`.
    pub fn new(params: Params, labels: Vec<u32>, start: Instant) -> Self {
        let (training_rows, train_seconds) = (labels.len(), start.elapsed().as_secs_f64());
        Self {
            params,
            labels,
            training_rows,
            epochs: 1,
            train_seconds,
            orders: 1,
            ..Self::default()
        }
    }

    /// Scores the labels, and puts the skipped rows back among them.
    pub fn finish(
        mut self,
        model: Model,
        known: &[Option<u32>],
        skipped: Option<Skipped>,
        halt: &Halt,
    ) -> Result<Fitted> {
        let (ari, trained) = (labelled_ari(&self.labels, known), self.labels.len());
        if let Some((table, is_skipped)) = skipped {
            let predicted = model.answer(Input::Table(&table), Detail::Categories, halt)?.labels;
            let mut sources = [self.labels, predicted].map(Vec::into_iter);
            self.labels =
                is_skipped.iter().filter_map(|&is| sources[usize::from(is)].next()).collect();
            let kept = Vec::from_iter((0..is_skipped.len()).filter(|&row| !is_skipped[row]));
            for row in self.wild_cells.iter_mut().flat_map(|cells| &mut cells.rows) {
                *row = kept[*row - 1] + 1;
            }
        }
        Ok(Fitted {
            model,
            ari,
            skipped: self.labels.len() - trained,
            labels: self.labels,
            epochs: self.epochs,
            train_seconds: self.train_seconds,
            rho_choice: self.rho_choice,
            count: self.count,
            orders: self.orders,
            training_rows: self.training_rows,
            training_errors: self.training_errors,
            unavoidable_errors: self.unavoidable_errors,
            adjusted: self.adjusted,
            wild_cells: self.wild_cells,
        })
    }
}

/// The rows that a classifier cannot use, and for each row of the whole table whether it is one.
type Skipped = (Table, Vec<bool>);

/// The rows to train on, apart from the others.
pub(super) fn split(table: Table, task: Task) -> Result<(Table, Option<Skipped>)> {
    let codes = table.label.as_ref().map_or(&[][..], |label| &label.codes);
    if task == Task::Classify && codes.iter().all(Option::is_none) {
        refuse!("a classifier needs rows with a class; give the classes with "[label]);
    }
    if task == Task::Cluster || !codes.contains(&None) {
        return Ok((table, None));
    }
    let is_skipped: Vec<bool> = codes.iter().map(Option::is_none).collect();
    let (without, with): (Vec<_>, Vec<_>) = (0..codes.len()).partition(|&row| is_skipped[row]);
    Ok((table.select(&with), Some((table.select(&without), is_skipped))))
}
