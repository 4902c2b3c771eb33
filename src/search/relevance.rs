//! How much each column tells of the class by itself.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::projection::variances;
use crate::evaluate::Sample;
use crate::sorting;
use crate::stats::{chi_squared_margin, residuals};
use crate::table::{Feature, Scaler, Table};

/// How many of the most telling features a column is checked against, before it is called noise.
const WITNESSES: usize = 4;

/// A table's columns, by their positions among its features.
pub(crate) struct Relevance {
    /// Where each is in a scaled row. A text column has a feature for each value, and a constant
    /// one has none.
    spans: Vec<Range<usize>>,
    /// Those that are not constant, the most telling first.
    pub ranked: Vec<u32>,
    /// Those of them, in the same order, that tell nothing clear of the class or of a column that does.
    pub noise: Vec<u32>,
}

impl Relevance {
    /// `sample` is the table as `scaler` scales it.
    pub fn of(table: &Table, scaler: &Scaler, sample: &Sample) -> Self {
        let mut by_name = FxHashMap::<_, Range<usize>>::default();
        for (place, feature) in scaler.features().into_iter().enumerate() {
            let (Feature::Number { column, .. } | Feature::Text { column, .. }) = feature;
            by_name.entry(column).or_insert(place..place).end = place + 1;
        }
        let span = |name: &str| by_name.get(name).cloned().unwrap_or_default();
        let spans = Vec::from_iter(table.features.iter().map(|column| span(&column.name)));
        // Classes can differ in their spread alone, which Levene's test finds in the deviations.
        let centred = residuals(&sample.scaled, &vec![0; sample.count()]);
        let mut deviations = centred.clone();
        deviations.values_mut().iter_mut().for_each(|x| *x = x.abs());
        let both = [&sample.scaled, &deviations].map(|rows| variances(rows, &sample.classes));
        let explained = Vec::from_iter(spans.iter().map(|span| {
            let features = both.iter().flat_map(|all| &all[span.clone()]);
            features.map(|one| one.between / (one.between + one.within)).fold(0.0, f64::max)
        }));
        let mut ranked =
            Vec::from_iter((0..spans.len() as u32).filter(|&c| !spans[c as usize].is_empty()));
        sorting::sort_best_first(&mut ranked, |&column| explained[column as usize]);
        // For noise, the share times the rows is χ².
        let draws = 20.0 * sample.features() as f64;
        let by_chance =
            |freedom| (freedom + chi_squared_margin(freedom, draws)) / sample.count() as f64;
        let bar = by_chance((sample.class_count() - 1) as f64);
        let (telling, others) =
            ranked.split_at(ranked.partition_point(|&column| explained[column as usize] > bar));
        let features = |&column: &u32| spans[column as usize].clone();
        let witnesses = Vec::from_iter(telling.iter().flat_map(features).take(WITNESSES));
        let product = |a: usize, b: usize| centred.iter().map(|row| row[a] * row[b]).sum::<f64>();
        let is_related = |a| {
            witnesses
                .iter()
                .any(|&b| product(a, b).powi(2) > by_chance(1.0) * product(a, a) * product(b, b))
        };
        // Where no column tells anything alone, they may yet do so together.
        let is_noise = |column: &&u32| !telling.is_empty() && !features(column).any(is_related);
        let noise = others.iter().filter(is_noise).copied().collect();
        Self { spans, ranked, noise }
    }

    /// The most telling columns, in the table's order.
    pub fn best(&self, count: usize) -> Vec<u32> {
        let mut best = self.ranked[..count.clamp(1, self.ranked.len())].to_vec();
        best.sort_unstable();
        best
    }

    /// The scaled features of a candidate's columns.
    pub fn features(&self, columns: &[u32]) -> Vec<usize> {
        match columns {
            [] => self.spans.iter().cloned().flatten().collect(),
            _ => columns.iter().flat_map(|&column| self.spans[column as usize].clone()).collect(),
        }
    }
}
