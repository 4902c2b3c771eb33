//! The values that a scalar can take in `f64`, for any row, category and `alpha`.

use std::cmp::{max_by, min_by};

/// An interval in which -0 lies below 0. Rounding is monotonic, so an operator's results at the
/// ends of its operands' ranges bound all its results, to the bit.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
    /// If so, the interval is unbounded.
    pub may_be_nan: bool,
}

pub(super) const SMALLEST_POSITIVE: f64 = 0f64.next_up();

impl Range {
    pub const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    /// The smallest range that holds all the values.
    pub fn around<const N: usize>(values: [f64; N]) -> Self {
        if values.iter().any(|value| value.is_nan()) {
            return Self::ANY;
        }
        let low = values.into_iter().fold(values[0], |a, b| min_by(a, b, f64::total_cmp));
        let high = values.into_iter().fold(values[0], |a, b| max_by(a, b, f64::total_cmp));
        Self { low, high, may_be_nan: false }
    }

    /// Whether this is the only value, to the bit.
    pub fn is(self, value: f64) -> bool {
        [self.low, self.high].map(f64::to_bits) == [value.to_bits(); 2]
    }

    /// Whether the value is possible, telling 0 from -0.
    pub fn holds(self, value: f64) -> bool {
        self.low.total_cmp(&value).is_le() && value.total_cmp(&self.high).is_le()
    }

    pub fn is_zero(self) -> bool {
        self.low == 0.0 && self.high == 0.0
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn union(self, other: Self) -> Self {
        if self.may_be_nan || other.may_be_nan {
            return Self::ANY;
        }
        Self::around([self.low, self.high, other.low, other.high])
    }

    /// For an operator that is monotonic in each operand.
    pub fn combine(self, other: Self, operator: impl Fn(f64, f64) -> f64) -> Self {
        if self.may_be_nan || other.may_be_nan {
            return Self::ANY;
        }
        let (a, b) = (self, other);
        Self::around(
            [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)]
                .map(|(a, b)| operator(a, b)),
        )
    }

    pub fn times(self, other: Self) -> Self {
        // Zero times infinity is NaN, and the zero may lie inside the interval.
        if (self.may_be_zero() && !other.is_finite()) || (other.may_be_zero() && !self.is_finite())
        {
            return Self::ANY;
        }
        self.combine(other, |a, b| a * b)
    }

    /// A guarded division gives 1 for a zero divisor.
    pub fn over(self, divisor: Self, is_guarded: bool) -> Self {
        if !divisor.may_be_zero() {
            return self.combine(divisor, |a, b| a / b);
        }
        if !is_guarded || divisor.may_be_nan {
            return Self::ANY;
        }
        let negative = (divisor.low < 0.0).then_some([divisor.low, -SMALLEST_POSITIVE]);
        let positive = (divisor.high > 0.0).then_some([SMALLEST_POSITIVE, divisor.high]);
        let quotients = [negative, positive]
            .into_iter()
            .flatten()
            .map(|ends| self.over(Self::around(ends), false));
        quotients.fold(Self::around([1.0]), Self::union)
    }

    /// For `min` and `max`, which may give either of two zeros.
    pub fn select(self, other: Self, operator: impl Fn(f64, f64) -> f64) -> Self {
        let mut range = self.combine(other, operator);
        for zero in [0.0, -0.0] {
            if range.may_be_zero() && (self.holds(zero) || other.holds(zero)) {
                range = range.union(Self::around([zero]));
            }
        }
        range
    }

    /// The root of the absolute value.
    pub fn root(self) -> Self {
        if self.may_be_nan {
            return Self::ANY;
        }
        let nearest_zero = 0f64.clamp(self.low, self.high);
        Self::around([self.low, nearest_zero, self.high].map(|value| value.abs().sqrt()))
    }
}
