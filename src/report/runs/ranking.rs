//! Methods against each other over several tables.

use maud::{Markup, html};

use super::p_value;
use crate::export::ScoreTable;
use crate::report::chart::{Axis, Chart, Ink};
use crate::report::figures::Figures;
use crate::report::page::{self, capitalised, columns, figure, fixed, shortened, signed, table};
use crate::run::{RankTest, Ranked, Ranking, Verdict};
use crate::sorting;

/// The method with the best mean rank, leaving baselines aside.
pub fn leader(ranking: &Ranking) -> &Ranked {
    let methods = ranking.methods.iter().filter(|method| !method.runs.is_empty());
    methods.min_by(|a, b| a.mean_rank.total_cmp(&b.mean_rank)).expect("there is a run")
}

pub fn verdict(ranking: &Ranking) -> Markup {
    let lead = leader(ranking);
    let sentence = |wanted: Verdict, opening: &str| {
        let rivals = ranking.comparisons.iter().filter_map(|RankTest { a, b, verdict, .. }| {
            let is_clear = *verdict != Verdict::Unclear;
            let is_mirrored =
                if wanted == Verdict::Unclear { !is_clear } else { is_clear && *verdict != wanted };
            (*a == lead.name && *verdict == wanted)
                .then_some(b)
                .or((*b == lead.name && is_mirrored).then_some(a))
        });
        let rivals: Vec<&str> = rivals.map(String::as_str).collect();
        html! { @if !rivals.is_empty() { "It " (opening) " " (rivals.join(", ")) ". " } }
    };
    let is_first = ranking.methods.iter().all(|method| method.mean_rank >= lead.mean_rank);
    let is_tied = ranking.methods.iter().filter(|m| m.mean_rank == lead.mean_rank).count() > 1;
    page::verdict(html! {
        p { strong {
            "Over " (ranking.tables.len()) " tables, " (lead.name)
            @if is_tied && is_first { " shares" } @else { " has" } " the best mean rank"
            @if !is_first { " of the methods, behind a baseline" } "."
        } }
        p {
            "Its mean " (ranking.measure) " is " strong { (fixed(lead.mean)) } ". "
            (sentence(Verdict::Better, "scores better than"))
            (sentence(Verdict::Worse, "scores worse than"))
            (sentence(Verdict::Unclear, "shows no clear difference from"))
        }
        @if let Some(caveat) = ranking.caveat() { p { (caveat) } }
        @if !ranking.left_out.is_empty() {
            p.note { "Left out, as some method has no score there: " (ranking.left_out.join(", ")) "." }
        }
    })
}

pub fn describe(ranking: &Ranking, figures: &Figures) -> Markup {
    let lead = leader(ranking);
    html! {
        (figure("By table and method", scores(ranking), "Each table’s best is bold, and has rank 1."))
        (columns(html! {
            (figures.chart("Against the leading method", &against(ranking, lead), html! {
                "A dot is a table. Below the line, " (lead.name) " scores higher."
            }))
            (figures.chart("Scores in falling order", &profiles(ranking),
                "Each method’s tables, from its best to its worst."))
        }))
        (figure("Tests", tests(ranking), html! {
            "Wilcoxon’s signed-rank test over the tables, two-sided, at 0.05. The final p has Holm’s \
             correction over all these tests."
            @if let Some(friedman) = ranking.friedman {
                " Friedman’s test that all rank alike gives χ²\u{a0}=\u{a0}"
                (format!("{:.2}", friedman.statistic)) ", with a p of " (p_value(friedman.p)) "."
            }
        }))
    }
}

fn scores(ranking: &Ranking) -> Markup {
    let ScoreTable { headings, rows, totals } = ScoreTable::of_ranking(ranking);
    let row = |(name, figures): &(String, Vec<Option<f64>>), marks_best: bool| {
        let best = figures.iter().flatten().copied().reduce(f64::max).filter(|_| marks_best);
        let cell = |&figure: &f64| {
            html! { @if Some(figure) == best { b { (fixed(figure)) } } @else { (fixed(figure)) } }
        };
        let name = html! { @if marks_best { (name) } @else { i { (name) } } };
        [name].into_iter().chain(figures.iter().flatten().map(cell)).collect()
    };
    let rows = rows.iter().map(|r| row(r, true)).chain(totals.iter().map(|r| row(r, false)));
    table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), rows)
}

fn score_axis(title: &str, ranking: &Ranking) -> Axis {
    Axis::linear(title, ranking.methods.iter().flat_map(|method| method.scores.clone()))
}

fn against(ranking: &Ranking, lead: &Ranked) -> Chart {
    let x = score_axis(&shortened(&lead.name), ranking);
    let diagonal = x.ends().map(|end| (end, end));
    let mut chart = Chart::new(x, score_axis("The other method", ranking));
    chart.line("", Ink::GREY.dashed(), diagonal);
    for (series, method) in ranking.methods.iter().enumerate().filter(|m| m.1.name != lead.name) {
        let dots = lead.scores.iter().copied().zip(method.scores.iter().copied());
        chart.dots(&shortened(&method.name), Ink::series(series), dots);
    }
    chart
}

fn profiles(ranking: &Ranking) -> Chart {
    let x = Axis::counting("Tables", [1.0, ranking.tables.len() as f64]);
    let mut chart = Chart::new(x, score_axis(&capitalised(&ranking.measure), ranking));
    for (series, Ranked { name, runs, scores, .. }) in ranking.methods.iter().enumerate() {
        let (mut scores, ink) = (scores.clone(), Ink::series(series));
        sorting::sort_best_first(&mut scores, |&score| score);
        let ink = if runs.is_empty() { ink.dashed() } else { ink };
        chart.line(&shortened(name), ink, (1..).map(f64::from).zip(scores));
    }
    chart
}

fn tests(ranking: &Ranking) -> Markup {
    let row = |test: &RankTest| {
        vec![
            format!("{} against {}", test.a, test.b),
            test.verdict.to_string(),
            signed(test.difference),
            format!("{}, {}, {}", test.wins, test.ties, test.losses),
            p_value(test.p_adjusted),
            p_value(test.wilcoxon.p),
        ]
    };
    let headings = ["Test", "Verdict", "Difference", "Wins, ties, losses", "Final p", "Wilcoxon p"];
    table(&headings, ranking.comparisons.iter().map(row))
}
