//! Runs a compiled function over a batch.

use fearless_simd::{f64x8, prelude::*};

use super::Lanes;
use super::batch::{Batch, TILE};
use crate::art::program::{INPUTS, Op, Program};

/// One value for each category of a tile.
pub type Values<S> = [f64x8<S>; TILE];

/// Where a value comes from.
#[derive(Clone, Copy)]
enum Source {
    /// The result of the instruction before, which is still in registers.
    Last,
    Input(usize),
    Constant(f64),
    /// The result of an earlier instruction.
    Saved(usize),
}

struct Instruction {
    op: Op,
    a: Source,
    b: Source,
    /// An instruction after the next needs its result.
    saves: bool,
}

pub struct Interpreter {
    instructions: Vec<Instruction>,
    result: Source,
    saved: Vec<[Lanes; TILE]>,
}

impl Interpreter {
    pub fn new(program: &Program) -> Self {
        let first_step = INPUTS + program.constants.len();
        let source = |slot: u16, steps_done: usize| match usize::from(slot) {
            slot if slot < INPUTS => Source::Input(slot),
            slot if slot < first_step => Source::Constant(program.constants[slot - INPUTS]),
            slot if slot + 1 == first_step + steps_done => Source::Last,
            slot => Source::Saved(slot - first_step),
        };
        let mut instructions: Vec<Instruction> = Vec::with_capacity(program.steps.len());
        for step in &program.steps {
            let [a, b] = [step.a, step.b].map(|slot| source(slot, instructions.len()));
            for operand in [a, b] {
                if let Source::Saved(earlier) = operand {
                    instructions[earlier].saves = true;
                }
            }
            instructions.push(Instruction { op: step.op, a, b, saves: false });
        }
        Self {
            result: source(program.result, instructions.len()),
            saved: vec![Default::default(); instructions.len()],
            instructions,
        }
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
        let mut last = [f64x8::splat(simd, 0.0); TILE];
        for (number, instruction) in self.instructions.iter().enumerate() {
            let a = instruction.a.load(simd, last, tile, &self.saved);
            let b = instruction.b.load(simd, last, tile, &self.saved);
            last = apply(simd, instruction.op, a, b);
            if instruction.saves {
                for (saved, value) in self.saved[number].iter_mut().zip(last) {
                    saved.store(value);
                }
            }
        }
        self.result.load(simd, last, tile, &self.saved)
    }
}

/// `array::from_fn` for a tile. A macro, because a closure might not be inlined.
macro_rules! per_block {
    ($simd:ident, |$i:ident| $value:expr) => {{
        let mut values = [f64x8::splat($simd, 0.0); TILE];
        for ($i, value) in values.iter_mut().enumerate() {
            *value = $value;
        }
        values
    }};
}

impl Source {
    #[inline(always)]
    fn load<S: Simd, const N: usize>(
        &self,
        simd: S,
        last: Values<S>,
        tile: [&[Lanes; N]; TILE],
        saved: &[[Lanes; TILE]],
    ) -> Values<S> {
        match *self {
            Self::Last => last,
            Self::Input(input) => per_block!(simd, |i| tile[i][input].load(simd)),
            Self::Constant(constant) => [f64x8::splat(simd, constant); TILE],
            Self::Saved(number) => per_block!(simd, |i| saved[number][i].load(simd)),
        }
    }
}

/// [`Op::apply`] on a tile.
#[inline(always)]
fn apply<S: Simd>(simd: S, op: Op, a: Values<S>, b: Values<S>) -> Values<S> {
    let one = f64x8::splat(simd, 1.0);
    match op {
        Op::Add => per_block!(simd, |i| a[i] + b[i]),
        Op::Sub => per_block!(simd, |i| a[i] - b[i]),
        Op::Mul => per_block!(simd, |i| a[i] * b[i]),
        Op::Div => per_block!(simd, |i| a[i] / b[i]),
        Op::GuardedDiv => per_block!(simd, |i| b[i].simd_eq(0.0).select(one, a[i] / b[i])),
        Op::Min => per_block!(simd, |i| a[i].simd_lt(b[i]).select(a[i], b[i])),
        Op::Max => per_block!(simd, |i| a[i].simd_gt(b[i]).select(a[i], b[i])),
        Op::Sqrt => per_block!(simd, |i| a[i].abs().sqrt()),
    }
}
