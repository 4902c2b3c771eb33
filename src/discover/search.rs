//! One search, from its first designs to its winner.

use std::time::{Duration, Instant};

use super::design::Design;
use super::instances::Instances;
use super::metric::Bases;
use super::population::Population;
use super::race::{Individual, Race, RaceEntry};
use super::settings::race::{self, GENERATION, INSTANCES, SMALL_BUDGET};
use super::settings::selection as chosen;
use super::vary::Breeder;
use super::{Discover, Problem, prototypes, selection};
use crate::art::Coordinates;
use crate::evaluate::Sample;
use crate::function::{Found, Function, Space};
use crate::search::Observer;
use crate::search::Searched;
use crate::{Error, Halt, Result};

struct Evolution<'a, 'o> {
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
        let allowed = deadline.map(|end| (end - started).mul_f64(1.0 - chosen::TIME));
        let mut search = Evolution {
            problem,
            breeder: Breeder { search: self, problem, rng: seed.named("breeding").rng() },
            race: Race::new(Instances::new(
                problem,
                INSTANCES,
                problem.effort().race_rows,
                seed.named("race"),
            )),
            population: Population::default(),
            observer,
            evaluations: 0,
            improvements: Vec::new(),
            started,
            allowed,
            halt: halt.until(allowed.map(|allowed| started + allowed)),
        };
        let mut shortlist = search.run(self.first_designs(problem));
        let Evolution { mut evaluations, mut improvements, observer, race, .. } = search;
        drop(race);

        let most_rows = problem.effort().selection_rows;
        let rows = problem.batch_rows.unwrap_or(usize::MAX).min(sample.count()).min(most_rows);
        let rounds = budget.min(chosen::MOST_BUDGET) / (2 * rows.max(chosen::LEAST_ROWS));
        let rounds = problem.afford(rounds).max(2);
        let instances =
            Instances::new(problem, rounds * chosen::ROUND, most_rows, seed.named("finals"));
        let first = &mut shortlist[0];
        if first.scores.is_empty() {
            // There was no time for it, but a result needs a fitness.
            first.advance(&instances, 1, halt);
            observer(&first.design.expr, *first.scores.first().ok_or(Error::Interrupted)?);
            evaluations += 1;
        }
        if improvements.is_empty() {
            improvements.push((1, first.fitness()));
        }
        let front =
            selection::front(selection::retest(shortlist, &instances, &halt.until(deadline)));
        let mut winner = selection::winner(&front);
        let (formula, timed) = (front[winner].clone(), halt.until(deadline));
        let mut front: Vec<Found> =
            front.iter().map(|one| found(&one.design, one.fitness(), problem, &bases)).collect();
        drop(instances);
        if let Some(layout) = prototypes::search(problem, &formula, &timed) {
            let mut merged = found(&layout.design, layout.ari, problem, &bases);
            let space = merged.function.space.as_mut().expect("it has coordinates");
            let rows = Sample::new(problem.table, &space.scaler, space.coordinates.as_ref())?;
            space.prototypes = Some(layout.place(problem, rows.rows().points, halt)?);
            front.retain(|other| other.function.expression.size() < layout.design.expr.size());
            winner = front.len();
            front.push(merged);
        }
        Ok(Searched { best: front[winner].clone(), front, evaluations, improvements })
    }
}

fn found(design: &Design, train: f64, problem: &Problem, bases: &Bases) -> Found {
    let Design { expr, params, .. } = design.clone();
    let mut scaler = problem.scaler.clone();
    let mut coordinates = design.metric().map(|metric| bases.coordinates(metric));
    if let Some(Coordinates { axes }) = &mut coordinates {
        let factors;
        (scaler, factors) = scaler.widened(design.margin());
        for axis in axes {
            axis.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight *= factor);
        }
    }
    let space = Some(Space::new(scaler, coordinates));
    Found {
        function: Function { space, max_rows: problem.max_rows, ..Function::new(expr, params) },
        train,
    }
}

impl Evolution<'_, '_> {
    /// Returns the shortlist. Without time to race any, that is the first design.
    fn run(&mut self, forms: Vec<Design>) -> Vec<Individual> {
        let first = forms.first().cloned().unwrap_or_else(|| self.breeder.invent());
        let mut first = Individual::new(first, 0);
        // Random trees are one more family, and the only one where no known form fits.
        for (family, form) in forms.iter().map(Some).chain([None]).enumerate() {
            let opening =
                (self.affordable() / (race::OPENING * (forms.len() + 1))).clamp(1, GENERATION.1);
            let entry = |slot| {
                let design = match form {
                    Some(form) if slot == 0 => form.clone(),
                    Some(form) => self.breeder.scatter(form),
                    None => self.breeder.invent(),
                };
                RaceEntry {
                    individual: Individual::new(design, family),
                    parent: None,
                    seeded: slot == 0,
                }
            };
            let count = opening.min(self.problem.budget - self.evaluations);
            let individuals = self.race.run((0..count).map(entry).collect(), &self.halt);
            if let Some(individual) = individuals.first().filter(|_| family == 0) {
                first = individual.clone();
            }
            self.record(individuals);
        }
        if self.population.is_empty() {
            return vec![first];
        }
        while self.progress() < 1.0 && !self.halt.is_due() {
            self.breed();
        }
        self.population.shortlist()
    }

    fn breed(&mut self) {
        let (progress, budget) = (self.progress(), self.problem.budget);
        let size = (self.affordable() / race::GENERATIONS).clamp(GENERATION.0, GENERATION.1);
        let entry = |_| {
            let parents = self.population.parents(progress, &mut self.breeder.rng);
            let (design, parent) = (self.breeder.child(&parents), parents.parent);
            RaceEntry {
                individual: Individual::new(design, parent.family),
                parent: Some(parent),
                seeded: false,
            }
        };
        let count = size.min(budget - self.evaluations);
        let individuals = self.race.run((0..count).map(entry).collect(), &self.halt);
        self.record(individuals);
    }

    fn record(&mut self, individuals: Vec<Individual>) {
        for individual in individuals.into_iter().filter(|individual| !individual.scores.is_empty())
        {
            self.evaluations += 1;
            let (mut fitness, best) =
                (individual.fitness(), self.improvements.last().map(|rise| rise.1));
            let ran_all = individual.scores.len() == INSTANCES;
            if !ran_all {
                // A lucky instance or two must not pass for a record.
                fitness = fitness.min(best.unwrap_or(fitness));
            } else if best.is_none_or(|best| fitness > best) {
                self.improvements.push((self.evaluations, fitness));
            }
            (self.observer)(&individual.design.expr, fitness);
            if ran_all {
                self.population.admit(individual);
            }
        }
    }

    /// How many candidates the search can propose in all, at what they have cost so far.
    fn affordable(&self) -> usize {
        let (budget, orders) = (self.problem.budget, self.problem.instance_orders());
        let granted = budget as f64 + SMALL_BUDGET as f64;
        let paid = self.problem.effort().work_per_order * orders as f64 * granted;
        let each = (self.race.work + 1) as f64 / (self.evaluations + 1) as f64;
        budget.min((paid / each) as usize)
    }

    /// The share that is spent of the candidates or of the time, whichever is larger.
    fn progress(&self) -> f64 {
        let time = self.allowed.map_or(0.0, |time| self.started.elapsed().div_duration_f64(time));
        (self.evaluations as f64 / self.affordable() as f64).max(time)
    }
}
