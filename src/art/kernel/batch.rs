//! The categories in play for a round of rows.

use std::ops::Range;

use super::{LANES, Lanes};
use crate::art::program::{INPUTS, Input};

/// The interpreter takes this many blocks at a time.
pub const TILE: usize = 4;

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

#[derive(Clone, Copy)]
pub enum Winner {
    /// `inside` its box, a row leaves the weights as they are, at any learning rate.
    Category {
        number: u32,
        inside: bool,
    },
    Uncommitted,
    /// It depends on failing categories, which the screen left out.
    Unknown,
}

/// What rows are measured for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Training,
    Prediction,
}

/// A row that has been measured against a network's categories.
pub struct Query {
    pub network: usize,
    pub row: u32,
    pub blocks: Range<usize>,
    /// The categories that can affect its winner: bit `j % 64` for category `j`.
    pub contenders: u64,
    pub winner: Winner,
}

impl Query {
    /// One whose winner is known, and which needs no blocks.
    #[inline(always)]
    pub fn settled(network: usize, row: u32, winner: Winner) -> Self {
        Self { network, row, blocks: 0..0, contenders: u64::MAX, winner }
    }
}

#[derive(Default)]
pub struct Batch {
    /// The number of the network that new queries are for.
    pub network: usize,
    /// Whose rules a screen that settles a winner must follow.
    pub purpose: Purpose,
    pub queries: Vec<Query>,
    /// Never shrinks, so that blocks are overwritten and not initialised.
    pub blocks: Vec<Block>,
    used: usize,
}

impl Batch {
    pub fn clear(&mut self) {
        self.queries.clear();
        self.used = 0;
    }

    /// Adds a query, and returns its blocks for the caller to fill.
    #[inline(always)]
    pub fn push(&mut self, row: u32, blocks: usize, contenders: u64) -> &mut [Block] {
        let blocks = self.used..self.used + blocks;
        self.used = blocks.end;
        if self.blocks.len() < self.used + TILE {
            self.grow();
        }
        let (network, winner) = (self.network, Winner::Unknown);
        self.queries.push(Query { network, row, blocks: blocks.clone(), contenders, winner });
        &mut self.blocks[blocks]
    }

    /// Adds a query whose winner is known.
    #[inline(always)]
    pub fn push_settled(&mut self, row: u32, winner: Winner) {
        self.queries.push(Query::settled(self.network, row, winner));
    }

    #[cold]
    fn grow(&mut self) {
        self.blocks.resize((self.used + TILE).next_multiple_of(4 * TILE), Block::default());
    }

    /// The blocks of all queries.
    #[inline(always)]
    pub fn used(&mut self) -> &mut [Block] {
        &mut self.blocks[..self.used]
    }

    /// All blocks, and stale ones to fill the last tile.
    #[inline(always)]
    pub fn tiles(&mut self) -> &mut [[Block; TILE]] {
        self.blocks[..self.used.next_multiple_of(TILE)].as_chunks_mut().0
    }
}
