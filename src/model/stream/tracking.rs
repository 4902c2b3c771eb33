//! What one row teaches the references.
//!
//! A reference is the running mean of its rows, so a category keeps its shape and its borders. It
//! follows drift as a whole: now and then all its references move by the mean offset of its rows.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::strays::Strays;
use crate::art::Neighbour;
use crate::model::alarm::{Alarm, Limits, Place, Reference, are_tame};
use crate::model::{Assignment, Category, Model};

/// A reference is the mean of about this many of its latest rows, at most.
const REMEMBERED_ROWS: u32 = 256;
/// A category moves after this many of its rows, by their mean offset times a gain in this range.
/// Among close references, offsets show only a small part of the drift.
const ROWS_PER_SHIFT: u32 = 32;
const GAINS: (f64, f64) = (0.6, 1.8);
/// A new category takes ordinary rows as references until it has this many.
const REFERENCES_OF_NEW_CATEGORY: u32 = 64;
/// A reference survives at most this many contrary labels in a row.
const MOST_SUPPORT: u8 = 3;
/// A row that equals one of this many different rows before it is a repeat.
const RECENT_ROWS: usize = 16;

/// A row, and where it lies among the references.
#[derive(Debug)]
pub(in crate::model) struct Observation {
    /// Normalised, and not clipped.
    pub features: Vec<f64>,
    pub point: Vec<f64>,
    /// The nearest reference of each group.
    pub nearest: Vec<Neighbour>,
    /// The nearest of all.
    pub place: Place,
    pub score: f64,
}

impl Observation {
    pub fn new(width: usize) -> Self {
        let (features, point) = (vec![0.0; width], vec![0.0; width]);
        Self { features, point, nearest: Vec::new(), place: Place::default(), score: 0.0 }
    }

    /// Works out the rest from `features`.
    pub fn locate(&mut self, alarm: &Alarm) {
        alarm.whitening.apply(&self.features, &mut self.point);
        alarm.references.search(&self.point, &mut self.nearest);
        (self.place, self.score) = alarm.references.judge(&self.nearest);
    }
}

/// How far a model has come in its stream.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(in crate::model) struct Progress {
    /// The rows learned since the model was first fitted. It is the stream's only clock.
    pub rows: u64,
    /// No number below this is given to a category again.
    pub next_category: u32,
    /// The share of the latest rows that the network had to clip.
    pub beyond_range: f64,
    /// Some rows came one at a time, and the model's fingerprint lacks them.
    pub has_unrecorded_rows: bool,
    pub(super) strays: Strays,
    /// The hashes of the latest different rows, the oldest first.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    recent: VecDeque<u32>,
}

impl Progress {
    /// Remembers a row, and says whether it is a repeat. A stuck sensor's rows are no evidence of
    /// how rows spread, and would shrink the model to one point.
    fn note(&mut self, features: &[f64]) -> bool {
        let hash = xxh3_64(bytemuck::cast_slice(features)) as u32;
        let place = self.recent.iter().position(|&known| known == hash);
        if let Some(stale) = place.or((self.recent.len() >= RECENT_ROWS).then_some(0)) {
            self.recent.remove(stale);
        }
        self.recent.push_back(hash);
        place.is_some()
    }

    pub fn fits(&self, features: usize) -> bool {
        self.strays.fit(features) && self.next_category < u32::MAX / 2
    }
}

/// What a stream remembers of a category.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(in crate::model) struct Track {
    /// The last ordinary row that it took.
    pub last_seen: u64,
    /// About how many references it has.
    pub references: u32,
    /// When its references were last reviewed, and the ordinary rows that it has taken since.
    pub reviewed: u64,
    pub rows_since_review: u32,
    /// The sum of the offsets of its rows from their references, since it last moved.
    offsets: Vec<f64>,
    rows_since_shift: u32,
}

impl Track {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_sound(&self) -> bool {
        are_tame(&self.offsets)
    }
}

impl Model {
    /// From now on the nearest reference answers. Where `keeps_all`, a category that has none gets
    /// one at its centre; otherwise it is soon forgotten.
    pub(super) fn hand_over_to_references(&mut self, keeps_all: bool) {
        self.count_references();
        let width = self.scaler.width();
        let mut point = vec![0.0; width];
        for position in 0..self.categories.len() {
            if self.categories[position].centre.is_empty() && self.assignment == Assignment::Choice
            {
                let sides = (0..width).map(|feature| self.sides(position, feature));
                // The variance of rows that fill the box evenly.
                let moments = sides.map(|(a, b)| (a.midpoint(b), (b - a) * (b - a) / 12.0)).unzip();
                let category = &mut self.categories[position];
                (category.centre, category.variances) = moments;
            }
            let Category { number, class, rows, centre, track, .. } =
                &mut self.categories[position];
            if keeps_all && track.references == 0 && *rows > 0 && !centre.is_empty() {
                self.alarm.whitening.apply(centre, &mut point);
                let reference = Reference { category: *number, rows: 1, ..Reference::default() };
                self.alarm.references.push(*class, &point, reference);
                track.references = 1;
            }
        }
        self.assignment = Assignment::NearestReference;
        (self.prototypes, self.prototype_categories) = (Vec::new(), Vec::new());
    }

    /// Learns from a row, and returns its category: `taken_by`, if a network has chosen one.
    pub(in crate::model) fn track(
        &mut self,
        row: &Observation,
        class: Option<u32>,
        taken_by: Option<u32>,
    ) -> u32 {
        self.progress.rows = self.progress.rows.saturating_add(1);
        let (limits, is_repeat) = (self.limits(), self.progress.note(&row.features));
        let is_ordinary = row.score <= limits.outlier;
        let nearest = self.alarm.references[row.place].category;
        let mut category = taken_by.unwrap_or(nearest);
        // It must be read before any reference is added or removed.
        let is_close = is_ordinary || self.is_of_one_kind(&row.point, row.place);
        let is_contrary = class.is_some_and(|class| match self.category_mut(nearest).class {
            Some(name) => name != class,
            None => !is_close,
        });
        if is_ordinary && !is_repeat {
            self.alarm.calibration.add(row.score);
        }
        match class {
            Some(class) if is_contrary => category = self.correct(row, class, taken_by, limits),
            _ if is_ordinary => {
                self.confirm(row.place, class.is_some());
                if !is_repeat {
                    self.follow(row, class.is_some(), limits);
                }
            }
            _ => {}
        }
        if class.is_some() && self.category_mut(category).class.is_none() {
            self.name(category, class);
        }
        if row.score > limits.stray {
            category = self.note_stray(row, class, taken_by, limits, is_repeat).unwrap_or(category);
        }
        let (now, needs_centre) = (self.progress.rows, self.has_centres());
        let own = self.category_mut(category);
        let is_own = is_ordinary || taken_by.is_some() || own.rows == 0;
        if is_own {
            own.track.last_seen = now;
        }
        if is_own && (!is_repeat || own.rows == 0) {
            own.count(&row.features, needs_centre);
        } else {
            own.rows = own.rows.saturating_add(1);
        }
        category
    }

    /// A model of one row has no scores, and goes by the spread that its whitening assumes.
    fn limits(&self) -> Limits {
        self.alarm.calibration.limits().unwrap_or_else(|| {
            let reach = self.squared_reach().sqrt();
            Limits { median: 0.0, stray: reach, outlier: reach }
        })
    }

    /// Adds a category that has no reference yet, and returns its number.
    pub(super) fn open_category(&mut self, class: Option<u32>) -> u32 {
        let (number, now) = (self.take_category_number(), self.progress.rows);
        let track = Track { last_seen: now, reviewed: now, ..Track::default() };
        self.categories.push(Category {
            number,
            class,
            is_new: true,
            track,
            ..Category::default()
        });
        number
    }

    pub(in crate::model) fn take_category_number(&mut self) -> u32 {
        let after_last = self.categories.last().map_or(0, |last| last.number + 1);
        self.progress.next_category = self.progress.next_category.max(after_last) + 1;
        self.progress.next_category - 1
    }

    /// Notes that a reference answered an ordinary row well.
    fn confirm(&mut self, place: Place, is_labelled: bool) {
        let reference = &mut self.alarm.references[place];
        reference.last_seen = self.progress.rows;
        reference.support = reference.support.saturating_add(is_labelled.into()).min(MOST_SUPPORT);
    }

    /// Learns from an ordinary row that the nearest reference answered well.
    fn follow(&mut self, row: &Observation, is_labelled: bool, limits: Limits) {
        let references = &mut self.alarm.references;
        let reference = &mut references[row.place];
        reference.rows = reference.rows.saturating_add(1).min(REMEMBERED_ROWS);
        let Reference { category, rows, .. } = *reference;
        let (class, count) = (references.class(row.place), references.len());
        let position = self.position(category).expect("a reference has a category");
        let own = &self.categories[position];
        let has_room = count < Alarm::usual_references(row.point.len())
            || (own.is_new && own.track.references < REFERENCES_OF_NEW_CATEGORY);
        let is_inside = row.score <= limits.stray;
        let adds = is_inside
            && has_room
            && row.score > limits.median
            && (is_labelled || !self.is_on_border(&row.point, category));
        let (track, references) =
            (&mut self.categories[position].track, &mut self.alarm.references);

        track.rows_since_review = track.rows_since_review.saturating_add(1);
        track.rows_since_shift = track.rows_since_shift.saturating_add(1);
        track.offsets.resize(row.point.len(), 0.0);
        let pairs = row.point.iter().zip(references.point(row.place));
        track.offsets.iter_mut().zip(pairs).for_each(|(sum, (x, own))| *sum += x - own);
        if is_inside && !adds {
            references.pull(row.place, &row.point, 1.0 / f64::from(rows));
        }
        if track.rows_since_shift >= ROWS_PER_SHIFT {
            let gain = self.alarm.whitening.variance.sqrt() / limits.stray;
            let rate = gain.min(GAINS.1).max(GAINS.0) / f64::from(ROWS_PER_SHIFT);
            track.offsets.iter_mut().for_each(|sum| *sum *= rate);
            references.shift(category, &track.offsets);
            track.offsets.fill(0.0);
            track.rows_since_shift = 0;
        }
        if adds {
            self.add_reference(category, class, &row.point, 0.0);
        }
    }

    /// Learns from a row whose class the nearest reference does not answer with: the row becomes a
    /// reference of a category of its class. Returns that category.
    fn correct(
        &mut self,
        row: &Observation,
        class: u32,
        taken_by: Option<u32>,
        limits: Limits,
    ) -> u32 {
        let references = &self.alarm.references;
        let nearest = references.nearest_of(class, &row.nearest).map(|p| references[p].category);
        let known = self.category_of_class(class, nearest);
        let is_glitch = known.is_some() && row.score > limits.outlier;
        let category = taken_by.or(known).unwrap_or_else(|| self.open_category(Some(class)));
        if row.score <= limits.stray {
            self.doubt(row.place);
        }
        self.add_reference(
            category,
            Some(class),
            &row.point,
            if is_glitch { row.score } else { 0.0 },
        );
        category
    }

    /// A category with this name: `preferred` if it has it, else the one with the most rows.
    pub(super) fn category_of_class(&self, class: u32, preferred: Option<u32>) -> Option<u32> {
        let is_named = |category: &&Category| category.class == Some(class);
        let preferred = preferred.and_then(|number| self.category(number)).filter(is_named);
        let largest = || self.categories.iter().filter(is_named).max_by_key(|c| c.rows);
        preferred.or_else(largest).map(|category| category.number)
    }

    /// Counts a contrary label against a reference. One that a wrong label made goes this way.
    fn doubt(&mut self, place: Place) {
        let Reference { category, support, rows, .. } = self.alarm.references[place];
        if support > 0 {
            self.alarm.references[place].support -= 1;
        } else if rows > 1 {
            self.alarm.references[place].rows /= 4;
        } else if self.category_mut(category).track.references > 1 {
            self.remove_reference(place);
        }
    }

    /// Gives a category its first name, and its references that class.
    fn name(&mut self, category: u32, class: Option<u32>) {
        self.category_mut(category).class = class;
        let references = &mut self.alarm.references;
        let is_own = |(place, own): &(Place, &Reference)| {
            own.category == category && references.class(*place).is_none()
        };
        let places: Vec<Place> = references.iter().filter(is_own).map(|(place, _)| place).collect();
        // From the last, so that a removal moves none of the others.
        for place in places.into_iter().rev() {
            let (point, reference) = (references.point(place).to_vec(), references[place]);
            references.push(class, &point, reference);
            references.remove(place);
        }
    }
}
