//! From a table's own units to the network's: numbers on the grid in [0, 1].

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Column, MAX_CELLS, MAX_FEATURES, Matrix, Table, Values, check_size, counted, match_names, snap,
};
use crate::{Result, refuse};

/// Under this many cells, handing work to other threads costs more than it saves.
const PARALLEL_CELLS: usize = 1 << 18;
/// Columns become rows in blocks of about this many cells, which stay in the cache.
const BLOCK_CELLS: usize = 1 << 12;

/// What was learned about each column from the training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scaler {
    pub(super) columns: Vec<Scale>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum Scale {
    Number {
        name: String,
        min: f64,
        max: f64,
        fill: f64,
    },
    Text {
        name: String,
        values: Vec<String>,
    },
    /// Left out. It is listed so that a table without a header can be matched by position.
    Constant {
        name: String,
    },
}

/// One column of the scaled matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature<'a> {
    /// `(v - min) / (max - min)`, with `fill` for a gap.
    Number { column: &'a str, min: f64, max: f64, fill: f64 },
    /// 1 where the column has this value, else 0.
    Text { column: &'a str, value: &'a str },
}

/// Scaled rows, with counts of the cells that needed help.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaled {
    pub matrix: Matrix,
    /// Numbers outside the training range.
    pub clipped: usize,
    /// Gaps that took the training median.
    pub filled: usize,
    /// Text that the training rows did not have.
    pub unseen: usize,
}

impl Scaler {
    /// Learns from every row of `table`, and from nothing else.
    pub fn fit(table: &Table) -> Result<Self> {
        let columns = if table.rows() * table.features.len() < PARALLEL_CELLS {
            table.features.iter().map(Scale::fit).collect()
        } else {
            table.features.par_iter().map(Scale::fit).collect()
        };
        let scaler = Self { columns };
        if scaler.width() == 0 {
            refuse!(
                "every feature is constant over the {}; give rows that differ",
                counted(table.rows(), "training row")
            );
        }
        scaler.check_size(table.rows())?;
        Ok(scaler)
    }

    /// Keeps every column, given as name, minimum and maximum. A gap takes the middle of the range.
    pub fn from_bounds(bounds: impl IntoIterator<Item = (String, f64, f64)>) -> Result<Self> {
        let scale = |(name, min, max)| Scale::Number { name, min, max, fill: min.midpoint(max) };
        let scaler = Self { columns: bounds.into_iter().map(scale).collect() };
        scaler.check()?;
        Ok(scaler)
    }

    /// Refuses what [`Self::fit`] cannot have made. Call it on a scaler that comes from a file.
    pub fn check(&self) -> Result<()> {
        let mut names = FxHashSet::default();
        for scale in &self.columns {
            let name = scale.name();
            if !names.insert(name) {
                refuse!("the scaling lists column {name:?} twice");
            }
            match *scale {
                Scale::Number { min, max, fill, .. } => {
                    if !(min.is_finite() && max.is_finite() && min < max) {
                        refuse!("the bounds of column {name:?} must be finite, the lower first");
                    }
                    if !(min..=max).contains(&fill) {
                        refuse!("the value for gaps in column {name:?} is outside its bounds");
                    }
                }
                Scale::Text { ref values, .. } => {
                    if values.len() < 2 || !values.is_sorted_by(|a, b| a < b) {
                        refuse!("column {name:?} must have two or more values, in sorted order");
                    }
                }
                Scale::Constant { .. } => {}
            }
        }
        if self.width() == 0 {
            refuse!("the scaling has no feature");
        }
        self.check_size(1)
    }

    /// With each numeric range extended at both ends by `margin` times its length, if that is
    /// finite. Also gives the factor by which each feature's differences shrink.
    pub fn widened(&self, margin: f64) -> (Self, Vec<f64>) {
        let (mut widened, mut factors) = (self.clone(), Vec::new());
        for scale in &mut widened.columns {
            let mut factor = 1.0;
            if let Scale::Number { min, max, .. } = scale {
                let range = *max - *min;
                let (low, high) = (*min - margin * range, *max + margin * range);
                if (high - low).is_finite() {
                    (*min, *max, factor) = (low, high, (high - low) / range);
                }
            }
            factors.extend(std::iter::repeat_n(factor, scale.width()));
        }
        (widened, factors)
    }

    /// The number of scaled features.
    pub fn width(&self) -> usize {
        self.columns.iter().map(Scale::width).sum()
    }

    /// What each column of the scaled matrix stands for.
    pub fn features(&self) -> Vec<Feature<'_>> {
        let mut features = Vec::with_capacity(self.width());
        for scale in &self.columns {
            let column = scale.name();
            match *scale {
                Scale::Number { min, max, fill, .. } => {
                    features.push(Feature::Number { column, min, max, fill });
                }
                Scale::Text { ref values, .. } => {
                    features.extend(values.iter().map(|value| Feature::Text { column, value }));
                }
                Scale::Constant { .. } => {}
            }
        }
        features
    }

    /// The training table's feature columns in order, the constant ones included.
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(Scale::name)
    }

    /// The columns that give features.
    pub fn used_columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|scale| scale.width() > 0).map(Scale::name)
    }

    /// Scales every row. Columns are found by name, and others are passed over.
    pub fn apply(&self, table: &Table) -> Result<Scaled> {
        let (rows, width) = (table.rows(), self.width());
        self.check_size(rows)?;
        let jobs = self.jobs(table)?;
        let mut matrix = Matrix::zeros(rows, width);
        let block_rows = (BLOCK_CELLS / width).max(16);
        let fill_block = |(block, out): (usize, &mut [f64])| {
            let counts = jobs.iter().map(|job| job.fill(block * block_rows, out, width));
            counts.fold([0; 3], add)
        };
        let (out, size) = (matrix.values_mut(), block_rows * width);
        let [clipped, filled, unseen] = if rows * width < PARALLEL_CELLS {
            out.chunks_mut(size).enumerate().map(fill_block).fold([0; 3], add)
        } else {
            out.par_chunks_mut(size).enumerate().map(fill_block).reduce(|| [0; 3], add)
        };
        Ok(Scaled { matrix, clipped, filled, unseen })
    }

    fn jobs<'a>(&self, table: &'a Table) -> Result<Vec<Job<'a>>> {
        let by_name: FxHashMap<&str, &Values> =
            table.features.iter().map(|column| (column.name.as_str(), &column.values)).collect();
        let (mut jobs, mut offset) = (Vec::new(), 0);
        for scale in self.columns.iter().filter(|scale| scale.width() > 0) {
            let name = scale.name();
            jobs.push(match (scale, by_name.get(name)) {
                (_, None) => refuse!("the table lacks column {name:?}, which training used"),
                (&Scale::Number { min, max, fill, .. }, Some(Values::Numbers(numbers))) => {
                    Job::Numbers { numbers, offset, min, max, fill }
                }
                (Scale::Text { values, .. }, Some(Values::Text { codes, names })) => {
                    let places = match_names(names, values).into_iter();
                    Job::Text { codes, places: places.map(|at| Some(offset + at?)).collect() }
                }
                (_, Some(Values::Numbers(_))) => {
                    refuse!("column {name:?} holds numbers, but held text in training")
                }
                _ => refuse!("column {name:?} holds text, but held numbers in training"),
            });
            offset += scale.width();
        }
        Ok(jobs)
    }

    fn check_size(&self, rows: usize) -> Result<()> {
        let widths = self.columns.iter().map(|scale| (scale.name(), scale.width()));
        check_encoded_size(rows, widths)
    }
}

/// Checks the limits, given each column's name and its number of features.
pub(super) fn check_encoded_size<'a>(
    rows: usize,
    widths: impl Iterator<Item = (&'a str, usize)> + Clone,
) -> Result<()> {
    let total: usize = widths.clone().map(|(_, width)| width).sum();
    match widths.max_by_key(|&(_, width)| width) {
        Some((name, width @ 2..)) if total > MAX_FEATURES || total * rows > MAX_CELLS => refuse!(
            "with one feature per text value, the table has {rows} rows of {total} features, and \
             the limits are 65,536 features and 200 million cells; column {name:?} has {width} \
             values, so leave it out with --ignore"
        ),
        _ => check_size(rows, total),
    }
}

impl Scale {
    fn fit(column: &Column) -> Self {
        let name = column.name.clone();
        match &column.values {
            values if values.is_constant() => Self::Constant { name },
            Values::Numbers(numbers) => {
                let mut known: Vec<i64> = Vec::with_capacity(numbers.len());
                known.extend(numbers.iter().filter(|n| !n.is_nan()).map(|&n| to_rank(n)));
                let (low, high) = (known.iter())
                    .fold((i64::MAX, i64::MIN), |(low, high), &n| (low.min(n), high.max(n)));
                let fill = median(&mut known);
                Self::Number { name, min: from_rank(low), max: from_rank(high), fill }
            }
            Values::Text { codes, names } => {
                let mut seen = vec![false; names.len()];
                codes.iter().for_each(|&code| seen[code as usize] = true);
                let mut values: Vec<String> =
                    names.iter().zip(seen).filter(|pair| pair.1).map(|p| p.0.clone()).collect();
                // Codes are shared with rows that were not given, so they must not set the order.
                values.sort_unstable();
                Self::Text { name, values }
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Number { name, .. } | Self::Text { name, .. } | Self::Constant { name }) = self;
        name
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Text { values, .. } => values.len(),
            Self::Constant { .. } => 0,
        }
    }
}

/// An integer that sorts as the number does, and compares faster. -0 counts as 0.
fn to_rank(number: f64) -> i64 {
    flip_negative((number + 0.0).to_bits() as i64)
}

fn from_rank(rank: i64) -> f64 {
    f64::from_bits(flip_negative(rank) as u64)
}

fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

fn median(ranks: &mut [i64]) -> f64 {
    let count = ranks.len();
    let (below, &mut middle, _) = ranks.select_nth_unstable(count / 2);
    match below.iter().max() {
        Some(&lower) if count.is_multiple_of(2) => from_rank(lower).midpoint(from_rank(middle)),
        _ => from_rank(middle),
    }
}

/// A column of the table, and where in a matrix row it goes.
enum Job<'a> {
    Numbers { numbers: &'a [f64], offset: usize, min: f64, max: f64, fill: f64 },
    Text { codes: &'a [u32], places: Vec<Option<usize>> },
}

impl Job<'_> {
    /// Fills its part of the rows from `first` on. Counts clipped, filled and unseen cells.
    fn fill(&self, first: usize, out: &mut [f64], width: usize) -> [usize; 3] {
        let (mut clipped, mut filled, mut unseen) = (0, 0, 0);
        let rows = out.chunks_exact_mut(width);
        match *self {
            Self::Numbers { numbers, offset, min, max, fill } => {
                // Halving is exact, and brings a range that overflows back within f64.
                let factor = if (max - min).is_finite() { 1.0 } else { 0.5 };
                let (low, range) = (min * factor, max * factor - min * factor);
                for (row, &number) in rows.zip(&numbers[first..]) {
                    filled += usize::from(number.is_nan());
                    clipped += usize::from(number < min) + usize::from(number > max);
                    let number = if number.is_nan() { fill } else { number };
                    row[offset] = snap(((number * factor - low) / range).clamp(0.0, 1.0));
                }
            }
            Self::Text { codes, ref places } => {
                for (row, &code) in rows.zip(&codes[first..]) {
                    match places[code as usize] {
                        Some(place) => row[place] = 1.0,
                        None => unseen += 1,
                    }
                }
            }
        }
        [clipped, filled, unseen]
    }
}

fn add(a: [usize; 3], b: [usize; 3]) -> [usize; 3] {
    std::array::from_fn(|i| a[i] + b[i])
}
