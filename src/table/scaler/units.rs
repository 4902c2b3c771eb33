//! Whether new rows are in other units than a scaler's.
//!
//! One test asks whether a column's cells fall between its stored quantiles as often as they
//! should, given the number of rows on both sides. Rows of only some classes fail that too, so
//! other units are the verdict only where a change of scale makes the cells pass.

use super::wild::span;
use super::{Bulk, Scale, Scaler};
use crate::random::scattered;
use crate::sorting;
use crate::table::Table;

/// The rows by which a column is judged.
const SAMPLE: usize = 2000;
/// More rows than this count as this many: they would only show harmless differences.
const MOST_ROWS: f64 = 100.0;
/// A statistic past this comes by chance once in 1,000 columns. Each further column adds to it.
const UNLIKELY: f64 = 16.3;
/// One under this is a fit.
const LIKELY: f64 = 13.0;
/// Its mean over ordinary columns is 3, and stays under this.
const USUAL: f64 = 5.0;
/// A scale nearer to 1 than this is no change of units, and one past the second is nothing else.
const FACTORS: (f64, f64) = (1.6, 50.0);

impl Scaler {
    /// Says which column of `table` is plainly in other units, if one is. `margin` is what the
    /// scaler may have been [widened](Self::widened) by.
    pub fn other_units(&self, table: &Table, margin: f64) -> Option<String> {
        let narrowed = |min: f64, max: f64| {
            let added = (max - min) * margin / (1.0 + 2.0 * margin);
            if added.is_finite() { [min + added, max - added] } else { [min, max] }
        };
        let columns = Vec::from_iter(self.numeric_columns(table));
        let was_widened = columns.iter().all(|&(scale, _)| {
            let &Scale::Number { min, max, fill, .. } = scale else { return true };
            let ([low, high], slack) = (narrowed(min, max), 1e-9 * (max - min));
            (low - slack..=high + slack).contains(&fill)
        });
        let unlikely = UNLIKELY + 2.0 * libm::log(columns.len() as f64);
        let (mut rescaled, mut left) = (None, 0.0);
        for &(scale, numbers) in &columns {
            let &Scale::Number { ref name, min, max, fill, bulk } = scale else { continue };
            let range = if was_widened { narrowed(min, max) } else { [min, max] };
            let sample = scattered(numbers.len()).take(SAMPLE).map(|row| numbers[row]);
            let mut cells = Vec::from_iter(sample.filter(|number| !number.is_nan()));
            sorting::sort_numbers(&mut cells);
            let describe = || {
                // `min` and `max` pass over gaps.
                let own = numbers.iter().fold([f64::NAN; 2], |[a, b], &n| [a.min(n), b.max(n)]);
                format!(
                    "column {name:?} runs from {} here, and ran from {}",
                    span(own),
                    span(range)
                )
            };
            let quantiles = Quantiles::of(range, fill, bulk);
            let as_they_are = if cells.is_empty() { 0.0 } else { quantiles.misfit(&cells, 1.0) };
            if as_they_are < LIKELY {
                left += as_they_are;
                continue;
            }
            let (factor, misfit) = quantiles.best_factor(&cells);
            let (size, slack) = (factor.max(1.0 / factor), (range[1] - range[0]) / 20.0);
            let (low, high) = (quantile(&cells, 0.1), quantile(&cells, 0.9));
            let is_outside = low > range[1] + slack || high < range[0] - slack;
            if as_they_are > unlikely && (is_outside || size > FACTORS.1) {
                return Some(describe());
            }
            let is_explained = size > FACTORS.0 && misfit < LIKELY;
            left += if is_explained { misfit } else { as_they_are.min(unlikely) };
            if is_explained && as_they_are > unlikely {
                rescaled.get_or_insert_with(describe);
            }
        }
        // Among rows of other classes some columns fit another scale by chance, but the rest do not.
        rescaled.filter(|_| left < LIKELY + USUAL * (columns.len() - 1) as f64)
    }
}

/// Three values of a column, and the shares of its training cells that lay below them.
struct Quantiles {
    values: [f64; 3],
    shares: [f64; 3],
    cells: f64,
}

impl Quantiles {
    /// Without deciles, the ends of the range stand in.
    fn of([min, max]: [f64; 2], median: f64, bulk: Option<Bulk>) -> Self {
        let ([low, high], tail, cells) = match bulk {
            Some(Bulk { deciles, cells }) => (deciles, 0.1, cells as f64),
            None => ([min, max], 0.02, MOST_ROWS),
        };
        Self { values: [low, median, high], shares: [tail, 0.5, 1.0 - tail], cells }
    }

    /// The G statistic of sorted cells against the values times `factor`.
    fn misfit(&self, cells: &[f64], factor: f64) -> f64 {
        let (count, slack) = (cells.len() as f64, (self.values[2] - self.values[0]) / 100.0);
        let below =
            |value: f64| cells.partition_point(|&cell| cell < factor * value) as f64 / count;
        let up_to =
            |value: f64| cells.partition_point(|&cell| cell <= factor * value) as f64 / count;
        let (mut sum, mut last) = (0.0, (0.0, 0.0));
        // Cells that equal a value, but for rounding, fall on whichever side suits.
        let shares = (self.values.iter().zip(self.shares)).map(|(value, share)| {
            (share.max(below(value - slack)).min(up_to(value + slack)), share)
        });
        for (found, expected) in shares.chain([(1.0, 1.0)]) {
            if found > last.0 {
                sum += (found - last.0) * libm::log((found - last.0) / (expected - last.1));
            }
            last = (found, expected);
        }
        2.0 * sum * (count * self.cells / (count + self.cells)).min(MOST_ROWS)
    }

    /// The factor that fits best, of those that put one value or their spread in place, and its
    /// misfit. It is 1 if none does better.
    fn best_factor(&self, cells: &[f64]) -> (f64, f64) {
        let (own, stored) = (self.shares.map(|share| quantile(cells, share)), self.values);
        let spread = (own[2] - own[0]) / (stored[2] - stored[0]);
        let factors = [own[0] / stored[0], own[1] / stored[1], own[2] / stored[2], spread];
        let tried = factors.into_iter().filter(|&factor| factor > 0.0 && factor.is_finite());
        tried.fold((1.0, self.misfit(cells, 1.0)), |best, factor| {
            let misfit = self.misfit(cells, factor);
            if misfit < best.1 { (factor, misfit) } else { best }
        })
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * share).round() as usize]
}
