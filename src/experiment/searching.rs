//! Sets a unit's method to work on its training rows.

use std::time::Instant;

use super::settings::Method;
use super::unit::TableUnit;
use crate::art::{Params, Task};
use crate::evaluate::{CategoryCap, Evaluator, Objective, Sample, Setup};
use crate::expr::{Expr, Grammar};
use crate::function::{Ccf, Found, Function, Protocol, Winner};
use crate::search::stages::{Explorer, Stages};
use crate::search::variation::is_within;
use crate::search::{Nmcs, Observer, Parts, Problem, Relevance, Searched};
use crate::table::Scaler;
use crate::{Error, Result, merge};

/// The effort of so many more candidates is granted, so that a small budget is not cut.
const SMALL_BUDGET: usize = 2000;
/// Where columns are searched, a usual candidate has at most so many features.
const CHOSEN_FEATURES: usize = 12;

impl TableUnit<'_> {
    /// `params` are those that were tuned beforehand.
    pub fn search(
        &self,
        params: Params,
        deadline: Option<Instant>,
        observer: &mut Observer,
    ) -> Result<Searched> {
        let (settings, seed, parts) =
            (self.settings, self.seed.named("search"), self.settings.parts());
        let staged = |explore: &Explorer,
                      start: Option<Expr>,
                      grammar: Option<&Grammar>,
                      observer: &mut Observer| {
            let problem = &self.problem(&self.scaler, &self.sample, params, deadline);
            Stages { problem, explore, start, grammar: grammar.filter(|_| parts.formula) }
                .run(seed, observer)
        };
        let stock = |grammar, fits: &dyn Fn(&Expr) -> bool| {
            Some(Expr::weber())
                .filter(|stock| !parts.formula || (is_within(grammar, stock) && fits(stock)))
        };
        match &settings.method {
            Method::Nmcs { search, grammar } => {
                let start = stock(grammar, &|stock| stock.size() <= search.max_nodes);
                staged(
                    &|space, fitness, seed, ledger| search.explore(space, fitness, seed, ledger),
                    start,
                    Some(grammar),
                    observer,
                )
            }
            Method::Gp { search, grammar } => {
                let start = stock(grammar, &|stock| search.allows(stock));
                staged(
                    &|space, fitness, seed, ledger| search.explore(space, fitness, seed, ledger),
                    start,
                    Some(grammar),
                    observer,
                )
            }
            Method::Score { ccf } if parts == Parts::PARAMETERS => {
                Ok(Searched::given(self.given(ccf, params)?, observer))
            }
            Method::Score { ccf } => {
                let start = Some(ccf.expression().clone());
                staged(
                    &|space, fitness, seed, ledger| {
                        Nmcs::default().explore(space, fitness, seed, ledger)
                    },
                    start,
                    None,
                    observer,
                )
            }
            Method::Discover(search) => {
                // Its winners store their ranges, so those may as well be of all the rows.
                let own = (settings.protocol == Protocol::HeldOut)
                    .then(|| Scaler::fit(&self.training))
                    .transpose()?;
                let scaler = own.as_ref().unwrap_or(&self.scaler);
                let sample = Sample::new(&self.training, scaler, None)?;
                let mut problem = self.problem(scaler, &sample, params, deadline);
                if settings.task == Task::Cluster {
                    let suited =
                        Winner::DISCOVER_ROWS.max(self.budget.map_or(sample.count(), |_| 0));
                    problem.is_open_ended = true;
                    problem.batch_rows =
                        search.batch_rows.or(self.dataset.published_batch(settings));
                    problem.max_rows = self.within_pool(search.batch_rows.or(Some(suited)));
                    let needs_many = settings.fixed.rho.is_some_and(|rho| rho > 0.0);
                    problem.setup.cap =
                        if needs_many { CategoryCap::Rows } else { CategoryCap::Discover };
                }
                search.run(&problem, seed, observer)
            }
        }
    }

    fn problem<'p>(
        &'p self,
        scaler: &'p Scaler,
        sample: &'p Sample,
        params: Params,
        deadline: Option<Instant>,
    ) -> Problem<'p> {
        let (settings, parts) = (self.settings, self.settings.parts());
        let is_narrowed = parts.columns && !matches!(settings.method, Method::Discover(_));
        let features =
            sample.features().min(if is_narrowed { CHOSEN_FEATURES } else { usize::MAX });
        let effort = self.budget.map_or(1.0, |budget| budget.effort(features));
        let affordable =
            (settings.budget.saturating_add(SMALL_BUDGET) as f64 * effort).ceil() as usize;
        Problem {
            table: &self.training,
            scaler,
            sample,
            relevance: Relevance::of(&self.training, scaler, sample),
            classes: sample.class_count(),
            parts,
            params,
            fixed: settings.fixed,
            protocol: settings.protocol,
            prunes: !(settings.no_prune
                || (settings.protocol, parts) == (Protocol::Published, Parts::FORMULA)),
            setup: self.search_setup(params),
            is_open_ended: false,
            batch_rows: None,
            max_rows: self.stock_rows(),
            budget: settings.budget.min(affordable),
            halt: &self.pace.halt,
            time: deadline.map(|end| (Instant::now(), end)),
        }
    }

    /// A clusterer's categories are capped, unless the stock function passes the cap too, as at a
    /// high ρ that the user has set. On every row, the study's searches had no cap.
    fn search_setup(&self, params: Params) -> Setup<'_> {
        let setup = self.settings.setup(self.seed, self.budget);
        let is_capped = params.task == Task::Cluster
            && (self.settings.protocol == Protocol::HeldOut || self.budget.is_some());
        let stock = || {
            Evaluator::new(&self.sample, setup).fitness(
                &Expr::weber(),
                &params,
                CategoryCap::Search,
                &self.pace.halt,
            )
        };
        let is_capped = is_capped && stock() != Some(setup.scoring().worst());
        Setup { cap: if is_capped { CategoryCap::Search } else { CategoryCap::Rows }, ..setup }
    }

    /// `score`'s function, with its fitness.
    fn given(&self, ccf: &Ccf, params: Params) -> Result<Found> {
        let mut function = self.stock_function(params);
        function.expression = ccf.expression().clone();
        if let Some(Winner { function: own, .. }) = ccf.winner() {
            if own.is_merged() {
                let max_rows = self.within_pool(own.max_rows.or(Some(merge::MAX_ROWS)));
                let function = Function { max_rows, ..own.clone() };
                return Ok(Found { train: self.networks(&function)?.value, function });
            }
            function = Function { params, max_rows: self.within_pool(own.max_rows), ..own.clone() };
        }
        let sample = Sample::of_function(&self.training, &function, &self.scaler)?;
        let evaluator = Evaluator::new(
            &sample,
            Setup { cap: CategoryCap::Rows, ..self.settings.setup(self.seed, self.budget) },
        );
        let objective = Objective::new(&evaluator, params, self.settings.protocol, &self.pace.halt);
        let train = objective
            .fitness(&function.expression, self.seed.named("search"))
            .ok_or(Error::Interrupted)?;
        Ok(Found { function, train })
    }
}
