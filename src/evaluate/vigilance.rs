//! Chooses ρ where nothing sets it.
//!
//! Every try has a cap on its categories, so a hopeless ρ is given up before its time becomes
//! quadratic in the rows.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::cap::CategoryCap;
use super::trainer::{Merit, Trainer};
use crate::{Result, refuse};

/// ρ is counted in parts of this, so that it prints short and exact.
const WHOLE: u32 = 10_000;
/// A scan of all ρ at the first step, then of ever closer neighbours of the best.
const STEPS: [u32; 3] = [400, 100, 20];
/// A larger table is scanned on a sample of this many rows, or on fewer if it is very wide.
const SAMPLE_ROWS: usize = 3000;
const SAMPLE_CELLS: usize = 300_000;
const LEAST_SAMPLE_ROWS: usize = 500;
/// More rows need wider boxes for the same clusters: percentages of the sample's `1 - ρ`.
const WIDENINGS: [u32; 6] = [100, 110, 125, 145, 170, 200];

/// What ρ was chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RhoChoice {
    /// The number of categories that was asked for.
    Categories,
    /// Agreement with the classes.
    Ari,
    /// Compact clusters that lie far apart, where there are no classes.
    CalinskiHarabasz,
}

/// A value of ρ that stayed under its cap.
#[derive(Clone, Copy)]
struct Try {
    parts: u32,
    merit: Merit,
    categories: usize,
}

impl Trainer<'_> {
    pub fn choose_rho(&self) -> Result<(f64, RhoChoice)> {
        let rows = self.sample.count();
        let sample_rows =
            (SAMPLE_CELLS / self.sample.features()).clamp(LEAST_SAMPLE_ROWS, SAMPLE_ROWS);
        let (best, choice) = match self.wanted {
            Some(wanted) if wanted > rows => {
                refuse!([categories] " must be at most the number of rows, {rows}")
            }
            // The count grows with the rows, so no sample can stand in for the table.
            Some(wanted) if rows > sample_rows => {
                let found = self.bisect(wanted, 0)?;
                let is_near = found.is_some_and(|f| f.categories.abs_diff(wanted) <= wanted / 10);
                (if is_near { found } else { better(found, self.scan(0)?) }, RhoChoice::Categories)
            }
            Some(wanted) => {
                let search = |order| Ok(better(self.bisect(wanted, order)?, self.scan(order)?));
                (best_of(self.orders, search)?, RhoChoice::Categories)
            }
            None if rows < 2 => refuse!("one row is too few to choose ρ from; set "[rho]),
            None => {
                let best = if rows > sample_rows {
                    self.scan_sample(sample_rows)?
                } else {
                    best_of(self.orders, |order| self.scan(order))?
                };
                (best, self.classes.map_or(RhoChoice::CalinskiHarabasz, |_| RhoChoice::Ari))
            }
        };
        // Where every try had too many categories, no vigilance gives the fewest.
        Ok((rho(best.map_or(0, |best| best.parts)), choice))
    }

    fn bisect(&self, wanted: usize, order: usize) -> Result<Option<Try>> {
        let (mut low, mut high, mut best) = (0, WHOLE + 1, None);
        while low < high {
            let middle = low.midpoint(high);
            let tried = self.attempt(middle, order, self.cap())?;
            best = better(best, tried);
            match tried {
                Some(tried) if tried.categories == wanted => break,
                Some(tried) if tried.categories < wanted => low = middle + 1,
                _ => high = middle,
            }
        }
        Ok(best)
    }

    /// The count can fall as ρ rises, where boxes stop straddling clusters. So it tries all of the
    /// range, also past a ρ that had too many categories.
    fn scan(&self, order: usize) -> Result<Option<Try>> {
        let (mut low, mut high, mut best) = (0, WHOLE, None);
        for step in STEPS {
            for parts in (low..=high).step_by(step as usize) {
                best = better(best, self.attempt(parts, order, self.cap())?);
            }
            let Some(Try { parts, .. }) = best else { break };
            (low, high) = (parts.saturating_sub(step), (parts + step).min(WHOLE));
        }
        Ok(best)
    }

    /// Scans a sample, then tries its best ρ and some lower ones on all the rows.
    fn scan_sample(&self, size: usize) -> Result<Option<Try>> {
        let mut rows: Vec<usize> = (0..self.sample.count()).collect();
        rows.shuffle(&mut self.seed.named("rho sample").rng());
        if self.classes.is_some() {
            rows.sort_by_key(|&row| self.known[row].is_none());
        }
        rows.truncate(size);
        rows.sort_unstable();
        let known: Vec<_> = rows.iter().filter_map(|&row| self.known.get(row).copied()).collect();
        let small = Trainer { sample: &self.sample.select(&rows), known: &known, ..*self };
        let Some(found) = best_of(self.orders, |order| small.scan(order))? else { return Ok(None) };
        let mut lower = WIDENINGS
            .map(|percent| WHOLE.saturating_sub((WHOLE - found.parts) * percent / 100))
            .to_vec();
        lower.dedup();
        best_of(lower.len(), |index| self.attempt(lower[index], 0, 4 * small.cap()))
    }

    fn cap(&self) -> usize {
        let cap = self.wanted.map_or(CategoryCap::Vigilance, CategoryCap::Wanted);
        cap.of(self.sample.count(), self.classes.unwrap_or(0))
    }

    fn attempt(&self, parts: u32, order: usize, cap: usize) -> Result<Option<Try>> {
        let ranked = self.ranked(rho(parts), order, cap.min(self.max_categories))?;
        Ok(ranked.map(|(merit, trained)| Try { parts, merit, categories: trained.network.len() }))
    }
}

fn rho(parts: u32) -> f64 {
    f64::from(parts) / f64::from(WHOLE)
}

fn best_of(
    count: usize,
    search: impl Fn(usize) -> Result<Option<Try>> + Sync + Send,
) -> Result<Option<Try>> {
    (0..count).into_par_iter().map(search).try_reduce(|| None, |a, b| Ok(better(a, b)))
}

/// A tie goes to the higher ρ, which leads a scan out of the range where all is one cluster.
fn better(a: Option<Try>, b: Option<Try>) -> Option<Try> {
    let rank = |tried: Option<Try>| tried.map(|tried| (tried.merit, tried.parts));
    if rank(b) > rank(a) { b } else { a }
}
