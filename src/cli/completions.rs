//! `completions`

use ccf_search::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Context, print};

const EXAMPLES: &str = "\
Examples:
  source <(ccf-search completions bash)
  ccf-search completions fish > ~/.config/fish/completions/ccf-search.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ccf-search", &mut script);
        if context.json {
            return print::json(&serde_json::json!({"script": String::from_utf8_lossy(&script)}));
        }
        print::with(|out| out.write_all(&script))
    }
}
