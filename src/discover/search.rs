//! One search, from its first designs to its winner.

use std::time::{Duration, Instant};

use super::course::Course;
use super::design::Design;
use super::metric::Bases;
use super::population::Population;
use super::race::{Entry, HEATS, Race, Runner};
use super::vary::Breeder;
use super::{Discover, Problem, finals};
use crate::art::{Coordinates, Task};
use crate::function::{Found, Function, Space};
use crate::search::Observer;
use crate::search::Searched;
use crate::{Error, Halt, Result};

const GENERATION: usize = 60;
/// The most rows that a network is trained on in the race, and in the finals.
const RACE_ROWS: usize = 600;
const FINAL_ROWS: usize = 5000;
/// A classifier's categories grow with the rows, which makes its training quadratic.
const FINAL_CLASSIFIER_ROWS: usize = 1000;
/// The work that each candidate of the budget pays for, for each order of a heat. A costly table
/// therefore gets fewer candidates, though never so few that a small budget is cut.
const WORK_PER_ORDER: f64 = 2.5e5;
const SMALL_BUDGET: usize = 2000;
/// Under a time limit, the share that is left for the finals.
const FINALS_TIME: f64 = 0.2;

struct Search<'a, 'o> {
    problem: &'a Problem<'a>,
    breeder: Breeder<'a>,
    race: Race<'a>,
    population: Population,
    observer: &'a mut Observer<'o>,
    evaluations: usize,
    improvements: Vec<(usize, f64)>,
    started: Instant,
    allowed: Option<Duration>,
    halt: Halt,
}

impl Discover {
    /// Ends by `deadline`, if there is one, unless that leaves no time for one candidate.
    pub(crate) fn run(
        &self,
        problem: &Problem,
        halt: &Halt,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let Problem { sample, seed, budget, .. } = *problem;
        let bases = Bases::fit(sample, &(0..sample.count()).collect::<Vec<_>>());
        let started = Instant::now();
        let allowed = deadline.map(|end| (end - started).mul_f64(1.0 - FINALS_TIME));
        let mut search = Search {
            problem,
            breeder: Breeder { search: self, problem, rng: seed.named("breeding").rng() },
            race: Race::new(Course::new(problem, HEATS, RACE_ROWS, seed.named("race"))),
            population: Population::default(),
            observer,
            evaluations: 0,
            improvements: Vec::new(),
            started,
            allowed,
            halt: halt.until(allowed.map(|allowed| started + allowed)),
        };
        let mut finalists = search.run(self.first_designs(problem));
        let Search { mut evaluations, mut improvements, observer, race, .. } = search;
        drop(race);

        let most_rows = match problem.params.task {
            Task::Cluster => FINAL_ROWS,
            Task::Classify => FINAL_CLASSIFIER_ROWS,
        };
        let rows = problem.batch_rows.unwrap_or(usize::MAX).min(sample.count()).min(most_rows);
        let rounds = (budget.min(10_000) / (2 * rows.max(300))).max(2);
        let course = Course::new(problem, rounds * finals::ROUND, most_rows, seed.named("finals"));
        let first = &mut finalists[0];
        if first.heats.is_empty() {
            // There was no time for it, but a result needs a fitness.
            first.advance(&course, 1, halt);
            observer(&first.design.expr, *first.heats.first().ok_or(Error::Interrupted)?);
            evaluations += 1;
        }
        if improvements.is_empty() {
            improvements.push((1, first.fitness()));
        }
        let front = finals::front(finals::retest(finalists, &course, &halt.until(deadline)));
        let winner = finals::winner(&front);
        let front: Vec<Found> = front.iter().map(|runner| found(runner, problem, &bases)).collect();
        Ok(Searched { best: front[winner].clone(), front, evaluations, improvements })
    }
}

fn found(runner: &Runner, problem: &Problem, bases: &Bases) -> Found {
    let Design { expr, params, .. } = runner.design.clone();
    let mut scaler = problem.scaler.clone();
    let mut coordinates = runner.design.metric().map(|metric| bases.coordinates(metric));
    if let Some(Coordinates { axes }) = &mut coordinates {
        let factors;
        (scaler, factors) = scaler.widened(runner.design.margin());
        for axis in axes {
            axis.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight *= factor);
        }
    }
    let space = Some(Space { scaler, coordinates });
    Found { function: Function { expression: expr, params, space }, train: runner.fitness() }
}

impl Search<'_, '_> {
    /// Returns the finalists. Without time to race any, that is the first design.
    fn run(&mut self, forms: Vec<Design>) -> Vec<Runner> {
        let first = forms.first().cloned().unwrap_or_else(|| self.breeder.invent());
        let mut first = Runner::new(first, 0);
        // Random trees are one more family, and the only one where no known form fits.
        for (family, form) in forms.iter().map(Some).chain([None]).enumerate() {
            let opening = (self.affordable() / (6 * (forms.len() + 1))).clamp(1, GENERATION);
            let entry = |slot| {
                let design = match form {
                    Some(form) if slot == 0 => form.clone(),
                    Some(form) => self.breeder.scatter(form),
                    None => self.breeder.invent(),
                };
                Entry { runner: Runner::new(design, family), rival: None, seeded: slot == 0 }
            };
            let count = opening.min(self.problem.budget - self.evaluations);
            let runners = self.race.run((0..count).map(entry).collect(), &self.halt);
            if let Some(runner) = runners.first().filter(|_| family == 0) {
                first = runner.clone();
            }
            self.record(runners);
        }
        if self.population.is_empty() {
            return vec![first];
        }
        while self.progress() < 1.0 && !self.halt.is_due() {
            self.breed();
        }
        self.population.finalists()
    }

    fn breed(&mut self) {
        let (progress, budget) = (self.progress(), self.problem.budget);
        let size = (self.affordable() / 20).clamp(10, GENERATION);
        let entry = |_| {
            let parents = self.population.parents(progress, &mut self.breeder.rng);
            let (design, parent) = (self.breeder.child(&parents), parents.parent);
            Entry { runner: Runner::new(design, parent.family), rival: Some(parent), seeded: false }
        };
        let count = size.min(budget - self.evaluations);
        let runners = self.race.run((0..count).map(entry).collect(), &self.halt);
        self.record(runners);
    }

    fn record(&mut self, runners: Vec<Runner>) {
        for runner in runners.into_iter().filter(|runner| !runner.heats.is_empty()) {
            self.evaluations += 1;
            let (mut fitness, best) =
                (runner.fitness(), self.improvements.last().map(|rise| rise.1));
            let is_finisher = runner.heats.len() == HEATS;
            if !is_finisher {
                // A lucky heat or two must not pass for a record.
                fitness = fitness.min(best.unwrap_or(fitness));
            } else if best.is_none_or(|best| fitness > best) {
                self.improvements.push((self.evaluations, fitness));
            }
            (self.observer)(&runner.design.expr, fitness);
            if is_finisher {
                self.population.admit(runner);
            }
        }
    }

    /// How many candidates the search can propose in all, at what they have cost so far.
    fn affordable(&self) -> usize {
        let (budget, orders) = (self.problem.budget, self.problem.instance_orders());
        let paid = WORK_PER_ORDER * orders as f64 * (budget as f64 + SMALL_BUDGET as f64);
        let each = (self.race.work + 1) as f64 / (self.evaluations + 1) as f64;
        budget.min((paid / each) as usize)
    }

    /// The share that is spent of the candidates or of the time, whichever is larger.
    fn progress(&self) -> f64 {
        let time = self.allowed.map_or(0.0, |time| self.started.elapsed().div_duration_f64(time));
        (self.evaluations as f64 / self.affordable() as f64).max(time)
    }
}
