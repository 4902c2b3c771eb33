//! What the user can say about a training.

use std::borrow::Cow;

use super::check_false_alarms;
use crate::art::{Params, Rules, Task};
use crate::evaluate::{MAX_CATEGORIES, Presentation, check_orders, training_rows};
use crate::expr::{Expr, Node};
use crate::function::{Ccf, Fixed, Function, Merging, Prototypes, Space, Winner};
use crate::random::Seed;
use crate::table::{Fingerprint, Scaler, Table};
use crate::{Result, merge, refuse};

/// Where the categories of prototypes come from.
#[derive(Clone, Copy)]
pub(super) enum Grouping<'a> {
    /// The prototypes are placed here, and these rules merge them.
    Rules(&'a Merging),
    /// A search placed them among labelled rows.
    Stored(&'a Prototypes),
    /// Each class is a category.
    Classes,
}

/// What is not set comes from the winner or the model that training starts from, else from the
/// defaults.
#[derive(Clone, Debug)]
pub struct FitOptions {
    /// `None` is `general`, or the stock function for a classifier and where a parameter of the
    /// stock network is set.
    pub ccf: Option<Ccf>,
    /// ρ, α and β, where they are set.
    pub fixed: Fixed,
    /// The most passes over the rows.
    pub epochs: Option<usize>,
    /// The details of training.
    pub rules: Option<Rules>,
    /// Whether to train a clusterer or a classifier.
    pub task: Option<Task>,
    /// The number of categories. Without merging, ρ is chosen to give about as many.
    pub categories: Option<usize>,
    /// The order in which rows are presented.
    pub order: Presentation,
    /// The shuffled orders to keep the best of. `None` is 8 where there are labels or ρ is
    /// chosen, else 1.
    pub orders: Option<usize>,
    /// Fixes the shuffles and the samples.
    pub seed: u64,
    /// The limit on categories. Training is refused there, and a stream evicts the least useful.
    pub max_categories: usize,
    /// The share of ordinary rows that the model calls novel.
    pub false_alarms: Option<f64>,
    /// In a stream, the alarm follows the rows, and so flags only glitches.
    pub moving_baseline: bool,
    /// Train on every row, also where a winner suits fewer.
    pub all_rows: bool,
    /// Use a winner's stored ranges, also for a table that seems to be in other units.
    pub keep_ranges: bool,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            ccf: None,
            fixed: Fixed::default(),
            epochs: None,
            rules: None,
            task: None,
            categories: None,
            order: Presentation::default(),
            orders: None,
            seed: 0,
            max_categories: MAX_CATEGORIES,
            false_alarms: None,
            moving_baseline: false,
            all_rows: false,
            keep_ranges: false,
        }
    }
}

impl FitOptions {
    /// The parameters of a new model, before any choice of ρ. Refuses all that needs no table.
    pub fn params(&self) -> Result<Params> {
        let params = self.over(self.function().map_or_else(Params::default, |own| own.params))?;
        let sets_network =
            self.fixed != Fixed::default() || (self.epochs, self.rules) != (None, None);
        if matches!(self.grouping(), Some(Grouping::Classes)) && sets_network {
            refuse!(
                "a classifier of prototypes has no network; leave out " [rho] ", " [alpha] ", "
                [beta] ", " [epochs] " and " [rules] ", or give another " [ccf]
            );
        }
        Ok(params)
    }

    /// The scaling and coordinates that the winner brings, if it does.
    pub fn space(&self) -> Option<&Space> {
        self.winner()?.function.space.as_ref()
    }

    /// The winner that training starts from, if any.
    pub fn winner(&self) -> Option<&Winner> {
        self.ccf.as_ref()?.winner()
    }

    /// The winner's function, or the default one.
    fn function(&self) -> Option<&Function> {
        let sets_nothing = self.fixed == Fixed::default()
            && (self.epochs, self.rules) == (None, None)
            && self.task != Some(Task::Classify);
        let default = (self.ccf.is_none() && sets_nothing).then(Winner::general);
        self.winner().or(default).map(|winner| &winner.function)
    }

    pub(super) fn expression(&self) -> Expr {
        let own = self.function().map(|function| &function.expression);
        own.or(self.ccf.as_ref().map(Ccf::expression)).map_or_else(Expr::weber, Expr::clone)
    }

    /// `None` for a network. Stored prototypes settle the categories, so
    /// they are passed over if the user asks for others.
    pub(super) fn grouping(&self) -> Option<Grouping<'_>> {
        let stored = self.function()?.prototypes().filter(|_| !self.overrides_winner());
        let classifies = self.task == Some(Task::Classify);
        let merged = |rules| if classifies { Grouping::Classes } else { Grouping::Rules(rules) };
        stored.map(Grouping::Stored).or(self.merging().map(merged))
    }

    fn overrides_winner(&self) -> bool {
        let is_other = |task| self.function().is_some_and(|own| own.params.task != task);
        self.fixed.rho.is_some() || self.categories.is_some() || self.task.is_some_and(is_other)
    }

    fn merging(&self) -> Option<&Merging> {
        self.function()?.merging.as_ref()
    }

    /// They only serve to bound a classifier's errors, on which merging rules have no bearing.
    pub(super) fn searched_on(&self) -> Vec<Fingerprint> {
        let winner = self.winner().filter(|_| self.merging().is_none());
        winner.map_or_else(Vec::new, |winner| winner.origin.fingerprints.clone())
    }

    /// Whether each of the table's features is one that the winner uses.
    pub(super) fn are_chosen(&self, table: &Table) -> Result<Vec<bool>> {
        self.function()
            .map_or_else(|| Ok(vec![true; table.features.len()]), |own| own.columns.among(table))
    }

    /// The table with only those.
    pub(super) fn chosen_columns<'a>(&self, table: &'a Table) -> Result<Cow<'a, Table>> {
        Ok(match self.function().filter(|own| !own.columns.chosen.is_empty()) {
            Some(function) => Cow::Owned(function.columns.of(table.clone())?),
            None => Cow::Borrowed(table),
        })
    }

    /// The rows to train on, unless that is all as they stand. A winner's parameters suit as many as
    /// they were found on. Merging gains nothing from more than a sample, and ignores the file's order.
    pub(super) fn training_rows(&self, table: &Table) -> Option<Vec<usize>> {
        let codes = table.label.as_ref().map_or(&[][..], |label| &label.codes);
        let draw = |most| training_rows(table.rows(), codes, most, Seed(self.seed));
        let by_content = matches!(self.grouping(), Some(Grouping::Rules(_)))
            && self.order == Presentation::Shuffled;
        if self.merging().is_some() {
            let most = if self.all_rows { usize::MAX } else { merge::MAX_ROWS };
            let places = || training_rows(table.rows(), &[], most, Seed(self.seed));
            let mut drawn =
                if by_content { places().map(|own| table.rows_by_hash(&own)) } else { draw(most) };
            if let Some(rows) = &mut drawn {
                let labelled = table.labelled_rows();
                rows.extend(labelled.iter().filter(|_| labelled.len() <= most / 4));
                rows.sort_unstable();
                rows.dedup();
            }
            if by_content {
                table.sort_by_features(drawn.get_or_insert_with(|| (0..table.rows()).collect()));
            }
            return drawn;
        }
        let wants_all =
            self.all_rows || self.overrides_winner() || self.order == Presentation::File;
        draw(self.winner()?.function.max_rows.filter(|_| !wants_all)?)
    }

    /// The scaling for a `table` of which the network trains on a `sample`. Ranges widen with the
    /// rows, and would change what a winner's ρ means, so they are those of the sample.
    pub(super) fn fit_scaler(&self, table: &Table, sample: &Table) -> Result<Scaler> {
        let varying = |t: &Table| t.features.iter().filter(|c| !c.values.is_constant()).count();
        let suffices = self.merging().is_none() && varying(sample) == varying(table);
        Scaler::fit(if suffices { sample } else { table })
    }

    /// The scaling that the winner brings, if it does. Refuses a table that it does not suit.
    pub(super) fn stored_scaler(&self, table: &Table) -> Result<Option<&Scaler>> {
        let (Some(winner), Some(space)) = (self.winner(), self.space()) else { return Ok(None) };
        if let Err(cause) = space.scaler.source(table) {
            refuse!(
                "the function was fitted to another table's columns (" (cause) "); give a table \
                 with those columns, or search on this one"
            );
        }
        if let Some(misfit) = winner.other_units(table).filter(|_| !self.keep_ranges) {
            refuse!(
                "the table seems to be in other units: {misfit} in the table that the function was \
                 fitted to; convert it, or search on this table, or set " [keep_ranges] " to use \
                 the stored ranges all the same"
            );
        }
        Ok(Some(&space.scaler))
    }

    /// `base`, overridden by what is set, and checked.
    pub(super) fn over(&self, base: Params) -> Result<Params> {
        let params = Params {
            epochs: self.epochs.unwrap_or(base.epochs),
            rules: self.rules.unwrap_or(base.rules),
            task: self.task.unwrap_or(base.task),
            ..self.fixed.over(base)
        };
        params.check()?;
        self.orders.map_or(Ok(()), check_orders)?;
        self.false_alarms.map_or(Ok(()), check_false_alarms)?;
        let most = self.max_categories;
        if most == 0 {
            refuse!([max_categories] " must be at least 1");
        }
        match self.categories {
            Some(_) if self.fixed.rho.is_some() => {
                refuse!([categories] " works by choosing ρ, so give it or " [rho] ", not both")
            }
            Some(_) if params.task == Task::Classify => {
                refuse!("a classifier makes the categories it needs; leave " [categories] " out")
            }
            Some(wanted) if !(1..=most).contains(&wanted) => {
                refuse!([categories] " must be from 1 to " [max_categories] ", {most}")
            }
            _ => Ok(params),
        }
    }
}

impl Winner {
    /// Says which column of `table` is plainly in other units than the stored ranges, if one is.
    pub(crate) fn other_units(&self, table: &Table) -> Option<String> {
        let Function { expression, params, space, .. } = &self.function;
        let space = space.as_ref()?;
        // `discover` widens the ranges of a function that has no use for boxes.
        let uses_boxes = params.rho > 0.0
            || params.task == Task::Classify
            || expression.nodes().contains(&Node::Weights);
        let is_widened = space.coordinates.is_some() && !uses_boxes;
        space.scaler.other_units(table, if is_widened { Scaler::MARGIN } else { 0.0 })
    }
}
