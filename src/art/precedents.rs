//! Skips a training whose course is already known.
//!
//! A choice function acts on training only through the winners that it picks. Most candidates of a
//! search pick the very winners that an earlier one did, and checking that against a transcript
//! has no dependencies between rows, so it is many times faster than training. The transcripts of
//! one order form a tree: where a function departs from one, it goes on in the transcript that
//! departed in the same way. An answer is thus never a guess.

use fearless_simd::Simd;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::{Fork, Interpreter, Transcript};
use super::{Engine, Rules, Task};

/// Trainings on one set of rows, in one order, with the same ρ, β, epochs and limit, each with
/// the score that the caller gave its result.
pub struct Precedents {
    known: Vec<(Transcript, f64)>,
    /// From a transcript's number and a departure from it, to the transcript that goes on.
    forks: FxHashMap<(usize, Fork), usize>,
    /// The departures that have been taken once.
    tried: FxHashSet<Departure>,
    bytes: usize,
    room: usize,
}

/// Where a function leaves all known transcripts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Departure(usize, Option<Fork>);

impl Precedents {
    /// It starts over whenever it has filled `room` bytes.
    pub fn new(room: usize) -> Self {
        let (forks, tried) = Default::default();
        Self { known: Vec::new(), forks, tried, bytes: 0, room }
    }

    /// An empty transcript for a training that must be done after all. Most departures are never
    /// taken again, so the first training gets no room; nor does one that would crowd out the rest.
    pub fn transcript(&mut self, departure: Departure) -> Transcript {
        if self.tried.insert(departure) {
            self.make_room(4 * size_of::<Departure>());
            return Transcript::new(0);
        }
        let (room, nearest) = (self.room / 8, self.known.get(departure.0));
        nearest.map_or_else(|| Transcript::new(room), |(nearest, _)| nearest.another(room))
    }

    fn make_room(&mut self, bytes: usize) {
        if self.bytes + bytes > self.room {
            *self = Self::new(self.room);
        }
        self.bytes += bytes;
    }

    pub fn add(&mut self, transcript: Transcript, score: f64) {
        let Some(transcript) = transcript.finish() else { return };
        self.make_room(transcript.bytes());
        let mut number = 0;
        while let Some((known, _)) = self.known.get(number) {
            // Another thread may have added the same one.
            let Some(fork) = known.fork_to(&transcript) else { return };
            number = *self.forks.entry((number, fork)).or_insert(self.known.len());
        }
        self.known.push((transcript, score));
    }

    #[inline(always)]
    pub(super) fn recall<S: Simd>(&self, simd: S, engine: &Engine) -> Result<f64, Departure> {
        let mut interpreter = Interpreter::new(&engine.program);
        let (mut number, mut fork) = (0, None);
        loop {
            let (transcript, score) = self.known.get(number).ok_or(Departure(number, None))?;
            fork = transcript.replay(simd, &mut interpreter, engine.program.uncommitted, fork);
            match fork {
                Some(at) => {
                    number = *self.forks.get(&(number, at)).ok_or(Departure(number, fork))?
                }
                None => return Ok(*score),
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
