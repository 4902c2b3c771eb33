//! The one training loop.
//!
//! A round takes the next row of each network. A network whose rows seldom affect one another
//! also takes a few rows ahead, and throws them away from the first that is out of date.

use std::borrow::Cow;

use fearless_simd::Simd;

use super::batch::{Batch, Block, Query};
use super::choose::{self, Winner};
use super::index::{Index, Purpose};
use super::interpreter::Interpreter;
use super::{LANES, Transcript, Watch, padded};
use crate::art::{Engine, Limits, Network, Order, Rows, Rules, Stopped, Task, Trained};

/// Later networks wait while earlier ones have this many categories, which fill a round. If one of
/// those passes the limit, the later ones are spared.
const SIDE_BY_SIDE: usize = 128;

/// A learner takes one row ahead for this much calm.
const CALM_PER_ROW: usize = 8;

/// A bit of every reach, so that even a row with no survivors is measured against a new category.
const EVERY_ROW: u64 = 1 << 63;

#[inline(always)]
pub fn train<S: Simd>(
    simd: S,
    engine: &Engine,
    rows: Rows,
    starts: Vec<(Network, &Order)>,
    transcripts: &mut [Transcript],
    limits: &Limits,
) -> Result<Vec<Trained>, Stopped> {
    let mut learners = Vec::with_capacity(starts.len());
    for (network, order) in starts {
        learners.push(Learner::new(simd, engine, network, order, rows.scaled.rows()));
    }
    let mut interpreter = Interpreter::new(&engine.program);
    let mut batch = Batch::default();
    let mut watch = Watch::new(engine, rows, &limits.halt);
    loop {
        batch.clear();
        let (mut categories, mut measured) = (0, 0);
        for (number, learner) in learners.iter_mut().enumerate() {
            let (network, waiting) = (&learner.network, &learner.sequence[learner.position..]);
            if waiting.is_empty() {
                continue;
            }
            let mut count = 1;
            if learner.calm >= CALM_PER_ROW {
                count = (1 + learner.calm / CALM_PER_ROW)
                    .min(watch.rows_a_round(network))
                    .min(waiting.len());
            }
            (batch.network, learner.changed) = (number, 0);
            learner.index.scan(simd, engine, network, rows, &waiting[..count], &mut batch);
            measured += count * network.len();
            categories += network.len();
            if categories >= watch.cached.min(SIDE_BY_SIDE) {
                break;
            }
        }
        if batch.queries.is_empty() {
            return Ok(learners.into_iter().map(Learner::finish).collect());
        }
        watch.spend(measured)?;
        interpreter.run(simd, &mut batch);
        // Choosing is a long chain of dependent steps, so all choices overlap before any is used.
        for query in &mut batch.queries {
            if !matches!(query.winner, Winner::Unknown) {
                continue;
            }
            let blocks = &mut batch.blocks[query.blocks.clone()];
            query.winner = learners[query.network].choose(simd, engine, rows, query.row, blocks);
        }
        for query in &batch.queries {
            let learner = &mut learners[query.network];
            // Weights only fall, so a changed category still fails the rows that it failed.
            if learner.changed & (query.reach | EVERY_ROW) != 0 {
                learner.changed = u64::MAX;
                continue;
            }
            learner.present(simd, engine, rows, query, limits)?;
            if let Some(transcript) = transcripts.get_mut(query.network) {
                let blocks = &batch.blocks[query.blocks.clone()];
                transcript.record(simd, blocks, engine.vigilance(), query.winner);
            }
        }
    }
}

/// A network on its way through an order.
struct Learner<'a> {
    network: Network,
    index: Index,
    labels: Vec<u32>,
    order: &'a Order,
    /// The rows of the current epoch, and how many of them are done. All are, once training is.
    sequence: Cow<'a, [u32]>,
    position: usize,
    epochs: usize,
    /// The current epoch has done something that calls for another.
    unsettled: bool,
    /// The categories that changed in this round, in the form of a reach.
    changed: u64,
    /// Grows with each row, and drops with each change by the chance that it affects later rows.
    calm: usize,
}

impl<'a> Learner<'a> {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        engine: &Engine,
        mut network: Network,
        order: &'a Order,
        rows: usize,
    ) -> Self {
        // Most networks of a search stay this small, and are then never moved.
        network.reserve(3 * LANES);
        Self {
            index: Index::new(simd, engine, &network, Purpose::Training),
            network,
            labels: vec![0; rows],
            order,
            sequence: order.epoch(0),
            position: 0,
            epochs: 1,
            unsettled: false,
            changed: 0,
            calm: 0,
        }
    }

    fn finish(self) -> Trained {
        Trained { network: self.network, labels: self.labels, epochs: self.epochs }
    }

    #[inline(always)]
    fn choose<S: Simd>(
        &self,
        simd: S,
        engine: &Engine,
        rows: Rows,
        row: u32,
        blocks: &mut [Block],
    ) -> Winner {
        match (engine.params.task, engine.params.rules) {
            (Task::Cluster, Rules::Standard) => choose::standard(simd, engine, blocks),
            (Task::Cluster, Rules::Published) => {
                choose::published(simd, engine, blocks, self.index.omits_failing())
            }
            (Task::Classify, _) => {
                choose::artmap(simd, engine, &self.network, blocks, rows.classes[row as usize])
            }
        }
    }

    #[inline(always)]
    fn present<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        rows: Rows,
        &Query { row, winner, reach, .. }: &Query,
        limits: &Limits,
    ) -> Result<(), Stopped> {
        let params = &engine.params;
        let classifies = params.task == Task::Classify;
        let (category, rate) = match winner {
            Winner::Category { number, inside } => {
                (number as usize, (!inside).then_some(params.beta))
            }
            Winner::Uncommitted if self.network.len() >= limits.categories => {
                return Err(Stopped::TooManyCategories);
            }
            Winner::Uncommitted => {
                (self.unsettled, self.changed) = (true, u64::MAX);
                let class = if classifies { rows.classes[row as usize] } else { 0 };
                let rate = if params.rules == Rules::Published { params.beta } else { 1.0 };
                (self.network.push(class), Some(rate))
            }
            Winner::Unknown => {
                self.index.stop_screening();
                self.changed = u64::MAX;
                return Ok(());
            }
        };
        self.calm = (self.calm + 1).min(32 * CALM_PER_ROW);
        if let Some(rate) = rate {
            let before = self.network.norms[category];
            self.network.learn(simd, category, padded(rows, row), rate);
            self.index.update_box(simd, &self.network, category);
            if classifies {
                // Weights only fall, so the norm shows any change.
                self.unsettled |= self.network.norms[category] != before;
            }
            self.changed |= 1 << (category % 64);
            self.calm -=
                (self.calm * (reach | self.changed).count_ones().min(16) as usize).div_ceil(32);
        }
        if engine.program.reads_members() {
            self.network.admit(category, rows.points.row(row as usize));
            self.index.update_members(engine, &self.network, category);
            (self.changed, self.calm) = (u64::MAX, 0);
        }
        self.labels[row as usize] = category as u32;
        self.position += 1;
        if self.position == self.sequence.len() && self.unsettled && self.epochs < params.epochs {
            self.start_epoch();
        }
        Ok(())
    }

    #[cold]
    fn start_epoch(&mut self) {
        self.sequence = self.order.epoch(self.epochs);
        self.epochs += 1;
        (self.position, self.unsettled) = (0, false);
    }
}
