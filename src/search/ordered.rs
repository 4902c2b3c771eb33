//! Runs parts of a search side by side, and logs their candidates as if they had run in turn.

use std::sync::{Mutex, MutexGuard};

use super::{Candidate, Fitness, Ledger, Scored, Space};
use crate::parallel;
use crate::random::Seed;

/// Where a part of a search sends its candidates.
pub(super) trait Log: Send {
    /// Whether one more candidate could still fall within the budget, after `waiting` others.
    fn has_room(&self, waiting: usize) -> bool;

    fn push(&mut self, candidate: &Scored);
}

impl Log for Ledger<'_> {
    fn has_room(&self, waiting: usize) -> bool {
        waiting < self.remaining()
    }

    fn push(&mut self, candidate: &Scored) {
        self.record(candidate);
    }
}

/// Scores and logs the candidate of the position `seed`. `None` means that the search is over.
pub(super) fn evaluate(
    candidate: Candidate,
    space: &Space,
    fitness: &Fitness<Candidate>,
    seed: Seed,
    log: &mut dyn Log,
) -> Option<Scored> {
    if !log.has_room(0) {
        return None;
    }
    let fitness = fitness(&candidate, seed.named("fitness"))?;
    let scored = space.costs.scored(candidate, fitness);
    log.push(&scored);
    Some(scored)
}

/// Does what `(0..count).map(|index| part(index, log)).collect()` does, on all threads.
///
/// Parts start in order. The earliest unfinished one writes straight to `log`, which keeps progress
/// live. Later ones wait in memory, and stop as soon as they are known to be past the budget.
pub(super) fn side_by_side(
    count: usize,
    log: &mut dyn Log,
    part: &(dyn Fn(usize, &mut dyn Log) -> Option<Scored> + Sync),
) -> Option<Vec<Scored>> {
    let merge = Mutex::new(Merge { log, parts: Vec::with_capacity(count), head: 0, end: count });
    let workers = rayon::current_num_threads().min(count);
    parallel::map(0..workers, |_| {
        let mut next = lock(&merge).start();
        while let Some(index) = next {
            let result = part(index, &mut PartLog { merge: &merge, index });
            let mut merge = lock(&merge);
            merge.finish(index, result);
            next = merge.start();
        }
    });
    let parts = std::mem::take(&mut lock(&merge).parts);
    parts.into_iter().map(|part| part.result).collect()
}

struct Merge<'a> {
    log: &'a mut dyn Log,
    /// The parts that have started.
    parts: Vec<Part>,
    /// The earliest part without a result.
    head: usize,
    /// Parts from here on do not count, because there are no more or an earlier one was cut short.
    end: usize,
}

#[derive(Default)]
struct Part {
    waiting: Vec<Scored>,
    result: Option<Scored>,
}

impl Merge<'_> {
    fn start(&mut self) -> Option<usize> {
        let index = self.parts.len();
        (index < self.end).then(|| {
            self.parts.push(Part::default());
            index
        })
    }

    fn finish(&mut self, index: usize, result: Option<Scored>) {
        if result.is_none() {
            self.end = self.end.min(index + 1);
        }
        self.parts[index].result = result;
        while self.parts.get(self.head).is_some_and(|part| part.result.is_some()) {
            self.head += 1;
            if let Some(part) = self.parts.get_mut(self.head) {
                std::mem::take(&mut part.waiting)
                    .iter()
                    .for_each(|candidate| self.log.push(candidate));
            }
        }
    }
}

struct PartLog<'a, 'b> {
    merge: &'a Mutex<Merge<'b>>,
    index: usize,
}

impl Log for PartLog<'_, '_> {
    fn has_room(&self, waiting: usize) -> bool {
        let merge = lock(self.merge);
        let ahead: usize =
            merge.parts[merge.head..=self.index].iter().map(|part| part.waiting.len()).sum();
        self.index < merge.end && merge.log.has_room(ahead + waiting)
    }

    fn push(&mut self, candidate: &Scored) {
        let mut merge = lock(self.merge);
        if self.index == merge.head {
            merge.log.push(candidate);
        } else {
            merge.parts[self.index].waiting.push(candidate.clone());
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("the observer does not panic")
}
