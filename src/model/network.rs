//! A model whose categories are the nodes of an ART network, and how `fit` trains it.

use std::time::Instant;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fit::Outcome;
use super::{Categories, FitOptions, Presentation};
use crate::art::{self, Engine, Params, Task, Trained};
use crate::evaluate::{DEFAULT_ORDERS, Sample, Trainer, telling_classes};
use crate::expr::Expr;
use crate::prototypes::Metric;
use crate::random::Seed;
use crate::stats::sizes;
use crate::table::Matrix;
use crate::{Halt, Result, refuse};

/// In a sample of this many rows, a category of at most so many is of outliers.
const LARGE_SAMPLE: usize = 1000;
const OUTLYING_ROWS: u32 = 2;

/// The body of a model that is a Fuzzy ART or a Fuzzy ARTMAP.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Network {
    /// Gives the points that the choice function may read.
    pub(super) metric: Metric,
    /// One for each category in turn.
    pub(super) nodes: Vec<art::Category>,
}

/// What a body is to be trained on.
pub(super) struct Lesson<'a> {
    pub expression: &'a Expr,
    pub params: Params,
    pub scaled: Matrix,
    /// Each row's class; empty without a label column.
    pub known: &'a [Option<u32>],
    pub options: &'a FitOptions,
    pub halt: &'a Halt,
}

impl Network {
    /// Its engine, and its nodes as that takes them. Refuses damaged ones.
    pub(super) fn restore(
        &self,
        expression: &Expr,
        params: &Params,
        features: usize,
    ) -> Result<(Engine, art::Network)> {
        let Some(dimensions) = self.metric.dimensions(features) else {
            refuse!("its coordinates do not fit its features");
        };
        let engine = Engine::new(expression, params, features);
        let network = engine.restore(&self.nodes, dimensions)?;
        Ok((engine, network))
    }

    /// Trains on from the nodes that it has, and opens a category for each new one.
    pub(super) fn train(
        &mut self,
        categories: &mut Categories,
        Lesson { expression, mut params, scaled, known, options, halt }: Lesson,
        chooses_rho: bool,
    ) -> Result<Outcome> {
        let restore = || self.restore(expression, &params, scaled.width());
        let start = (!self.nodes.is_empty()).then(restore).transpose()?;
        let (clock, points) = (Instant::now(), self.metric.apply_all(&scaled));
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
            start: start.as_ref().map(|(_, network)| network),
            classes: telling,
            orders,
            ..Trainer::new(expression, params, sample, Seed(options.seed), halt)
        };
        let (rho, rho_choice) = chooses_rho.then(|| trainer.choose_rho()).transpose()?.unzip();
        params.rho = rho.unwrap_or(params.rho);
        let Trained { network, mut labels, epochs } = trainer.best(params.rho, chooses_rho)?;

        let is_classifier = params.task == Task::Classify;
        for &class in &network.classes()[self.nodes.len()..] {
            categories.open(is_classifier.then_some(class), false);
        }
        labels.iter_mut().for_each(|label| *label = categories[*label as usize].number);
        let mut outcome =
            Outcome { epochs, rho_choice, orders, ..Outcome::new(params, labels, clock) };
        self.nodes = network.categories().collect();
        outcome.training_errors = is_classifier.then(|| trainer.errors(&network)).transpose()?;
        if outcome.training_errors.is_some_and(|errors| errors > 0) {
            outcome.unavoidable_errors = unavoidable_errors(sample);
        }
        Ok(outcome)
    }

    /// After training a new clusterer on a large sample, drops the categories that an outlier or
    /// two opened. Each would collect a few of the other rows. `labels` are those of the sample.
    pub(super) fn drop_outliers(&mut self, categories: &mut Categories, labels: &[u32]) {
        let sizes = sizes(labels);
        let is_kept = |number: usize| sizes.get(number).is_some_and(|&rows| rows > OUTLYING_ROWS);
        let outliers = labels.iter().filter(|&&label| !is_kept(label as usize)).count();
        if labels.len() >= LARGE_SAMPLE && 20 * outliers < labels.len() {
            let mut numbers = 0..;
            self.nodes.retain(|_| numbers.next().is_some_and(is_kept));
            *categories = Categories::default();
            self.nodes.iter().for_each(|_| _ = categories.open(None, false));
        }
    }
}

/// The rows that do not have the commonest class among those that are scaled just as they are.
fn unavoidable_errors(sample: &Sample) -> usize {
    let (mut counts, mut commonest) = (FxHashMap::default(), FxHashMap::default());
    for (row, class) in sample.scaled.iter().zip(&sample.classes) {
        let row: &[u8] = bytemuck::cast_slice(row);
        let count = counts.entry((row, class)).or_insert(0usize);
        *count += 1;
        let most = commonest.entry(row).or_insert(0);
        *most = (*count).max(*most);
    }
    sample.count() - commonest.values().sum::<usize>()
}
