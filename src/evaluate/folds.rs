//! Dealing rows into folds.

use rand::seq::SliceRandom;

use crate::random::Seed;

/// Each row's fold. The folds' sizes differ by at most one, and so do their shares of each class.
pub fn stratified(classes: &[u32], folds: usize, seed: Seed) -> Vec<u32> {
    let mut rows: Vec<usize> = (0..classes.len()).collect();
    rows.shuffle(&mut seed.rng());
    rows.sort_by_key(|&row| classes[row]);
    let mut fold_of = vec![0; classes.len()];
    for (dealt, row) in rows.into_iter().enumerate() {
        fold_of[row] = (dealt % folds) as u32;
    }
    fold_of
}
