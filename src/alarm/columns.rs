//! What the alarm knows of each column of the training table, whether the model uses it or not.
//!
//! A *cell* is a number, or the position of a text among its column's values. NaN is a gap.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Observation;
use crate::evaluate::effective_rows;
use crate::sorting::sort_numbers;
use crate::stats::{residuals, sizes, variance_within};
use crate::table::{Column, FURTHEST, Feature, Matrix, Scaler, Table, Values};

/// The cell of a column that a table does not have.
pub(super) const ABSENT: f64 = f64::INFINITY;
/// A serial column that is worth fewer independent rows has not shown its ordinary range.
const SETTLED_ROWS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Columns(pub(super) Vec<Watched>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Watched {
    pub name: String,
    /// Sorted. There are none in a column of numbers.
    pub values: Vec<String>,
    /// The training rows with each kind of cell. For text, each value and then any other. For
    /// numbers, any but the median, and then a gap.
    pub counts: Vec<u32>,
    /// Of numbers. `low` and `high` scale to 0 and 1, unless they are equal.
    pub median: f64,
    pub low: f64,
    pub high: f64,
    /// Those three are of its change from the row before, by which it is judged.
    pub wanders: bool,
    /// Its cell in the last row of a stream, if it wanders.
    pub last: Option<f64>,
}

impl Columns {
    /// From the `rows` of `table` that the alarm is built on. For serial rows, `categories` has
    /// that of every row. Where a column is constant there, `scaler` may still know its range.
    pub fn fit(table: &Table, rows: &[usize], categories: Option<&[u32]>, scaler: &Scaler) -> Self {
        let (mut columns, mut judged) = (Vec::new(), Vec::new());
        for Column { name, values } in &table.features {
            let mut own = Watched { name: name.clone(), ..Watched::default() };
            match values {
                Values::Text { codes, names } => {
                    let seen = sizes(&Vec::from_iter(rows.iter().map(|&row| codes[row])));
                    let seen = names.iter().zip(seen).filter(|(_, rows)| *rows > 0);
                    own.values = seen.map(|(name, _)| name.clone()).collect();
                    own.values.sort_unstable();
                }
                Values::Numbers(all) => {
                    own.wanders = categories.is_some_and(|categories| wanders(all, categories));
                    let before = |row: usize| row.checked_sub(1).map_or(f64::NAN, |row| all[row]);
                    let numbers = rows.iter().map(|&row| own.judged(all[row], before(row)));
                    let mut numbers = Vec::from_iter(numbers.filter(|number| !number.is_nan()));
                    sort_numbers(&mut numbers);
                    let Some(&median) = numbers.get(numbers.len() / 2) else { continue };
                    (own.median, own.low, own.high) = (median, median, median);
                    let mut numbers = without_sentinels(&numbers).to_vec();
                    numbers.resize(rows.len(), f64::NAN);
                    judged.push(Column::numbers(name, numbers));
                }
            }
            own.counts = vec![0; own.values.len().max(1) + 1];
            columns.push(own);
        }
        let own = Table::new("", judged, None).and_then(|judged| Scaler::fit(&judged)).ok();
        let ranges = [scaler].into_iter().chain(&own).flat_map(Scaler::features);
        let ranges = rustc_hash::FxHashMap::from_iter(ranges.filter_map(|feature| match feature {
            Feature::Number { column, min, max, .. } => Some((column, (min, max))),
            Feature::Text { .. } => None,
        }));
        for own in &mut columns {
            (own.low, own.high) = ranges.get(&*own.name).copied().unwrap_or((own.low, own.high));
        }
        Self(columns)
    }

    /// Those of a model that kept only its scaling. No cell counts as rare.
    pub fn of(scaler: &Scaler) -> Self {
        let mut features = scaler.features().into_iter();
        let watched = |(name, values): (&str, Option<&[String]>)| {
            let (name, values) = (name.into(), values.unwrap_or_default().to_vec());
            let (median, low, high) = match features.nth(values.len().saturating_sub(1)) {
                Some(Feature::Number { fill, min, max, .. }) => (fill, min, max),
                _ => Default::default(),
            };
            let counts = vec![u32::MAX; (values.len() + 1).max(2)];
            Watched { name, values, counts, median, low, high, ..Watched::default() }
        };
        Self(scaler.used_with_values().map(watched).collect())
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.0.iter().map(Watched::width).sum()
    }

    /// Each column's name, and its values if it is text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        self.0.iter().map(|own| (&*own.name, own.is_text().then_some(&own.values[..])))
    }

    pub fn name(&self, column: usize) -> &str {
        &self.0[column].name
    }

    pub fn varying(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|own| own.width() > 0).map(|own| &*own.name)
    }

    pub fn wandering(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|own| own.wanders).map(|own| &*own.name)
    }

    /// The cells of a stream's last row, as far as they are kept.
    pub fn last_row(&self) -> Vec<f64> {
        self.0.iter().map(|own| own.last.unwrap_or(f64::NAN)).collect()
    }

    pub fn set_last_row(&mut self, cells: &[f64]) {
        for (own, &cell) in self.0.iter_mut().zip(cells).filter(|(own, _)| own.wanders) {
            own.last = cell.is_finite().then_some(cell);
        }
    }

    /// From a row's cells to its `features`, its `unknown` ones and its `rarity`.
    pub(super) fn encode(&self, row: &mut Observation) {
        let Observation { cells, previous, features, unknown, rarity, .. } = row;
        features.clear();
        unknown.clear();
        *rarity = u32::MAX;
        for ((own, &cell), &previous) in self.0.iter().zip(&*cells).zip(&*previous) {
            let (first, number) = (features.len(), own.judged(cell, previous));
            if let Some(kind) = own.kind(cell, number) {
                *rarity = own.counts[kind].min(*rarity);
            }
            if own.is_text() {
                features.extend((0..own.width()).map(|value| f64::from(value as f64 == cell)));
            } else if own.low < own.high {
                features.push(own.scaled(if number.is_finite() { number } else { own.median }));
            }
            if !number.is_finite() {
                unknown.extend(first..features.len());
            }
        }
    }

    /// Counts each of a row's cells as one that ordinary rows have.
    pub(super) fn count(&mut self, row: &Observation) {
        for ((own, &cell), &previous) in self.0.iter_mut().zip(&row.cells).zip(&row.previous) {
            if let Some(kind) = own.kind(cell, own.judged(cell, previous)) {
                own.counts[kind] = own.counts[kind].saturating_add(1);
            }
        }
    }

    pub(super) fn are_sound(&self) -> bool {
        self.width() > 0
            && self.0.iter().all(|own| {
                own.counts.len() > own.values.len().max(1) && !(own.is_text() && own.wanders)
            })
    }
}

impl Watched {
    pub fn is_text(&self) -> bool {
        !self.values.is_empty()
    }

    /// The features that it gives: none if it was constant.
    pub fn width(&self) -> usize {
        match self.values.len() {
            0 => usize::from(self.low < self.high),
            1 => 0,
            values => values,
        }
    }

    /// The cell, or its change. That is rounded, or a counter's steps would differ in their last bits.
    #[inline]
    pub fn judged(&self, cell: f64, previous: f64) -> f64 {
        match self.wanders {
            true => Some(f64::from((cell - previous) as f32))
                .filter(|change| change.is_finite())
                .unwrap_or(f64::NAN),
            false => cell,
        }
    }

    /// The position in `counts` of a cell that is `judged` as this number, if it has one.
    #[inline]
    pub fn kind(&self, cell: f64, judged: f64) -> Option<usize> {
        match judged.is_finite() {
            true if self.is_text() => Some(cell as usize),
            true => (judged != self.median).then_some(0),
            false => cell.is_nan().then_some(self.values.len().max(1)),
        }
    }

    /// Halving is exact, and keeps any range finite.
    #[inline]
    fn scaled(&self, number: f64) -> f64 {
        let (low, high) = (0.5 * self.low, 0.5 * self.high);
        ((0.5 * number - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(-FURTHEST, FURTHEST)
    }

    pub fn unscaled(&self, feature: f64) -> f64 {
        self.low * (1.0 - feature) + self.high * feature
    }
}

/// Whether a row has nothing but gaps.
pub(super) fn is_blank(cells: &[f64]) -> bool {
    !cells.iter().any(|cell| cell.is_finite())
}

/// Whether a serial column is worth too few independent rows. One that only switches between the
/// levels of its categories has settled, however seldom it does.
fn wanders(numbers: &[f64], categories: &[u32]) -> bool {
    if effective_rows(numbers) >= SETTLED_ROWS {
        return false;
    }
    let known = numbers.iter().zip(categories).filter(|(number, _)| !number.is_nan());
    let (numbers, categories): (Vec<f64>, Vec<u32>) = known.unzip();
    let (column, levels) = (Matrix::from_values(1, numbers), sizes(&categories).len() as f64);
    let all = variance_within(&column, &vec![0; categories.len()]);
    // Many categories also explain a steady rise, but they leave a sawtooth.
    variance_within(&column, &categories) > 0.1 * all
        || effective_rows(residuals(&column, &categories).values()) < SETTLED_ROWS * levels
}

/// Sorted numbers, less a value at either end that is further from the others than twice their
/// range. Such a sentinel would squash them, and it may be too common to be a wild cell.
fn without_sentinels(sorted: &[f64]) -> &[f64] {
    let (first, last) = (sorted[0], sorted[sorted.len() - 1]);
    let start = sorted.partition_point(|&number| number == first);
    let end = sorted.partition_point(|&number| number < last);
    if 2 * end.saturating_sub(start) < sorted.len() || sorted[start] == sorted[end - 1] {
        return sorted;
    }
    let (low, high) = (sorted[start], sorted[end - 1]);
    let is_far = |gap: f64, cells: usize| cells > 1 && gap > 2.0 * (high - low);
    let from = if is_far(low - first, start) { start } else { 0 };
    &sorted[from..if is_far(last - high, sorted.len() - end) { end } else { sorted.len() }]
}
