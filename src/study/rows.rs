//! Our Table 1.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BASELINE, DATASETS, GP, RANDOM, TUNED, paper};
use crate::run::Side;
use crate::run::{Comparison, Summary, Verdict};
use crate::stats::Spread;

/// One approach on one table.
#[derive(Clone, Debug, Serialize)]
pub struct ResultRow {
    /// The table's name.
    pub dataset: &'static str,
    /// Such as "gp" or "nmcs-40".
    pub approach: &'static str,
    /// Over the trials.
    pub mean: f64,
    /// The deviation of our trials.
    pub sd: f64,
    /// The best trial's score.
    pub best: f64,
    /// The paper's figures, which are always by its own protocol.
    pub published_mean: Option<f64>,
    /// The paper's deviation, which is over presentation orders.
    pub published_sd: Option<f64>,
    /// The run that the scores come from.
    pub run: String,
    /// Against the baseline, GP and the controls. As in the paper, no test is corrected for the
    /// others, and Student's decides where there is no paired one.
    pub against: BTreeMap<&'static str, Comparison>,
}

/// The rows for the study's finished runs, each given with its dataset and approach.
pub fn rows(runs: &[(&'static str, &'static str, Summary)]) -> Vec<ResultRow> {
    let mut rows = Vec::new();
    for dataset in DATASETS {
        let runs = runs.iter().filter(|run| run.0 == dataset);
        let mut sides: Vec<_> =
            runs.map(|(_, approach, run)| (*approach, Side::run(run))).collect();
        // Every run of a table has the same baselines, on the same folds and orders.
        let Some(first) = sides.first().map(|(_, side)| side.summary) else { continue };
        sides.insert(0, (BASELINE, Side::stock(first)));
        sides.extend(Some((TUNED, Side::tuned(first))).filter(|(_, side)| !side.scores.is_empty()));
        for (approach, side) in &sides {
            let rivals = sides.iter().filter(|(rival, _)| {
                *approach != BASELINE
                    && rival != approach
                    && [BASELINE, GP, RANDOM, TUNED].contains(rival)
            });
            let Spread { mean, sd } = Spread::of(&side.scores);
            let published = paper::figure(dataset, approach);
            rows.push(ResultRow {
                dataset,
                approach,
                mean,
                sd,
                best: side.scores.iter().copied().fold(f64::MIN, f64::max),
                published_mean: published.map(|figure| figure.mean),
                published_sd: published.map(|figure| figure.sd),
                run: side.summary.run.clone(),
                against: rivals.map(|(rival, other)| (*rival, test(side, other))).collect(),
            });
        }
    }
    rows
}

fn test(a: &Side, b: &Side) -> Comparison {
    let comparison = a.against(b);
    let deciding = comparison.paired.unwrap_or(comparison.student);
    Comparison {
        interval: deciding.interval,
        p_adjusted: deciding.p,
        verdict: Verdict::new(comparison.difference, deciding.p),
        ..comparison
    }
}
