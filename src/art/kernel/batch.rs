//! The categories in play for a round of rows.

use super::{LANES, Lanes};
use crate::art::program::{INPUTS, Input};

/// The interpreter takes this many blocks at a time.
pub const TILE: usize = 4;

/// A round ends after this much work, in categories times features: enough to hide the
/// interpreter's overhead, and little enough to stay in the cache.
pub const ROUND_WORK: usize = 1 << 15;

/// Eight categories, measured against one row. An unused lane has an overlap of -∞.
#[derive(Clone, Copy, Default)]
pub struct Block {
    pub inputs: [Lanes; INPUTS],
    pub activation: Lanes,
    pub categories: [u32; LANES],
}

impl Block {
    #[inline(always)]
    pub fn input(&self, input: Input) -> &Lanes {
        &self.inputs[input as usize]
    }

    #[inline(always)]
    pub fn input_mut(&mut self, input: Input) -> &mut Lanes {
        &mut self.inputs[input as usize]
    }
}

#[derive(Default)]
pub struct Batch {
    /// Never shrinks, so that blocks are overwritten and not initialised.
    blocks: Vec<Block>,
    pub len: usize,
}

impl Batch {
    /// Room for `count` blocks after the last. The caller adds those that it fills to `len`.
    #[inline(always)]
    pub fn spare(&mut self, count: usize) -> &mut [Block] {
        let needed = self.len + count + TILE;
        if self.blocks.len() < needed {
            self.grow(needed);
        }
        &mut self.blocks[self.len..][..count]
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        self.blocks.resize(needed, Block::default());
    }

    /// All blocks, and stale ones to fill the last tile.
    #[inline(always)]
    pub fn tiles(&mut self) -> &mut [[Block; TILE]] {
        self.blocks[..self.len.next_multiple_of(TILE)].as_chunks_mut().0
    }

    #[inline(always)]
    pub fn blocks(&mut self, range: std::ops::Range<usize>) -> &mut [Block] {
        &mut self.blocks[range]
    }
}
