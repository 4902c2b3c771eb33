//! A network's categories, laid out for whichever scan suits them.
//!
//! Both layouts give the same winners, so the choice between them only affects speed.

use fearless_simd::Simd;

use super::batch::Batch;
use super::dense::Dense;
use super::screen::Screen;
use crate::art::{Engine, Network, Rows};

/// The number of categories from which the screen is faster than a dense scan, as measured.
fn screen_from(features: usize) -> usize {
    25 + 128 / features
}

/// The screen is given up once it has let through this many categories beyond a third of all.
const PATIENCE: isize = 1024;

enum Layout {
    Dense(Dense),
    Screen(Screen),
}

pub struct Index {
    layout: Layout,
    /// The number of categories at which to try the screen next.
    screen_at: usize,
    patience: isize,
}

impl Index {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, engine: &Engine, network: &Network) -> Self {
        let can_screen = engine.params.rho > 0.0 && !engine.program.reads_members();
        let mut index = Self {
            layout: Layout::Dense(Dense::default()),
            screen_at: if can_screen { screen_from(engine.features) } else { usize::MAX },
            patience: PATIENCE,
        };
        index.lay_out(simd, engine, network);
        index
    }

    /// Whether scans leave failing categories out.
    #[inline(always)]
    pub fn is_screening(&self) -> bool {
        matches!(self.layout, Layout::Screen(_))
    }

    /// From the next scan on.
    pub fn stop_screening(&mut self) {
        (self.screen_at, self.patience) = (usize::MAX, -1);
    }

    /// Adds a query for each chosen row, with at least the categories that pass, in order.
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
        if network.len() >= self.screen_at || self.patience < 0 {
            self.lay_out(simd, engine, network);
        }
        match &mut self.layout {
            Layout::Dense(dense) => {
                for &row in chosen {
                    dense.scan(simd, engine, network, rows, row, batch);
                }
            }
            Layout::Screen(screen) => {
                let survivors = screen.scan(simd, network, rows, chosen, batch);
                let gain = (chosen.len() * network.len() / 3) as isize - survivors as isize;
                self.patience = (self.patience + gain).min(PATIENCE);
                if self.patience < 0 {
                    self.screen_at = 2 * network.len();
                }
            }
        }
    }

    /// Takes over a new category, or one whose weights have changed.
    #[inline(always)]
    pub fn update_box<S: Simd>(&mut self, simd: S, network: &Network, category: usize) {
        match &mut self.layout {
            Layout::Dense(dense) => dense.update_box(network, category),
            Layout::Screen(screen) => screen.update_box(simd, network, category),
        }
    }

    /// Takes over a category's count and centroid. Functions that read them are never screened.
    #[inline(always)]
    pub fn update_members(&mut self, network: &Network, category: usize) {
        if let Layout::Dense(dense) = &mut self.layout {
            dense.update_members(network, category);
        }
    }

    /// Rare, so it stays out of line.
    #[cold]
    fn lay_out<S: Simd>(&mut self, simd: S, engine: &Engine, network: &Network) {
        self.patience = PATIENCE;
        self.layout = if network.len() >= self.screen_at {
            self.screen_at = usize::MAX;
            Layout::Screen(Screen::new(engine))
        } else {
            Layout::Dense(Dense::default())
        };
        simd.vectorize(
            #[inline(always)]
            || {
                for category in 0..network.len() {
                    self.update_box(simd, network, category);
                    self.update_members(network, category);
                }
            },
        );
    }
}
