//! Exact searches for the nearest centroids.

use std::cell::RefCell;

use fearless_simd::{Level, f32x16, prelude::*};

use serde::{Deserialize, Serialize, Serializer};

use super::kernel::bounds::{Bounds, Distance, Line, Room, WIDTH};
use crate::simd::dispatch;
use crate::table::Matrix;

/// Points whose bounds are computed before any is used.
const POINTS_AT_ONCE: usize = 256;

thread_local!(static ROOM: RefCell<Room> = RefCell::default());

/// A centroid near a point.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbour {
    /// The centroid's number.
    pub index: u32,
    /// Its [`squared_distance`] from the point.
    pub distance: f64,
}

/// The sum of squared differences, from the first coordinate to the last.
#[inline(always)]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
}

/// Numbered centroids, laid out for finding those nearest to a point.
///
/// The answers are those of ranking every [`squared_distance`]: a tie goes to the lowest number,
/// and NaN ranks last. Methods for many points take them row after row, as [`Matrix::values`] gives
/// them, and use one thread.
///
/// ```
/// use ccf_search::art::Centroids;
///
/// let mut centroids = Centroids::empty(2);
/// centroids.push(&[0.0, 0.0]);
/// centroids.push(&[3.0, 4.0]);
/// assert_eq!(centroids.nearest(&[3.0, 2.0]).distance, 4.0);
/// assert_eq!(centroids.labels(&[1.0, 1.0, 5.0, 5.0]), [0, 1]);
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>")]
pub struct Centroids {
    width: usize,
    values: Vec<f64>,
    bounds: Bounds,
    level: Level,
}

impl Centroids {
    /// One centroid for each row.
    pub fn new(rows: &Matrix) -> Self {
        let mut centroids = Self::empty(rows.width());
        rows.iter().for_each(|row| centroids.push(row));
        centroids
    }

    /// None yet, for points of `width` coordinates.
    pub fn empty(width: usize) -> Self {
        assert!(width > 0, "a centroid needs a coordinate");
        let bounds = Bounds::new(Distance::default(), width);
        Self { width, values: Vec::new(), bounds, level: Level::new() }
    }

    /// Uses one of [`simd_levels`](super::simd_levels) in place of the best.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The number of centroids.
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of coordinates.
    pub fn width(&self) -> usize {
        self.width
    }

    /// A centroid's coordinates.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &[f64] {
        &self.values[index * self.width..][..self.width]
    }

    /// Moves a centroid.
    pub fn set(&mut self, index: usize, centroid: &[f64]) {
        self.values[index * self.width..][..self.width].copy_from_slice(centroid);
        self.bounds.set(index, centroid, Some(Line::IDENTITY));
    }

    /// Moves a centroid in place: `step` gets each coordinate, and that of `other`.
    pub(crate) fn update(&mut self, index: usize, other: &[f64], step: impl Fn(f64, f64) -> f64) {
        let centroid = &mut self.values[index * self.width..][..self.width];
        centroid.iter_mut().zip(other).for_each(|(own, &x)| *own = step(*own, x));
        self.bounds.set(index, centroid, Some(Line::IDENTITY));
    }

    /// Adds a centroid, with the next number.
    pub fn push(&mut self, centroid: &[f64]) {
        let index = self.len();
        self.values.resize(self.values.len() + self.width, 0.0);
        self.set(index, centroid);
    }

    /// Removes a centroid. The last one takes its number.
    pub fn swap_remove(&mut self, index: usize) {
        let last = self.values.len() - self.width;
        self.bounds.set(index, &self.values[last..], Some(Line::IDENTITY));
        self.bounds.pop();
        self.values.copy_within(last.., index * self.width);
        self.values.truncate(last);
    }

    /// The centroid nearest to a point. There must be one.
    pub fn nearest(&self, point: &[f64]) -> Neighbour {
        self.k_nearest(point, &mut [Neighbour::default()])[0]
    }

    /// Fills `nearest` with the nearest centroids in order, as far as there are any, and returns
    /// that part. It is fastest for up to 16.
    pub fn k_nearest<'a>(&self, point: &[f64], nearest: &'a mut [Neighbour]) -> &'a [Neighbour] {
        assert_eq!(point.len(), self.width, "a point has the centroids' width");
        let k = nearest.len().min(self.len());
        if k > 0 {
            ROOM.with_borrow_mut(
                |room| dispatch!(self.level, simd => self.rank(simd, point, room, &mut nearest[..k])),
            );
        }
        &nearest[..k]
    }

    /// The number of the centroid nearest to each point. There must be one.
    pub fn labels(&self, points: &[f64]) -> Vec<u32> {
        assert!(!self.is_empty(), "a label needs a centroid");
        let mut labels = Vec::with_capacity(points.len() / self.width);
        let mut leaders = Vec::with_capacity(POINTS_AT_ONCE);
        for points in points.chunks(POINTS_AT_ONCE * self.width) {
            leaders.clear();
            self.bounds.leaders(self.level, points, &mut leaders);
            labels.extend(leaders.iter().zip(points.chunks(self.width)).map(|pair| match pair {
                (leader, _) if leader.is_alone => leader.index as u32,
                (_, point) => self.nearest(point).index,
            }));
        }
        labels
    }

    /// The centroid nearest to each point. There must be one.
    pub fn nearest_each(&self, points: &[f64]) -> Vec<Neighbour> {
        let mut nearest = Vec::with_capacity(points.len() / self.width);
        for points in points.chunks(POINTS_AT_ONCE * self.width) {
            let labelled = self.labels(points).into_iter().zip(points.chunks(self.width));
            nearest.extend(labelled.map(|(index, point)| self.measure(index as usize, point)));
        }
        nearest
    }

    /// The `k` nearest centroids in order, or all if there are fewer, for each point in turn.
    pub fn k_nearest_each(&self, points: &[f64], k: usize) -> Vec<Neighbour> {
        let k = k.min(self.len());
        let mut nearest = vec![Neighbour::default(); points.len() / self.width * k];
        for (point, nearest) in points.chunks(self.width).zip(nearest.chunks_mut(k.max(1))) {
            self.k_nearest(point, nearest);
        }
        nearest
    }

    #[inline(always)]
    fn measure(&self, index: usize, point: &[f64]) -> Neighbour {
        Neighbour { index: index as u32, distance: squared_distance(point, self.get(index)) }
    }

    /// Measures the centroids that the bounds cannot rule out, and fills all of `nearest`.
    #[inline(always)]
    fn rank<S: Simd>(&self, simd: S, point: &[f64], room: &mut Room, nearest: &mut [Neighbour]) {
        let mut ranking = Ranking { nearest, filled: 0 };
        let Some(noise) = self.bounds.lows(simd, point, room) else {
            return (0..self.len()).for_each(|index| ranking.offer(self.measure(index, point)));
        };
        // Each lane's lowest is another centroid, so the kth of them is no nearer than the kth of all.
        let none = f32x16::splat(simd, f32::INFINITY);
        let mut lowest = none;
        for lows in &room.lows {
            let lows = f32x16::load_array_ref(simd, lows);
            lowest = lowest.min(lows.simd_gt(f32::NEG_INFINITY).select(lows, none));
        }
        if ranking.nearest.len() > 1 {
            let mut ranks = f32x16::splat(simd, 0.0);
            for &other in lowest.as_array() {
                ranks = lowest.simd_ge(other).select(ranks + 1.0, ranks);
            }
            lowest = ranks.simd_ge(ranking.nearest.len() as f32).select(lowest, none);
        }
        let kth = lowest.reduce_min();
        let bar = self.bounds.high_distance(kth, noise).min(f32::MAX);
        for (number, blocks) in room.lows.chunks(64 / WIDTH).enumerate() {
            let mut near = 0;
            for (block, lows) in blocks.iter().enumerate() {
                let lanes = f32x16::load_array_ref(simd, lows).simd_le(bar).to_bitmask();
                near |= lanes << (block * WIDTH);
            }
            while near != 0 {
                ranking.offer(self.measure(64 * number + near.trailing_zeros() as usize, point));
                near &= near - 1;
            }
        }
    }
}

impl PartialEq for Centroids {
    fn eq(&self, other: &Self) -> bool {
        (self.width, &self.values) == (other.width, &other.values)
    }
}

impl Serialize for Centroids {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.values.chunks(self.width))
    }
}

impl TryFrom<Vec<Vec<f64>>> for Centroids {
    type Error = &'static str;

    fn try_from(points: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let width = points.first().map_or(0, Vec::len);
        if width == 0 || points.iter().any(|point| point.len() != width) {
            return Err("prototypes are not points of one length");
        }
        Ok(Self::new(&Matrix::from_values(width, points.concat())))
    }
}

/// The nearest of the centroids offered so far, which come in the order of their numbers.
struct Ranking<'a> {
    nearest: &'a mut [Neighbour],
    filled: usize,
}

impl Ranking<'_> {
    #[inline(always)]
    fn offer(&mut self, new: Neighbour) {
        // Distances are not negative, so their bits are in order, with NaN last.
        let key = |n: Neighbour| if n.distance.is_nan() { u64::MAX } else { n.distance.to_bits() };
        let mut place = self.filled;
        while place > 0 && key(new) < key(self.nearest[place - 1]) {
            if place < self.nearest.len() {
                self.nearest[place] = self.nearest[place - 1];
            }
            place -= 1;
        }
        if place < self.nearest.len() {
            self.nearest[place] = new;
        }
        self.filled = (self.filled + 1).min(self.nearest.len());
    }
}
