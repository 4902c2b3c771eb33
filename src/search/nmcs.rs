//! Nested Monte Carlo Search Expression Discovery (Cazenave 2010), strongly typed.
//!
//! The game writes the expression symbol by symbol, and then settles each gene in turn. A playout
//! finishes the expression uniformly, and draws the remaining genes near those of the leaders.

use serde::{Deserialize, Serialize};

use super::ordered::{Log, evaluate, side_by_side};
use super::{Candidate, Fitness, Gene, Ledger, Scored, Space};
use crate::Result;
use crate::art::Params;
use crate::expr::{Draft, Expr, Grammar, Growth, MAX_DEPTH, Type};
use crate::random::Seed;

/// How many restarts are handed to the threads at a time: where playouts learn from the batches
/// before, and where they have nothing to learn.
const RESTARTS: [usize; 2] = [2, 128];
/// The values that are tried for a gene.
const GENE_MOVES: usize = 4;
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

    /// Searches the expressions of a grammar, until the ledger's budget is spent or the fitness
    /// function gives `None`.
    ///
    /// # Panics
    /// If [`check`](Self::check) fails.
    pub fn run(&self, grammar: &Grammar, fitness: &Fitness, seed: Seed, ledger: &mut Ledger) {
        self.check(grammar).expect("the settings were checked");
        let space = Space::of_formulas(grammar, Params::default());
        self.explore(&space, &|one, seed| fitness(&one.expr, seed), seed, ledger);
    }

    /// The same in any space.
    pub(crate) fn explore(
        &self,
        space: &Space,
        fitness: &Fitness<Candidate>,
        seed: Seed,
        ledger: &mut Ledger,
    ) {
        // A level-1 search tries at most every symbol at every node.
        let symbols = space.grammar.map_or(0, |grammar| grammar.symbols().len());
        let can_wait = self.max_nodes.pow(2).saturating_mul(symbols) <= MAX_WAITING_NODES;
        let parallel_levels = if can_wait { 2 } else { 1 };
        let draft = (space.grammar)
            .map(|grammar| Draft::new(grammar, Type::Scalar, self.max_nodes, MAX_DEPTH - 1));
        let learns = self.level > 0 && !space.genes.is_empty();
        // Enters the thread pool once, rather than at every step.
        rayon::scope(|_| {
            for seed in (0..).map(|batch| seed.at(batch)) {
                let leaders = if learns { &ledger.leaders.clone()[..] } else { &[] };
                let restart = |index| Position {
                    draft: draft.clone(),
                    current: space.parent(leaders, &mut seed.named("parent").at(index).rng()),
                    genes: &space.genes,
                };
                let search = Nesting { space, fitness, leaders, parallel_levels };
                let restarts = RESTARTS[usize::from(!learns)];
                if search.best_of(restarts, &restart, self.level, seed, ledger).is_none() {
                    break;
                }
            }
        });
    }
}

/// A game in progress.
struct Position<'a> {
    /// The expression so far, if that is searched.
    draft: Option<Draft<'a>>,
    /// Has the genes that are settled, and those from which the others start.
    current: &'a Candidate,
    /// Those that are still to be settled.
    genes: &'a [Gene],
}

struct Nesting<'a> {
    space: &'a Space<'a>,
    fitness: &'a Fitness<'a, Candidate>,
    leaders: &'a [Scored],
    /// Searches below this level run side by side.
    parallel_levels: usize,
}

impl Nesting<'_> {
    /// The best end to the game that a search finds, or `None` if it was cut short.
    ///
    /// Symbols come smallest first, so a high level must exhaust short trees before it reaches long
    /// ones. That keeps the recursion to a few times `MAX_DEPTH` at any level.
    fn nested(
        &self,
        position: Position,
        level: usize,
        seed: Seed,
        log: &mut dyn Log,
    ) -> Option<Scored> {
        let Position { mut draft, current, genes } = position;
        if level == 0 || (draft.as_ref().is_none_or(Draft::is_complete) && genes.is_empty()) {
            let mut rng = seed.rng();
            let nodes = draft.map(|draft| draft.complete(Growth::Uniform, &mut rng));
            let expr = nodes.map(|nodes| Expr::new(nodes).expect("legal moves make a valid tree"));
            let mut playout = expr.map_or_else(|| current.clone(), |expr| current.with(expr));
            self.space.complete(&mut playout, genes, self.leaders, &mut rng);
            return evaluate(playout, self.space, self.fitness, seed, log);
        }
        let mut best: Option<Scored> = None;
        while let Some(prefix) = draft.as_mut().filter(|draft| !draft.is_complete()) {
            let (step, moves) = (prefix.nodes().len(), prefix.legal_moves());
            let current = best.as_ref().map_or(current, |best| &best.candidate);
            let after_move = |index: usize| {
                let mut draft = prefix.clone();
                draft.play(moves[index]);
                Position { draft: Some(draft), current, genes }
            };
            let found = self.best_of(moves.len(), &after_move, level - 1, seed.at(step), log)?;
            let kept = best.into_iter().chain([found]).reduce(first_of_the_best)?;
            prefix.play(kept.candidate.expr.nodes()[step]);
            best = Some(kept);
        }
        for (step, &gene) in genes.iter().enumerate() {
            let (seed, genes) = (seed.named("gene").at(step), &genes[step + 1..]);
            let current = best.as_ref().map_or(current, |best| &best.candidate);
            let (mut moves, mut rng) = (vec![current.clone(); GENE_MOVES], seed.rng());
            // The first move leaves the gene as it is.
            moves[1..].iter_mut().for_each(|moved| self.space.mutate(gene, moved, &mut rng));
            let after_move =
                |index| Position { draft: draft.clone(), current: &moves[index], genes };
            let found = self.best_of(GENE_MOVES, &after_move, level - 1, seed, log)?;
            best = best.into_iter().chain([found]).reduce(first_of_the_best);
        }
        best
    }

    /// Searches from each of `count` positions.
    fn best_of<'p>(
        &self,
        count: usize,
        position: &(dyn Fn(usize) -> Position<'p> + Sync),
        level: usize,
        seed: Seed,
        log: &mut dyn Log,
    ) -> Option<Scored> {
        let search =
            |index, log: &mut dyn Log| self.nested(position(index), level, seed.at(index), log);
        if level < self.parallel_levels {
            return side_by_side(count, log, &search)?.into_iter().reduce(first_of_the_best);
        }
        let mut best = search(0, log)?;
        for index in 1..count {
            best = first_of_the_best(best, search(index, log)?);
        }
        Some(best)
    }
}

fn first_of_the_best(earlier: Scored, later: Scored) -> Scored {
    if later.merit > earlier.merit { later } else { earlier }
}
