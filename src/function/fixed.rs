//! Parameters that may or may not be set.

use serde::{Deserialize, Serialize};

use crate::art::Params;

/// The parameters that the user has set. The others are tuned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fixed {
    /// Vigilance.
    pub rho: Option<f64>,
    /// The choice parameter.
    pub alpha: Option<f64>,
    /// The learning rate.
    pub beta: Option<f64>,
}

impl Fixed {
    /// All three, as `params` has them.
    pub fn all_of(params: &Params) -> Self {
        Self { rho: Some(params.rho), alpha: Some(params.alpha), beta: Some(params.beta) }
    }

    /// These, with `others` for those that are not set.
    pub fn or(self, others: Self) -> Self {
        Self {
            rho: self.rho.or(others.rho),
            alpha: self.alpha.or(others.alpha),
            beta: self.beta.or(others.beta),
        }
    }

    /// `params`, overridden by those that are set.
    pub fn over(self, params: Params) -> Params {
        Params {
            rho: self.rho.unwrap_or(params.rho),
            alpha: self.alpha.unwrap_or(params.alpha),
            beta: self.beta.unwrap_or(params.beta),
            ..params
        }
    }
}
