//! Rules out failing categories in bytes, 64 at a time, and measures only the rest.
//!
//! `|A ∧ w|` is `|w|` less the row's L1 distance from the category's box, so a category passes
//! only if that distance is within its *slack*, `|w| - ρd`. With boxes rounded outwards to bytes,
//! and sums that saturate, the screen's distance is never above the true one: no passing category
//! is lost.

use fearless_simd::{f64x8, prelude::*, u8x64, u16x32, u32x16};

use super::batch::Batch;
use super::{LANES, padded};
use crate::art::program::Input;
use crate::art::{Engine, Network, Rows};

const WIDTH: usize = 64;

/// Features whose distances are summed in one byte before the sum is widened.
const GROUP: usize = LANES;

/// Adding this rounds a number to a whole one, which is then in the low bits.
const ROUND: f64 = (1u64 << 52) as f64;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sides {
    low: [u8; WIDTH],
    high: [u8; WIDTH],
}

/// One more than each category's slack, in steps; 0 for an unused lane, which nothing is below.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bars([[u16; WIDTH / 2]; 2]);

pub struct BoxScreen {
    /// Steps per unit of a feature: a whole number, so that products with the grid are exact.
    steps: f64,
    vigilance: f64,
    bars: Vec<Bars>,
    /// For each block of categories, one entry per feature.
    sides: Vec<Sides>,
    /// The rows in steps, each value repeated in the four low bytes for a cheap broadcast.
    rows: Vec<[u64; LANES]>,
    /// Those of each row in turn, padded to whole blocks.
    survivors: Vec<u32>,
    /// The number of survivors of each row, and their bits as contenders.
    sifted: Vec<(usize, u64)>,
}

impl BoxScreen {
    pub fn new(engine: &Engine) -> Self {
        // As fine as possible, while a group can still show more than its share of the slack.
        let share = GROUP.min(engine.features) as f64 * (1.0 - engine.params.rho);
        Self {
            steps: (204.0 / share).floor().min(255.0),
            vigilance: engine.vigilance(),
            bars: Vec::new(),
            sides: Vec::new(),
            rows: Vec::new(),
            survivors: Vec::new(),
            sifted: Vec::new(),
        }
    }

    /// Takes over the box of a category that is known, or is the next.
    #[inline(always)]
    pub fn update_box<S: Simd>(&mut self, simd: S, network: &Network, category: usize) {
        let (block, lane) = (category / WIDTH, category % WIDTH);
        if block == self.bars.len() {
            self.add_block(network);
        }
        let slack = (network.norms[category] - self.vigilance) * self.steps;
        // The cast saturates, and a bar that high lets every sum through.
        self.bars[block].0.as_flattened_mut()[lane] = (slack + 1.001) as u16;
        let sides = &mut self.sides[block * network.features..][..network.features];
        let (lows, highs) = network.vectors(category);
        for ((sides, low), high) in sides.chunks_mut(LANES).zip(lows).zip(highs) {
            // Half a step for the row's rounding, and half for this one's.
            let low = (low.load(simd) * self.steps - 1.0).max(0.0) + ROUND;
            let high = (high.load(simd) * self.steps + 1.0).min(255.0) + ROUND;
            for ((side, low), high) in sides.iter_mut().zip(low.as_array()).zip(high.as_array()) {
                (side.low[lane], side.high[lane]) = (low.to_bits() as u8, high.to_bits() as u8);
            }
        }
    }

    fn add_block(&mut self, network: &Network) {
        self.bars.push(Bars([[0; WIDTH / 2]; 2]));
        let blank = Sides { low: [0; WIDTH], high: [0; WIDTH] };
        self.sides.resize(self.bars.len() * network.features, blank);
    }

    /// Adds a query for each chosen row, with the categories that may pass. Returns their number.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        network: &Network,
        rows: Rows,
        chosen: &[u32],
        batch: &mut Batch,
    ) -> usize {
        // Each stage takes all rows before the next starts, so that their long chains overlap.
        let vectors = network.features.div_ceil(LANES);
        self.rows.resize(self.rows.len().max(chosen.len() * vectors), [0; LANES]);
        let mut stepped = self.rows.iter_mut();
        for &row in chosen {
            for (x, repeated) in padded(rows, row).iter().zip(&mut stepped) {
                let whole = (f64x8::load_array_ref(simd, x) * self.steps + ROUND) - ROUND;
                (whole * f64::from(0x0101_0101) + ROUND).to_bits().store_array(repeated);
            }
        }
        self.sifted.clear();
        let mut end = 0;
        for number in 0..chosen.len() {
            let (count, contenders) = self.sift(simd, network.features, number * vectors, end);
            self.sifted.push((count, contenders));
            end += count.next_multiple_of(LANES);
        }
        let mut groups = self.survivors.as_chunks::<LANES>().0.iter();
        let mut total = 0;
        for (&row, &(count, contenders)) in chosen.iter().zip(&self.sifted) {
            let mut lanes = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
            let blocks = batch.push(row, count.div_ceil(LANES), contenders);
            for (block, categories) in blocks.iter_mut().zip(&mut groups) {
                let overlaps = network.overlaps(simd, categories, padded(rows, row));
                let unused = f64x8::splat(simd, f64::NEG_INFINITY);
                let used = lanes.simd_lt(count as u32 as f64);
                block.input_mut(Input::Overlap).store(used.select(overlaps, unused));
                for (lane, &category) in categories.iter().enumerate() {
                    block.input_mut(Input::Norm).0[lane] = network.norms[category as usize];
                }
                block.categories = *categories;
                lanes += LANES as f64;
            }
            total += count;
        }
        total
    }

    /// Lists a row's survivors in order, from position `start`. Returns their number and bits.
    #[inline(always)]
    fn sift<S: Simd>(
        &mut self,
        simd: S,
        features: usize,
        first_vector: usize,
        start: usize,
    ) -> (usize, u64) {
        let room = start + self.bars.len() * WIDTH + LANES;
        if self.survivors.len() < room {
            self.survivors.resize(room, 0);
        }
        let survivors = &mut self.survivors[start..];
        let row = &self.rows[first_vector..];
        // One below the highest bar, so that a saturated sum is still under it.
        let cap = u16x32::splat(simd, u16::MAX - 1);
        let (mut count, mut contenders) = (0, 0);
        let mut later = &self.sides[..];
        for (block, bars) in self.bars.iter().enumerate() {
            let sides;
            (sides, later) = later.split_at(features);
            let mut totals = [u16x32::splat(simd, 0); 2];
            let (groups, rest) = sides.as_chunks::<GROUP>();
            for (sides, row) in groups.iter().zip(row) {
                add_group(simd, &mut totals, sides, row);
            }
            if !rest.is_empty() {
                add_group(simd, &mut totals, rest, &row[groups.len()]);
            }
            let mut passing = 0;
            for (half, (total, bars)) in totals.into_iter().zip(&bars.0).enumerate() {
                let below = total.min(cap).simd_lt(u16x32::load_array_ref(simd, bars));
                passing |= below.to_bitmask() << (half * WIDTH / 2);
            }
            // Four at a time, whether or not there are so many, to spare mispredicted branches.
            let mut next = count;
            contenders |= passing;
            count += passing.count_ones() as usize;
            loop {
                for survivor in &mut survivors[next..][..4] {
                    *survivor = (block * WIDTH) as u32 + passing.trailing_zeros();
                    passing &= passing.wrapping_sub(1);
                }
                next += 4;
                if passing == 0 {
                    break;
                }
            }
        }
        // Unused lanes measure category 0, which costs less than a mispredicted branch.
        survivors[count..][..LANES].fill(0);
        (count, contenders)
    }
}

#[inline(always)]
fn add_group<S: Simd>(simd: S, totals: &mut [u16x32<S>; 2], sides: &[Sides], row: &[u64; LANES]) {
    let mut sum = u8x64::splat(simd, 0);
    for (side, &repeated) in sides.iter().zip(row) {
        let x: u8x64<S> = u32x16::splat(simd, repeated as u32).bitcast();
        let under = u8x64::load_array_ref(simd, &side.low).saturating_sub(x);
        let over = x.saturating_sub(u8x64::load_array_ref(simd, &side.high));
        sum = sum.saturating_add(under | over);
    }
    let (first, second) = sum.widen();
    *totals = [totals[0].saturating_add(first), totals[1].saturating_add(second)];
}
