//! What the runs show, in plain words.

use maud::{Markup, html};

use super::Entry;
use crate::evaluate::Scoring;
use crate::function::Protocol;
use crate::report::page::{self, counted, fixed};
use crate::run::{Comparison, Verdict};

pub fn describe(lead: &Entry, entries: &[Entry], pairs: &[Comparison]) -> Markup {
    let summary = lead.summary;
    let final_search = &summary.final_search;
    let scale = match summary.settings.scoring() {
        Scoring::Ari => {
            "ARI, the adjusted Rand index, is 1 where categories match the classes, and 0 by chance."
        }
        Scoring::Ami => {
            "AMI, the adjusted mutual information, is 1 where categories match the classes, and 0 by chance."
        }
        Scoring::Accuracy => "Accuracy is the share of rows that get the right class.",
        Scoring::BalancedAccuracy => {
            "Balanced accuracy is the mean over the classes of the share of rows that get theirs."
        }
        Scoring::Custom(..) => "Scores are by a function that the run was given. Higher is better.",
    };
    let conclusion = summary.conclusion();
    let (words, figures) = conclusion.split_at(conclusion.find(" (").unwrap_or(conclusion.len()));
    page::verdict(html! {
        p { strong { (words) } (figures.replace('-', "−")) }
        p {
            @if let Some((score, baselines)) = summary.score.zip(summary.baselines) {
                @if entries.len() > 1 { "That is run " (lead.name) ", which has the highest mean. " }
                "Over " (counted(summary.trials.len(), "trial", "trials")) ", its " (summary.measure())
                " is " strong { (fixed(score.mean)) } ". The stock function has "
                (fixed(baselines.stock.mean))
                @if let Some(tuned) = baselines.tuned {
                    ", and " (fixed(tuned.mean)) " with ρ, α and β all tuned"
                }
                ". "
            } @else {
                @if entries.len() > 1 { "Run " (lead.name) " has the highest fitness. " }
                "Its " (summary.settings.scoring().title()) " on the rows that it trained on is "
                (fixed(final_search.winner.train)) "; expect less on new ones. For a score, leave out "
                code { "--folds 0" } ". "
            }
            @if !summary.is_on_suite() {
                "On the whole table the function below makes about "
                (counted(final_search.categories.round() as usize, "category", "categories"))
                " for " (final_search.classes) " classes."
            }
        }
        @for remark in summary.remarks() {
            // Commands stand between backticks.
            p { @for (place, part) in remark.split('`').enumerate() {
                @if place % 2 == 1 { code { (part) } } @else { (part) }
            } }
        }
        @if let Some(remark) = summary.columns_remark() { p { (remark) } }
        @let rivals = rivals(lead, entries, pairs);
        @if !rivals.is_empty() { p { (rivals) } }
        @if summary.protocol == Protocol::Published && summary.score.is_some() {
            p {
                "The published protocol scores small folds, most of which the search had seen. It \
                 replicates the study, and does not say how the function will do on new rows."
            }
        }
        p.note { (scale) }
    })
}

/// How the leading run fares against the others that could be tested.
fn rivals(lead: &Entry, entries: &[Entry], pairs: &[Comparison]) -> String {
    let is_clear = |rival: &Entry| {
        let (ours, theirs) = (&lead.summary.run, &rival.summary.run);
        let pair =
            |test: &&Comparison| [(ours, theirs), (theirs, ours)].contains(&(&test.a, &test.b));
        pairs.iter().find(pair).map(|test| test.verdict != Verdict::Unclear)
    };
    let sentence = |(clear, opening)| {
        let names = entries.iter().filter(|rival| is_clear(rival) == Some(clear));
        let names: Vec<_> = names.map(|rival| rival.name.as_str()).collect();
        Some(match names.split_last()? {
            (only, []) => format!("Run {} {opening} {only}.", lead.tag),
            (last, others) => {
                format!("Run {} {opening} {} and {last}.", lead.tag, others.join(", "))
            }
        })
    };
    let kinds = [(true, "scores better than"), (false, "shows no clear difference from")];
    kinds.into_iter().filter_map(sentence).collect::<Vec<_>>().join(" ")
}
