//! Tells a new kind of row from glitches: it recurs.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Observation;
use crate::art::squared_distance;
use crate::model::Model;
use crate::model::alarm::{Alarm, Limits, Place, are_tame};

/// The latest strays that are kept.
const STRAYS: usize = 128;
/// So many of them near one row make a kind.
const RECURRENCES: usize = 12;
/// Two rows of one kind are within this many times their class's variance, as a squared distance.
/// The mean is 2.
const REACH: f64 = 3.0;
/// Where more than one row in this many strays, they may be a kind that is broader than any known.
const CROWDED: u64 = 8;
/// A new category is at least this far from the known ones, in standard deviations of a class.
const LEAST_DISTANCE: f64 = 1.8;

/// The latest rows that lay further out than nearly all ordinary ones, the oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Strays(VecDeque<Stray>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Stray {
    /// When it came.
    row: u64,
    class: Option<u32>,
    /// It is in the tail of the ordinary rows, which must not blur the start of a new kind.
    is_tail: bool,
    point: Vec<f64>,
}

impl Strays {
    pub fn fit(&self, features: usize) -> bool {
        self.0.iter().all(|stray| stray.point.len() == features && are_tame(&stray.point))
    }

    /// Adds a stray. If enough lie within `reach` of it, takes them out, with those near them.
    fn add(&mut self, stray: Stray, reach: f64) -> Option<Vec<Stray>> {
        if self.0.len() >= STRAYS {
            self.0.pop_front();
        }
        let is_near = |a: &Stray, b: &Stray| {
            a.is_tail == b.is_tail && squared_distance(&a.point, &b.point) <= reach
        };
        if self.0.iter().filter(|other| is_near(other, &stray)).count() + 1 < RECURRENCES {
            self.0.push_back(stray);
            return None;
        }
        let (near, far): (Vec<_>, Vec<_>) = self.0.drain(..).partition(|o| is_near(o, &stray));
        let (mut kind, rest): (Vec<_>, Vec<_>) =
            far.into_iter().partition(|other| near.iter().any(|member| is_near(member, other)));
        self.0 = rest.into();
        kind.extend(near.into_iter().chain([stray]));
        Some(kind)
    }

    fn are_crowded(&self, now: u64) -> bool {
        let first = self.0.len().checked_sub(STRAYS / 2).map(|first| self.0[first].row);
        first.is_some_and(|first| now.saturating_sub(first) < CROWDED * STRAYS as u64 / 2)
    }
}

impl Model {
    /// The squared distance within which two rows may be of one kind.
    pub(super) fn squared_reach(&self) -> f64 {
        REACH * self.alarm.whitening.variance.max(1.0)
    }

    pub(super) fn is_of_one_kind(&self, point: &[f64], reference: Place) -> bool {
        squared_distance(point, self.alarm.references.point(reference)) <= self.squared_reach()
    }

    /// Whether a category with another name, or none, is within reach. Only labels may add a
    /// reference there; otherwise one category would creep over its neighbour, given time.
    pub(super) fn is_on_border(&self, point: &[f64], category: u32) -> bool {
        let name = self.category(category).and_then(|own| own.class);
        let references = &self.alarm.references;
        references.iter().any(|(place, other)| {
            other.category != category
                && (name.is_none() || references.class(place) != name)
                && self.is_of_one_kind(point, place)
        })
    }

    /// Keeps a stray. If its kind has now recurred, returns the category that takes that kind: a
    /// known one that it continues or that has its class, else a new one.
    pub(super) fn note_stray(
        &mut self,
        row: &Observation,
        class: Option<u32>,
        taken_by: Option<u32>,
        limits: Limits,
        is_repeat: bool,
    ) -> Option<u32> {
        let (now, mut reach) = (self.progress.rows, self.squared_reach());
        if self.progress.strays.are_crowded(now) {
            reach = reach.max(0.4 * row.score * row.score);
        }
        let is_tail = row.score <= limits.stray.midpoint(limits.outlier);
        let stray = Stray { row: now, class, is_tail, point: row.point.clone() };
        let kind = self.progress.strays.add(stray, reach)?;
        if !is_tail && self.share_a_sentinel(kind.iter().map(|stray| &stray.point[..])) {
            return None;
        }

        let share = 1.0 / kind.len() as f64;
        let mut centre = vec![0.0; row.point.len()];
        let (mut nearest, mut scores, mut distance) = (Vec::new(), Vec::new(), 0.0);
        let references = &mut self.alarm.references;
        for Stray { point, .. } in &kind {
            centre.iter_mut().zip(point).for_each(|(mean, x)| *mean += share * x);
            references.search(point, &mut nearest);
            let (place, score) = references.judge(&nearest);
            distance += share * squared_distance(point, references.point(place)).sqrt();
            references[place].least_score = 0.0;
            scores.push(score);
        }
        let radius: f64 =
            kind.iter().map(|s| share * squared_distance(&s.point, &centre).sqrt()).sum();
        references.search(&centre, &mut nearest);
        let neighbour = references[references.judge(&nearest).0].category;

        let own = self.category_mut(neighbour);
        // A young category has not yet seen all of its kind.
        let is_young = own.is_new && own.rows < 500;
        let least = if is_young { 2.0 * reach.sqrt() } else { LEAST_DISTANCE };
        let is_apart = !is_tail && distance > least.max(1.4 * radius);
        let labelled =
            commonest_class(&kind).filter(|&class| (class as usize) < self.classes.len());
        let named = labelled.and_then(|class| self.category_of_class(class, Some(neighbour)));
        let category = match (taken_by, named) {
            (Some(category), _) if is_apart => category,
            (_, Some(category)) => category,
            _ if is_apart => self.open_category(None),
            _ => neighbour,
        };
        let class = self.category_mut(category).class;
        let has_room = 4 * self.alarm.references.len() < 5 * Alarm::usual_references(centre.len());
        if !is_tail && (is_apart || is_young || named.is_some()) {
            for stray in kind.iter().rev().take(2 * RECURRENCES) {
                self.add_reference(category, class, &stray.point, 0.0);
            }
        } else if (has_room || !is_tail) && !self.is_on_border(&centre, category) {
            self.add_reference(category, class, &centre, 0.0);
        }
        if !is_apart && !is_repeat {
            // Rows that recur at the edge of a category are ordinary, however they scored.
            let left_out = scores.into_iter().filter(|&score| score > limits.outlier);
            left_out.for_each(|score| self.alarm.calibration.add(score));
        }
        Some(taken_by.unwrap_or(category))
    }
}

/// The class that most of the labelled strays have, if most have one class.
fn commonest_class(kind: &[Stray]) -> Option<u32> {
    let mut classes: Vec<u32> = kind.iter().filter_map(|stray| stray.class).collect();
    classes.sort_unstable();
    let middle = *classes.get(classes.len() / 2)?;
    (2 * classes.iter().filter(|&&class| class == middle).count() > classes.len()).then_some(middle)
}
