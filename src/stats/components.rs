//! Rows in two dimensions: their first two principal components.

use rand::RngExt;

use crate::random::Seed;
use crate::table::Matrix;

/// Where power iteration is slow, the directions show about as much.
const ITERATIONS: usize = 60;

/// Each row's place along one direction, and the share of the variance that lies along it.
pub struct Component {
    /// For each row, with a mean of 0.
    pub places: Vec<f64>,
    /// From 0 to 1.
    pub share: f64,
}

/// By power iteration, which takes time linear in the columns.
pub fn principal_components(mut rows: Matrix) -> [Component; 2] {
    let (count, width) = (rows.rows(), rows.width());
    let mean = weighted_sum(&rows, &vec![1.0 / count as f64; count]);
    subtract(&mut rows, &vec![1.0; count], &mean);
    let variance = dot(rows.values(), rows.values());
    let mut rng = Seed(0).rng();
    [(); 2].map(|()| {
        let mut direction: Vec<f64> = (0..width).map(|_| rng.random()).collect();
        let project = |axis: &[f64]| rows.iter().map(|row| dot(row, axis)).collect::<Vec<_>>();
        for _ in 0..ITERATIONS {
            direction = weighted_sum(&rows, &project(&direction));
            let length = dot(&direction, &direction).sqrt().max(f64::MIN_POSITIVE);
            direction.iter_mut().for_each(|weight| *weight /= length);
        }
        let places = project(&direction);
        subtract(&mut rows, &places, &direction);
        Component { share: dot(&places, &places) / variance.max(f64::MIN_POSITIVE), places }
    })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn weighted_sum(rows: &Matrix, weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; rows.width()];
    for (row, weight) in rows.iter().zip(weights) {
        sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

/// Takes its own multiple of `vector` from each row.
fn subtract(rows: &mut Matrix, multiples: &[f64], vector: &[f64]) {
    for (row, multiple) in rows.values_mut().chunks_exact_mut(vector.len()).zip(multiples) {
        row.iter_mut().zip(vector).for_each(|(value, part)| *value -= multiple * part);
    }
}
