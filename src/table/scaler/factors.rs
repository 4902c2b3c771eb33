//! Finds columns that were multiplied by a small factor, as from centimetres to inches. Where a
//! range spans zero they still overlap it, as a table of only some classes does. But a factor moves
//! both ends and the median in proportion.

use super::range::Range;

/// A factor nearer to 1 than this may be the chance of a sample.
const LEAST_FACTOR: f64 = 1.5;
/// Past this factor, a tenth of the cells beyond each end is more than one new class would add.
const SURE_FACTOR: f64 = 1.8;
/// An end is where the factor puts it if it is within this share of the range's length.
const END_TOLERANCE: f64 = 0.1;
/// An end that the factor moves by less than this share says nothing.
const LEAST_MOVE: f64 = 0.04;

/// How a column's cells stand to its stored range.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    /// They span about that range.
    Same,
    /// They span a multiple of it.
    Multiple {
        /// A class that is missing or new would move only one end.
        both_ends_moved: bool,
        /// It is not the middle class of a symmetric table, nor a larger sample's longer tails.
        is_telling: bool,
    },
    Other,
}

impl Likeness {
    /// `cells` are sorted, and not all equal.
    pub fn of(cells: &[f64], [min, max]: [f64; 2], median: f64) -> Self {
        let own = Range::of(cells);
        let factor = (own.min * min + own.max * max) / (min * min + max * max);
        let (ends, length) = ([(own.min, min), (own.max, max)], factor * (max - min));
        if !ends.iter().all(|(now, then)| (now - factor * then).abs() < END_TOLERANCE * length) {
            return Self::Other;
        } else if (1.0 / LEAST_FACTOR..LEAST_FACTOR).contains(&factor) {
            return Self::Same;
        }
        let moved =
            || ends.iter().filter(|(_, then)| (factor * then - then).abs() > LEAST_MOVE * length);
        let has_stayed =
            moved().any(|(now, then)| (now - then).abs() < (now - factor * then).abs());
        // By rank, since a median between two clusters can lie anywhere in their gap.
        let off_middle = |value: f64| {
            let share = |count: usize| count as f64 / cells.len() as f64;
            let below = share(cells.partition_point(|&cell| cell < value));
            let up_to = share(cells.partition_point(|&cell| cell <= value));
            (0.5_f64.clamp(below, up_to) - 0.5).abs()
        };
        let (with_factor, without) = (off_middle(factor * median), off_middle(median));
        if has_stayed || with_factor > 0.2 || with_factor > without + 0.1 {
            return Self::Other;
        }
        let is_lopsided = with_factor + 0.15 < without || (min + max).abs() > 0.2 * (max - min);
        let (tenth, last) = (cells.len() / 10, cells.len() - 1);
        let overflows = factor > SURE_FACTOR && cells[tenth] < min && cells[last - tenth] > max;
        Self::Multiple {
            both_ends_moved: moved().count() == 2,
            is_telling: is_lopsided || overflows,
        }
    }
}

/// The position of a column that is a multiple, if the other columns bear that out: in a table of
/// other classes, few would span their range or a multiple of it.
pub(super) fn multiplied(columns: &[Likeness]) -> Option<usize> {
    let count = |kind| columns.iter().filter(|&&column| column == kind).count();
    let multiples = columns.len() - count(Likeness::Same) - count(Likeness::Other);
    let are_most = multiples >= 2 && 2 * multiples > columns.len();
    let is_plain = |column: &Likeness| {
        matches!(*column, Likeness::Multiple { both_ends_moved, is_telling: true }
            if both_ends_moved || are_most)
    };
    columns.iter().position(is_plain).filter(|_| 4 * count(Likeness::Other) <= columns.len())
}
