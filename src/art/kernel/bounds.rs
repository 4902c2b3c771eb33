//! Bounds every centroid's cost in single precision, so that few are measured exactly.
//!
//! A centroid's *cost* for a point is a [`Line`] in their distance, and the lowest cost wins. Each
//! rounding error is allowed for, so an exact cost always lies within its bounds. A caller that
//! acts only on bounds that do not overlap thus gets the answers of exact arithmetic.
//!
//! With `u = 2^-24`, rounding both ends moves a difference by at most `u (2 |x| + distance)`, and a
//! sum of `d` terms adds a relative `(d + 3) u`. So a distance is off by at most a share of itself,
//! the `tolerance`, plus a share of the point's own norm, its `noise`.

use bytemuck::Zeroable;
use fearless_simd::{Level, f32x16, prelude::*};

use crate::simd::dispatch;

/// Centroids to a block.
pub const WIDTH: usize = 16;

/// Blocks, or centroids, whose sums advance together to hide the latency of an addition.
const TILE: usize = 4;

/// Coordinates and lines up to this size cannot overflow. Larger ones are left unbounded.
const LARGEST: f64 = 1e9;

/// Lanes number centroids in single precision. Later ones are left unbounded.
const MOST_CENTROIDS: usize = 1 << 24;

/// More than all that underflow can lose.
const TINY: f32 = 1e-25;

const NUMBERS: [f32; WIDTH] =
    [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];

/// What a cost is linear in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Distance {
    /// The sum of absolute differences, in place of squared ones.
    pub absolute: bool,
    /// The square root of that sum.
    pub root: bool,
}

/// A cost of `intercept + slope * distance`.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
    /// The sum of the magnitudes that make up the intercept, which its error is relative to.
    pub magnitude: f64,
}

impl Line {
    pub const IDENTITY: Self = Self { slope: 1.0, intercept: 0.0, magnitude: 0.0 };
}

/// The centroid with the lowest lower bound. Comparisons with its bounds fail if there are none.
#[derive(Clone, Copy)]
pub struct Leader {
    pub index: usize,
    /// No cost is lower than this.
    pub low: f32,
    /// The leader's cost is no higher than this.
    pub high: f32,
    /// Every other cost is higher than `high`.
    pub is_alone: bool,
}

#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(C, align(64))]
struct Singles([f32; WIDTH]);

impl Singles {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// A block's lines, lowered by their errors. An unused lane has an intercept of ∞.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Lines {
    slope: Singles,
    intercept: Singles,
    /// What the upper bound adds for the intercept's error.
    slack: Singles,
}

/// Centroids in single precision, transposed into blocks.
#[derive(Clone, Debug)]
pub struct Bounds {
    distance: Distance,
    dimensions: usize,
    len: usize,
    tolerance: f32,
    lines: Vec<Lines>,
    /// For each block, one vector per coordinate.
    coordinates: Vec<Singles>,
}

impl Bounds {
    pub fn new(distance: Distance, dimensions: usize) -> Self {
        let tolerance = (dimensions + 64) as f32 * f32::EPSILON;
        Self { distance, dimensions, len: 0, tolerance, lines: Vec::new(), coordinates: Vec::new() }
    }

    /// Takes over a centroid that is known, or is the next. Without a line it has no bounds.
    #[inline(always)]
    pub fn set(&mut self, index: usize, centroid: &[f64], line: Option<Line>) {
        let (block, lane) = (index / WIDTH, index % WIDTH);
        if index == self.len {
            self.grow();
        }
        let is_small = centroid.iter().fold(true, |all, c| all & (c.abs() < LARGEST));
        // The tolerance is a first-order bound.
        let is_in_range = is_small && index < MOST_CENTROIDS && self.tolerance < 0.01;
        let line = line.filter(|line| {
            is_in_range
                && (1.0 / LARGEST..LARGEST).contains(&line.slope)
                && line.magnitude < LARGEST
        });
        let column = &mut self.coordinates[block * self.dimensions..][..self.dimensions];
        let lines = &mut self.lines[block];
        (lines.slope.0[lane], lines.intercept.0[lane], lines.slack.0[lane]) = match line {
            Some(Line { slope, intercept, magnitude }) => {
                column.iter_mut().zip(centroid).for_each(|(lanes, &c)| lanes.0[lane] = c as f32);
                let error = magnitude as f32 * 4.0 * f32::EPSILON + TINY;
                (slope as f32 * (1.0 - 2.0 * self.tolerance), intercept as f32 - error, 4.0 * error)
            }
            None => (0.0, f32::NEG_INFINITY, f32::NAN),
        };
    }

    #[cold]
    fn grow(&mut self) {
        if self.len == self.lines.len() * WIDTH {
            self.lines
                .push(Lines { intercept: Singles([f32::INFINITY; WIDTH]), ..Lines::zeroed() });
            self.coordinates.resize(self.lines.len() * self.dimensions, Singles::zeroed());
        }
        self.len += 1;
    }

    /// Removes the last centroid.
    pub fn pop(&mut self) {
        self.len -= 1;
        self.lines[self.len / WIDTH].intercept.0[self.len % WIDTH] = f32::INFINITY;
        self.lines.truncate(self.len.div_ceil(WIDTH));
        self.coordinates.truncate(self.lines.len() * self.dimensions);
    }

    /// The noise of a point whose coordinates are no larger than `largest`, or NaN if that is too large.
    #[inline(always)]
    fn noise(&self, largest: f32) -> f32 {
        let share = if self.distance.absolute { 4.0 } else { largest / 8.0 };
        let noise = largest * share * (self.dimensions as f32 * f32::EPSILON) + TINY;
        if largest < LARGEST as f32 { noise } else { f32::NAN }
    }

    /// The upper bound that goes with a centroid's lower one.
    #[inline(always)]
    fn high(&self, index: usize, low: f32, noise: f32) -> f32 {
        let (Lines { slope, intercept, slack }, lane) = (&self.lines[index / WIDTH], index % WIDTH);
        low + (self.spread(low - intercept.0[lane], slope.0[lane], noise) + slack.0[lane])
    }

    /// The same for any bounded centroid whose line is [`Line::IDENTITY`].
    #[inline(always)]
    pub fn high_distance(&self, low: f32, noise: f32) -> f32 {
        low + self.spread(low, 1.0, noise + 4.0 * TINY)
    }

    /// How far the exact `slope * distance` can be above its lower bound.
    #[inline(always)]
    fn spread(&self, low: f32, slope: f32, noise: f32) -> f32 {
        let noise = if self.distance.root { (2.0 * noise).sqrt() } else { 2.0 * noise };
        6.0 * self.tolerance * low.abs() + 2.0 * slope * noise
    }

    /// Puts every lower bound for a point into `room`, and returns the point's noise. A point that
    /// is too large has none.
    #[inline(always)]
    pub fn lows<S: Simd>(&self, simd: S, point: &[f64], room: &mut Room) -> Option<f32> {
        room.point.resize(self.dimensions, 0.0);
        room.lows.resize(self.lines.len(), [0.0; WIDTH]);
        let mut largest = 0;
        for (rounded, &x) in room.point.iter_mut().zip(point) {
            *rounded = x as f32;
            // As integers, NaN is the largest and the loop vectorises.
            largest = largest.max(rounded.abs().to_bits());
        }
        let noise = self.noise(f32::from_bits(largest));
        if noise.is_nan() {
            return None;
        }
        let (tiles, rest) = room.lows.as_chunks_mut::<TILE>();
        let mut block = 0;
        for tile in tiles {
            self.tile_lows::<S, TILE, 2>(simd, &room.point, noise, block, tile);
            block += TILE;
        }
        for one in rest {
            self.tile_lows::<S, 1, 4>(simd, &room.point, noise, block, std::array::from_mut(one));
            block += 1;
        }
        Some(noise)
    }

    /// The lower bounds of `N` blocks. Each sum has `CHAINS` parts, which advance together.
    #[inline(always)]
    fn tile_lows<S: Simd, const N: usize, const CHAINS: usize>(
        &self,
        simd: S,
        point: &[f32],
        noise: f32,
        first: usize,
        lows: &mut [[f32; WIDTH]; N],
    ) {
        let (groups, rest) = point.as_chunks::<CHAINS>();
        let mut columns = [(&[][..], &[][..]); N];
        for (i, column) in columns.iter_mut().enumerate() {
            let whole = &self.coordinates[(first + i) * point.len()..][..point.len()];
            *column = whole.as_chunks::<CHAINS>();
        }
        let mut sums = [[f32x16::splat(simd, 0.0); CHAINS]; N];
        for_distance!(self.distance, |absolute| {
            for (i, xs) in groups.iter().enumerate() {
                for (sums, (groups, _)) in sums.iter_mut().zip(columns) {
                    for ((sum, c), &x) in sums.iter_mut().zip(&groups[i]).zip(xs) {
                        *sum = add_term(absolute, *sum, f32x16::splat(simd, x) - c.load(simd));
                    }
                }
            }
            for (i, &x) in rest.iter().enumerate() {
                for (sums, (_, rest)) in sums.iter_mut().zip(columns) {
                    sums[0] =
                        add_term(absolute, sums[0], f32x16::splat(simd, x) - rest[i].load(simd));
                }
            }
        });
        for ((low, sums), lines) in lows.iter_mut().zip(sums).zip(&self.lines[first..][..N]) {
            let mut sum = f32x16::splat(simd, -noise);
            for part in sums {
                sum += part;
            }
            self.cost(sum, lines.slope.load(simd), lines.intercept.load(simd)).store_array(low);
        }
    }

    #[inline(always)]
    fn cost<S: Simd, V: SimdFloat<S, Element = f32>>(&self, sum: V, slope: V, intercept: V) -> V {
        let distance = if self.distance.root { sum.max(0.0).sqrt() } else { sum };
        distance.mul_add(slope, intercept)
    }

    /// The leader for one point, with a centroid in each lane.
    #[inline(always)]
    pub fn leader<S: Simd>(&self, simd: S, point: &[f64], room: &mut Room) -> Option<Leader> {
        let noise = self.lows(simd, point, room)?;
        let mut podium = Podium::<f32x16<S>>::new(simd);
        let mut indices = f32x16::load_array(simd, NUMBERS);
        for lows in &room.lows {
            podium.enter(f32x16::load_array_ref(simd, lows), indices);
            indices += WIDTH as f32;
        }
        let low = podium.first.reduce_min();
        let lane = podium.first.simd_eq(low).to_bitmask().trailing_zeros() as usize % WIDTH;
        let index = podium.index[lane] as u32 as usize;
        let high = self.high(index, low, noise);
        let beaten = podium.first.simd_gt(high).to_bitmask().count_ones() as usize;
        let is_alone = (beaten == WIDTH - 1) & (podium.second[lane] > high);
        Some(Leader { index, low, high, is_alone })
    }

    /// Appends the leader for each of some points, with a point in each lane.
    pub fn leaders(&self, level: Level, points: &[f64], leaders: &mut Vec<Leader>) {
        dispatch!(level, simd => self.lead(simd, points, leaders));
    }

    #[inline(always)]
    fn lead<S: Simd>(&self, simd: S, points: &[f64], leaders: &mut Vec<Leader>) {
        let lanes = S::f32s::LEN;
        let mut rounded = vec![[Singles::zeroed(); 2]; self.dimensions];
        for points in points.chunks(2 * lanes * self.dimensions) {
            for (half, points) in points.chunks(lanes * self.dimensions).enumerate() {
                for (lane, point) in points.chunks_exact(self.dimensions).enumerate() {
                    for (rounded, &x) in rounded.iter_mut().zip(point) {
                        rounded[half % 2].0[lane % WIDTH] = x as f32;
                    }
                }
            }
            let mut starts = [S::f32s::splat(simd, 0.0); 2];
            for half in 0..2 {
                let mut largest = S::u32s::splat(simd, 0);
                for x in &rounded {
                    largest =
                        largest.max(S::f32s::from_slice(simd, &x[half].0[..lanes]).abs().to_bits());
                }
                for lane in 0..lanes {
                    starts[half][lane] = -self.noise(f32::from_bits(largest[lane]));
                }
            }
            let podiums = for_distance!(self.distance, |absolute| self
                .podiums(simd, absolute, &rounded, starts));
            let mut left = points.len() / self.dimensions;
            for (podium, starts) in podiums.iter().zip(starts) {
                let count = left.min(lanes);
                leaders.extend((0..count).map(|lane| {
                    let (index, low, noise) =
                        (podium.index[lane], podium.first[lane], -starts[lane]);
                    let index = index as u32 as usize;
                    let high = self.high(index, low, noise);
                    let low = if noise.is_nan() { noise } else { low };
                    Leader { index, low, high, is_alone: podium.second[lane] > high }
                }));
                left -= count;
            }
        }
    }

    /// Ranks all centroids for two vectors of points. They have the processor's own width, so that
    /// a tile of sums fits its registers.
    #[inline(always)]
    fn podiums<S: Simd>(
        &self,
        simd: S,
        absolute: bool,
        points: &[[Singles; 2]],
        starts: [S::f32s; 2],
    ) -> [Podium<S::f32s>; 2] {
        let mut podiums = [Podium::new(simd); 2];
        let mut index = S::f32s::splat(simd, 0.0);
        for tile in 0..self.len.div_ceil(TILE) {
            let (block, first) = (tile * TILE / WIDTH, tile * TILE % WIDTH);
            let mut sums = [starts; TILE];
            for (x, centroids) in points.iter().zip(&self.coordinates[block * points.len()..]) {
                let x0 = S::f32s::from_slice(simd, &x[0].0[..S::f32s::LEN]);
                let x1 = S::f32s::from_slice(simd, &x[1].0[..S::f32s::LEN]);
                for (sums, &c) in sums.iter_mut().zip(&centroids.0[first..][..TILE]) {
                    *sums =
                        [add_term(absolute, sums[0], x0 - c), add_term(absolute, sums[1], x1 - c)];
                }
            }
            let lines = &self.lines[block];
            for (i, sums) in sums.into_iter().enumerate() {
                let slope = S::f32s::splat(simd, lines.slope.0[first + i]);
                let intercept = S::f32s::splat(simd, lines.intercept.0[first + i]);
                podiums[0].enter(self.cost(sums[0], slope, intercept), index);
                podiums[1].enter(self.cost(sums[1], slope, intercept), index);
                index += 1.0;
            }
        }
        podiums
    }
}

/// Working memory for one point's bounds.
#[derive(Clone, Debug, Default)]
pub struct Room {
    point: Vec<f32>,
    pub lows: Vec<[f32; WIDTH]>,
}

/// Compiles a loop once for each kind of term, so that it does not branch.
macro_rules! for_distance {
    ($distance:expr, |$absolute:ident| $work:expr) => {
        if $distance.absolute {
            let $absolute = true;
            $work
        } else {
            let $absolute = false;
            $work
        }
    };
}
use for_distance;

#[inline(always)]
fn add_term<S: Simd, V: SimdFloat<S, Element = f32>>(absolute: bool, sum: V, difference: V) -> V {
    if absolute { sum + difference.abs() } else { difference.mul_add(difference, sum) }
}

/// The two lowest values that each lane has seen, and the index of the lowest.
#[derive(Clone, Copy)]
struct Podium<V> {
    first: V,
    second: V,
    index: V,
}

impl<V> Podium<V> {
    #[inline(always)]
    fn new<S: Simd>(simd: S) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        let none = V::splat(simd, f32::INFINITY);
        Self { first: none, second: none, index: V::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn enter<S: Simd>(&mut self, value: V, index: V)
    where
        V: SimdFloat<S, Element = f32>,
    {
        self.index = value.simd_lt(self.first).select(index, self.index);
        self.second = self.second.min(self.first.max(value));
        self.first = self.first.min(value);
    }
}
