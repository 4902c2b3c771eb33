//! The means of groups of rows.

use crate::art::squared_distance;
use crate::table::Matrix;

/// The mean of the rows in each of `count` groups, and each group's total weight. Without
/// `weights`, each row counts once. The mean of an empty group is 0.
pub fn group_means(
    rows: &Matrix,
    weights: Option<&[f64]>,
    groups: &[u32],
    count: usize,
) -> (Matrix, Vec<f64>) {
    let width = rows.width();
    let (mut means, mut totals) = (Matrix::zeros(count, width), vec![0.0; count]);
    for (number, (row, &group)) in rows.iter().zip(groups).enumerate() {
        let weight = weights.map_or(1.0, |weights| weights[number]);
        totals[group as usize] += weight;
        let sum = &mut means.values_mut()[group as usize * width..][..width];
        sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += weight * x);
    }
    for (sum, &total) in means.values_mut().chunks_exact_mut(width).zip(&totals) {
        sum.iter_mut().filter(|_| total > 0.0).for_each(|sum| *sum /= total);
    }
    (means, totals)
}

/// Each row less the mean of its group. Groups are numbered from 0.
pub fn residuals(rows: &Matrix, groups: &[u32]) -> Matrix {
    let (means, _) = group_means(rows, None, groups, super::sizes(groups).len());
    let mut residuals = rows.clone();
    for (row, &group) in residuals.values_mut().chunks_exact_mut(rows.width()).zip(groups) {
        row.iter_mut().zip(means.row(group as usize)).for_each(|(x, mean)| *x -= mean);
    }
    residuals
}

/// The mean squared distance of a row from the mean of its group.
pub fn variance_within(rows: &Matrix, groups: &[u32]) -> f64 {
    let squares = |row: &[f64]| row.iter().map(|x| x * x).sum::<f64>();
    residuals(rows, groups).iter().map(squares).sum::<f64>() / rows.rows() as f64
}

/// The variance of points whose `shares` add up to 1.
pub fn weighted_variance(points: &Matrix, shares: &[f64]) -> f64 {
    let (centre, _) = group_means(points, Some(shares), &vec![0; shares.len()], 1);
    let term = |(point, share)| share * squared_distance(point, centre.row(0));
    points.iter().zip(shares).map(term).sum()
}
