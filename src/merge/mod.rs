//! Categories that are made of several prototypes, and so can have any shape.
//!
//! 0. Columns are weighted by their `relevance`.
//! 1. The training loop makes a `placement` of many small prototypes. A row belongs to the nearest.
//! 2. Each row links its prototype to the next nearest, which makes a `graph`.
//! 3. The merge rule joins groups of prototypes two at a time, which makes a `tree`.
//! 4. The stop rule picks a level of that tree, and the graph's `spectrum` mends its borders.
//!    Rows that pass for one normal `cloud` get one category.

mod cloud;
mod dither;
mod graph;
mod kmeans;
mod labelled;
mod placement;
mod relevance;
mod spectrum;
mod tree;

use serde::Serialize;

pub(crate) use graph::Graph;
pub(crate) use labelled::{ByClass, from_stored, place_by_class};
pub(crate) use placement::Placement;
pub(crate) use relevance::weights;
pub(crate) use tree::Tree;

use crate::Result;
use crate::art::Params;
use crate::expr::Expr;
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
    pub count: Count,
}

/// How the number of merged categories came about.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Count {
    /// `None` where no rules merged prototypes.
    pub count_chosen_by: Option<CountChoice>,
    /// Up to two that the stop rule finds nearly as good, the better first.
    pub other_counts: Vec<usize>,
}

/// What chose that number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CountChoice {
    /// The user.
    Categories,
    /// The rows' classes.
    Classes,
    /// The stop rule.
    StopRule,
    /// The rows pass for one normal cloud, so there is one.
    NoClusters,
}

/// Clusters the placement's rows. The number of categories is the one that it wants, else the one
/// that best fits the `known` classes, else the stop rule's.
pub(crate) fn cluster(
    placement: &Placement,
    rules: &Merging,
    known: &[Option<u32>],
) -> Result<Merged> {
    let graph = placement.graph()?;
    let tree = Tree::new(&graph, &rules.merge, placement.wanted.unwrap_or(1));
    let given = placement.wanted.map(|wanted| (wanted.min(graph.len()), CountChoice::Categories));
    let fitted = || Some((by_classes(&graph, &tree, &rules.stop, known)?, CountChoice::Classes));
    let mut other_counts = Vec::new();
    let (count, chosen_by) = given.or_else(fitted).unwrap_or_else(|| {
        other_counts = tree.stop(&graph, &rules.stop);
        let count = other_counts.remove(0);
        (count, if count == 1 { CountChoice::NoClusters } else { CountChoice::StopRule })
    });
    let mut categories = tree.cut(&graph, count);
    if placement.wanted.is_some()
        && count <= spectrum::MOST_REFINED
        && let Some(groups) = kmeans::better_than(&graph, &categories, count)
    {
        categories = groups;
        tree::number_by_size(&mut categories, &graph.shares);
    }
    let (centroids, prototypes) = graph.shrunk(&categories, placement.rows.points);
    let count = Count { count_chosen_by: Some(chosen_by), other_counts };
    Ok(Merged { params: graph.params, centroids, categories, prototypes, count })
}

/// The count that best fits the `known` classes, unless none fits them better than chance.
fn by_classes(graph: &Graph, tree: &Tree, stop: &Expr, known: &[Option<u32>]) -> Option<usize> {
    let labelled = graph.prototypes.iter().zip(known).filter_map(|(&p, &c)| Some((p, c?)));
    let (prototypes, classes): (Vec<u32>, Vec<u32>) = labelled.unzip();
    classes.first()?;
    // A few labels fit many levels alike, and the stop rule then decides.
    let merits = tree.levels(graph).map(|(count, measures)| {
        let labels = of_rows(&tree.cut(graph, count), &prototypes);
        ((ari(&labels, &classes), stop.rank(&measures)), count)
    });
    let ((agreement, _), count) = merits.reduce(|a, b| if b.0 > a.0 { b } else { a })?;
    // By chance, the best level's ARI seldom reaches 10 over the number of rows.
    (agreement > (10.0 / classes.len() as f64).clamp(0.02, 0.5)).then_some(count)
}

/// Each row's category, from each prototype's and each row's prototype.
pub(crate) fn of_rows(categories: &[u32], prototypes: &[u32]) -> Vec<u32> {
    prototypes.iter().map(|&prototype| categories[prototype as usize]).collect()
}
