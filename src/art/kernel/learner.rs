//! What one row does to a network, for the training loop and for single rows alike.

use fearless_simd::Simd;

use super::batch::{Batch, Block, Purpose, Winner};
use super::choose;
use super::index::Index;
use super::interpreter::Interpreter;
use super::padded;
use crate::art::{Engine, Network, Rows, Rules, Task};

/// A network, with an index that follows it.
pub struct Learner {
    pub network: Network,
    pub index: Index,
}

impl Learner {
    pub fn new(engine: &Engine, network: Network) -> Self {
        Self { index: Index::new(engine, &network, Purpose::Training), network }
    }

    /// The winner among a row's blocks, under the engine's rules.
    #[inline(always)]
    pub fn choose<S: Simd>(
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

    /// Lets the winner learn a row. Returns its number, and whether its weights changed; or `None`
    /// if it is unknown, and the row must be scanned again.
    #[inline(always)]
    pub fn learn<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        rows: Rows,
        row: u32,
        winner: Winner,
    ) -> Option<(usize, bool)> {
        let params = &engine.params;
        let (category, rate) = match winner {
            Winner::Category { number, inside } => {
                (number as usize, (!inside).then_some(params.beta))
            }
            Winner::Uncommitted => {
                let classifies = params.task == Task::Classify;
                let class = if classifies { rows.classes[row as usize] } else { 0 };
                let rate = if params.rules == Rules::Published { params.beta } else { 1.0 };
                (self.network.push(class), Some(rate))
            }
            Winner::Unknown => {
                self.index.stop_screening();
                return None;
            }
        };
        let mut has_changed = false;
        if let Some(rate) = rate {
            let before = self.network.norms[category];
            self.network.learn(simd, category, padded(rows, row), rate);
            self.index.update_box(simd, &self.network, category);
            // Weights only fall, so the norm shows any change.
            has_changed = self.network.norms[category] != before;
        }
        if engine.program.reads_members() {
            self.network.admit(category, rows.points.row(row as usize));
            self.index.update_members(engine, &self.network, category);
        }
        Some((category, has_changed))
    }
}

/// A learner with the working memory for rounds of one row, which is the first of `rows`.
pub struct Stepper {
    learner: Learner,
    interpreter: Interpreter,
    batch: Batch,
}

impl Stepper {
    pub fn new(engine: &Engine, network: Network) -> Self {
        let (learner, interpreter) =
            (Learner::new(engine, network), Interpreter::new(&engine.program));
        Self { learner, interpreter, batch: Batch::default() }
    }

    pub fn network(&self) -> &Network {
        &self.learner.network
    }

    /// The row's category. In training it learns the row, and may be new.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, engine: &Engine, rows: Rows, purpose: Purpose) -> u32 {
        loop {
            let Learner { network, index } = &mut self.learner;
            self.batch.clear();
            self.batch.purpose = purpose;
            index.scan(simd, engine, network, rows, &[0], &mut self.batch);
            self.interpreter.run(simd, &mut self.batch);
            let winner = match (purpose, self.batch.queries[0].winner) {
                (Purpose::Prediction, Winner::Category { number, .. }) => return number,
                (Purpose::Prediction, _) => return self.answer(simd, engine, rows),
                (_, Winner::Unknown) => {
                    self.learner.choose(simd, engine, rows, 0, self.batch.used())
                }
                (_, settled) => settled,
            };
            if let Some((category, _)) = self.learner.learn(simd, engine, rows, 0, winner) {
                return category as u32;
            }
        }
    }

    #[inline(always)]
    fn answer<S: Simd>(&mut self, simd: S, engine: &Engine, rows: Rows) -> u32 {
        if let Some(pick) = choose::best(simd, self.batch.used(), engine.vigilance()) {
            return pick.category as u32;
        }
        let (mut highest, mut best) = (f64::NEG_INFINITY, 0);
        for category in 0..self.network().len() {
            let overlap = self.network().overlap(simd, category, padded(rows, 0));
            if overlap > highest {
                (highest, best) = (overlap, category as u32);
            }
        }
        best
    }
}
