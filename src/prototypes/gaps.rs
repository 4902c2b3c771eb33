//! Fills a gap from the nearest point that has the feature. One value for all of a column's gaps
//! would make a cluster of their rows, or carry them into another.

use crate::table::{Matrix, snap};

/// `gaps` marks the cells of `rows` to fill. The `donors` are features times their `weights`, and
/// `lacks` tells whether a donor has a gap of its own in a feature.
pub(crate) fn fill_gaps(
    rows: &mut [f64],
    gaps: &[bool],
    weights: &[f64],
    donors: &Matrix,
    lacks: &dyn Fn(usize, usize) -> bool,
) {
    let (width, count) = (weights.len(), donors.rows());
    let by_feature = Matrix::from_fn(width, count, |i, donor| donors.row(donor)[i]);
    let all = rows.chunks_mut(width).zip(gaps.chunks(width));
    for (row, gaps) in all.filter(|(_, gaps)| gaps.contains(&true)) {
        let (mut distances, counted) = (vec![0.0; count], (0..width).filter(|&i| weights[i] > 0.0));
        for i in counted.clone().filter(|&i| !gaps[i]) {
            let x = weights[i] * row[i];
            distances
                .iter_mut()
                .zip(by_feature.row(i))
                .for_each(|(sum, y)| *sum += (x - y) * (x - y));
        }
        for i in counted.filter(|&i| gaps[i]) {
            let mut least = f64::INFINITY;
            for (donor, &distance) in distances.iter().enumerate() {
                if distance < least && !lacks(donor, i) {
                    (least, row[i]) = (distance, snap(donors.row(donor)[i] / weights[i]));
                }
            }
        }
    }
}
