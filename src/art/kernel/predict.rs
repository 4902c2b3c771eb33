//! Answers rows with a frozen network.

use fearless_simd::Simd;

use super::batch::{Batch, ROUND_WORK};
use super::index::Index;
use super::interpreter::Interpreter;
use super::{Row, Watch, choose};
use crate::Halt;
use crate::art::{Engine, Network, Prediction, Rows, Stopped};

const MOST_ROWS_A_ROUND: usize = 32;

/// Fills in the `chosen` rows that some category passes, and returns the others.
#[inline(always)]
pub fn predict<S: Simd>(
    simd: S,
    engine: &Engine,
    network: &Network,
    rows: Rows,
    chosen: &[u32],
    prediction: &mut Prediction,
    halt: &Halt,
) -> Result<Vec<u32>, Stopped> {
    let mut index = Index::new(simd, engine, network, false);
    let mut interpreter = Interpreter::new(&engine.program);
    let mut batch = Batch::default();
    let mut queries = Vec::new();
    let mut watch = Watch { halt, work: 0 };
    let mut unmatched = Vec::new();
    let mut waiting = chosen;
    while !waiting.is_empty() {
        batch.len = 0;
        queries.clear();
        let mut work = 0;
        for &row in waiting.iter().take(MOST_ROWS_A_ROUND) {
            let start = batch.len;
            work += index.scan(simd, engine, network, Row::of(rows, row), &mut batch);
            queries.push((row, start..batch.len));
            if work >= ROUND_WORK {
                break;
            }
        }
        waiting = &waiting[queries.len()..];
        watch.spend(work)?;
        interpreter.run(simd, &mut batch);
        for (row, blocks) in &queries {
            match choose::best(simd, batch.blocks(blocks.clone()), engine.vigilance()) {
                Some(pick) => {
                    prediction.labels[*row as usize] = pick.category as u32;
                    prediction.novel[*row as usize] =
                        engine.has_threshold && !pick.beats_uncommitted(engine);
                }
                None => unmatched.push(*row),
            }
        }
    }
    Ok(unmatched)
}
