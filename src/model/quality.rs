//! How good a clustering is.

use crate::stats::{ari, sizes};
use crate::table::Matrix;

/// The ARI over the rows that have a class, if any has.
pub(super) fn labelled_ari(labels: &[u32], classes: &[Option<u32>]) -> Option<f64> {
    let pairs = labels.iter().zip(classes).filter_map(|(&label, &class)| Some((label, class?)));
    let (labels, classes): (Vec<u32>, Vec<u32>) = pairs.unzip();
    (!labels.is_empty()).then(|| ari(&labels, &classes))
}

/// The number of classes, if they can rank clusterings: two or more, and not one for each row.
pub(super) fn telling_classes(classes: &[Option<u32>]) -> Option<usize> {
    let known: Vec<u32> = classes.iter().flatten().copied().collect();
    let count = sizes(&known).iter().filter(|&&rows| rows > 0).count();
    (2..known.len()).contains(&count).then_some(count)
}

/// The variance between clusters over that within them, each by its degrees of freedom. There
/// must be two clusters.
pub(super) fn calinski_harabasz(points: &Matrix, labels: &[u32]) -> f64 {
    let (sizes, width) = (sizes(labels), points.width());
    let mut sums = Matrix::zeros(sizes.len(), width);
    let mut squares = vec![0.0; width];
    for (point, &label) in points.iter().zip(labels) {
        let sum = &mut sums.values_mut()[label as usize * width..][..width];
        for ((sum, square), x) in sum.iter_mut().zip(&mut squares).zip(point) {
            *sum += x;
            *square += x * x;
        }
    }
    let (mut total, mut explained, mut clusters) = (vec![0.0; width], 0.0, 0.0);
    for (sum, &size) in sums.iter().zip(&sizes).filter(|(_, size)| **size > 0) {
        total.iter_mut().zip(sum).for_each(|(total, x)| *total += x);
        explained += squared_length(sum) / f64::from(size);
        clusters += 1.0;
    }
    let rows = labels.len() as f64;
    let between = explained - squared_length(&total) / rows;
    // Clusters of identical rows leave only rounding, of either sign.
    let within = (squares.iter().sum::<f64>() - explained).max(1e-9);
    between / (clusters - 1.0) * (rows - clusters) / within
}

fn squared_length(vector: &[f64]) -> f64 {
    vector.iter().map(|x| x * x).sum()
}
