//! A labelled table that has been checked against the settings, and its folds.

use std::borrow::Cow;
use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use super::folds;
use super::settings::{Method, Settings};
use crate::art::Params;
use crate::evaluate::{RowBudget, draw, is_serial, is_split_by_blocks, near_held_out, row_groups};
use crate::expr::Expr;
use crate::function::{Ccf, Protocol};
use crate::random::Seed;
use crate::table::{Label, Scaler, Table};
use crate::{Result, refuse};

pub struct Dataset {
    pub table: Table,
    /// The rows that take part.
    pub labelled: Vec<usize>,
    pub folds: usize,
    /// Each row's group, where some rows must not be parted.
    groups: Option<Vec<u32>>,
    /// `None` for a small table.
    budget: Option<RowBudget>,
    /// The columns that the scored function does not use.
    pub left_out: Vec<String>,
    /// The published protocol's parameters for each function, which all units share.
    pub shared_params: Mutex<FxHashMap<Expr, Params>>,
}

/// The rows that have a class. Refuses classes that cannot grade a function.
pub fn labelled_rows(table: &Table) -> Result<Vec<usize>> {
    let Some(label) = &table.label else {
        refuse!("a search needs each row's class; give the classes with "[label]);
    };
    let (labelled, column) = (table.labelled_rows(), &label.column);
    let (rows, classes) = (labelled.len(), label.counts().iter().filter(|&&n| n > 0).count());
    if classes < 2 {
        refuse!(
            "column {column:?} has fewer than two classes, so every function would score \
                 alike; give another as "[label]
        );
    }
    if 2 * classes >= rows {
        refuse!(
            "column {column:?} has {classes} classes in {rows} rows, and a search needs fewer \
                 classes than half the rows; give another column as "[label]
        );
    }
    Ok(labelled)
}

impl Dataset {
    pub fn new(settings: &Settings, mut table: Table) -> Result<Self> {
        // The run keeps the verdict, so its folds never change.
        table.serial = Some(is_serial(&table));
        let labelled = labelled_rows(&table)?;
        // The published protocol on given folds is the study's own procedure, copies and all.
        let is_study = settings.protocol == Protocol::Published
            && table.folds.is_some()
            && table.groups.is_none();
        let groups = if settings.parts_copies || is_study { None } else { row_groups(&table) };
        let folds = folds::count(settings, &table, groups.as_deref(), &labelled)?;
        let (left_out, shared_params) = Default::default();
        let mut dataset =
            Self { table, labelled, folds, groups, budget: None, left_out, shared_params };
        dataset.check_winners(settings)?;
        dataset.keep_winners_columns(settings);
        dataset.check_folds(settings)?;
        let features = Scaler::fit(&dataset.labelled_table())?.width();
        let classes = dataset.table.label.iter().flat_map(Label::counts).filter(|&n| n > 0).count();
        let rows = dataset.labelled.len();
        dataset.budget = RowBudget::of(rows, features, classes, settings.task);
        Ok(dataset)
    }

    /// The baselines must not see a column that the scored function never had the choice of.
    fn keep_winners_columns(&mut self, settings: &Settings) {
        if let Method::Score { ccf: Ccf::Winner(winner) } = &settings.method
            && let Some(space) = &winner.function.space
        {
            let offered = winner.function.columns.all.iter().map(String::as_str);
            let known: FxHashSet<&str> = space.scaler.used_columns().chain(offered).collect();
            let extra = (self.table.features)
                .extract_if(.., |c| !known.contains(&*c.name) && !c.values.is_constant());
            self.left_out = extra.map(|column| column.name).collect();
        }
    }

    /// Each search scales its own rows, so some feature must vary in them.
    fn check_folds(&self, settings: &Settings) -> Result<()> {
        let vary_without = |held_out: &[usize]| {
            let rows = self.rows_outside(held_out);
            self.table
                .features
                .iter()
                .any(|column| !column.values.is_constant_in(rows.iter().copied()))
        };
        if !vary_without(&[]) {
            refuse!("every feature that can be used is constant; give rows that differ");
        }
        if self.folds == 0 || settings.protocol == Protocol::Published {
            return Ok(());
        }
        for repeat in 0..settings.repeats {
            if let Some(fold) =
                self.rows_by_fold(settings, repeat).iter().position(|f| !vary_without(f))
            {
                refuse!(
                    "without the rows of fold {fold} (repeat {repeat}), every feature is constant; \
                     give more rows that differ, or use " [folds = 0] " for no score"
                );
            }
        }
        Ok(())
    }

    fn check_winners(&self, settings: &Settings) -> Result<()> {
        for winner in settings.method.earlier_winners() {
            let labelled = self.labelled_table();
            winner.function.columns.among(&labelled)?;
            if let Some(space) = &winner.function.space
                && let Err(cause) = space.scaler.apply(&labelled.select(&[]))
            {
                let dataset = &winner.origin.dataset;
                refuse!(
                    (cause) "; the function was fitted to the columns of {dataset:?}, so give a \
                     table with those, or search on this one afresh"
                );
            }
            if matches!(settings.method, Method::Score { .. })
                && let Some(difference) = winner.other_units(&labelled)
            {
                refuse!(
                    "the table seems to be in other units than the winner's: {difference}; convert \
                     it, or give the winner's expression alone as " [ccf] " to scale it afresh"
                );
            }
            if self.folds > 0 {
                winner.check_unseen(&labelled)?;
            }
        }
        Ok(())
    }

    /// How many rows the published protocol clusters at a time: a fold, even with `--folds 0`.
    pub fn published_batch(&self, settings: &Settings) -> Option<usize> {
        let rows = self.labelled.len();
        let folds = if self.folds > 0 { self.folds } else { folds::default_count(rows) };
        let most = self.budget(settings).map_or(usize::MAX, |budget| budget.search);
        (settings.protocol == Protocol::Published).then(|| rows.div_ceil(folds).min(most))
    }

    /// The table's rows in each fold of a repeat.
    pub fn rows_by_fold(&self, settings: &Settings, repeat: usize) -> Vec<Vec<usize>> {
        let Self { table, labelled, groups, folds, .. } = self;
        folds::split(table, groups.as_deref(), labelled, *folds, folds::seed(settings, repeat))
    }

    /// The labelled rows that share no group with a row of `held_out`, and are not its neighbours.
    /// Only blocks and the table's own folds can part a group.
    pub fn rows_outside(&self, held_out: &[usize]) -> Vec<usize> {
        let group_of = |row: usize| self.groups.as_ref().map_or(row, |all| all[row] as usize);
        let mut is_held_out = vec![false; self.table.rows()];
        held_out.iter().for_each(|&row| is_held_out[group_of(row)] = true);
        let mut rows = self.labelled.clone();
        if self.table.folds.is_none() && is_split_by_blocks(&self.table) {
            let codes = self.table.label.iter().flat_map(|label| label.codes.iter().flatten());
            let marks = Vec::from_iter(rows.iter().map(|row| held_out.binary_search(row).is_ok()));
            let classes = Vec::from_iter(codes.copied());
            let mut is_near = near_held_out(&classes, &marks, self.folds).into_iter();
            rows.retain(|_| is_near.next() == Some(false));
        }
        rows.retain(|&row| !is_held_out[group_of(row)]);
        rows
    }

    /// The given rows, with copies among their groups.
    pub fn select(&self, rows: &[usize]) -> Table {
        let groups = self.groups.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect());
        Table { groups, serial: Some(is_split_by_blocks(&self.table)), ..self.table.select(rows) }
    }

    /// `None` where every row is used.
    pub fn budget(&self, settings: &Settings) -> Option<RowBudget> {
        self.budget.filter(|_| !settings.all_rows)
    }

    /// At most so many of the given labelled rows, with some of every class.
    pub fn sample(&self, rows: &[usize], most: Option<usize>, seed: Seed) -> Table {
        let codes = &self.table.label.as_ref().expect("checked").codes;
        let class_of = |at: usize| codes[rows[at]].expect("the row is labelled");
        let drawn = draw(rows.len(), class_of, most.unwrap_or(usize::MAX), seed);
        self.select(&Vec::from_iter(drawn.into_iter().map(|at| rows[at])))
    }

    /// The scaling of as many of the given rows as a network trains on. Ranges widen with the rows,
    /// and would change what ρ means.
    pub fn scaler(&self, rows: &[usize], budget: Option<RowBudget>, seed: Seed) -> Result<Scaler> {
        let sample = self.sample(rows, budget.map(|b| b.network), seed.named("scaling"));
        Scaler::fit(&sample).or_else(|_| Scaler::fit(&self.table.select(rows)))
    }

    /// The rows that take part.
    pub fn labelled_table(&self) -> Cow<'_, Table> {
        match self.labelled.len() == self.table.rows() {
            true => Cow::Borrowed(&self.table),
            false => Cow::Owned(self.table.select(&self.labelled)),
        }
    }
}
