//! `export`

use std::path::PathBuf;

use ccf_search::export::{Format, export};
use ccf_search::run::{Summary, stored_winner};
use ccf_search::{Result, files};
use serde_json::json;

use super::paths::{Kind, check_output};
use super::{Context, print, runs};

const EXAMPLES: &str = "\
Examples:
  ccf-search export > winner.json
  ccf-search export runs/wine-gp --format python --out wine_art.py
  ccf-search export runs/wine-gp --size 9 --out small.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// A run's folder, or an exported JSON file [default: the best of the runs that `compare` takes]
    run: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Take the function of the run's front that has this many nodes
    #[arg(long, value_name = "NODES")]
    size: Option<usize>,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let source = self.run.map_or_else(best_run, Ok)?;
        let text = export(&stored_winner(&source, self.size)?, self.format);
        let Some(out) = &self.out else {
            if context.json && self.format != Format::Json {
                return print::json(&json!({"run": source.to_string_lossy(), "text": text}));
            }
            return print::with(|out| out.write_all(text.as_bytes()));
        };
        let kind = match self.format {
            Format::Json => Kind::Json,
            Format::Python | Format::Artlib => Kind::Python,
            Format::Latex => Kind::Latex,
            Format::Dot => Kind::Dot,
        };
        check_output(out, kind, [source.as_path()])?;
        files::write_whole(out, |out| out.write_all(text.as_bytes()))?;
        print::note(format_args!("Wrote {}", out.display()));
        if context.json {
            print::json(&json!({"run": source.to_string_lossy(), "out": out.to_string_lossy()}))?;
        }
        Ok(())
    }
}

fn best_run() -> Result<PathBuf> {
    let runs = runs::latest()?;
    let mean = |run: &Summary| run.score.map_or(f64::MIN, |score| score.mean);
    let best = runs.iter().max_by(|a, b| mean(a).total_cmp(&mean(b))).expect("there is a run");
    let reason = match best.score {
        Some(score) => {
            format!("of the latest runs it has the best {}, {:.3}", best.measure(), score.mean)
        }
        None => "it is the newest run".into(),
    };
    print::note(format_args!("Exporting {}: {reason}.", best.run));
    Ok(best.run.clone().into())
}
