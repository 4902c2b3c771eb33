//! `score`

use ccf_search::Result;
use ccf_search::experiment::Method;

use super::Context;
use super::ccf::CcfFlags;
use super::launch::RunFlags;

const EXAMPLES: &str = "\
Examples:
  ccf-search score --dataset wine --ccf difference
  ccf-search score --dataset wine --ccf 'norm(and(A, w_j)) / (alpha + norm(w_j))' --rho 0.5
  ccf-search score --dataset new-rows.csv --ccf runs/plants-nmcs-40";

/// Score a given choice function, as a run that can be compared with others
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("ccf", |ccf| ccf.required(true)))]
pub struct Args {
    #[command(flatten)]
    ccf: CcfFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let ccf = self.ccf.resolve()?.expect("the flag is required");
        let own = ccf.winner().map(|winner| winner.function.params);
        let settings = self.run.settings(Method::Score { ccf }, own);
        self.run.launch(settings, "score", self.ccf.path().as_slice(), context)
    }
}
