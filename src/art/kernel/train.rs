//! The one training loop.
//!
//! A round takes the next row of each network. A network whose rows seldom affect one another
//! also takes a few rows ahead, and throws them away from the first that is out of date.

use std::borrow::Cow;

use fearless_simd::Simd;

use super::batch::{Batch, Query, Winner};
use super::interpreter::Interpreter;
use super::learner::Learner;
use super::{LANES, Pacer, Transcript, USUAL_BLOCKS};
use crate::art::{Engine, Limits, Network, Order, Rows, Stopped, Task, Trained};

/// Later networks wait while earlier ones have this many categories, which fill a round. If one of
/// those passes the limit, the later ones are spared.
const SIDE_BY_SIDE: usize = 64;

/// A network takes one row ahead for this much stability.
const STABILITY_PER_ROW: usize = 8;

/// Counts among every row's contenders, so that a new category makes even a row with none stale.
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
    let start = |(network, order)| Progress::new(engine, network, order, rows.scaled.rows());
    let mut trainings: Vec<Progress> = starts.into_iter().map(start).collect();
    for (training, transcript) in trainings.iter_mut().zip(&*transcripts) {
        for winner in transcript.shared_winners() {
            let query = Query::settled(0, training.sequence[training.position], winner);
            training.present(simd, engine, rows, &query, limits)?;
        }
    }
    let mut interpreter = Interpreter::new(&engine.program);
    let mut batch = Batch::default();
    let mut pacer = Pacer::new(engine, rows, &limits.halt);
    loop {
        batch.clear();
        let (mut categories, mut measured) = (0, 0);
        for (number, training) in trainings.iter_mut().enumerate() {
            let Learner { network, index } = &mut training.learner;
            let waiting = &training.sequence[training.position..];
            if waiting.is_empty() {
                continue;
            }
            let mut count = 1;
            if training.stability >= STABILITY_PER_ROW {
                count = (1 + training.stability / STABILITY_PER_ROW)
                    .min(pacer.rows_a_round(network, index))
                    .min(waiting.len());
            }
            (batch.network, training.changed) = (number, 0);
            index.scan(simd, engine, network, rows, &waiting[..count], &mut batch);
            measured += count * network.len();
            categories += network.len();
            if categories >= pacer.cached.min(SIDE_BY_SIDE) {
                break;
            }
        }
        if batch.queries.is_empty() {
            return Ok(trainings.into_iter().map(Progress::finish).collect());
        }
        pacer.spend(measured)?;
        interpreter.run(simd, &mut batch);
        // Choosing is a long chain of dependent steps, so all choices overlap before any is used.
        for query in &mut batch.queries {
            if let Winner::Unknown = query.winner {
                let learner = &trainings[query.network].learner;
                let blocks = &mut batch.blocks[query.blocks.clone()];
                query.winner = learner.choose(simd, engine, rows, query.row, blocks);
            }
        }
        for query in &batch.queries {
            let training = &mut trainings[query.network];
            // Weights only fall, so a changed category still fails the rows that it failed.
            if training.changed & (query.contenders | EVERY_ROW) != 0 {
                training.changed = u64::MAX;
                continue;
            }
            training.present(simd, engine, rows, query, limits)?;
            if let Some(transcript) = transcripts.get_mut(query.network) {
                let blocks = &batch.blocks[query.blocks.clone()];
                transcript.record(simd, blocks, engine.vigilance(), query.winner);
            }
        }
    }
}

/// A network on its way through an order.
struct Progress<'a> {
    learner: Learner,
    labels: Vec<u32>,
    order: &'a Order,
    /// The rows of the current epoch, and how many of them are done. All are, once training is.
    sequence: Cow<'a, [u32]>,
    position: usize,
    epochs: usize,
    /// The current epoch has done something that calls for another.
    unsettled: bool,
    /// The categories that changed in this round, as bits like a query's contenders.
    changed: u64,
    /// Grows with each row, and drops with each change by the chance that it affects later rows.
    stability: usize,
}

impl<'a> Progress<'a> {
    fn new(engine: &Engine, mut network: Network, order: &'a Order, rows: usize) -> Self {
        network.reserve(USUAL_BLOCKS * LANES);
        Self {
            learner: Learner::new(engine, network),
            labels: vec![0; rows],
            order,
            sequence: order.epoch(0),
            position: 0,
            epochs: 1,
            unsettled: false,
            changed: 0,
            stability: 0,
        }
    }

    fn finish(self) -> Trained {
        Trained { network: self.learner.network, labels: self.labels, epochs: self.epochs }
    }

    #[inline(always)]
    fn present<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        rows: Rows,
        &Query { row, winner, contenders, .. }: &Query,
        limits: &Limits,
    ) -> Result<(), Stopped> {
        if let Winner::Uncommitted = winner {
            if self.learner.network.len() >= limits.categories {
                return Err(Stopped::TooManyCategories);
            }
            (self.unsettled, self.changed) = (true, u64::MAX);
        }
        let Some((category, has_changed)) = self.learner.learn(simd, engine, rows, row, winner)
        else {
            self.changed = u64::MAX;
            return Ok(());
        };
        self.stability = (self.stability + 1).min(32 * STABILITY_PER_ROW);
        if !matches!(winner, Winner::Category { inside: true, .. }) {
            if engine.params.task == Task::Classify {
                self.unsettled |= has_changed;
            }
            self.changed |= 1 << (category % 64);
            let affected = (contenders | self.changed).count_ones().min(16) as usize;
            self.stability -= (self.stability * affected).div_ceil(32);
        }
        if engine.program.reads_members() {
            (self.changed, self.stability) = (u64::MAX, 0);
        }
        self.labels[row as usize] = category as u32;
        self.position += 1;
        if self.position == self.sequence.len()
            && self.unsettled
            && self.epochs < engine.params.epochs
        {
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
