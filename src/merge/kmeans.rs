//! k-means on prototypes, each weighted by its share of the rows.

use super::graph::Graph;
use super::spectrum::ROUNDS;
use crate::art::squared_distance;
use crate::prototypes::lloyd;
use crate::stats::{group_means, sizes, weighted_variance};
use crate::table::Matrix;

/// A cut of the tree gives way if it explains under this share of the variance that k-means does.
const LEAST_EXPLAINED: f64 = 0.8;
/// Rows along curves have a lower concentration than this, and their variance says little.
const CURVES: f64 = 0.2;
/// A category is negligible under this share of the rows.
const NEGLIGIBLE: f64 = 0.01;

/// Better groups than those of a `cut` at a count that the user chose, if there are any. A
/// graph with more parts than that spends categories on small or arbitrary ones.
pub(super) fn better_than(graph: &Graph, cut: &[u32], count: usize) -> Option<Vec<u32>> {
    let (own, smallest) = explained(graph, cut, count);
    if graph.concentration < CURVES && smallest >= NEGLIGIBLE {
        return None;
    }
    let groups = k_means(graph, count)?;
    (own < LEAST_EXPLAINED * explained(graph, &groups, count).0).then_some(groups)
}

/// Each seed is the prototype that most lowers the squared distances to the nearest seed. `None` if
/// there are not enough different means.
fn k_means(graph: &Graph, count: usize) -> Option<Vec<u32>> {
    let between = |a, b| squared_distance(graph.means.row(a), graph.means.row(b));
    let distances = Matrix::from_fn(graph.len(), graph.len(), between);
    let (mut groups, mut gaps) = (vec![0; graph.len()], vec![f64::INFINITY; graph.len()]);
    for group in 0..count as u32 {
        let left = |to: &[f64]| -> f64 {
            (0..to.len()).map(|own| graph.shares[own] * to[own].min(gaps[own])).sum()
        };
        let seed = distances.iter().map(left).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        for (prototype, &distance) in distances.row(seed).iter().enumerate() {
            if distance < gaps[prototype] {
                (groups[prototype], gaps[prototype]) = (group, distance);
            }
        }
    }
    (sizes(&groups).len() == count).then(|| {
        lloyd(&graph.means, Some(&graph.shares), &mut groups, ROUNDS);
        groups
    })
}

/// The variance between groups, and the smallest one's share of the rows.
fn explained(graph: &Graph, groups: &[u32], count: usize) -> (f64, f64) {
    let (centres, shares) = group_means(&graph.means, Some(&graph.shares), groups, count);
    (weighted_variance(&centres, &shares), shares.into_iter().fold(1.0, f64::min))
}
