//! Dithered rows. Copies and rounding pile rows up on single points, and each pile
//! would look like a cluster of its own.

use rustc_hash::FxHashMap;

use crate::art::Rows;
use crate::table::Matrix;

/// A coordinate is rounded if the least step between its values comes this often.
const STEPS: usize = 3;
/// Steps that differ by less than this share are the same.
const STEP_TOLERANCE: f64 = 0.01;
/// The rows that steps are looked for in.
const LOOKED_AT: usize = 2000;

pub(super) struct Dithered {
    scaled: Matrix,
    points: Matrix,
}

impl Dithered {
    /// Thins the copies out, and spreads each rounded coordinate over its step. `None` if fewer than
    /// `least_rows` would be left.
    pub fn of(rows: Rows, least_rows: usize) -> Option<Self> {
        let kept = thinned(rows.points);
        if kept.len() < least_rows {
            return None;
        }
        let mut points = rows.points.select(&kept);
        let steps = Vec::from_iter((0..points.width()).map(|coordinate| step(&points, coordinate)));
        for (cell, (value, step)) in
            (1..).zip(points.values_mut().iter_mut().zip(steps.iter().cycle()))
        {
            *value += step * dither(cell);
        }
        Some(Self { scaled: rows.scaled.select(&kept), points })
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { points: &self.points, ..Rows::new(&self.scaled) }
    }
}

/// One in every `n` of a row's copies, where the median row has `n`. So a table in which every row
/// was copied loses the copies, and a row that is far more common than the rest stays so.
pub(super) fn thinned(points: &Matrix) -> Vec<usize> {
    let mut copies = FxHashMap::<&[u64], usize>::default();
    let earlier = Vec::from_iter(points.iter().map(|point| {
        let count = copies.entry(bytemuck::cast_slice(point)).or_default();
        std::mem::replace(count, *count + 1)
    }));
    let mut counts: Vec<usize> = copies.into_values().collect();
    counts.sort_unstable();
    (0..points.rows()).filter(|&row| earlier[row] % counts[counts.len() / 2] == 0).collect()
}

/// What a coordinate is rounded to, or 0.
fn step(points: &Matrix, coordinate: usize) -> f64 {
    let spread = points.iter().step_by(points.rows().div_ceil(LOOKED_AT));
    let mut values = Vec::from_iter(spread.map(|point| point[coordinate]));
    crate::sorting::sort_numbers(&mut values);
    values.dedup();
    let gaps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let least = gaps().fold(f64::INFINITY, f64::min);
    let is_rounded = gaps().filter(|&gap| gap < least * (1.0 + STEP_TOLERANCE)).count() >= STEPS;
    if is_rounded { least } else { 0.0 }
}

/// From -0.5 to 0.5, as if at random.
fn dither(cell: u64) -> f64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let mix = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(ODD);
    (mix(mix(cell.wrapping_mul(ODD))) >> 11) as f64 / (1u64 << 53) as f64 - 0.5
}
