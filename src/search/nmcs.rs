//! Nested Monte Carlo Search Expression Discovery (Cazenave 2010), strongly typed.

use serde::{Deserialize, Serialize};

use super::ordered::{Log, evaluate, side_by_side};
use super::{Candidate, Fitness, Ledger};
use crate::Result;
use crate::expr::{Draft, Expr, Grammar, Growth, MAX_DEPTH, Type};
use crate::random::Seed;

/// How many restarts are handed to the threads at a time.
const RESTARTS_PER_BATCH: usize = 128;
/// The most nodes that the candidates of one level-1 search may hold while they wait their turn.
const MAX_WAITING_NODES: usize = 1 << 20;

/// The settings of NMCS-ED.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nmcs {
    /// The depth of nesting; 0 is random search.
    pub level: usize,
    /// The most nodes that a function may have.
    pub max_nodes: usize,
}

impl Default for Nmcs {
    fn default() -> Self {
        Self { level: 2, max_nodes: 40 }
    }
}

impl Nmcs {
    /// Refuses settings that cannot be searched with this grammar.
    pub fn check(&self, grammar: &Grammar) -> Result<()> {
        grammar.check(self.max_nodes)
    }

    /// Restarts until the ledger's budget is spent or the fitness function gives `None`.
    ///
    /// # Panics
    /// If [`check`](Self::check) fails.
    pub fn run(&self, grammar: &Grammar, fitness: &Fitness, seed: Seed, ledger: &mut Ledger) {
        self.check(grammar).expect("the settings were checked");
        // A level-1 search tries at most every symbol at every node.
        let can_wait =
            self.max_nodes.pow(2).saturating_mul(grammar.symbols().len()) <= MAX_WAITING_NODES;
        let search = Nesting { fitness, parallel_levels: if can_wait { 2 } else { 1 } };
        let empty = Draft::new(grammar, Type::Scalar, self.max_nodes, MAX_DEPTH - 1);
        // Enters the thread pool once, rather than at every step.
        rayon::scope(|_| {
            for batch in 0.. {
                let restart = |_| empty.clone();
                if search
                    .best_of(RESTARTS_PER_BATCH, restart, self.level, seed.at(batch), ledger)
                    .is_none()
                {
                    break;
                }
            }
        });
    }
}

struct Nesting<'a> {
    fitness: &'a Fitness<'a>,
    /// Searches below this level run side by side.
    parallel_levels: usize,
}

impl Nesting<'_> {
    /// The best completion of `draft` that a search finds, or `None` if it was cut short.
    ///
    /// Moves come smallest first, so a high level must exhaust short trees before it reaches long
    /// ones. That keeps the recursion to a few times `MAX_DEPTH` at any level.
    fn nested(
        &self,
        mut draft: Draft,
        level: usize,
        seed: Seed,
        log: &mut dyn Log,
    ) -> Option<Candidate> {
        if level == 0 || draft.is_complete() {
            let nodes = draft.complete(Growth::Uniform, &mut seed.rng());
            return evaluate(
                Expr::new(nodes).expect("legal moves make a valid tree"),
                self.fitness,
                seed,
                log,
            );
        }
        let mut best = None;
        while !draft.is_complete() {
            let (step, moves) = (draft.nodes().len(), draft.legal_moves());
            let after_move = |index: usize| {
                let mut draft = draft.clone();
                draft.play(moves[index]);
                draft
            };
            let found = self.best_of(moves.len(), after_move, level - 1, seed.at(step), log)?;
            let kept = best.into_iter().chain([found]).reduce(first_of_the_fittest)?;
            draft.play(kept.expr.nodes()[step]);
            best = Some(kept);
        }
        best
    }

    /// Searches from each of `count` drafts.
    fn best_of<'g>(
        &self,
        count: usize,
        draft: impl Fn(usize) -> Draft<'g> + Sync,
        level: usize,
        seed: Seed,
        log: &mut dyn Log,
    ) -> Option<Candidate> {
        let search =
            |index, log: &mut dyn Log| self.nested(draft(index), level, seed.at(index), log);
        if level < self.parallel_levels {
            return side_by_side(count, log, search)?.into_iter().reduce(first_of_the_fittest);
        }
        let mut best = search(0, log)?;
        for index in 1..count {
            best = first_of_the_fittest(best, search(index, log)?);
        }
        Some(best)
    }
}

fn first_of_the_fittest(earlier: Candidate, later: Candidate) -> Candidate {
    if later.fitness > earlier.fitness { later } else { earlier }
}
