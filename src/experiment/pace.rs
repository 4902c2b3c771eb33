//! How a unit keeps to a time limit. Without one, nothing here has any effect.

use std::time::{Duration, Instant};

use rand::seq::SliceRandom;

use super::baselines::untuned;
use super::trial::Stage;
use crate::evaluate::{Judge, Sample};
use crate::expr::Expr;
use crate::{Halt, Result};

/// The shares of a unit's time by which each of its tunings must have ended.
pub const TUNING_ENDS: [f64; 3] = [0.2, 0.3, 0.35];

/// A unit's time should cover this many evaluations.
const EVALUATIONS: u32 = 100;
const LEAST_ROWS: usize = 500;

impl Stage<'_> {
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

    /// Keeps only a random sample of the training rows if evaluations on all would be too slow.
    pub fn fit_rows_to_time(&mut self) -> Result<()> {
        let Some(allowed) = self.allowed else { return Ok(()) };
        let settings = &self.experiment.settings;
        let params = settings.fixed.over(untuned(settings.textbook()));
        let mut rows: Vec<usize> = (0..self.training.rows()).collect();
        rows.shuffle(&mut self.seed.named("sample").rng());
        let mut affordable = LEAST_ROWS;
        while affordable < rows.len() {
            let more = rows.len().min(2 * affordable);
            let sample = Sample::new(&self.training.select(&rows[..more]), &self.scaler, None)?;
            let judge = Judge::new(&sample, settings.task, settings.orders, self.seed);
            let halt = self.halt.until(Some(Instant::now() + allowed / EVALUATIONS));
            judge.fitness(&judge.engine(&Expr::weber(), &params), more, &halt);
            if halt.is_due() {
                self.training = self.training.select(&rows[..affordable]);
                break;
            }
            affordable = more;
        }
        Ok(())
    }
}
