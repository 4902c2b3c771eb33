//! How a unit keeps to a time limit. Without one, nothing here has any effect.

use std::time::{Duration, Instant};

use crate::{Halt, Result};

/// The shares of a unit's time by which each of its tunings must have ended.
pub const TUNING_ENDS: [f64; 3] = [0.2, 0.3, 0.35];
/// The share of the rest that is kept for tuning the stock function on the winner's columns.
pub const COLUMNS_TUNING: f64 = 0.1;

/// A unit's clock.
pub struct Pace {
    /// Without a deadline.
    pub halt: Halt,
    started: Instant,
    pub allowed: Option<Duration>,
}

impl Pace {
    pub fn start(allowed: Option<Duration>, halt: &Halt) -> Self {
        Self { halt: halt.until(None), started: Instant::now(), allowed }
    }

    /// Halts once this share of the unit's time has passed.
    pub fn halt_at(&self, share: f64) -> Halt {
        self.halt.until(self.allowed.map(|allowed| self.started + allowed.mul_f64(share)))
    }

    /// When a search must end, if the work after it takes about as long as `closing`.
    pub fn deadline(&self, closing: Duration) -> Option<Instant> {
        self.allowed.map(|allowed| self.started + allowed.saturating_sub(2 * closing))
    }

    /// How long some work takes, where that matters.
    pub fn time_of<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Duration> {
        let started = Instant::now();
        self.allowed.map(|_| work()).transpose()?;
        Ok(started.elapsed())
    }
}
