//! Categories that are made of several prototypes, and so can have any shape.
//!
//! 1. The training loop makes a `placement` of many small prototypes. A row belongs to the nearest.
//! 2. Each row links its prototype to the next nearest, which makes a `graph`.
//! 3. The merge rule joins groups of prototypes two at a time, which makes a `tree`.
//! 4. The stop rule picks a level of that tree, and the graph's `spectrum` mends its borders.

mod dither;
mod graph;
mod kmeans;
mod labelled;
mod placement;
mod spectrum;
mod tree;

pub(crate) use graph::Graph;
pub(crate) use labelled::{ByClass, from_stored, place_by_class};
pub(crate) use placement::Placement;
pub(crate) use tree::Tree;

use crate::Result;
use crate::art::Params;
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
        && let Some(groups) = kmeans::better_than(&graph, &categories, count)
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

#[cfg(test)]
mod tests;
