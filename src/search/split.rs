//! One draw of the training rows: those that a candidate learns from, and those it is graded on.

use std::sync::{Arc, Mutex};

use rand::seq::SliceRandom;

use super::projection::{Basis, Variance};
use super::synthetic::{lengthened, outliers};
use super::{Candidate, Problem};
use crate::art::Rows;
use crate::evaluate::{Sample, draw};
use crate::random::Seed;
use crate::table::{Matrix, Scaler};

/// An inner fold is one part in this many of the rows. There are fewer until each has
/// `FOLD_ROWS`, since a score says little about a handful.
pub const FOLDS: usize = 5;
const FOLD_ROWS: usize = 8;
/// The fitted bases that a split keeps, each with its rows' points.
const KEPT_BASES: usize = 8;

/// Some of the problem's rows by their numbers, or rows that were made up.
enum Part {
    Real(Vec<usize>),
    MadeUp(Sample),
}

/// A candidate's columns and basis; and the basis's variances, with each part's points in it.
type Fitted = ((Vec<u32>, usize), Vec<Variance>, Vec<Matrix>);

pub struct Split {
    /// The rows to train on. Then, if some are left out, those. Then, for a clusterer that is tried
    /// on them, outliers: clipped to the training range, and to the widened one.
    parts: Vec<Part>,
    /// The rows that coordinates are fitted to.
    fitted_to: Vec<usize>,
    bases: Mutex<Vec<Arc<Fitted>>>,
}

/// A part as a candidate sees it.
pub(crate) struct Placed {
    /// `None` where only the points matter.
    scaled: Option<Matrix>,
    points: Option<Matrix>,
    pub classes: Vec<u32>,
}

impl Placed {
    pub fn rows(&self) -> Rows<'_> {
        let scaled = self.scaled.as_ref().or(self.points.as_ref()).expect("it has one or both");
        Rows { scaled, points: self.points.as_ref().unwrap_or(scaled), classes: &self.classes }
    }
}

impl Split {
    /// At most `rows` to train on, and none left out.
    pub fn drawn(sample: &Sample, rows: usize, seed: Seed) -> Self {
        let training = draw(sample.count(), |row| sample.classes[row], rows, seed);
        Self { parts: vec![Part::Real(training)], fitted_to: Vec::new(), bases: Mutex::default() }
    }

    /// Leaves out the inner fold with this number. Each side has at most `rows`.
    pub fn of_fold(sample: &Sample, number: usize, rows: usize, seed: Seed) -> Self {
        let folds = (sample.count() / FOLD_ROWS).clamp(2, FOLDS);
        let is_left_out = sample.inner_fold(number, folds, seed);
        let mut shuffled = Vec::from_iter(0..sample.count());
        shuffled.shuffle(&mut seed.named("rows").at(number).rng());
        let (left_out, fitted_to): (Vec<_>, Vec<_>) =
            shuffled.iter().partition(|&&row| is_left_out[row]);
        let parts =
            [&fitted_to, &left_out].map(|all| Part::Real(all[..all.len().min(rows)].to_vec()));
        Self { parts: parts.into(), fitted_to, bases: Mutex::default() }
    }

    /// Trains on the rows that were left out, and on as many others as make `rows`. That suits
    /// small batches, whose own labels are graded.
    pub fn for_batches(mut self, rows: usize) -> Self {
        if let [Part::Real(training), Part::Real(left_out)] = &mut self.parts[..] {
            let others = rows.saturating_sub(left_out.len()).min(training.len());
            *training = [left_out, &training[..others]].concat();
        }
        self
    }

    /// Adds outliers, and makes up training rows until there are `least`.
    pub fn with_made_up_rows(mut self, sample: &Sample, least: usize, seed: Seed) -> Self {
        let Part::Real(rows) = &self.parts[0] else { unreachable!("it is called once") };
        let training = sample.select(rows);
        let far = |margin| Part::MadeUp(outliers(&training, margin, &mut seed.rng()));
        self.parts.extend([0.0, Scaler::MARGIN].map(far));
        if training.count() < least {
            self.parts[0] = Part::MadeUp(lengthened(training, least, &mut seed.at(0).rng()));
        }
        self
    }

    pub fn training_rows(&self) -> usize {
        match &self.parts[0] {
            Part::Real(rows) => rows.len(),
            Part::MadeUp(sample) => sample.count(),
        }
    }

    /// The parts in a candidate's columns and coordinates, with the outliers that suit it.
    pub fn place(&self, problem: &Problem, candidate: &Candidate) -> Vec<Placed> {
        let features = problem.relevance.features(&candidate.columns);
        let fitted = candidate.used_projection().map(|projection| {
            let fitted = self.basis(
                problem.sample,
                (candidate.columns.clone(), projection.basis),
                &features,
            );
            (projection.weights(&fitted.1), fitted)
        });
        let needs_features = fitted.is_none() || candidate.uses_boxes();
        let place = |(number, part): (usize, &Part)| Placed {
            scaled: needs_features.then(|| part.features(problem.sample, &features)),
            points: fitted.as_ref().map(|(weights, fitted)| {
                let mut points = fitted.2[number].clone();
                for point in points.values_mut().chunks_exact_mut(weights.len()) {
                    point.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
                }
                points
            }),
            classes: match part {
                Part::Real(rows) => rows.iter().map(|&row| problem.sample.classes[row]).collect(),
                Part::MadeUp(sample) => sample.classes.clone(),
            },
        };
        let unsuited = if needs_features { 3 } else { 2 };
        self.parts.iter().enumerate().filter(|part| part.0 != unsuited).map(place).collect()
    }

    fn basis(&self, sample: &Sample, key: (Vec<u32>, usize), features: &[usize]) -> Arc<Fitted> {
        let bases = || self.bases.lock().expect("nothing panics under this lock");
        if let Some(known) = bases().iter().find(|known| known.0 == key) {
            return known.clone();
        }
        let classes = Vec::from_iter(self.fitted_to.iter().map(|&row| sample.classes[row]));
        let rows = sample.scaled.gather(self.fitted_to.iter().copied(), features);
        let Basis { axes, variances } = Basis::fit(key.1, &rows, &classes);
        let points = self.parts.iter().map(|part| axes.apply(&part.features(sample, features)));
        let (fitted, mut bases) = (Arc::new((key, variances, points.collect())), bases());
        bases.truncate(KEPT_BASES - 1);
        bases.insert(0, fitted.clone());
        fitted
    }
}

impl Part {
    fn features(&self, sample: &Sample, features: &[usize]) -> Matrix {
        match self {
            Self::Real(rows) => sample.scaled.gather(rows.iter().copied(), features),
            Self::MadeUp(own) => own.scaled.gather(0..own.count(), features),
        }
    }
}
