//! Dealing rows into folds.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::groups::first_rows;
use crate::random::Seed;
use crate::sorting;
use crate::stats::sizes;

/// Each row's fold: by [`blocks`] for serial rows, and else by [`stratified_groups`].
pub(crate) fn deal(
    classes: &[u32],
    groups: &[u32],
    is_serial: bool,
    folds: usize,
    seed: Seed,
) -> Vec<u32> {
    if is_serial {
        blocks(classes, folds, seed)
    } else {
        stratified_groups(classes, groups, folds, seed)
    }
}

/// Each row's fold, for rows in serial order. A fold has one contiguous block of each class, so a
/// log that turns faulty has both states in every fold, and classes that alternate quickly are cut
/// at the same times. The seed moves the cuts, so one block runs on from the last row to the first.
/// The folds' sizes differ by at most one.
pub fn blocks(classes: &[u32], folds: usize, seed: Seed) -> Vec<u32> {
    let (rows, sizes) = (classes.len(), sizes(classes));
    let mut passed = vec![0u64; sizes.len()];
    let progress = classes.iter().zip(0u64..).map(|(&class, row)| {
        passed[class as usize] += 1;
        // How far through its class the row is, and below that its number.
        (((2 * passed[class as usize] - 1) << 31) / u64::from(sizes[class as usize])) << 32 | row
    });
    let mut order = Vec::from_iter(progress);
    order.sort_unstable();
    let (shift, mut fold_of) = (seed.rng().random_range(0..=rows), vec![0; rows]);
    for (place, entry) in order.into_iter().enumerate() {
        fold_of[entry as u32 as usize] = ((place + shift) % rows * folds / rows) as u32;
    }
    fold_of
}

/// Which serial rows are held out, or so near to such a row of their class that they would give it
/// away. Each side of a block loses half its length, but at most a twentieth of the class.
pub(crate) fn near_held_out(classes: &[u32], is_held_out: &[bool], folds: usize) -> Vec<bool> {
    let reach = Vec::from_iter(sizes(classes).iter().map(|size| size / (2 * folds.max(10) as u32)));
    let (rows, mut is_near) = (classes.len(), is_held_out.to_vec());
    for is_forward in [true, false] {
        let mut left = vec![0; reach.len()];
        for row in (0..rows).map(|row| if is_forward { row } else { rows - 1 - row }) {
            let class = classes[row] as usize;
            is_near[row] |= left[class] > 0;
            left[class] =
                if is_held_out[row] { reach[class] } else { left[class].saturating_sub(1) };
        }
    }
    is_near
}

/// Each row's fold. The folds' sizes differ by at most one, and so do their shares of each class.
pub fn stratified(classes: &[u32], folds: usize, seed: Seed) -> Vec<u32> {
    let mut rows: Vec<usize> = (0..classes.len()).collect();
    rows.shuffle(&mut seed.rng());
    // Each class is dealt on from where the one before it ends.
    let starts =
        sizes(classes).into_iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
    let (mut dealt, mut fold_of) = (Vec::from_iter(starts), vec![0; classes.len()]);
    for row in rows {
        fold_of[row] = dealt[classes[row] as usize] % folds as u32;
        dealt[classes[row] as usize] += 1;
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
    sorting::sort_by_key(&mut leaders, |&leader| {
        (classes[leader], std::cmp::Reverse(rows_of[leader]))
    });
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
