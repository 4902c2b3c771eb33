//! `gp`

use ccf_search::Result;
use ccf_search::experiment::{Method, Settings};
use ccf_search::search::Gp;

use super::Context;
use super::launch::{DiscoverOnly, RunFlags, SearchFlags};

const EXAMPLES: &str = "\
Examples:
  ccf-search gp --dataset wine
  ccf-search gp --dataset plants.csv --max-nodes 40 --budget 50000";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, next_help_heading = "Search")]
pub struct Args {
    /// The most nodes that a function may have [default: only its height is limited]
    #[arg(long, value_name = "N")]
    max_nodes: Option<usize>,
    /// The most levels below a function's root
    #[arg(long, value_name = "N", default_value_t = Gp::default().max_height)]
    max_height: usize,
    /// How many candidates survive each generation
    #[arg(long, value_name = "N", default_value_t = Gp::default().population)]
    population: usize,
    /// How many candidates are bred in each generation
    #[arg(long, value_name = "N", default_value_t = Gp::default().offspring)]
    offspring: usize,
    /// The chance that an offspring comes from crossover rather than mutation
    #[arg(long, value_name = "P", default_value_t = Gp::default().crossover)]
    crossover: f64,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    misplaced: DiscoverOnly,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self {
            max_nodes,
            max_height,
            population,
            offspring,
            crossover,
            search,
            run,
            misplaced,
        } = self;
        misplaced.check_absent()?;
        let gp = Gp { population, offspring, crossover, max_height, max_nodes };
        let method = Method::Gp { search: gp, grammar: search.grammar()? };
        let settings = Settings { budget: search.budget, ..run.settings(method, None) };
        run.launch(settings, "gp", &[search.grammar_path()], context)
    }
}
