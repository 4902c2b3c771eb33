//! Categories that are made of several prototypes, and so can have any shape.
//!
//! 1. The training loop places many small `prototypes`. A row belongs to the nearest.
//! 2. Each row links its prototype to the next nearest, which makes a `graph`.
//! 3. The merge rule joins groups of prototypes two at a time, which makes a `tree`.
//! 4. The stop rule picks a level of that tree, and the graph's `spectrum` mends its borders.

mod cloud;
mod graph;
mod kmeans;
mod labelled;
mod prototypes;
mod spectrum;
mod tree;

pub(crate) use graph::Graph;
pub(crate) use labelled::{ByClass, from_stored, place_by_class};
pub(crate) use prototypes::Placement;
pub(crate) use tree::Tree;

use crate::Result;
use crate::art::{Params, squared_distance};
use crate::function::Merging;
use crate::stats::ari;
use crate::table::Matrix;

/// The most rows that prototypes are linked by. More change nothing but the time.
pub(crate) const MAX_ROWS: usize = 20_000;

/// Prototypes, and the categories that they make up.
pub(crate) struct Merged {
    /// With the α or ρ that placed the prototypes.
    pub params: Params,
    pub centroids: Matrix,
    /// Each prototype's category. The one with the most rows is 0.
    pub categories: Vec<u32>,
    /// Each row's nearest prototype.
    pub prototypes: Vec<u32>,
}

/// Clusters the placement's rows. The number of categories is the one that it wants, else the one
/// that best fits the `known` classes, if there are any, else the stop rule's.
pub(crate) fn cluster(
    placement: &Placement,
    rules: &Merging,
    known: &[Option<u32>],
) -> Result<Merged> {
    let graph = placement.graph()?;
    let tree = Tree::new(&graph, &rules.merge, placement.wanted.unwrap_or(1));
    let count = match placement.wanted {
        Some(wanted) => wanted.min(graph.len()),
        None if known.is_empty() => tree.stop(&graph, &rules.stop),
        None => {
            let labelled = graph.prototypes.iter().zip(known).filter_map(|(&p, &c)| Some((p, c?)));
            let (prototypes, classes): (Vec<u32>, Vec<u32>) = labelled.unzip();
            // A few labels fit many levels alike, and the stop rule then decides.
            tree.best_level(&graph, |count, measures| {
                let labels = of_rows(&tree.cut(&graph, count), &prototypes);
                (ari(&labels, &classes), rules.stop.rank(measures))
            })
        }
    };
    let mut categories = tree.cut(&graph, count);
    if placement.wanted.is_some()
        && count <= spectrum::MOST_REFINED
        && let Some(groups) = graph.better_than(&categories, count)
    {
        categories = groups;
        tree::number_by_size(&mut categories, &graph.shares);
    }
    let (centroids, prototypes) = graph.shrunk(&categories, placement.rows.points);
    Ok(Merged { params: graph.params, centroids, categories, prototypes })
}

/// Each row's category, from each prototype's and each row's prototype.
pub(crate) fn of_rows(categories: &[u32], prototypes: &[u32]) -> Vec<u32> {
    prototypes.iter().map(|&prototype| categories[prototype as usize]).collect()
}

/// The weighted mean of each group's points, and its total weight. An empty group's mean is 0.
fn means<'a>(
    points: impl Iterator<Item = (&'a [f64], f64)>,
    groups: &[u32],
    (count, width): (usize, usize),
) -> (Matrix, Vec<f64>) {
    let (mut means, mut weights) = (Matrix::zeros(count, width), vec![0.0; count]);
    for ((point, weight), &group) in points.zip(groups) {
        weights[group as usize] += weight;
        let sum = &mut means.values_mut()[group as usize * width..][..width];
        sum.iter_mut().zip(point).for_each(|(sum, x)| *sum += weight * x);
    }
    for (sum, &weight) in means.values_mut().chunks_exact_mut(width).zip(&weights) {
        sum.iter_mut().filter(|_| weight > 0.0).for_each(|sum| *sum /= weight);
    }
    (means, weights)
}

/// The variance of points whose shares add up to 1.
fn between(points: &Matrix, shares: &[f64]) -> f64 {
    let weighted = || points.iter().zip(shares.iter().copied());
    let (centre, _) = means(weighted(), &vec![0; shares.len()], (1, points.width()));
    weighted().map(|(point, share)| share * squared_distance(point, centre.row(0))).sum()
}

#[cfg(test)]
mod tests;
