//! Stable sorts that share one compiled copy of the standard library's, which is large.

use std::cmp::Ordering;

/// The numbers below `count`, in rising order by `compare`.
pub fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// As [`slice::sort_by`].
pub fn sort_by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let mut sources = order(items.len(), &|a, b| compare(&items[a], &items[b]));
    // Each cycle of the permutation is walked once, and its places are then their own sources.
    for start in 0..items.len() {
        let mut place = start;
        while sources[place] != start {
            let source = std::mem::replace(&mut sources[place], place);
            items.swap(place, source);
            place = source;
        }
        sources[place] = place;
    }
}

/// As [`slice::sort_by_key`].
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// Puts the highest `score` first.
pub fn sort_best_first<T>(items: &mut [T], score: impl Fn(&T) -> f64) {
    // Adding 0 makes -0 equal to 0.
    sort_by(items, |a, b| (score(b) + 0.0).total_cmp(&(score(a) + 0.0)));
}

/// Sorts numbers, at the standard library's full speed.
pub fn sort_numbers(numbers: &mut [f64]) {
    numbers.sort_unstable_by(f64::total_cmp);
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    #[test]
    fn it_is_the_standard_stable_sort() {
        let mut rng = crate::random::Seed(0).rng();
        for length in 0..60 {
            let mut ours = Vec::from_iter((0..length).map(|at| (rng.random_range(0..9), at)));
            let mut theirs = ours.clone();
            super::sort_by_key(&mut ours, |pair| pair.0);
            theirs.sort_by_key(|pair| pair.0);
            assert_eq!(ours, theirs);
        }
    }
}
