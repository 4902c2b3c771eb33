//! How the searches went: fitness against evaluations, and against size.

use maud::{Markup, html};

use super::Entry;
use crate::report::chart::{Axis, Chart};
use crate::report::figures::Figures;
use crate::report::page::{capitalised, columns};
use crate::run::Summary;
use crate::stats::mean;

const STEPS: usize = 80;
/// Single searches are drawn behind the means only while they can be told apart.
const MOST_THIN_LINES: usize = 35;
const MOST_DOTS: usize = 100;

type Line = Vec<(f64, f64)>;

/// `None` where every run scored a given function.
pub fn describe(entries: &[Entry], figures: &Figures) -> Option<Markup> {
    let searches: Vec<_> = entries.iter().filter(|entry| entry.summary.is_search()).collect();
    let first = searches.first()?.summary;
    let has_trials = searches.iter().any(|entry| !entry.summary.trials.is_empty());
    Some(columns(html! {
        (figures.chart("Best score against evaluations", &progress(&searches), html! {
            "The best fitness so far, which is measured on training rows."
            @if has_trials { " A thick line is the mean of a run’s searches." }
        }))
        (figures.chart("Score against size", &by_size(&searches), html! {
            "A line is the final search’s best fitness up to each size, as found."
            @if has_trials { " A dot is one trial’s function, at its " (first.measure()) "." }
        }))
    }))
}

fn progress(entries: &[&Entry]) -> Chart {
    let curves: Vec<_> = entries.iter().map(|entry| curves(entry.summary)).collect();
    let has_room = curves.iter().map(|(_, each)| each.len()).sum::<usize>() <= MOST_THIN_LINES;
    let points = || curves.iter().flat_map(|(_, each)| each).flatten();
    // The first candidates can score -1, which would flatten the rest.
    let floor = curves.iter().map(|(mean, _)| mean[STEPS].1).fold(0.0, f64::min);
    let mut chart = Chart::new(
        Axis::log("Evaluations", points().map(|point| point.0)),
        Axis::linear("Fitness", points().map(|point| point.1.max(floor))),
    );
    let shown =
        |line: &Line| line.iter().copied().filter(|point| point.1 >= floor).collect::<Line>();
    for (entry, (_, each)) in entries.iter().zip(&curves).filter(|_| has_room) {
        each.iter().for_each(|line| chart.line("", entry.ink.thin(), shown(line)));
    }
    for (entry, (mean, _)) in entries.iter().zip(&curves) {
        chart.line(&entry.name, entry.ink, shown(mean));
    }
    chart
}

/// The mean curve of a run's searches, and each one's own.
fn curves(summary: &Summary) -> (Line, Vec<Line>) {
    let trials = summary.trials.iter().map(|trial| (trial.evaluations, &trial.improvements));
    let searches =
        trials.chain([(summary.final_search.evaluations, &summary.final_search.improvements)]);
    let end = searches.clone().map(|search| search.0).fold(1, usize::max) as f64;
    let at = |step: usize| libm::pow(end, step as f64 / STEPS as f64).round();
    let curve = |(_, rises): (_, &Vec<(usize, f64)>)| -> Line {
        let best = |x| rises.iter().take_while(|rise| rise.0 as f64 <= x).last();
        (0..=STEPS).map(at).map(|x| (x, best(x).map_or(-1.0, |rise| rise.1))).collect()
    };
    let each: Vec<_> = searches.map(curve).collect();
    let mean_at = |step: usize| mean(&each.iter().map(|line| line[step].1).collect::<Vec<_>>());
    ((0..=STEPS).map(|step| (at(step), mean_at(step))).collect(), each)
}

fn by_size(entries: &[&Entry]) -> Chart {
    let series = |entry: &&Entry| -> [Line; 2] {
        let Summary { final_search, trials, .. } = entry.summary;
        let front =
            final_search.front.iter().map(|f| (f.function.expression.size() as f64, f.train));
        let trials = trials.iter().take(MOST_DOTS).map(|trial| (trial.nodes as f64, trial.score));
        [front.collect(), trials.collect()]
    };
    let series: Vec<_> = entries.iter().map(series).collect();
    let points = || series.iter().flatten().flatten();
    let largest = points().map(|point| point.0).fold(1.0, f64::max) + 1.0;
    let mut chart = Chart::new(
        Axis::counting("Nodes", [0.0, largest]),
        Axis::linear(
            &capitalised(entries[0].summary.settings.scoring().title()),
            points().map(|point| point.1),
        ),
    );
    for (entry, [front, trials]) in entries.iter().zip(series) {
        let ends = front.iter().skip(1).map(|point| point.0).chain([largest]);
        let stairs = front.iter().zip(ends).flat_map(|(&(size, y), end)| [(size, y), (end, y)]);
        let names = if trials.is_empty() { [&entry.name, ""] } else { ["", &entry.name] };
        chart.line(names[0], entry.ink, stairs);
        chart.dots(names[1], entry.ink, trials);
    }
    chart
}
