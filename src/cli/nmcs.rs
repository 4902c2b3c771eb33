//! `nmcs`

use ccf_search::Result;
use ccf_search::experiment::{Method, Settings};
use ccf_search::search::Nmcs;

use super::Context;
use super::launch::{DiscoverOnly, RunFlags, SearchFlags};

const EXAMPLES: &str = "\
Examples:
  ccf-search nmcs --dataset wine --max-nodes 40
  ccf-search nmcs --dataset plants.csv --label species --time-limit 20m
  ccf-search nmcs --dataset wine --level 0
  ccf-search nmcs --dataset wine --search formula --fitness ami
  ccf-search nmcs --dataset big.csv --slurm 11 --sbatch '--partition=long --cpus-per-task=8'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "Search")]
pub struct Args {
    /// The most nodes that a function may have
    #[arg(long, value_name = "N", default_value_t = Nmcs::default().max_nodes)]
    max_nodes: usize,
    /// The depth of nesting; 0 is random search
    #[arg(long, value_name = "N", default_value_t = Nmcs::default().level)]
    level: usize,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    misplaced: DiscoverOnly,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { max_nodes, level, search, run, misplaced } = self;
        misplaced.check_absent()?;
        let method = Method::Nmcs { search: Nmcs { level, max_nodes }, grammar: search.grammar()? };
        let settings = Settings { budget: search.budget, ..run.settings(method, None) };
        let name = format!("{}-{max_nodes}", settings.method.name());
        run.launch(settings, &name, &[search.grammar_path()], context)
    }
}
