//! Chooses the winner among a search's leaders, and prunes it.
//!
//! Leaders owe part of their lead to luck, so all that is decided here is decided in fresh orders.

use std::ops::Range;

use super::{Candidate, Costs, Judge, Scored, Searched, Tally, pareto_front};
use crate::expr::Expr;
use crate::stats::Spread;
use crate::{Halt, parallel, sorting};

/// What a column and a node must add to be worth having.
pub(crate) const COSTS: Costs = Costs { column: 0.002, charged: (0, usize::MAX), node: 0.0005 };
/// The leaders that go on from the shortlist's rounds to the final ones.
const FINALISTS: usize = 6;
/// The most simpler candidates that are tried for the columns, and for the expression.
const MOST_CUTS: usize = 60;
/// Neither the costs nor the noise excuse a larger loss of fitness.
const MOST_LOSS: f64 = 0.015;

pub(crate) struct Selection<'a> {
    pub judge: &'a Judge<'a>,
    pub costs: Costs,
    /// The columns that may be pruned, the most telling first.
    pub droppable: &'a [u32],
    /// The expression to fall back on, if the winner's adds nothing clear to it.
    pub stock: Option<&'a Expr>,
    /// Whether a pruned candidate may win at all.
    pub admits: &'a (dyn Fn(&Candidate) -> bool + Sync),
}

impl Selection<'_> {
    /// The best few, best first. Once `halt` is due, they stand as they were last measured.
    pub fn best_of(&self, mut leaders: Vec<Scored>, halt: &Halt) -> Vec<Scored> {
        for rounds in [Judge::SHORTLIST, Judge::FINAL] {
            leaders = self.measured(&leaders, rounds, halt).unwrap_or(leaders);
            sorting::sort_best_first(&mut leaders, |leader| leader.merit);
            leaders.dedup();
            leaders.truncate(FINALISTS);
        }
        leaders
    }

    fn measured(&self, all: &[Scored], rounds: Range<usize>, halt: &Halt) -> Option<Vec<Scored>> {
        let measure =
            |Scored { candidate, .. }: &Scored| {
                Some(self.costs.scored(
                    candidate.clone(),
                    self.judge.fitness(candidate, rounds.clone(), halt)?,
                ))
            };
        parallel::map(all, measure).into_iter().collect()
    }

    /// The winner of these `leaders`, of which there is at least one, and the front.
    pub fn choose(&self, leaders: Vec<Scored>, tally: &Tally) -> (Scored, Vec<Scored>) {
        let halt = &self.judge.problem.halt_at(1.0);
        let best = self.best_of(leaders, halt).swap_remove(0);
        let pruned = self.judge.problem.prunes.then(|| self.pruned(&best.candidate, halt));
        let best = pruned.flatten().unwrap_or(best);
        let front =
            pareto_front(tally.by_size.clone(), |one| (one.candidate.expr.size(), one.merit));
        (best, self.measured(&front, Judge::FINAL, halt).unwrap_or_default())
    }

    pub fn finish(&self, leaders: Vec<Scored>, tally: Tally) -> Searched {
        let (best, others) = self.choose(leaders, &tally);
        self.conclude(best, others, tally)
    }

    /// The front has the winner, and those of the `others` that trade size for fitness beside it.
    pub fn conclude(&self, best: Scored, mut others: Vec<Scored>, tally: Tally) -> Searched {
        let (problem, size) = (self.judge.problem, best.candidate.expr.size());
        others.retain(|other| other.candidate.expr.size() > size || other.fitness < best.fitness);
        others.insert(0, best.clone());
        let front = pareto_front(others, |one| (one.candidate.expr.size(), one.fitness));
        let Tally { evaluations, improvements, .. } = tally;
        let front = front.iter().map(|one| problem.found(one)).collect();
        Searched { best: problem.found(&best), front, evaluations, improvements }
    }

    /// Without the columns and the subtrees that add nothing clear. `None` if there is no time.
    fn pruned(&self, winner: &Candidate, halt: &Halt) -> Option<Scored> {
        let fitnesses = |candidate: &Candidate| {
            let measured = self.judge.measure(candidate, Judge::FINAL, halt)?;
            Some(Vec::from_iter(measured.iter().map(|one| one.fitness)))
        };
        let scored = |candidate: &Candidate, all: &[f64]| {
            COSTS.scored(candidate.clone(), Spread::of(all).mean)
        };
        let original = fitnesses(winner)?;
        let bar = scored(winner, &original);
        // Always against the original, so that small losses cannot add up to a large one.
        let attempt = |simpler: Candidate| {
            let own = fitnesses(&simpler).filter(|_| (self.admits)(&simpler))?;
            let gaps = Spread::of(&Vec::from_iter(original.iter().zip(&own).map(|(a, b)| a - b)));
            let saved = (bar.fitness - bar.merit) + COSTS.scored(simpler.clone(), 0.0).merit;
            let allowed =
                saved.min(MOST_LOSS) + (gaps.sd / (own.len() as f64).sqrt()).min(MOST_LOSS);
            (gaps.mean <= allowed).then(|| scored(&simpler, &own))
        };
        let mut best = bar.clone();
        if self.judge.problem.parts.formula {
            self.prune_expression(&mut best, &attempt);
        }
        // Blocks of columns, the least telling first, are halved until they can go.
        let own =
            self.droppable.iter().filter(|column| winner.columns.binary_search(column).is_ok());
        let own = Vec::from_iter(own.copied());
        let mut blocks = vec![&own[..]];
        for _ in 0..MOST_CUTS {
            let Some(block) = blocks.pop().filter(|block| !block.is_empty()) else { break };
            let mut simpler = best.candidate.clone();
            simpler.columns.retain(|column| !block.contains(column));
            match Some(simpler).filter(|simpler| !simpler.columns.is_empty()).and_then(attempt) {
                Some(simpler) => best = simpler,
                None if block.len() > 1 => blocks.extend(block.chunks(block.len().div_ceil(2))),
                None => {}
            }
        }
        Some(best)
    }

    /// Tries the stock function, and then each subtree's own arguments in its place.
    fn prune_expression(&self, best: &mut Scored, attempt: &dyn Fn(Candidate) -> Option<Scored>) {
        let original = best.candidate.clone();
        if let Some(stock) = self.stock.filter(|stock| stock.size() <= original.expr.size())
            && let Some(simpler) = attempt(original.with(stock.clone()))
        {
            *best = simpler;
            return;
        }
        let (mut root, mut tries) = (0, 0);
        while root < best.candidate.expr.size() && tries < MOST_CUTS {
            let expr = &best.candidate.expr;
            let (node, mut next) = (expr.nodes()[root], root + 1);
            let arguments = node.arguments().iter().map(|_| {
                let argument = expr.subtree(next);
                next += argument.len();
                argument
            });
            let mut cuts = arguments.filter_map(|argument| expr.replaced(root, argument).ok());
            let found = cuts.find_map(|cut| attempt(original.with(cut)));
            tries += usize::from(found.is_none() && node.arguments().contains(&node.result()));
            match found {
                Some(simpler) => *best = simpler,
                None => root += 1,
            }
        }
    }
}
