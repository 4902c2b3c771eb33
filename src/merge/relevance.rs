//! How much each feature counts. A column of few values parts the rows by itself, so it counts only
//! as far as it has to do with another column.

use std::ops::Range;

use super::dither::thinned;
use crate::random::scattered;
use crate::sorting::sort_numbers;
use crate::stats::{chi_squared_margin, sizes};
use crate::table::Matrix;

/// A column of numbers has few values up to here: a rating, a weekday, a month.
const FEW_VALUES: usize = 12;
/// One with more is cut into this many bins of equal size.
const BINS: usize = 4;
/// A column counts in full from this φ² with another.
const FULL_ASSOCIATION: f64 = 0.55;
/// An unrelated column passes for related with less than this chance.
const RISK: f64 = 0.05;
/// These bound the time: the rows looked at, and the columns that each is compared with.
const MOST_ROWS: usize = 2000;
const MOST_PARTNERS: usize = 100;

/// A number, or the features of 0 and 1 that stand for one text.
struct Column {
    features: Range<usize>,
    has_few_values: bool,
    /// Each row's value or bin, and the rows that have each.
    codes: Vec<u32>,
    sizes: Vec<u32>,
}

/// From 0 to 1 for each feature. In a table of such columns alone, none has an edge, and all count.
pub(crate) fn weights(scaled: &Matrix) -> Vec<f64> {
    // Copies of a row would pass for evidence.
    let kept = thinned(scaled);
    let drawn = Vec::from_iter(scattered(kept.len()).take(MOST_ROWS).map(|place| kept[place]));
    let columns = columns(&scaled.select(&drawn));
    let mut weights = vec![1.0; scaled.width()];
    if columns.iter().all(|own| own.has_few_values) {
        return weights;
    }
    let partners = MOST_PARTNERS.min(columns.len() - 1);
    for (number, own) in columns.iter().enumerate().filter(|(_, own)| own.has_few_values) {
        let mut weight = 0.0;
        for other in (1..=partners).map(|step| &columns[(number + step) % columns.len()]) {
            if weight < 1.0 {
                weight = (association(own, other, partners) / FULL_ASSOCIATION).clamp(weight, 1.0);
            }
        }
        weights[own.features.clone()].fill(weight);
    }
    weights
}

fn columns(rows: &Matrix) -> Vec<Column> {
    let (mut columns, mut first) = (Vec::new(), 0);
    while first < rows.width() {
        let (end, codes, has_few_values) = text(rows, first).unwrap_or_else(|| number(rows, first));
        let sizes = sizes(&codes);
        columns.push(Column { features: first..end, has_few_values, codes, sizes });
        first = end;
    }
    columns
}

/// The features from `first` on among which each row has a single 1, whoever coded them so.
fn text(rows: &Matrix, first: usize) -> Option<(usize, Vec<u32>, bool)> {
    let place = |row: &[f64]| row[first..].iter().position(|&x| x != 0.0);
    let codes: Vec<usize> = rows.iter().map(place).collect::<Option<_>>()?;
    let end = first + codes.iter().max()? + 1;
    let is_single = |(row, &code): (&[f64], &usize)| {
        row[first + code] == 1.0 && row[first..end].iter().sum::<f64>() == 1.0
    };
    let is_text = rows.iter().zip(&codes).all(is_single);
    is_text.then(|| (end, codes.iter().map(|&code| code as u32).collect(), true))
}

fn number(rows: &Matrix, feature: usize) -> (usize, Vec<u32>, bool) {
    let mut edges = Vec::from_iter(rows.iter().map(|row| row[feature]));
    sort_numbers(&mut edges);
    let quantiles = Vec::from_iter((1..BINS).map(|bin| edges[bin * edges.len() / BINS]));
    edges.dedup();
    // In a handful of rows, any column has few values.
    let has_few_values = edges.len() <= FEW_VALUES.min(rows.rows() / 4);
    let edges = if has_few_values { edges } else { quantiles };
    let code = |row: &[f64]| edges.partition_point(|&edge| edge < row[feature]) as u32;
    (feature + 1, rows.iter().map(code).collect(), has_few_values)
}

/// The mean square contingency φ², less what chance gives, or 0 where one of so many `tries` may give it all.
fn association(a: &Column, b: &Column, tries: usize) -> f64 {
    let (rows, width) = (a.codes.len() as f64, b.sizes.len());
    let mut counts = vec![0u32; a.sizes.len() * width];
    a.codes.iter().zip(&b.codes).for_each(|(&i, &j)| counts[i as usize * width + j as usize] += 1);
    let (mut pearson, mut g) = (-rows, 0.0);
    for (cell, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let expected = f64::from(a.sizes[cell / width]) * f64::from(b.sizes[cell % width]) / rows;
        let count = f64::from(count);
        pearson += count * count / expected;
        g += 2.0 * count * libm::log(count / expected);
    }
    let [of_a, of_b] = [a, b].map(|own| own.sizes.iter().filter(|&&n| n > 0).count() as f64 - 1.0);
    // Rare values inflate Pearson's statistic, and many small counts inflate G.
    let excess = pearson.min(g) - of_a * of_b;
    let is_real = excess > chi_squared_margin(of_a * of_b, tries as f64 / RISK);
    if is_real { excess / rows } else { 0.0 }
}
