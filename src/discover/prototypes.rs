//! Classes that are made of many prototypes, for tables where one category is too crude a shape.

use super::{Discover, start};
use crate::art::Task;
use crate::evaluate::Sample;
use crate::function::{Found, Prototypes};
use crate::merge::{ByClass, place_by_class};
use crate::random::Seed;
use crate::search::selection::COSTS;
use crate::search::{Candidate, Judge, Measurement, Problem, Projection};
use crate::stats::mean;
use crate::{Result, parallel, sorting};

/// The function that groups rows of no known class.
const FORM: &str = "if_new(-5, 0 - sqdist(x, c_j))";
/// A smaller budget asks for a look at the first candidates alone.
const LEAST_BUDGET: usize = 50;
/// The bases that are tried, and with each the shares of a distance that all axes have alike.
const BASES: [usize; 3] = [2, 3, 0];
const FLOORS: [f64; 2] = [1.0, 0.3];
/// The squared distances between prototypes, each with the fewest rows that one may have. The
/// first gives the fewest prototypes, and the one at `USUAL` chooses the coordinates.
const SPACINGS: [(f64, u32); 6] = [(2.0, 3), (1.0, 3), (0.5, 3), (0.5, 1), (0.25, 1), (0.08, 1)];
const USUAL: usize = 4;
/// What more prototypes must add to the score.
const FINER: f64 = 0.005;
/// Inner folds are used until they have had about so many rows.
const VALIDATION_ROWS: usize = 1000;
/// Prototypes must add this to the formula's score, since they are harder to read,
const COST: f64 = 0.02;
/// and this over the root of the rows, since the best of many tries is partly lucky.
const LUCK: f64 = 0.6;
/// With so many rows luck is small. If outliers then give the formula so many categories for each
/// class, prototypes need only match its score.
const CLUTTERED: (usize, f64) = (2000, 1.2);
/// The reach is so many times the squared distance within which this share of new rows lies.
const REACH: (f64, f64) = (1.25, 0.99);
/// Stored centroids are rounded to parts of this.
const DIGITS: f64 = 1e4;

/// A way of placing prototypes, and how it did on the inner folds.
pub struct Layout {
    candidate: Candidate,
    spacing: (f64, u32),
    score: f64,
    reach: f64,
}

/// The best layout, if it clearly beats the winning `formula`. `None` too if halted.
pub fn search(search: &Discover, judge: &Judge, formula: &Candidate, seed: Seed) -> Option<Layout> {
    let (problem, halt) = (judge.problem, &judge.problem.halt_at(1.0));
    let form = Candidate {
        columns: formula.columns.clone(),
        ..start(problem, FORM.parse().expect("it is valid"))
    };
    let is_allowed = (form.params.task, form.params.rho, problem.batch_rows)
        == (Task::Cluster, 0.0, None)
        && (problem.parts.formula && problem.parts.coordinates)
        && search.allows(&form.expr);
    if !is_allowed || problem.budget < LEAST_BUDGET {
        return None;
    }
    let (rows, formula) =
        (problem.sample.count(), Measurement::mean(&judge.measure(formula, Judge::FINAL, halt)?));
    let is_cluttered =
        rows >= CLUTTERED.0 && formula.categories > CLUTTERED.1 * problem.classes as f64;
    let bar =
        formula.grade + if is_cluttered { -FINER } else { COST + LUCK / (rows as f64).sqrt() };
    let (judge, cases) = (Judge::of_real_rows(problem), (5 * VALIDATION_ROWS / rows).clamp(2, 10));
    let measure = |(candidate, spacing): (Candidate, (f64, u32))| {
        let (mut scores, mut distances) = (Vec::new(), Vec::new());
        for case in 0..cases {
            let [training, left_out] = &judge.place(&candidate, case)[..] else {
                unreachable!("it has inner folds")
            };
            let placed = place_by_class(
                training.rows().points,
                &training.classes,
                spacing,
                Some(seed.at(case)),
                halt,
            );
            let (answers, nearest) =
                placed.ok().filter(|_| !halt.is_due())?.answer(left_out.rows().points);
            scores.push(problem.setup.scoring().score(&left_out.classes, &answers));
            distances.extend(nearest);
        }
        sorting::sort_numbers(&mut distances);
        let reach = REACH.0 * distances[(REACH.1 * distances.len() as f64) as usize];
        Some(Layout { candidate, spacing, score: mean(&scores), reach: reach.max(spacing.0) })
    };
    // The first that is within `slack` of the best.
    let choose = |tries: Vec<_>, slack: f64| {
        let layouts: Vec<Layout> =
            parallel::map(tries, measure).into_iter().collect::<Option<_>>()?;
        let best = layouts.iter().map(|layout| layout.score).fold(f64::MIN, f64::max);
        layouts.into_iter().find(|layout| layout.score >= best - slack)
    };
    let projections = BASES
        .iter()
        .flat_map(|&basis| FLOORS.map(|floor| Projection::DISCRIMINANTS.with(basis, floor)));
    let tries = projections
        .map(|one| (Candidate { projection: Some(one), ..form.clone() }, SPACINGS[USUAL]));
    let candidate = choose(tries.collect(), 0.0)?.candidate;
    choose(SPACINGS.map(|spacing| (candidate.clone(), spacing)).into(), FINER)
        .filter(|best| best.score > bar)
}

impl Layout {
    /// The function, with the prototypes of all the problem's rows.
    pub fn found(self, problem: &Problem, seed: Seed) -> Result<Found> {
        let mut found = problem.found(&COSTS.scored(self.candidate, self.score));
        let space = found.function.space.as_mut().expect("it has coordinates");
        let sample = Sample::new(problem.table, &space.scaler, space.coordinates.as_ref())?;
        let ByClass { centroids, classes } = place_by_class(
            sample.rows().points,
            &sample.classes,
            self.spacing,
            Some(seed),
            problem.halt,
        )?;
        let names = &problem.table.label.as_ref().expect("a search has classes").classes;
        let mut present = classes.clone();
        present.dedup();
        let rounded = |point: &[f64]| point.iter().map(|x| (x * DIGITS).round() / DIGITS).collect();
        space.prototypes = Some(Prototypes {
            points: centroids.iter().map(rounded).collect(),
            categories: classes.iter().map(|c| present.partition_point(|p| p < c) as u32).collect(),
            classes: present.iter().map(|&c| names[c as usize].clone()).collect(),
            spacing: self.spacing.0,
            reach: self.reach,
        });
        Ok(found)
    }
}
