//! The regularised incomplete beta function, on which every p-value and limit here rests.
//!
//! `statrs` has one, but it stops after 140 terms and subtracts huge log-gammas, which loses digits
//! on millions of rows, and it uses the platform's `exp` and `ln`.

use std::f64::consts::TAU;

use libm::{exp, lgamma, log, log1p};

/// `I(x; a, b)`. It takes `y = 1 - x` as well, because whichever is near 0 holds the digits.
pub(crate) fn incomplete_beta(a: f64, b: f64, x: f64, y: f64) -> f64 {
    if x == 0.0 || y == 0.0 {
        return x;
    }
    let below_mean = a * y - b * x;
    if below_mean < 0.0 {
        return 1.0 - incomplete_beta(b, a, y, x);
    }
    // x^a y^b / B(a, b), with the large terms of Stirling's formula cancelled by hand.
    let n = a + b;
    let exponent = stirling_rest(n)
        - stirling_rest(a)
        - stirling_rest(b)
        - deviance(a, n * x, -below_mean)
        - deviance(b, n * y, below_mean);
    (a * b / (TAU * n)).sqrt() * exp(exponent) / fraction(a, b, x, below_mean)
}

/// DiDonato and Morris's continued fraction, by Lentz's method.
fn fraction(a: f64, b: f64, x: f64, below_mean: f64) -> f64 {
    let mut value = a * (below_mean + 1.0) / (a + 1.0);
    let (mut upper, mut lower) = (value, 0.0);
    // The slowest case, 2^53 rows at the mean, takes about a million terms.
    for term in 1..10_000_000 {
        let m = f64::from(term);
        let shared = m * (b - m) * x / (a + 2.0 * m - 1.0);
        let numerator = shared * (a + m - 1.0) * (a + b + m - 1.0) * x / (a + 2.0 * m - 1.0);
        let denominator =
            m + shared + (a + m) * (below_mean + 1.0 + m * (2.0 - x)) / (a + 2.0 * m + 1.0);
        lower = 1.0 / (denominator + numerator * lower);
        upper = denominator + numerator / upper;
        value *= upper * lower;
        if (upper * lower - 1.0).abs() <= 2.0 * f64::EPSILON {
            break;
        }
    }
    value
}

/// What Stirling's formula leaves out of `ln Γ(z)`.
fn stirling_rest(z: f64) -> f64 {
    if z < 30.0 {
        return lgamma(z) - (z - 0.5) * log(z) + z - 0.5 * log(TAU);
    }
    let w = 1.0 / (z * z);
    (1.0 / 12.0 - w * (1.0 / 360.0 - w * (1.0 / 1260.0 - w / 1680.0))) / z
}

/// `count ln(count / expected) + gap`, where `gap` is `expected - count`.
fn deviance(count: f64, expected: f64, gap: f64) -> f64 {
    let ratio = if gap.abs() < 0.5 * count { log1p(gap / count) } else { log(expected / count) };
    gap - count * ratio
}

/// The least number in `(0, highest]` that is `enough`, which must hold for all above it too.
pub(super) fn least(highest: f64, enough: impl Fn(f64) -> bool) -> f64 {
    // Positive floats are ordered as their bits, so this is exact after at most 63 halvings.
    let (mut low, mut high) = (0, highest.to_bits());
    while high - low > 1 {
        let middle = low.midpoint(high);
        if enough(f64::from_bits(middle)) {
            high = middle;
        } else {
            low = middle;
        }
    }
    f64::from_bits(high)
}
