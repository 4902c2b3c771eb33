//! Categories as rules, in the table's own units and names.

use std::fmt;

use serde::Serialize;

use super::{Body, Category, Model};
use crate::table::{Feature, GRID};

/// A category in the table's own terms: its box, or its centre and spread.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rule<'a> {
    /// The category's number.
    pub category: usize,
    /// Its name, if it has one.
    pub class: Option<&'a str>,
    /// The training rows that it took.
    pub rows: u64,
    /// A stream made it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new_category: bool,
    /// One for each column.
    pub conditions: Vec<Condition<'a>>,
}

/// What a rule says of one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Condition<'a> {
    /// A range that includes both ends.
    Within {
        /// The column's name.
        column: &'a str,
        /// The low end.
        min: f64,
        /// The high end.
        max: f64,
    },
    /// A range that includes neither end.
    Between {
        /// The column's name.
        column: &'a str,
        /// The low end, if there is one.
        above: Option<f64>,
        /// The high end, if there is one.
        below: Option<f64>,
    },
    /// The text that the column may have.
    OneOf {
        /// The column's name.
        column: &'a str,
        /// Its values.
        one_of: Vec<&'a str>,
    },
    /// The text that the column may not have.
    NoneOf {
        /// The column's name.
        column: &'a str,
        /// Its values.
        none_of: Vec<&'a str>,
    },
    /// Where the numbers of a category's rows lie.
    Around {
        /// The column's name.
        column: &'a str,
        /// Their mean.
        centre: f64,
        /// Their standard deviation.
        spread: f64,
    },
    /// The text that a category's rows have.
    Mostly {
        /// The column's name.
        column: &'a str,
        /// Each value that they have, with its share of them, the commonest first.
        shares: Vec<(&'a str, f64)>,
    },
}

impl Model {
    /// Each category, by its centre and spread where distance decides, and else by its box.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        let features = self.scaler.features();
        self.categories.iter().enumerate().map(move |(position, category)| Rule {
            category: category.number as usize,
            class: self.class_of(category.number),
            rows: category.rows,
            new_category: category.is_new,
            conditions: match category.centre.is_empty() && !self.body.nodes().is_empty() {
                true => self.box_conditions(position, &features),
                false => centre_conditions(category, &features),
            },
        })
    }

    /// For each category, the complement-coded weights of its box. Where it has none, they are
    /// those of the box of two standard deviations round its centre, within [0, 1].
    pub fn weights(&self) -> Vec<Vec<f64>> {
        if let Body::Network(own) = &self.body {
            return own.nodes.iter().map(|node| node.weights.clone()).collect();
        }
        let weights = |Category { centre, variances, .. }: &Category| {
            let sides = || centre.iter().zip(variances).map(|(c, v)| (c, 2.0 * v.abs().sqrt()));
            let ends = sides().map(|(c, r)| c - r).chain(sides().map(|(c, r)| 1.0 - (c + r)));
            let mut weights: Vec<f64> = ends.map(|weight| weight.clamp(0.0, 1.0)).collect();
            weights.resize(2 * self.scaler.width(), 1.0);
            weights
        };
        self.categories.iter().map(weights).collect()
    }

    fn box_conditions<'a>(&self, position: usize, features: &[Feature<'a>]) -> Vec<Condition<'a>> {
        let mut conditions = Vec::new();
        for (index, &feature) in features.iter().enumerate() {
            let (low, high) = self.sides(position, index);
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
        conditions
    }

    /// The low and high end of a prototype's box in one scaled feature.
    pub(super) fn sides(&self, prototype: usize, feature: usize) -> (f64, f64) {
        let weights = &self.body.nodes()[prototype].weights;
        (weights[feature], 1.0 - weights[weights.len() / 2 + feature])
    }
}

fn centre_conditions<'a>(category: &Category, features: &[Feature<'a>]) -> Vec<Condition<'a>> {
    let mut conditions = Vec::new();
    for ((&feature, &mean), variance) in
        features.iter().zip(&category.centre).zip(&category.variances)
    {
        match feature {
            Feature::Number { column, min, max, .. } => {
                // Scaling rounded each value to the grid, so further digits would be noise.
                let slack = GRID * max - GRID * min;
                let deviation = variance.abs().sqrt();
                let [centre, spread] =
                    [min * (1.0 - mean) + max * mean, deviation * max - deviation * min]
                        .map(|number| roundest(number - slack, number + slack));
                conditions.push(Condition::Around { column, centre, spread });
            }
            Feature::Text { column, value } => {
                if !matches!(conditions.last(), Some(Condition::Mostly { column: last, .. }) if *last == column)
                {
                    conditions.push(Condition::Mostly { column, shares: Vec::new() });
                }
                if let (Some(Condition::Mostly { shares, .. }), true) =
                    (conditions.last_mut(), mean > 0.0)
                {
                    shares
                        .insert(shares.partition_point(|&(_, share)| share >= mean), (value, mean));
                }
            }
        }
    }
    conditions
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
            Self::Around { column, centre, spread } => {
                // Three digits of the spread, and the centre to as many places.
                let slack = spread / 200.0;
                let [centre, spread] =
                    [centre, spread].map(|n| Number(roundest(n - slack, n + slack)));
                write!(f, "{column} = {centre} ± {spread}")
            }
            Self::Mostly { column, shares } => {
                let share =
                    |(value, share): &(&str, f64)| format!("{value} ({:.0}%)", 100.0 * share);
                let more = if shares.len() > 5 { ", ..." } else { "" };
                let listed = Vec::from_iter(shares.iter().take(5).map(share)).join(", ");
                write!(f, "{column} is {listed}{more}")
            }
            Self::NoneOf { column, none_of } => match none_of[..] {
                [value] => write!(f, "{column} is not {value}"),
                _ => write!(f, "{column} is none of {{{}}}", none_of.join(", ")),
            },
        }
    }
}
