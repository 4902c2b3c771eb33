//! Rules out failing categories in bytes, 64 at a time, and measures only the rest.
//!
//! `|A ∧ w|` is `|w|` less the row's L1 distance from the category's box, so a category passes
//! only if that distance is within its *slack*, `|w| - ρd`. With boxes rounded outwards to bytes,
//! and sums that saturate, the screen's distance is never above the true one: no passing category
//! is lost.

use fearless_simd::{prelude::*, u8x64, u16x32, u32x16};

use super::batch::Batch;
use super::{LANES, Lanes, Row};
use crate::art::program::Input;
use crate::art::{Engine, Network};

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

pub struct Screen {
    /// Steps per unit of a feature: a whole number, so that products with the grid are exact.
    steps: f64,
    vigilance: f64,
    bars: Vec<Bars>,
    /// For each block of categories, one entry per feature.
    sides: Vec<Sides>,
    /// The current row in steps, each repeated in the four low bytes for a cheap broadcast.
    row: Vec<[u64; LANES]>,
    survivors: Vec<u32>,
}

impl Screen {
    pub fn new(engine: &Engine) -> Self {
        // As fine as possible, while a group can still show more than its share of the slack.
        let share = GROUP.min(engine.features) as f64 * (1.0 - engine.params.rho);
        Self {
            steps: (204.0 / share).floor().min(255.0),
            vigilance: engine.vigilance(),
            bars: Vec::new(),
            sides: Vec::new(),
            row: vec![[0; LANES]; engine.features.div_ceil(LANES)],
            survivors: Vec::new(),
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
        for (sides, span) in sides.chunks_mut(LANES).zip(network.spans(category)) {
            // Half a step for the row's rounding, and half for this one's.
            let low = (span.low.load(simd) * self.steps - 1.0).max(0.0) + ROUND;
            let high = (span.high.load(simd) * self.steps + 1.0).min(255.0) + ROUND;
            for ((side, low), high) in sides.iter_mut().zip(low.as_array()).zip(high.as_array()) {
                (side.low[lane], side.high[lane]) = (low.to_bits() as u8, high.to_bits() as u8);
            }
        }
    }

    fn add_block(&mut self, network: &Network) {
        self.bars.push(Bars([[0; WIDTH / 2]; 2]));
        let blank = Sides { low: [0; WIDTH], high: [0; WIDTH] };
        self.sides.resize(self.bars.len() * network.features, blank);
        self.survivors.resize(self.bars.len() * WIDTH, 0);
    }

    /// Appends every category that may pass, and returns how many those are.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        network: &Network,
        row: Row,
        batch: &mut Batch,
    ) -> usize {
        let count = self.sift(simd, network.features, row);
        let blocks = batch.spare(count.div_ceil(LANES));
        for (block, categories) in blocks.iter_mut().zip(self.survivors[..count].chunks(LANES)) {
            *block.input_mut(Input::Overlap) = Lanes([f64::NEG_INFINITY; LANES]);
            for (lane, &category) in categories.iter().enumerate() {
                block.categories[lane] = category;
                block.input_mut(Input::Norm).0[lane] = network.norms[category as usize];
                block.input_mut(Input::Overlap).0[lane] =
                    network.overlap(simd, category as usize, row.padded);
            }
        }
        batch.len += count.div_ceil(LANES);
        count
    }

    /// Lists the survivors in order, and returns their number.
    #[inline(always)]
    fn sift<S: Simd>(&mut self, simd: S, features: usize, row: Row) -> usize {
        for (repeated, x) in self.row.iter_mut().zip(row.padded) {
            let whole = (Lanes(*x).load(simd) * self.steps + ROUND) - ROUND;
            (whole * f64::from(0x0101_0101) + ROUND).to_bits().store_array(repeated);
        }
        // One below the highest bar, so that a saturated sum is still under it.
        let cap = u16x32::splat(simd, u16::MAX - 1);
        let mut count = 0;
        for (block, (bars, sides)) in self.bars.iter().zip(self.sides.chunks(features)).enumerate()
        {
            let mut totals = [u16x32::splat(simd, 0); 2];
            let (groups, rest) = sides.as_chunks::<GROUP>();
            for (sides, row) in groups.iter().zip(&self.row) {
                add_group(simd, &mut totals, sides, row);
            }
            if !rest.is_empty() {
                add_group(simd, &mut totals, rest, &self.row[groups.len()]);
            }
            let mut passing = 0;
            for (half, (total, bars)) in totals.into_iter().zip(&bars.0).enumerate() {
                let below = total.min(cap).simd_lt(u16x32::load_array_ref(simd, bars));
                passing |= below.to_bitmask() << (half * WIDTH / 2);
            }
            while passing != 0 {
                self.survivors[count] = (block * WIDTH) as u32 + passing.trailing_zeros();
                count += 1;
                passing &= passing - 1;
            }
        }
        count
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
