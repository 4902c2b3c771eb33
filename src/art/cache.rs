//! Skips a training whose course is already known.
//!
//! A choice function acts on training only through the winners that it picks. Most candidates of a
//! search pick the very winners that an earlier one did, and checking that against a transcript
//! has no dependencies between rows, so it is many times faster than training. The transcripts of
//! one order form a tree: where a function forks from one, it goes on in the transcript that
//! forked in the same way. An answer is thus never a guess.

use std::sync::{OnceLock, RwLock};

use fearless_simd::Simd;
use rustc_hash::{FxHashMap, FxHashSet};

use super::isolation::distance_range;
use super::kernel::{Fork, Interpreter, Transcript};
use super::{Engine, Limits, Order, Rows, Rules, Stopped, Task};
use crate::simd::dispatch;

const UNPOISONED: &str = "nothing panics under this lock";

/// The scores of many functions' trainings, each as if it had been trained.
///
/// Every call must have the same rows, orders, ρ, β, epochs, limit on categories and score, which
/// must not depend on how the categories are numbered.
pub struct ScoreCache {
    /// One for each order.
    trees: Vec<RwLock<TranscriptTree>>,
    distance_range: OnceLock<[f64; 2]>,
    /// For each kind of isolation, what every function that has it comes to.
    isolated: [OnceLock<Result<Vec<f64>, Stopped>>; 2],
}

impl ScoreCache {
    /// For so many orders, within about `bytes` in all.
    pub fn new(orders: usize, bytes: usize) -> Self {
        let trees = (0..orders).map(|_| TranscriptTree::new(bytes / orders).into()).collect();
        Self { trees, distance_range: OnceLock::new(), isolated: Default::default() }
    }

    /// The `score` of the labels in each order. Needs [`Engine::is_cacheable`].
    pub fn scores(
        &self,
        engine: &Engine,
        rows: Rows,
        orders: &[Order],
        limits: &Limits,
        score: impl Fn(&Order, &[u32]) -> f64,
    ) -> Result<Vec<f64>, Stopped> {
        let distances = self.distance_range.get_or_init(|| distance_range(rows.scaled, orders));
        let Some(isolation) = engine.isolation(*distances) else {
            return self.recall_or_train(engine, rows, orders, limits, score);
        };
        let in_order = |order| {
            let (labels, categories) = isolation.labels(rows.scaled, order, engine.params.epochs);
            let fits = categories <= limits.categories;
            fits.then(|| score(order, &labels)).ok_or(Stopped::TooManyCategories)
        };
        self.isolated[isolation as usize]
            .get_or_init(|| orders.iter().map(in_order).collect())
            .clone()
    }

    /// Trains only in the orders where the function picks winners that none has before.
    fn recall_or_train(
        &self,
        engine: &Engine,
        rows: Rows,
        orders: &[Order],
        limits: &Limits,
        score: impl Fn(&Order, &[u32]) -> f64,
    ) -> Result<Vec<f64>, Stopped> {
        let mut interpreter = Interpreter::new(&engine.program);
        let mut scores = vec![f64::NAN; orders.len()];
        let (mut unknown, mut transcripts) = (Vec::new(), Vec::new());
        for (number, lock) in self.trees.iter().enumerate() {
            let tree = lock.read().expect(UNPOISONED);
            match dispatch!(engine.level, simd => tree.recall(simd, engine, &mut interpreter)) {
                Ok(score) => scores[number] = score,
                Err(branch) => {
                    let transcript = tree.start(branch);
                    drop(tree);
                    let room = lock.write().expect(UNPOISONED).room_for(branch);
                    transcripts.push(transcript.with_room(room));
                    unknown.push(number);
                }
            }
        }
        if unknown.is_empty() {
            return Ok(scores);
        }
        let untried: Vec<&Order> = unknown.iter().map(|&number| &orders[number]).collect();
        let networks = engine.train_and_record(rows, &untried, &mut transcripts, limits)?;
        for ((number, transcript), trained) in unknown.into_iter().zip(transcripts).zip(networks) {
            scores[number] = score(&orders[number], &trained.labels);
            if let Some(transcript) = transcript.finish() {
                self.trees[number].write().expect(UNPOISONED).add(transcript, scores[number]);
            }
        }
        Ok(scores)
    }
}

impl Engine {
    /// Whether transcripts hold all that this engine's choices depend on.
    pub(crate) fn is_cacheable(&self) -> bool {
        (self.params.rules, self.params.task) == (Rules::Standard, Task::Cluster)
            && !self.program.reads_members()
            && self.program.uncommitted > f64::NEG_INFINITY
            && self.features > 0
    }
}

/// A transcript's number and a fork from it, or `None` for the root.
type Branch = Option<(usize, Fork)>;

/// The trainings in one order, each with its score.
#[derive(Default)]
struct TranscriptTree {
    known: Vec<(Transcript, f64)>,
    /// The number of the transcript that goes on from each branch.
    branches: FxHashMap<Branch, usize>,
    /// The branches that have been taken once.
    tried: FxHashSet<Branch>,
    bytes: usize,
    room: usize,
}

impl TranscriptTree {
    /// It starts over whenever it has filled `room` bytes.
    fn new(room: usize) -> Self {
        Self { room, ..Self::default() }
    }

    /// The score of a training that the engine would repeat, or where it leaves all known ones.
    #[inline(always)]
    fn recall<S: Simd>(
        &self,
        simd: S,
        engine: &Engine,
        interpreter: &mut Interpreter,
    ) -> Result<f64, Branch> {
        let mut branch = None;
        loop {
            let number = *self.branches.get(&branch).ok_or(branch)?;
            let (transcript, score) = &self.known[number];
            match transcript.replay(simd, interpreter, engine.program.uncommitted) {
                Some(fork) => branch = Some((number, fork)),
                None => return Ok(*score),
            }
        }
    }

    /// A transcript that has the winners up to a branch.
    fn start(&self, branch: Branch) -> Transcript {
        branch.map_or_else(Transcript::default, |(number, fork)| self.known[number].0.up_to(fork))
    }

    /// The bytes that a training from this branch may record. Most branches are never taken again,
    /// so the first training gets none; and no transcript may crowd out the rest.
    fn room_for(&mut self, branch: Branch) -> usize {
        if !self.tried.insert(branch) {
            return self.room / 8;
        }
        self.make_room(4 * size_of::<Branch>());
        0
    }

    fn make_room(&mut self, bytes: usize) {
        if self.bytes + bytes > self.room {
            *self = Self::new(self.room);
        }
        self.bytes += bytes;
    }

    fn add(&mut self, transcript: Transcript, score: f64) {
        self.make_room(transcript.bytes());
        let mut branch = None;
        while let Some(&number) = self.branches.get(&branch) {
            // Another thread may have added the same one.
            let Some(fork) = self.known[number].0.fork_to(&transcript) else { return };
            branch = Some((number, fork));
        }
        // The tree may have started over, and lost the part that this one leaves out.
        if transcript.can_replay_from(branch.map(|(_, fork)| fork)) {
            self.branches.insert(branch, self.known.len());
            self.known.push((transcript, score));
        }
    }
}
