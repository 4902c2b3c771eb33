//! What a unit of an experiment produces.

use serde::{Deserialize, Serialize};

use crate::art::Params;
use crate::expr::Expr;
use crate::function::{Found, Function, Merging, Winner};
use crate::search::Searched;

/// One independent search: a trial, or the final search on all rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Which split into folds, from 0.
    pub repeat: usize,
    /// The fold that is held out; `None` in the final search.
    pub fold: Option<usize>,
}

/// The result of a [`Unit`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Of a unit with a fold.
    Trial(Box<Trial>),
    /// Of the unit without one.
    #[serde(rename = "finale")]
    FinalSearch(Box<FinalSearch>),
}

/// What a result is compared with. The first three are the stock function; the published protocol
/// has only `stock`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baselines<T> {
    /// With the textbook's α and β, unless the user set them.
    pub stock: T,
    /// With ρ, α and β all tuned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuned: Option<T>,
    /// The same, on the columns of the trial's winner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stock_on_columns: Option<T>,
    /// For a classifier: always answering with the commonest class of the training rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commonest_class: Option<T>,
    /// Where coordinates were fitted: the class whose mean is nearest in them, with no network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nearest_centroid: Option<T>,
    /// In a search of several tables: the function that it had before its first candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starting_forms: Option<T>,
}

impl<T> Baselines<T> {
    /// Those of the stock function alone.
    pub fn of_stock(stock: T, tuned: Option<T>) -> Self {
        Self {
            stock,
            tuned,
            stock_on_columns: None,
            commonest_class: None,
            nearest_centroid: None,
            starting_forms: None,
        }
    }
}

/// A search on all folds but one, and its score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// Which split into folds, from 0.
    pub repeat: usize,
    /// The fold that was held out.
    pub fold: usize,
    /// The function that the search chose.
    pub expression: Expr,
    /// Its columns, unless it takes all of any table.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// Its merging rules, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merging: Option<Merging>,
    /// The size of its choice function.
    pub nodes: usize,
    /// The candidates that the search proposed.
    pub evaluations: usize,
    /// The function's vigilance.
    pub rho: f64,
    /// Its choice parameter.
    pub alpha: f64,
    /// Its learning rate.
    pub beta: f64,
    /// The function's fitness.
    pub train: f64,
    /// Its score, as the protocol measures it.
    pub score: f64,
    /// The same for each baseline.
    pub baselines: Baselines<f64>,
    /// For a classifier of `discover`: the share of the held-out rows that its model calls novel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub false_alarms: Option<f64>,
    /// The mean number of categories in the networks that were scored.
    pub categories: f64,
    /// The rows that the search used.
    pub training_rows: usize,
    /// The rows of the fold, from 0.
    pub held_out_rows: Vec<usize>,
    /// In a run on several tables, the names of those that the search never saw.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub held_out_tables: Vec<String>,
    /// The result on each of them. `score` and `baselines` are their means.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub table_scores: Vec<TableScore>,
    /// Each rise of the best fitness, after the number of its evaluation.
    pub improvements: Vec<(usize, f64)>,
}

impl Trial {
    /// With nothing yet about its rows or its tables.
    pub(super) fn new(
        repeat: usize,
        fold: usize,
        searched: Searched,
        score: f64,
        baselines: Baselines<f64>,
        categories: f64,
    ) -> Self {
        let Searched { best: Found { function, train }, evaluations, improvements, .. } = searched;
        let Function {
            expression, params: Params { rho, alpha, beta, .. }, columns, merging, ..
        } = function;
        Self {
            repeat,
            fold,
            nodes: expression.size(),
            expression,
            columns: columns.chosen,
            merging,
            evaluations,
            rho,
            alpha,
            beta,
            train,
            score,
            baselines,
            false_alarms: None,
            categories,
            training_rows: 0,
            held_out_rows: Vec::new(),
            held_out_tables: Vec::new(),
            table_scores: Vec::new(),
            improvements,
        }
    }
}

/// How a trial's function did on one held-out table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableScore {
    /// The table's name.
    pub table: String,
    /// Identifies the table by its contents.
    pub table_digest: String,
    /// The ARI of a fit without labels.
    pub score: f64,
    /// The same for each baseline.
    pub baselines: Baselines<f64>,
    /// The mean number of categories.
    pub categories: f64,
}

/// The search on all rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinalSearch {
    /// The function that the search chose.
    pub winner: Winner,
    /// The candidates that it proposed.
    pub evaluations: usize,
    /// The rows that it used: every labelled one, or a sample of a large table.
    pub training_rows: usize,
    /// The mean number of categories that the winner makes of them.
    pub categories: f64,
    /// The stock function, at the same parameters, gave every row the same label in every order.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub labels_as_stock: bool,
    /// The classes that have a row.
    pub classes: usize,
    /// Each rise of the best fitness, after the number of its evaluation.
    pub improvements: Vec<(usize, f64)>,
    /// The best function of each size that beats all smaller ones, smallest first.
    pub front: Vec<Found>,
}

impl FinalSearch {
    /// The front's function with this many nodes, as a winner.
    pub fn of_size(&self, nodes: usize) -> Option<Winner> {
        let found = self.front.iter().find(|found| found.function.expression.size() == nodes)?;
        Some(Winner::new(found.clone(), self.winner.origin.clone()))
    }
}
