//! Runs a compiled function over a batch.

use fearless_simd::{f64x8, prelude::*};

use super::batch::{ACTIVATION, Batch, Block, FIELDS, TILE};
use super::{LANES, Lanes};
use crate::art::program::{INPUTS, Op, Program};

/// Where a value lies: a field of the tile being run, or of one of the interpreter's own.
#[derive(Clone, Copy)]
struct Place {
    own_tile: Option<u16>,
    field: u8,
}

struct Instruction {
    op: Op,
    a: Place,
    b: Place,
    target: Place,
}

/// Its constants and intermediate results lie in tiles too, so inputs are read where they are.
pub struct Interpreter {
    instructions: Vec<Instruction>,
    tiles: Vec<[Block; TILE]>,
}

impl Interpreter {
    pub fn new(program: &Program) -> Self {
        let place = |slot: usize| match slot.checked_sub(INPUTS) {
            None => Place { own_tile: None, field: slot as u8 },
            Some(own) => {
                Place { own_tile: Some((own / FIELDS) as u16), field: (own % FIELDS) as u8 }
            }
        };
        let own_slots = program.constants.len() + program.steps.len();
        let mut tiles = vec![[Block::default(); TILE]; own_slots.div_ceil(FIELDS)];
        for (own, &constant) in program.constants.iter().enumerate() {
            for block in &mut tiles[own / FIELDS] {
                block.fields[own % FIELDS] = Lanes([constant; LANES]);
            }
        }
        let mut instructions: Vec<Instruction> = (INPUTS + program.constants.len()..)
            .zip(&program.steps)
            .map(|(target, step)| {
                let [a, b, target] = [step.a.into(), step.b.into(), target].map(place);
                Instruction { op: step.op, a, b, target }
            })
            .collect();
        // The last step gives the result. Without any, the result is copied as its own minimum.
        let result = place(program.result.into());
        let last = instructions.pop().unwrap_or(Instruction {
            op: Op::Min,
            a: result,
            b: result,
            target: result,
        });
        instructions.push(Instruction {
            target: Place { own_tile: None, field: ACTIVATION as u8 },
            ..last
        });
        Self { instructions, tiles }
    }

    /// Fills in every activation.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, batch: &mut Batch) {
        for tile in batch.tiles() {
            self.run_tile(simd, tile);
        }
    }

    #[inline(always)]
    pub fn run_tile<S: Simd>(&mut self, simd: S, tile: &mut [Block; TILE]) {
        for &Instruction { op, a, b, target } in &self.instructions {
            let (a, b) = (self.load(simd, a, tile), self.load(simd, b, tile));
            let out = match target.own_tile {
                Some(own) => &mut self.tiles[own as usize],
                None => &mut *tile,
            };
            apply(simd, op, a, b, out, target.field as usize);
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, place: Place, tile: &[Block; TILE]) -> [f64x8<S>; TILE] {
        let [a, b, c, d] = place.own_tile.map_or(tile, |own| &self.tiles[own as usize]);
        let field = place.field as usize;
        [
            a.fields[field].load(simd),
            b.fields[field].load(simd),
            c.fields[field].load(simd),
            d.fields[field].load(simd),
        ]
    }
}

/// [`Op::apply`] on a tile.
#[inline(always)]
fn apply<S: Simd>(
    simd: S,
    op: Op,
    a: [f64x8<S>; TILE],
    b: [f64x8<S>; TILE],
    out: &mut [Block; TILE],
    field: usize,
) {
    // A macro, because a closure might not be inlined.
    macro_rules! each {
        (|$x:ident, $y:pat_param| $result:expr) => {
            for i in 0..TILE {
                let ($x, $y) = (a[i], b[i]);
                out[i].fields[field].store($result);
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
