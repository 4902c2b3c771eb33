//! `compare`

use std::path::PathBuf;

use ccf_search::Result;
use ccf_search::run::{self, Comparison, Folder, Summary};
use serde_json::{Value, json};

use super::closing::spread;
use super::{Context, print, runs};

const EXAMPLES: &str = "\
Examples:
  ccf-search compare
  ccf-search compare runs/wine-nmcs-40 runs/wine-gp --json";

/// Test runs against each other, and each against its better baseline
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The runs' folders [default: from ./runs, the latest of each method that can be compared with
    /// the newest]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let runs = match &self.runs[..] {
            [] => runs::latest()?,
            named => named.iter().map(|run| Folder::new(run).summary()).collect::<Result<_>>()?,
        };
        let comparisons = run::compare(&runs)?;
        if context.json {
            let brief = |run: &Summary| {
                let Summary { run, method, score, baselines, .. } = run;
                json!({"run": run, "method": method, "score": score, "baselines": baselines})
            };
            let runs: Value = runs.iter().map(brief).collect();
            return print::json(&json!({"comparisons": comparisons, "runs": runs}));
        }
        print::line(format_args!("Mean {} ± sd, on {}:", runs[0].measure(), runs[0].dataset))?;
        print::table(&["run", "trials", "score", "stock", "tuned"], runs.iter().map(scores))?;
        print::line("")?;
        let header =
            ["a", "b", "a - b", "95% interval", "Welch p", "paired p", "final p", "verdict"];
        print::table(&header, comparisons.iter().map(tests))?;
        print::line("")?;
        print::line(
            "The final p is the corrected paired test's where there is one, else Welch's,",
        )?;
        print::line("with Holm's correction over the pairs of runs. The verdict is at 0.05.")
    }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 && p > 0.0 { format!("{p:.0e}") } else { format!("{p:.3}") }
}

fn scores(run: &Summary) -> [String; 5] {
    let (stock, tuned) = run.baselines.map_or((None, None), |both| (Some(both.stock), both.tuned));
    let [score, stock, tuned] = [run.score, stock, tuned].map(|s| s.map_or("-".into(), spread));
    [run.run.clone(), run.trials.len().to_string(), score, stock, tuned]
}

fn tests(comparison: &Comparison) -> [String; 8] {
    let Comparison { a, b, difference, interval: [low, high], welch, paired, .. } = comparison;
    [
        a.clone(),
        b.clone(),
        format!("{difference:+.3}"),
        format!("{low:+.3} to {high:+.3}"),
        p_value(welch.p),
        paired.map_or("-".into(), |paired| p_value(paired.p)),
        p_value(comparison.p_adjusted),
        comparison.verdict.to_string(),
    ]
}
