//! `compare`

use std::path::PathBuf;

use ccf_search::Result;
use ccf_search::export::{ScoreTable, latex_of_ranking, latex_of_runs};
use ccf_search::run::{self, Comparison, RankTest, Ranking, Summary, baseline_names};
use serde_json::{Value, json};

use super::closing::spread;
use super::{Context, print, runs};

const EXAMPLES: &str = "\
Runs on one table are tested over their folds. Runs on suites, or on several tables, are tested
over the tables.

Examples:
  ccf-search compare
  ccf-search compare runs/wine-nmcs-40 runs/wine-gp --json
  ccf-search compare runs/* --format latex > scores.tex";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The runs' folders [default: from ./runs, the latest of each method that can be compared with
    /// the newest]
    #[arg(value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// The scores and the tests
    #[default]
    Text,
    /// The scores, as a table for a paper
    Latex,
    /// The scores, with every digit
    Csv,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let runs = runs::named_or_latest(&self.runs)?;
        let ranking = Ranking::suits(&runs).then(|| Ranking::new(&runs)).transpose()?;
        let (scores, mut result, comparisons) = match &ranking {
            Some(ranking) => (ScoreTable::of_ranking(ranking), json!(ranking), Vec::new()),
            None => {
                let comparisons = run::compare(&runs)?;
                (ScoreTable::of_runs(&runs), json!({"comparisons": comparisons}), comparisons)
            }
        };
        if let Some(Ranking { left_out, .. }) = ranking.as_ref().filter(|r| !r.left_out.is_empty())
        {
            let tables = left_out.join(", ");
            print::note(format_args!("Left out, as some method has no score there: {tables}."));
        }
        let text = match self.format {
            Format::Text => None,
            Format::Latex => Some(
                ranking
                    .as_ref()
                    .map_or_else(|| latex_of_runs(&runs, &comparisons), latex_of_ranking),
            ),
            Format::Csv => Some(scores.csv()),
        };
        if context.json {
            let brief = |run: &Summary| {
                let Summary { run, method, score, baselines, .. } = run;
                json!({"run": run, "method": method, "score": score, "baselines": baselines})
            };
            result["runs"] = runs.iter().map(brief).collect::<Value>();
            if let Some(text) = text {
                result["text"] = text.into();
            }
            return print::json(&result);
        }
        match (text, ranking) {
            (Some(text), _) => print::with(|out| out.write_all(text.as_bytes())),
            (None, Some(ranking)) => over_tables(&ranking, &scores),
            (None, None) => over_folds(&runs, &comparisons),
        }
    }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 && p > 0.0 { format!("{p:.0e}") } else { format!("{p:.3}") }
}

fn over_folds(runs: &[Summary], comparisons: &[Comparison]) -> Result<()> {
    let baselines = baseline_names(runs);
    let scores = |run: &Summary| {
        let spreads = [run.score].into_iter().chain(baselines.iter().map(|b| run.baseline(b)));
        let spreads = spreads.map(|figure| figure.map_or("-".into(), spread));
        Vec::from_iter([run.run.clone(), run.trials.len().to_string()].into_iter().chain(spreads))
    };
    let test = |comparison: &Comparison| {
        let Comparison { a, b, difference, interval: [low, high], welch, paired, .. } = comparison;
        let mark = if comparison.note.is_some() { "*" } else { "" };
        [
            a.clone(),
            b.clone(),
            format!("{difference:+.3}"),
            format!("{low:+.3} to {high:+.3}"),
            p_value(welch.p),
            paired.map_or("-".into(), |paired| p_value(paired.p)),
            p_value(comparison.p_adjusted),
            format!("{}{mark}", comparison.verdict),
        ]
    };
    print::line(format_args!("Mean {} ± sd, on {}:", runs[0].measure(), runs[0].dataset))?;
    print::table(&[&["run", "trials", "score"][..], &baselines].concat(), runs.iter().map(scores))?;
    print::line("")?;
    let header = ["a", "b", "a - b", "95% interval", "Welch p", "paired p", "final p", "verdict"];
    print::table(&header, comparisons.iter().map(test))?;
    print::line("")?;
    if let Some(note) = comparisons.iter().find_map(|comparison| comparison.note) {
        print::line(format_args!("* {note}"))?;
    }
    print::line("The final p is the corrected paired test's where there is one, else Welch's,")?;
    print::line("with Holm's correction over the pairs of runs. The verdict is at 0.05.")
}

fn over_tables(ranking: &Ranking, scores: &ScoreTable) -> Result<()> {
    let row = |(name, figures): &(String, Vec<Option<f64>>)| {
        let figures = figures.iter().flatten().map(|figure| format!("{figure:.3}"));
        Vec::from_iter([name.clone()].into_iter().chain(figures))
    };
    let test = |test: &RankTest| {
        let RankTest { a, b, difference, wins, ties, losses, .. } = test;
        [
            a.clone(),
            b.clone(),
            format!("{difference:+.3}"),
            format!("{wins}, {ties}, {losses}"),
            p_value(test.wilcoxon.p),
            p_value(test.p_adjusted),
            test.verdict.to_string(),
        ]
    };
    print::line(format_args!("Mean {} on {} tables:", ranking.measure, ranking.tables.len()))?;
    let headings: Vec<_> = scores.headings.iter().map(String::as_str).collect();
    print::table(&headings, scores.rows.iter().chain(&scores.totals).map(row))?;
    print::line("")?;
    let header = ["a", "b", "a - b", "wins, ties, losses", "Wilcoxon p", "final p", "verdict"];
    print::table(&header, ranking.comparisons.iter().map(test))?;
    print::line("")?;
    if let Some(friedman) = ranking.friedman {
        let (statistic, p) = (friedman.statistic, p_value(friedman.p));
        print::line(format_args!(
            "Friedman's test that all rank alike: χ² = {statistic:.2}, p = {p}."
        ))?;
    }
    print::line("The final p has Holm's correction over all these tests. The verdict is at 0.05.")?;
    ranking.caveat().map_or(Ok(()), print::line)
}
