//! k-means on prototypes, each weighted by its share of the rows.

use super::graph::Graph;
use super::means;
use crate::art::{Centroids, squared_distance};
use crate::stats::sizes;
use crate::table::Matrix;

const ROUNDS: usize = 20;
const STARTS: usize = 10;
/// A cut of the tree gives way if it explains under this share of the variance that k-means does.
const LEAST_EXPLAINED: f64 = 0.8;
/// Rows along curves have a lower concentration than this, and their variance says little.
const CURVES: f64 = 0.2;
/// A category is negligible under this share of the rows.
const NEGLIGIBLE: f64 = 0.01;

/// Lloyd's algorithm, from `count` groups. None is left empty.
pub(super) fn settle(places: &Matrix, shares: &[f64], groups: &mut [u32], count: usize) {
    let mut members = sizes(groups);
    for _ in 0..ROUNDS {
        let weighted = places.iter().zip(shares.iter().copied());
        let (centres, _) = means(weighted, groups, (count, places.width()));
        let mut has_moved = false;
        for (group, nearest) in
            groups.iter_mut().zip(Centroids::new(&centres).labels(places.values()))
        {
            if nearest != *group && members[*group as usize] > 1 {
                members[*group as usize] -= 1;
                members[nearest as usize] += 1;
                (*group, has_moved) = (nearest, true);
            }
        }
        if !has_moved {
            break;
        }
    }
}

impl Graph {
    /// Better groups than those of a `cut` at a count that the user chose, if there are any. A
    /// graph with more parts than that spends categories on small or arbitrary ones.
    pub(super) fn better_than(&self, cut: &[u32], count: usize) -> Option<Vec<u32>> {
        let (explained, smallest) = self.explained(cut, count);
        if self.concentration < CURVES && smallest >= NEGLIGIBLE {
            return None;
        }
        let between = |a, b| squared_distance(self.means.row(a), self.means.row(b));
        let distances = Matrix::from_fn(self.len(), self.len(), between);
        let tries = (0..STARTS)
            .filter_map(|start| self.k_means(&distances, start * self.len() / STARTS, count));
        let ranked = tries.map(|groups| (self.explained(&groups, count).0, groups));
        let (most, groups) =
            ranked.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
        (explained < LEAST_EXPLAINED * most).then_some(groups)
    }

    /// Seeds: `first`, then each time the prototype that most lowers the squared distances to the
    /// nearest seed. `None` if there are not enough different means.
    fn k_means(&self, distances: &Matrix, first: usize, count: usize) -> Option<Vec<u32>> {
        let (mut groups, mut gaps) = (vec![0; self.len()], vec![f64::INFINITY; self.len()]);
        let mut seed = first;
        for group in 0..count as u32 {
            for (prototype, &distance) in distances.row(seed).iter().enumerate() {
                if distance < gaps[prototype] {
                    (groups[prototype], gaps[prototype]) = (group, distance);
                }
            }
            let left = |to: &[f64]| -> f64 {
                to.iter()
                    .zip(&gaps)
                    .zip(&self.shares)
                    .map(|((to, gap), share)| share * to.min(*gap))
                    .sum()
            };
            seed = distances.iter().map(left).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?.0;
        }
        (sizes(&groups).len() == count).then(|| {
            settle(&self.means, &self.shares, &mut groups, count);
            groups
        })
    }

    /// The variance between groups, and the smallest one's share of the rows.
    fn explained(&self, groups: &[u32], count: usize) -> (f64, f64) {
        let (width, weighted) =
            (self.means.width(), self.means.iter().zip(self.shares.iter().copied()));
        let (centres, shares) = means(weighted, groups, (count, width));
        (super::between(&centres, &shares), shares.into_iter().fold(1.0, f64::min))
    }
}
