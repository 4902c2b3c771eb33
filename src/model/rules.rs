//! Categories as rules, in the table's own units and names.

use std::fmt;

use serde::Serialize;

use super::{Category, Model};
use crate::table::Feature;

/// The distance between two scaled values.
pub(super) const GRID: f64 = 1.0 / (1u64 << 36) as f64;

/// A category's box.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rule<'a> {
    pub category: usize,
    /// `None` in a clusterer.
    pub class: Option<&'a str>,
    /// The training rows that it won.
    pub rows: u64,
    /// One for each column.
    pub conditions: Vec<Condition<'a>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Condition<'a> {
    /// Both ends are included.
    Within {
        column: &'a str,
        min: f64,
        max: f64,
    },
    /// Neither end is included, and one may be missing.
    Between {
        column: &'a str,
        above: Option<f64>,
        below: Option<f64>,
    },
    OneOf {
        column: &'a str,
        one_of: Vec<&'a str>,
    },
    NoneOf {
        column: &'a str,
        none_of: Vec<&'a str>,
    },
}

impl Model {
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        let features = self.scaler.features();
        (0..self.categories.len()).map(move |category| {
            let mut conditions = Vec::new();
            for (index, &feature) in features.iter().enumerate() {
                let (low, high) = self.sides(category, index);
                match feature {
                    Feature::Number { column, min, max, .. } => {
                        // The roundest number that scales to an end is the table's own value.
                        let [min, max] = [low, high].map(|end| {
                            let near = |offset| unscale(end + offset, min, max);
                            roundest(near(-GRID), near(GRID))
                        });
                        conditions.push(Condition::Within { column, min, max });
                    }
                    Feature::Text { column, value } => {
                        // Slow learning leaves fractions, which count for the nearer of 0 and 1.
                        let value = (high >= 0.5).then_some(value);
                        match conditions.last_mut() {
                            Some(Condition::OneOf { column: last, one_of }) if *last == column => {
                                one_of.extend(value);
                            }
                            _ => conditions
                                .push(Condition::OneOf { column, one_of: Vec::from_iter(value) }),
                        }
                    }
                }
            }
            let Category { number, rows, .. } = self.categories[category];
            Rule { category: number as usize, class: self.class_of(number), rows, conditions }
        })
    }

    /// The low and high end, in one scaled feature, of the box round the prototypes of the
    /// category at this position.
    pub(super) fn sides(&self, category: usize, feature: usize) -> (f64, f64) {
        let ends = |prototype: usize| {
            let weights = &self.prototypes[prototype].weights;
            (weights[feature], 1.0 - weights[weights.len() / 2 + feature])
        };
        if self.assignment == super::Assignment::Choice {
            return ends(category);
        }
        let number = self.categories[category].number;
        let own = (0..self.prototypes.len()).filter(|&p| self.prototype_categories[p] == number);
        own.map(ends).fold((1.0, 0.0), |(low, high), (a, b)| (a.min(low), b.max(high)))
    }
}

/// From a scaled value to the column's own units, in a form that cannot overflow.
pub(super) fn unscale(scaled: f64, min: f64, max: f64) -> f64 {
    let scaled = scaled.clamp(0.0, 1.0);
    (min * (1.0 - scaled) + max * scaled).clamp(min, max)
}

/// A number with the fewest digits from `from` to `to`, in either direction; `from` at worst.
pub(super) fn roundest(from: f64, to: f64) -> f64 {
    let range = from.min(to)..=from.max(to);
    if range.contains(&0.0) {
        return 0.0;
    }
    // If any number of some length is in the range, the one nearest to its middle is.
    let middle = from.midpoint(to);
    let mut rounded = (0..16).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
    rounded.find(|number| range.contains(number)).unwrap_or(from)
}

/// Exact, with an exponent only where that is shorter to read.
struct Number(f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0 == 0.0 || (1e-6..1e16).contains(&self.0.abs());
        if plain { write!(f, "{}", self.0) } else { write!(f, "{:e}", self.0) }
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Within { column, min, max } if min == max => {
                write!(f, "{column} = {}", Number(*min))
            }
            Self::Within { column, min, max } => {
                write!(f, "{} <= {column} <= {}", Number(*min), Number(*max))
            }
            Self::Between { column, above, below } => {
                match (above.map(Number), below.map(Number)) {
                    (Some(above), Some(below)) => write!(f, "{above} < {column} < {below}"),
                    (Some(above), None) => write!(f, "{column} > {above}"),
                    (None, Some(below)) => write!(f, "{column} < {below}"),
                    (None, None) => write!(f, "{column} is anything"),
                }
            }
            Self::OneOf { column, one_of } => match one_of[..] {
                [value] => write!(f, "{column} is {value}"),
                _ => write!(f, "{column} is one of {{{}}}", one_of.join(", ")),
            },
            Self::NoneOf { column, none_of } => match none_of[..] {
                [value] => write!(f, "{column} is not {value}"),
                _ => write!(f, "{column} is none of {{{}}}", none_of.join(", ")),
            },
        }
    }
}
