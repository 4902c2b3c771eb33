//! Runs a compiled function over a batch.

use fearless_simd::{f64x8, prelude::*};

use super::batch::{Batch, TILE};
use super::{LANES, Lanes};
use crate::art::program::{INPUTS, Input, Op, Program};

pub struct Interpreter<'a> {
    program: &'a Program,
    /// How many of the inputs, counted from the first, cover those that the program reads.
    inputs: usize,
    slots: Vec<[Lanes; TILE]>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut slots = Vec::with_capacity(INPUTS + program.constants.len() + program.steps.len());
        slots.resize(INPUTS, Default::default());
        slots.extend(program.constants.iter().map(|&constant| [Lanes([constant; LANES]); TILE]));
        slots.resize(slots.len() + program.steps.len(), Default::default());
        let inputs = if program.reads_members() { INPUTS } else { Input::Count as usize };
        Self { program, inputs, slots }
    }

    /// Fills in every activation.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, batch: &mut Batch) {
        for tile in batch.tiles() {
            for input in 0..self.inputs {
                for (lanes, block) in self.input(input).iter_mut().zip(tile.iter()) {
                    lanes.store(block.inputs[input].load(simd));
                }
            }
            for (block, lanes) in tile.iter_mut().zip(self.execute(simd)) {
                block.activation.store(lanes.load(simd));
            }
        }
    }

    #[inline(always)]
    pub fn input(&mut self, input: usize) -> &mut [Lanes; TILE] {
        &mut self.slots[input]
    }

    /// The activations of the tile whose inputs have been set.
    #[inline(always)]
    pub fn execute<S: Simd>(&mut self, simd: S) -> &[Lanes; TILE] {
        let slots = &mut self.slots[..];
        let first_result = INPUTS + self.program.constants.len();
        for (target, step) in (first_result..).zip(&self.program.steps) {
            let (operands, rest) = slots.split_at_mut(target);
            let (a, b) = (&operands[step.a as usize], &operands[step.b as usize]);
            apply(simd, step.op, a, b, &mut rest[0]);
        }
        &slots[self.program.result as usize]
    }
}

/// [`Op::apply`] on a tile.
#[inline(always)]
fn apply<S: Simd>(simd: S, op: Op, a: &[Lanes; TILE], b: &[Lanes; TILE], out: &mut [Lanes; TILE]) {
    // A macro, because a closure might not be inlined.
    macro_rules! each {
        (|$x:ident, $y:pat_param| $result:expr) => {
            for i in 0..TILE {
                let ($x, $y) = (a[i].load(simd), b[i].load(simd));
                out[i].store($result);
            }
        };
    }
    match op {
        Op::Add => each!(|x, y| x + y),
        Op::Sub => each!(|x, y| x - y),
        Op::Mul => each!(|x, y| x * y),
        Op::Div => each!(|x, y| x / y),
        Op::GuardedDiv => each!(|x, y| y.simd_eq(0.0).select(f64x8::splat(simd, 1.0), x / y)),
        Op::Min => each!(|x, y| x.simd_lt(y).select(x, y)),
        Op::Max => each!(|x, y| x.simd_gt(y).select(x, y)),
        Op::Sqrt => each!(|x, _| x.abs().sqrt()),
    }
}
