//! Feature columns and the label.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Result, refuse, sorting};

/// A feature in its own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Unlike that of any other column of its table.
    pub name: String,
    /// One for each row.
    pub values: Values,
}

/// A column's cells.
#[derive(Clone, Debug)]
pub enum Values {
    /// NaN is a gap.
    Numbers(Vec<f64>),
    /// Each distinct text will be a feature.
    Text {
        /// Each row's position in `names`.
        codes: Vec<u32>,
        /// The distinct texts.
        names: Vec<String>,
    },
}

/// The rows' classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The name of their column.
    pub column: String,
    /// The distinct classes.
    pub classes: Vec<String>,
    /// Each row's position in `classes`; `None` for a row without a class.
    pub codes: Vec<Option<u32>>,
}

impl Column {
    /// NaN is a gap.
    pub fn numbers(name: impl Into<String>, numbers: Vec<f64>) -> Self {
        Self { name: name.into(), values: Values::Numbers(numbers) }
    }

    /// A gap should be given as [`Values::GAP`], as files' gaps are.
    pub fn text(name: impl Into<String>, cells: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let (names, codes) = number_in_order(cells.into_iter().map(Some));
        let codes = codes.into_iter().flatten().collect();
        Self { name: name.into(), values: Values::Text { codes, names } }
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { name: self.name.clone(), values: self.values.select(rows) }
    }

    pub(super) fn check(&self, rows: usize) -> Result<()> {
        let Self { name, values } = self;
        if values.len() != rows {
            refuse!("column {name:?} has {} rows, and the first column has {rows}", values.len());
        }
        match values {
            Values::Numbers(numbers) => {
                // Without an early exit, the first look is vectorised.
                if numbers.iter().fold(false, |any, number| any | number.is_infinite())
                    && let Some(row) = numbers.iter().position(|number| number.is_infinite())
                {
                    refuse!("column {name:?} has an infinity in row {row}, counting from 0");
                }
            }
            Values::Text { codes, names } => {
                if codes.iter().any(|&code| code as usize >= names.len()) {
                    refuse!("column {name:?} has a code that stands for no text");
                }
            }
        }
        Ok(())
    }
}

impl Values {
    /// The value that stands for a gap in a text column.
    pub const GAP: &str = "?";

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(pick(numbers, rows)),
            Self::Text { codes, names } => {
                Self::Text { codes: pick(codes, rows), names: names.clone() }
            }
        }
    }

    /// The place of a text, in any spelling, among the sorted values of training.
    pub(crate) fn position(text: &String, known: &[String]) -> Option<usize> {
        let loosely = || super::match_names(std::slice::from_ref(text), known)[0];
        known.binary_search(text).ok().or_else(loosely)
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text { codes, .. } => codes.len(),
        }
    }

    /// How many features it gives, if each of its texts is in some row.
    pub(super) fn width(&self) -> usize {
        match self {
            _ if self.is_constant() => 0,
            Self::Numbers(_) => 1,
            Self::Text { names, .. } => names.len(),
        }
    }

    /// How many cells are gaps.
    pub(super) fn gaps(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            Self::Text { codes, names } => {
                codes.iter().filter(|&&code| names[code as usize] == Self::GAP).count()
            }
        }
    }

    /// Whether there is at most one value, gaps in numbers aside.
    pub fn is_constant(&self) -> bool {
        self.is_constant_in(0..self.len())
    }

    /// The same for some of the rows.
    pub fn is_constant_in(&self, rows: impl Iterator<Item = usize>) -> bool {
        fn all_equal<T: PartialEq>(mut values: impl Iterator<Item = T>) -> bool {
            values.next().is_none_or(|first| values.all(|value| value == first))
        }
        match self {
            Self::Numbers(numbers) => {
                all_equal(rows.map(|row| numbers[row]).filter(|n| !n.is_nan()))
            }
            Self::Text { codes, .. } => all_equal(rows.map(|row| codes[row])),
        }
    }

    /// Gives each row as 64 bits that depend on its content alone.
    pub(super) fn for_each_key(&self, mut visit: impl FnMut(usize, u64)) {
        match self {
            Self::Numbers(numbers) => {
                for (row, &number) in numbers.iter().enumerate() {
                    // Adding 0 turns -0 into 0.
                    visit(row, if number.is_nan() { u64::MAX } else { (number + 0.0).to_bits() });
                }
            }
            Self::Text { codes, names } => {
                let keys: Vec<u64> = names.iter().map(|name| xxh3_64(name.as_bytes())).collect();
                codes.iter().enumerate().for_each(|(row, &code)| visit(row, keys[code as usize]));
            }
        }
    }
}

/// A gap equals a gap, so that a table equals its copy.
impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numbers(a), Self::Numbers(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
            }
            (Self::Text { codes, names }, Self::Text { codes: others, names: other_names }) => {
                codes == others && names == other_names
            }
            _ => false,
        }
    }
}

impl Label {
    /// `None` is an unlabelled row. Classes are numbered in sorted order, numbers by their value.
    pub fn from_names<S: AsRef<str>>(
        column: impl Into<String>,
        cells: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        let (classes, codes) = number_in_order(cells);
        Self { column: column.into(), classes, codes }
    }

    /// The same from some names, and each row's position among them.
    pub fn from_dictionary<S: AsRef<str>>(
        column: &str,
        names: impl IntoIterator<Item = Option<S>>,
        rows: impl Iterator<Item = Option<u32>>,
    ) -> Self {
        let distinct = Self::from_names(column, names);
        Self { codes: rows.map(|at| *distinct.codes.get(at? as usize)?).collect(), ..distinct }
    }

    /// Each row's class, if every row has one.
    pub fn complete(&self) -> Option<Vec<u32>> {
        self.codes.iter().copied().collect()
    }

    /// The rows of each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        for &code in self.codes.iter().flatten() {
            counts[code as usize] += 1;
        }
        counts
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let codes = pick(&self.codes, rows);
        Self { column: self.column.clone(), classes: self.classes.clone(), codes }
    }

    pub(super) fn check(&self, rows: usize) -> Result<()> {
        if self.codes.len() != rows {
            refuse!("there are {} labels for {rows} rows", self.codes.len());
        }
        let known = |&code: &u32| (code as usize) < self.classes.len();
        if !self.codes.iter().flatten().all(known) {
            refuse!("the label {:?} has a code that stands for no class", self.column);
        }
        Ok(())
    }
}

pub(super) fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// The distinct texts in sorted order, and each cell's position among them.
pub(super) fn number_in_order<S: AsRef<str>>(
    cells: impl IntoIterator<Item = Option<S>>,
) -> (Vec<String>, Vec<Option<u32>>) {
    let mut seen = FxHashMap::default();
    let codes = cells.into_iter().map(|cell| cell.map(|text| code_of(&mut seen, text.as_ref())));
    let codes = codes.collect();
    in_order(seen, codes)
}

fn code_of(seen: &mut FxHashMap<String, u32>, text: &str) -> u32 {
    seen.get(text).copied().unwrap_or_else(|| {
        let code = seen.len() as u32;
        seen.insert(text.to_owned(), code);
        code
    })
}

fn in_order(
    seen: FxHashMap<String, u32>,
    mut codes: Vec<Option<u32>>,
) -> (Vec<String>, Vec<Option<u32>>) {
    let mut sorted: Vec<(f64, String, u32)> = (seen.into_iter())
        .map(|(text, code)| (text.parse().unwrap_or(f64::INFINITY), text, code))
        .collect();
    sorting::sort_by(&mut sorted, |a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    let mut ranks = vec![0; sorted.len()];
    for (rank, (_, _, code)) in (0..).zip(&sorted) {
        ranks[*code as usize] = rank;
    }
    for code in codes.iter_mut().flatten() {
        *code = ranks[*code as usize];
    }
    (sorted.into_iter().map(|(_, text, _)| text).collect(), codes)
}
