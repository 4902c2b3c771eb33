//! Training in several batches.

use std::time::Instant;

use super::fit::{Outcome, split};
use super::network::Lesson;
use super::summary::{examples_of, tally};
use super::{Adjusted, Body, FitOptions, Fitted, Model, Stream, renumber};
use crate::art::Params;
use crate::table::{Scaled, Scaler, Table, Values};
use crate::{Halt, Result, refuse};

impl Model {
    /// Goes on training with new rows, which then count as ordinary too. It keeps the scaling and
    /// the category numbers. A network trains as in [`Self::fit`], and prototypes as in a [`Stream`].
    pub fn fit_further(&self, table: Table, options: &FitOptions, halt: &Halt) -> Result<Fitted> {
        let mut model = self.clone();
        model.configure(options)?;
        let (table, skipped) = match self.body {
            Body::Network(_) => split(table, self.params.task)?,
            Body::Prototypes(_) => (table, None),
        };
        let known = model.take_classes(&table);
        let outcome = if let Body::Network(network) = &mut model.body {
            let Scaled { matrix: scaled, clipped, filled, unseen } = model.scaler.apply(&table)?;
            let (expression, params) = (&model.expression, model.params);
            let lesson = Lesson { expression, params, scaled, known: &known, options, halt };
            let outcome = network.train(&mut model.categories, lesson, false)?;
            tally(&mut model.categories, &outcome.labels, &known);
            model.trained_on = model.trained_on.including(&table);
            Outcome { adjusted: Adjusted { clipped, filled, unseen }, ..outcome }
        } else {
            model.alarm.is_provisional = false;
            let outcome;
            (model, outcome) = model.streamed(&table, options, halt)?;
            outcome
        };
        let classes = examples_of(&model.categories, &outcome.labels, &known);
        model.alarm.extend(&table, &outcome.labels, &classes);
        outcome.finish(model, &known, skipped, halt)
    }

    /// Learns from one batch of a stream. The first has no `earlier` model, and settles ρ and the
    /// scaling: by each column's minimum and maximum in `bounds`, else in that batch. Such a model
    /// was never fitted, so its baseline moves. A [`Stream`] takes later batches without a copy.
    pub fn partial_fit(
        earlier: Option<&Self>,
        table: Table,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        if let Some(earlier) = earlier {
            let (model, outcome) = earlier.clone().streamed(&table, options, halt)?;
            let known = table.label.as_ref().map_or(&[][..], |label| &label.codes);
            return outcome.finish(model, known, None, halt);
        }
        let constant = table.features.iter().find(|column| column.values.is_constant());
        if let (Some(constant), None, None) = (constant, bounds, options.space()) {
            refuse!(
                "column {:?} is constant in the first batch, so its range is unknown; give each \
                 column's bounds, or a larger first batch",
                constant.name
            );
        }
        Self::fit_first_rows(table, bounds, options, halt)
    }

    /// As [`Self::fit`], scaled by each column's minimum and maximum in `bounds`, if there are any.
    pub fn fit_within(
        table: Table,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let scaler = bounds.map(|bounds| scaler_of(&table, bounds, options)).transpose()?;
        Self::fit_scaled_by(scaler, table, options, halt)
    }

    pub(super) fn fit_first_rows(
        table: Table,
        bounds: Option<&[(f64, f64)]>,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let mut fitted = Self::fit_within(table, bounds, options, halt)?;
        fitted.model.alarm.is_provisional = true;
        Ok(fitted)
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
        if matches!(self.body, Body::Prototypes(_)) && params != self.params {
            refuse!(
                "this model answers by distance, and has no use for other network parameters; \
                 to set " [rho] ", " [alpha] ", " [beta] " or " [epochs] ", fit a new one"
            );
        }
        Ok(params)
    }

    pub(super) fn configure(&mut self, options: &FitOptions) -> Result<()> {
        self.params = self.further_params(options)?;
        self.false_alarms = options.false_alarms.unwrap_or(self.false_alarms);
        Ok(())
    }

    /// Each row's class in the model's own numbers; empty without a label column.
    pub(super) fn take_classes(&mut self, table: &Table) -> Vec<Option<u32>> {
        let Some(label) = &table.label else { return Vec::new() };
        self.label.get_or_insert_with(|| label.column.clone());
        renumber(label, &mut self.classes)
    }

    fn streamed(self, table: &Table, options: &FitOptions, halt: &Halt) -> Result<(Self, Outcome)> {
        let (mut stream, clock) = (Stream::new(self)?, Instant::now());
        stream.configure(options)?;
        let (labels, adjusted) = stream.learn_table(table, halt)?;
        let outcome = Outcome { adjusted, ..Outcome::new(stream.model().params, labels, clock) };
        Ok((stream.into_model(), outcome))
    }
}

/// No column is left out: one that is constant in the first batch may vary in the next.
fn scaler_of(batch: &Table, bounds: &[(f64, f64)], options: &FitOptions) -> Result<Scaler> {
    let columns = &batch.features;
    if options.space().is_some() {
        refuse!("this function brings its own scaling, so leave the bounds out");
    }
    // One pair stands for every column.
    if ![1, columns.len()].contains(&bounds.len()) {
        refuse!("there are bounds for {} columns, and {} columns", bounds.len(), columns.len());
    }
    let named = columns.iter().zip(bounds.iter().cycle()).zip(options.are_chosen(batch)?);
    let named = Vec::from_iter(named.filter_map(|(own, is_chosen)| is_chosen.then_some(own)));
    if let Some((text, _)) = named.iter().find(|own| matches!(own.0.values, Values::Text { .. })) {
        refuse!("column {:?} holds text, which has no bounds; encode it as numbers", text.name);
    }
    Scaler::from_bounds(named.into_iter().map(|(own, &(min, max))| (own.name.clone(), min, max)))
}
