//! Shares the budget of `nmcs`, `gp` or `score` among the parts of a candidate.
//!
//! A random formula is nearly always useless, and would hide good columns. So the columns are first
//! judged with the starting function, then formulas are tried on the best of them, and last the
//! columns and parameters are fitted to the best formulas.

use super::problem::HaltAt;
use super::selection::{COSTS, Selection};
use super::{
    Candidate, Costs, Fitness, Gene, Judge, Ledger, Nmcs, Observer, Parts, Problem, Scored,
    Searched, Space,
};
use crate::art::Params;
use crate::evaluate::{Evaluator, Objective, Setup};
use crate::expr::{Expr, Grammar};
use crate::random::Seed;
use crate::{Error, Halt, Result};

/// Of a wider table, only the most telling columns are tried one by one.
const MOST_COLUMNS: usize = 64;
/// On samples, the paper's search has one in this many of the orders.
const SAMPLED_ORDERS: usize = 3;

/// A method that spends a ledger's budget in a space.
pub(crate) type Explorer<'a> = dyn Fn(&Space, &Fitness<Candidate>, Seed, &mut Ledger) + 'a;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Random genes, to give the next stage its leaders.
    Opening,
    /// The genes, for the leaders' formulas.
    Genes,
    /// Formulas, each with its own parameters and coordinates.
    Formulas,
}

pub(crate) struct Stages<'a> {
    pub problem: &'a Problem<'a>,
    pub explore: &'a Explorer<'a>,
    /// The formula to begin with, unless the limits rule it out.
    pub start: Option<Expr>,
    /// Where the formula is searched.
    pub grammar: Option<&'a Grammar>,
}

impl Stages<'_> {
    pub fn run(&self, seed: Seed, observer: &mut Observer) -> Result<Searched> {
        let (problem, judge) = (self.problem, Judge::new(self.problem));
        let selection = Selection {
            judge: &judge,
            costs: COSTS,
            droppable: &problem.relevance.ranked,
            stock: self.start.as_ref(),
            admits: &|_| true,
        };
        let (mut leaders, tally) =
            problem.explore(observer, &|ledger, halt_at| match self.grammar {
                Some(grammar) if problem.parts == Parts::FORMULA => {
                    self.formulas_alone(grammar, seed, ledger, &halt_at(1.0))
                }
                _ => self.in_stages(&selection, seed, ledger, halt_at),
            });
        let best = tally.best.clone().ok_or(Error::Interrupted)?;
        if problem.parts == Parts::FORMULA && problem.setup.max_rows == usize::MAX {
            // The paper's search, on every row, chooses by its own fitness.
            if !problem.prunes {
                return Ok(selection.conclude(best, tally.by_size.clone(), tally));
            }
            leaders = vec![best];
        }
        Ok(selection.finish(leaders, tally))
    }

    /// The paper's search. With all else fixed, candidates share their orders and their work.
    fn formulas_alone(&self, grammar: &Grammar, seed: Seed, ledger: &mut Ledger, halt: &Halt) {
        let &Problem { sample, setup, params, protocol, .. } = self.problem;
        let one_in = if setup.max_rows == usize::MAX { 1 } else { SAMPLED_ORDERS };
        let evaluator =
            Evaluator::new(sample, Setup { orders: setup.orders.div_ceil(one_in), ..setup });
        let objective = Objective::new(&evaluator, params, protocol, halt);
        let fitness = |one: &Candidate, seed| objective.fitness(&one.expr, seed);
        (self.explore)(&Space::of_formulas(grammar, params), &fitness, seed, ledger);
    }

    /// Each stage, with the share of the budget and of the time by which it ends.
    fn plan(&self) -> &'static [(Stage, f64)] {
        use Stage::*;
        match (self.grammar, &self.start) {
            (None, _) => &[(Opening, 0.1), (Genes, 1.0)],
            (_, Some(_)) if self.problem.parts.columns => {
                &[(Opening, 0.05), (Genes, 0.5), (Formulas, 0.85), (Genes, 1.0)]
            }
            _ if !self.problem.parts.columns && self.problem.genes().is_empty() => {
                &[(Formulas, 1.0)]
            }
            _ => &[(Formulas, 0.8), (Genes, 1.0)],
        }
    }

    fn in_stages(&self, selection: &Selection, seed: Seed, ledger: &mut Ledger, halt_at: &HaltAt) {
        let (problem, budget) = (self.problem, ledger.budget);
        let first = problem.start(self.start.clone().unwrap_or_else(Expr::weber));
        let columns = problem.relevance.best(MOST_COLUMNS);
        // Those that have held up in fresh orders, best first.
        let mut proven: Vec<Scored> = Vec::new();
        for (number, &(stage, end)) in self.plan().iter().enumerate() {
            let (halt, seed) = (halt_at(end), seed.at(number));
            let share = end * budget as f64;
            ledger.budget = (if stage == Stage::Formulas { share.ceil() } else { share } as usize)
                .clamp(ledger.evaluations(), budget);
            let mut space = Space {
                start: proven.first().map_or(&first, |best| &best.candidate).clone(),
                grammar: self.grammar.filter(|_| stage == Stage::Formulas),
                genes: problem.genes(),
                columns: &columns,
                costs: COSTS,
            };
            if stage == Stage::Formulas {
                // A charge for nodes would end most games after their first symbol.
                space.costs = Costs { node: 0.0, ..COSTS };
                ledger.leaders = self.first_leaders(&space);
            } else if problem.parts.columns {
                // Twice, so that one game can make two changes.
                space.genes.splice(..0, [Gene::Columns; 2]);
            }
            // Each candidate has a round by lot, so that none can learn one round's luck.
            let fitness = |one: &Candidate, seed: Seed| {
                let round = (seed.0 % Judge::SEARCH.end as u64) as usize;
                selection.judge.fitness(one, round..round + 1, &halt)
            };
            if stage == Stage::Opening {
                Nmcs { level: 0, max_nodes: 1 }.explore(&space, &fitness, seed, ledger);
                continue;
            }
            (self.explore)(&space, &fitness, seed, ledger);
            let mut leaders = std::mem::take(&mut ledger.leaders);
            leaders.retain(|leader| leader.fitness.is_finite());
            if proven.is_empty() && self.start.is_some() {
                leaders.push(COSTS.scored(first.clone(), problem.setup.scoring().worst()));
            }
            proven.append(&mut leaders);
            if proven.is_empty() {
                break;
            } else if end < 1.0 {
                proven = selection.best_of(proven, &halt_at(end + 0.05));
            }
            ledger.leaders.clone_from(&proven);
        }
    }

    /// The genes that formulas are first tried with: the start's, and where a formula may bring its
    /// own threshold, also those without vigilance. Any real candidate displaces them.
    fn first_leaders(&self, Space { start, genes, .. }: &Space) -> Vec<Scored> {
        let without = Candidate { params: Params { rho: 0.0, ..start.params }, ..start.clone() };
        let starts = [start.clone()]
            .into_iter()
            .chain(genes.contains(&Gene::Parameter(0)).then_some(without));
        starts.map(|start| COSTS.scored(start, f64::NEG_INFINITY)).collect()
    }
}
