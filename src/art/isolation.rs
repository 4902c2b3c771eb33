//! Proves, without training, that a function never puts two different rows in one category.
//!
//! About a third of random functions are like that, and training them takes time quadratic in the
//! rows. Their categories stay single points, with `|w| = d`, so it is enough to show that the
//! uncommitted node wins at every overlap that two rows can have.

use rustc_hash::FxHashMap;

use super::program::{INPUTS, Input, Op};
use super::{Engine, Order};
use crate::expr::Range;
use crate::sorting;
use crate::table::{GRID, Matrix, snap};

/// A proof that needs more intervals than this is given up.
const MOST_INTERVALS: usize = 400;

/// Every pair of rows is measured if that takes no more differences than this.
const MOST_DIFFERENCES: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Every presentation of a row makes a new category.
    EveryRow,
    /// Identical rows share a category, and no others do.
    DistinctRows,
}

impl Isolation {
    /// The labels that training would give, apart from their numbering, and the categories made.
    pub fn labels(self, scaled: &Matrix, order: &Order, epochs: usize) -> (Vec<u32>, usize) {
        let mut labels = vec![0; scaled.rows()];
        let mut numbers = FxHashMap::<&[u64], u32>::default();
        for (&row, place) in order.rows().iter().zip(0..) {
            let (values, next) =
                (bytemuck::cast_slice(scaled.row(row as usize)), numbers.len() as u32);
            labels[row as usize] = match self {
                Self::EveryRow => place,
                Self::DistinctRows => *numbers.entry(values).or_insert(next),
            };
        }
        match self {
            Self::EveryRow => (labels, order.rows().len().saturating_mul(epochs)),
            Self::DistinctRows => (labels, numbers.len()),
        }
    }
}

/// A lower and an upper bound on the L1 distance between two different rows of any one order.
pub fn distance_range(scaled: &Matrix, orders: &[Order]) -> [f64; 2] {
    let mut subsets: Vec<&[u32]> = orders.iter().map(Order::rows).collect();
    subsets.dedup();
    let pairs: usize = subsets.iter().map(|rows| rows.len().pow(2) / 2).sum();
    let widest = scaled.width() as f64;
    if pairs.saturating_mul(scaled.width()) > MOST_DIFFERENCES {
        let gaps = (0..scaled.width()).map(|feature| least_step(scaled, feature));
        return [gaps.fold(1.0, f64::min), widest];
    }
    let (mut least, mut most, mut distances) = (widest, 0.0f64, Vec::new());
    for rows in subsets.into_iter().filter(|rows| !rows.is_empty()) {
        // Transposed, so that the inner loop runs over independent sums and vectorises.
        let row = |place: usize| scaled.row(rows[place] as usize);
        let columns = Matrix::from_fn(scaled.width(), rows.len(), |i, place| row(place)[i]);
        for place in 0..rows.len() {
            distances.clear();
            distances.resize(place, 0.0);
            for (x, column) in row(place).iter().zip(columns.iter()) {
                distances.iter_mut().zip(column).for_each(|(sum, other)| *sum += (x - other).abs());
            }
            for &distance in distances.iter().filter(|&&distance| distance > 0.0) {
                (least, most) = (least.min(distance), most.max(distance));
            }
        }
    }
    [least, most]
}

/// The least difference between two values of a feature, or 1.
fn least_step(scaled: &Matrix, feature: usize) -> f64 {
    let mut values: Vec<f64> = scaled.iter().map(|row| row[feature]).collect();
    sorting::sort_numbers(&mut values);
    values.dedup();
    values.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f64::min)
}

impl Engine {
    /// `None` if it does not hold or cannot be shown. Needs [`Self::is_cacheable`].
    pub(super) fn isolation(&self, [nearest, farthest]: [f64; 2]) -> Option<Isolation> {
        let (d, uncommitted) = (self.features as f64, self.program.uncommitted);
        let mut slots = vec![Range::around([d]); INPUTS];
        slots.extend(self.program.constants.iter().map(|&constant| Range::around([constant])));
        let mut activations = |overlaps| self.activations(overlaps, &mut slots);
        let loses = |range: Range| range.high < uncommitted;
        let lowest = (snap(self.vigilance()) - GRID).max(d - farthest);
        let mut open = vec![[lowest, d - nearest]];
        open.retain(|[low, high]| low <= high);
        for _ in 0..MOST_INTERVALS {
            let Some([low, high]) = open.pop() else {
                return match activations([d; 2]) {
                    own if loses(own) => Some(Isolation::EveryRow),
                    own => (own.low >= uncommitted && !own.may_be_nan)
                        .then_some(Isolation::DistinctRows),
                };
            };
            if !loses(activations([high; 2])) {
                return None;
            }
            if !loses(activations([low, high])) {
                let middle = snap(low.midpoint(high)).min(high - GRID);
                open.extend([[middle + GRID, high], [low, middle]]);
            }
        }
        None
    }

    /// The activations of a category that is one point, at overlaps between two ends.
    fn activations(&self, overlaps: [f64; 2], slots: &mut Vec<Range>) -> Range {
        slots.truncate(INPUTS + self.program.constants.len());
        slots[Input::Overlap as usize] = Range::around(overlaps);
        for step in &self.program.steps {
            let (a, b) = (slots[step.a as usize], slots[step.b as usize]);
            slots.push(match step.op {
                Op::Add => a.combine(b, |a, b| a + b),
                Op::Sub => a.combine(b, |a, b| a - b),
                Op::Mul => a.times(b),
                Op::Div | Op::GuardedDiv => a.over(b, step.op == Op::GuardedDiv),
                Op::Min => a.select(b, f64::min),
                Op::Max => a.select(b, f64::max),
                Op::Sqrt => a.root(),
            });
        }
        slots[self.program.result as usize]
    }
}
