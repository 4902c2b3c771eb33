//! Trains a network with enough small prototypes to trace any shape.

use rand::seq::index;

use super::dither::Dithered;
use super::graph::Graph;
use crate::art::{Engine, Limits, Order, Params, Rows, Stopped, Trained};
use crate::expr::{Expr, Node};
use crate::function::Fixed;
use crate::random::Seed;
use crate::stats::{group_means, variance_within};
use crate::table::Matrix;
use crate::{Error, Halt, Result, refuse};

/// The prototypes to aim for: this many times the root of the rows, within limits.
const PER_ROOT: f64 = 4.5;
const FEWEST: usize = 70;
const MOST: usize = 256;
/// Where a number of categories is wanted, there are at least this many prototypes for each.
const PER_CATEGORY: usize = 3;
/// With a threshold that the user has set. The spectrum takes time cubic in the prototypes.
const FIXED_LIMIT: usize = 1000;
/// A shuffled training takes a sample of this many rows for each prototype.
const ROWS_PER_PROTOTYPE: usize = 20;
/// The search for a threshold ends this near its aim, or after this many trainings.
const TOLERANCE: f64 = 0.1;
const TRIES: usize = 12;
/// Fewer rows than this are taken as they are.
const LEAST_DITHERED: usize = 8;

/// Rows, and the function that is to place prototypes among them.
#[derive(Clone, Copy)]
pub(crate) struct Placement<'a> {
    pub expression: &'a Expr,
    pub params: Params,
    /// What the user has set, which is then not chosen.
    pub fixed: Fixed,
    pub rows: Rows<'a>,
    /// `None` presents the rows in their own order.
    pub shuffle: Option<Seed>,
    /// The number of categories that the user asked for.
    pub wanted: Option<usize>,
    pub halt: &'a Halt,
}

impl Placement<'_> {
    /// Places the prototypes, and links them.
    pub fn graph(&self) -> Result<Graph> {
        let least_rows = LEAST_DITHERED.max(2 * PER_CATEGORY * self.wanted.unwrap_or(1));
        let dithered = Dithered::of(self.rows, least_rows);
        let rows = dithered.as_ref().map_or(self.rows, Dithered::rows);
        Placement { rows, ..*self }.graph_for(self.rows.points)
    }

    /// The same, for the `real` points that its own rows stand for.
    fn graph_for(&self, real: &Matrix) -> Result<Graph> {
        let (points, aim) = (self.rows.points, self.aim());
        let order = match self.shuffle {
            None => Order::file(points.rows()),
            Some(seed) => {
                let count = points.rows().min(ROWS_PER_PROTOTYPE * aim);
                let sample = index::sample(&mut seed.named("sample").rng(), points.rows(), count);
                Order::of(sample.iter().map(|row| row as u32).collect(), seed).shared()
            }
        };
        let variance = variance_within(points, &vec![0; points.rows()]);
        let Some((params, trained)) = self.choose_threshold(&order, aim, variance)? else {
            refuse!(
                "{} opens too many prototypes to merge; loosen the threshold, or use another function",
                self.expression
            );
        };
        let presented =
            points.select(&Vec::from_iter(order.rows().iter().map(|&row| row as usize)));
        let winners = Vec::from_iter(order.rows().iter().map(|&row| trained.labels[row as usize]));
        let (centroids, _) = group_means(&presented, None, &winners, trained.network.len());
        Ok(Graph::new(params, &centroids, points, real, variance))
    }

    fn aim(&self) -> usize {
        let rows = self.rows.points.rows();
        let usual = ((PER_ROOT * (rows as f64).sqrt()) as usize).clamp(FEWEST, MOST).min(rows / 2);
        usual.max(PER_CATEGORY * self.wanted.unwrap_or(1)).min(rows)
    }

    /// The training that comes nearest to `aim` prototypes. The threshold is α in a function with
    /// `if_new` and `alpha`, and `1 - ρ` in any other: a higher one opens fewer.
    fn choose_threshold(
        &self,
        order: &Order,
        aim: usize,
        variance: f64,
    ) -> Result<Option<(Params, Trained)>> {
        let is_alpha =
            [Node::IfNew, Node::Alpha].iter().all(|n| self.expression.nodes().contains(n));
        if (if is_alpha { self.fixed.alpha } else { self.fixed.rho }).is_some() {
            return Ok(self.train(self.params, order, FIXED_LIMIT)?.map(|one| (self.params, one)));
        }
        let mut threshold = if is_alpha { (0.3 * variance).max(1e-12) } else { 0.2 };
        let (mut too_low, mut too_high, mut best) = (None, None, None);
        let mut least_miss = (true, f64::INFINITY);
        for _ in 0..TRIES {
            let params = match is_alpha {
                true => Params { alpha: threshold, ..self.params },
                false => Params { rho: (1.0 - threshold).max(0.0), ..self.params },
            };
            let trained = self.train(params, order, 2 * aim)?;
            let count = trained.as_ref().map_or(4 * aim, |trained| trained.network.len());
            let (ratio, is_short) = (count as f64 / aim as f64, count < self.wanted.unwrap_or(1));
            let miss = (is_short, ratio.max(1.0 / ratio) - 1.0);
            if let Some(trained) = trained.filter(|_| miss < least_miss) {
                (least_miss, best) = (miss, Some((params, trained)));
            }
            if least_miss < (false, TOLERANCE) {
                break;
            }
            *(if ratio > 1.0 { &mut too_low } else { &mut too_high }) = Some(threshold);
            threshold = match (too_low, too_high) {
                (Some(low), Some(high)) => f64::sqrt(low * high),
                _ if is_short => threshold / 16.0,
                _ => threshold * ratio * ratio.sqrt(),
            };
        }
        Ok(best)
    }

    /// `None` if it would open more than `categories` prototypes.
    fn train(&self, params: Params, order: &Order, categories: usize) -> Result<Option<Trained>> {
        let engine = Engine::new(self.expression, &params, self.rows.scaled.width()).labels_only();
        let limits = Limits { categories, halt: self.halt.clone() };
        match engine.train(self.rows, std::slice::from_ref(order), &limits) {
            Ok(mut one) => Ok(one.pop()),
            Err(Stopped::TooManyCategories) => Ok(None),
            Err(Stopped::Halted) => Err(Error::Interrupted),
        }
    }
}
