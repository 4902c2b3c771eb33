//! The novel rows: which columns raised them, and when.

use maud::{Markup, html};

use super::percent;
use crate::model::{Model, Predicted};
use crate::report::chart::{Axis, Chart, Ink};
use crate::report::figures::Figures;
use crate::report::page::{self, figure, grouped, shortened};
use crate::stats::sizes;

const MOST_COLUMNS: usize = 15;
/// A longer table is plotted in this many stretches.
const MOST_POINTS: usize = 400;

pub fn describe(model: &Model, predicted: &Predicted, figures: &Figures) -> Markup {
    let columns = Vec::from_iter(predicted.because.iter().flatten().copied());
    let mut counts = Vec::from_iter((0..).zip(sizes(&columns)).filter(|own| own.1 > 0));
    crate::sorting::sort_by_key(&mut counts, |own| std::cmp::Reverse(own.1));
    let row = |&(column, rows): &(u32, u32)| {
        let share = percent(f64::from(rows) / columns.len() as f64);
        let cells = [shortened(model.alarm_column(column)), grouped(rows as usize), share];
        cells.iter().map(|cell| html! { (cell) }).collect()
    };
    let table =
        page::table(&["Column", "Alarms", "Share"], counts.iter().take(MOST_COLUMNS).map(row));
    html! {
        p {
            (percent(columns.len() as f64 / predicted.novel.len() as f64)) " of the rows are novel. "
            "Of ordinary rows, about " (percent(model.false_alarms)) " would be."
        }
        @if !counts.is_empty() {
            (figure("Alarms by column", table, html! {
                "Each novel row counts for the column that contributes most."
                @if counts.len() > MOST_COLUMNS { " These are the " (MOST_COLUMNS) " commonest." }
            }))
        }
        @if model.is_serial() {
            (figures.chart(
                "Novelty over the rows",
                &chart(&predicted.novelty, 1.0 - model.false_alarms),
                "Ordinary rows average 0.5, and a row above the mark is novel.",
            ))
        }
    }
}

fn chart(novelty: &[f64], limit: f64) -> Chart {
    let x = Axis::counting("Row", [1.0, novelty.len() as f64]);
    let mut chart = Chart::new(x, Axis::between("Novelty", 0.0, 1.0));
    let length = novelty.len().div_ceil(MOST_POINTS);
    let stretches = || (1..).step_by(length).map(f64::from).zip(novelty.chunks(length));
    if length > 1 {
        let highest = stretches().map(|(row, own)| (row, own.iter().copied().fold(0.0, f64::max)));
        chart.line(&format!("Highest of {length} rows"), Ink::series(1).thin(), highest);
    }
    let name = if length > 1 { "Their mean" } else { "" };
    chart.line(name, Ink::series(0), stretches().map(|(row, own)| (row, crate::stats::mean(own))));
    chart.mark_y(limit);
    chart
}
