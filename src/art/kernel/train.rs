//! The one training loop.
//!
//! A round takes the next row of each network. A network whose last rows changed nothing also
//! takes a few rows ahead, and throws those away if it changes after all.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::Simd;

use super::batch::{Batch, Block, ROUND_WORK};
use super::choose::{self, Winner};
use super::index::Index;
use super::interpreter::Interpreter;
use super::{Row, Watch};
use crate::art::{Engine, Limits, Network, Order, Rows, Rules, Stopped, Task, Trained};

const MOST_ROWS_AHEAD: usize = 15;

/// A row that has been measured against a learner's categories.
struct Query {
    learner: usize,
    position: usize,
    blocks: Range<usize>,
}

#[inline(always)]
pub fn train<S: Simd>(
    simd: S,
    engine: &Engine,
    rows: Rows,
    starts: Vec<(Network, &Order)>,
    limits: &Limits,
) -> Result<Vec<Trained>, Stopped> {
    let mut learners = Vec::with_capacity(starts.len());
    for (network, order) in starts {
        learners.push(Learner::new(simd, engine, network, order, rows.scaled.rows()));
    }
    let mut interpreter = Interpreter::new(&engine.program);
    let mut batch = Batch::default();
    let mut queries = Vec::new();
    let mut watch = Watch { halt: &limits.halt, work: 0 };
    loop {
        batch.len = 0;
        queries.clear();
        let mut work = 0;
        'fill: for (number, learner) in learners.iter_mut().enumerate() {
            learner.changed = false;
            for position in learner.next_positions() {
                let (row, start) = (Row::of(rows, learner.sequence[position]), batch.len);
                work += learner.index.scan(simd, engine, &learner.network, row, &mut batch);
                queries.push(Query { learner: number, position, blocks: start..batch.len });
                if work >= ROUND_WORK {
                    break 'fill;
                }
            }
        }
        if queries.is_empty() {
            return Ok(learners.into_iter().map(Learner::finish).collect());
        }
        watch.spend(work)?;
        interpreter.run(simd, &mut batch);
        for query in &queries {
            let learner = &mut learners[query.learner];
            if !learner.changed {
                let blocks = batch.blocks(query.blocks.clone());
                learner.present(simd, engine, rows, query.position, blocks, limits)?;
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
    /// In this round, so the rows measured ahead are out of date.
    changed: bool,
    /// Rows since the last change.
    calm: usize,
}

impl<'a> Learner<'a> {
    #[inline(always)]
    fn new<S: Simd>(
        simd: S,
        engine: &Engine,
        network: Network,
        order: &'a Order,
        rows: usize,
    ) -> Self {
        Self {
            index: Index::new(simd, engine, &network, engine.params.rules == Rules::Published),
            network,
            labels: vec![0; rows],
            order,
            sequence: order.epoch(0),
            position: 0,
            epochs: 1,
            unsettled: false,
            changed: false,
            calm: 0,
        }
    }

    fn finish(self) -> Trained {
        Trained { network: self.network, labels: self.labels, epochs: self.epochs }
    }

    #[inline(always)]
    fn next_positions(&self) -> Range<usize> {
        let ahead = (self.calm / 4).min(MOST_ROWS_AHEAD);
        self.position..(self.position + 1 + ahead).min(self.sequence.len())
    }

    #[inline(always)]
    fn present<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        rows: Rows,
        position: usize,
        blocks: &mut [Block],
        limits: &Limits,
    ) -> Result<(), Stopped> {
        let number = self.sequence[position];
        let params = &engine.params;
        let classifies = params.task == Task::Classify;
        let class = if classifies { rows.classes[number as usize] } else { 0 };
        let winner = match params.rules {
            _ if classifies => choose::artmap(simd, engine, &self.network, blocks, class),
            Rules::Standard => choose::standard(simd, engine, blocks),
            Rules::Published => choose::published(simd, engine, blocks, self.index.is_screening()),
        };
        let (category, rate) = match winner {
            // A row inside the box leaves the weights as they are, at any rate.
            Winner::Category(pick) => {
                let inside = pick.overlap == self.network.norms[pick.category];
                (pick.category, (!inside).then_some(params.beta))
            }
            Winner::Uncommitted if self.network.len() >= limits.categories => {
                return Err(Stopped::TooManyCategories);
            }
            Winner::Uncommitted => {
                self.unsettled = true;
                let rate = if params.rules == Rules::Published { params.beta } else { 1.0 };
                (self.network.push(class), Some(rate))
            }
            Winner::Unknown => {
                self.index.stop_screening();
                self.changed = true;
                return Ok(());
            }
        };
        let row = Row::of(rows, number);
        if let Some(rate) = rate {
            let before = self.network.norms[category];
            self.network.learn(simd, category, row.padded, rate);
            self.index.update_box(simd, &self.network, category);
            // Weights only fall, so the norm shows any change.
            self.unsettled |= classifies && self.network.norms[category] != before;
            self.changed = true;
        }
        self.network.admit(category, row.point);
        if engine.program.reads_members() {
            self.index.update_members(&self.network, category);
            self.changed = true;
        }
        self.labels[number as usize] = category as u32;
        self.calm = if self.changed { self.calm / 4 } else { (self.calm + 1).min(256) };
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
