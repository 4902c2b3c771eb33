//! Trial scores beside the baselines, with the tests.

use maud::{Markup, html};

use super::{Entry, p_value};
use crate::report::chart::{Axis, Chart, Ink};
use crate::report::figures::Figures;
use crate::report::page::{capitalised, columns, figure, fixed, signed, table};
use crate::run::{Comparison, baseline_names};
use crate::stats::{Spread, mean};

/// Of each run; the means are of all trials.
const MOST_DOTS: usize = 200;

pub fn describe(
    lead: &Entry,
    entries: &[Entry],
    pairs: &[Comparison],
    figures: &Figures,
) -> Markup {
    html! {
        (columns(html! {
            (figures.chart("Each trial’s score", &trials(lead, entries), html! {
                "A dot is a trial, and a bar the mean. The grey ones are the baselines"
                @if entries.len() > 1 { " of run " (lead.tag) }
                ", on the same folds."
            }))
            (figure("Mean ± standard deviation", means(entries), html! {
                "Each trial runs on its own rows, so this scores the method. The function shown \
                 above comes from all rows."
            }))
        }))
        (figure("Tests", tests(entries, pairs), html! {
            "Two-sided, at 0.05. The verdict uses the corrected paired test (Nadeau and Bengio) where \
             both sides are held out on the same folds, else Welch’s. Each run meets its hardest baseline."
            @if entries.len() > 1 { " Holm’s correction runs over the pairs of runs." }
            @if let Some(note) = pairs.iter().find_map(|test| test.note) { br; "* " (note) }
        }))
    }
}

fn trials(lead: &Entry, entries: &[Entry]) -> Chart {
    let run = |entry: &Entry| {
        (entry.tag.clone(), entry.ink, entry.summary.trials.iter().map(|t| t.score).collect())
    };
    let baselines = lead.summary.trials.iter().flat_map(|trial| trial.baselines.named());
    let mut groups: Vec<(String, Ink, Vec<f64>)> = entries.iter().map(run).collect();
    for name in baseline_names([lead.summary]) {
        let scores = baselines.clone().filter(|baseline| baseline.0 == name).map(|b| b.1);
        groups.push((short_name(name).into(), Ink::GREY, scores.collect()));
    }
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
    let baselines = baseline_names(entries.iter().map(|entry| entry.summary));
    let row = |Entry { summary, name, .. }: &Entry| {
        let baselines = baselines.iter().map(|name| shown(summary.baseline(name)));
        [name.clone(), shown(summary.score)].into_iter().chain(baselines).collect()
    };
    let names: Vec<_> = baselines.iter().map(|name| capitalised(short_name(name))).collect();
    let headings = ["Run", "Score"].into_iter().chain(names.iter().map(String::as_str));
    table(&Vec::from_iter(headings), entries.iter().map(row))
}

fn short_name(baseline: &str) -> &str {
    match baseline {
        "commonest_class" => "commonest",
        "nearest_centroid" => "centroid",
        name => name,
    }
}

fn tests(entries: &[Entry], pairs: &[Comparison]) -> Markup {
    let tag = |run: &str| {
        entries.iter().find(|entry| entry.summary.run == run).map_or(run.into(), |e| e.tag.clone())
    };
    let row = |test: &Comparison, other: &str| {
        let [low, high] = test.interval.map(signed);
        vec![
            format!("{} against {other}", tag(&test.a)),
            format!("{}{}", test.verdict, if test.note.is_some() { "*" } else { "" }),
            signed(test.difference),
            format!("{low} to {high}"),
            p_value(test.p_adjusted),
            test.paired.map_or("–".into(), |paired| p_value(paired.p)),
            p_value(test.welch.p),
        ]
    };
    let headings =
        ["Test", "Verdict", "Difference", "95% interval", "Final p", "Paired p", "Welch p"];
    let baselines = entries.iter().filter_map(|entry| entry.summary.against_baseline());
    let rows = pairs.iter().map(|test| row(test, &tag(&test.b)));
    table(&headings, rows.chain(baselines.map(|test| row(&test, &test.b.replace('_', " ")))))
}
