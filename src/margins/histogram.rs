//! How many rows have each margin.

use serde::Serialize;

const BINS_EACH_SIDE: usize = 10;

/// The rows whose margin is above `from` and at most `to`. The first bin includes its `from`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    /// Its lower edge.
    pub from: f64,
    /// Its upper edge.
    pub to: f64,
    /// The rows whose margins lie between them.
    pub rows: usize,
}

/// Equal bins from `-reach` to `reach`, so that none mixes right rows with wrong ones.
pub(super) fn histogram(margins: &[f64], reach: f64) -> Vec<Bin> {
    let edge = |bin: usize| reach * (bin as f64 / BINS_EACH_SIDE as f64 - 1.0);
    let mut bins: Vec<Bin> = (0..2 * BINS_EACH_SIDE)
        .map(|bin| Bin { from: edge(bin), to: edge(bin + 1), rows: 0 })
        .collect();
    for &margin in margins {
        let bin = bins.partition_point(|bin| bin.to < margin);
        bins[bin].rows += 1;
    }
    bins
}
