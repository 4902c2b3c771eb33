//! Trains a network with enough small prototypes to trace any shape.

use rand::seq::index;

use super::dither::Dithered;
use super::graph::Graph;
use crate::art::{Engine, Limits, Order, Params, Rows, Stopped, Trained, squared_distance};
use crate::expr::{Expr, Node};
use crate::function::Fixed;
use crate::random::{Seed, scattered};
use crate::sorting::sort_numbers;
use crate::stats::{group_means, variance_within};
use crate::table::Matrix;
use crate::{Error, Halt, Result, parallel, refuse};

/// The prototypes to aim for: this many times the root of the rows, up to a limit.
const PER_ROOT: f64 = 4.5;
const MOST: usize = 256;
/// There are at least this many for each category that is wanted, and for each clump of rows.
const PER_CATEGORY: usize = 3;
/// Clumps are looked for round this many rows. One has at least so many, and the squared distance
/// to the next row is this many times that to its furthest.
const PROBES: usize = 11;
const LEAST_CLUMP: usize = 7;
const LEAST_JUMP: f64 = 2.25;
/// With a threshold that the user has set.
const FIXED_LIMIT: usize = 1000;
/// A shuffled training takes a sample of this many rows for each prototype.
const ROWS_PER_PROTOTYPE: usize = 20;
/// The search for a threshold ends this near its aim, or after this many trainings.
const TOLERANCE: f64 = 0.1;
const TRIES: usize = 12;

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
        let least_rows = 2 * PER_CATEGORY * self.wanted.unwrap_or(1);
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
        let usual = ((PER_ROOT * (rows as f64).sqrt()) as usize).min(MOST).min(rows / 2);
        let clumps = (PER_CATEGORY * self.clumps(PER_CATEGORY * rows / usual.max(1))).min(rows / 2);
        usual.max(clumps).max(PER_CATEGORY * self.wanted.unwrap_or(1)).min(rows)
    }

    /// About how many clumps the rows form, if most lie in one of under `most_rows`, else 0. A row's
    /// clump ends at the widest jump in its distances to the others.
    fn clumps(&self, most_rows: usize) -> usize {
        let points = self.rows.points;
        let mut counts = parallel::map(scattered(points.rows()).take(PROBES), |probe| {
            let all = points.iter().map(|point| squared_distance(point, points.row(probe)));
            let mut near = Vec::from_iter(all.filter(|&distance| distance > 0.0));
            if near.len() > most_rows {
                near.select_nth_unstable_by(most_rows, f64::total_cmp);
                near.truncate(most_rows);
            }
            sort_numbers(&mut near);
            let jumps = (2..).zip(near.array_windows().map(|[inner, outer]| outer / inner));
            let jumps = jumps.filter(|&(size, jump)| size >= LEAST_CLUMP && jump > LEAST_JUMP);
            jumps.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(size, _)| points.rows() / size)
        });
        counts.sort_unstable();
        counts[counts.len() / 2]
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
