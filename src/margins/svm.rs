//! A soft-margin linear SVM, solved by the Rust port of LIBSVM.

use std::collections::BTreeSet;

use libsvm_rs::train::svm_train;
use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem};
use rand::seq::SliceRandom;
use serde::Serialize;

use super::hyperplane::{Hyperplane, dot, sign};
use crate::evaluate::deal;
use crate::random::Seed;
use crate::stats::sizes;
use crate::table::Matrix;
use crate::{Error, Halt, Result, refuse};

/// The solver's time is at least quadratic in the rows, so it sees no more than this many.
const MOST_ROWS: usize = 4000;
/// Nor more than keep rows² × features under this, which binds from 250 features up.
const MOST_PRODUCTS: usize = 4_000_000_000;
const COSTS: [f64; 5] = [1.0, 10.0, 100.0, 1000.0, 10_000.0];
/// Up to this many rows, where overfitting is likely and solving is quick, `C` is cross-validated.
const MOST_ROWS_TO_VALIDATE: usize = 1000;
const FOLDS: usize = 5;

/// A trained linear SVM.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Svm {
    /// Its boundary.
    #[serde(flatten)]
    pub plane: Hyperplane,
    /// `C`, the price of a row inside the margin.
    pub cost: f64,
    /// If this is fewer than the rows given, they were a seeded sample, and users should be told.
    pub trained_on_rows: usize,
    /// The rows that decide it.
    pub support_vectors: usize,
}

impl Svm {
    /// `C` starts at 1 and grows tenfold, up to 10,000, until the rows are separated. From 100 up,
    /// it also stops growing once a step takes less than a tenth off the hinge loss. On a small
    /// table a lower `C` is then taken if cross-validation clearly prefers it.
    pub fn train(rows: &Matrix, positive: &[bool], seed: Seed, halt: &Halt) -> Result<Self> {
        Self::train_on_groups(rows, positive, (&[], false), seed, halt)
    }

    /// The same, where cross-validation must keep each of the `groups` whole, or go by blocks.
    pub(super) fn train_on_groups(
        rows: &Matrix,
        positive: &[bool],
        (groups, is_serial): (&[u32], bool),
        seed: Seed,
        halt: &Halt,
    ) -> Result<Self> {
        assert_eq!(rows.rows(), positive.len(), "each row has a class");
        if !positive.contains(&true) || !positive.contains(&false) {
            refuse!(
                "a hyperplane needs training rows of two classes: add rows, or choose another \
                 class with "[positive]
            );
        }
        let sample = SvmRows::draw(rows, positive, seed);
        let mut last_loss = f64::INFINITY;
        let mut solution = None;
        for cost in COSTS {
            if halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let (weights, support_vectors) = sample.solve(cost, rows.width());
            let heights = rows
                .iter()
                .zip(positive)
                .map(|(row, &positive)| sign(positive) * (dot(row, &weights) + weights[row.len()]));
            let (loss, separated) = heights.fold((0.0, true), |(loss, separated), height| {
                (loss + (1.0 - height).max(0.0), separated && height > 0.0)
            });
            solution = Some((weights, cost, support_vectors));
            // Below 100, a level loss may only mean that a rare class is not yet worth its price.
            if separated || (cost >= 100.0 && loss > 0.9 * last_loss) {
                break;
            }
            last_loss = loss;
        }
        let (mut weights, grown, mut support_vectors) = solution.expect("there is a first cost");
        let cost = validated_cost(rows, positive, (groups, is_serial), grown, seed);
        if cost != grown {
            (weights, support_vectors) = sample.solve(cost, rows.width());
        }
        let plane = Hyperplane::new(weights).unwrap_or_else(|| all_negative(rows.width()));
        Ok(Self { plane, cost, trained_on_rows: sample.problem.labels.len(), support_vectors })
    }
}

/// `grown`, or the lower cost that makes the fewest errors in cross-validation, if
/// that is fewer by more than half a standard error and by more than one row.
fn validated_cost(
    rows: &Matrix,
    positive: &[bool],
    (groups, is_serial): (&[u32], bool),
    grown: f64,
    seed: Seed,
) -> f64 {
    let sides: Vec<u32> = positive.iter().map(|&is| u32::from(is)).collect();
    let is_too_rare = sizes(&sides).iter().any(|&rows| (rows as usize) < FOLDS);
    if rows.rows() > MOST_ROWS_TO_VALIDATE || is_too_rare {
        return grown;
    }
    let costs: Vec<f64> = [0.01, 0.1].into_iter().chain(COSTS).filter(|&c| c <= grown).collect();
    let fold_of = deal(&sides, groups, is_serial, FOLDS, seed.named("svm folds"));
    let folds_with = |side| {
        (0..sides.len())
            .filter(|&r| sides[r] == side)
            .map(|r| fold_of[r])
            .collect::<BTreeSet<_>>()
            .len()
    };
    if folds_with(0).min(folds_with(1)) < 2 {
        return grown;
    }
    let errors_in = |fold: u32| -> Vec<usize> {
        let (out, kept): (Vec<_>, Vec<_>) = (0..sides.len()).partition(|&r| fold_of[r] == fold);
        let kept_sides: Vec<bool> = kept.iter().map(|&row| positive[row]).collect();
        let sample = SvmRows::draw(&rows.select(&kept), &kept_sides, seed);
        let errors_at = |&cost: &f64| {
            let weights = sample.solve(cost, rows.width()).0;
            let is_positive = |row| dot(rows.row(row), &weights) + weights[rows.width()] > 0.0;
            out.iter().filter(|&&row| is_positive(row) != positive[row]).count()
        };
        costs.iter().map(errors_at).collect()
    };
    let by_fold: Vec<Vec<usize>> = crate::parallel::map(0..FOLDS as u32, errors_in);
    let errors = |cost: usize| by_fold.iter().map(|errors| errors[cost]).sum::<usize>();
    let best = (0..costs.len()).rev().min_by_key(|&cost| errors(cost)).expect("there is a cost");
    let at_grown = errors(costs.len() - 1);
    if at_grown - errors(best) > (at_grown.isqrt() / 2).max(1) { costs[best] } else { grown }
}

/// Where the classes cancel exactly, as in XOR, the SVM's weights and bias are all 0.
fn all_negative(features: usize) -> Hyperplane {
    let direction = [vec![0.0; features], vec![-1.0]].concat();
    Hyperplane::new(direction).expect("the bias gives it a length")
}

struct SvmRows {
    problem: SvmProblem,
    /// Per class, the factor on `C` that undoes its over- or undersampling.
    weights: Vec<(i32, f64)>,
}

impl SvmRows {
    /// Stratified, except that a rare class keeps up to a tenth of the places.
    fn draw(rows: &Matrix, positive: &[bool], seed: Seed) -> Self {
        let total = rows.rows();
        let size = total.min(MOST_ROWS).min((MOST_PRODUCTS / rows.width()).isqrt());
        let mut classes = [true, false]
            .map(|class| (0..total).filter(|&row| positive[row] == class).collect::<Vec<_>>());
        crate::sorting::sort_by_key(&mut classes, Vec::len);
        let rare = (classes[0].len() * size / total).max(classes[0].len().min(size / 10));

        let mut rng = seed.named("svm sample").rng();
        let mut problem = SvmProblem { labels: Vec::new(), instances: Vec::new() };
        let mut weights = Vec::new();
        for (mut members, kept) in classes.into_iter().zip([rare, size - rare]) {
            let label = sign(positive[members[0]]);
            weights.push((label as i32, (members.len() * size) as f64 / (kept * total) as f64));
            if kept < members.len() {
                members.shuffle(&mut rng);
            }
            for &row in &members[..kept] {
                let nodes =
                    (1..).zip(rows.row(row)).map(|(index, &value)| SvmNode { index, value });
                problem.instances.push(nodes.filter(|node| node.value != 0.0).collect());
                problem.labels.push(label);
            }
        }
        Self { problem, weights }
    }

    /// The weights followed by the bias, and the number of support vectors.
    fn solve(&self, cost: f64, features: usize) -> (Vec<f64>, usize) {
        let parameters = SvmParameter {
            kernel_type: KernelType::Linear,
            c: cost,
            // A hundredth of the margin. The default, a thousandth, is much slower on noisy rows.
            eps: 0.01,
            weight: self.weights.clone(),
            ..SvmParameter::default()
        };
        libsvm_rs::set_quiet(true);
        let model = svm_train(&self.problem, &parameters);
        // The model's decision value is positive for whichever class it lists first.
        let side = f64::from(model.label[0]);
        let mut weights = vec![0.0; features + 1];
        for (vector, coefficient) in model.sv.iter().zip(&model.sv_coef[0]) {
            for node in vector {
                weights[node.index as usize - 1] += side * coefficient * node.value;
            }
        }
        weights[features] = -side * model.rho[0];
        (weights, model.sv.len())
    }
}
