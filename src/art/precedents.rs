//! Skips a training whose course is already known.
//!
//! A choice function acts on training only through the winners that it picks. Most candidates of a
//! search pick the very winners that an earlier one did, and checking that against a transcript
//! has no dependencies between rows, so it is many times faster than training. The transcripts of
//! one order form a tree: where a function departs from one, it goes on in the transcript that
//! departed in the same way. An answer is thus never a guess.

use fearless_simd::Simd;
use rustc_hash::FxHashMap;

use super::kernel::{Fork, Interpreter, Transcript};
use super::{Engine, Rules, Task};

/// Trainings on one set of rows, in one order, with the same ρ, β, epochs and limit, each with
/// the score that the caller gave its result.
pub struct Precedents {
    known: Vec<(Transcript, f64)>,
    /// From a transcript's number and a departure from it, to the transcript that goes on.
    forks: FxHashMap<(usize, Fork), usize>,
    bytes: usize,
    room: usize,
}

impl Precedents {
    /// It starts over whenever it has filled `room` bytes.
    pub fn new(room: usize) -> Self {
        Self { known: Vec::new(), forks: FxHashMap::default(), bytes: 0, room }
    }

    /// An empty transcript. One that would crowd out the others gives up instead.
    pub fn transcript(&self) -> Transcript {
        Transcript::new(self.room / 8)
    }

    pub fn add(&mut self, transcript: Transcript, score: f64) {
        let Some(transcript) = transcript.finish() else { return };
        if self.bytes + transcript.bytes() > self.room {
            *self = Self::new(self.room);
        }
        let mut number = 0;
        while let Some((known, _)) = self.known.get(number) {
            // Another thread may have added the same one.
            let Some(fork) = known.fork_to(&transcript) else { return };
            number = *self.forks.entry((number, fork)).or_insert(self.known.len());
        }
        self.bytes += transcript.bytes();
        self.known.push((transcript, score));
    }

    #[inline(always)]
    pub(super) fn recall<S: Simd>(&self, simd: S, engine: &Engine) -> Option<f64> {
        let mut interpreter = Interpreter::new(&engine.program);
        let (mut number, mut fork) = (0, None);
        loop {
            let (transcript, score) = self.known.get(number)?;
            fork = transcript.replay(simd, &mut interpreter, engine.program.uncommitted, fork);
            match fork {
                Some(fork) => number = *self.forks.get(&(number, fork))?,
                None => return Some(*score),
            }
        }
    }
}

impl Engine {
    /// Whether transcripts hold all that this engine's choices depend on.
    pub fn has_precedents(&self) -> bool {
        (self.params.rules, self.params.task) == (Rules::Standard, Task::Cluster)
            && !self.program.reads_members()
            && self.program.uncommitted > f64::NEG_INFINITY
            && self.features > 0
    }
}
