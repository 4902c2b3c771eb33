//! The SIMD kernel, written once for every instruction set.
//!
//! Work moves in rounds of three phases, so that the interpreter's overhead is spread over many
//! rows or many networks:
//!
//! 1. an [`index`] measures rows against categories, eight categories to a block of a [`batch`];
//! 2. the [`interpreter`] computes the activations of the whole batch;
//! 3. for each row, a policy from [`choose`] picks the winner.
//!
//! Everything generic over `Simd` is `#[inline(always)]`: code only gets the instructions of the
//! chosen level if it is inlined into the function that `dispatch!` makes.

mod batch;
mod choose;
mod dense;
mod index;
mod interpreter;
mod predict;
mod screen;
mod train;

use fearless_simd::{f64x8, prelude::*};

pub use predict::predict;
pub use train::train;

use super::{Rows, Stopped};
use crate::Halt;

pub const LANES: usize = 8;

/// One vector in memory, aligned to a cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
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

/// One row, in the forms that the kernel reads.
#[derive(Clone, Copy)]
struct Row<'a> {
    padded: &'a [[f64; LANES]],
    point: &'a [f64],
}

impl<'a> Row<'a> {
    #[inline(always)]
    fn of(rows: Rows<'a>, row: u32) -> Self {
        let padded = rows.scaled.padded_row(row as usize).as_chunks().0;
        Self { padded, point: rows.points.row(row as usize) }
    }
}

/// Polls a [`Halt`] about once a millisecond, since reading the clock costs as much as a row.
struct Watch<'a> {
    halt: &'a Halt,
    work: usize,
}

impl Watch<'_> {
    #[inline(always)]
    fn spend(&mut self, work: usize) -> Result<(), Stopped> {
        self.work += work;
        if self.work >= 1 << 22 {
            self.work = 0;
            if self.halt.is_due() {
                return Err(Stopped::Halted);
            }
        }
        Ok(())
    }
}
