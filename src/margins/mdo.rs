//! Margin distribution optimisation: gradient descent on the unit sphere.
//!
//! A row with margin `ν` costs `exp(-(ν/ν̄)²)` if it is right and `exp(-ν/ν̄)` if it is wrong,
//! where `ν̄` is the starting plane's mean absolute margin. A slightly wrong row costs little more
//! than a barely right one, so MDO can lower its loss and yet make more errors than the SVM.

use libm::{exp, log};
use serde::Serialize;

use super::hyperplane::{Hyperplane, add_scaled, dot, signed_scales};
use crate::table::Matrix;
use crate::{Error, Halt, Result};

const MOST_STEPS: usize = 500;
/// A turn of less than this, in units of `ν̄`, changes nothing that matters.
const SMALLEST_TURN: f64 = 1e-6;

/// The result of margin distribution optimization.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mdo {
    /// Where it ended.
    #[serde(flatten)]
    pub plane: Hyperplane,
    /// `ν̄`.
    pub margin_scale: f64,
    /// Logarithms, because one very wrong row can overflow the loss itself.
    pub ln_loss_before: f64,
    /// The same at the end.
    pub ln_loss_after: f64,
    /// The steps that it took.
    pub steps: usize,
}

impl Mdo {
    /// Descends from `start` on all the rows, for at most 500 steps. Each step lowers the loss.
    pub fn train(
        start: &Hyperplane,
        rows: &Matrix,
        positive: &[bool],
        halt: &Halt,
    ) -> Result<Self> {
        assert!(rows.rows() > 0, "MDO needs a row");
        let scales = signed_scales(rows, positive);
        let total: f64 = start.scaled_heights(rows, &scales).iter().map(|v| v.abs()).sum();
        let margin_scale = (total / rows.rows() as f64).max(f64::EPSILON);
        let loss = Loss { rows, scales, margin_scale };

        let mut here = loss.at(start.clone());
        let ln_loss_before = here.ln_loss;
        let mut turn = margin_scale / 4.0;
        let mut steps = 0;
        while steps < MOST_STEPS {
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let Some(lower) = loss.step(&here, &mut turn) else { break };
            here = lower;
            steps += 1;
        }
        let Point { plane, ln_loss: ln_loss_after, .. } = here;
        Ok(Self { plane, margin_scale, ln_loss_before, ln_loss_after, steps })
    }
}

struct Loss<'a> {
    rows: &'a Matrix,
    scales: Vec<f64>,
    margin_scale: f64,
}

struct Point {
    plane: Hyperplane,
    ln_loss: f64,
    /// How fast the loss falls as each row's margin grows, up to a common factor.
    pulls: Vec<f64>,
}

impl Loss<'_> {
    fn at(&self, plane: Hyperplane) -> Point {
        let exponent_and_slope = |margin: f64| match margin / self.margin_scale {
            right if right > 0.0 => (-right * right, 2.0 * right),
            wrong => (-wrong, 1.0),
        };
        let mut pulls = plane.scaled_heights(self.rows, &self.scales);
        // The smallest margin costs most. Dividing every cost by that one keeps them finite.
        let (highest, _) = exponent_and_slope(pulls.iter().copied().fold(1.0, f64::min));
        let mut sum = 0.0;
        for pull in &mut pulls {
            let (exponent, slope) = exponent_and_slope(*pull);
            let cost = exp(exponent - highest);
            sum += cost;
            *pull = cost * slope;
        }
        Point { plane, ln_loss: highest + log(sum), pulls }
    }

    /// Halves `turn` until turning downhill by it lowers the loss, and lets it grow for next time.
    fn step(&self, here: &Point, turn: &mut f64) -> Option<Point> {
        let downhill = self.downhill(here)?;
        while *turn > SMALLEST_TURN * self.margin_scale {
            let mut direction = here.plane.normal().to_vec();
            add_scaled(&mut direction, *turn, downhill.normal());
            let there = self.at(Hyperplane::new(direction)?);
            if there.ln_loss < here.ln_loss {
                *turn = (*turn * 1.25).min(self.margin_scale);
                return Some(there);
            }
            *turn /= 2.0;
        }
        None
    }

    /// The steepest descent along the sphere, at unit length. `None` where the loss is level.
    fn downhill(&self, here: &Point) -> Option<Hyperplane> {
        let normal = here.plane.normal();
        let mut direction = vec![0.0; normal.len()];
        for ((row, scale), pull) in self.rows.iter().zip(&self.scales).zip(&here.pulls) {
            add_scaled(&mut direction, pull * scale, row);
            direction[row.len()] += pull * scale;
        }
        let outward = dot(&direction, normal);
        add_scaled(&mut direction, -outward, normal);
        Hyperplane::new(direction)
    }
}
