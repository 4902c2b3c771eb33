//! A function with its parameters and its space, and the winner that a search stores.

mod columns;
mod fixed;
mod general;
mod merging;
mod migrate;
mod protocol;
mod prototypes;
mod winner;

pub use columns::Columns;
pub use fixed::Fixed;
pub use merging::Merging;
pub(crate) use migrate::migrate_winners;
pub use protocol::Protocol;
pub use prototypes::Prototypes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use winner::is_winner;
pub use winner::{Found, Origin, Winner};

use crate::art::{Coordinates, Params, Rules, Task};
use crate::expr::{Expr, Role};
use crate::table::Scaler;
use crate::{Error, Result, refuse};

/// What a function has fitted to the columns of one table. It is used as stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Space {
    /// The columns, and their ranges.
    pub scaler: Scaler,
    /// Without them, the points are the scaled features.
    pub coordinates: Option<Coordinates>,
    /// With them, a network does not start empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prototypes: Option<Prototypes>,
}

impl Space {
    /// Without prototypes.
    pub fn new(scaler: Scaler, coordinates: Option<Coordinates>) -> Self {
        Self { scaler, coordinates, prototypes: None }
    }

    /// Refuses a damaged stored space.
    pub fn check(&self) -> Result<()> {
        self.scaler.check()?;
        let features = self.scaler.width();
        self.coordinates.as_ref().map_or(Ok(()), |axes| axes.check(features))?;
        let dimensions = self.coordinates.as_ref().map_or(features, |c| c.axes.len());
        self.prototypes.as_ref().map_or(Ok(()), |prototypes| prototypes.check(dimensions))
    }
}

/// All that decides how a network trains, apart from its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Function {
    /// As the search found it.
    pub expression: Expr,
    /// The network's parameters.
    #[serde(flatten)]
    pub params: Params,
    /// The columns that it uses.
    #[serde(flatten)]
    pub columns: Columns,
    /// Without one, a table is scaled afresh.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub space: Option<Space>,
    /// The rows that its parameters suit. Of a larger table, a network is scaled and trained on a
    /// sample of this many, and predicts the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_rows: Option<usize>,
    /// With them, the expression only places prototypes, and these rules make the categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merging: Option<Merging>,
}

impl Function {
    /// One that suits any table.
    pub fn new(expression: Expr, params: Params) -> Self {
        let (columns, space, max_rows, merging) = Default::default();
        Self { expression, params, columns, space, max_rows, merging }
    }

    /// Whether a category can have several prototypes.
    pub fn is_merged(&self) -> bool {
        self.merging.is_some() || self.prototypes().is_some()
    }

    /// The labelled prototypes that its networks start from, if it has any.
    pub fn prototypes(&self) -> Option<&Prototypes> {
        self.space.as_ref()?.prototypes.as_ref()
    }

    /// The expression without its dead wood. Under these rules, its activations have the same bits.
    pub fn simplified(&self) -> Expr {
        self.expression.simplified(self.params.rules == Rules::Published)
    }

    /// The expression in a role. Without merging rules, that is always the choice function.
    pub(crate) fn part(&self, role: Role) -> &Expr {
        match (role, &self.merging) {
            (Role::Merge, Some(rules)) => &rules.merge,
            (Role::Stop, Some(rules)) => &rules.stop,
            _ => &self.expression,
        }
    }

    /// Refuses a damaged stored function.
    pub fn check(&self) -> Result<()> {
        check_stored(&self.params)?;
        if self.max_rows.is_some_and(|rows| rows < 2) {
            return Err(Error::input("its max_rows must be at least 2"));
        }
        if self.is_merged() && self.params.task == Task::Classify {
            refuse!("it has merging rules or prototypes, which only a clusterer can use");
        }
        self.space.as_ref().map_or(Ok(()), Space::check)
    }
}

/// A function that the user names: bare text, or a winner with what it brings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ccf {
    /// A bare choice function.
    Text(Expr),
    /// A stored winner, or `general`.
    Winner(Box<Winner>),
}

impl Ccf {
    /// Its choice function.
    pub fn expression(&self) -> &Expr {
        match self {
            Self::Text(expression) => expression,
            Self::Winner(winner) => &winner.function.expression,
        }
    }

    /// The winner, unless it is bare text.
    pub fn winner(&self) -> Option<&Winner> {
        match self {
            Self::Text(_) => None,
            Self::Winner(winner) => Some(winner),
        }
    }
}

/// Checks parameters from a file, where they are fields and not flags.
pub(crate) fn check_stored(params: &Params) -> Result<()> {
    params.check().map_err(|cause| Error::input(format!("its {cause}")))
}
