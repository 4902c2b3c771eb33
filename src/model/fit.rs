//! From a table to a model.

use std::time::Instant;

use super::{Adjusted, Assignment, Category, FitOptions, Model, Presentation, RhoChoice, renumber};
use crate::art::{Network, Params, Task, Trained};
use crate::evaluate::{DEFAULT_ORDERS, Sample, Trainer, labelled_ari, telling_classes};
use crate::expr::Expr;
use crate::files::FORMAT_VERSION;
use crate::random::Seed;
use crate::table::{Fingerprint, Scaler, Table, Values};
use crate::{Halt, Result, refuse};

#[derive(Clone, Debug)]
pub struct Fitted {
    pub model: Model,
    /// Each row's category in the last epoch. A row that was skipped has its predicted one.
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
    /// The training rows that a classifier predicts wrongly: 0 if it ended consistent.
    pub training_errors: Option<usize>,
    /// The rows without a class, which a classifier does not train on.
    pub skipped: usize,
    pub adjusted: Adjusted,
}

// These take the table, so that its memory is free before training starts.
impl Model {
    /// Trains a new model. Constant columns are left out.
    pub fn fit(table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        Self::fit_scaled_by(Scaler::fit, table, options, halt)
    }

    /// Goes on training with new rows, keeping the scaling and the category numbers.
    pub fn fit_further(&self, table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        let params = self.further_params(options)?;
        let split = Split::of(table, params.task)?;
        let trained_on = self.trained_on.clone().including(&split.training);
        Self { params, trained_on, ..self.clone() }.train(split, options, false, halt)
    }

    /// Learns from one batch of a stream. The first has no `earlier` model, and settles ρ and the
    /// scaling: by each column's minimum and maximum in `bounds`, else in that batch.
    pub fn partial_fit(
        earlier: Option<&Self>,
        table: Table,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        if let Some(earlier) = earlier {
            let options = FitOptions { ccf: None, categories: None, ..options.clone() };
            return earlier.fit_further(table, &options, halt);
        }
        if bounds.is_some() && options.space().is_some() {
            refuse!("this function brings its own scaling, so leave the bounds out");
        }
        Self::fit_scaled_by(|table| stream_scaler(table, bounds), table, options, halt)
    }

    /// The parameters for [`Self::fit_further`]. Refuses all that needs no table.
    pub fn further_params(&self, options: &FitOptions) -> Result<Params> {
        if options.ccf.as_ref().is_some_and(|ccf| *ccf.expression() != self.expression) {
            refuse!("a model keeps its choice function; leave out --ccf or --model");
        }
        if options.task.is_some_and(|task| task != self.params.task) {
            refuse!("this model's task is to {}; leave out --task or --model", self.params.task);
        }
        if options.categories.is_some() {
            refuse!("a model keeps its categories; leave out --categories or --model");
        }
        options.over(self.params)
    }

    fn fit_scaled_by(
        fit_scaler: impl FnOnce(&Table) -> Result<Scaler> + Send,
        table: Table,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let params = options.params()?;
        let split = Split::of(table, params.task)?;
        let scale = || match options.space() {
            Some(space) => match space.scaler.apply(&split.training.select(&[])) {
                Ok(_) => Ok(space.scaler.clone()),
                Err(cause) => refuse!(
                    "the function was fitted to another table's columns ({cause}); give a table \
                     with those columns, or search on this one"
                ),
            },
            None => fit_scaler(&split.training),
        };
        let (trained_on, scaler) = rayon::join(|| Fingerprint::of(&split.training), scale);
        let winner = options.winner();
        let untrained = Self {
            format_version: FORMAT_VERSION,
            expression: options.ccf.as_ref().map_or_else(Expr::weber, |c| c.expression().clone()),
            params,
            scaler: scaler?,
            coordinates: options.space().and_then(|space| space.coordinates.clone()),
            label: None,
            classes: Vec::new(),
            trained_on,
            searched_on: winner.map_or_else(Vec::new, |w| w.origin.fingerprints.clone()),
            assignment: Assignment::Choice,
            prototypes: Vec::new(),
            prototype_categories: Vec::new(),
            categories: Vec::new(),
        };
        let is_set = options.fixed.rho.is_some() || winner.is_some() || untrained.is_classifier();
        untrained.train(split, options, options.categories.is_some() || !is_set, halt)
    }

    fn train(
        mut self,
        Split { training, skipped }: Split,
        options: &FitOptions,
        chooses_rho: bool,
        halt: &Halt,
    ) -> Result<Fitted> {
        let (scaled, adjusted) = self.scale(&training)?;
        let known = self.take_classes(training);
        let telling = telling_classes(&known);
        let classes = known.iter().copied().collect::<Option<_>>().unwrap_or_default();
        let orders = match (options.order, options.orders) {
            (Presentation::File, _) => 1,
            (_, Some(orders)) => orders,
            _ if chooses_rho || telling.is_some() => DEFAULT_ORDERS,
            _ => 1,
        };
        let start = if self.categories.is_empty() { None } else { Some(self.restore()?.1) };

        let clock = Instant::now();
        let points = self.coordinates.as_ref().map(|coordinates| coordinates.apply(&scaled));
        let trainer = Trainer {
            expression: &self.expression,
            params: self.params,
            presentation: options.order,
            seed: Seed(options.seed),
            wanted: options.categories,
            max_categories: options.max_categories,
            sample: &Sample { scaled, points, classes, groups: Vec::new() },
            known: &known,
            start: start.as_ref(),
            classes: telling,
            orders,
            halt,
        };
        let (rho, rho_choice) = chooses_rho.then(|| trainer.choose_rho()).transpose()?.unzip();
        self.params.rho = rho.unwrap_or(self.params.rho);
        let Trained { network, mut labels, epochs } = trainer.best(self.params.rho, chooses_rho)?;
        let train_seconds = clock.elapsed().as_secs_f64();

        let training_errors = self.is_classifier().then(|| trainer.errors(&network)).transpose()?;
        self.adopt(&network, None, &mut labels);
        let ari = labelled_ari(&labels, &known);
        let trained_rows = labels.len();
        if let Some((table, is_skipped)) = skipped {
            let mut sources = [labels, self.predict(&table, halt)?.labels].map(Vec::into_iter);
            labels = is_skipped.iter().filter_map(|&is| sources[usize::from(is)].next()).collect();
        }
        Ok(Fitted {
            model: self,
            skipped: labels.len() - trained_rows,
            labels,
            epochs,
            ari,
            train_seconds,
            rho_choice,
            orders,
            training_errors,
            adjusted,
        })
    }

    /// Takes a trained network, with each prototype's category if they were merged. `labels` come
    /// as each row's prototype, and leave as its category.
    fn adopt(&mut self, network: &Network, merged: Option<Vec<u32>>, labels: &mut [u32]) {
        self.prototypes = network.categories().collect();
        if let Some(categories) = merged {
            (self.assignment, self.prototype_categories) =
                (Assignment::NearestPrototype, categories);
        } else {
            let next = self.categories.last().map_or(0, |last| last.number + 1);
            let added = network.len() - self.prototype_categories.len();
            self.prototype_categories.extend((next..).take(added));
        }
        for (&number, prototype) in self.prototype_categories.iter().zip(&self.prototypes) {
            if let Err(position) = self.categories.binary_search_by_key(&number, |c| c.number) {
                let class = self.is_classifier().then_some(prototype.class);
                self.categories.insert(position, Category { number, class, ..Category::default() });
            }
        }
        for label in labels {
            *label = self.prototype_categories[*label as usize];
            let position = self.position(*label).expect("it was listed above");
            self.categories[position].rows = self.categories[position].rows.saturating_add(1);
        }
    }

    /// Each row's class, in the model's own numbers if it is a classifier.
    fn take_classes(&mut self, table: Table) -> Vec<Option<u32>> {
        let Some(label) = table.label else { return Vec::new() };
        self.label.get_or_insert_with(|| label.column.clone());
        if self.is_classifier() { renumber(&label, &mut self.classes) } else { label.codes }
    }
}

/// The rows to train on, apart from those that a classifier cannot use.
struct Split {
    training: Table,
    /// Those rows, and for each row of the whole table whether it is one.
    skipped: Option<(Table, Vec<bool>)>,
}

impl Split {
    fn of(table: Table, task: Task) -> Result<Self> {
        let codes = table.label.as_ref().map_or(&[][..], |label| &label.codes);
        if task == Task::Classify && codes.iter().all(Option::is_none) {
            refuse!("a classifier needs rows with a class; name that column with --label");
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

/// Keeps every column: one that is constant in the first batch may vary in the next.
fn stream_scaler(batch: &Table, bounds: Option<&[(f64, f64)]>) -> Result<Scaler> {
    let columns = &batch.features;
    let Some(bounds) = bounds else {
        if let Some(constant) = columns.iter().find(|column| column.values.is_constant()) {
            refuse!(
                "column {:?} is constant in the first batch, so its range is unknown; give each \
                 column's bounds, or a larger first batch",
                constant.name
            );
        }
        return Scaler::fit(batch);
    };
    if bounds.len() != columns.len() {
        refuse!("there are bounds for {} columns, and {} columns", bounds.len(), columns.len());
    }
    if let Some(text) = columns.iter().find(|column| matches!(column.values, Values::Text { .. })) {
        refuse!("column {:?} holds text, which has no bounds; encode it as numbers", text.name);
    }
    let named = columns.iter().zip(bounds);
    Scaler::from_bounds(named.map(|(column, &(min, max))| (column.name.clone(), min, max)))
}
