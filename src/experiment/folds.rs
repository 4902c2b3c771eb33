//! Which rows each trial holds out.

use super::settings::Settings;
use crate::evaluate::{deal, is_split_by_blocks};
use crate::random::Seed;
use crate::table::Table;
use crate::{Result, refuse};

const DEFAULT_FOLDS: usize = 10;
/// The default number of folds drops until each has this many rows.
const ENOUGH_ROWS: usize = 10;
/// ARI means nothing on a smaller fold: one row always scores 1.
const LEAST_ROWS: usize = 5;

/// The number of folds to use, given what the user asked for.
pub(super) fn count(
    settings: &Settings,
    table: &Table,
    groups: Option<&[u32]>,
    labelled: &[usize],
) -> Result<usize> {
    let asked = settings.folds;
    if asked == Some(0) {
        return Ok(0);
    }
    if let Some(own) = &table.folds {
        let sizes = crate::stats::sizes(&labelled.iter().map(|&row| own[row]).collect::<Vec<_>>());
        if sizes.len() < 2 || sizes.iter().any(|&rows| (rows as usize) < LEAST_ROWS) {
            refuse!(
                [fold_column] " must give at least two folds, each with {LEAST_ROWS} or more \
                 labelled rows"
            );
        }
        if asked.is_some_and(|asked| asked != sizes.len()) {
            let own = sizes.len();
            refuse!([fold_column] " gives {own} folds, so leave " [folds] " out");
        }
        return Ok(sizes.len());
    }
    let rows = labelled.len();
    let folds = asked.unwrap_or(default_count(rows));
    if folds == 1 {
        refuse!([folds = 1] " would leave no rows to search on; use 2 or more, or 0 for no score");
    }
    if rows / folds < LEAST_ROWS {
        refuse!(
            "{rows} labelled rows in {folds} folds leave under {LEAST_ROWS} rows a fold, too few \
             to score; use fewer " [folds] ", or " [folds = 0] " for no score"
        );
    }
    if groups.is_none() {
        return Ok(folds);
    }
    let are_filled = |&folds: &usize| {
        let split = |repeat| split(table, groups, labelled, folds, seed(settings, repeat));
        (0..settings.repeats).flat_map(split).all(|fold| fold.len() >= LEAST_ROWS)
    };
    match (asked.unwrap_or(2)..=folds).rev().find(are_filled) {
        Some(folds) => Ok(folds),
        None => refuse!(
            "copied rows, and those of one " [group] ", stay in one fold, which leaves a fold with \
             under {LEAST_ROWS} rows; give more rows that differ, use fewer " [folds] ", or "
            [folds = 0] " for no score"
        ),
    }
}

pub(super) fn seed(settings: &Settings, repeat: usize) -> Seed {
    settings.root_seed().named("folds").at(repeat)
}

pub(super) fn default_count(rows: usize) -> usize {
    (rows / ENOUGH_ROWS).clamp(2, DEFAULT_FOLDS)
}

/// The labelled rows of each fold, in the table's order.
pub(super) fn split(
    table: &Table,
    groups: Option<&[u32]>,
    labelled: &[usize],
    folds: usize,
    seed: Seed,
) -> Vec<Vec<usize>> {
    let pick = |values: &[u32]| labelled.iter().map(|&row| values[row]).collect::<Vec<_>>();
    let fold_of = match (&table.folds, &table.label) {
        (Some(own), _) => pick(own),
        (None, label) => {
            let classes = label.iter().flat_map(|label| label.codes.iter().flatten());
            let groups = groups.map(pick).unwrap_or_default();
            let classes = Vec::from_iter(classes.copied());
            deal(&classes, &groups, is_split_by_blocks(table), folds, seed)
        }
    };
    let mut rows = vec![Vec::new(); folds];
    labelled.iter().zip(fold_of).for_each(|(&row, fold)| rows[fold as usize].push(row));
    rows
}
