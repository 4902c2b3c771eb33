//! A network that answers and learns one row at a time.

use std::fmt;

use super::kernel::{Purpose, Stepper};
use super::{Engine, Network, Rows};
use crate::simd::dispatch;
use crate::table::Matrix;

/// A network that stays laid out between rows, so that a call costs no more than its row.
///
/// Each method takes a row's scaled features and its point, as in [`Rows`].
pub struct Online {
    engine: Engine,
    stepper: Stepper,
    scaled: Matrix,
    point: Matrix,
}

impl Online {
    /// For a network that `engine` has trained or restored. It may be empty.
    pub fn new(engine: Engine, network: Network) -> Self {
        let [scaled, point] =
            [network.features, network.dimensions].map(|n| Matrix::zeros(1, n.max(1)));
        Self { stepper: Stepper::new(&engine, network), engine, scaled, point }
    }

    /// The network as it stands.
    pub fn network(&self) -> &Network {
        self.stepper.network()
    }

    /// The category that [`Engine::predict`] would give. There must be one.
    pub fn choose(&mut self, scaled: &[f64], point: &[f64]) -> u32 {
        assert!(!self.network().is_empty(), "a trained network has a category");
        self.step(scaled, point, 0, Purpose::Prediction)
    }

    /// Presents a row as training would, and returns its winner, which may be a new category. Only
    /// a classifier reads `class`.
    pub fn learn(&mut self, scaled: &[f64], point: &[f64], class: u32) -> u32 {
        self.step(scaled, point, class, Purpose::Training)
    }

    /// Removes a category, and lays the others out again. Later ones move down a number.
    pub fn remove(&mut self, category: usize) {
        let mut network = self.network().clone();
        network.remove(category);
        self.stepper = Stepper::new(&self.engine, network);
    }

    fn step(&mut self, scaled: &[f64], point: &[f64], class: u32, purpose: Purpose) -> u32 {
        self.take(scaled, point);
        let rows = Rows { scaled: &self.scaled, points: &self.point, classes: &[class] };
        dispatch!(self.engine.level, simd => self.stepper.step(simd, &self.engine, rows, purpose))
    }

    /// Copies what the network reads of a row to where the kernel can load whole vectors.
    fn take(&mut self, scaled: &[f64], point: &[f64]) {
        if self.network().features > 0 {
            self.scaled.values_mut().copy_from_slice(scaled);
        }
        if self.network().dimensions > 0 {
            self.point.values_mut().copy_from_slice(point);
        }
    }
}

impl Clone for Online {
    fn clone(&self) -> Self {
        Self::new(self.engine.clone(), self.network().clone())
    }
}

impl fmt::Debug for Online {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Online").field("network", self.network()).finish_non_exhaustive()
    }
}
