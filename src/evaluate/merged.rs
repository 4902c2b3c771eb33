//! The fitness of a function that merges prototypes: its mean ARI over tables, with no labels given.
//!
//! A search varies one of the three expressions at a time. All the work before that one is the
//! current function's, and is kept: a stop rule costs microseconds, and a choice function a fit.

use std::sync::{Arc, OnceLock};

use super::evaluator::WORST;
use super::sample::Sample;
use crate::expr::{Expr, Role};
use crate::function::{Fixed, Function};
use crate::merge::{Graph, Placement, Tree, of_rows, weights};
use crate::prototypes::Metric;
use crate::random::Seed;
use crate::stats::{ari, mean};
use crate::{Error, Halt, Result, parallel};

/// One table in one order, clustered up to the choice of a level.
struct Case {
    sample: Arc<Sample>,
    seed: Seed,
    graph: Arc<Graph>,
    tree: Tree,
    /// The ARI at each number of categories.
    grades: Vec<OnceLock<f64>>,
}

impl Case {
    fn new(sample: Arc<Sample>, seed: Seed, graph: Arc<Graph>, merge: &Expr) -> Self {
        let (tree, grades) = (Tree::new(&graph, merge, 1), vec![OnceLock::new(); graph.len() + 1]);
        Self { sample, seed, graph, tree, grades }
    }

    /// The ARI, and the number of categories.
    fn grade(&self, stop: &Expr) -> (f64, usize) {
        let Self { sample, graph, tree, .. } = self;
        let count = tree.stop(graph, stop)[0];
        let grade = || {
            let categories = tree.cut(graph, count);
            let (_, prototypes) = graph.shrunk(&categories, sample.rows().points);
            ari(&of_rows(&categories, &prototypes), &sample.classes)
        };
        (*self.grades[count].get_or_init(grade), count)
    }
}

/// A current function, and its work on some tables in a few orders.
pub(crate) struct MergingEvaluator {
    function: Function,
    fixed: Fixed,
    /// For each order, a case for each table.
    orders: Vec<Vec<Case>>,
    /// The current function's mean ARI in each order.
    scores: Vec<f64>,
}

impl MergingEvaluator {
    /// `function` has merging rules. There is no table until an order is added.
    pub fn new(function: Function, fixed: Fixed) -> Self {
        Self { function, fixed, orders: Vec::new(), scores: Vec::new() }
    }

    /// Clusters each table once more, with its rows in the order that its seed gives.
    pub fn add_order(&mut self, tables: Vec<(Arc<Sample>, Seed)>, halt: &Halt) -> Result<()> {
        let cases = parallel::try_map(tables, |(mut sample, seed)| {
            if let Some(points) =
                Metric::Weighted(weights(&sample.scaled)).apply_all(&sample.scaled)
            {
                Arc::make_mut(&mut sample).points = Some(points);
            }
            self.cluster(&self.function.expression, sample, seed, halt)
        })?;
        self.scores.push(score(&cases, self.function.part(Role::Stop)));
        self.orders.push(cases);
        Ok(())
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// That of the current function.
    pub fn fitness(&self) -> f64 {
        mean(&self.scores)
    }

    /// The mean number of categories that it makes.
    pub fn categories(&self) -> f64 {
        let stop = self.function.part(Role::Stop);
        mean(&Vec::from_iter(self.orders.iter().flatten().map(|case| case.grade(stop).1 as f64)))
    }

    /// The fitness with another expression in one role; `None` if halted. A costly one is given up
    /// once it is behind the current function, and is then taken to stay that far behind.
    pub fn fitness_with(&self, role: Role, expr: &Expr, halt: &Halt) -> Option<f64> {
        if role != Role::Choice && expr.has_pole() {
            return Some(WORST);
        }
        let mut leads = Vec::new();
        for (cases, current) in self.orders.iter().zip(&self.scores) {
            if halt.is_due() {
                return None;
            }
            let score = match role {
                Role::Stop => score(cases, expr),
                _ => match self.redone(cases, role, expr, halt) {
                    Ok(cases) => score(&cases, self.function.part(Role::Stop)),
                    Err(Error::Interrupted) => return None,
                    Err(_) => return Some(WORST),
                },
            };
            leads.push(score - current);
            if role != Role::Stop && mean(&leads) <= 0.0 {
                break;
            }
        }
        Some(self.fitness() + mean(&leads))
    }

    /// Makes an expression part of the current function.
    pub fn adopt(&mut self, role: Role, expr: Expr, halt: &Halt) -> Result<()> {
        if role != Role::Stop {
            let redone = self.orders.iter().map(|cases| self.redone(cases, role, &expr, halt));
            self.orders = redone.collect::<Result<_>>()?;
        }
        match (role, &mut self.function.merging) {
            (Role::Merge, Some(rules)) => rules.merge = expr,
            (Role::Stop, Some(rules)) => rules.stop = expr,
            _ => self.function.expression = expr,
        }
        let stop = self.function.part(Role::Stop);
        self.scores = self.orders.iter().map(|cases| score(cases, stop)).collect();
        Ok(())
    }

    /// The same cases with another choice function or merge rule.
    fn redone(&self, cases: &[Case], role: Role, expr: &Expr, halt: &Halt) -> Result<Vec<Case>> {
        let redo = |Case { sample, seed, graph, .. }: &Case| match role {
            Role::Merge => Ok(Case::new(sample.clone(), *seed, graph.clone(), expr)),
            _ => self.cluster(expr, sample.clone(), *seed, halt),
        };
        parallel::try_map(cases, redo)
    }

    fn cluster(
        &self,
        expression: &Expr,
        sample: Arc<Sample>,
        seed: Seed,
        halt: &Halt,
    ) -> Result<Case> {
        let (params, fixed, rows) = (self.function.params, self.fixed, sample.rows());
        let placement =
            Placement { expression, params, fixed, rows, shuffle: Some(seed), wanted: None, halt };
        let graph = Arc::new(placement.graph()?);
        Ok(Case::new(sample, seed, graph, self.function.part(Role::Merge)))
    }
}

fn score(cases: &[Case], stop: &Expr) -> f64 {
    mean(&parallel::map(cases, |case| case.grade(stop).0))
}
