//! Recognises activations of the form `a(n_j) + b(n_j) * distance`, however they are written.
//!
//! The kernel can bound those in single precision. The distance is `sqdist(x, c_j)`,
//! `absdist(x, c_j)`, or the square root of one.

use super::kernel::bounds::{Distance, Line};
use super::program::{INPUTS, Input, Op, Program};

/// Longer programs could gather more rounding error than a [`Line`] allows for.
const MOST_STEPS: usize = 1000;

/// A slope that cancels to less than this share of its parts has too few good bits.
const LEAST_SHARE: f64 = 1e-3;

impl Program {
    /// The distance that the activation is linear in, if it reads nothing else but `n_j`.
    pub fn linear_in(&self) -> Option<Distance> {
        if !self.reads_centroids()
            || self.reads(Input::Overlap)
            || self.reads(Input::Norm)
            || self.steps.len() > MOST_STEPS
        {
            return None;
        }
        // `None` for a value that no distance affects.
        let mut slots = vec![None; INPUTS + self.constants.len()];
        slots[Input::SquaredDistance as usize] = Some(Distance { absolute: false, root: false });
        slots[Input::AbsoluteDistance as usize] = Some(Distance { absolute: true, root: false });
        for step in &self.steps {
            slots.push(match (step.op, slots[step.a as usize], slots[step.b as usize]) {
                (_, None, None) => None,
                (Op::Add | Op::Sub, Some(a), Some(b)) if a == b => Some(a),
                (Op::Add | Op::Sub | Op::Mul, None, Some(distance))
                | (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::GuardedDiv, Some(distance), None) => {
                    Some(distance)
                }
                (Op::Sqrt, Some(distance), _) if usize::from(step.a) < INPUTS => {
                    Some(Distance { root: true, ..distance })
                }
                _ => return None,
            });
        }
        slots[self.result as usize]
    }
}

/// `[intercept, slope]` of a value, and the sums of the magnitudes that make up each.
#[derive(Clone, Copy, Debug)]
struct Term {
    parts: [f64; 2],
    magnitudes: [f64; 2],
}

impl Term {
    const DISTANCE: Self = Self { parts: [0.0, 1.0], magnitudes: [0.0, 1.0] };

    fn number(value: f64) -> Self {
        Self { parts: [value, 0.0], magnitudes: [value.abs(), 0.0] }
    }

    fn is_number(&self) -> bool {
        self.magnitudes[1] == 0.0
    }

    fn scaled(self, factor: f64) -> Self {
        let magnitudes = self.magnitudes.map(|magnitude| magnitude * factor.abs());
        Self { parts: self.parts.map(|part| part * factor), magnitudes }
    }

    fn plus(self, other: Self) -> Self {
        let sum = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        Self {
            parts: sum(self.parts, other.parts),
            magnitudes: sum(self.magnitudes, other.magnitudes),
        }
    }
}

/// The line of minus the activation for each `n_j`, of a program that is [`Program::linear_in`] a
/// distance.
#[derive(Clone, Debug)]
pub struct LineFinder {
    slots: Vec<Term>,
    /// The lines for the lowest counts, which every category passes through.
    known: Vec<Option<Line>>,
}

impl LineFinder {
    const MOST_KNOWN: usize = 4096;

    pub fn new(program: &Program) -> Self {
        let mut slots = vec![Term::DISTANCE; INPUTS];
        slots.extend(program.constants.iter().map(|&constant| Term::number(constant)));
        slots.resize(slots.len() + program.steps.len(), Term::DISTANCE);
        Self { slots, known: Vec::new() }
    }

    /// `None` where rounding could take the activation too far from any line.
    #[inline(always)]
    pub fn line(&mut self, program: &Program, wins: f64) -> Option<Line> {
        let wins = if program.reads(Input::Count) { wins } else { 1.0 };
        let place = (wins as usize).wrapping_sub(1);
        if let Some(&line) = self.known.get(place) {
            return line;
        }
        let line = self.derive(program, wins);
        if place == self.known.len() && place < Self::MOST_KNOWN {
            self.known.push(line);
        }
        line
    }

    fn derive(&mut self, program: &Program, wins: f64) -> Option<Line> {
        self.slots[Input::Count as usize] = Term::number(wins);
        for (step, slot) in program.steps.iter().zip(INPUTS + program.constants.len()..) {
            let (a, b) = (self.slots[step.a as usize], self.slots[step.b as usize]);
            if a.is_number() && b.is_number() {
                self.slots[slot] = Term::number(step.op.apply(a.parts[0], b.parts[0]));
                continue;
            }
            let term = match step.op {
                Op::Add => a.plus(b),
                Op::Sub => a.plus(b.scaled(-1.0)),
                Op::Mul if a.is_number() => b.scaled(a.parts[0]),
                Op::Mul => a.scaled(b.parts[0]),
                Op::Div | Op::GuardedDiv => a.scaled(1.0 / b.parts[0]),
                Op::Sqrt => Term::DISTANCE,
                Op::Min | Op::Max => return None,
            };
            // Within these, no step overflows, and what underflow loses stays negligible.
            if !(term.magnitudes[0] < 1e100 && (1e-100..1e100).contains(&term.magnitudes[1])) {
                return None;
            }
            self.slots[slot] = term;
        }
        let Term { parts: [intercept, slope], magnitudes } = self.slots[program.result as usize];
        let line = Line { slope: -slope, intercept: -intercept, magnitude: magnitudes[0] };
        (line.slope > LEAST_SHARE * magnitudes[1]).then_some(line)
    }
}
