//! Answers rows with a frozen network.

use fearless_simd::Simd;

use super::batch::{Batch, Purpose, Query};
use super::index::Index;
use super::interpreter::Interpreter;
use super::{Pacer, choose};
use crate::Halt;
use crate::art::{Engine, Network, Prediction, Rows, Stopped};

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
    let mut index = Index::new(engine, network, Purpose::Prediction);
    let mut interpreter = Interpreter::new(&engine.program);
    let mut batch = Batch::default();
    let mut pacer = Pacer::new(engine, rows, halt);
    let mut unmatched = Vec::new();
    for chosen in chosen.chunks(pacer.rows_a_round(network, &index)) {
        batch.clear();
        index.scan(simd, engine, network, rows, chosen, &mut batch);
        pacer.spend(chosen.len() * network.len())?;
        interpreter.run(simd, &mut batch);
        for Query { row, blocks, .. } in &batch.queries {
            match choose::best(simd, &batch.blocks[blocks.clone()], engine.vigilance()) {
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
