//! The network's parameters.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Result, refuse};

/// How a winner is picked.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rules {
    /// The textbook's.
    #[default]
    Standard,
    /// Those of the published study's code: a zeroing reset, NaN wins, IEEE division, slow commit.
    Published,
}

/// What a network is for.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Fuzzy ART, scored by the adjusted Rand index.
    #[default]
    Cluster,
    /// Fuzzy ARTMAP, scored by accuracy.
    Classify,
}

/// All that training depends on, besides the function and the rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Params {
    /// Vigilance ρ, in [0, 1]: a category passes if `|A ∧ w| >= ρ d`.
    pub rho: f64,
    /// Choice α, above 0: the `alpha` terminal.
    pub alpha: f64,
    /// Learning rate β, in (0, 1].
    pub beta: f64,
    /// The most epochs to train for.
    pub epochs: usize,
    /// How a winner is picked.
    pub rules: Rules,
    /// Whether the network clusters or classifies.
    pub task: Task,
}

impl Default for Params {
    /// The textbook's α and β, and no vigilance.
    fn default() -> Self {
        let (rules, task) = Default::default();
        Self { rho: 0.0, alpha: 0.001, beta: 1.0, epochs: 9, rules, task }
    }
}

impl Params {
    /// Refuses values outside their ranges.
    pub fn check(&self) -> Result<()> {
        let Self { rho, alpha, beta, .. } = *self;
        if !(0.0..=1.0).contains(&rho) {
            refuse!([rho] " must be from 0 to 1, not {rho}");
        }
        if !(alpha > 0.0 && alpha.is_finite()) {
            refuse!([alpha] " must be a finite number above 0, not {alpha}");
        }
        if !(beta > 0.0 && beta <= 1.0) {
            refuse!([beta] " must be above 0 and at most 1, not {beta}");
        }
        if self.epochs == 0 {
            refuse!([epochs] " must be at least 1");
        }
        if self.task == Task::Classify && self.rules == Rules::Published {
            refuse!([task = self.task] " needs " [rules = Rules::Standard] ": the study had no classifier");
        }
        Ok(())
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
