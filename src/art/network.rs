//! What training learns: the categories.

use std::iter::repeat_n;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kernel::{LANES, Lanes};
use crate::table::{SNAP, snap};
use crate::{Result, refuse};

/// One category, as stored in a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Category {
    /// `w`, of length `2d`. Feature `i` runs from `w[i]` to `1 - w[d + i]`.
    pub weights: Vec<f64>,
    /// `n_j`: the rows won, over all epochs; 0 if the function uses neither it nor `c_j`.
    pub wins: u64,
    /// `c_j`; empty if the function does not use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub centroid: Vec<f64>,
    /// The class of the row that created it; 0 in a clusterer.
    pub class: u32,
}

/// The categories that an [`Engine`](super::Engine) has trained.
///
/// A category's weights are kept as a box: `low = w[i]` and `high = 1 - w[d + i]`. In this form
/// `|A ∧ w| = d - Σ (max(x, high) - min(x, low))`, and rows need no complement coding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    pub(super) features: usize,
    /// The length of a centroid.
    pub(super) dimensions: usize,
    /// For each category, the vectors of its low ends and then those of its high ends. Lanes past
    /// the last feature span [0, 1], so that whatever follows a row in memory has no effect.
    boxes: Vec<Lanes>,
    centroids: Vec<f64>,
    /// `|w|` of each category.
    pub(super) norms: Vec<f64>,
    pub(super) wins: Vec<f64>,
    pub(super) classes: Vec<u32>,
}

impl Network {
    pub(super) fn new(features: usize, dimensions: usize) -> Self {
        Self { features, dimensions, ..Self::default() }
    }

    /// Checks stored categories, and rebuilds their network.
    pub(super) fn from_categories(
        features: usize,
        dimensions: usize,
        categories: &[Category],
    ) -> Result<Self> {
        let mut network = Self::new(features, dimensions);
        for (number, Category { weights, wins, centroid, class }) in categories.iter().enumerate() {
            let sound = weights.len() == 2 * features
                && weights.iter().all(|&w| (0.0..=1.0).contains(&w) && snap(w) == w)
                && centroid.len() == dimensions
                && centroid.iter().all(|c| c.abs() < 1e120);
            if !sound {
                refuse!("category {number} is damaged: its weights or centroid do not fit");
            }
            network.push(*class);
            let (low, high) = network.ends_mut(number);
            low.copy_from_slice(&weights[..features]);
            high.iter_mut().zip(&weights[features..]).for_each(|(high, w)| *high = 1.0 - w);
            network.norms[number] = weights.iter().sum();
            network.wins[number] = *wins as f64;
            network.centroids[number * dimensions..].copy_from_slice(centroid);
        }
        Ok(network)
    }

    /// The number of categories.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.norms.len()
    }

    /// Whether it has no category.
    pub fn is_empty(&self) -> bool {
        self.norms.is_empty()
    }

    /// Each category's class.
    pub fn classes(&self) -> &[u32] {
        &self.classes
    }

    /// Each category, in the form that a model stores.
    pub fn categories(&self) -> impl ExactSizeIterator<Item = Category> {
        (0..self.len()).map(|category| self.category(category))
    }

    /// One of them.
    pub(crate) fn category(&self, category: usize) -> Category {
        let (low, high) = self.ends(category);
        Category {
            weights: low.iter().copied().chain(high.iter().map(|high| 1.0 - high)).collect(),
            wins: self.wins[category] as u64,
            centroid: self.centroid(category).to_vec(),
            class: self.classes[category],
        }
    }

    /// The low and the high ends of a category's box, as whole vectors.
    #[inline(always)]
    pub(super) fn vectors(&self, category: usize) -> (&[Lanes], &[Lanes]) {
        let length = self.features.div_ceil(LANES);
        self.boxes[2 * length * category..][..2 * length].split_at(length)
    }

    #[inline(always)]
    fn vectors_mut(&mut self, category: usize) -> (&mut [Lanes], &mut [Lanes]) {
        let length = self.features.div_ceil(LANES);
        self.boxes[2 * length * category..][..2 * length].split_at_mut(length)
    }

    /// The low and the high ends of a category's box, one for each feature.
    #[inline(always)]
    pub(super) fn ends(&self, category: usize) -> (&[f64], &[f64]) {
        let (low, high) = self.vectors(category);
        (&cast_slice(low)[..self.features], &cast_slice(high)[..self.features])
    }

    fn ends_mut(&mut self, category: usize) -> (&mut [f64], &mut [f64]) {
        let features = self.features;
        let (low, high) = self.vectors_mut(category);
        (&mut cast_slice_mut(low)[..features], &mut cast_slice_mut(high)[..features])
    }

    #[inline(always)]
    pub(super) fn centroid(&self, category: usize) -> &[f64] {
        &self.centroids[category * self.dimensions..][..self.dimensions]
    }

    /// Makes room for more categories.
    pub(super) fn reserve(&mut self, more: usize) {
        self.boxes.reserve(more * 2 * self.features.div_ceil(LANES));
        self.centroids.reserve(more * self.dimensions);
        self.norms.reserve(more);
        self.wins.reserve(more);
        self.classes.reserve(more);
    }

    /// Commits the uncommitted node as it is, with all weights 1, and returns its number.
    pub(super) fn push(&mut self, class: u32) -> usize {
        let category = self.len();
        for end in [0.0, 1.0] {
            self.boxes.extend(repeat_n(Lanes([end; LANES]), self.features.div_ceil(LANES)));
        }
        let (low, high) = self.ends_mut(category);
        low.fill(1.0);
        high.fill(0.0);
        self.centroids.resize(self.centroids.len() + self.dimensions, 0.0);
        self.norms.push(2.0 * self.features as f64);
        self.wins.push(0.0);
        self.classes.push(class);
        category
    }

    /// Later categories move down a number.
    pub(super) fn remove(&mut self, category: usize) {
        let vectors = 2 * self.features.div_ceil(LANES);
        self.boxes.drain(category * vectors..(category + 1) * vectors);
        self.centroids.drain(category * self.dimensions..(category + 1) * self.dimensions);
        self.norms.remove(category);
        self.wins.remove(category);
        self.classes.remove(category);
    }

    /// `|A ∧ w|` of one category, for a padded row.
    #[inline(always)]
    pub(super) fn overlap<S: Simd>(&self, simd: S, category: usize, row: &[[f64; LANES]]) -> f64 {
        let mut size = f64x8::splat(simd, 0.0);
        let (lows, highs) = self.vectors(category);
        for ((low, high), x) in lows.iter().zip(highs).zip(row) {
            let x = f64x8::load_array_ref(simd, x);
            size += x.max(high.load(simd)) - x.min(low.load(simd));
        }
        (row.len() * LANES) as f64 - size.reduce_sum()
    }

    /// `|A ∧ w|` of eight categories, for a padded row.
    #[inline(always)]
    pub(super) fn overlaps<S: Simd>(
        &self,
        simd: S,
        categories: &[u32; LANES],
        row: &[[f64; LANES]],
    ) -> f64x8<S> {
        let mut sizes = [f64x8::splat(simd, 0.0); LANES];
        let stride = 2 * row.len();
        let starts = categories.map(|category| stride * category as usize);
        for (i, x) in row.iter().enumerate() {
            let x = f64x8::load_array_ref(simd, x);
            // Of one length, so that one bounds check serves both.
            let highs = &self.boxes[i + row.len()..];
            let lows = &self.boxes[i..][..highs.len()];
            for (size, start) in sizes.iter_mut().zip(starts) {
                *size += x.max(highs[start].load(simd)) - x.min(lows[start].load(simd));
            }
        }
        let [a, b, c, d, e, f, g, h] = sizes;
        let total = fold(fold(fold(a, b), fold(c, d)), fold(fold(e, f), fold(g, h)));
        f64x8::splat(simd, (row.len() * LANES) as f64) - total
    }

    /// `w ← snap(β (A ∧ w) + (1 - β) w)`
    #[inline(always)]
    pub(super) fn learn<S: Simd>(
        &mut self,
        simd: S,
        category: usize,
        row: &[[f64; LANES]],
        beta: f64,
    ) {
        let one = f64x8::splat(simd, 1.0);
        let mut norm = f64x8::splat(simd, 0.0);
        let (lows, highs) = self.vectors_mut(category);
        for ((stored_low, stored_high), x) in lows.iter_mut().zip(highs).zip(row) {
            let x = f64x8::load_array_ref(simd, x);
            let low = learned(x, stored_low.load(simd), beta);
            let complement = learned(one - x, one - stored_high.load(simd), beta);
            stored_low.store(low);
            stored_high.store(one - complement);
            norm += low + complement;
        }
        self.norms[category] = norm.reduce_sum();
    }

    /// Counts a row that the category has won, and moves its centroid.
    #[inline(always)]
    pub(super) fn admit(&mut self, category: usize, point: &[f64]) {
        self.wins[category] += 1.0;
        let wins = self.wins[category];
        let centroid = &mut self.centroids[category * self.dimensions..][..self.dimensions];
        for (c, x) in centroid.iter_mut().zip(point) {
            *c += (x - *c) / wins;
        }
    }
}

#[inline(always)]
fn learned<S: Simd>(input: f64x8<S>, weight: f64x8<S>, beta: f64) -> f64x8<S> {
    (input.min(weight) * beta + weight * (1.0 - beta) + SNAP) - SNAP
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn fold<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.unzip_low(b) + a.unzip_high(b)
}
