//! Principal axes.

use nalgebra::DMatrix;

use crate::sorting;

/// The eigenvalues of a symmetric matrix, the largest first, and a column with the vector of each.
pub fn principal_axes(symmetric: DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>) {
    let eigen = symmetric.symmetric_eigen();
    let values = &eigen.eigenvalues;
    let falling = sorting::order(values.len(), &|a, b| values[b].total_cmp(&values[a]));
    (falling.iter().map(|&at| values[at]).collect(), eigen.eigenvectors.select_columns(&falling))
}
