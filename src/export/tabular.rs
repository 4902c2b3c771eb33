//! The scores of runs as a table for a paper, in a `tabular` that needs no package.

use super::latex::text;
use crate::run::{Comparison, Ranking, Side, Summary, Verdict, baseline_names, method_names};
use crate::stats::Spread;

/// A row for each run on one table, and for each baseline that they share. `tests` are the runs'.
pub fn latex_of_runs(runs: &[Summary], tests: &[Comparison]) -> String {
    let mean = |run: &Summary| run.score.map_or(f64::MIN, |score| score.mean);
    let lead =
        runs.iter().rev().max_by(|a, b| mean(a).total_cmp(&mean(b))).expect("there is a run");
    let is_behind = |run: &Summary| {
        let is_of_both = |test: &&Comparison| {
            [[&run.run, &lead.run], [&lead.run, &run.run]].contains(&[&test.a, &test.b])
        };
        tests.iter().find(is_of_both).is_some_and(|test| test.verdict != Verdict::Unclear)
    };
    let mut rows = Vec::from_iter(
        runs.iter().zip(method_names(runs)).map(|(run, name)| (name, run.score, is_behind(run))),
    );
    for name in baseline_names([lead]).into_iter().filter(|name| SHARED.contains(name)) {
        let test = lead.side(name).map(|baseline| Side::run(lead).against(&baseline));
        rows.push((
            name.into(),
            lead.baseline(name),
            test.is_some_and(|t| t.verdict == Verdict::Better),
        ));
    }
    let best = rows.iter().filter_map(|row| Some(row.1?.mean)).fold(f64::MIN, f64::max);
    let mut lines = Vec::from_iter(rows.into_iter().map(|(name, score, is_behind)| {
        vec![
            title(&name),
            score.map_or("--".into(), |score| cell(score, score.mean == best, is_behind)),
        ]
    }));
    let baselines = lines.split_off(runs.len());
    let heading = vec!["Method".into(), text(&format!("{}: {}", lead.dataset, lead.measure()))];
    let note = format!("Mean $\\pm$ sd over {} trials.", lead.trials.len());
    tabular(&[vec![heading], lines, baselines], &note)
}

/// The baselines that do not depend on a run's winner.
const SHARED: [&str; 3] = ["stock", "tuned", "commonest_class"];

/// A row for each table, and a column for each method.
pub fn latex_of_ranking(Ranking { tables, methods, comparisons, measure, .. }: &Ranking) -> String {
    let searched = methods.iter().filter(|method| !method.runs.is_empty());
    let lead = searched.rev().max_by(|a, b| a.mean.total_cmp(&b.mean)).expect("there is a run");
    let is_behind = |name: &String| {
        let says =
            |a, b, verdict| comparisons.iter().any(|t| (&t.a, &t.b, t.verdict) == (a, b, verdict));
        says(&lead.name, name, Verdict::Better) || says(name, &lead.name, Verdict::Worse)
    };
    let row = |name: &str, scores: Vec<Spread>, is_tested: bool| {
        let best = scores.iter().map(|score| score.mean).fold(f64::MIN, f64::max);
        let cells = scores.iter().zip(methods).map(|(&score, method)| {
            cell(score, score.mean == best, is_tested && is_behind(&method.name))
        });
        Vec::from_iter([text(name)].into_iter().chain(cells))
    };
    let of_table = |(at, table): (usize, &String)| {
        row(
            table,
            methods.iter().map(|m| Spread { mean: m.scores[at], sd: m.deviations[at] }).collect(),
            false,
        )
    };
    let heading =
        ["Table".into()].into_iter().chain(methods.iter().map(|method| title(&method.name)));
    let means =
        row("Mean", methods.iter().map(|method| Spread::of(&method.scores)).collect(), true);
    let ranks = ["Mean rank".into()]
        .into_iter()
        .chain(methods.iter().map(|m| format!("${:.2}$", m.mean_rank)));
    let rows = [
        vec![heading.collect()],
        tables.iter().enumerate().map(of_table).collect(),
        vec![means, ranks.collect()],
    ];
    tabular(&rows, &format!("Mean {} $\\pm$ sd.", text(measure)))
}

/// A method's name as a paper has it, and after it whatever tells its run from others.
fn title(name: &str) -> String {
    let (method, rest) = name.split_at(name.find(' ').unwrap_or(name.len()));
    let method = match method {
        "nmcs" => "NMCS",
        "gp" => "GP",
        "random" => "Random search",
        "discover" => "Discover",
        "score" => "Given function",
        "stock" => "Stock function",
        "tuned" => "Stock function, tuned",
        "commonest_class" => "Commonest class",
        "nearest_centroid" => "Nearest centroid",
        "starting_forms" => "Starting forms",
        other => other,
    };
    text(&format!("{method}{rest}"))
}

/// A single trial has no deviation.
fn cell(Spread { mean, sd }: Spread, is_best: bool, is_behind: bool) -> String {
    let mean = if is_best { format!("\\mathbf{{{mean:.3}}}") } else { format!("{mean:.3}") };
    let sd = if sd > 0.0 { format!(" \\pm {sd:.3}") } else { String::new() };
    format!("${mean}{sd}{}$", if is_behind { "^\\dagger" } else { "" })
}

/// Groups of rows between rules, and two lines of notes.
fn tabular(groups: &[Vec<Vec<String>>], note: &str) -> String {
    let width = groups[0][0].len();
    let mut out = format!("\\begin{{tabular}}{{{}}}\n\\hline\n", "l".repeat(width));
    for rows in groups.iter().filter(|rows| !rows.is_empty()) {
        out.extend(rows.iter().map(|cells| cells.join(" & ") + " \\\\\n"));
        out += "\\hline\n";
    }
    for note in [
        &format!("{note} The best is in bold."),
        "$\\dagger$ Clearly below the best method ($p < 0.05$).",
    ] {
        out += &format!("\\multicolumn{{{width}}}{{l}}{{\\footnotesize {note}}} \\\\\n");
    }
    out + "\\end{tabular}\n"
}
