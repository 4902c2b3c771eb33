//! New designs from old ones.

use rand::RngExt;

use super::design::{Design, is_number, is_within};
use super::metric::Metric;
use super::race::Individual;
use super::settings::variation::*;
use super::{Discover, Problem};
use crate::art::Rules;
use crate::expr::{Expr, Node};
use crate::random::Rng;
use crate::search::variation::{self, edited, renumbered};
use crate::stats::three_digits;

pub struct Parents<'a> {
    pub parent: &'a Individual,
    /// The family of the parent and its mate, best first.
    pub family: &'a [Individual],
    pub mate: &'a Individual,
    /// Of any family.
    pub donor: &'a Individual,
}

pub struct Breeder<'a> {
    pub search: &'a Discover,
    pub problem: &'a Problem<'a>,
    pub rng: Rng,
}

impl Gene {
    fn bound(&self, value: f64) -> f64 {
        value.clamp(self.least, self.most)
    }
}

impl Breeder<'_> {
    /// A random tree.
    pub fn invent(&mut self) -> Design {
        let Discover { grammar, max_nodes, .. } = self.search;
        self.problem.design(variation::ramped(grammar, *max_nodes, TREE_HEIGHT, &mut self.rng))
    }

    /// The same form in any basis, with quite different numbers.
    pub fn scatter(&mut self, form: &Design) -> Design {
        let rebased = self.rebase(form);
        self.nudge(&rebased, OPENING_STEP)
    }

    pub fn child(&mut self, parents: &Parents) -> Design {
        let (parent, mate) = (&parents.parent.design, &parents.mate.design);
        let step = libm::exp2(self.rng.random_range(STEP_POWERS));
        let restructures =
            if parent.expr.nodes().iter().any(is_number) { EDIT } else { EDIT_WITHOUT_CONSTANTS };
        if self.rng.random_bool(restructures) {
            let child =
                Design { expr: self.restructure(parent, &parents.donor.design), ..parent.clone() };
            return if self.rng.random_bool(NUDGE_AFTER_EDIT) {
                self.nudge(&child, step)
            } else {
                child
            };
        }
        let child = match self.rng.random_range(0..10) {
            0..2 => self.rebase(parent),
            2 => blend(parent, mate, 0.5),
            3..5 => blend(parent, mate, -EXTRAPOLATION),
            5..8 => centre(parents.family),
            _ => parent.clone(),
        };
        self.nudge(&child, step)
    }

    fn rebase(&mut self, design: &Design) -> Design {
        let mut metric = design.metric.clone().unwrap_or_default();
        metric.basis = self.rng.random_range(metric.related_bases());
        Design { metric: Some(metric), ..design.clone() }
    }

    /// Moves about half of the numbers, by factors of up to about `exp(step)`.
    fn nudge(&mut self, design: &Design, step: f64) -> Design {
        let toggles_vigilance = self.rng.random_bool(TOGGLE_VIGILANCE);
        let fresh_rho = self.rng.random_range(FRESH_RHO);
        let rng = &mut self.rng;
        let mut shift = |reach: f64| {
            if rng.random_bool(MOVE) { reach * step * rng.random_range(-1.0..1.0) } else { 0.0 }
        };
        let mut scale = |value: f64, reach: f64| match shift(reach) {
            0.0 => value,
            shift => value * libm::exp(shift),
        };
        let common = scale(1.0, ALL_CONSTANTS);
        let expr = renumbered(&design.expr, |value| scale(value * common, CONSTANT));
        let mut params = design.params;
        if expr.nodes().contains(&Node::Alpha) {
            params.alpha = three_digits(ALPHA.bound(scale(params.alpha, ALPHA.reach)));
        }
        if design.uses_boxes() {
            params.beta = three_digits(BETA.bound(scale(params.beta, BETA.reach)));
        }
        let rho = match (params.rho > 0.0, toggles_vigilance) {
            (true, false) => 1.0 - scale(1.0 - params.rho, RHO.reach),
            (false, true) => fresh_rho,
            _ => 0.0,
        };
        params.rho = (1000.0 * RHO.bound(rho)).round() / 1000.0;
        let metric = design.metric.as_ref().map(|metric| Metric {
            knee: KNEE.bound(scale(metric.knee, KNEE.reach)),
            floor: FLOOR.bound(scale(metric.floor, FLOOR.reach)),
            tilt: TILT.bound(scale(metric.tilt + TILT.most, TILT.reach) - TILT.most),
            emphasis: metric
                .emphasis
                .iter()
                .map(|&w| EMPHASIS.bound(scale(w, EMPHASIS.reach)))
                .collect(),
            basis: metric.basis,
        });
        Design { expr, params: self.problem.fixed.over(params), metric }
    }

    /// Another tree, or the parent's if a few tries give none within the size limit.
    fn restructure(&mut self, parent: &Design, donor: &Design) -> Expr {
        let Discover { grammar, max_nodes, .. } = self.search;
        for _ in 0..EDIT_TRIES {
            let Some(expr) = edited(&parent.expr, &donor.expr, grammar, &mut self.rng) else {
                continue;
            };
            let simple = expr.simplified(parent.params.rules == Rules::Published);
            let simple = renumbered(&simple, |value| value);
            let expr = if is_within(grammar, &simple) { simple } else { expr };
            if expr.size() <= *max_nodes && expr != parent.expr {
                return expr;
            }
        }
        parent.expr.clone()
    }
}

/// A family's leader, with its numbers averaged over its relatives, which evens out their luck.
pub fn centre(family: &[Individual]) -> Design {
    let mut design = family[0].design.clone();
    for (earlier, relative) in family.iter().enumerate().skip(1) {
        design = blend(&design, &relative.design, 1.0 / (earlier + 1) as f64);
    }
    design
}

/// Moves a design's numbers a `share` of the way to those of another with the same form. Where
/// fitness is noisy the midpoint tends to beat both, and a step away follows a ridge.
fn blend(from: &Design, to: &Design, share: f64) -> Design {
    let mut pairs = from.expr.nodes().iter().zip(to.expr.nodes());
    if !pairs.all(|(a, b)| a == b || (is_number(a) && is_number(b))) {
        return from.clone();
    }
    let mix = |a: f64, b: f64| a + share * (b - a);
    let mut targets = to.expr.nodes().iter().filter_map(number);
    let expr = renumbered(&from.expr, |value| mix(value, targets.next().unwrap_or(value)));
    let factor = |a: f64, b: f64| a * libm::pow(b / a, share);
    let metric = match (&from.metric, &to.metric) {
        (Some(a), Some(b)) if a.related_bases() == b.related_bases() => Some(Metric {
            basis: a.basis,
            knee: factor(a.knee, b.knee),
            tilt: mix(a.tilt, b.tilt),
            floor: factor(a.floor, b.floor),
            emphasis: a.emphasis.iter().zip(&b.emphasis).map(|(&a, &b)| factor(a, b)).collect(),
        }),
        _ => from.metric.clone(),
    };
    Design { expr, params: from.params, metric }
}

fn number(node: &Node) -> Option<f64> {
    if let Node::Number(value) = *node { Some(value) } else { None }
}
