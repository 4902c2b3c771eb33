//! Writes down the contests of one training, and checks another function against them.

use std::hint::select_unpredictable;

use fearless_simd::{f64x8, prelude::*, u32x8};

use super::batch::{Block, TILE, Winner};
use super::interpreter::Interpreter;
use super::{LANES, Lanes};
use crate::art::program::Input;

/// The choice of a row that the uncommitted node won.
const UNCOMMITTED: i32 = -1;

/// With more passing categories a row, a replay gains too little over training to earn its room.
const MOST_PASSING: usize = 12;

/// One passing category for each of eight rows, or an overlap of -∞ for a row with no more.
type Entry = [Lanes; 2];
const OVERLAP: usize = Input::Overlap as usize;
const NORM: usize = Input::Norm as usize;

const BLANK: Entry = [Lanes([f64::NEG_INFINITY; LANES]), Lanes([0.0; LANES])];

/// Eight rows in a row, one per lane.
#[derive(Clone, Copy)]
struct Group {
    /// Its entries.
    start: u32,
    end: u32,
    /// Each winner's place among the passing categories.
    choices: [i32; LANES],
    winners: [Winner; LANES],
}

/// Where a function first chooses otherwise than a transcript says, and what it chooses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fork {
    step: usize,
    choice: i32,
}

/// For each row presented: the winner, and the categories that passed. It leaves those out for the
/// first groups, which it shares with the transcript that it forks from.
#[derive(Default)]
pub struct Transcript {
    groups: Vec<Group>,
    entries: Vec<Entry>,
    shared_groups: usize,
    steps: usize,
    /// Past this many bytes it gives up, and has no room from then on.
    room: usize,
}

impl Transcript {
    /// The start of a transcript that forks from this one.
    pub fn up_to(&self, fork: Fork) -> Self {
        let shared_groups = fork.step / LANES;
        let mut groups = Vec::with_capacity(2 * self.groups.len());
        groups.extend(&self.groups[..shared_groups]);
        Self { groups, shared_groups, steps: shared_groups * LANES, ..Self::default() }
    }

    /// Lets it record up to so many bytes.
    pub fn with_room(mut self, room: usize) -> Self {
        // Most fit this, and aligned memory cannot grow in place.
        self.entries.reserve((4 * self.groups.capacity()).min(room / 2 / size_of::<Entry>()));
        Self { room, ..self }
    }

    /// The winners of the first rows, which need no contest.
    pub fn shared_winners(&self) -> impl Iterator<Item = Winner> {
        self.groups[..self.shared_groups].iter().flat_map(|group| group.winners)
    }

    /// Whether it has the contests from a fork on, or from the start.
    pub fn can_replay_from(&self, fork: Option<Fork>) -> bool {
        self.shared_groups == fork.map_or(0, |fork| fork.step / LANES)
    }

    pub fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>() + self.groups.capacity() * size_of::<Group>()
    }

    /// Ready to keep, unless it ran out of room.
    pub fn finish(mut self) -> Option<Self> {
        if self.room == 0 {
            return None;
        }
        // So that a tile can start at any entry.
        self.entries.extend([BLANK; TILE]);
        self.entries.shrink_to_fit();
        self.groups.shrink_to_fit();
        Some(self)
    }

    #[inline(always)]
    pub fn record<S: Simd>(&mut self, simd: S, blocks: &[Block], vigilance: f64, winner: Winner) {
        if self.room == 0 {
            return;
        }
        let (lane, start) = (self.steps % LANES, self.entries.len() as u32);
        if lane == 0 {
            let (choices, winners) = ([UNCOMMITTED; LANES], [winner; LANES]);
            self.groups.push(Group { start, end: start, choices, winners });
        }
        let group = &mut self.groups[self.steps / LANES];
        group.winners[lane] = winner;
        let winner = if let Winner::Category { number, .. } = winner { number } else { u32::MAX };
        let (mut place, mut choice) = (0, UNCOMMITTED);
        for block in blocks {
            let (overlaps, norms) = (block.input(Input::Overlap), block.input(Input::Norm));
            let mut passing = overlaps.load(simd).simd_ge(vigilance).to_bitmask();
            let wins = u32x8::load_array_ref(simd, &block.categories).simd_eq(winner).to_bitmask()
                & passing;
            let before = (passing & wins.wrapping_sub(1)).count_ones() as usize;
            choice = select_unpredictable(wins != 0, (place + before) as i32, choice);
            let (first, count) = (group.start as usize + place, passing.count_ones() as usize);
            if self.entries.len() < first + count {
                self.entries.resize(first + count, BLANK);
            }
            for entry in &mut self.entries[first..first + count] {
                let at = passing.trailing_zeros() as usize % LANES;
                (entry[OVERLAP].0[lane], entry[NORM].0[lane]) = (overlaps.0[at], norms.0[at]);
                passing &= passing - 1;
            }
            place += count;
        }
        (group.choices[lane], group.end) = (choice, self.entries.len() as u32);
        self.steps += 1;
        if self.bytes() > self.room || self.entries.len() > MOST_PASSING * self.groups.len() {
            *self = Self::default();
        }
    }

    /// Where another transcript of the same rows forks from this one.
    pub fn fork_to(&self, other: &Self) -> Option<Fork> {
        let choice =
            |transcript: &Self, step: usize| transcript.groups[step / LANES].choices[step % LANES];
        let step =
            (0..self.steps.min(other.steps)).find(|&i| choice(self, i) != choice(other, i))?;
        Some(Fork { step, choice: choice(other, step) })
    }

    /// Where a function forks from this transcript, whose shared groups it is known to follow.
    /// Its uncommitted activation must be above -∞, so that no category wins with NaN or -∞.
    #[inline(always)]
    pub fn replay<S: Simd>(
        &self,
        simd: S,
        interpreter: &mut Interpreter,
        uncommitted: f64,
    ) -> Option<Fork> {
        let mut activations = [f64x8::splat(simd, 0.0); TILE];
        let (mut tile_start, mut tile_end) = (0, 0);
        for (number, group) in self.groups.iter().enumerate().skip(self.shared_groups) {
            let nobody = f64x8::splat(simd, f64::from(UNCOMMITTED));
            let (mut highest, mut choices) = (f64x8::splat(simd, f64::NEG_INFINITY), nobody);
            let mut place = f64x8::splat(simd, 0.0);
            for index in group.start as usize..group.end as usize {
                if index >= tile_end {
                    (tile_start, tile_end) = (index, index + TILE);
                    let tile = self.entries[index..].first_chunk().expect("it is finished");
                    activations = interpreter.activations(simd, tile.each_ref());
                }
                let activation = activations[(index - tile_start) % TILE];
                let present = self.entries[index][OVERLAP].load(simd).simd_ge(0.0);
                let higher = present & activation.simd_gt(highest);
                highest = higher.select(activation, highest);
                choices = higher.select(place, choices);
                place += 1.0;
            }
            let choices = highest.simd_ge(uncommitted).select(choices, nobody);
            let recorded = f64x8::load_array(simd, group.choices.map(f64::from));
            let different = choices.simd_ne(recorded).to_bitmask();
            if different != 0 {
                let lane = different.trailing_zeros() as usize;
                let choice = choices.as_array()[lane] as i32;
                return Some(Fork { step: number * LANES + lane, choice });
            }
        }
        None
    }
}
