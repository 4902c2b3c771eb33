//! Proves, without training, that a function never puts two different rows in one category.
//!
//! About a third of random functions are like that, and training them takes time quadratic in the
//! rows. Their categories stay single points, with `|w| = d`, so it is enough to show that the
//! uncommitted node wins at every overlap. Rounding is monotonic, so plain arithmetic on the ends of
//! an interval bounds every result inside it.

use super::Engine;
use super::program::{INPUTS, Input, Op};
use crate::table::{GRID, Matrix, snap};

/// A proof that needs more intervals than this is given up.
const MOST_INTERVALS: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Every presentation of a row makes a new category.
    EveryRow,
    /// Identical rows share a category, and no others do.
    DistinctRows,
}

type Interval = [f64; 2];

/// A lower bound on the L1 distance between two different rows: the least step in any one feature.
pub fn least_gap(scaled: &Matrix) -> f64 {
    let in_feature = |feature| {
        let mut values: Vec<f64> = scaled.iter().map(|row| row[feature]).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min)
    };
    (0..scaled.width()).map(in_feature).fold(1.0, f64::min)
}

impl Engine {
    /// `None` if it does not hold or cannot be shown. `gap` is the rows' [`least_gap`].
    /// Needs [`Self::has_precedents`].
    pub fn isolation(&self, gap: f64) -> Option<Isolation> {
        let d = self.features as f64;
        let mut slots = vec![[d; 2]; INPUTS];
        slots.extend(self.program.constants.iter().map(|&constant| [constant; 2]));
        let mut loses =
            |overlaps| Some(self.highest(overlaps, &mut slots)? < self.program.uncommitted);
        let lowest = (snap(self.vigilance()) - GRID).max(0.0);
        let mut open = vec![[lowest.min(d - gap), d - gap]];
        for _ in 0..MOST_INTERVALS {
            let Some([low, high]) = open.pop() else {
                return Some(if loses([d; 2])? {
                    Isolation::EveryRow
                } else {
                    Isolation::DistinctRows
                });
            };
            if loses([low, high]) != Some(true) {
                let middle = snap(low.midpoint(high)).min(high - GRID);
                if !loses([low; 2])? || !loses([high; 2])? {
                    return None;
                }
                open.extend([[low, middle], [middle + GRID, high]]);
            }
        }
        None
    }

    /// A bound on a point category's activation, or `None` if it may not be finite.
    fn highest(&self, overlaps: Interval, slots: &mut Vec<Interval>) -> Option<f64> {
        slots.truncate(INPUTS + self.program.constants.len());
        slots[Input::Overlap as usize] = overlaps;
        for step in &self.program.steps {
            slots.push(bounds(step.op, slots[step.a as usize], slots[step.b as usize])?);
        }
        Some(slots[self.program.result as usize][1])
    }
}

/// Each operation is monotonic in each operand while neither changes sign, so the corners bound it.
fn bounds(op: Op, a: Interval, b: Interval) -> Option<Interval> {
    let spans_zero = b[0] <= 0.0 && 0.0 <= b[1] && b[0] < b[1];
    if spans_zero && matches!(op, Op::Div | Op::GuardedDiv | Op::Sqrt) {
        return None;
    }
    let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| op.apply(a[i], b[j]));
    let extreme = |pick| corners.into_iter().fold(corners[0], pick);
    let ends = [f64::min as fn(f64, f64) -> f64, f64::max].map(extreme);
    corners.iter().all(|corner| corner.is_finite()).then_some(ends)
}
