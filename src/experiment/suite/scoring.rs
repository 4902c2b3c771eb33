//! A function's score on one table: the ARI of `fit` with no labels and no count.

use std::sync::Arc;

use rand::seq::index;

use crate::art::Params;
use crate::evaluate::{MergingEvaluator, Sample, Trainer};
use crate::experiment::settings::{Method, Settings};
use crate::expr::Expr;
use crate::function::{Fixed, Function};
use crate::random::Seed;
use crate::stats::ari;
use crate::table::{Scaler, Table};
use crate::{Halt, Result, merge};

/// The fits that a merging function's score is the mean of.
const ORDERS: usize = 5;

#[derive(Clone, Copy)]
pub struct Scored {
    pub ari: f64,
    pub categories: f64,
}

pub struct Grader<'a> {
    pub settings: &'a Settings,
    pub halt: &'a Halt,
}

impl Grader<'_> {
    /// The function of `score`, with the parameters that the flags set.
    pub fn given_function(&self) -> Option<Function> {
        let Method::Score { ccf } = &self.settings.method else { return None };
        let own = ccf.winner().map(|winner| &winner.function);
        let fixed =
            self.settings.fixed.or(own.map(|own| Fixed::all_of(&own.params)).unwrap_or_default());
        Some(Function {
            merging: own.and_then(|own| own.merging.clone()),
            ..Function::new(ccf.expression().clone(), fixed.over(self.settings.textbook()))
        })
    }

    /// Its score. A function of one table's search had its ρ from labels, so ρ is chosen afresh.
    pub fn given(&self, table: &Table) -> Result<Scored> {
        let function = self.given_function().expect("the method is score");
        if function.merging.is_some() {
            return self.merged(&function, table);
        }
        self.unmerged(
            &function.expression,
            function.params,
            self.settings.fixed.rho.is_none(),
            table,
        )
    }

    pub fn merged(&self, function: &Function, table: &Table) -> Result<Scored> {
        let (sample, seed) = self.sample(table)?;
        let mut evaluator = MergingEvaluator::new(function.clone(), self.settings.fixed);
        evaluator.add_order(
            (0..ORDERS).map(|order| (sample.clone(), seed.at(order))).collect(),
            self.halt,
        )?;
        Ok(Scored { ari: evaluator.fitness(), categories: evaluator.categories() })
    }

    pub fn unmerged(
        &self,
        expr: &Expr,
        params: Params,
        chooses_rho: bool,
        table: &Table,
    ) -> Result<Scored> {
        let (sample, seed) = self.sample(table)?;
        let trainer = Trainer {
            orders: self.settings.orders,
            ..Trainer::new(expr, params, &sample, seed, self.halt)
        };
        let rho = if chooses_rho { trainer.choose_rho()?.0 } else { params.rho };
        let trained = trainer.best(rho, chooses_rho)?;
        Ok(Scored {
            ari: ari(&trained.labels, &sample.classes),
            categories: trained.network.len() as f64,
        })
    }

    fn sample(&self, table: &Table) -> Result<(Arc<Sample>, Seed)> {
        let seed = self.settings.root_seed().named("scoring").named(&table.name);
        Ok((sample(table, merge::MAX_ROWS, seed)?, seed))
    }
}

/// At most so many of a table's rows, scaled. They are drawn without a look at their classes.
pub fn sample(table: &Table, max_rows: usize, seed: Seed) -> Result<Arc<Sample>> {
    let mut rows =
        index::sample(&mut seed.rng(), table.rows(), max_rows.min(table.rows())).into_vec();
    rows.sort_unstable();
    let table = table.select(&rows);
    Ok(Arc::new(Sample::new(&table, &Scaler::fit(&table)?, None)?))
}
