//! Measures a row against every category, one category per lane.

use fearless_simd::{f64x8, prelude::*, u32x8};

use super::batch::{Batch, Block};
use super::{LANES, Lanes, USUAL_BLOCKS};
use crate::art::program::Input;
use crate::art::{Engine, Network, Rows};

/// What a block of eight categories keeps besides its boxes and centroids.
#[derive(Clone, Copy)]
struct Head {
    /// `d` for a category, and -∞ for an unused lane, whose overlap then never passes.
    full_overlap: Lanes,
    norm: Lanes,
    wins: Lanes,
}

/// One feature of eight boxes.
#[derive(Clone, Copy)]
struct Span {
    low: Lanes,
    high: Lanes,
}

impl Span {
    /// The length of each span, stretched to hold `x`.
    #[inline(always)]
    fn size_with<S: Simd>(&self, simd: S, x: f64) -> f64x8<S> {
        let x = f64x8::splat(simd, x);
        x.max(self.high.load(simd)) - x.min(self.low.load(simd))
    }
}

/// A network's categories, transposed into blocks of eight.
#[derive(Default)]
pub struct Dense {
    /// The features that it measures: all of the network's, or none, which makes every overlap 0.
    features: usize,
    heads: Vec<Head>,
    /// For each block, one span per feature.
    sides: Vec<Span>,
    /// For each block, one vector per coordinate.
    centroids: Vec<Lanes>,
}

impl Dense {
    pub fn new(features: usize) -> Self {
        Self { features, ..Self::default() }
    }

    /// Takes over the box of a category that is known, or is the next.
    #[inline(always)]
    pub fn update_box(&mut self, network: &Network, category: usize) {
        let (block, lane) = (category / LANES, category % LANES);
        if block == self.heads.len() {
            self.add_block(network);
        }
        let head = &mut self.heads[block];
        head.full_overlap.0[lane] = self.features as f64;
        head.norm.0[lane] = network.norms[category];
        let sides = &mut self.sides[block * self.features..][..self.features];
        let (lows, highs) = network.ends(category);
        for ((side, low), high) in sides.iter_mut().zip(lows).zip(highs) {
            (side.low.0[lane], side.high.0[lane]) = (*low, *high);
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

    /// Takes over the categories whose bits are set, and clears them.
    pub fn catch_up(&mut self, network: &Network, changed: &mut [u64]) {
        for (word, bits) in changed.iter_mut().enumerate() {
            while *bits != 0 {
                let category = 64 * word + bits.trailing_zeros() as usize;
                self.update_box(network, category);
                self.update_members(network, category);
                *bits &= *bits - 1;
            }
        }
    }

    fn add_block(&mut self, network: &Network) {
        if self.heads.is_empty() {
            self.sides.reserve(USUAL_BLOCKS * self.features);
            self.centroids.reserve(USUAL_BLOCKS * network.dimensions);
        }
        let zero = Lanes::default();
        let full_overlap = Lanes([f64::NEG_INFINITY; LANES]);
        self.heads.push(Head { full_overlap, norm: zero, wins: zero });
        self.sides.resize(self.heads.len() * self.features, Span { low: zero, high: zero });
        self.centroids.resize(self.heads.len() * network.dimensions, zero);
    }

    /// Appends every category.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        engine: &Engine,
        network: &Network,
        rows: Rows,
        row: u32,
        batch: &mut Batch,
    ) {
        let features = &rows.scaled.row(row as usize)[..self.features];
        let blocks = batch.push(row, self.heads.len(), u64::MAX);
        let mut categories = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let mut later = &self.sides[..];
        for (head, block) in self.heads.iter().zip(blocks.iter_mut()) {
            let sides;
            (sides, later) = later.split_at(features.len());
            let mut overlap = head.full_overlap.load(simd);
            // In pairs, which halves the chain of dependent subtractions.
            let ((pairs, odd), (xs, odd_x)) = (sides.as_chunks::<2>(), features.as_chunks::<2>());
            for ([a, b], [x, y]) in pairs.iter().zip(xs) {
                overlap -= a.size_with(simd, *x) + b.size_with(simd, *y);
            }
            if let ([side], [x]) = (odd, odd_x) {
                overlap -= side.size_with(simd, *x);
            }
            block.input_mut(Input::Overlap).store(overlap);
            block.input_mut(Input::Norm).store(head.norm.load(simd));
            categories.store_array(&mut block.categories);
            categories += LANES as u32;
        }
        if engine.program.reads_members() {
            let point = &rows.points.row(row as usize)[..network.dimensions];
            for (head, block) in self.heads.iter().zip(blocks.iter_mut()) {
                block.input_mut(Input::Count).store(head.wins.load(simd));
            }
            if engine.program.reads(Input::SquaredDistance) {
                self.measure(simd, Input::SquaredDistance, point, blocks);
            }
            if engine.program.reads(Input::AbsoluteDistance) {
                self.measure(simd, Input::AbsoluteDistance, point, blocks);
            }
        }
    }

    /// Fills in one kind of distance. Three blocks advance together, to hide an addition's latency.
    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, input: Input, point: &[f64], blocks: &mut [Block]) {
        let (triples, rest) = blocks.as_chunks_mut::<3>();
        let mut later = &self.centroids[..];
        for blocks in triples {
            later = distances(simd, input, point, later, blocks);
        }
        for block in rest {
            later = distances(simd, input, point, later, std::array::from_mut(block));
        }
    }
}

/// Measures the first `N` blocks of centroids, and returns the later ones. Each lane sums from the
/// first coordinate to the last, so the bits do not depend on the level.
#[inline(always)]
fn distances<'a, S: Simd, const N: usize>(
    simd: S,
    input: Input,
    point: &[f64],
    mut centroids: &'a [Lanes],
    blocks: &mut [Block; N],
) -> &'a [Lanes] {
    let mut columns = [centroids; N];
    for column in &mut columns {
        (*column, centroids) = centroids.split_at(point.len());
    }
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for (i, &x) in point.iter().enumerate() {
        for (sum, column) in sums.iter_mut().zip(columns) {
            let difference = column[i].load(simd) - x;
            let squares = input == Input::SquaredDistance;
            *sum += if squares { difference * difference } else { difference.abs() };
        }
    }
    for (block, sum) in blocks.iter_mut().zip(sums) {
        block.input_mut(input).store(sum);
    }
    centroids
}
