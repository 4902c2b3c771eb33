//! `schema`

use ccf_search::Result;
use ccf_search::function::Winner;
use ccf_search::model::Model;
use schemars::schema_for;

use super::print;

const EXAMPLES: &str = "\
Examples:
  ccf-search schema winner > winner.schema.json
  ccf-search schema model > model.schema.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    /// What `export` writes
    Winner,
    /// What `fit --out` writes
    Model,
}

impl Args {
    pub fn run(self) -> Result<()> {
        print::json(&match self.file {
            File::Winner => schema_for!(Winner),
            File::Model => schema_for!(Model),
        })
    }
}
