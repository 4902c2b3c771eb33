//! From a table's own units to the network's: numbers on the grid in [0, 1].

mod apply;
mod range;
mod spare;
mod units;
mod wild;

pub(crate) use apply::{FURTHEST, Normaliser, Source};
use range::Range;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(super) use spare::Spare;
pub use wild::WildCells;

use super::{Column, MAX_CELLS, MAX_FEATURES, Matrix, Table, Values, check_size, counted};
use crate::{Result, parallel, refuse, sorting};

/// Under this many cells, handing work to other threads costs more than it saves.
const PARALLEL_CELLS: usize = 1 << 18;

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
        /// Given bounds have none, and nor have those of formats 1 and 2.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        bulk: Option<Bulk>,
    },
    Text {
        name: String,
        values: Vec<String>,
    },
    /// Left out. It is listed so that a table without a header can be matched by position.
    Constant {
        name: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        spare: Option<Spare>,
    },
}

/// Where most of a column's cells lay, by which other units are told.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Bulk {
    /// The lowest and the highest.
    deciles: [f64; 2],
    /// How many cells they are from.
    cells: usize,
}

/// One column of the scaled matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature<'a> {
    /// `(v - min) / (max - min)`, with `fill` for a gap.
    Number {
        /// The column's name.
        column: &'a str,
        /// What scales to 0.
        min: f64,
        /// What scales to 1.
        max: f64,
        /// What a gap counts as.
        fill: f64,
    },
    /// 1 where the column has this value, else 0.
    Text {
        /// The column's name.
        column: &'a str,
        /// One of its values.
        value: &'a str,
    },
}

/// Scaled rows, with counts of the cells that needed help.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaled {
    /// A row for each of the table's, and a column for each [`Feature`].
    pub matrix: Matrix,
    /// Numbers outside the training range.
    pub clipped: usize,
    /// Gaps that took the training median.
    pub filled: usize,
    /// Text that the training rows did not have.
    pub unseen: usize,
}

impl Scaler {
    /// What the ranges of a function without boxes are [widened](Self::widened) by.
    pub(crate) const MARGIN: f64 = 1.5;

    /// Learns from every row of `table`, and from nothing else. A column's range leaves out its
    /// [wild cells](Self::wild_cells).
    pub fn fit(table: &Table) -> Result<Self> {
        let columns = if table.rows() * table.features.len() < PARALLEL_CELLS {
            table.features.iter().map(Scale::fit).collect()
        } else {
            parallel::map(&table.features, Scale::fit)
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
        let scale = |(name, min, max)| Scale::Number {
            name,
            min,
            max,
            fill: min.midpoint(max),
            bulk: None,
        };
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

    /// The scaling of only the columns with these names.
    pub(crate) fn of_columns(&self, names: &[String]) -> Self {
        let names = FxHashSet::from_iter(names.iter().map(String::as_str));
        Self {
            columns: self.columns.iter().filter(|s| names.contains(s.name())).cloned().collect(),
        }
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
        self.used().map(Scale::name)
    }

    /// The same, each with the values that it had if it is text.
    pub(crate) fn used_with_values(&self) -> impl Iterator<Item = (&str, Option<&[String]>)> {
        self.used().map(|scale| (scale.name(), scale.values()))
    }

    fn used(&self) -> impl Iterator<Item = &Scale> {
        self.columns.iter().filter(|scale| scale.width() > 0)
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
             values, so leave it out with "[ignore]
        ),
        _ => check_size(rows, total),
    }
}

impl Scale {
    fn fit(column: &Column) -> Self {
        let name = column.name.clone();
        match &column.values {
            values if values.is_constant() => Self::Constant { name, spare: None },
            Values::Numbers(numbers) => {
                let Range { min, max, median, bulk, .. } = Range::of(numbers);
                Self::Number { name, min, max, fill: median, bulk: Some(bulk) }
            }
            Values::Text { codes, names } => {
                let mut seen = vec![false; names.len()];
                codes.iter().for_each(|&code| seen[code as usize] = true);
                let mut values: Vec<String> =
                    names.iter().zip(seen).filter(|pair| pair.1).map(|p| p.0.clone()).collect();
                // Codes are shared with rows that were not given, so they must not set the order.
                sorting::sort_by(&mut values, String::cmp);
                Self::Text { name, values }
            }
        }
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Number { name, .. } | Self::Text { name, .. } | Self::Constant { name, .. }) =
            self;
        name
    }

    /// Those of a text column.
    pub(super) fn values(&self) -> Option<&[String]> {
        match self {
            Self::Text { values, .. } | Self::Constant { spare: Some(Spare::Text(values)), .. } => {
                Some(values)
            }
            _ => None,
        }
    }

    pub(super) fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Text { values, .. } => values.len(),
            Self::Constant { .. } => 0,
        }
    }
}
