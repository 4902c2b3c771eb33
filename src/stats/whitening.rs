//! Coordinates in which the rows of one class spread about equally in all directions.

use nalgebra::DMatrix;

/// The lower triangular map that makes a positive definite covariance the identity.
pub fn inverse_root(covariance: DMatrix<f64>) -> DMatrix<f64> {
    let identity = DMatrix::identity(covariance.nrows(), covariance.nrows());
    let root = covariance.cholesky().expect("it is positive definite").unpack();
    root.solve_lower_triangular(&identity).expect("its diagonal is positive")
}
