//! A found function, with all that is needed to use it elsewhere.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Function, Protocol, migrate_winners};
use crate::art::Params;
use crate::expr::{Expr, TreeNode};
use crate::files::{self, FORMAT_VERSION};
use crate::table::{Fingerprint, Table};
use crate::{Error, Result, message, refuse};

/// A function that a search came upon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The function with its parameters.
    #[serde(flatten)]
    pub function: Function,
    /// Its fitness on the rows that it was found on.
    pub train: f64,
}

/// Empty for a winner that was written by hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Origin {
    /// The command that found it.
    pub method: String,
    /// The name of the table or the suite.
    pub dataset: String,
    /// The column that held the classes.
    pub label: String,
    /// How its run was scored.
    pub protocol: Protocol,
    /// Its run's seed.
    pub seed: u64,
    /// One for each table that it was searched on, those of the winners it started from included.
    pub fingerprints: Vec<Fingerprint>,
}

/// Tells a winner's file from a model's, which has the same function and a network.
pub(crate) fn is_winner(fields: &Map<String, Value>) -> bool {
    fields.contains_key("expression") && !is_model(fields)
}

fn is_model(fields: &Map<String, Value>) -> bool {
    fields.contains_key("scaler") || fields.contains_key("trained_on")
}

/// The contents of `winner.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Winner {
    /// Always the current one in memory.
    #[serde(deserialize_with = "files::upgraded")]
    pub format_version: u32,
    /// The function with its parameters.
    #[serde(flatten)]
    pub function: Function,
    /// `expression` with its redundant parts removed, and the same activations.
    pub simplified: Expr,
    /// The size of `expression`.
    pub nodes: usize,
    /// Its fitness on the rows that it was found on, which is not a held-out score.
    pub train: f64,
    /// Where it was found.
    pub origin: Origin,
    /// `expression` as a typed tree, for other programs.
    pub tree: Vec<TreeNode>,
}

impl Winner {
    /// `discover` tries its clusterers on long streams, so they suit about this many rows.
    pub(crate) const DISCOVER_ROWS: usize = 2000;

    /// Derives the fields that follow from the expression.
    pub fn new(Found { function, train }: Found, origin: Origin) -> Self {
        let (nodes, tree) = (function.expression.size(), function.expression.tree());
        let simplified = function.simplified();
        Self { format_version: FORMAT_VERSION, function, simplified, nodes, train, origin, tree }
    }

    /// Reads a winner's file, as [`Self::from_json`] does.
    pub fn read(path: &Path) -> Result<Self> {
        Self::from_json(&files::read_text(path, "winner")?)
            .map_err(|cause| Error::input(message!((path.display().to_string()) ": " (cause))))
    }

    /// What follows from the expression is derived again, so an edit of its text is enough.
    /// Only the expression, ρ, α, β and the rules are required.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let mut fields: Map<String, Value> = files::parse_hand_written(json, "winner")?;
        if is_model(&fields) {
            refuse!(
                "this is a model, not a winner; give it to " [model] ", or give the expression \
                 that `ccf-search inspect` shows"
            );
        }
        migrate_winners(&mut fields);
        let Params { epochs, task, .. } = Params::default();
        for (name, default) in
            [("epochs", json!(epochs)), ("task", json!(task)), ("train", json!(0))]
        {
            fields.entry(name).or_insert(default);
        }
        let damaged = |e| Error::input(format!("not a ccf-search winner, or a damaged one: {e}"));
        let origin = fields.remove("origin").unwrap_or_else(|| json!({}));
        let found: Found = serde_json::from_value(fields.into()).map_err(damaged)?;
        found.function.check()?;
        Ok(Self::new(found, serde_json::from_value(origin).map_err(damaged)?))
    }

    /// Refuses to let a score on this table pass for held out.
    pub fn check_unseen(&self, table: &Table) -> Result<()> {
        let history = match self.origin.fingerprints.iter().position(|f| f.is_reused_by(table)) {
            None => return Ok(()),
            Some(0) => format!("was found on these rows ({:?})", self.origin.dataset),
            Some(_) => "comes from an earlier one that was found on these rows".into(),
        };
        refuse!(
            "the winner {history}, so a score on them is not held out; see its run's own score \
             with `ccf-search runs`, give new rows, or use "[folds = 0]
        )
    }
}
