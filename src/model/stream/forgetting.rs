//! Keeps a model's size bounded.
//!
//! A reference is judged by the rows of its own category, so a class that pauses loses nothing.

use rustc_hash::FxHashMap;

use super::Observation;
use crate::model::alarm::{Alarm, Place, Reference};
use crate::model::{Assignment, Category, Model};

/// The rows from one search for what to forget to the next.
const SWEEP_ROWS: u64 = 1024;
/// References are reviewed once their category has taken this many rows for each.
const ROWS_PER_REVIEW: u32 = 40;
/// A category that a stream made is forgotten after this many rows without one of its own, or
/// after `IDLE_PER_ROW` for each that it took, whichever is more.
const LEAST_IDLE: u64 = 20_000;
const IDLE_PER_ROW: u64 = 200;
/// To make room, a category loses a reference only while it has more than this.
const FEW_REFERENCES: u32 = 4;

impl Model {
    /// Adds a point to a category, in place of the least used reference if there is no room.
    pub(super) fn add_reference(
        &mut self,
        category: u32,
        class: Option<u32>,
        point: &[f64],
        least_score: f64,
    ) {
        if 2 * self.alarm.references.len() >= 5 * Alarm::usual_references(point.len()) {
            self.least_used_reference().inspect(|&place| self.remove_reference(place));
        }
        let last_seen = self.progress.rows;
        let reference = Reference { category, rows: 1, last_seen, support: 0, least_score };
        self.alarm.references.push(class, point, reference);
        let count = &mut self.category_mut(category).track.references;
        *count = count.saturating_add(1);
    }

    pub(super) fn remove_reference(&mut self, place: Place) {
        let category = self.alarm.references[place].category;
        self.alarm.references.remove(place);
        let count = &mut self.category_mut(category).track.references;
        *count = count.saturating_sub(1);
    }

    fn least_used_reference(&self) -> Option<Place> {
        let mut least: Option<(u64, Place)> = None;
        for (place, reference) in self.alarm.references.of_largest_group() {
            let can_spare = |own: &Category| own.track.references > FEW_REFERENCES;
            if least.is_none_or(|(last_seen, _)| reference.last_seen < last_seen)
                && self.category(reference.category).is_some_and(can_spare)
            {
                least = Some((reference.last_seen, place));
            }
        }
        least.map(|(_, place)| place)
    }

    pub(super) fn count_references(&mut self) {
        self.categories.iter_mut().for_each(|category| category.track.references = 0);
        for (_, reference) in self.alarm.references.iter() {
            let position = self.position(reference.category).expect("a reference has a category");
            self.categories[position].track.references += 1;
        }
    }

    /// Now and then reviews the references. Returns the categories to forget after a row that
    /// `spared` took, in the order of their numbers.
    pub(super) fn sweep(&mut self, limit: usize, spared: u32) -> Vec<u32> {
        let now = self.progress.rows;
        let sweeps = now.is_multiple_of(SWEEP_ROWS);
        if sweeps {
            self.review_references();
        } else if self.categories.len() <= limit {
            return Vec::new();
        }
        let idle = |category: &Category| now.saturating_sub(category.track.last_seen);
        let mut largest = FxHashMap::<u32, (u64, u32)>::default();
        for &Category { number, rows, class, .. } in &self.categories {
            class.inspect(|&class| {
                let known = largest.entry(class).or_insert((rows, number));
                *known = (rows, number).max(*known);
            });
        }
        let keeps_class = |c: &Category| c.class.is_some_and(|class| largest[&class].1 == c.number);
        let is_dead = |c: &&Category| {
            let is_stale =
                c.is_new && idle(c) > LEAST_IDLE.max(c.rows.saturating_mul(IDLE_PER_ROW));
            let is_empty =
                self.assignment == Assignment::NearestReference && c.track.references == 0;
            sweeps && (is_empty || (is_stale && !keeps_class(c)))
        };
        let others = self.categories.iter().filter(|category| category.number != spared);
        let (mut forgotten, mut kept): (Vec<&Category>, Vec<&Category>) = others.partition(is_dead);
        let excess = (kept.len() + 1).saturating_sub(limit);
        if excess > 0 {
            let worth = |c: &&Category| {
                let rate = c.rows as f64 / (idle(c) as f64 + SWEEP_ROWS as f64);
                (keeps_class(c), !c.is_new, rate.to_bits(), c.number)
            };
            kept.select_nth_unstable_by_key(excess - 1, worth);
            forgotten.extend(&kept[..excess]);
        }
        let mut numbers: Vec<u32> = forgotten.iter().map(|category| category.number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// Removes the references that none of their category's many rows came near.
    fn review_references(&mut self) {
        self.count_references();
        let is_due = |c: &Category| {
            c.track.rows_since_review / ROWS_PER_REVIEW >= c.track.references.max(FEW_REFERENCES)
        };
        let is_dead = |(_, reference): &(Place, &Reference)| {
            let own = self.category(reference.category);
            own.is_some_and(|own| is_due(own) && reference.last_seen <= own.track.reviewed)
        };
        let dead: Vec<Place> = self.alarm.references.iter().filter(is_dead).map(|r| r.0).collect();
        for category in self.categories.iter_mut().filter(|category| is_due(category)) {
            (category.track.reviewed, category.track.rows_since_review) = (self.progress.rows, 0);
        }
        // From the last, so that a removal moves none of the others.
        for place in dead.into_iter().rev() {
            if self.category_mut(self.alarm.references[place].category).track.references > 1 {
                self.remove_reference(place);
            }
        }
    }

    /// Removes categories. If no reference is left, `row` becomes one of its `category`.
    pub(super) fn forget(&mut self, numbers: &[u32], row: &Observation, category: u32) {
        let is_kept = |number: &u32| numbers.binary_search(number).is_err();
        let references = self.alarm.references.iter();
        let gone: Vec<Place> =
            references.filter(|r| !is_kept(&r.1.category)).map(|r| r.0).collect();
        gone.into_iter().rev().for_each(|place| self.alarm.references.remove(place));
        let mut owners = self.prototype_categories.iter();
        self.prototypes.retain(|_| owners.next().is_some_and(is_kept));
        self.prototype_categories.retain(is_kept);
        let after_last = self.categories.last().map_or(0, |last| last.number + 1);
        self.progress.next_category = self.progress.next_category.max(after_last);
        self.categories.retain(|category| is_kept(&category.number));
        if self.alarm.references.len() == 0 {
            let class = self.category_mut(category).class;
            self.add_reference(category, class, &row.point, 0.0);
        }
    }
}
