//! Finds better category choice functions for Fuzzy ART.
//!
//! An [`experiment`] searches a labelled [`table`] for a function, and a [`model`] uses the winner.
//! With the default options, [`model::Model::fit`] clusters a table that has no labels.
//!
//! ```
//! use ccf_search::Halt;
//! use ccf_search::experiment::{Experiment, Method, Settings};
//! use ccf_search::expr::Grammar;
//! use ccf_search::function::Ccf;
//! use ccf_search::model::{FitOptions, Model};
//! use ccf_search::run::{Watch, run_in_memory};
//! use ccf_search::search::Nmcs;
//! use ccf_search::table::Table;
//!
//! let iris = Table::builtin("iris").unwrap();
//! let method = Method::Nmcs { search: Nmcs::default(), grammar: Grammar::paper() };
//! let settings = Settings { budget: 200, folds: Some(2), ..Settings::new(method) };
//! let summary = run_in_memory(&Experiment::new(settings, iris.clone())?, &Watch::default())?;
//! println!("held-out ARI {:.2}", summary.score.unwrap().mean);
//!
//! let ccf = Some(Ccf::Winner(Box::new(summary.final_search.winner)));
//! let fitted = Model::fit(iris, &FitOptions { ccf, ..FitOptions::default() }, &Halt::default())?;
//! assert_eq!(fitted.labels.len(), 150);
//! # Ok::<(), ccf_search::Error>(())
//! ```

#![warn(missing_docs)]

mod alarm;
pub mod art;
pub mod discover;
mod error;
pub mod evaluate;
pub mod experiment;
pub mod export;
pub mod expr;
pub mod files;
pub mod function;
mod halt;
pub mod margins;
mod merge;
pub mod model;
mod parallel;
mod prototypes;
pub mod random;
pub mod report;
pub mod run;
pub mod search;
mod simd;
mod sorting;
pub mod stats;
pub mod study;
pub mod table;

pub use error::{Error, Message, Parameter, Result};
use error::{message, refuse};
pub use halt::Halt;
