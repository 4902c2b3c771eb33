//! `score`

use ccf_search::Result;
use ccf_search::experiment::{Method, Settings};

use super::Context;
use super::ccf::CcfFlags;
use super::launch::RunFlags;

const EXAMPLES: &str = "\
Examples:
  ccf-search score --dataset wine --ccf difference
  ccf-search score --dataset wine --ccf 'norm(and(A, w_j)) / (alpha + norm(w_j))' --rho 0.5
  ccf-search score --dataset wine --ccf difference --search columns,parameters
  ccf-search score --dataset new-rows.csv --ccf runs/plants-nmcs-40";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("ccf", |ccf| ccf.required(true)))]
pub struct Args {
    #[command(flatten)]
    ccf: CcfFlags,
    /// How many candidates to try, where --search has columns or coordinates
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_BUDGET, help_heading = "Search")]
    budget: usize,
    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let ccf = self.ccf.resolve()?.expect("the flag is required");
        let own = ccf.winner().map(|winner| winner.function.params);
        let settings =
            Settings { budget: self.budget, ..self.run.settings(Method::Score { ccf }, own) };
        self.run.launch(settings, "score", self.ccf.path().as_slice(), context)
    }
}
