//! Measures a row against every category, one category per lane.

use fearless_simd::{f64x8, prelude::*, u32x8};

use super::batch::Batch;
use super::{LANES, Lanes, Row};
use crate::art::network::Span;
use crate::art::program::Input;
use crate::art::{Engine, Network};

/// What a block of eight categories keeps besides its boxes and centroids.
#[derive(Clone, Copy)]
struct Head {
    /// `d` for a category, and -∞ for an unused lane, whose overlap then never passes.
    full_overlap: Lanes,
    norm: Lanes,
    wins: Lanes,
}

/// A network's categories, transposed into blocks of eight.
#[derive(Default)]
pub struct Dense {
    heads: Vec<Head>,
    /// For each block, one span per feature.
    sides: Vec<Span>,
    /// For each block, one vector per coordinate.
    centroids: Vec<Lanes>,
}

impl Dense {
    /// Takes over the box of a category that is known, or is the next.
    #[inline(always)]
    pub fn update_box(&mut self, network: &Network, category: usize) {
        let (block, lane) = (category / LANES, category % LANES);
        if block == self.heads.len() {
            self.add_block(network);
        }
        let head = &mut self.heads[block];
        head.full_overlap.0[lane] = network.features as f64;
        head.norm.0[lane] = network.norms[category];
        let sides = &mut self.sides[block * network.features..][..network.features];
        for (sides, span) in sides.chunks_mut(LANES).zip(network.spans(category)) {
            for ((side, low), high) in sides.iter_mut().zip(&span.low.0).zip(&span.high.0) {
                (side.low.0[lane], side.high.0[lane]) = (*low, *high);
            }
        }
    }

    #[inline(always)]
    pub fn update_members(&mut self, network: &Network, category: usize) {
        let (block, lane) = (category / LANES, category % LANES);
        self.heads[block].wins.0[lane] = network.wins[category];
        let centroids = &mut self.centroids[block * network.dimensions..];
        for (lanes, &coordinate) in centroids.iter_mut().zip(network.centroid(category)) {
            lanes.0[lane] = coordinate;
        }
    }

    fn add_block(&mut self, network: &Network) {
        let zero = Lanes::default();
        let full_overlap = Lanes([f64::NEG_INFINITY; LANES]);
        self.heads.push(Head { full_overlap, norm: zero, wins: zero });
        self.sides.resize(self.heads.len() * network.features, Span { low: zero, high: zero });
        self.centroids.resize(self.heads.len() * network.dimensions, zero);
    }

    /// Appends the blocks in which some overlap reaches `least`.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        engine: &Engine,
        network: &Network,
        row: Row,
        least: f64,
        batch: &mut Batch,
    ) {
        let features = &row.padded.as_flattened()[..network.features];
        let point = &row.point[..network.dimensions];
        let reads_members = engine.program.reads_members();
        let blocks = batch.spare(self.heads.len());
        let mut categories = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let mut kept = 0;
        for (number, head) in self.heads.iter().enumerate() {
            let sides = &self.sides[number * features.len()..][..features.len()];
            let mut size = f64x8::splat(simd, 0.0);
            for (side, &x) in sides.iter().zip(features) {
                size += side.high.load(simd).max(x) - side.low.load(simd).min(x);
            }
            let overlap = head.full_overlap.load(simd) - size;
            let block = &mut blocks[kept];
            block.input_mut(Input::Overlap).store(overlap);
            block.input_mut(Input::Norm).store(head.norm.load(simd));
            categories.store_array(&mut block.categories);
            if reads_members {
                let centroids = &self.centroids[number * point.len()..][..point.len()];
                let (squared, absolute) = distances(simd, point, centroids);
                block.input_mut(Input::Count).store(head.wins.load(simd));
                block.input_mut(Input::SquaredDistance).store(squared);
                block.input_mut(Input::AbsoluteDistance).store(absolute);
            }
            kept += usize::from(overlap.simd_ge(least).any_true());
            categories += LANES as u32;
        }
        batch.len += kept;
    }
}

/// Each lane sums from the first coordinate to the last, so the bits do not depend on the level.
#[inline(always)]
fn distances<S: Simd>(simd: S, point: &[f64], centroids: &[Lanes]) -> (f64x8<S>, f64x8<S>) {
    let mut squared = f64x8::splat(simd, 0.0);
    let mut absolute = squared;
    for (centroid, &x) in centroids.iter().zip(point) {
        let difference = centroid.load(simd) - x;
        squared += difference * difference;
        absolute += difference.abs();
    }
    (squared, absolute)
}
