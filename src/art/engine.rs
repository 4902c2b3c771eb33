//! Training and prediction, as callers see them.

use std::iter::repeat_with;

use fearless_simd::Level;

use super::kernel::{DistanceScreen, Transcript, bounds::Distance};
use super::program::{INPUTS, Input, Program};
use super::{Category, Network, Order, Params, Rules, Task, kernel};
use crate::expr::{Expr, Node};
use crate::parallel;
use crate::simd::dispatch;
use crate::table::Matrix;
use crate::{Halt, Result};

/// From this many rows on, one function can keep a search waiting, so idle threads share its orders.
const PARALLEL_ROWS: usize = 2000;

/// The rows that a network sees.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    /// Features as a [`Scaler`](crate::table::Scaler) gives them: in [0, 1], and snapped.
    pub scaled: &'a Matrix,
    /// The same rows in the function's coordinates.
    pub points: &'a Matrix,
    /// Read only when a classifier trains.
    pub classes: &'a [u32],
}

impl<'a> Rows<'a> {
    /// Rows without classes, whose points are their features.
    pub fn new(scaled: &'a Matrix) -> Self {
        Self { scaled, points: scaled, classes: &[] }
    }
}

/// When to give a training up.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The most categories that a network may have.
    pub categories: usize,
    /// Stops the work once it is due.
    pub halt: Halt,
}

impl Default for Limits {
    fn default() -> Self {
        Self { categories: usize::MAX, halt: Halt::default() }
    }
}

/// Why work was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// A network would have passed [`Limits::categories`].
    TooManyCategories,
    /// The halt was due.
    Halted,
}

/// The result of training in one order.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The categories after the last epoch.
    pub network: Network,
    /// Each row's winner in the last epoch; 0 for a row that the order leaves out.
    pub labels: Vec<u32>,
    /// The epochs run, the last included.
    pub epochs: usize,
}

/// The answers of a frozen network.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Each row's category.
    pub labels: Vec<u32>,
    /// No category passes vigilance, or the function's own `if_new` would open a new one.
    pub novel: Vec<bool>,
}

/// A choice function, compiled for one set of parameters and one number of features.
#[derive(Clone, Debug)]
pub struct Engine {
    pub(super) program: Program,
    pub(super) params: Params,
    /// The features that boxes are kept for: all of them, or none.
    pub(super) features: usize,
    /// The function gives the uncommitted node an activation of its own.
    pub(super) has_threshold: bool,
    /// The distance that the activation is linear in, if any.
    pub(super) linear_in: Option<Distance>,
    pub(super) level: Level,
}

impl Engine {
    /// `params` must have passed [`Params::check`].
    pub fn new(expr: &Expr, params: &Params, features: usize) -> Self {
        let program = Program::compile(expr, params, features);
        Self {
            linear_in: program.linear_in(),
            program,
            params: *params,
            features,
            has_threshold: expr.nodes().contains(&Node::IfNew),
            level: Level::new(),
        }
    }

    /// Uses one of [`simd_levels`] in place of the best.
    pub fn with_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// For callers that never look at the weights: skips them where they cannot affect a label.
    pub fn labels_only(self) -> Self {
        let weights_matter = self.reads_boxes() || self.params.task == Task::Classify;
        if weights_matter { self } else { Self { features: 0, ..self } }
    }

    /// Whether vigilance or the function itself looks at the weights.
    pub(super) fn reads_boxes(&self) -> bool {
        self.params.rho > 0.0
            || self.program.reads(Input::Overlap)
            || self.program.reads(Input::Norm)
    }

    /// The parameters that it was compiled for.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Equal for two functions that, at the same parameters, must train the same network.
    pub fn digest(&self) -> u128 {
        self.program.digest()
    }

    /// The uncommitted node's activation, which is the same for every row.
    pub fn uncommitted(&self) -> f64 {
        self.program.uncommitted
    }

    /// The activation at a given `|A ∧ w|` and `|w|`, of a function that reads nothing else.
    pub fn activation(&self, overlap: f64, norm: f64) -> f64 {
        let mut slots = vec![0.0; INPUTS];
        (slots[Input::Overlap as usize], slots[Input::Norm as usize]) = (overlap, norm);
        slots.extend(&self.program.constants);
        for step in &self.program.steps {
            slots.push(step.op.apply(slots[step.a as usize], slots[step.b as usize]));
        }
        slots[self.program.result as usize]
    }

    /// A network without categories, for points with `dimensions` coordinates.
    fn empty_network(&self, dimensions: usize) -> Network {
        Network::new(self.features, if self.program.reads_centroids() { dimensions } else { 0 })
    }

    /// Rebuilds a stored network, or refuses a damaged one.
    pub fn restore(&self, categories: &[Category], dimensions: usize) -> Result<Network> {
        let Network { features, dimensions, .. } = self.empty_network(dimensions);
        Network::from_categories(features, dimensions, categories)
    }

    /// Trains one network for each order. They advance side by side, which is faster than one
    /// after the other, and all stop if one does.
    pub fn train(
        &self,
        rows: Rows,
        orders: &[Order],
        limits: &Limits,
    ) -> Result<Vec<Trained>, Stopped> {
        self.train_and_record(rows, &orders.iter().collect::<Vec<_>>(), &mut [], limits)
    }

    /// The same, with a transcript for each order or for none. Needs [`Self::is_cacheable`].
    pub(super) fn train_and_record(
        &self,
        rows: Rows,
        orders: &[&Order],
        transcripts: &mut [Transcript],
        limits: &Limits,
    ) -> Result<Vec<Trained>, Stopped> {
        let empty = self.empty_network(rows.points.width());
        let run = |(orders, transcripts): (&[&Order], &mut [Transcript])| {
            let starts = orders.iter().map(|&order| (empty.clone(), order)).collect();
            self.run(rows, starts, transcripts, limits)
        };
        let share = orders.len().div_ceil(rayon::current_num_threads());
        if share == orders.len() || orders[0].rows().len() < PARALLEL_ROWS {
            return run((orders, transcripts));
        }
        let transcripts = transcripts.chunks_mut(share).chain(repeat_with(Default::default));
        let trained = parallel::try_map(orders.chunks(share).zip(transcripts), run)?;
        Ok(trained.into_iter().flatten().collect())
    }

    /// Goes on training a network, which keeps its category numbers.
    pub fn train_further(
        &self,
        network: Network,
        rows: Rows,
        order: &Order,
        limits: &Limits,
    ) -> Result<Trained, Stopped> {
        Ok(self.run(rows, vec![(network, order)], &mut [], limits)?.remove(0))
    }

    fn run(
        &self,
        rows: Rows,
        starts: Vec<(Network, &Order)>,
        transcripts: &mut [Transcript],
        limits: &Limits,
    ) -> Result<Vec<Trained>, Stopped> {
        dispatch!(self.level, simd => kernel::train(simd, self, rows, starts, transcripts, limits))
    }

    /// Gives every row a category of a frozen network, which must have one.
    pub fn predict(
        &self,
        network: &Network,
        rows: Rows,
        halt: &Halt,
    ) -> Result<Prediction, Stopped> {
        assert!(!network.is_empty(), "a trained network has a category");
        let count = rows.scaled.rows();
        let mut prediction = Prediction { labels: vec![0; count], novel: vec![false; count] };
        let unsettled = match self.linear_in {
            Some(distance) => {
                let mut screen = DistanceScreen::new(self, network, distance);
                dispatch!(self.level, simd => screen.predict(simd, self, network, rows, &mut prediction, halt))?
            }
            None => (0..count as u32).collect(),
        };
        if unsettled.is_empty() {
            return Ok(prediction);
        }
        let unmatched = self.answer(network, rows, &unsettled, &mut prediction, halt)?;
        if !unmatched.is_empty() {
            self.by_overlap().answer(network, rows, &unmatched, &mut prediction, halt)?;
            unmatched.iter().for_each(|&row| prediction.novel[row as usize] = true);
        }
        Ok(prediction)
    }

    /// Answers the `chosen` rows that some category passes, and returns the others.
    fn answer(
        &self,
        network: &Network,
        rows: Rows,
        chosen: &[u32],
        prediction: &mut Prediction,
        halt: &Halt,
    ) -> Result<Vec<u32>, Stopped> {
        dispatch!(self.level, simd => kernel::predict(simd, self, network, rows, chosen, prediction, halt))
    }

    /// The engine whose answer is the category with the highest `|A ∧ w|`.
    fn by_overlap(&self) -> Self {
        let overlap = Expr::new(vec![Node::Norm, Node::And, Node::Input, Node::Weights]);
        let params = Params { rho: 0.0, rules: Rules::Standard, ..self.params };
        Self::new(&overlap.expect("well typed"), &params, self.features).with_level(self.level)
    }

    /// The least `|A ∧ w|` that passes vigilance.
    #[inline(always)]
    pub(super) fn vigilance(&self) -> f64 {
        self.params.rho * self.features as f64
    }
}

/// The SIMD levels that this processor has, best first.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    levels.into_iter().flatten().collect()
}
