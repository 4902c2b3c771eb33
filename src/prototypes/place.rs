//! Fills a store from rows.

use std::collections::BTreeMap;

use super::update::MEMORY;
use super::{Store, lloyd};
use crate::art::Centroids;
use crate::sorting::sort_numbers;
use crate::stats::{group_means, sizes, variance_within};
use crate::table::Matrix;

/// The rows by which a store's reach is measured.
const MEASURED_ROWS: usize = 500;

/// About how many prototypes trace a table, and still make a quick search.
pub(crate) fn usual_count(dimensions: usize) -> usize {
    (100_000 / dimensions).clamp(64, 384)
}

impl Store {
    /// Takes prototypes that were placed elsewhere, each with its category.
    pub fn of<'a>(prototypes: impl Iterator<Item = (&'a [f64], &'a u32)>) -> Self {
        let mut store = Self::default();
        prototypes.for_each(|(point, &category)| store.push(point, category, None, MEMORY));
        store
    }

    /// Adds about `wanted` prototypes: the k-means centres of each class of `points`, any start of
    /// which is a fair sample. Each takes the category of the first point that it stands for.
    pub fn place(&mut self, points: &Matrix, owners: &[(u32, Option<u32>)], wanted: usize) {
        let mut by_class = BTreeMap::<_, Vec<usize>>::new();
        (0..points.rows()).for_each(|row| by_class.entry(owners[row].1).or_default().push(row));
        for (class, members) in by_class {
            let count = (wanted * members.len()).div_ceil(points.rows()).min(members.len());
            let (own, seeds) = (points.select(&members), points.select(&members[..count]));
            let mut groups = Centroids::new(&seeds).labels(own.values());
            // More rounds gain nothing.
            lloyd(&own, None, &mut groups, 1);
            let (centres, mut weights) = group_means(&own, None, &groups, sizes(&groups).len());
            for (&group, &row) in groups.iter().zip(&members) {
                if let weight @ 1.0.. = std::mem::take(&mut weights[group as usize]) {
                    self.push(centres.row(group as usize), owners[row].0, class, weight as u32);
                }
            }
        }
    }

    /// Sets `reach` and `link` from a fair sample of points, and their `groups`, numbered from 0.
    pub fn measure(&mut self, points: &Matrix, groups: &[u32]) {
        // A point had a part in its nearest prototype, so the next one is the fairer measure.
        let (all, width) = (Centroids::new(&self.points()), points.width());
        let first = &points.values()[..width * points.rows().min(MEASURED_ROWS)];
        let found = all.k_nearest_each(first, 2);
        let last = found.chunks(all.len().min(2)).filter_map(<[_]>::last);
        let mut distances = Vec::from_iter(last.map(|next| next.distance.sqrt()));
        sort_numbers(&mut distances);
        let [median, high] = [5, 9].map(|tenths| distances[distances.len() * tenths / 10]);
        // For a Gaussian, about one point in a thousand lies further out.
        let reach = median + 2.5 * (high - median);
        self.reach = if reach > 0.0 { reach * reach } else { width as f64 };
        // That is the mean distance between two points of one group.
        self.link = self.reach.max(2.0 * variance_within(points, groups));
    }
}
