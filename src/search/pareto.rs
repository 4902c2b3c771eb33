//! The trade between size and fitness.

use crate::sorting;

/// The fittest of each size that beats all smaller ones, smallest first. Ties go to the earlier.
pub(crate) fn pareto_front<T>(
    items: impl IntoIterator<Item = T>,
    size_and_fitness: impl Fn(&T) -> (usize, f64),
) -> Vec<T> {
    let mut front: Vec<_> = items.into_iter().map(|item| (size_and_fitness(&item), item)).collect();
    sorting::sort_by(&mut front, |(a, _), (b, _)| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    front.dedup_by(|(larger, _), (smaller, _)| larger.1 <= smaller.1);
    front.into_iter().map(|(_, item)| item).collect()
}
