//! A `CCF` argument: expression text, a name, an exported file or a run's folder.

use std::path::Path;

use ccf_search::Result;
use ccf_search::expr::Expr;
use ccf_search::function::{Ccf, Winner};
use ccf_search::run::resolve_ccf;

#[derive(clap::Args)]
#[command(next_help_heading = "Function")]
pub struct CcfFlags {
    /// An expression, general, weber, difference, an exported JSON file, or a run's folder
    #[arg(long, allow_hyphen_values = true)]
    pub ccf: Option<String>,
    /// With a run's folder: take the function of its front that has this many nodes
    #[arg(long, value_name = "NODES", requires = "ccf")]
    pub size: Option<usize>,
}

impl CcfFlags {
    pub fn resolve(&self) -> Result<Option<Ccf>> {
        self.ccf.as_deref().map(|ccf| resolve_ccf(ccf, self.size)).transpose()
    }

    /// The file or folder that is read, if any.
    pub fn path(&self) -> Option<&Path> {
        self.ccf
            .as_deref()
            .filter(|ccf| *ccf != Winner::GENERAL && ccf.parse::<Expr>().is_err())
            .map(Path::new)
    }
}
