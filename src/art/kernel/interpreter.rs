//! Runs a compiled function over a batch.
//!
//! It is an accumulator machine: a tile of values stays in registers, and each instruction combines
//! it with one tile in memory. So an instruction costs a single jump.

use fearless_simd::{f64x8, prelude::*};

use super::batch::{Batch, TILE};
use super::{LANES, Lanes};
use crate::art::program::{INPUTS, Op, Program, Step};

/// One value for each category of a tile.
pub type Values<S> = [f64x8<S>; TILE];

/// What to do with the accumulator and a slot. Where the order of operands matters, the accumulator
/// is the first, or the second if the name says `Swapped`.
#[derive(Clone, Copy)]
enum Code {
    Load,
    Store,
    Add,
    Sub,
    SubSwapped,
    Mul,
    Div,
    DivSwapped,
    GuardedDiv,
    GuardedDivSwapped,
    Min,
    MinSwapped,
    Max,
    MaxSwapped,
    Sqrt,
}

impl Code {
    fn of(op: Op, is_swapped: bool) -> Self {
        let codes = match op {
            Op::Add => [Self::Add; 2],
            Op::Sub => [Self::Sub, Self::SubSwapped],
            Op::Mul => [Self::Mul; 2],
            Op::Div => [Self::Div, Self::DivSwapped],
            Op::GuardedDiv => [Self::GuardedDiv, Self::GuardedDivSwapped],
            Op::Min => [Self::Min, Self::MinSwapped],
            Op::Max => [Self::Max, Self::MaxSwapped],
            Op::Sqrt => [Self::Sqrt; 2],
        };
        codes[usize::from(is_swapped)]
    }
}

pub struct Interpreter {
    instructions: Vec<(Code, u16)>,
    /// Numbered as the program's.
    slots: Vec<[Lanes; TILE]>,
    reads: [bool; INPUTS],
}

impl Interpreter {
    pub fn new(program: &Program) -> Self {
        let first_step = INPUTS + program.constants.len();
        let mut slots = vec![[Lanes::default(); TILE]; first_step + program.steps.len()];
        for (slot, &constant) in slots[INPUTS..].iter_mut().zip(&program.constants) {
            *slot = [Lanes([constant; LANES]); TILE];
        }
        // Each step as the slot that starts in the accumulator, its code, and its other slot.
        let plan = |(&Step { op, a, b }, slot): (&Step, usize)| {
            let is_swapped = usize::from(b) + 1 == slot;
            let (held, other) = if is_swapped { (b, a) } else { (a, b) };
            (held, Code::of(op, is_swapped), other, slot)
        };
        let is_held = |held: u16, slot: usize| slot > first_step && usize::from(held) + 1 == slot;
        let steps = program.steps.iter().zip(first_step..).map(plan);
        let mut is_read = vec![false; slots.len()];
        for (held, _, other, slot) in steps.clone() {
            is_read[usize::from(held)] |= !is_held(held, slot);
            is_read[usize::from(other)] = true;
        }
        let mut instructions = Vec::with_capacity(3 * program.steps.len() + 1);
        for (held, code, other, slot) in steps {
            instructions.extend((!is_held(held, slot)).then_some((Code::Load, held)));
            instructions.push((code, other));
            instructions.extend(is_read[slot].then_some((Code::Store, slot as u16)));
        }
        if instructions.is_empty() {
            instructions.push((Code::Load, program.result));
            is_read[usize::from(program.result)] = true;
        }
        Self { instructions, slots, reads: std::array::from_fn(|input| is_read[input]) }
    }

    /// Fills in every activation.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, batch: &mut Batch) {
        for tile in batch.tiles() {
            let activations = self.activations(simd, tile.each_ref().map(|block| &block.inputs));
            for (block, activation) in tile.iter_mut().zip(activations) {
                block.activation.store(activation);
            }
        }
    }

    /// `tile` has each block's first `N` inputs, which must be all that the function reads.
    #[inline(always)]
    pub fn activations<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        tile: [&[Lanes; N]; TILE],
    ) -> Values<S> {
        let slots = &mut self.slots[..];
        for (input, slot) in slots[..N].iter_mut().enumerate() {
            if self.reads[input] {
                slot.iter_mut().zip(tile).for_each(|(lanes, block)| *lanes = block[input]);
            }
        }
        let one = f64x8::splat(simd, 1.0);
        let mut values = [one; TILE];
        for &(code, slot) in &self.instructions {
            let slot = &mut slots[usize::from(slot)];
            // A macro, because a closure might not be inlined.
            macro_rules! each {
                (|$a:pat_param, $b:pat_param| $value:expr) => {
                    for (value, lanes) in values.iter_mut().zip(slot) {
                        let ($a, $b) = (*value, lanes.load(simd));
                        *value = $value;
                    }
                };
            }
            match code {
                Code::Load => each!(|_, b| b),
                Code::Store => {
                    for (lanes, value) in slot.iter_mut().zip(values) {
                        lanes.store(value);
                    }
                }
                Code::Add => each!(|a, b| a + b),
                Code::Sub => each!(|a, b| a - b),
                Code::SubSwapped => each!(|b, a| a - b),
                Code::Mul => each!(|a, b| a * b),
                Code::Div => each!(|a, b| a / b),
                Code::DivSwapped => each!(|b, a| a / b),
                Code::GuardedDiv => each!(|a, b| b.simd_eq(0.0).select(one, a / b)),
                Code::GuardedDivSwapped => each!(|b, a| b.simd_eq(0.0).select(one, a / b)),
                Code::Min => each!(|a, b| a.simd_lt(b).select(a, b)),
                Code::MinSwapped => each!(|b, a| a.simd_lt(b).select(a, b)),
                Code::Max => each!(|a, b| a.simd_gt(b).select(a, b)),
                Code::MaxSwapped => each!(|b, a| a.simd_gt(b).select(a, b)),
                Code::Sqrt => each!(|a, _| a.abs().sqrt()),
            }
        }
        values
    }
}
