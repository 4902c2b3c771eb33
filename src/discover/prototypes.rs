//! Classes that are made of many prototypes, for tables where one category is too crude a shape.

use rayon::prelude::*;

use super::Problem;
use super::design::{Design, is_within};
use super::instances::Instances;
use super::metric::Metric;
use super::race::Individual;
use super::settings::instance::FOLDS;
use super::settings::prototypes::*;
use crate::art::Task;
use crate::function::Prototypes;
use crate::merge::{ByClass, place_by_class};
use crate::stats::{ari, mean};
use crate::table::Matrix;
use crate::{Halt, Result};

/// A way of placing prototypes, and how it did on the inner folds.
pub struct Layout {
    pub design: Design,
    spacing: (f64, u32),
    pub ari: f64,
    reach: f64,
}

/// The best layout, if it clearly beats the winning formula. `None` too if halted.
pub fn search(problem: &Problem, formula: &Individual, halt: &Halt) -> Option<Layout> {
    let Problem { search, sample, .. } = problem;
    let form = problem.design(FORM.parse().expect("the form is valid"));
    let is_cluttered = sample.count() >= CLUTTERED.0
        && mean(&formula.categories) > CLUTTERED.1 * sample.class_count() as f64;
    let margin = if is_cluttered { -FINER } else { COST + LUCK / (sample.count() as f64).sqrt() };
    let bar = mean(&formula.grades) + margin;
    let is_allowed = (form.params.task, form.params.rho, problem.batch_rows)
        == (Task::Cluster, 0.0, None)
        && form.expr.size() <= search.max_nodes
        && is_within(&search.grammar, &form.expr);
    if !is_allowed || problem.budget < LEAST_BUDGET || bar >= 1.0 {
        return None;
    }
    let count = (VALIDATION_ROWS * FOLDS / sample.count()).clamp(SPLITS.0, SPLITS.1);
    let splits = Instances::of_real_rows(problem, count, problem.seed.named("prototypes"));
    let measure = |(design, spacing): (Design, (f64, u32))| {
        let (mut scores, mut distances) = (Vec::new(), Vec::new());
        for number in 0..count {
            if halt.is_due() {
                return None;
            }
            let [training, validation, _] = splits.split(number).place(&design);
            let (rows, seed) = (training.rows(), problem.seed.at(number));
            let placed =
                place_by_class(rows.points, rows.classes, spacing, Some(seed), halt).ok()?;
            let (answers, nearest) = placed.answer(validation.rows().points);
            scores.push(ari(&answers, &validation.sample.classes));
            distances.extend(nearest);
        }
        distances.sort_unstable_by(f64::total_cmp);
        let reach = REACH.0 * distances[(REACH.1 * distances.len() as f64) as usize];
        Some(Layout { design, spacing, ari: mean(&scores), reach: reach.max(spacing.0) })
    };
    // The first that is within `slack` of the best.
    let choose = |tries: Vec<_>, slack: f64| {
        let layouts: Vec<Layout> = tries.into_par_iter().map(measure).collect::<Option<_>>()?;
        let best = layouts.iter().map(|layout| layout.ari).fold(f64::MIN, f64::max);
        layouts.into_iter().find(|layout| layout.ari >= best - slack)
    };
    let metrics = BASES
        .iter()
        .flat_map(|&basis| FLOORS.map(|floor| Metric { basis, floor, ..Metric::default() }));
    let designs =
        metrics.map(|metric| (Design { metric: Some(metric), ..form.clone() }, FIRST_SPACING));
    let design = choose(designs.collect(), 0.0)?.design;
    choose(SPACINGS.map(|spacing| (design.clone(), spacing)).into(), FINER)
        .filter(|best| best.ari > bar)
}

impl Layout {
    /// The prototypes of all the problem's rows, which lie at these `points`.
    pub fn place(&self, problem: &Problem, points: &Matrix, halt: &Halt) -> Result<Prototypes> {
        let ByClass { centroids, classes } = place_by_class(
            points,
            &problem.sample.classes,
            self.spacing,
            Some(problem.seed),
            halt,
        )?;
        let names = &problem.table.label.as_ref().expect("a search has classes").classes;
        let mut present = classes.clone();
        present.dedup();
        let rounded = |point: &[f64]| point.iter().map(|x| (x * DIGITS).round() / DIGITS).collect();
        Ok(Prototypes {
            points: centroids.iter().map(rounded).collect(),
            categories: classes.iter().map(|c| present.partition_point(|p| p < c) as u32).collect(),
            classes: present.iter().map(|&c| names[c as usize].clone()).collect(),
            spacing: self.spacing.0,
            reach: self.reach,
        })
    }
}
