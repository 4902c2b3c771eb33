//! What training learns: the categories.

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
    /// `n_j`: the rows won, over all epochs.
    pub wins: u64,
    /// `c_j`; empty if the function does not use it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub centroid: Vec<f64>,
    /// The class of the row that created it; 0 in a clusterer.
    pub class: u32,
}

/// Eight features of a category's box: `low = w[i]` and `high = 1 - w[d + i]`. In this form
/// `|A ∧ w| = d - Σ (max(x, high) - min(x, low))`, and rows need no complement coding. Lanes past
/// the last feature span [0, 1], so that whatever follows a row in memory has no effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub low: Lanes,
    pub high: Lanes,
}

const WHOLE_RANGE: Span = Span { low: Lanes([0.0; LANES]), high: Lanes([1.0; LANES]) };

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    pub(super) features: usize,
    /// The length of a centroid.
    pub(super) dimensions: usize,
    spans: Vec<Span>,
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
            let spans = network.spans_mut(number);
            for i in 0..features {
                spans[i / LANES].low.0[i % LANES] = weights[i];
                spans[i / LANES].high.0[i % LANES] = 1.0 - weights[features + i];
            }
            network.norms[number] = weights.iter().sum();
            network.wins[number] = *wins as f64;
            network.centroids[number * dimensions..].copy_from_slice(centroid);
        }
        Ok(network)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.norms.len()
    }

    pub fn is_empty(&self) -> bool {
        self.norms.is_empty()
    }

    /// Each category's class.
    pub fn classes(&self) -> &[u32] {
        &self.classes
    }

    pub fn categories(&self) -> impl ExactSizeIterator<Item = Category> {
        (0..self.len()).map(|category| Category {
            weights: (self.sides(category).map(|(low, _)| low))
                .chain(self.sides(category).map(|(_, high)| 1.0 - high))
                .collect(),
            wins: self.wins[category] as u64,
            centroid: self.centroid(category).to_vec(),
            class: self.classes[category],
        })
    }

    #[inline(always)]
    pub(super) fn spans(&self, category: usize) -> &[Span] {
        let length = self.features.div_ceil(LANES);
        &self.spans[category * length..][..length]
    }

    #[inline(always)]
    fn spans_mut(&mut self, category: usize) -> &mut [Span] {
        let length = self.features.div_ceil(LANES);
        &mut self.spans[category * length..][..length]
    }

    /// The low and high end of the category's box, for each feature.
    #[inline(always)]
    pub(super) fn sides(&self, category: usize) -> impl Iterator<Item = (f64, f64)> {
        let spans = self.spans(category);
        (0..self.features)
            .map(|i| (spans[i / LANES].low.0[i % LANES], spans[i / LANES].high.0[i % LANES]))
    }

    #[inline(always)]
    pub(super) fn centroid(&self, category: usize) -> &[f64] {
        &self.centroids[category * self.dimensions..][..self.dimensions]
    }

    /// Commits the uncommitted node as it is, with all weights 1, and returns its number.
    pub(super) fn push(&mut self, class: u32) -> usize {
        for first in (0..self.features).step_by(LANES) {
            let used = LANES.min(self.features - first);
            let mut span = WHOLE_RANGE;
            span.low.0[..used].fill(1.0);
            span.high.0[..used].fill(0.0);
            self.spans.push(span);
        }
        self.centroids.resize(self.centroids.len() + self.dimensions, 0.0);
        self.norms.push(2.0 * self.features as f64);
        self.wins.push(0.0);
        self.classes.push(class);
        self.len() - 1
    }

    /// `|A ∧ w|` for a padded row.
    #[inline(always)]
    pub(super) fn overlap<S: Simd>(&self, simd: S, category: usize, row: &[[f64; LANES]]) -> f64 {
        let spans = self.spans(category);
        let mut size = f64x8::splat(simd, 0.0);
        for (span, x) in spans.iter().zip(row) {
            let x = f64x8::load_array_ref(simd, x);
            size += x.max(span.high.load(simd)) - x.min(span.low.load(simd));
        }
        (spans.len() * LANES) as f64 - size.reduce_sum()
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
        for (span, x) in self.spans_mut(category).iter_mut().zip(row) {
            let x = f64x8::load_array_ref(simd, x);
            let low = learned(x, span.low.load(simd), beta);
            let complement = learned(one - x, one - span.high.load(simd), beta);
            span.low.store(low);
            span.high.store(one - complement);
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
