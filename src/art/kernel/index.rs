//! A network's categories, laid out for whichever scan suits them.
//!
//! All layouts give the same winners, so the choice between them only affects speed.

use fearless_simd::Simd;

use super::batch::{Batch, Purpose};
use super::dense::Dense;
use super::nearest::DistanceScreen;
use super::screen::BoxScreen;
use crate::art::{Engine, Network, Rows, Rules, Task};
use crate::simd::dispatch;

/// The number of categories from which the box screen is faster than a dense scan, as measured.
fn box_screen_from(features: usize) -> usize {
    25 + 128 / features
}

/// The same for the distance screen.
const DISTANCE_SCREEN_FROM: usize = 33;

/// A screen gains credit for the work that it saves, up to this much, and is dropped below none.
const MOST_CREDIT: isize = 1024;

enum Layout {
    Dense(Dense),
    Boxes(BoxScreen),
    /// The dense layout takes the rows that the screen leaves, and only then catches up with the
    /// categories that have changed: bit `j % 64` of word `j / 64` for category `j`.
    Distances(DistanceScreen, Dense, Vec<u64>),
}

pub struct Index {
    layout: Layout,
    /// Whether overlaps can affect a winner.
    has_boxes: bool,
    /// The number of categories at which to try a screen next.
    screen_at: usize,
    credit: isize,
}

impl Index {
    pub fn new(engine: &Engine, network: &Network, purpose: Purpose) -> Self {
        let (params, program) = (&engine.params, &engine.program);
        let trains = purpose == Purpose::Training;
        let screen_at = if params.rho > 0.0 && !program.reads_members() {
            box_screen_from(engine.features)
        } else if trains && engine.linear_in.is_some() && params.rules == Rules::Standard {
            DISTANCE_SCREEN_FROM
        } else {
            usize::MAX
        };
        // A transcript holds overlaps for other functions, also where its own ignores them.
        let has_boxes = engine.reads_boxes()
            || trains && (params.task == Task::Classify || !program.reads_members());
        let layout = Layout::Dense(Dense::default());
        let mut index = Self { layout, has_boxes, screen_at, credit: MOST_CREDIT };
        index.lay_out(engine, network);
        index
    }

    /// Whether scans leave failing categories out.
    #[inline(always)]
    pub fn omits_failing(&self) -> bool {
        matches!(self.layout, Layout::Boxes(_))
    }

    /// From the next scan on.
    pub fn stop_screening(&mut self) {
        (self.screen_at, self.credit) = (usize::MAX, -1);
    }

    /// Adds a query for each chosen row: with its winner, or with at least the categories that
    /// pass, in order.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        network: &Network,
        rows: Rows,
        chosen: &[u32],
        batch: &mut Batch,
    ) {
        if network.len() >= self.screen_at || self.credit < 0 {
            self.lay_out(engine, network);
        }
        let Layout::Dense(dense) = &self.layout else {
            return self.screen(simd, engine, network, rows, chosen, batch);
        };
        for &row in chosen {
            dense.scan(simd, engine, network, rows, row, batch);
        }
    }

    /// A screen has enough to do to pay for a call, so all loops share one compiled copy of it.
    #[inline(never)]
    fn screen<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        network: &Network,
        rows: Rows,
        chosen: &[u32],
        batch: &mut Batch,
    ) {
        let gain = simd.vectorize(
            #[inline(always)]
            || match &mut self.layout {
                Layout::Dense(_) => 0,
                Layout::Boxes(screen) => {
                    let survivors = screen.scan(simd, network, rows, chosen, batch);
                    (chosen.len() * network.len() / 3) as isize - survivors as isize
                }
                Layout::Distances(screen, dense, changed) => {
                    let mut gain = 0;
                    for &row in chosen {
                        if let Some(winner) =
                            screen.winner(simd, engine, network, rows, row, batch.purpose)
                        {
                            batch.push_settled(row, winner);
                            gain += 8;
                        } else {
                            dense.catch_up(network, changed);
                            dense.scan(simd, engine, network, rows, row, batch);
                            gain -= 8;
                        }
                    }
                    gain
                }
            },
        );
        self.credit = (self.credit + gain).min(MOST_CREDIT);
        if self.credit < 0 {
            self.screen_at = 2 * network.len();
        }
    }

    /// Takes over a new category, or one whose weights have changed.
    #[inline(always)]
    pub fn update_box<S: Simd>(&mut self, simd: S, network: &Network, category: usize) {
        match &mut self.layout {
            Layout::Dense(dense) => dense.update_box(network, category),
            Layout::Boxes(screen) => screen.update_box(simd, network, category),
            // Its members change too.
            Layout::Distances(..) => {}
        }
    }

    /// Takes over a category's count and centroid.
    #[inline(always)]
    pub fn update_members(&mut self, engine: &Engine, network: &Network, category: usize) {
        match &mut self.layout {
            Layout::Dense(dense) => dense.update_members(network, category),
            // Its function reads neither.
            Layout::Boxes(_) => {}
            Layout::Distances(screen, _, changed) => {
                screen.update(engine, network, category);
                changed.resize(network.len().div_ceil(64), 0);
                changed[category / 64] |= 1 << (category % 64);
            }
        }
    }

    /// Rare, so it stays out of line.
    #[cold]
    fn lay_out(&mut self, engine: &Engine, network: &Network) {
        self.credit = MOST_CREDIT;
        let dense = Dense::new(if self.has_boxes { network.features } else { 0 });
        self.layout = if network.len() < self.screen_at {
            Layout::Dense(dense)
        } else {
            self.screen_at = usize::MAX;
            match engine.linear_in {
                Some(distance) => Layout::Distances(
                    DistanceScreen::new(engine, network, distance),
                    dense,
                    Vec::new(),
                ),
                None => Layout::Boxes(BoxScreen::new(engine)),
            }
        };
        dispatch!(engine.level, simd => for category in 0..network.len() {
            self.update_box(simd, network, category);
            self.update_members(engine, network, category);
        });
    }
}
