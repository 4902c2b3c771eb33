//! Trial scores beside the baselines, with the tests.

use maud::{Markup, html};

use super::{Entry, capitalised, fixed, signed};
use crate::report::chart::{Axis, Chart, Ink};
use crate::report::page::{columns, figure, table};
use crate::run::Comparison;
use crate::stats::{Spread, mean};

/// Of each run; the means are of all trials.
const MOST_DOTS: usize = 200;

pub fn describe(lead: &Entry, entries: &[Entry], pairs: &[Comparison]) -> Markup {
    html! {
        (columns(html! {
            (figure("Each trial’s score", trials(lead, entries), html! {
                "A dot is a trial, and a bar the mean. Stock and tuned are the baselines"
                @if entries.len() > 1 { " of run " (lead.tag) }
                ": the stock function on the same folds."
            }))
            (figure("Mean ± standard deviation", means(entries), html! {
                "Each trial runs on its own rows, so this scores the method. The function shown \
                 above comes from all rows."
            }))
        }))
        (figure("Tests", tests(entries, pairs), html! {
            "Two-sided, at 0.05. The verdict uses the corrected paired test (Nadeau and Bengio) where \
             both sides are held out on the same folds, else Welch’s. Each run meets its better baseline."
            @if entries.len() > 1 { " Holm’s correction runs over the pairs of runs." }
        }))
    }
}

fn trials(lead: &Entry, entries: &[Entry]) -> Chart {
    let run = |entry: &Entry| {
        (entry.tag.clone(), entry.ink, entry.summary.trials.iter().map(|t| t.score).collect())
    };
    let baselines = lead.summary.trials.iter().map(|trial| trial.baselines);
    let mut groups: Vec<(String, Ink, Vec<f64>)> = entries.iter().map(run).collect();
    groups.push(("stock".into(), Ink::GREY, baselines.clone().map(|b| b.stock).collect()));
    groups.push(("tuned".into(), Ink::GREY, baselines.filter_map(|b| b.tuned).collect()));
    groups.retain(|group| !group.2.is_empty());
    let mut chart = Chart::new(
        Axis::named("", groups.iter().map(|group| group.0.clone())),
        Axis::linear(
            &capitalised(&lead.summary.measure()),
            groups.iter().flat_map(|g| g.2.clone()),
        ),
    );
    for (slot, (_, ink, scores)) in (0..).map(f64::from).zip(groups) {
        let (level, count) = (mean(&scores), scores.len().min(MOST_DOTS));
        let place = |trial: usize| slot + 0.5 * ((trial as f64 + 0.5) / count as f64 - 0.5);
        chart.dots("", ink, (0..count).map(|trial| (place(trial), scores[trial])));
        chart.line("", ink, [(slot - 0.36, level), (slot + 0.36, level)]);
    }
    chart
}

fn means(entries: &[Entry]) -> Markup {
    let shown = |spread: Option<Spread>| {
        spread.map_or("–".into(), |Spread { mean, sd }| {
            format!("{} ±\u{a0}{}", fixed(mean), fixed(sd))
        })
    };
    let row = |Entry { summary, name, .. }: &Entry| {
        let (stock, tuned) = summary.baselines.map_or((None, None), |b| (Some(b.stock), b.tuned));
        vec![name.clone(), shown(summary.score), shown(stock), shown(tuned)]
    };
    table(&["Run", "Score", "Stock", "Tuned"], entries.iter().map(row))
}

fn tests(entries: &[Entry], pairs: &[Comparison]) -> Markup {
    let tag = |run: &str| {
        entries.iter().find(|entry| entry.summary.run == run).map_or(run.into(), |e| e.tag.clone())
    };
    let p = |p: f64| if p < 0.001 { "<\u{a0}0.001".into() } else { fixed(p) };
    let row = |test: &Comparison, other: &str| {
        let [low, high] = test.interval.map(signed);
        vec![
            format!("{} against {other}", tag(&test.a)),
            test.verdict.to_string(),
            signed(test.difference),
            format!("{low} to {high}"),
            p(test.p_adjusted),
            test.paired.map_or("–".into(), |paired| p(paired.p)),
            p(test.welch.p),
        ]
    };
    let headings =
        ["Test", "Verdict", "Difference", "95% interval", "Final p", "Paired p", "Welch p"];
    let baselines = entries.iter().filter_map(|entry| entry.summary.against_baseline());
    let rows = pairs.iter().map(|test| row(test, &tag(&test.b)));
    table(&headings, rows.chain(baselines.map(|test| row(&test, &test.b))))
}
