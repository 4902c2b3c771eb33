//! The SIMD kernel, written once for every instruction set.
//!
//! Work moves in rounds of three phases, so that the interpreter's overhead is spread over many
//! rows or many networks:
//!
//! 1. an [`index`] measures rows against categories, eight categories to a block of a [`batch`];
//! 2. the [`interpreter`] computes the activations of the whole batch;
//! 3. for each row, a policy from [`choose`] picks the winner.
//!
//! For a function that is linear in a distance, [`nearest`] settles most rows in the first phase.
//!
//! Everything generic over `Simd` is `#[inline(always)]`: code only gets the instructions of the
//! chosen level if it is inlined into the function that `dispatch!` makes.

mod batch;
pub mod bounds;
mod choose;
mod dense;
mod index;
mod interpreter;
mod learner;
mod nearest;
mod predict;
mod screen;
mod train;
mod transcript;

use fearless_simd::{f64x8, prelude::*};

pub use batch::Purpose;
pub use interpreter::Interpreter;
pub use learner::Stepper;
pub use nearest::DistanceScreen;
pub use predict::predict;
pub use train::train;
pub use transcript::{Fork, Transcript};

use self::index::Index;
use super::{Engine, Network, Rows, Stopped};
use crate::Halt;

pub const LANES: usize = 8;

/// Most networks of a search stay within so many blocks, and with room for them are never moved.
const USUAL_BLOCKS: usize = 3;

/// One vector in memory, aligned to a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: f64x8<S>) {
        vector.store_array(&mut self.0);
    }
}

/// A scaled row, as whole vectors.
#[inline(always)]
fn padded<'a>(rows: Rows<'a>, row: u32) -> &'a [[f64; LANES]] {
    rows.scaled.padded_row(row as usize).as_chunks().0
}

/// Paces the rounds. Work is counted in categories that rows are measured against.
struct Pacer<'a> {
    halt: &'a Halt,
    /// About how many categories fit in the first-level cache.
    cached: usize,
    since_poll: usize,
}

impl<'a> Pacer<'a> {
    fn new(engine: &Engine, rows: Rows, halt: &'a Halt) -> Self {
        let dimensions = if engine.program.reads_centroids() { rows.points.width() } else { 0 };
        Self { halt, cached: (2048 / (engine.features + dimensions + 2)).max(1), since_poll: 0 }
    }

    /// Enough rows of one network to hide a round's overhead, which a large network does alone.
    #[inline(always)]
    fn rows_a_round(&self, network: &Network, index: &Index) -> usize {
        let categories = if index.omits_failing() { 64 * self.cached } else { 256 };
        (categories >> (network.len() | 1).ilog2()).clamp(1, 16)
    }

    /// Polls the halt only now and then, since reading the clock costs as much as a row.
    #[inline(always)]
    fn spend(&mut self, measured: usize) -> Result<(), Stopped> {
        self.since_poll += measured + LANES;
        if self.since_poll >= 4096 * self.cached {
            self.since_poll = 0;
            if self.halt.is_due() {
                return Err(Stopped::Halted);
            }
        }
        Ok(())
    }
}
