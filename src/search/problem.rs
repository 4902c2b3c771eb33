//! What one search is given, and how its candidates become functions.

use std::time::Instant;

use super::{Candidate, Gene, Ledger, Observer, Parts, Projection, Relevance, Scored, Tally};
use crate::Halt;
use crate::art::{Params, Task};
use crate::evaluate::{Sample, Setup};
use crate::expr::Expr;
use crate::function::{Columns, Fixed, Found, Function, Protocol, Space};
use crate::table::{Scaler, Table};

/// Under a time limit, the share for candidates. The rest is for choosing and pruning the winner.
const SEARCH_TIME: f64 = 0.8;

/// Gives the halt that is due at a share of a search's time.
pub(crate) type HaltAt<'a> = dyn Fn(f64) -> Halt + 'a;

pub(crate) struct Problem<'a> {
    /// The training rows.
    pub table: &'a Table,
    pub scaler: &'a Scaler,
    /// The same rows, scaled.
    pub sample: &'a Sample,
    pub relevance: Relevance,
    /// How many classes have a row.
    pub classes: usize,
    pub parts: Parts,
    /// Tuned beforehand, on every column.
    pub params: Params,
    pub fixed: Fixed,
    pub protocol: Protocol,
    /// Whether the winner loses the columns and subtrees that add nothing clear.
    pub prunes: bool,
    pub setup: Setup<'a>,
    /// The winner is a clusterer that must hold up on long streams, and notice new classes.
    pub is_open_ended: bool,
    /// It will cluster batches of so many rows, each from scratch.
    pub batch_rows: Option<usize>,
    /// The most rows that its networks will be trained on.
    pub max_rows: Option<usize>,
    /// The most candidates.
    pub budget: usize,
    /// Without a deadline.
    pub halt: &'a Halt,
    /// When the search began and must end, if its time is limited.
    pub time: Option<(Instant, Instant)>,
}

impl Problem<'_> {
    /// Halts once this share of the search's time has passed.
    pub fn halt_at(&self, share: f64) -> Halt {
        self.halt.until(self.time.map(|(start, end)| start + (end - start).mul_f64(share)))
    }

    /// Runs a search, which is told when to halt at each share of its time. Returns its leaders.
    pub fn explore(
        &self,
        observer: &mut Observer,
        search: &dyn Fn(&mut Ledger, &HaltAt),
    ) -> (Vec<Scored>, Tally) {
        let mut ledger = Ledger::observed(self.budget, Box::new(observer));
        search(&mut ledger, &|share| self.halt_at(share * SEARCH_TIME));
        if ledger.evaluations() == 0 {
            // Every search needs a result, so its first candidate gets the time that it takes.
            ledger.budget = 1;
            search(&mut ledger, &|_| self.halt.clone());
        }
        (std::mem::take(&mut ledger.leaders), ledger.finish())
    }

    /// Whether candidates are graded on rows that they did not see.
    pub(super) fn is_validated(&self) -> bool {
        self.params.task == Task::Classify || self.parts.coordinates || self.is_open_ended
    }

    /// The expression with the tuned parameters, on every column.
    pub fn start(&self, expr: Expr) -> Candidate {
        Candidate {
            columns: if self.parts.columns { self.relevance.best(usize::MAX) } else { Vec::new() },
            projection: self.parts.coordinates.then_some(Projection::DISCRIMINANTS),
            ..Candidate::new(expr, self.params)
        }
    }

    /// The genes that are searched, apart from the columns.
    pub fn genes(&self) -> Vec<Gene> {
        let fixed = [self.fixed.rho, self.fixed.alpha, self.fixed.beta];
        let free = (0..3).filter(|&number| self.parts.parameters && fixed[number].is_none());
        self.parts
            .coordinates
            .then_some(Gene::Projection)
            .into_iter()
            .chain(free.map(Gene::Parameter))
            .collect()
    }

    /// The candidate as a function that stands by itself, with its coordinates fitted to all rows.
    pub fn found(&self, Scored { candidate, fitness, .. }: &Scored) -> Found {
        let names = Vec::from_iter(self.table.features.iter().map(|column| column.name.clone()));
        let mut function = Function::new(candidate.expr.clone(), candidate.params);
        function.max_rows = self.max_rows;
        let projection = candidate.used_projection();
        if self.parts.columns || projection.is_some() {
            let all = || self.relevance.best(usize::MAX);
            let chosen = if self.parts.columns { candidate.columns.clone() } else { all() };
            let chosen = chosen.into_iter().map(|column| names[column as usize].clone()).collect();
            function.columns = Columns { chosen, all: names };
        }
        if let Some(projection) = projection {
            let features = self.relevance.features(&candidate.columns);
            let rows = self.sample.scaled.gather(0..self.sample.count(), &features);
            let mut coordinates = projection.fit(&rows, &self.sample.classes);
            // Clipping would make a new class beyond the training range look like a known one.
            let margin = if candidate.uses_boxes() { 0.0 } else { Scaler::MARGIN };
            let (scaler, factors) =
                self.scaler.of_columns(&function.columns.chosen).widened(margin);
            for axis in &mut coordinates.axes {
                axis.iter_mut().zip(&factors).for_each(|(weight, factor)| *weight *= factor);
            }
            function.space = Some(Space::new(scaler, Some(coordinates)));
        }
        Found { function, train: *fitness }
    }
}
