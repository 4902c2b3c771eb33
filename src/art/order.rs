//! The order in which rows are presented.

use std::borrow::Cow;
use std::sync::OnceLock;

use rand::seq::SliceRandom;

use crate::random::Seed;

/// Epochs whose shuffles a shared order keeps; training seldom gets further.
const KEPT_EPOCHS: usize = 9;

/// Which rows an epoch presents, and in what order.
#[derive(Debug)]
pub struct Order {
    rows: Vec<u32>,
    shuffle: Option<Seed>,
    kept: Vec<OnceLock<Vec<u32>>>,
}

impl Order {
    /// Every row, as in the file.
    pub fn file(rows: usize) -> Self {
        Self { rows: (0..rows as u32).collect(), shuffle: None, kept: Vec::new() }
    }

    /// Every row, shuffled afresh for each epoch.
    pub fn shuffled(rows: usize, seed: Seed) -> Self {
        Self::of((0..rows as u32).collect(), seed)
    }

    /// The given rows alone, shuffled afresh for each epoch.
    pub fn of(rows: Vec<u32>, seed: Seed) -> Self {
        Self { rows, shuffle: Some(seed), kept: Vec::new() }
    }

    /// Keeps its shuffles, for an order that many trainings share.
    pub fn shared(self) -> Self {
        Self { kept: vec![OnceLock::new(); KEPT_EPOCHS], ..self }
    }

    /// The rows that each epoch presents.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The rows in the order of an epoch, counted from 0.
    pub fn epoch(&self, epoch: usize) -> Cow<'_, [u32]> {
        let Some(seed) = self.shuffle else { return Cow::Borrowed(&self.rows) };
        let shuffle = || {
            let mut rows = self.rows.clone();
            rows.shuffle(&mut seed.at(epoch).rng());
            rows
        };
        match self.kept.get(epoch) {
            Some(kept) => Cow::Borrowed(kept.get_or_init(shuffle)),
            None => Cow::Owned(shuffle()),
        }
    }
}
