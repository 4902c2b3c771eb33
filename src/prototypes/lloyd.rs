//! Lloyd's algorithm for k-means.

use crate::art::Centroids;
use crate::stats::{group_means, sizes};
use crate::table::Matrix;

/// Moves each point to the group with the nearest mean, at most `rounds` times. Groups are
/// numbered from 0, and none loses its last point.
pub(crate) fn lloyd(points: &Matrix, weights: Option<&[f64]>, groups: &mut [u32], rounds: usize) {
    let mut members = sizes(groups);
    for _ in 0..rounds {
        let (centres, _) = group_means(points, weights, groups, members.len());
        let (nearest, mut has_moved) = (Centroids::new(&centres).labels(points.values()), false);
        for (group, nearest) in groups.iter_mut().zip(nearest) {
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
