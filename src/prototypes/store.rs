//! Prototypes in one group for each class, so that one search finds the nearest of every class.
//! Those without a class are grouped by category.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::are_moderate;
use crate::art::{Centroids, Neighbour};
use crate::table::Matrix;

/// Each group costs a search, so categories from this number on share one.
const GROUPED_CATEGORIES: u32 = 32;

/// Distances are squared throughout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Store {
    /// None is empty.
    pub(super) groups: Vec<Group>,
    /// A point further than this from every prototype is an outlier.
    pub reach: f64,
    /// Two points within this may be of one category.
    pub link: f64,
    /// The latest outliers of a stream, the oldest first.
    #[serde(default, skip_serializing_if = "VecDeque::is_empty")]
    pub(super) outliers: VecDeque<Vec<f64>>,
    /// The category of each prototype that learning has just removed.
    #[serde(skip)]
    pub(super) losers: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Group {
    class: Option<u32>,
    category: Option<u32>,
    /// The rows of a stream that it has taken. So a class that pauses does not age.
    pub clock: u64,
    #[schemars(with = "Vec<Vec<f64>>")]
    pub points: Centroids,
    pub prototypes: Vec<Prototype>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Prototype {
    pub category: u32,
    /// The rows that it is the mean of.
    pub weight: u32,
    /// By its group's clock: when it last took one, or earlier if it takes few.
    pub last_seen: u64,
}

/// Where a prototype is kept, until one is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub(super) group: usize,
    pub(super) index: usize,
}

impl Store {
    pub fn len(&self) -> usize {
        self.groups.iter().map(|group| group.prototypes.len()).sum()
    }

    /// Each group's class.
    pub fn classes(&self) -> impl ExactSizeIterator<Item = Option<u32>> + Clone {
        self.groups.iter().map(|group| group.class)
    }

    /// Each prototype's point, category and class.
    pub fn iter(&self) -> impl Iterator<Item = (&[f64], u32, Option<u32>)> {
        self.groups.iter().flat_map(|group| {
            let numbered = group.prototypes.iter().enumerate();
            numbered.map(|(index, own)| (group.points.get(index), own.category, group.class))
        })
    }

    /// All the points, in the order of [`Self::iter`]. There must be one.
    pub fn points(&self) -> Matrix {
        let values = self.iter().flat_map(|(point, ..)| point).copied().collect();
        Matrix::from_values(self.groups[0].points.width(), values)
    }

    pub fn point(&self, place: Place) -> &[f64] {
        self.groups[place.group].points.get(place.index)
    }

    pub fn category(&self, place: Place) -> u32 {
        self.groups[place.group].prototypes[place.index].category
    }

    pub(super) fn class(&self, place: Place) -> Option<u32> {
        self.groups[place.group].class
    }

    /// Finds the nearest prototype of each group.
    pub fn search(&self, point: &[f64], found: &mut Vec<Neighbour>) {
        found.clear();
        found.extend(self.groups.iter().map(|group| group.points.nearest(point)));
    }

    /// The same for each point in turn.
    pub fn search_all(&self, points: &Matrix) -> Vec<Neighbour> {
        let count = self.groups.len();
        let mut all = vec![Neighbour::default(); points.rows() * count];
        for (place, group) in self.groups.iter().enumerate() {
            let found = group.points.nearest_each(points.values());
            all.chunks_mut(count).zip(found).for_each(|(row, nearest)| row[place] = nearest);
        }
        all
    }

    /// Of what a search has `found`: the nearest prototype, and the nearest of another group, each
    /// with its distance. Without another group, that is infinite.
    pub fn two_nearest(found: &[Neighbour]) -> [(Place, f64); 2] {
        let (mut first, mut second) = ((0, found[0].distance), (0, f64::INFINITY));
        for (group, neighbour) in found.iter().enumerate().skip(1) {
            if neighbour.distance < first.1 {
                (first, second) = ((group, neighbour.distance), first);
            } else if neighbour.distance < second.1 {
                second = (group, neighbour.distance);
            }
        }
        [first, second].map(|(group, distance)| {
            (Place { group, index: found[group].index as usize }, distance)
        })
    }

    /// The points of the prototypes that a search has `found`.
    pub fn found_points(&self, found: &[Neighbour]) -> impl Iterator<Item = &[f64]> {
        self.groups.iter().zip(found).map(|(group, own)| group.points.get(own.index as usize))
    }

    /// The category of the nearest prototype of a class.
    pub fn nearest_of(&self, class: u32, found: &[Neighbour]) -> Option<u32> {
        let group = self.classes().position(|own| own == Some(class))?;
        Some(self.category(Place { group, index: found[group].index as usize }))
    }

    pub(super) fn push(&mut self, point: &[f64], category: u32, class: Option<u32>, weight: u32) {
        let key = Some(category).filter(|&c| class.is_none() && c < GROUPED_CATEGORIES);
        let known = self.groups.iter().position(|g| (g.class, g.category) == (class, key));
        let group = known.unwrap_or_else(|| {
            let (points, prototypes) = (Centroids::empty(point.len()), Vec::new());
            self.groups.push(Group { class, category: key, clock: 0, points, prototypes });
            self.groups.len() - 1
        });
        let group = &mut self.groups[group];
        group.points.push(point);
        group.prototypes.push(Prototype { category, weight, last_seen: group.clock });
    }

    pub(super) fn remove(&mut self, Place { group, index }: Place) {
        self.groups[group].points.swap_remove(index);
        self.groups[group].prototypes.swap_remove(index);
        if self.groups[group].prototypes.is_empty() {
            self.groups.remove(group);
        }
    }

    /// Takes out the prototypes of a category, with their weights.
    pub fn remove_category(&mut self, category: u32) -> Vec<(Vec<f64>, u32)> {
        let mut removed = Vec::new();
        // From the last, so that a removal moves none that is still to come.
        for group in (0..self.groups.len()).rev() {
            for index in (0..self.groups[group].prototypes.len()).rev() {
                let (place, own) = (Place { group, index }, self.groups[group].prototypes[index]);
                if own.category == category {
                    removed.push((self.point(place).to_vec(), own.weight));
                    self.remove(place);
                }
            }
        }
        removed
    }

    /// Gives the prototypes of a category their class.
    pub fn name(&mut self, category: u32, class: Option<u32>) {
        for (point, weight) in self.remove_category(category) {
            self.push(&point, category, class, weight);
        }
    }

    /// The same for every category.
    pub fn name_all(&mut self, class_of: &dyn Fn(u32) -> Option<u32>) {
        for Group { points, prototypes, .. } in std::mem::take(&mut self.groups) {
            for (index, own) in prototypes.iter().enumerate() {
                self.push(points.get(index), own.category, class_of(own.category), own.weight);
            }
        }
    }

    /// Moves every prototype to other coordinates of the same length.
    pub fn transform(&mut self, map: &dyn Fn(&[f64]) -> Vec<f64>) {
        for Group { points, .. } in &mut self.groups {
            (0..points.len()).for_each(|index| points.set(index, &map(points.get(index))));
        }
    }

    /// The categories that have lost their last prototype since this was last called.
    pub fn take_emptied(&mut self) -> Vec<u32> {
        let mut losers = std::mem::take(&mut self.losers);
        losers.retain(|&loser| !self.iter().any(|(_, category, _)| category == loser));
        losers
    }

    /// Whether a stored one suits points of this length, and so many classes.
    pub fn fits(&self, dimensions: usize, classes: usize) -> bool {
        let fits = |Group { class, points, prototypes, clock, .. }: &Group| {
            class.is_none_or(|class| (class as usize) < classes)
                && (points.width(), points.len()) == (dimensions, prototypes.len())
                && *clock < u64::MAX / 2
        };
        let mut points = self.iter().map(|own| own.0).chain(self.outliers.iter().map(|o| &o[..]));
        !self.groups.is_empty()
            && self.groups.iter().all(fits)
            && points.all(|point| point.len() == dimensions && are_moderate(point))
    }
}
