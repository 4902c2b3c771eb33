//! The page about runs: on one table, on suites, or on several tables.

mod categories;
mod function;
mod map;
mod ranking;
mod scores;
mod search;
mod tree;
mod verdict;

use maud::{Markup, html};

use super::chart::Ink;
use super::figures::{Figures, Page};
use super::page::{self, counted, fixed, grouped, section};
use crate::run::{Comparison, Ranking, Summary, compare};
use crate::table::{Scaler, Table};
use crate::{Halt, Result, refuse};

/// Of the runs that are shown in full, which are named by letters.
const MOST_RUNS: usize = 26;

/// Runs whose scores measure the same thing.
pub struct Report {
    runs: Vec<Summary>,
    tests: Tests,
}

enum Tests {
    /// Of one run against another, on one table or with no trials.
    OverFolds(Vec<Comparison>),
    OverTables(Ranking),
}

/// A run as the page refers to it.
#[derive(Clone)]
struct Entry<'a> {
    summary: &'a Summary,
    /// Short enough for an axis.
    tag: String,
    name: String,
    ink: Ink,
}

impl Report {
    /// Refuses runs that cannot be compared. On one table, a run without trials is shown, but not
    /// tested.
    pub fn new(runs: Vec<Summary>) -> Result<Self> {
        let has_trials = runs.iter().any(|run| !run.trials.is_empty());
        if has_trials && Ranking::suits(&runs) {
            return Ok(Self { tests: Tests::OverTables(Ranking::new(&runs)?), runs });
        }
        if !(1..=MOST_RUNS).contains(&runs.len()) {
            refuse!("a report on one table takes from 1 to {MOST_RUNS} runs, not {}", runs.len());
        }
        for (position, run) in runs.iter().enumerate() {
            if let Some(reason) = runs[0].mismatch(run) {
                refuse!("{} and {} cannot share a report: {reason}", runs[0].run, run.run);
            }
            if runs[..position].iter().any(|earlier| earlier.run == run.run) {
                refuse!("{} is named twice; name each run once", run.run);
            }
        }
        let tested: Vec<_> = runs.iter().filter(|run| run.is_testable()).cloned().collect();
        let mut pairs = compare(&tested)?;
        pairs.truncate(pairs.len() - tested.len());
        Ok(Self { runs, tests: Tests::OverFolds(pairs) })
    }

    /// The whole page. `table` gives the table that the runs were made on, and is called only if
    /// there is just one.
    pub fn page(&self, table: impl FnOnce() -> Result<Table>, halt: &Halt) -> Result<Page> {
        let figures = Figures::default();
        let (subject, body) = match &self.tests {
            Tests::OverTables(ranking) => {
                (format!("{} tables", ranking.tables.len()), self.over_tables(ranking, &figures))
            }
            Tests::OverFolds(pairs) => {
                let table = (!self.runs[0].is_on_suite()).then(table).transpose()?;
                let body = self.over_folds(pairs, table.as_ref(), &figures, halt)?;
                (self.runs[0].dataset.clone(), body)
            }
        };
        Ok(figures.page(&format!("Choice functions for {subject}"), body))
    }

    fn over_folds(
        &self,
        pairs: &[Comparison],
        table: Option<&Table>,
        figures: &Figures,
        halt: &Halt,
    ) -> Result<Markup> {
        let entries = entries(&Vec::from_iter(&self.runs));
        let lead = leading(&entries).expect("there is a run");
        let (summary, winner) = (lead.summary, &lead.summary.final_search.winner);
        let width = |table: &Table| match &winner.function.space {
            Some(space) => Ok(space.scaler.width()),
            None => Scaler::fit(&winner.function.columns.of(table.select(&table.labelled_rows()))?)
                .map(|s| s.width()),
        };
        let features = table.map(width).transpose()?;
        Ok(html! {
            (verdict::describe(lead, &entries, pairs))
            @if let Some(features) = features {
                p.note {
                    (counted(summary.labelled_rows, "labelled row", "labelled rows")) ", "
                    (counted(features, "feature", "features")) " in the function, and "
                    (summary.final_search.classes) " classes in the column “" (summary.label) "”."
                }
            }
            (winner_and_search(lead, &entries, features, figures))
            @if summary.score.is_some() {
                (section("Scores", scores::describe(lead, &entries, pairs, figures)))
            }
            @if let Some((table, features)) = table.zip(features) {
                (section("Categories", categories::describe(table, features, winner, figures, halt)?))
            }
            (other_functions(lead, &entries))
            (section("Do it again", commands(&entries)))
        })
    }

    /// Runs on suites are shown in full, as far as there are letters, and the others as a list.
    fn over_tables(&self, ranking: &Ranking, figures: &Figures) -> Markup {
        let on_suites: Vec<_> = self.runs.iter().filter(|run| run.is_on_suite()).collect();
        let entries = entries(&on_suites);
        let is_listed = |run: &&Summary| entries.iter().all(|entry| entry.summary.run != run.run);
        let row = |run: &Summary| {
            let function = &run.final_search.winner.simplified;
            let details = html! { code { (function) } br; code.note { (run.command) } };
            vec![html! { (run.run) }, html! { (run.dataset) }, details]
        };
        let listed: Vec<_> = self.runs.iter().filter(is_listed).map(row).collect();
        let leaders = &ranking::leader(ranking).runs;
        let lead = entries.iter().find(|entry| leaders.contains(&entry.summary.run));
        html! {
            (ranking::verdict(ranking))
            (section("Scores", ranking::describe(ranking, figures)))
            @if let Some(lead) = lead.or(leading(&entries)) {
                (winner_and_search(lead, &entries, None, figures))
                (other_functions(lead, &entries))
                (section("Do it again", commands(&entries)))
            }
            @if !listed.is_empty() {
                (section("Each run’s function", html! {
                    div.front { (page::table(&["Run", "Table", "Function and command"], listed)) }
                }))
            }
        }
    }
}

fn entries<'a>(runs: &[&'a Summary]) -> Vec<Entry<'a>> {
    let entry = |(number, letter): (usize, char)| {
        let summary @ Summary { method, .. } = runs[number];
        let (tag, name) = match runs.len() {
            1 => (method.clone(), method.clone()),
            _ => (letter.into(), format!("{letter} ({method})")),
        };
        Entry { summary, tag, name, ink: Ink::series(number) }
    };
    (0..runs.len().min(MOST_RUNS)).zip('A'..).map(entry).collect()
}

fn leading<'a>(entries: &'a [Entry<'a>]) -> Option<&'a Entry<'a>> {
    entries.iter().rev().max_by(|a, b| a.standing().total_cmp(&b.standing()))
}

/// `features` counts the scaled features of the runs' table, if they have just one.
fn winner_and_search(
    lead: &Entry,
    entries: &[Entry],
    features: Option<usize>,
    figures: &Figures,
) -> Markup {
    let noun = if lead.summary.is_search() { "The winner" } else { "The function" };
    let heading =
        if entries.len() > 1 { format!("{noun} of run {}", lead.name) } else { noun.into() };
    html! {
        (section(&heading, function::describe(&lead.summary.final_search.winner, features, figures)))
        @if let Some(charts) = search::describe(entries, figures) {
            (section("The search", html! {
                (charts)
                @if let Some(front) = function::front(lead.summary) { (front) }
            }))
        }
    }
}

fn other_functions(lead: &Entry, entries: &[Entry]) -> Markup {
    html! {
        @if entries.len() > 1 {
            (section("The other runs’ functions", html! {
                @for entry in entries.iter().filter(|entry| entry.tag != lead.tag) {
                    h3 { (entry.name) }
                    (function::formula(&entry.summary.final_search.winner))
                }
            }))
        }
    }
}

impl Entry<'_> {
    /// Any score outranks a fitness alone, as both lie from -1 to 1.
    fn standing(&self) -> f64 {
        self.summary.score.map_or(self.summary.final_search.winner.train - 3.0, |score| score.mean)
    }
}

fn commands(entries: &[Entry]) -> Markup {
    html! {
        @for Entry { summary, name, .. } in entries {
            @let (made, budget) = summary.evaluations();
            p {
                @if entries.len() > 1 { "Run " (name) } @else { "The run" }
                " is kept in " code { (summary.run) } ". This command repeats it:"
            }
            pre { (summary.command) }
            @if made < budget {
                p.note {
                    "Its searches ended after " (grouped(made)) " of " (grouped(budget))
                    " evaluations. Where a time limit ends a search, a repeat can differ."
                }
            }
        }
    }
}

fn p_value(p: f64) -> String {
    if p < 0.001 { "<\u{a0}0.001".into() } else { fixed(p) }
}
