//! Dealing rows into folds.

use rand::seq::SliceRandom;

use super::groups::first_rows;
use crate::random::Seed;
use crate::stats::sizes;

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

/// The same as far as whole groups allow: the rows of a group share a fold. `groups` may be empty.
/// A fold stays empty only if there are fewer groups than folds.
pub fn stratified_groups(classes: &[u32], groups: &[u32], folds: usize, seed: Seed) -> Vec<u32> {
    let firsts = first_rows(groups);
    let mut leaders: Vec<usize> = (0..firsts.len()).filter(|&r| firsts[r] as usize == r).collect();
    if leaders.len() == firsts.len() {
        return stratified(classes, folds, seed);
    }
    let rows_of = sizes(&firsts);
    leaders.shuffle(&mut seed.rng());
    // Large groups first, so that the small ones can even the folds out.
    leaders.sort_by_key(|&leader| (classes[leader], std::cmp::Reverse(rows_of[leader])));
    let (mut fold_of, mut in_all) = (vec![0; classes.len()], vec![0; folds]);
    for class in leaders.chunk_by(|&a, &b| classes[a] == classes[b]) {
        let mut in_class = vec![0; folds];
        for &leader in class {
            let fold = (0..folds).min_by_key(|&f| (in_class[f], in_all[f])).expect("there is one");
            in_class[fold] += rows_of[leader];
            in_all[fold] += rows_of[leader];
            fold_of[leader] = fold as u32;
        }
    }
    firsts.iter().map(|&first| fold_of[first as usize]).collect()
}
