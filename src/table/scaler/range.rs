//! A column's range and median. The range leaves out wild cells, such as -999 for "no reading" or
//! a slipped decimal point, which would squash the others into one spot.
//!
//! Cells are wild if they are few, and a wide gap parts them from the rest. A heavy tail has wide
//! gaps of its own, so the heavier the tail is, the wider the gap must be. Far cells of
//! many different values are no slips but a small class, such as frauds among payments.

use fearless_simd::Level;

use super::Bulk;
use crate::random::scattered;
use crate::simd::dispatch;

/// With fewer known cells, a wide gap says little.
const LEAST_CELLS: usize = 20;
/// At each end, at most one cell in this many is wild, or two cells.
const ONE_IN: usize = 20;
/// The least gap in lengths of the remaining range, for a column with no tail at all.
const LEAST_GAP: f64 = 0.7;
/// A gap of this many such lengths is wild under any tail.
const SURE_GAP: f64 = 20.0;
/// This many far cells, mostly distinct and close together, are a small class.
const LEAST_CLASS: usize = 4;
/// So are this many distinct ones, however spread out. A long column has more slips, and needs more.
const LEAST_SPREAD_CLASS: usize = 6;
/// A spread-out class extends the range by at most this many lengths, so that it stands apart
/// without squashing the rest.
const CLASS_ROOM: f64 = 2.0;
/// A column of more than four times this many cells is first judged by a sample of them.
const SAMPLE: usize = 4096;

/// What scaling needs to know of a column of numbers.
#[derive(Debug, PartialEq)]
pub(super) struct Range {
    pub min: f64,
    pub max: f64,
    pub median: f64,
    /// The lowest and highest cell that is not wild.
    pub tame: [f64; 2],
    pub bulk: Bulk,
}

impl Range {
    /// NaN is a gap, and two cells must differ.
    pub fn of(numbers: &[f64]) -> Self {
        let quick = (numbers.len() > 4 * SAMPLE).then(|| Self::in_one_pass(numbers));
        quick.flatten().unwrap_or_else(|| Self::by_selection(numbers))
    }

    fn by_selection(numbers: &[f64]) -> Self {
        let mut ranks = known(numbers.iter().copied());
        let count = ranks.len();
        let median = median(&mut ranks, count / 2, count);
        // The median's selection has parted the halves.
        let (lower, upper) = ranks.split_at_mut(count / 2);
        let tail = (count / 10 + 1).min(lower.len());
        lower.select_nth_unstable(tail - 1);
        let top = upper.len() - tail;
        upper.select_nth_unstable(top);
        let (upper, lower) = (&mut upper[top..], &mut lower[..tail]);
        upper.sort_unstable();
        lower.sort_unstable();
        let lows = Vec::from_iter(lower.iter().map(|&rank| -from_rank(rank)));
        let highs = Vec::from_iter(upper.iter().rev().map(|&rank| from_rank(rank)));
        let [mut low, mut high] = [lows[0], highs[0]].map(Edge::at);
        if count >= LEAST_CELLS {
            // Wild cells at one end must not hide those at the other, so each end is first judged
            // as if the other had all that it can.
            let upper = End { cells: count, tail: &highs, median, other_decile: -lows[tail - 1] };
            let lower =
                End { tail: &lows, median: -median, other_decile: -highs[tail - 1], ..upper };
            let hopeful = -lower.edge(-highs[upper.most_wild()]).limit;
            low = lower.edge(-upper.edge(hopeful).limit);
            high = upper.edge(-low.limit);
        }
        let bulk = Bulk { deciles: [-lows[tail - 1], highs[tail - 1]], cells: count };
        Self { min: 0.0 - low.limit, max: high.limit, median, tame: [-low.tame, high.tame], bulk }
    }

    /// The same, from a sample and one pass, unless there may be wild cells or the sample misleads.
    fn in_one_pass(numbers: &[f64]) -> Option<Self> {
        let mut sample = known(scattered(numbers.len()).take(SAMPLE).map(|row| numbers[row]));
        if sample.len() < SAMPLE / 2 {
            return None;
        }
        sample.sort_unstable();
        let at = |percent: usize| from_rank(sample[(sample.len() - 1) * percent / 100]);
        let (middle, ends) = ([at(47), at(53)], [at(0), at(100)]);
        let (count, below, kept) = dispatch!(Level::new(), _ => sift(numbers, middle, ends));
        let is_middle = |number: &f64| (middle[0]..=middle[1]).contains(number);
        let mut central = known(kept.iter().copied().filter(is_middle));
        let place = (count / 2).checked_sub(below).filter(|p| (1..central.len()).contains(p))?;

        let mut outline = known(kept.iter().copied().filter(|number| !is_middle(number)));
        outline.extend(&sample);
        outline.sort_unstable();
        let outline: Vec<f64> = outline.into_iter().map(from_rank).collect();
        let (low, high) = (at(10), at(90));
        let may_be_wild = |pair: &[f64]| {
            (pair[0] < low || pair[1] > high) && pair[1] - pair[0] > LEAST_GAP * (high - low)
        };
        let (min, max) = (outline[0], outline[outline.len() - 1]);
        let median = median(&mut central, place, count);
        let bulk = Bulk { deciles: [low, high], cells: sample.len() };
        let range = Self { min, max, median, tame: [min, max], bulk };
        (!outline.windows(2).any(may_be_wild)).then_some(range)
    }
}

/// Counts the known cells and those below `middle`, and keeps those in it or beyond `ends`.
#[inline(always)]
fn sift(numbers: &[f64], middle: [f64; 2], ends: [f64; 2]) -> (usize, usize, Vec<f64>) {
    let (mut count, mut below, mut kept) = (0, 0, Vec::with_capacity(numbers.len() / 12));
    for block in numbers.chunks(64) {
        let mut wanted = 0u64;
        for (bit, &n) in block.iter().enumerate() {
            count += usize::from(!n.is_nan());
            below += usize::from(n < middle[0]);
            let keeps = ((n >= middle[0]) & (n <= middle[1])) | (n < ends[0]) | (n > ends[1]);
            wanted |= u64::from(keeps) << bit;
        }
        while wanted != 0 {
            kept.push(block[wanted.trailing_zeros() as usize]);
            wanted &= wanted - 1;
        }
    }
    (count, below, kept)
}

/// The upper end of a column, or the lower end of the column negated.
#[derive(Clone, Copy)]
struct End<'a> {
    /// The known cells of the whole column.
    cells: usize,
    /// The top tenth, highest first.
    tail: &'a [f64],
    median: f64,
    other_decile: f64,
}

/// Where a range ends, and the last cell that is not wild. Only a spread-out class lies between.
#[derive(Clone, Copy)]
struct Edge {
    limit: f64,
    tame: f64,
}

impl Edge {
    fn at(cell: f64) -> Self {
        Self { limit: cell, tame: cell }
    }
}

impl End<'_> {
    fn most_wild(&self) -> usize {
        (self.cells / ONE_IN).max(2)
    }

    /// The upper edge, if the range starts at `bottom`.
    fn edge(&self, bottom: f64) -> Edge {
        let distinct = |cells: &[f64]| cells.chunk_by(|a, b| a == b).count();
        let mut room = f64::INFINITY;
        for count in (1..=self.most_wild()).rev().filter(|&count| self.are_far(count, bottom)) {
            let (far, next) = (&self.tail[..count], self.tail[count]);
            let reach = CLASS_ROOM * (next - bottom);
            let near = &far[far.partition_point(|&cell| cell - far[count - 1] > reach)..];
            if distinct(near) >= LEAST_CLASS && 4 * near.len() >= 3 * count {
                continue;
            } else if distinct(far) < LEAST_SPREAD_CLASS.max(self.cells.isqrt() / 5) {
                return Edge { limit: next.min(room), tame: next };
            }
            room = room.min(next + reach);
        }
        Edge { limit: self.tail[0].min(room), tame: self.tail[0] }
    }

    /// Whether a wide gap parts the `count` highest cells from the rest.
    fn are_far(&self, count: usize, bottom: f64) -> bool {
        let Self { cells, tail, median, other_decile } = *self;
        let (far, last) = (&tail[..count], tail.len() - 1);
        let (gap, range) = (far[count - 1] - tail[count], tail[count] - bottom);
        if !(range > 0.0 && gap > LEAST_GAP * range) {
            return false;
        }
        // From the second highest of the rest, since the highest may be half wild itself.
        let reach = tail[last.min(count + 1)] - median;
        let skew = (reach / (median - other_decile) / 2.5).sqrt().max(1.0);
        let heaviness = reach / (tail[last] - median) * skew * (1.0 + 20.0 / cells as f64);
        // A flat tail gives NaN, which `min` passes over.
        gap > (LEAST_GAP * heaviness).min(SURE_GAP) * range
    }
}

/// Each number that is not NaN, as an integer that sorts as it does and compares faster.
fn known(numbers: impl Iterator<Item = f64>) -> Vec<i64> {
    let mut ranks = Vec::with_capacity(numbers.size_hint().1.unwrap_or(0));
    // Adding 0 turns -0 into 0.
    ranks
        .extend(numbers.filter(|n| !n.is_nan()).map(|n| flip_negative((n + 0.0).to_bits() as i64)));
    ranks
}

fn from_rank(rank: i64) -> f64 {
    f64::from_bits(flip_negative(rank) as u64)
}

fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

/// The median of `count` cells, whose upper middle one is at `place` among `ranks` once sorted.
fn median(ranks: &mut [i64], place: usize, count: usize) -> f64 {
    let (below, &mut middle, _) = ranks.select_nth_unstable(place);
    match below.iter().max() {
        Some(&lower) if count.is_multiple_of(2) => from_rank(lower).midpoint(from_rank(middle)),
        _ => from_rank(middle),
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::Seed;

    #[test]
    fn one_pass_agrees_with_selection() {
        let mut rng = Seed(0).rng();
        let shapes: [fn(f64) -> f64; 5] = [
            |u| u,
            |u| -u.ln(),
            |u| (u * 9.0).floor(),
            |u| if u < 0.3 { f64::NAN } else { u },
            |u| if u < 0.0002 { -999.0 } else { u },
        ];
        let mut quick = 0;
        for (rows, shape) in (20_000..).zip(shapes) {
            let numbers: Vec<f64> = (0..rows).map(|_| shape(rng.random())).collect();
            let exact = Range::by_selection(&numbers);
            assert_eq!(Range { bulk: exact.bulk, ..Range::of(&numbers) }, exact);
            quick += usize::from(Range::in_one_pass(&numbers).is_some());
        }
        assert!((3..5).contains(&quick), "{quick}");
    }
}
