//! The page about one run, or about several on one table.

mod categories;
mod function;
mod map;
mod plane;
mod scores;
mod search;
mod tree;
mod verdict;

use maud::{Markup, html};

use super::chart::Ink;
use super::page::{self, grouped, section};
use crate::experiment::Method;
use crate::random::Seed;
use crate::run::{Comparison, Summary, compare};
use crate::table::Table;
use crate::{Halt, Result, refuse};

/// Runs are named by letters.
const MOST_RUNS: usize = 26;

/// Runs whose scores measure the same thing.
pub struct Report {
    runs: Vec<Summary>,
    /// The tests of one run against another.
    pairs: Vec<Comparison>,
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
    /// Refuses runs that cannot be compared. One without trials is shown, but not tested.
    pub fn new(runs: Vec<Summary>) -> Result<Self> {
        if !(1..=MOST_RUNS).contains(&runs.len()) {
            refuse!("a report takes from 1 to {MOST_RUNS} runs, not {}", runs.len());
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
        Ok(Self { runs, pairs })
    }

    /// The whole page. `table` is the one that the runs were made on.
    pub fn page(&self, table: &Table, halt: &Halt) -> Result<String> {
        let entries = self.entries();
        let lead = entries.iter().rev().max_by(|a, b| a.standing().total_cmp(&b.standing()));
        let lead = lead.expect("there is a run");
        let (winner, seed) = (&lead.summary.final_search.winner, Seed(lead.summary.settings.seed));
        let sample = categories::sample(table, &winner.function, seed)?;
        let categories = categories::describe(table, &sample, &winner.function, seed, halt)?;
        let noun = if lead.is_search() { "The winner" } else { "The function" };
        let heading =
            if entries.len() > 1 { format!("{noun} of run {}", lead.name) } else { noun.into() };
        let body = html! {
            (verdict::describe(lead, &entries, &self.pairs))
            p.note {
                (counted(table.labelled_rows().len(), "labelled row", "labelled rows")) ", "
                (counted(sample.features(), "feature", "features")) ", and "
                (lead.summary.final_search.classes) " classes in the column “" (lead.summary.label) "”."
            }
            (section(&heading, function::describe(winner, sample.features())))
            @if let Some(charts) = search::describe(&entries) {
                (section("The search", html! {
                    (charts)
                    @if let Some(front) = function::front(lead.summary) { (front) }
                }))
            }
            @if lead.summary.score.is_some() {
                (section("Scores", scores::describe(lead, &entries, &self.pairs)))
            }
            (section("Categories", categories))
            @if entries.len() > 1 {
                (section("The other runs’ functions", html! {
                    @for entry in entries.iter().filter(|entry| entry.tag != lead.tag) {
                        h3 { (entry.name) }
                        (function::formula(&entry.summary.final_search.winner))
                    }
                }))
            }
            (section("Do it again", commands(&entries)))
        };
        Ok(page::page(&format!("Choice functions for {}", lead.summary.dataset), body))
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        let entry = |(number, letter): (usize, char)| {
            let summary @ Summary { method, .. } = &self.runs[number];
            let (tag, name) = match self.runs.len() {
                1 => (method.clone(), method.clone()),
                _ => (letter.into(), format!("{letter} ({method})")),
            };
            Entry { summary, tag, name, ink: Ink::series(number) }
        };
        (0..self.runs.len()).zip('A'..).map(entry).collect()
    }
}

impl Entry<'_> {
    fn is_search(&self) -> bool {
        !matches!(self.summary.settings.method, Method::Score { .. })
    }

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

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// A score, as the terminal shows it.
fn fixed(score: f64) -> String {
    format!("{score:.3}").replace('-', "−")
}

fn signed(difference: f64) -> String {
    format!("{difference:+.3}").replace('-', "−")
}

fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
