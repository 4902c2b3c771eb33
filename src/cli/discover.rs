//! `discover`

use std::path::Path;

use ccf_search::Result;
use ccf_search::discover::Discover;
use ccf_search::experiment::{Method, Settings};
use ccf_search::run::resolve_ccf;

use super::Context;
use super::launch::{RunFlags, SearchFlags};

const EXAMPLES: &str = "\
Examples:
  ccf-search discover --dataset wine
  ccf-search discover --dataset plants.csv --label species --time-limit 5m
  ccf-search discover --dataset plants.csv --start runs/seeds-nmcs-40 --batch-rows 20";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "Search")]
#[command(mut_arg("grammar", |grammar| grammar.default_value("extended")))]
pub struct Args {
    /// The most nodes that a function may have
    #[arg(long, value_name = "N", default_value_t = Discover::default().max_nodes)]
    max_nodes: usize,
    /// Also start from this expression, exported JSON file or run's folder; can be repeated
    #[arg(long, value_name = "CCF", allow_hyphen_values = true)]
    start: Vec<String>,
    /// Aim at networks that learn from this many rows [default: all, or one fold's under
    /// --protocol published]
    #[arg(long, value_name = "N")]
    batch_rows: Option<usize>,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { max_nodes, start, batch_rows, search, run } = self;
        let starts = start.iter().map(|start| resolve_ccf(start, None)).collect::<Result<_>>()?;
        let discover = Discover { grammar: search.grammar()?, max_nodes, starts, batch_rows };
        let defaults = run.settings(Method::Discover(discover), None);
        let inputs: Vec<&Path> =
            start.iter().map(Path::new).chain([search.grammar_path()]).collect();
        run.launch(Settings { budget: search.budget, ..defaults }, "discover", &inputs, context)
    }
}
