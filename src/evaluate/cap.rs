//! How many categories a network may have before its training is given up.
//!
//! Training takes time in proportion to rows times categories, so a function that opens a category
//! for every few rows takes quadratic time. It is never a good clusterer.

/// The most categories that a network may have outside a search, unless the user raises it.
pub const MAX_CATEGORIES: usize = 100_000;

/// What a network is trained for, which decides how many categories can be of use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CategoryCap {
    /// One for each row, as a classifier may need.
    Rows,
    /// Tuning a clusterer. The number multiplies the usual cap.
    Tuning(usize),
    /// A clusterer of `nmcs` or `gp`, which must not open a category for every few rows.
    Search,
    /// A clusterer of `discover`, which is charged for spare categories anyway.
    Discover,
    /// A try at ρ.
    Vigilance,
    /// A try at ρ, for this many categories.
    Wanted(usize),
    /// A trial's score, which every function must get.
    Score,
}

impl CategoryCap {
    /// The cap for so many rows and classes. `classes` is 0 where they are unknown.
    pub fn of(self, rows: usize, classes: usize) -> usize {
        match self {
            Self::Rows => rows,
            Self::Tuning(times) => {
                let usual = (50 * classes).max(500).min((rows / 3).max(10 * classes));
                rows.min(times * usual)
            }
            Self::Search => rows.min((rows / 5).max(3 * classes)),
            Self::Discover => rows.min(32 + 4 * classes + rows / 50),
            Self::Vigilance => (2 * rows.isqrt()).max(10 * classes),
            Self::Wanted(wanted) => 2 * wanted + 2,
            Self::Score => rows.max(MAX_CATEGORIES),
        }
    }
}
