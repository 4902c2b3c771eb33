//! Who wins a row: the policies of the standard rules, the published rules and ARTMAP.

use std::hint::select_unpredictable;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::LANES;
use super::batch::{Block, Winner};
use crate::art::program::Input;
use crate::art::{Engine, Network};
use crate::table::GRID;

/// A category among a row's blocks.
#[derive(Clone, Copy)]
pub struct Pick {
    position: usize,
    pub category: usize,
    overlap: f64,
    norm: f64,
    activation: f64,
}

impl Pick {
    #[inline(always)]
    fn at(blocks: &[Block], position: usize) -> Self {
        let (block, lane) = (&blocks[position / LANES], position % LANES);
        Self {
            position,
            category: block.categories[lane] as usize,
            overlap: block.input(Input::Overlap).0[lane],
            norm: block.input(Input::Norm).0[lane],
            activation: block.activation.0[lane],
        }
    }

    #[inline(always)]
    fn wins(self) -> Winner {
        Winner::Category { number: self.category as u32, inside: self.overlap == self.norm }
    }

    /// NaN ranks last, and a tie goes to the category, whose number is lower.
    #[inline(always)]
    pub fn beats_uncommitted(&self, engine: &Engine) -> bool {
        self.activation >= engine.program.uncommitted || engine.program.uncommitted.is_nan()
    }
}

/// The position of the first lane that satisfies a condition on a block's overlaps and activations.
/// It reads every block, last to first, because an early exit would be mispredicted.
macro_rules! first {
    ($simd:ident, $blocks:expr, |$overlap:ident, $activation:ident| $mask:expr) => {{
        let mut found = usize::MAX;
        for (number, block) in $blocks.iter().enumerate().rev() {
            let $overlap = block.input(Input::Overlap).load($simd);
            let $activation = block.activation.load($simd);
            let mask: mask64x8<S> = $mask;
            let lanes = mask.to_bitmask();
            let position = number * LANES + lanes.trailing_zeros() as usize;
            found = select_unpredictable(lanes != 0, position, found);
        }
        (found != usize::MAX).then_some(found)
    }};
}

/// The highest activation among overlaps of at least `least`. NaN ranks last; ties go to the first.
#[inline(always)]
pub fn best<S: Simd>(simd: S, blocks: &[Block], least: f64) -> Option<Pick> {
    let mut highest = f64x8::splat(simd, f64::NEG_INFINITY);
    // Most networks of a search fit one block, which needs no record of positions.
    if let [block] = blocks {
        let activation = block.activation.load(simd);
        let passes = block.input(Input::Overlap).load(simd).simd_ge(least);
        let top = passes.select(activation.max_precise(highest), highest).reduce_max();
        let lanes = (passes & activation.simd_eq(top)).to_bitmask();
        if lanes != 0 {
            return Some(Pick::at(blocks, lanes.trailing_zeros() as usize % LANES));
        }
    }
    let mut positions = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let mut leaders = positions;
    for block in blocks {
        let activation = block.activation.load(simd);
        let passes = block.input(Input::Overlap).load(simd).simd_ge(least);
        let higher = passes & activation.simd_gt(highest);
        highest = higher.select(activation, highest);
        leaders = higher.select(positions, leaders);
        positions += LANES as f64;
    }
    let top = highest.reduce_max();
    let position = if top > f64::NEG_INFINITY {
        highest.simd_eq(top).select(leaders, positions).reduce_min() as u32 as usize
    } else {
        match first!(simd, blocks, |m, t| m.simd_ge(least) & t.simd_eq(top)) {
            Some(position) => position,
            None => first!(simd, blocks, |m, _t| m.simd_ge(least))?,
        }
    };
    Some(Pick::at(blocks, position))
}

#[inline(always)]
pub fn standard<S: Simd>(simd: S, engine: &Engine, blocks: &[Block]) -> Winner {
    match best(simd, blocks, engine.vigilance()) {
        Some(pick) if pick.beats_uncommitted(engine) => pick.wins(),
        _ => Winner::Uncommitted,
    }
}

/// The outcome of the study's reset loop, which zeroes a failing category's activation instead of
/// removing it. Once such a zero is the highest activation, the loop is stuck on it, and the
/// uncommitted node wins.
#[inline(always)]
pub fn published<S: Simd>(simd: S, engine: &Engine, blocks: &[Block], screened: bool) -> Winner {
    let least = engine.vigilance();
    if let Some(position) = first!(simd, blocks, |m, t| m.simd_ge(least) & t.is_nan()) {
        return Pick::at(blocks, position).wins();
    }
    let pick = match best(simd, blocks, least) {
        Some(pick) if pick.activation >= engine.program.uncommitted => pick,
        _ => return Winner::Uncommitted,
    };
    let top = pick.activation;
    if top > 0.0 {
        return pick.wins();
    }
    if screened {
        return Winner::Unknown;
    }
    // A failing category that is tried first becomes 0. That outranks a negative winner, and a
    // winner at 0 only if it has the lower number.
    let earlier = first!(simd, blocks, |m, t| failing(m, least) & !t.simd_lt(top));
    let blocked = earlier.is_some_and(|position| position < pick.position)
        || top < 0.0 && first!(simd, blocks, |m, t| failing(m, least) & !t.simd_le(top)).is_some();
    if blocked { Winner::Uncommitted } else { pick.wins() }
}

/// Lanes that hold a category, which fails.
#[inline(always)]
fn failing<S: Simd>(overlap: f64x8<S>, least: f64) -> mask64x8<S> {
    overlap.simd_lt(least) & overlap.simd_ge(0.0)
}

/// Fuzzy ARTMAP: a winner of the wrong class raises the bar to its own overlap (match tracking).
#[inline(always)]
pub fn artmap<S: Simd>(
    simd: S,
    engine: &Engine,
    network: &Network,
    blocks: &mut [Block],
    class: u32,
) -> Winner {
    let mut least = engine.vigilance();
    while let Some(pick) = best(simd, blocks, least) {
        if !pick.beats_uncommitted(engine) {
            break;
        }
        if network.classes[pick.category] == class {
            return pick.wins();
        }
        // A perfect match clears any bar, so this category must also be taken out.
        least = (pick.overlap + GRID).min(network.features as f64);
        blocks[pick.position / LANES].input_mut(Input::Overlap).0[pick.position % LANES] =
            f64::NEG_INFINITY;
    }
    Winner::Uncommitted
}
