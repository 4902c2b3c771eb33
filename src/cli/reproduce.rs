//! `reproduce`

use std::path::{Path, PathBuf};

use ccf_search::Result;
use ccf_search::experiment::Settings;
use ccf_search::function::Protocol;
use ccf_search::run::{self, Folder, RUNS, Session, Watch, shell_line};
use ccf_search::stats::Spread;
use ccf_search::study::{self, BASELINE, Claim, GP, RANDOM, ResultRow, Study, TUNED};
use serde_json::json;

use super::closing::spread;
use super::compare::p_value;
use super::{Context, interrupt, print, progress};

const EXAMPLES: &str = "\
Examples:
  ccf-search reproduce
  ccf-search reproduce --protocol held-out
  ccf-search reproduce --tables study-tables --budget 500 --out quick";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// held-out also uses the standard rules, and adds random search and plain tuning as controls
    #[arg(long, default_value_t = Protocol::Published)]
    protocol: Protocol,
    /// A folder with iris.csv, wine.csv and glass.csv, each with a `fold` column [default: the
    /// built-in tables]
    #[arg(long, value_name = "DIR")]
    tables: Option<PathBuf>,
    /// How many candidates each search proposes
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT_BUDGET)]
    budget: usize,
    /// Decides the folds and every other random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The folder for the runs; an interrupted study in it is resumed [default: a new one under
    /// ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { protocol, tables, budget, seed, out } = self;
        let study = Study { protocol, tables, budget, seed };
        let arms = study.arms(print::note)?;
        let folder = match out {
            Some(out) => Folder::new(out),
            None => Folder::fresh(Path::new(RUNS), &format!("reproduce-{protocol}"))?,
        };
        let names: Vec<_> = arms.iter().map(|arm| (arm.dataset, arm.approach)).collect();
        interrupt::advise(&format!("To go on: {}", resume_command(&study, &folder)));
        let sessions = arms.into_iter().map(|arm| arm.open(folder.path()));
        let sessions = sessions.collect::<Result<Vec<_>>>()?;
        search(&sessions, &folder, context)?;
        let mut runs = Vec::new();
        for ((dataset, approach), session) in names.into_iter().zip(&sessions) {
            runs.push((dataset, approach, session.finish()?));
        }
        let rows = study::rows(&runs);
        let claims = study::claims(&rows);
        if context.json {
            return print::json(&json!({
                "protocol": protocol, "budget": budget, "seed": seed, "out": folder.name(),
                "rows": rows, "claims": claims,
            }));
        }
        print::line(format_args!("Mean {} ± sd, at a budget of {budget}:", runs[0].2.measure()))?;
        show_table(&rows)?;
        if protocol == Protocol::HeldOut {
            show_paired_tests(&rows)?;
        }
        show_claims(&claims, protocol)?;
        print::line(format_args!("The runs are in {}.", folder.name()))
    }
}

fn resume_command(Study { protocol, tables, budget, seed }: &Study, folder: &Folder) -> String {
    let tables =
        tables.as_ref().map(|path| shell_line(["--tables", &path.to_string_lossy()]) + " ");
    format!(
        "ccf-search reproduce --protocol {protocol} {}--budget {budget} --seed {seed} --out {}",
        tables.unwrap_or_default(),
        folder.argument()
    )
}

/// All runs share one queue, so that no thread waits for a run to end.
fn search(sessions: &[Session], folder: &Folder, context: &Context) -> Result<()> {
    let tasks = sessions.iter().map(|session| Ok((session, session.pending()?)));
    let tasks = tasks.collect::<Result<Vec<_>>>()?;
    let pending: usize = tasks.iter().map(|(_, searches)| searches.len()).sum();
    let all: usize = sessions.iter().map(|session| session.plan().searches).sum();
    print::note(format_args!("{}: {pending} of {all} searches to do", folder.name()));
    let watch = Watch { halt: context.halt.clone(), ..Watch::default() };
    progress::show(&watch, None, || run::work(&tasks, &watch))
}

fn show_table(rows: &[ResultRow]) -> Result<()> {
    let cells = |row: &ResultRow| {
        let p = |rival| row.against.get(rival).map_or("-".into(), |test| p_value(test.student.p));
        let published = row.published_mean.zip(row.published_sd);
        [
            row.dataset.into(),
            row.approach.into(),
            spread(Spread { mean: row.mean, sd: row.sd }),
            published.map_or("-".into(), |(mean, sd)| spread(Spread { mean, sd })),
            p(BASELINE),
            p(GP),
        ]
    };
    let header = ["table", "approach", "ours", "paper", "p to baseline", "p to gp"];
    print::table(&header, rows.iter().map(cells))?;
    print::line("The p-values are ours, by Student's test. The paper's figures are by its own")?;
    print::line("protocol, and its deviations are over presentation orders, not over searches.")?;
    print::line("")
}

fn show_paired_tests(rows: &[ResultRow]) -> Result<()> {
    const RIVALS: [&str; 4] = [BASELINE, GP, RANDOM, TUNED];
    let cells = |row: &ResultRow| {
        let tests = RIVALS.map(|rival| {
            row.against.get(rival).map_or("-".into(), |test| {
                format!("{:+.3} ({})", test.difference, p_value(test.p_adjusted))
            })
        });
        [row.dataset.to_owned(), row.approach.to_owned()].into_iter().chain(tests)
    };
    print::line("The difference from each rival, with the p of the corrected paired test:")?;
    let header = [&["table", "approach"][..], &RIVALS].concat();
    print::table(&header, rows.iter().filter(|row| row.approach != BASELINE).map(cells))?;
    print::line("")
}

fn show_claims(claims: &[Claim], protocol: Protocol) -> Result<()> {
    let test = match protocol {
        Protocol::Published => "Student's test",
        Protocol::HeldOut => "the corrected paired test",
    };
    print::line(format_args!("The paper's claims, each by {test} alone, at 0.05:"))?;
    for Claim { claim, held, found } in claims {
        print::line(format_args!("{:14}{claim}", if *held { "held" } else { "did not hold" }))?;
        print::line(format_args!("{:16}{found}", ""))?;
    }
    print::line("")
}
