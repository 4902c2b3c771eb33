//! A model whose categories are made of prototypes, and what a row of a stream teaches it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Categories;
use crate::art::Neighbour;
use crate::function::Merging;
use crate::prototypes::{Metric, Store, Update};
use crate::table::snap;

/// The body of a model that answers by distance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prototypes {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) merging: Option<Merging>,
    pub(super) metric: Metric,
    pub(super) store: Store,
    /// What each feature is clipped to, so that one wild cell does not decide a row's category.
    /// While this is empty it is [0, 1], and it widens with the rows that are learned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) limits: Vec<[f64; 2]>,
}

/// A row, and where it lies among the prototypes.
#[derive(Clone, Debug, Default)]
pub(super) struct Located {
    pub point: Vec<f64>,
    /// The nearest prototype of each group.
    pub found: Vec<Neighbour>,
    pub is_clipped: bool,
}

impl Prototypes {
    /// Clips whole rows of normalised features. Counts the cells that lay outside.
    pub(super) fn clip(&self, cells: &mut [f64]) -> usize {
        let mut clipped = 0;
        for row in cells.chunks_mut(self.limits.len()) {
            for (cell, &[low, high]) in row.iter_mut().zip(&self.limits) {
                let inside = cell.max(low).min(high);
                clipped += usize::from(inside != *cell);
                *cell = snap(inside);
            }
        }
        clipped
    }

    pub(super) fn locate(&self, features: &[f64], row: &mut Located) {
        self.metric.apply(features, &mut row.point);
        self.store.search(&row.point, &mut row.found);
    }

    /// That of a row's nearest prototype.
    pub(super) fn category(&self, row: &Located) -> u32 {
        self.store.category(Store::two_nearest(&row.found)[0].0)
    }

    /// Learns from a row that is not clipped, and returns the category that took it.
    ///
    /// A classifier keeps each row that it got wrong, as IB2 does (Aha, Kibler and Albert 1991). In
    /// a clusterer, a label moves no border: it names a category, or claims a row far from all.
    pub(super) fn learn(
        &mut self,
        categories: &mut Categories,
        features: &[f64],
        row: &mut Located,
        class: Option<u32>,
        is_classifier: bool,
    ) -> u32 {
        // Clipped, an outlier would pass for a row at the edge.
        if row.is_clipped {
            self.locate(features, row);
        }
        let (Located { point, found, .. }, store) = (&*row, &mut self.store);
        let (place, distance) = Store::two_nearest(found)[0];
        let name = categories.listed(store.category(place)).class;
        let (is_near, is_wrong) = (distance <= store.reach, name.is_some() && name != class);
        let is_kept = match is_classifier && name.is_some() {
            true => is_wrong || !is_near || store.has_room(),
            false => name != class && distance > store.link,
        };
        let of_class = |store: &Store, categories: &mut Categories| {
            let known = class.and_then(|c| store.nearest_of(c, found).or(categories.of_class(c)));
            known.unwrap_or_else(|| categories.open(class, true))
        };
        let category = if class.is_some() && is_kept {
            let category = of_class(store, categories);
            if is_wrong && is_near {
                store.weaken(place);
            }
            store.add(point, category, categories.listed(category).class);
            category
        } else {
            match store.update(point, found) {
                Update::Outlier(nearest) => {
                    categories.count(nearest, None);
                    return nearest;
                }
                Update::Taken(category) => category,
                Update::NewKind(points) => {
                    let category = of_class(store, categories);
                    points.iter().for_each(|point| store.add(point, category, class));
                    category
                }
            }
        };
        if class.is_some() && categories.listed(category).class.is_none() {
            categories.listed(category).class = class;
            store.name(category, class);
        }
        categories.count(category, Some(features));
        for emptied in store.take_emptied().into_iter().filter(|&number| number != category) {
            categories.retain(&|number| number != emptied);
        }
        self.widen(features);
        category
    }

    fn widen(&mut self, features: &[f64]) {
        if self.limits.is_empty() && features.iter().any(|x| !(0.0..=1.0).contains(x)) {
            self.limits = vec![[0.0, 1.0]; features.len()];
        }
        for ([low, high], &x) in self.limits.iter_mut().zip(features) {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }
}
