//! How strange a row is, and how sure its class is, for every kind of model.
//!
//! Rows are [whitened](whitening), and compared with a few hundred [`references`] that outline the
//! training rows. A row's *score* grows with its distance from the nearest. Its *novelty* is the
//! rank of that score among those of held-out rows, the [`calibration`].

mod calibration;
mod fit;
mod references;
mod whitening;

use calibration::Calibration;
pub(super) use calibration::Limits;
pub(super) use fit::{Examples, means};
pub(super) use references::{Place, Reference, References};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use whitening::Whitening;

use crate::art::Neighbour;
use crate::{Result, refuse};

/// The share of ordinary rows that are called novel, unless the user sets another.
pub const FALSE_ALARMS: f64 = 0.01;
/// No class has less weight than this, against the nearest one's 1.
const LEAST_WEIGHT: f64 = 1e-4;
/// The weight of a classifier's own answer, which is always its likeliest class.
const ANSWER_WEIGHT: f64 = 1.001;

/// Refuses what is not a rate of false alarms.
pub fn check_false_alarms(rate: f64) -> Result<()> {
    if !(rate > 0.0 && rate < 1.0) {
        refuse!([false_alarms] " must be above 0 and below 1, not {rate}");
    }
    Ok(())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Alarm {
    pub whitening: Whitening,
    pub references: References,
    pub calibration: Calibration,
    /// A class's weight falls with this power of its squared distance.
    sharpness: u8,
}

impl Alarm {
    /// Each class that has references, with its weight for a row. `nearest` has the row's nearest
    /// reference in each group.
    fn weights(&self, nearest: &[Neighbour]) -> impl Iterator<Item = (u32, f64)> {
        class_weights(&self.references, nearest, self.sharpness)
    }

    /// The probability of `class`. `is_decided` if a classifier has answered with it.
    pub fn confidence(&self, nearest: &[Neighbour], class: u32, is_decided: bool) -> f64 {
        let (mut own, mut others) = (LEAST_WEIGHT, 0.0);
        for (other, weight) in self.weights(nearest) {
            if other == class { own = weight } else { others += weight }
        }
        let own = if is_decided { ANSWER_WEIGHT } else { own };
        own / (own + others)
    }

    /// Fills in the probability of each class, given a classifier's answer if there is one.
    pub fn probabilities(&self, nearest: &[Neighbour], decided: Option<u32>, out: &mut [f64]) {
        out.fill(0.0);
        self.weights(nearest).for_each(|(class, weight)| out[class as usize] = weight);
        if let Some(class) = decided {
            out[class as usize] = ANSWER_WEIGHT;
        }
        let total: f64 = out.iter().sum();
        let even = 1.0 / out.len() as f64;
        out.iter_mut().for_each(|p| *p = if total > 0.0 { *p / total } else { even });
    }

    /// Refuses a damaged alarm.
    pub fn check(&self, features: usize, classes: usize) -> Result<()> {
        let is_sound = self.whitening.fits(features)
            && self.references.fit(features, classes)
            && self.calibration.is_sound();
        if !is_sound {
            refuse!("its alarm does not fit its features and classes");
        }
        Ok(())
    }
}

fn class_weights(
    references: &References,
    nearest: &[Neighbour],
    sharpness: u8,
) -> impl Iterator<Item = (u32, f64)> {
    let named = || references.classes().zip(nearest).filter_map(|(c, n)| Some((c?, n.distance)));
    let least = named().fold(f64::INFINITY, |least, (_, distance)| least.min(distance));
    named().map(move |(class, distance)| {
        let ratio = if distance > least { least / distance } else { 1.0 };
        (class, (0..sharpness).fold(1.0, |power, _| power * ratio).max(LEAST_WEIGHT))
    })
}

/// Whether stored numbers are small enough for sums of their squares to stay finite.
pub(super) fn are_tame<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> bool {
    numbers.into_iter().all(|number| number.abs() < 1e50)
}
