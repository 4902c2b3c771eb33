//! Whether rows may all come from one normal distribution.

use crate::random::scattered;
use crate::sorting::sort_numbers;
use crate::stats::{mean, principal_components};
use crate::table::Matrix;

/// More rows would tell a cloud from a normal one by flaws that make no cluster.
const MOST_ROWS: usize = 2000;
/// About the share of normal clouds that fail.
const RISK: f64 = 0.002;
/// The A² that an exponential sample of unknown scale reaches about once in a thousand.
const RADIAL_LIMIT: f64 = 3.0;

/// Tests each coordinate, the first two principal components, and the radii in their plane, by which
/// rings are told.
pub(super) fn is_normal(points: &Matrix) -> bool {
    let points = points.select(&Vec::from_iter(scattered(points.rows()).take(MOST_ROWS)));
    // The inverse of D'Agostino and Stephens's p-value, without its small quadratic term.
    let limit = (1.2937 + libm::log((points.width() + 2) as f64 / RISK)) / 5.709;
    let above = |z: f64| 0.5 * libm::erfc(z / std::f64::consts::SQRT_2);
    let passes = |scores: Vec<f64>| anderson_darling(scores, &above) < limit;
    let column = |i: usize| standardised(&Vec::from_iter(points.iter().map(|point| point[i])));
    if !(0..points.width()).map(column).all(passes) {
        return false;
    }
    let plane = principal_components(points).map(|own| standardised(&own.places));
    let squares = plane[0].iter().zip(&plane[1]).map(|(x, y)| x * x + y * y).collect();
    anderson_darling(squares, &|square| libm::exp(-square / 2.0)) < RADIAL_LIMIT
        && plane.into_iter().all(passes)
}

/// With a mean of 0 and a variance of 1; empty if the values do not vary.
fn standardised(values: &[f64]) -> Vec<f64> {
    let centre = mean(values);
    let deviation =
        mean(&Vec::from_iter(values.iter().map(|x| (x - centre) * (x - centre)))).sqrt();
    values.iter().filter(|_| deviation > 1e-10).map(|x| (x - centre) / deviation).collect()
}

/// A² against the distribution that has the given share `above` each value; 0 of no values.
fn anderson_darling(mut values: Vec<f64>, above: &dyn Fn(f64) -> f64) -> f64 {
    sort_numbers(&mut values);
    let terms = values.iter().zip(values.iter().rev()).enumerate().map(|(rank, (&low, &high))| {
        -1.0 - (2 * rank + 1) as f64 / values.len() as f64
            * libm::log((1.0 - above(low)) * above(high))
    });
    terms.sum()
}
