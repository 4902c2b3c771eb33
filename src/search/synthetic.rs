//! Made-up rows, which stand in for what a winner will meet later. Distances are in units of a
//! row's usual distance from its class's mean.

use std::f64::consts::SQRT_2;
use std::iter::repeat_n;

use rand::seq::IndexedRandom;

use crate::evaluate::Sample;
use crate::random::Rng;
use crate::stats::sizes;
use crate::table::snap;

const OUTLIERS: usize = 24;
/// How far the nearest and the farthest of them are moved.
const OUTLIER_REACH: (f64, f64) = (1.2, 3.0);
/// The least that a copy in a long stream is moved.
const NEAREST_COPY: f64 = 0.4;

/// Rows of no known class, up to `margin` outside the known range.
pub fn outliers(known: &Sample, margin: f64, rng: &mut Rng) -> Sample {
    let reach = |number| {
        let nearness = number as f64 / (OUTLIERS - 1) as f64;
        OUTLIER_REACH.1 * libm::pow(OUTLIER_REACH.0 / OUTLIER_REACH.1, nearness)
    };
    moved(known, (0..OUTLIERS).map(reach).collect(), margin, rng)
}

/// The known rows, and enough inexact copies of them to make `rows` in all. Most copies stay
/// close, and a few stray far, as in any long stream.
pub fn lengthened(known: Sample, rows: usize, rng: &mut Rng) -> Sample {
    let copies = rows.saturating_sub(known.count());
    if copies == 0 {
        return known;
    }
    let reach = |rank| NEAREST_COPY * (copies as f64 / rank as f64).sqrt().sqrt();
    let reaches = repeat_n(0.0, known.count()).chain((1..=copies).map(reach)).collect();
    moved(&known, reaches, 0.0, rng)
}

/// The known rows in turn, one for each reach. They move the way that two rows of one class
/// differ, so no correlation gives them away.
fn moved(known: &Sample, reaches: Vec<f64>, margin: f64, rng: &mut Rng) -> Sample {
    let mut members = vec![Vec::new(); sizes(&known.classes).len()];
    (known.scaled.iter().zip(&known.classes))
        .for_each(|(row, &class)| members[class as usize].push(row));
    let origins: Vec<usize> = (0..known.count()).cycle().take(reaches.len()).collect();
    let mut sample = known.select(&origins);
    let rows = sample.scaled.values_mut().chunks_exact_mut(known.features());
    for ((row, &class), reach) in rows.zip(&sample.classes).zip(reaches) {
        let pair: Vec<&[f64]> = members[class as usize].sample(rng, 2).copied().collect();
        let &[from, to] = &pair[..] else { continue };
        for ((value, from), to) in row.iter_mut().zip(from).zip(to) {
            *value = snap((*value + reach / SQRT_2 * (to - from)).clamp(-margin, 1.0 + margin));
        }
    }
    sample
}
