//! What a model keeps of its training rows: each category's size, name and centre.

use rustc_hash::FxHashMap;

use super::{Body, Categories};
use crate::Result;
use crate::stats::{group_means, residuals};
use crate::table::{Scaler, Table};

/// A category's centre and spread are those of at most this many of its rows.
const DESCRIBED_ROWS: usize = 5000;

impl Body {
    /// Whether boxes play no part in its categories, or only a small one.
    pub(super) fn has_centres(&self) -> bool {
        self.nodes().first().is_none_or(|first| !first.centroid.is_empty())
    }
}

/// Counts the rows with these `labels`, and gives each category without a name the commonest of
/// its rows' `classes`.
pub(super) fn tally(categories: &mut Categories, labels: &[u32], classes: &[Option<u32>]) {
    let mut counts = FxHashMap::<(u32, u32), usize>::default();
    for (row, &label) in labels.iter().enumerate() {
        let own = categories.listed(label);
        own.rows = own.rows.saturating_add(1);
        if let (None, Some(&Some(class))) = (own.class, classes.get(row)) {
            *counts.entry((label, class)).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    crate::sorting::sort_by_key(&mut counts, |&(pair, rows)| (std::cmp::Reverse(rows), pair));
    for ((label, class), _) in counts {
        categories.listed(label).class.get_or_insert(class);
    }
}

/// Each row's class for the alarm: its own, else the name of its category.
pub(super) fn examples_of(
    categories: &Categories,
    labels: &[u32],
    classes: &[Option<u32>],
) -> Vec<Option<u32>> {
    let class = |(row, &label)| {
        classes.get::<usize>(row).copied().flatten().or_else(|| categories.class(label))
    };
    labels.iter().enumerate().map(class).collect()
}

/// Gives the categories of a new model their centres and spreads.
pub(super) fn describe(
    categories: &mut Categories,
    scaler: &Scaler,
    table: &Table,
    labels: &[u32],
) -> Result<()> {
    // Every so many rows of each category.
    let strides = categories.iter().map(|c| (c.rows as usize).div_ceil(DESCRIBED_ROWS));
    let mut waits: Vec<(usize, usize)> = strides.map(|stride| (stride, 1)).collect();
    let is_due = |&row: &usize| {
        let (stride, wait) = &mut waits[labels[row] as usize];
        *wait = if *wait == 1 { *stride } else { *wait - 1 };
        *wait == *stride
    };
    let rows: Vec<usize> = (0..labels.len()).filter(is_due).collect();
    let labels: Vec<u32> = rows.iter().map(|&row| labels[row]).collect();
    let scaled = scaler.apply(&table.select(&rows))?.matrix;
    let mut squares = residuals(&scaled, &labels);
    squares.values_mut().iter_mut().for_each(|x| *x *= *x);
    let [centres, variances] =
        [&scaled, &squares].map(|rows| group_means(rows, None, &labels, categories.len()).0);
    for (number, own) in categories.iter_mut().enumerate().filter(|(_, own)| own.rows > 0) {
        (own.centre, own.variances) = (centres.row(number).into(), variances.row(number).into());
    }
    Ok(())
}
