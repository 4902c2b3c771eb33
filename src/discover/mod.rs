//! The search for the best network of any kind: it starts from known forms in fitted coordinates,
//! improves them by local search, and at last tries prototypes for each class.

mod prototypes;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::art::{Category, Engine, Limits, Order, Params, Rows, Task};
use crate::expr::{Expr, Grammar, Node};
use crate::function::{Ccf, Fixed};
use crate::random::Seed;
use crate::search::selection::{COSTS, Selection};
use crate::search::variation::{is_within, ramped};
use crate::search::{
    Candidate, Costs, Judge, LocalSearch, Observer, Problem, Projection, Searched, Space,
};
use crate::table::Matrix;
use crate::{Error, Halt, Result, refuse};

const MAX_STARTS: usize = 100;

/// Each takes a near centroid, or opens a category if none is near. With `n_j`, a large category
/// outbids a small one, so that one opened by a stray row cannot go on to take half a class.
const FORMS: [&str; 9] = [
    "if_new(2, (6 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-10, (12 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-5, 0 - sqdist(x, c_j))",
    "if_new(-0.7, (1.5 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-0.5, (3 - sqdist(x, c_j)) * sqrt(n_j))",
    "if_new(-4, sqdist(x, c_j) / (-1 - 1 / n_j) - 2 / sqrt(n_j))",
    "if_new(-1.5, 0.7 / sqrt(n_j) - sqrt(sqdist(x, c_j)))",
    "weber",
    "difference",
];
/// No more columns than this are charged, since many that tell little alone can tell much together.
const MOST_CHARGED: usize = 20;
/// The rounds in which every candidate is measured.
const ROUNDS: usize = 5;
/// The search stops once one part in this many of its budget has brought no progress.
const PATIENCE: usize = 200;

/// What the user can say about `discover`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discover {
    /// The symbols to build from.
    pub grammar: Grammar,
    /// The most nodes that a function may have.
    pub max_nodes: usize,
    /// The user's own functions to start from.
    pub starts: Vec<Ccf>,
    /// Aims at networks that are trained on this many rows. `None` is all of them, or a fold under
    /// the published protocol.
    pub batch_rows: Option<usize>,
}

impl Default for Discover {
    fn default() -> Self {
        Self { grammar: Grammar::extended(), max_nodes: 40, starts: Vec::new(), batch_rows: None }
    }
}

impl Discover {
    pub(crate) fn check(&self) -> Result<()> {
        self.grammar.check(self.max_nodes)?;
        if self.batch_rows.is_some_and(|rows| rows < 3) {
            refuse!([batch_rows] " must be at least 3: fewer rows cannot show a good clustering");
        }
        if self.starts.len() > MAX_STARTS {
            refuse!([start] " can be given at most {MAX_STARTS} times");
        }
        let largest = self.starts.iter().map(|start| start.expression().size()).max().unwrap_or(0);
        if largest > self.max_nodes {
            let most = self.max_nodes;
            refuse!("a " [start] " function has {largest} nodes, but " [max_nodes] " is {most}; raise it");
        }
        Ok(())
    }

    pub(crate) fn run(
        &self,
        problem: &Problem,
        seed: Seed,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let (judge, starts) = (Judge::new(problem), self.starts(problem, seed));
        // Any column but noise may tell of a new class, so it is kept for free.
        let droppable = &problem.relevance.noise[..];
        let free = problem.relevance.ranked.len() - droppable.len();
        let costs = Costs { charged: (free, free + MOST_CHARGED), ..COSTS };
        let space = Space {
            start: starts[0].clone(),
            grammar: problem.parts.formula.then_some(&self.grammar),
            genes: problem.genes(),
            columns: &[],
            costs,
        };
        let search = LocalSearch {
            starts: &starts,
            max_nodes: self.max_nodes,
            patience: (problem.budget / PATIENCE).max(24),
        };
        let (mut leaders, mut tally) = problem.explore(observer, &|ledger, halt_at| {
            let halt = halt_at(1.0);
            let fitness = |one: &Candidate, _| match misranks_exact_match(one) {
                true => Some(problem.setup.scoring().worst()),
                false => judge.fitness(one, 0..ROUNDS, &halt),
            };
            search.explore(&space, &fitness, seed, ledger);
        });
        let best = tally.best.clone().ok_or(Error::Interrupted)?;
        let selection = Selection {
            judge: &judge,
            costs,
            droppable,
            stock: None,
            admits: &|one| !misranks_exact_match(one),
        };
        leaders.retain(|leader| (selection.admits)(&leader.candidate));
        tally.by_size.retain(|one| (selection.admits)(&one.candidate));
        if leaders.is_empty() {
            return Ok(selection.conclude(best, Vec::new(), tally));
        }
        let (best, others) = selection.choose(leaders, &tally);
        let layout = prototypes::search(self, &judge, &best.candidate, seed);
        let mut searched = selection.conclude(best, others, tally);
        if let Some(layout) = layout {
            searched.best = layout.found(problem, seed)?;
            let size = searched.best.function.expression.size();
            searched.front.retain(|other| other.function.expression.size() < size);
            searched.front.push(searched.best.clone());
        }
        Ok(searched)
    }

    fn allows(&self, expr: &Expr) -> bool {
        expr.size() <= self.max_nodes && is_within(&self.grammar, expr)
    }

    /// The user's functions, then the known forms that the limits allow, in each kind of
    /// coordinates and also without the noise columns. Random trees stand in where there are none.
    fn starts(&self, problem: &Problem, seed: Seed) -> Vec<Candidate> {
        let own = self.starts.iter().map(|given| match given.winner() {
            Some(winner) => {
                let brought = problem.fixed.or(Fixed::all_of(&winner.function.params));
                Candidate {
                    params: brought.over(problem.params),
                    ..start(problem, given.expression().clone())
                }
            }
            None => Candidate { projection: None, ..start(problem, given.expression().clone()) },
        });
        let mut forms = Vec::from_iter(FORMS.map(|form| form.parse().expect("a form is valid")));
        forms.retain(|form| {
            if problem.parts.formula {
                self.allows(form)
            } else {
                self.starts.is_empty() && *form == Expr::weber()
            }
        });
        if forms.is_empty() && self.starts.is_empty() {
            forms.extend(
                (0..FORMS.len())
                    .map(|n| ramped(&self.grammar, self.max_nodes, 5, &mut seed.at(n).rng())),
            );
        }
        let mut starts =
            Vec::from_iter(own.chain(forms.into_iter().map(|form| start(problem, form))));
        let fitted =
            Vec::from_iter(starts.iter().filter(|one| one.used_projection().is_some()).cloned());
        for projection in [Some(Projection::FEATURES), Some(Projection::ROBUST)] {
            starts.extend(fitted.iter().map(|one| Candidate { projection, ..one.clone() }));
        }
        if problem.parts.columns && !problem.relevance.noise.is_empty() {
            let (mut columns, noise) =
                (starts[0].columns.clone(), FxHashSet::from_iter(&problem.relevance.noise));
            columns.retain(|column| !noise.contains(column));
            starts.extend(
                starts.clone().into_iter().map(|one| Candidate { columns: columns.clone(), ..one }),
            );
        }
        starts
    }
}

/// A function with its own threshold starts without vigilance, and others where the stock function
/// does well.
fn start(problem: &Problem, expr: Expr) -> Candidate {
    let mut start = problem.start(expr);
    if start.expr.nodes().contains(&Node::IfNew) && problem.parts.parameters {
        start.params = problem.fixed.or(Fixed::all_of(&Params::default())).over(start.params);
    }
    start
}

/// Whether a category can win a row that is very near it, and lose one that equals it. `x / 0` is
/// 1, so a function that divides by a distance does that, and it breaks up copied rows.
fn misranks_exact_match(Candidate { expr, params, .. }: &Candidate) -> bool {
    if !expr.nodes().contains(&Node::Div) {
        return false;
    }
    let params = Params { rho: 0.0, task: Task::Cluster, epochs: 1, ..*params };
    let (engine, halt) = (Engine::new(expr, &params, 1), Halt::default());
    // Two rivals, near and far; the category's own row; and one next to that.
    let offsets = [1.0 / 4096.0, 0.25, 0.0, -1.0 / f64::from(1 << 24)];
    let matrix = Matrix::from_fn(4, 1, |row, _| 0.5 + offsets[row]);
    let of_row = |row| {
        let order = [Order::of(vec![row], Seed(0))];
        let trained = engine.train(Rows::new(&matrix), &order, &Limits::default());
        trained.expect("nothing limits it")[0].network.categories().next().expect("it has one")
    };
    let [near, far, own] = [0, 1, 2].map(of_row);
    [(&near, 1), (&far, 1), (&near, 50), (&far, 50)].into_iter().any(|(rival, wins)| {
        let categories = [rival, &own].map(|category| Category { wins, ..category.clone() });
        let network = engine.restore(&categories, 1).expect("they were just trained");
        let answers = engine.predict(&network, Rows::new(&matrix), &halt).expect("no halt");
        let wins = |row: usize| answers.labels[row] == 1 && !answers.novel[row];
        wins(3) && !wins(2)
    })
}
