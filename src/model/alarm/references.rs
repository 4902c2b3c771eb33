//! The points that outline a model's rows, in one group for each class. Those with no class are
//! grouped by category.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::are_tame;
use crate::art::{Centroids, Neighbour};
use crate::table::Matrix;

/// Each group costs a search, so categories from this number on share one.
const GROUPED_CATEGORIES: u32 = 32;

/// No group is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(in crate::model) struct References {
    groups: Vec<Group>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Group {
    class: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    category: Option<u32>,
    #[schemars(with = "Vec<Vec<f64>>")]
    points: Points,
    references: Vec<Reference>,
}

/// What is known of one point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(in crate::model) struct Reference {
    /// The number of its category.
    pub category: u32,
    /// The rows that it is the mean of.
    pub rows: u32,
    /// The last row of a stream that it was nearest to.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub last_seen: u64,
    /// By how much the labelled rows that agreed with it outnumber those that did not.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub support: u8,
    /// The least score of a row near it. A labelled glitch teaches its class, but stays strange.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub least_score: f64,
}

fn is_zero<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Where a reference is kept, until one is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::model) struct Place {
    group: usize,
    index: usize,
}

impl References {
    pub fn len(&self) -> usize {
        self.groups.iter().map(|group| group.references.len()).sum()
    }

    /// Each group's class.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = Option<u32>> {
        self.groups.iter().map(|group| group.class)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Place, &Reference)> {
        (0..self.groups.len()).flat_map(|group| self.of_group(group))
    }

    /// Those of the group that has the most.
    pub fn of_largest_group(&self) -> impl Iterator<Item = (Place, &Reference)> {
        let largest = (0..self.groups.len()).max_by_key(|&g| self.groups[g].references.len());
        largest.into_iter().flat_map(|group| self.of_group(group))
    }

    fn of_group(&self, group: usize) -> impl Iterator<Item = (Place, &Reference)> {
        let references = self.groups[group].references.iter().enumerate();
        references.map(move |(index, reference)| (Place { group, index }, reference))
    }

    pub fn point(&self, place: Place) -> &[f64] {
        self.groups[place.group].points.0.get(place.index)
    }

    pub fn class(&self, place: Place) -> Option<u32> {
        self.groups[place.group].class
    }

    /// Finds the nearest reference of each group.
    pub fn search(&self, point: &[f64], nearest: &mut Vec<Neighbour>) {
        nearest.clear();
        nearest.extend(self.groups.iter().map(|group| group.points.0.nearest(point)));
    }

    /// The same for each point in turn.
    pub fn search_all(&self, points: &Matrix) -> Vec<Neighbour> {
        let count = self.groups.len();
        let mut all = vec![Neighbour::default(); points.rows() * count];
        for (place, group) in self.groups.iter().enumerate() {
            let found = group.points.0.nearest_each(points.values());
            all.chunks_mut(count).zip(found).for_each(|(row, nearest)| row[place] = nearest);
        }
        all
    }

    /// The nearest reference of all, and the row's score: its distance, less if other groups are
    /// much further. A row between two classes is stranger than one as far from a single class.
    pub fn judge(&self, nearest: &[Neighbour]) -> (Place, f64) {
        let (mut group, mut least, mut second) = (0, nearest[0].distance, f64::INFINITY);
        for (other, neighbour) in nearest.iter().enumerate().skip(1) {
            second = second.min(neighbour.distance.max(least));
            if neighbour.distance < least {
                (group, least) = (other, neighbour.distance);
            }
        }
        let share = if second.is_finite() && second > 0.0 { (least / second).sqrt() } else { 1.0 };
        let place = Place { group, index: nearest[group].index as usize };
        (place, (least * share).sqrt().max(self[place].least_score))
    }

    /// The nearest reference of a class, after a search.
    pub fn nearest_of(&self, class: u32, nearest: &[Neighbour]) -> Option<Place> {
        let group = self.classes().position(|own| own == Some(class))?;
        Some(Place { group, index: nearest.get(group)?.index as usize })
    }

    pub fn push(&mut self, class: Option<u32>, point: &[f64], reference: Reference) {
        let category =
            Some(reference.category).filter(|&c| class.is_none() && c < GROUPED_CATEGORIES);
        let known = self.groups.iter().position(|g| (g.class, g.category) == (class, category));
        let group = known.unwrap_or_else(|| {
            let points = Points(Centroids::empty(point.len()));
            self.groups.push(Group { class, category, points, references: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[group].points.0.push(point);
        self.groups[group].references.push(reference);
    }

    /// Moves a reference this share of the way to a point.
    pub fn pull(&mut self, Place { group, index }: Place, point: &[f64], share: f64) {
        self.groups[group].points.0.update(index, point, |own, x| own + share * (x - own));
    }

    /// Moves all references of a category by the same step.
    pub fn shift(&mut self, category: u32, step: &[f64]) {
        for Group { points: Points(points), references, .. } in &mut self.groups {
            for (index, _) in references.iter().enumerate().filter(|(_, r)| r.category == category)
            {
                points.update(index, step, |own, step| own + step);
            }
        }
    }

    pub fn remove(&mut self, Place { group, index }: Place) {
        self.groups[group].points.0.swap_remove(index);
        self.groups[group].references.swap_remove(index);
        if self.groups[group].references.is_empty() {
            self.groups.remove(group);
        }
    }

    /// Whether stored references suit a model with so many features and classes.
    pub(super) fn fit(&self, features: usize, classes: usize) -> bool {
        let fits = |Group { class, points: Points(points), references, .. }: &Group| {
            class.is_none_or(|class| (class as usize) < classes)
                && (points.width(), points.len()) == (features, references.len())
                && references.iter().all(|reference| are_tame([&reference.least_score]))
        };
        !self.groups.is_empty() && self.groups.iter().all(fits)
    }
}

impl std::ops::Index<Place> for References {
    type Output = Reference;

    fn index(&self, place: Place) -> &Reference {
        &self.groups[place.group].references[place.index]
    }
}

impl std::ops::IndexMut<Place> for References {
    fn index_mut(&mut self, place: Place) -> &mut Reference {
        &mut self.groups[place.group].references[place.index]
    }
}

/// Centroids that are stored as a list of points.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<Vec<f64>>")]
struct Points(Centroids);

impl Points {
    fn iter(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.0.len()).map(|index| self.0.get(index))
    }
}

impl PartialEq for Points {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Serialize for Points {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl TryFrom<Vec<Vec<f64>>> for Points {
    type Error = &'static str;

    fn try_from(points: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let width = points.first().map_or(0, Vec::len);
        if width == 0 || !points.iter().all(|point| point.len() == width && are_tame(point)) {
            return Err("the alarm's references are not points of one length");
        }
        let mut centroids = Centroids::empty(width);
        points.iter().for_each(|point| centroids.push(point));
        Ok(Self(centroids))
    }
}
