//! Flags that several commands share.

use std::path::Path;

use ccf_search::Result;
use ccf_search::art::{Params, Rules, Task};
use ccf_search::evaluate::is_serial;
use ccf_search::function::{Fixed, Winner};
use ccf_search::table::{self, LabelNeed, ReadOptions, Table};

use super::stored;

#[derive(clap::Args)]
#[command(next_help_heading = "Table")]
pub struct TableFlags {
    /// iris, wine, glass, a file (delimited text, ARFF, xlsx or Parquet, also gzipped), a folder of Parquet parts, or - for standard input
    #[arg(long, value_name = "TABLE")]
    pub dataset: String,
    #[command(flatten)]
    pub options: ReadOptions,
}

impl TableFlags {
    pub fn read(&self, need: LabelNeed) -> Result<Table> {
        self.read_for_winner(need, None)
    }

    /// Does not guess that one of the features which the winner was found on is the label.
    pub fn read_for_winner(&self, need: LabelNeed, winner: Option<&Winner>) -> Result<Table> {
        let tables = winner.iter().flat_map(|winner| &winner.origin.fingerprints);
        let features = tables.flat_map(|table| table.columns().to_vec()).collect();
        self.read_with(&ReadOptions { need, features, ..self.options.without_folds() })
    }

    pub fn read_with_folds(&self) -> Result<Table> {
        self.read_with(&ReadOptions { need: LabelNeed::Required, ..self.options.clone() })
    }

    /// Says on standard error what was read.
    fn read_with(&self, options: &ReadOptions) -> Result<Table> {
        let (mut table, mut reading) = table::read(&self.dataset, options)?;
        // Settled here, on all rows: a sample of them would have lost its neighbours.
        table.serial = Some(is_serial(&table));
        if table.serial == Some(true) {
            let is_given = table.groups.is_some() || table.folds.is_some();
            let split = if is_given { "" } else { ", split by contiguous blocks" };
            reading.note(format!("rows in serial order{split} (see --serial)"));
        }
        stored::note_reading(&reading);
        Ok(table)
    }

    /// The file that is read, if any.
    pub fn path(&self) -> Option<&Path> {
        let path = if self.dataset == "-" { "/dev/stdin" } else { &self.dataset };
        (!table::is_builtin(&self.dataset)).then(|| Path::new(path))
    }
}

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Network")]
pub struct NetworkFlags {
    /// Vigilance, from 0 to 1: higher makes more categories [default: a winner's own, else chosen
    /// for the table]
    #[arg(long, allow_negative_numbers = true)]
    pub rho: Option<f64>,
    /// The choice parameter, above 0
    #[arg(long, allow_negative_numbers = true)]
    pub alpha: Option<f64>,
    /// The learning rate, above 0 and at most 1
    #[arg(long, allow_negative_numbers = true)]
    pub beta: Option<f64>,
    /// The most passes over the rows [default: 9]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub epochs: Option<usize>,
    /// The details of training [default: a winner's own, else standard]
    #[arg(long)]
    pub rules: Option<Rules>,
    /// What the network is for [default: a winner's own, else cluster]
    #[arg(long)]
    pub task: Option<Task>,
}

impl NetworkFlags {
    pub fn fixed(&self) -> Fixed {
        Fixed { rho: self.rho, alpha: self.alpha, beta: self.beta }
    }

    /// `params`, overridden by the flags that were given.
    pub fn over(&self, params: Params) -> Params {
        self.fixed().over(Params {
            epochs: self.epochs.unwrap_or(params.epochs),
            rules: self.rules.unwrap_or(params.rules),
            task: self.task.unwrap_or(params.task),
            ..params
        })
    }
}
