//! Follows a stream with decayed micro-clusters, after DenStream (Cao, Ester, Qian and Zhou 2006).
//!
//! A point within reach moves its nearest prototype, and nothing else. Any other is an outlier, and
//! counts only once outliers recur in one place.

use super::{Place, Store, usual_count};
use crate::art::{Neighbour, squared_distance};
use crate::stats::group_means;
use crate::table::Matrix;

/// A prototype is the mean of about this many of its latest rows.
pub(super) const MEMORY: u32 = 32;
/// The latest outliers that are kept, and how many of them in one place are no glitches.
const OUTLIERS: usize = 128;
const RECURRENCES: usize = 12;
/// A prototype has faded once its group has taken this many rows for each, and it has taken none.
const FADING: u64 = 20;

/// What became of a point.
pub(crate) enum Update {
    /// It belongs to this category.
    Taken(u32),
    /// It changed nothing yet. This is the nearest category.
    Outlier(u32),
    /// It is the last of these outliers, which lie together and apart from every prototype.
    NewKind(Matrix),
}

impl Store {
    /// Learns from a point, given what a search has `found` for it.
    pub fn update(&mut self, point: &[f64], found: &[Neighbour]) -> Update {
        let [(place, distance), (rival, rival_distance)] = Self::two_nearest(found);
        let category = self.category(place);
        // `link` alone would span the gap between two long curves.
        let is_beside = rival_distance <= self.link.min(9.0 * self.reach);
        if is_beside && self.has_faded(place) && !self.has_faded(rival) {
            // A drift left it behind, and it now lies in the way of another category.
            let (category, is_long_gone) = (self.category(rival), self.idleness(place) > 2.0);
            let class = self.class(rival);
            self.forget(place);
            if is_long_gone && rival_distance > self.reach {
                // Otherwise that category would learn nothing at its front, and run out of reach.
                self.add(point, category, class);
            }
            return Update::Taken(category);
        }
        if distance <= self.reach {
            let group = &mut self.groups[place.group];
            // One row does not revive a prototype that has long faded.
            let credit = FADING * group.prototypes.len() as u64 / 2;
            let own = &mut group.prototypes[place.index];
            group.clock += 1;
            own.weight = own.weight.min(MEMORY - 1) + 1;
            own.last_seen = own.last_seen.saturating_add(credit).min(group.clock);
            let rate = 1.0 / f64::from(own.weight);
            group.points.update(place.index, point, |own, x| own + rate * (x - own));
            return Update::Taken(category);
        }
        let Some(kind) = self.note_outlier(point) else { return Update::Outlier(category) };
        let (centre, _) = group_means(&kind, None, &vec![0; kind.rows()], 1);
        if Self::two_nearest(&self.search_all(&centre))[0].1 > self.link {
            return Update::NewKind(kind);
        }
        self.add(point, category, self.class(place));
        Update::Taken(category)
    }

    /// Whether it has fewer prototypes than a large table would have given it.
    pub fn has_room(&self) -> bool {
        self.len() < usual_count(self.groups[0].points.width())
    }

    /// Makes a point a prototype. In a full store, the largest group loses its least recent one.
    pub fn add(&mut self, point: &[f64], category: u32, class: Option<u32>) {
        if 2 * self.len() >= 5 * usual_count(point.len()) {
            let largest = (0..self.groups.len()).max_by_key(|&g| self.groups[g].prototypes.len());
            let group = largest.expect("there is a group");
            let prototypes = &self.groups[group].prototypes;
            let index = (0..prototypes.len()).min_by_key(|&at| prototypes[at].last_seen);
            self.forget(Place { group, index: index.expect("no group is empty") });
        }
        self.push(point, category, class, 1);
    }

    /// Counts a row of another class against a prototype. One that a wrong label made goes this way.
    pub fn weaken(&mut self, place: Place) {
        let prototypes = &mut self.groups[place.group].prototypes;
        prototypes[place.index].weight /= 2;
        if prototypes[place.index].weight == 0 && prototypes.len() > 1 {
            self.forget(place);
        }
    }

    fn forget(&mut self, place: Place) {
        self.losers.push(self.category(place));
        self.remove(place);
    }

    fn has_faded(&self, place: Place) -> bool {
        self.idleness(place) > 1.0
    }

    /// How long a prototype has taken no row, in units of the time that it takes to fade.
    fn idleness(&self, Place { group, index }: Place) -> f64 {
        let group = &self.groups[group];
        let age = group.clock.saturating_sub(group.prototypes[index].last_seen);
        age as f64 / (FADING * group.prototypes.len() as u64) as f64
    }

    /// Keeps an outlier. If enough lie near it, takes them out.
    fn note_outlier(&mut self, point: &[f64]) -> Option<Matrix> {
        if self.outliers.len() >= OUTLIERS {
            self.outliers.pop_front();
        }
        self.outliers.push_back(point.to_vec());
        let is_near = |other: &Vec<f64>| squared_distance(other, point) <= self.link;
        if self.outliers.iter().filter(|other| is_near(other)).count() < RECURRENCES {
            return None;
        }
        let (near, far): (Vec<_>, Vec<_>) = self.outliers.drain(..).partition(is_near);
        self.outliers = far.into();
        Some(Matrix::from_values(point.len(), near.concat()))
    }
}
