//! How likely each class is for a row: the nearer its nearest prototype, the likelier.

use crate::art::Neighbour;
use crate::prototypes::Store;

/// No class has less weight than this, against the nearest one's 1.
const LEAST_WEIGHT: f64 = 1e-4;

/// What a search of a store has found for a row.
pub(crate) struct Evidence<'a> {
    pub store: &'a Store,
    pub found: &'a [Neighbour],
    /// A class's weight falls with this power of its squared distance.
    pub sharpness: u8,
    /// A class whose weight is known otherwise.
    pub given: Option<(u32, f64)>,
}

impl Evidence<'_> {
    /// Each class that has prototypes or is given, with its weight.
    pub(super) fn weights(&self) -> impl Iterator<Item = (u32, f64)> {
        let all = self.store.classes().zip(self.found);
        let named = all.filter_map(|(class, nearest)| Some((class?, nearest.distance)));
        let least = named.clone().fold(f64::INFINITY, |least, (_, distance)| least.min(distance));
        let weight = move |(class, distance): (u32, f64)| {
            let ratio = if distance > least { least / distance } else { 1.0 };
            (class, (0..self.sharpness).fold(1.0, |power, _| power * ratio).max(LEAST_WEIGHT))
        };
        let others = named.filter(|own| self.given.is_none_or(|given| given.0 != own.0));
        others.map(weight).chain(self.given)
    }

    /// The probability of one class.
    pub fn confidence(&self, class: u32) -> f64 {
        let (mut own, mut others) = (LEAST_WEIGHT, 0.0);
        for (other, weight) in self.weights() {
            if other == class { own = weight } else { others += weight }
        }
        own / (own + others)
    }

    /// That of each of so many classes.
    pub fn probabilities(&self, classes: usize) -> Vec<f64> {
        let mut all = vec![0.0; classes];
        self.weights().for_each(|(class, weight)| all[class as usize] = weight);
        let (total, even) = (all.iter().sum::<f64>(), 1.0 / classes as f64);
        all.iter().map(|weight| if total > 0.0 { weight / total } else { even }).collect()
    }
}
