//! `report`

use std::path::PathBuf;

use ccf_search::report::Report;
use ccf_search::run::{Folder, Summary};
use ccf_search::{Result, files};
use serde_json::json;

use super::paths::{Kind, check_output};
use super::{Context, print, runs};

const EXAMPLES: &str = "\
Examples:
  ccf-search report --out report.html
  ccf-search report runs/wine-nmcs-40 runs/wine-gp --out wine.html";

/// Write one self-contained HTML page about runs on one table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The runs' folders [default: those that `compare` takes]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The page to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let runs: Vec<Summary> = match &self.runs[..] {
            [] => runs::latest()?,
            named => named.iter().map(|run| Folder::new(run).summary()).collect::<Result<_>>()?,
        };
        let names: Vec<String> = runs.iter().map(|run| run.run.clone()).collect();
        let report = Report::new(runs)?;
        check_output(&self.out, Kind::Html, [])?;
        let page = report.page(&Folder::new(&names[0]).table()?, &context.halt)?;
        files::write_whole(&self.out, |out| out.write_all(page.as_bytes()))?;
        print::note(format_args!("Wrote {}, about {}.", self.out.display(), names.join(", ")));
        if context.json {
            print::json(&json!({"runs": names, "out": self.out.to_string_lossy()}))?;
        }
        Ok(())
    }
}
