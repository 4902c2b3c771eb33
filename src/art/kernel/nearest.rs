//! Settles a row's contest from [`Bounds`] alone, for a function that is linear in a distance.
//!
//! It answers only where the bounds leave no doubt, which is for nearly every row. The others go to
//! the exact scan.

use fearless_simd::Simd;

use super::batch::{Purpose, Winner};
use super::bounds::{Bounds, Distance, Leader, Room};
use super::{Pacer, padded};
use crate::Halt;
use crate::art::linear::LineFinder;
use crate::art::{Engine, Network, Prediction, Rows, Stopped, Task};

/// Rows that are predicted between two looks at the halt.
const ROWS_AT_ONCE: usize = 256;

pub struct DistanceScreen {
    bounds: Bounds,
    lines: LineFinder,
    room: Room,
}

impl DistanceScreen {
    pub fn new(engine: &Engine, network: &Network, distance: Distance) -> Self {
        let bounds = Bounds::new(distance, network.dimensions);
        Self { bounds, lines: LineFinder::new(&engine.program), room: Room::default() }
    }

    /// Takes over the count and centroid of a category that is known, or is the next.
    #[inline(always)]
    pub fn update(&mut self, engine: &Engine, network: &Network, category: usize) {
        let line = self.lines.line(&engine.program, network.wins[category]);
        self.bounds.set(category, network.centroid(category), line);
    }

    /// Who wins a row, under the standard rules.
    #[inline(always)]
    pub fn winner<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        network: &Network,
        rows: Rows,
        row: u32,
        purpose: Purpose,
    ) -> Option<Winner> {
        let leader = self.bounds.leader(simd, rows.points.row(row as usize), &mut self.room)?;
        let trains = purpose == Purpose::Training;
        if trains && !beats_uncommitted(engine, leader)? {
            return Some(Winner::Uncommitted);
        }
        let has_class = !trains
            || engine.params.task == Task::Cluster
            || network.classes[leader.index] == rows.classes[row as usize];
        (has_class && is_best_passing(simd, engine, network, rows, row, leader)).then_some(
            Winner::Category { number: leader.index as u32, inside: network.features == 0 },
        )
    }

    /// Fills in the rows that the bounds settle, and returns the others.
    #[inline(always)]
    pub fn predict<S: Simd>(
        &mut self,
        simd: S,
        engine: &Engine,
        network: &Network,
        rows: Rows,
        prediction: &mut Prediction,
        halt: &Halt,
    ) -> Result<Vec<u32>, Stopped> {
        for category in 0..network.len() {
            self.update(engine, network, category);
        }
        let mut pacer = Pacer::new(engine, rows, halt);
        let (mut leaders, mut unsettled) = (Vec::with_capacity(ROWS_AT_ONCE), Vec::new());
        let points = &rows.points.values()[..rows.scaled.rows() * network.dimensions];
        let parts = points.chunks(ROWS_AT_ONCE * network.dimensions);
        for (points, first) in parts.zip((0..).step_by(ROWS_AT_ONCE)) {
            leaders.clear();
            self.bounds.leaders(simd.level(), points, &mut leaders);
            pacer.spend(leaders.len() * network.len())?;
            for (&leader, row) in leaders.iter().zip(first..) {
                if is_best_passing(simd, engine, network, rows, row, leader)
                    && let Some(is_known) = if engine.has_threshold {
                        beats_uncommitted(engine, leader)
                    } else {
                        Some(true)
                    }
                {
                    prediction.labels[row as usize] = leader.index as u32;
                    prediction.novel[row as usize] = !is_known;
                } else {
                    unsettled.push(row);
                }
            }
        }
        Ok(unsettled)
    }
}

/// Whether the leader beats the uncommitted node, or no category does. `None` if it is too close.
#[inline(always)]
fn beats_uncommitted(engine: &Engine, leader: Leader) -> Option<bool> {
    let cost = -engine.program.uncommitted;
    let wins = f64::from(leader.high) < cost || cost.is_nan();
    (wins | (f64::from(leader.low) > cost)).then_some(wins)
}

#[inline(always)]
fn is_best_passing<S: Simd>(
    simd: S,
    engine: &Engine,
    network: &Network,
    rows: Rows,
    row: u32,
    leader: Leader,
) -> bool {
    leader.is_alone
        && (engine.params.rho == 0.0
            || network.overlap(simd, leader.index, padded(rows, row)) >= engine.vigilance())
}
