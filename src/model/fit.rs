//! From a table to a model.

use std::borrow::Cow;
use std::time::Instant;

use rustc_hash::FxHashMap;

use super::stream::Observation;
use super::{
    Adjusted, Assignment, Category, Detail, FALSE_ALARMS, FitOptions, Input, Model, Presentation,
    RhoChoice, Stream, renumber,
};
use crate::art::{Network, Params, Task, Trained};
use crate::evaluate::{DEFAULT_ORDERS, Sample, Trainer, labelled_ari, telling_classes};
use crate::files::FORMAT_VERSION;
use crate::random::Seed;
use crate::stats::sizes;
use crate::table::{Fingerprint, Scaled, Scaler, Table, Values, WildCells};
use crate::{Error, Halt, Result, refuse};

/// In a sample of this many rows, a category of at most so many is of strays.
const LARGE_SAMPLE: usize = 1000;
const STRAY_ROWS: u32 = 2;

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
    /// The networks that this one is the best of.
    pub orders: usize,
    /// The rows that the network trained on. They are a sample where the function suits fewer
    /// rows than the table has.
    pub training_rows: usize,
    /// The training rows that a classifier predicts wrongly: 0 if it ended consistent.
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

impl Model {
    /// Trains a new model. Constant columns are left out.
    pub fn fit(table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        Self::fit_scaled_by(None, table, options, halt)
    }

    /// Goes on training with new rows, keeping the scaling and the category numbers. A network
    /// trains as in [`Self::fit`]. Merged prototypes and streamed models learn as a [`Stream`] does.
    pub fn fit_further(&self, table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        if self.assignment != Assignment::Choice {
            return Self::partial_fit(Some(self), table, None, options, halt);
        }
        let params = self.further_params(options)?;
        let Split { training, skipped } = Split::of(table, params.task)?;
        let mut model = Self {
            params,
            trained_on: self.trained_on.clone().including(&training),
            false_alarms: options.false_alarms.unwrap_or(self.false_alarms),
            keeps_vigilance: self.keeps_vigilance || options.fixed.rho.is_some(),
            ..self.clone()
        };
        let known = model.take_classes(&training);
        let mut fitted = model.train(&training, &known, options, false, halt)?;
        let Fitted { model, labels, .. } = &mut fitted;
        model.name_categories(labels, &known);
        let mut row = Observation::new(model.scaler.width());
        for (number, features) in model.normalised(&training)?.iter().enumerate() {
            row.features.copy_from_slice(features);
            row.locate(&model.alarm);
            model.track(&row, known.get(number).copied().flatten(), Some(labels[number]));
        }
        fitted.finish(&known, skipped, halt)
    }

    /// Learns from one batch of a stream. The first has no `earlier` model, and settles ρ and the
    /// scaling: by each column's minimum and maximum in `bounds`, else in that batch. A [`Stream`]
    /// takes later batches without a copy of the model.
    pub fn partial_fit(
        earlier: Option<&Self>,
        table: Table,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let Some(earlier) = earlier else {
            if bounds.is_some() && options.space().is_some() {
                refuse!("this function brings its own scaling, so leave the bounds out");
            }
            let scaler = options.space().is_none().then(|| batch_scaler(&table, bounds));
            return Self::fit_scaled_by(scaler.transpose()?.flatten(), table, options, halt);
        };
        let (mut stream, clock) = (Stream::new(earlier.clone())?, Instant::now());
        stream.configure(options)?;
        let (labels, adjusted) = stream.learn_table(&table, halt)?;
        let fitted = Fitted::new(stream.into_model(), labels, adjusted, clock);
        fitted.finish(table.label.as_ref().map_or(&[], |label| &label.codes), None, halt)
    }

    /// The parameters for [`Self::fit_further`]. Refuses all that needs no table.
    pub fn further_params(&self, options: &FitOptions) -> Result<Params> {
        if options.ccf.as_ref().is_some_and(|ccf| *ccf.expression() != self.expression) {
            refuse!("a trained model keeps its choice function; for another " [ccf] ", fit a new one");
        }
        if options.task.is_some_and(|task| task != self.params.task) {
            let own = self.params.task;
            refuse!("this model's task is to {own}; for another " [task] ", fit a new one");
        }
        if options.categories.is_some() {
            refuse!("a trained model keeps its categories; to set " [categories] ", fit a new one");
        }
        let params = options.over(self.params)?;
        if self.assignment != Assignment::Choice && params != self.params {
            refuse!(
                "this model answers by distance, and has no use for other network parameters; \
                 to set " [rho] ", " [alpha] ", " [beta] " or " [epochs] ", fit a new one"
            );
        }
        Ok(params)
    }

    /// With the winner's scaling, else the `given` one, else one that is fitted here.
    fn fit_scaled_by(
        given: Option<Scaler>,
        table: Table,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let params = options.params()?;
        let table = match options.winner() {
            Some(winner) => winner.function.columns.of(table)?,
            None => table,
        };
        let Split { training, skipped } = Split::of(table, params.task)?;
        let stored = options.stored_scaler(&training)?.cloned().or(given);
        let drawn = options.training_rows(&training);
        let sample =
            drawn.as_ref().map_or(Cow::Borrowed(&training), |d| Cow::Owned(training.select(d)));

        let is_fitted_here = stored.is_none();
        let scale = || stored.map_or_else(|| options.fit_scaler(&training, &sample), Ok);
        // A classifier must know its rows, so that a test can leave their copies out.
        let mark = if params.task == Task::Classify { Fingerprint::large } else { Fingerprint::of };
        let (trained_on, scaler) = rayon::join(|| mark(&sample), scale);
        let mut model = Self::untrained(scaler?, trained_on, params, options);
        let known = model.take_classes(&training);
        let known_of_sample: Cow<[_]> = match &drawn {
            Some(rows) => rows.iter().filter_map(|&row| known.get(row).copied()).collect(),
            None => known.as_slice().into(),
        };
        let is_set = options.fixed.rho.is_some() || options.winner().is_some();
        let chooses_rho = options.categories.is_some() || !(is_set || model.is_classifier());
        let mut fitted = match options.grouping() {
            Some(grouping) => {
                model.place_and_merge(&sample, &known_of_sample, grouping, options, halt)?
            }
            None => model.train(&sample, &known_of_sample, options, chooses_rho, halt)?,
        };
        if drawn.is_some() {
            fitted.model.drop_stray_categories(&fitted.labels);
            let all = fitted.model.answer(Input::Table(&training), Detail::Categories, halt)?;
            (fitted.labels, fitted.adjusted) = (all.labels, all.adjusted);
        }
        if halt.is_due() {
            return Err(Error::Interrupted);
        }
        fitted.model.summarise(&training, &fitted.labels, &known)?;
        if is_fitted_here && fitted.adjusted.clipped > 0 {
            fitted.wild_cells = Scaler::fit(&training)?.wild_cells(&training);
            // The range of a sample is narrower on purpose, which is nothing to report.
            fitted.adjusted.clipped = fitted.wild_cells.iter().map(|cells| cells.count).sum();
        }
        fitted.finish(&known, skipped, halt)
    }

    fn untrained(
        scaler: Scaler,
        trained_on: Fingerprint,
        params: Params,
        options: &FitOptions,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            expression: options.expression(),
            merging: None,
            params,
            scaler,
            coordinates: options.space().and_then(|space| space.coordinates.clone()),
            label: None,
            classes: Vec::new(),
            trained_on,
            searched_on: options.searched_on(),
            false_alarms: options.false_alarms.unwrap_or(FALSE_ALARMS),
            keeps_vigilance: options.fixed.rho.is_some(),
            assignment: Assignment::Choice,
            prototypes: Vec::new(),
            prototype_categories: Vec::new(),
            categories: Vec::new(),
            alarm: Default::default(),
            progress: Default::default(),
        }
    }

    /// Trains the network on every row of `table`, whose classes are `known` unless that is empty.
    fn train(
        mut self,
        table: &Table,
        known: &[Option<u32>],
        options: &FitOptions,
        chooses_rho: bool,
        halt: &Halt,
    ) -> Result<Fitted> {
        let Scaled { matrix: scaled, clipped, filled, unseen } = self.scaler.apply(table)?;
        let adjusted = Adjusted { clipped, filled, unseen };
        let start = if self.prototypes.is_empty() { None } else { Some(self.restore()?.1) };

        let clock = Instant::now();
        let points = self.coordinates.as_ref().map(|coordinates| coordinates.apply(&scaled));
        let classes = known.iter().copied().collect::<Option<_>>().unwrap_or_default();
        let sample = &Sample { scaled, points, classes, groups: Vec::new(), is_serial: false };
        let telling = telling_classes(known);
        let orders = match (options.order, options.orders) {
            (Presentation::File, _) => 1,
            (_, Some(orders)) => orders,
            _ if chooses_rho || telling.is_some() => DEFAULT_ORDERS,
            _ => 1,
        };
        let trainer = Trainer {
            presentation: options.order,
            wanted: options.categories,
            max_categories: options.max_categories,
            known,
            start: start.as_ref(),
            classes: telling,
            orders,
            ..Trainer::new(&self.expression, self.params, sample, Seed(options.seed), halt)
        };
        let (rho, rho_choice) = chooses_rho.then(|| trainer.choose_rho()).transpose()?.unzip();
        self.params.rho = rho.unwrap_or(self.params.rho);
        let Trained { network, mut labels, epochs } = trainer.best(self.params.rho, chooses_rho)?;
        let train_seconds = clock.elapsed().as_secs_f64();

        let training_errors = self.is_classifier().then(|| trainer.errors(&network)).transpose()?;
        let has_errors = training_errors.is_some_and(|errors| errors > 0);
        self.adopt(&network, &mut labels);
        Ok(Fitted {
            epochs,
            train_seconds,
            rho_choice,
            orders,
            training_errors,
            unavoidable_errors: if has_errors { unavoidable_errors(sample) } else { 0 },
            ..Fitted::new(self, labels, adjusted, clock)
        })
    }

    /// Takes a trained network, each of whose prototypes is a category. `labels` come as each
    /// row's prototype, and leave as its category.
    fn adopt(&mut self, network: &Network, labels: &mut [u32]) {
        for &class in &network.classes()[self.prototypes.len()..] {
            let (number, class) =
                (self.take_category_number(), self.is_classifier().then_some(class));
            self.categories.push(Category { number, class, ..Category::default() });
            self.prototype_categories.push(number);
        }
        self.prototypes = network.categories().collect();
        labels.iter_mut().for_each(|label| *label = self.prototype_categories[*label as usize]);
    }

    /// After training on a large sample, drops the categories that a stray row or two opened. Each
    /// would collect a few of the other rows. `labels` are those of the sample.
    fn drop_stray_categories(&mut self, labels: &[u32]) {
        let sizes = sizes(labels);
        let is_kept = |number: usize| sizes.get(number).is_some_and(|&rows| rows > STRAY_ROWS);
        let strays = labels.iter().filter(|&&label| !is_kept(label as usize)).count();
        let is_network = self.assignment == Assignment::Choice && !self.is_classifier();
        if is_network && labels.len() >= LARGE_SAMPLE && 20 * strays < labels.len() {
            let mut numbers = 0..;
            self.prototypes.retain(|_| numbers.next().is_some_and(is_kept));
            self.categories.truncate(self.prototypes.len());
            self.prototype_categories.truncate(self.prototypes.len());
            self.progress.next_category = self.prototypes.len() as u32;
        }
    }

    /// Each row's class in the model's own numbers; empty without a label column.
    fn take_classes(&mut self, table: &Table) -> Vec<Option<u32>> {
        let Some(label) = &table.label else { return Vec::new() };
        self.label.get_or_insert_with(|| label.column.clone());
        renumber(label, &mut self.classes)
    }
}

impl Fitted {
    /// After one pass over the rows that began at `start`.
    pub(super) fn new(model: Model, labels: Vec<u32>, adjusted: Adjusted, start: Instant) -> Self {
        Self {
            model,
            training_rows: labels.len(),
            labels,
            epochs: 1,
            ari: None,
            train_seconds: start.elapsed().as_secs_f64(),
            rho_choice: None,
            orders: 1,
            training_errors: None,
            unavoidable_errors: 0,
            skipped: 0,
            adjusted,
            wild_cells: Vec::new(),
        }
    }

    /// Scores the labels, and puts the skipped rows back among them.
    fn finish(
        mut self,
        known: &[Option<u32>],
        skipped: Option<Skipped>,
        halt: &Halt,
    ) -> Result<Self> {
        self.ari = labelled_ari(&self.labels, known);
        let Some((table, is_skipped)) = skipped else { return Ok(self) };
        let predicted = self.model.answer(Input::Table(&table), Detail::Categories, halt)?.labels;
        self.skipped = predicted.len();
        let mut sources = [self.labels, predicted].map(Vec::into_iter);
        self.labels = is_skipped.iter().filter_map(|&is| sources[usize::from(is)].next()).collect();
        let kept: Vec<usize> = (0..is_skipped.len()).filter(|&row| !is_skipped[row]).collect();
        for row in self.wild_cells.iter_mut().flat_map(|cells| &mut cells.rows) {
            *row = kept[*row - 1] + 1;
        }
        Ok(self)
    }
}

/// The rows that a classifier cannot use, and for each row of the whole table whether it is one.
type Skipped = (Table, Vec<bool>);

/// The rows to train on, apart from the others.
struct Split {
    training: Table,
    skipped: Option<Skipped>,
}

impl Split {
    fn of(table: Table, task: Task) -> Result<Self> {
        let codes = table.label.as_ref().map_or(&[][..], |label| &label.codes);
        if task == Task::Classify && codes.iter().all(Option::is_none) {
            refuse!("a classifier needs rows with a class; give the classes with "[label]);
        }
        if task == Task::Cluster || !codes.contains(&None) {
            return Ok(Self { training: table, skipped: None });
        }
        let is_skipped: Vec<bool> = codes.iter().map(Option::is_none).collect();
        let (without, with): (Vec<_>, Vec<_>) = (0..codes.len()).partition(|&row| is_skipped[row]);
        let skipped = Some((table.select(&without), is_skipped));
        Ok(Self { training: table.select(&with), skipped })
    }
}

/// The rows that do not have the commonest class among those that are scaled just as they are.
fn unavoidable_errors(sample: &Sample) -> usize {
    let (mut counts, mut commonest) = (FxHashMap::default(), FxHashMap::default());
    for (row, class) in sample.scaled.iter().zip(&sample.classes) {
        let row: &[u8] = bytemuck::cast_slice(row);
        let count = counts.entry((row, class)).or_insert(0usize);
        *count += 1;
        commonest
            .entry(row)
            .and_modify(|most: &mut usize| *most = (*most).max(*count))
            .or_insert(1);
    }
    sample.count() - commonest.values().sum::<usize>()
}

/// The scaling that `bounds` give, if any. No column may be left out: one that is constant in the
/// first batch may vary in the next.
fn batch_scaler(batch: &Table, bounds: Option<&[(f64, f64)]>) -> Result<Option<Scaler>> {
    let columns = &batch.features;
    let Some(bounds) = bounds else {
        if let Some(constant) = columns.iter().find(|column| column.values.is_constant()) {
            refuse!(
                "column {:?} is constant in the first batch, so its range is unknown; give each \
                 column's bounds, or a larger first batch",
                constant.name
            );
        }
        return Ok(None);
    };
    if bounds.len() != columns.len() {
        refuse!("there are bounds for {} columns, and {} columns", bounds.len(), columns.len());
    }
    if let Some(text) = columns.iter().find(|column| matches!(column.values, Values::Text { .. })) {
        refuse!("column {:?} holds text, which has no bounds; encode it as numbers", text.name);
    }
    let named = columns.iter().zip(bounds);
    Scaler::from_bounds(named.map(|(column, &(min, max))| (column.name.clone(), min, max)))
        .map(Some)
}
