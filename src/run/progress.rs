//! How far the work has come. Searches write it, and any other thread may read it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

/// Counts that the searches raise and another thread reads.
#[derive(Debug, Default)]
pub struct Progress {
    /// Kept apart from the rest, so that counting a candidate takes no lock.
    evaluations: AtomicU64,
    rest: Mutex<Snapshot>,
}

/// [`Progress`] at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Snapshot {
    /// All that are to be done.
    pub searches: usize,
    /// Those that are done.
    pub finished: usize,
    /// The sum of the searches' budgets.
    pub budget: u64,
    /// The candidates so far.
    pub evaluations: u64,
    /// The best fitness in any search.
    pub best: Option<f64>,
}

impl Progress {
    /// The counts as they are now.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot { evaluations: self.evaluations.load(Relaxed), ..*self.rest() }
    }

    pub(super) fn expect_search(&self, budget: usize) {
        let mut rest = self.rest();
        rest.searches += 1;
        rest.budget = rest.budget.saturating_add(budget as u64);
    }

    pub(super) fn count_candidate(&self) {
        self.evaluations.fetch_add(1, Relaxed);
    }

    pub(super) fn offer_best(&self, fitness: f64) {
        let best = &mut self.rest().best;
        *best = Some(best.map_or(fitness, |best| best.max(fitness)));
    }

    pub(super) fn finish_search(&self) {
        self.rest().finished += 1;
    }

    fn rest(&self) -> MutexGuard<'_, Snapshot> {
        self.rest.lock().expect("no panic holds it")
    }
}
