//! How a search's result does on rows that the search never saw, and the plain rules it must beat.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::art::{Centroids, Engine, Order, Rows, Stopped};
use crate::evaluate::{CategoryCap, Criterion, Graded, Sample, Scoring, Training, training_rows};
use crate::function::{Fixed, Function};
use crate::merge::{self, Placement};
use crate::parallel;
use crate::prototypes::Metric;
use crate::random::Seed;
use crate::stats::{group_means, mean, sizes};
use crate::table::{Scaler, Table};
use crate::{Error, Halt, Result, refuse};

const PUBLISHED_ORDERS: usize = 100;

/// The mean over some networks.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub value: f64,
    pub categories: f64,
    /// Equal for functions whose networks gave every training row the same label.
    pub behaviour: u64,
}

pub struct Scorer<'a> {
    pub function: &'a Function,
    pub scoring: &'a Scoring,
    /// The networks that a held-out score is the mean of.
    pub orders: usize,
    pub seed: Seed,
    /// Without a deadline: every trial must get its score.
    pub halt: &'a Halt,
}

impl Scorer<'_> {
    /// Builds networks from `training` as `fit` does, and grades their predictions for `held_out`.
    pub fn held_out(&self, training: &Table, held_out: Option<&Table>) -> Result<Score> {
        let codes = training.label.as_ref().map_or(&[][..], |label| &label.codes);
        let max_rows = self.function.max_rows.unwrap_or(usize::MAX);
        let drawn = |seed| training_rows(training.rows(), codes, max_rows, seed);
        let prepare = |table: &Table| -> Result<_> {
            let scaler = Scaler::fit(table).or_else(|_| Scaler::fit(training))?;
            let held_out = held_out.map(|rows| self.sample(rows, &scaler)).transpose()?;
            Ok((self.sample(table, &scaler)?, held_out))
        };
        let whole = drawn(self.seed).is_none().then(|| prepare(training)).transpose()?;
        self.mean_of(self.orders, self.seed, |seed| {
            let own = drawn(seed).map(|rows| prepare(&training.select(&rows))).transpose()?;
            let (sample, held_out) = own.as_ref().or(whole.as_ref()).expect("one is prepared");
            if self.function.is_merged() {
                return self.merged(sample, held_out.as_ref(), seed);
            }
            match held_out {
                Some(rows) => {
                    self.network(sample, seed, Criterion::Predictions(&[rows.rows()], self.scoring))
                }
                None => self.network(sample, seed, Criterion::Ungraded),
            }
        })
    }

    /// Clusters each fold from scratch, and grades the training labels.
    pub fn published(&self, folds: &[Table], scaler: &Scaler) -> Result<Score> {
        let score_fold = |(number, fold)| {
            let fold = self.sample(fold, scaler)?;
            self.mean_of(PUBLISHED_ORDERS, self.seed.at(number), |seed| {
                match self.function.is_merged() {
                    true => self.merged(&fold, None, seed),
                    false => self.network(&fold, seed, Criterion::TrainingLabels(self.scoring)),
                }
            })
        };
        Ok(Score::mean(&folds.iter().enumerate().map(score_fold).collect::<Result<Vec<_>>>()?))
    }

    fn sample(&self, table: &Table, scaler: &Scaler) -> Result<Sample> {
        Sample::of_function(table, self.function, scaler)
    }

    fn mean_of(
        &self,
        orders: usize,
        seed: Seed,
        score: impl Fn(Seed) -> Result<Score> + Sync,
    ) -> Result<Score> {
        Ok(Score::mean(&parallel::try_map(0..orders, |number| score(seed.at(number)))?))
    }

    /// Grades merged categories on `held_out`, or else on the rows that they were made of.
    fn merged(&self, sample: &Sample, held_out: Option<&Sample>, seed: Seed) -> Result<Score> {
        let metric = match (&self.function.merging, &sample.points) {
            (Some(_), None) => Metric::Weighted(merge::weights(&sample.scaled)),
            _ => Metric::Plain,
        };
        let graded = held_out.unwrap_or(sample);
        let [points, graded_points] = [sample, graded].map(|own| {
            metric.apply_all(&own.scaled).map_or(Cow::Borrowed(own.rows().points), Cow::Owned)
        });
        let placement = Placement {
            expression: &self.function.expression,
            params: self.function.params,
            fixed: Fixed::default(),
            rows: Rows { points: &points, ..sample.rows() },
            shuffle: Some(seed),
            wanted: None,
            halt: self.halt,
        };
        let merged = match (&self.function.merging, self.function.prototypes()) {
            (Some(rules), _) => merge::cluster(&placement, rules, &[])?,
            (_, stored) => merge::from_stored(&placement, stored.expect("it is merged"))?,
        };
        let nearest = Centroids::new(&merged.centroids).labels(graded_points.values());
        Ok(Score {
            value: self
                .scoring
                .score(&graded.classes, &merge::of_rows(&merged.categories, &nearest)),
            categories: sizes(&merged.categories).len() as f64,
            behaviour: FxBuildHasher.hash_one(&merged.prototypes),
        })
    }

    fn network(&self, sample: &Sample, seed: Seed, criterion: Criterion) -> Result<Score> {
        let Function { expression, params, .. } = self.function;
        let engine = Engine::new(expression, params, sample.features()).labels_only();
        let cap = CategoryCap::Score.of(sample.count(), 0);
        let order = [Order::shuffled(sample.count(), seed)];
        let Graded { trained, grade } =
            match Training::new(sample.rows(), &order, criterion).run(&engine, cap, self.halt) {
                Ok(mut one) => one.remove(0),
                Err(Stopped::Halted) => return Err(Error::Interrupted),
                Err(Stopped::TooManyCategories) => refuse!(
                    "{expression} makes more than {cap} categories; try a lower " [rho]
                    " or another function"
                ),
            };
        let behaviour = FxBuildHasher.hash_one(&trained.labels);
        Ok(Score { value: grade, categories: trained.network.len() as f64, behaviour })
    }
}

impl Score {
    fn mean(scores: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| mean(&scores.iter().map(field).collect::<Vec<_>>());
        let behaviour = FxBuildHasher.hash_one(Vec::from_iter(scores.iter().map(|s| s.behaviour)));
        Self { value: of(|score| score.value), categories: of(|score| score.categories), behaviour }
    }
}

/// The score of always answering with the commonest class of the training rows.
pub fn commonest_class(training: &[u32], held_out: &[u32], scoring: &Scoring) -> f64 {
    let sizes = sizes(training);
    let commonest = (0..sizes.len()).rev().max_by_key(|&class| sizes[class]).unwrap_or(0);
    scoring.score(held_out, &vec![commonest as u32; held_out.len()])
}

/// The score of answering with the class whose mean point is nearest.
pub fn nearest_centroid(training: &Sample, held_out: &Sample, scoring: &Scoring) -> f64 {
    let classes = &training.classes;
    let (means, counts) = group_means(training.rows().points, None, classes, sizes(classes).len());
    let present: Vec<usize> = (0..counts.len()).filter(|&class| counts[class] > 0.0).collect();
    let nearest = Centroids::new(&means.select(&present)).labels(held_out.rows().points.values());
    let answers: Vec<u32> = nearest.iter().map(|&at| present[at as usize] as u32).collect();
    scoring.score(&held_out.classes, &answers)
}
