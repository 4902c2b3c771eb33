//! Tests runs against each other and against their baselines.

use std::fmt;

use serde::Serialize;

use super::Summary;
use crate::experiment::{Baselines, Method, Trial};
use crate::function::Protocol;
use crate::stats::{Spread, TTest, corrected_paired, holm, student, welch};
use crate::{Result, refuse};

pub(super) const ON_COLUMNS: &str = "stock_on_columns";
pub(super) const COMMONEST: &str = "commonest_class";
pub(super) const CENTROID: &str = "nearest_centroid";
pub(super) const STARTS: &str = "starting_forms";
const UNCORRECTED: &str = "The interval excludes 0 because it is for this pair alone. The verdict \
    allows for the number of pairs, by Holm's correction.";

/// What a test says of one side against the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Verdict {
    /// It scores higher.
    #[serde(rename = "better")]
    Better,
    /// It scores lower.
    #[serde(rename = "worse")]
    Worse,
    /// Chance can explain the difference.
    #[serde(rename = "no clear difference")]
    Unclear,
}

impl Verdict {
    pub(super) const SIGNIFICANCE: f64 = 0.05;

    pub(crate) fn new(difference: f64, p: f64) -> Self {
        match (p < Self::SIGNIFICANCE, difference > 0.0) {
            (false, _) => Self::Unclear,
            (true, true) => Self::Better,
            (true, false) => Self::Worse,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// `a` against `b`, over the folds of one table.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// A run.
    pub a: String,
    /// A run or a baseline.
    pub b: String,
    /// The mean of `a` minus that of `b`.
    pub difference: f64,
    /// The 95% interval of the difference by the deciding test, without Holm's correction.
    pub interval: [f64; 2],
    /// For unequal variances.
    pub welch: TTest,
    /// With a pooled variance.
    pub student: TTest,
    /// Only where both sides are held out, on the same folds.
    pub paired: Option<TTest>,
    /// The p of the deciding test: the paired one if there is one, else Welch's.
    pub p_adjusted: f64,
    /// Of `a`, at 0.05.
    pub verdict: Verdict,
    /// Why the verdict is unclear, where the interval excludes 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl<T: Copy> Baselines<T> {
    /// Those that there are, each after its name in JSON.
    pub fn named(&self) -> Vec<(&'static str, T)> {
        let Self {
            stock,
            tuned,
            stock_on_columns,
            commonest_class,
            nearest_centroid,
            starting_forms,
        } = *self;
        let all = [
            ("stock", Some(stock)),
            ("tuned", tuned),
            (ON_COLUMNS, stock_on_columns),
            (COMMONEST, commonest_class),
            (CENTROID, nearest_centroid),
            (STARTS, starting_forms),
        ];
        all.into_iter().filter_map(|(name, score)| Some((name, score?))).collect()
    }
}

/// The baselines that any of `runs` has.
pub fn baseline_names<'a>(runs: impl IntoIterator<Item = &'a Summary>) -> Vec<&'static str> {
    let mut names = Vec::new();
    for (name, _) in runs.into_iter().flat_map(|run| &run.baselines).flat_map(Baselines::named) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// One side of a comparison.
pub(crate) struct Side<'a> {
    pub name: &'a str,
    pub summary: &'a Summary,
    pub scores: Vec<f64>,
}

impl<'a> Side<'a> {
    pub fn run(summary: &'a Summary) -> Self {
        Self::new(&summary.run, summary, |trial| Some(trial.score))
    }

    pub fn stock(summary: &'a Summary) -> Self {
        Self::new("stock", summary, |trial| Some(trial.baselines.stock))
    }

    pub fn tuned(summary: &'a Summary) -> Self {
        Self::new("tuned", summary, |trial| trial.baselines.tuned)
    }

    fn new(name: &'a str, summary: &'a Summary, pick: fn(&Trial) -> Option<f64>) -> Self {
        Self { name, summary, scores: summary.trials.iter().filter_map(pick).collect() }
    }

    /// Without Holm's correction.
    pub fn against(&self, other: &Self) -> Comparison {
        let (a, b) = (&self.scores, &other.scores);
        let difference = Spread::of(a).mean - Spread::of(b).mean;
        let welch = welch(a, b);
        let paired = (self.summary.pairs_with(other.summary))
            .then(|| corrected_paired(a, b, self.summary.held_out_over_training()));
        let TTest { p, interval, .. } = paired.unwrap_or(welch);
        Comparison {
            a: self.name.into(),
            b: other.name.into(),
            difference,
            interval,
            welch,
            student: student(a, b),
            paired,
            p_adjusted: p,
            verdict: Verdict::new(difference, p),
            note: None,
        }
    }
}

/// Each pair of runs, with Holm's correction; then each run against its better baseline, without.
pub fn compare(runs: &[Summary]) -> Result<Vec<Comparison>> {
    for run in runs {
        if let Some(reason) = runs[0].mismatch(run) {
            refuse!("{} and {} cannot be compared: {reason}", runs[0].run, run.run);
        }
        if !run.is_testable() {
            refuse!(
                (run.run.as_str())
                " has fewer than two trials, so it cannot be tested; run it without " [folds = 0]
            );
        }
    }
    let mut comparisons = Vec::new();
    for (position, a) in runs.iter().enumerate() {
        comparisons
            .extend(runs[position + 1..].iter().map(|b| Side::run(a).against(&Side::run(b))));
    }
    let adjusted = holm(&comparisons.iter().map(|pair| pair.p_adjusted).collect::<Vec<_>>());
    for (pair, p) in comparisons.iter_mut().zip(adjusted) {
        let verdict = Verdict::new(pair.difference, p);
        pair.note = (verdict != pair.verdict).then_some(UNCORRECTED);
        (pair.p_adjusted, pair.verdict) = (p, verdict);
    }
    comparisons.extend(runs.iter().filter_map(Summary::against_baseline));
    Ok(comparisons)
}

impl Summary {
    /// The spread of the baseline with this name.
    pub fn baseline(&self, name: &str) -> Option<Spread> {
        Some(self.baselines?.named().into_iter().find(|baseline| baseline.0 == name)?.1)
    }

    /// Whether the run is on several tables, and holds out whole ones.
    pub fn is_on_suite(&self) -> bool {
        !self.tables.is_empty()
    }

    /// The test that decides whether the search helped, if there are trials to test: against the
    /// baseline with the highest mean. A classifier must also beat the commonest class.
    pub fn against_baseline(&self) -> Option<Comparison> {
        let tests =
            ["stock", "tuned", COMMONEST, STARTS].into_iter().filter_map(|name| self.against(name));
        let hardest = tests.rev().min_by(|a, b| a.difference.total_cmp(&b.difference))?;
        let is_better = |test: &Comparison| test.verdict == Verdict::Better;
        let guess = self.against(COMMONEST).filter(|test| is_better(&hardest) && !is_better(test));
        guess.or(Some(hardest))
    }

    /// The test against a baseline that every trial has.
    pub(crate) fn against(&self, baseline: &'static str) -> Option<Comparison> {
        Some(Side::run(self).against(&self.side(baseline)?))
    }

    /// The scores of a baseline, if there are trials to test and each has it.
    pub(crate) fn side(&self, baseline: &'static str) -> Option<Side<'_>> {
        let of = |trial: &Trial| trial.baselines.named().into_iter().find(|b| b.0 == baseline);
        let scores = self.trials.iter().map(|trial| Some(of(trial)?.1)).collect::<Option<_>>()?;
        self.is_testable().then_some(Side { name: baseline, summary: self, scores })
    }

    /// Whether the function was searched for, and not given.
    pub fn is_search(&self) -> bool {
        !matches!(self.settings.method, Method::Score { .. })
    }

    pub(crate) fn is_testable(&self) -> bool {
        self.trials.len() >= 2
    }

    /// Why the trials of two runs cannot be tested against each other.
    pub(crate) fn mismatch(&self, other: &Self) -> Option<String> {
        if self.table_digest == other.table_digest {
            self.other_measure(other)
        } else if self.dataset == other.dataset && self.label != other.label {
            differ("the label column", &self.label, &other.label)
        } else {
            differ("the contents of the table", &self.dataset, &other.dataset)
        }
    }

    /// Why the scores of two runs do not measure the same thing.
    pub(crate) fn other_measure(&self, other: &Self) -> Option<String> {
        if self.task != other.task {
            differ("the task", self.task, other.task)
        } else if self.protocol != other.protocol {
            differ("the protocol", self.protocol, other.protocol)
        } else if self.settings.scoring() != other.settings.scoring() {
            differ("the fitness", self.settings.scoring(), other.settings.scoring())
        } else {
            None
        }
    }

    fn pairs_with(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other]
            .map(|run| run.trials.iter().map(|t| (&t.held_out_rows, &t.held_out_tables)));
        self.protocol == Protocol::HeldOut && ours.eq(theirs)
    }

    /// Each row is held out in one of a repeat's folds and trains in the others, whatever sample of
    /// them a search then takes. So this is the ratio of the folds' sizes.
    fn held_out_over_training(&self) -> f64 {
        1.0 / self.trials.iter().map(|trial| trial.fold).fold(1, usize::max) as f64
    }
}

fn differ(what: &str, a: impl fmt::Display, b: impl fmt::Display) -> Option<String> {
    Some(format!("they differ in {what} ({a} and {b}); run both with the same"))
}
