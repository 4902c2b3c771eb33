//! Scales rows a block at a time, in three steps: gather the raw features, normalise, clip.

use fearless_simd::Level;

use super::{Feature, PARALLEL_CELLS, Scale, Scaled, Scaler};
use crate::simd::dispatch;
use crate::table::{Matrix, Table, Values, match_names, snap};
use crate::{Result, parallel, refuse};

/// Columns become rows in blocks of about this many cells, which stay in the cache.
const BLOCK_CELLS: usize = 1 << 12;
/// No normalised feature is further from 0, so that squared distances stay finite.
pub(crate) const FURTHEST: f64 = 1e9;

impl Scaler {
    /// Scales every row. Columns are found by name, and others are passed over.
    pub fn apply(&self, table: &Table) -> Result<Scaled> {
        let (rows, width) = (table.rows(), self.width());
        self.check_size(rows)?;
        let (source, normaliser) = (self.source(table)?, self.normaliser());
        let mut matrix = Matrix::zeros(rows, width);
        let block_rows = (BLOCK_CELLS / width).max(16);
        let fill_block = |(block, out): (usize, &mut [f64])| {
            let unseen = source.gather(block * block_rows, out);
            let filled = normaliser.normalise(out);
            [normaliser.clip(out), filled, unseen]
        };
        let add = |a: [usize; 3], b: [usize; 3]| std::array::from_fn(|i| a[i] + b[i]);
        let (size, blocks) = (block_rows * width, (PARALLEL_CELLS / (block_rows * width)).max(1));
        let fill_share = |(share, out): (usize, &mut [f64])| {
            (share * blocks..).zip(out.chunks_mut(size)).map(fill_block).fold([0; 3], add)
        };
        let shares = matrix.values_mut().chunks_mut(blocks * size).enumerate();
        let [clipped, filled, unseen] =
            parallel::map(shares, fill_share).into_iter().fold([0; 3], add);
        Ok(Scaled { matrix, clipped, filled, unseen })
    }

    /// Finds the columns of `table` by name, and refuses one that is missing or of another kind.
    pub(crate) fn source<'a>(&self, table: &'a Table) -> Result<Source<'a>> {
        let by_name = table.by_name();
        let (mut columns, mut width) = (Vec::new(), 0);
        for scale in self.used() {
            let name = scale.name();
            columns.push(match (scale, by_name.get(name)) {
                (_, None) => refuse!("the table lacks column {name:?}, which training used"),
                (Scale::Number { .. }, Some(Values::Numbers(numbers))) => {
                    Cells::Numbers { numbers, place: width }
                }
                (Scale::Text { values, .. }, Some(Values::Text { codes, names })) => Cells::Text {
                    codes,
                    names,
                    span: width..width + values.len(),
                    places: match_names(names, values),
                },
                (_, Some(Values::Numbers(_))) => {
                    refuse!("column {name:?} holds numbers, but held text in training")
                }
                _ => refuse!("column {name:?} holds text, but held numbers in training"),
            });
            width += scale.width();
        }
        Ok(Source { width, rows: table.rows(), layout: Layout::Columns(columns) })
    }

    /// Rows of one number for each feature, one after the other.
    pub(crate) fn source_of_numbers<'a>(&self, numbers: &'a [f64]) -> Result<Source<'a>> {
        let width = self.width();
        if self.used().count() < width || !numbers.len().is_multiple_of(width) {
            refuse!("the model does not take rows of plain numbers in this shape; give a table");
        }
        Ok(Source { width, rows: numbers.len() / width, layout: Layout::Rows(numbers) })
    }

    pub(crate) fn normaliser(&self) -> Normaliser {
        let terms = self.features().into_iter().map(|feature| match feature {
            Feature::Number { min, max, fill, .. } => {
                // Halving is exact, and brings a range that overflows back within f64.
                let factor = if (max - min).is_finite() { 1.0 } else { 0.5 };
                (fill, factor, min * factor, max * factor - min * factor)
            }
            Feature::Text { .. } => (0.0, 1.0, 0.0, 1.0),
        });
        let width = self.width();
        let length = if width < 256 { 16 * width } else { width };
        let (fill, factor, low, range) = terms.cycle().take(length).collect();
        Normaliser { fill, factor, low, range, level: Level::new() }
    }
}

/// Rows in their own units, matched to a scaler's features.
pub(crate) struct Source<'a> {
    pub rows: usize,
    width: usize,
    layout: Layout<'a>,
}

enum Layout<'a> {
    Columns(Vec<Cells<'a>>),
    Rows(&'a [f64]),
}

/// A column of a table, and where in a row its features go.
enum Cells<'a> {
    Numbers {
        numbers: &'a [f64],
        place: usize,
    },
    Text {
        codes: &'a [u32],
        names: &'a [String],
        span: std::ops::Range<usize>,
        /// Each name's place within the span.
        places: Vec<Option<usize>>,
    },
}

impl Source<'_> {
    /// Fills `out` with the raw features of the rows from `first` on. Counts the unseen text.
    pub fn gather(&self, first: usize, out: &mut [f64]) -> usize {
        match &self.layout {
            Layout::Rows(numbers) => {
                out.copy_from_slice(&numbers[first * self.width..][..out.len()]);
                0
            }
            Layout::Columns(columns) => {
                let block_rows = (BLOCK_CELLS / self.width).max(16);
                let blocks = out.chunks_mut(block_rows * self.width);
                let fill = |(out, first): (&mut [f64], usize)| {
                    columns.iter().map(|cells| cells.fill(first, out, self.width)).sum::<usize>()
                };
                blocks.zip((first..).step_by(block_rows)).map(fill).sum()
            }
        }
    }

    /// A table has none, but plain numbers have not been checked.
    pub fn has_infinity(&self, rows: std::ops::Range<usize>) -> bool {
        let Layout::Rows(numbers) = self.layout else { return false };
        let cells = &numbers[rows.start * self.width..rows.end * self.width];
        cells.iter().fold(false, |found, cell| found | cell.is_infinite())
    }

    /// Whether a row has nothing but gaps.
    pub fn is_blank(&self, row: usize) -> bool {
        match &self.layout {
            Layout::Rows(numbers) => {
                numbers[row * self.width..][..self.width].iter().all(|number| number.is_nan())
            }
            Layout::Columns(columns) => columns.iter().all(|cells| match cells {
                Cells::Numbers { numbers, .. } => numbers[row].is_nan(),
                Cells::Text { codes, names, .. } => names[codes[row] as usize] == Values::GAP,
            }),
        }
    }
}

impl Cells<'_> {
    fn fill(&self, first: usize, out: &mut [f64], width: usize) -> usize {
        let (rows, mut unseen) = (out.chunks_exact_mut(width), 0);
        match self {
            Self::Numbers { numbers, place } => {
                rows.zip(&numbers[first..]).for_each(|(row, &number)| row[*place] = number);
            }
            Self::Text { codes, span, places, .. } => {
                for (row, &code) in rows.zip(&codes[first..]) {
                    row[span.clone()].fill(0.0);
                    match places[code as usize] {
                        Some(place) => row[span.start + place] = 1.0,
                        None => unseen += 1,
                    }
                }
            }
        }
        unseen
    }
}

/// Each feature's terms, repeated over several rows so that narrow rows fill whole vectors.
#[derive(Clone, Debug)]
pub(crate) struct Normaliser {
    fill: Vec<f64>,
    factor: Vec<f64>,
    low: Vec<f64>,
    range: Vec<f64>,
    level: Level,
}

impl Normaliser {
    /// Takes whole rows of raw features to where the training range is [0, 1]. Counts the gaps.
    pub fn normalise(&self, rows: &mut [f64]) -> usize {
        dispatch!(self.level, _ => {
            let mut filled = 0;
            for cells in rows.chunks_mut(self.fill.len()) {
                let terms = self.fill.iter().zip(&self.factor).zip(self.low.iter().zip(&self.range));
                for (cell, ((&fill, factor), (low, range))) in cells.iter_mut().zip(terms) {
                    filled += usize::from(cell.is_nan());
                    let number = if cell.is_nan() { fill } else { *cell };
                    *cell = ((number * factor - low) / range).clamp(-FURTHEST, FURTHEST);
                }
            }
            filled
        })
    }

    /// Puts normalised features on the grid in [0, 1]. Counts those that lay outside.
    pub fn clip(&self, cells: &mut [f64]) -> usize {
        dispatch!(self.level, _ => {
            let mut clipped = 0;
            for cell in cells {
                let inside = cell.clamp(0.0, 1.0);
                clipped += usize::from(inside != *cell);
                *cell = snap(inside);
            }
            clipped
        })
    }
}
