//! What the user can say about a training.

use crate::art::{Params, Rules, Task};
use crate::evaluate::{MAX_CATEGORIES, Presentation, check_orders};
use crate::function::{Ccf, Fixed, Space, Winner};
use crate::{Result, refuse};

/// What is not set comes from the winner or the model that training starts from, else from the
/// defaults.
#[derive(Clone, Debug)]
pub struct FitOptions {
    /// `None` is the stock function.
    pub ccf: Option<Ccf>,
    pub fixed: Fixed,
    pub epochs: Option<usize>,
    pub rules: Option<Rules>,
    pub task: Option<Task>,
    /// Choose ρ to give about this many categories.
    pub categories: Option<usize>,
    pub order: Presentation,
    /// The shuffled orders to keep the best of. `None` is 8 where there are labels or ρ is
    /// chosen, else 1.
    pub orders: Option<usize>,
    pub seed: u64,
    pub max_categories: usize,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            ccf: None,
            fixed: Fixed::default(),
            epochs: None,
            rules: None,
            task: None,
            categories: None,
            order: Presentation::default(),
            orders: None,
            seed: 0,
            max_categories: MAX_CATEGORIES,
        }
    }
}

impl FitOptions {
    /// The parameters of a new model, before any choice of ρ. Refuses all that needs no table.
    pub fn params(&self) -> Result<Params> {
        self.over(self.winner().map_or_else(Params::default, |winner| winner.function.params))
    }

    /// The scaling and coordinates that the winner brings, if it does.
    pub fn space(&self) -> Option<&Space> {
        self.winner()?.function.space.as_ref()
    }

    pub fn winner(&self) -> Option<&Winner> {
        self.ccf.as_ref()?.winner()
    }

    /// `base`, overridden by what is set, and checked.
    pub(super) fn over(&self, base: Params) -> Result<Params> {
        let params = Params {
            epochs: self.epochs.unwrap_or(base.epochs),
            rules: self.rules.unwrap_or(base.rules),
            task: self.task.unwrap_or(base.task),
            ..self.fixed.over(base)
        };
        params.check()?;
        self.orders.map_or(Ok(()), check_orders)?;
        if self.max_categories == 0 {
            refuse!("--max-categories must be at least 1");
        }
        match self.categories {
            Some(_) if self.fixed.rho.is_some() => {
                refuse!("--categories works by choosing ρ, so give it or --rho, not both")
            }
            Some(_) if params.task == Task::Classify => {
                refuse!("a classifier makes the categories it needs; leave --categories out")
            }
            Some(wanted) if !(1..=self.max_categories).contains(&wanted) => {
                refuse!("--categories must be from 1 to --max-categories, {}", self.max_categories)
            }
            _ => Ok(params),
        }
    }
}
