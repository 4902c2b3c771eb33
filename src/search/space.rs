//! The candidates that one stage of a search can reach, and the steps between them.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Candidate, Projection, Scored};
use crate::art::Params;
use crate::evaluate::{params_at, position_of};
use crate::expr::{Expr, Grammar};
use crate::random::Rng;

/// The chance that a child differs from its parent in any one gene.
const MUTATION: f64 = 0.35;
/// How far a parameter moves at most, as a share of its range: usually, and one time in five.
const STEPS: [f64; 2] = [0.15, 0.6];
/// The chance that ρ goes to 0, which a formula with a threshold of its own needs.
const NO_VIGILANCE: f64 = 0.08;

/// A part of a candidate, apart from its expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gene {
    Columns,
    /// ρ, α or β, by its number.
    Parameter(usize),
    Projection,
}

/// What a candidate pays, in units of fitness.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Costs {
    pub column: f64,
    /// Which of a candidate's columns are charged, counting from 0.
    pub charged: (usize, usize),
    pub node: f64,
}

impl Costs {
    pub fn scored(self, candidate: Candidate, fitness: f64) -> Scored {
        let columns =
            candidate.columns.len().clamp(self.charged.0, self.charged.1) - self.charged.0;
        let cost = self.column * columns as f64 + self.node * candidate.expr.size() as f64;
        Scored { candidate, fitness, merit: fitness - cost }
    }
}

pub(crate) struct Space<'a> {
    /// It has all that this stage leaves alone.
    pub start: Candidate,
    /// Where the expression is searched.
    pub grammar: Option<&'a Grammar>,
    pub genes: Vec<Gene>,
    /// The columns to choose from.
    pub columns: &'a [u32],
    pub costs: Costs,
}

impl<'a> Space<'a> {
    /// The expressions of a grammar, and nothing else.
    pub fn of_formulas(grammar: &'a Grammar, params: Params) -> Self {
        let (start, costs) = (Candidate::new(Expr::weber(), params), Costs::default());
        Self { start, grammar: Some(grammar), genes: Vec::new(), columns: &[], costs }
    }

    /// One of the `leaders`, or the start if there are none. It draws nothing without genes, so
    /// that the paper's searches are just the paper's.
    pub fn parent<'s>(&'s self, leaders: &'s [Scored], rng: &mut Rng) -> &'s Candidate {
        let leaders = if self.genes.is_empty() { &[] } else { leaders };
        leaders.choose(rng).map_or(&self.start, |leader| &leader.candidate)
    }

    /// Settles these `genes` of a child: by crossover with one of the `leaders` and by mutation, or
    /// without leaders at random.
    pub fn complete(
        &self,
        child: &mut Candidate,
        genes: &[Gene],
        leaders: &[Scored],
        rng: &mut Rng,
    ) {
        for &gene in genes {
            let Some(mate) = leaders.choose(rng) else {
                self.randomise(gene, child, rng);
                continue;
            };
            if rng.random_bool(MUTATION) {
                self.mutate(gene, child, rng);
            } else if rng.random_bool(MUTATION) {
                cross(gene, child, &mate.candidate, rng);
            }
        }
    }

    fn randomise(&self, gene: Gene, candidate: &mut Candidate, rng: &mut Rng) {
        match gene {
            Gene::Columns => {
                // Even on a log scale, since few columns are the likelier to be good.
                let count = libm::pow(self.columns.len() as f64 + 1.0, rng.random()) as usize;
                candidate.columns = self.columns.sample(rng, count).copied().collect();
                candidate.columns.sort_unstable();
            }
            Gene::Parameter(number) => set(&mut candidate.params, number, rng.random()),
            Gene::Projection => candidate.projection = Some(Projection::random(rng)),
        }
    }

    /// A small step. For the columns, that adds one, drops one, or does both.
    pub fn mutate(&self, gene: Gene, candidate: &mut Candidate, rng: &mut Rng) {
        let step = |rng: &mut Rng| {
            STEPS[usize::from(rng.random_bool(0.2))] * (rng.random::<f64>() - rng.random::<f64>())
        };
        match gene {
            Gene::Columns => {
                let (columns, kind) = (&mut candidate.columns, rng.random_range(0..3u32));
                let dropped = *columns.choose(rng).expect("a candidate has a column");
                let unused = self.columns.iter().filter(|new| columns.binary_search(new).is_err());
                if let Some(&&added) = Vec::from_iter(unused).choose(rng).filter(|_| kind != 0) {
                    columns.insert(columns.partition_point(|&old| old < added), added);
                }
                if kind != 1 && columns.len() > 1 {
                    columns.retain(|&column| column != dropped);
                }
            }
            Gene::Parameter(0) if rng.random_bool(NO_VIGILANCE) => candidate.params.rho = 0.0,
            Gene::Parameter(number) => {
                let position = position_of(&candidate.params)[number] + step(rng);
                set(&mut candidate.params, number, position.clamp(0.0, 1.0));
            }
            Gene::Projection => {
                candidate.projection = candidate.projection.map(|old| old.moved(step, rng));
            }
        }
    }
}

fn cross(gene: Gene, child: &mut Candidate, mate: &Candidate, rng: &mut Rng) {
    match gene {
        Gene::Columns => {
            let mut mixed = Vec::new();
            for (own, other) in [(&child.columns, &mate.columns), (&mate.columns, &child.columns)] {
                mixed.extend(own.iter().filter(|c| other.binary_search(c).is_ok() || rng.random()));
            }
            mixed.sort_unstable();
            mixed.dedup();
            if !mixed.is_empty() {
                child.columns = mixed;
            }
        }
        Gene::Parameter(number) => {
            *value(&mut child.params, number) = *value(&mut { mate.params }, number)
        }
        Gene::Projection => child.projection = mate.projection,
    }
}

/// Puts one parameter at a position from 0 to 1 in its range.
fn set(params: &mut Params, number: usize, position: f64) {
    *value(params, number) = *value(&mut params_at([position; 3], *params), number);
}

fn value(Params { rho, alpha, beta, .. }: &mut Params, number: usize) -> &mut f64 {
    [rho, alpha, beta].into_iter().nth(number).expect("there are three")
}
