//! The page about a model: its categories in a table, and what sets each apart.

mod alarms;
mod traits;

use std::cmp::Reverse;

use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};
use traits::Trait;

use super::chart::{Axis, Chart, Ink};
use super::figures::{Figures, Page};
use super::grouping;
use super::page::{self, counted, figure, grouped, section, shortened};
use crate::model::Model;
use crate::random::scattered;
use crate::table::{Column, Table};
use crate::{Halt, Result};

/// Only the largest are described.
const MOST_CATEGORIES: usize = 30;
/// Of a larger table, the traits come from a sample.
const MOST_CELLS: usize = 4_000_000;
const MOST_TRAITS: usize = 3;
/// A column that tells a category from the others by less than this is not mentioned.
const LEAST_STRENGTH: f64 = 0.2;
const MOST_COLUMNS: usize = 7;

/// Predicts the rows of `table`, and describes the categories by them.
pub fn page(model: &Model, table: &Table, halt: &Halt) -> Result<Page> {
    let predicted = model.predict(table, halt)?;
    let labels = &predicted.labels;
    let mut counts = FxHashMap::<u32, usize>::default();
    labels.iter().for_each(|&label| *counts.entry(label).or_default() += 1);
    let mut sizes = Vec::from_iter(counts);
    sizes.sort_unstable_by_key(|&(number, rows)| (Reverse(rows), number));
    let shown = &sizes[..sizes.len().min(MOST_CATEGORIES)];

    let count = labels.len().min((MOST_CELLS / table.features.len()).max(1000));
    let mut rows: Vec<usize> = scattered(labels.len()).take(count).collect();
    rows.sort_unstable();
    let sample = table.select(&rows);
    let place = |&row: &usize| shown.iter().position(|size| size.0 == labels[row]);
    let places: Vec<usize> = rows.iter().map(|row| place(row).unwrap_or(usize::MAX)).collect();
    let used: FxHashSet<&str> = model.scaler.used_columns().collect();
    let columns: Vec<&Column> =
        sample.features.iter().filter(|c| used.contains(&*c.name)).collect();
    let traits = traits::of(&columns, &places, shown.len());
    let described = Described { model, all_rows: labels.len(), sizes: shown, columns, traits };

    let figures = Figures::default();
    let novel = predicted.novel.iter().filter(|&&is_novel| is_novel).count();
    let body = html! {
        (page::verdict(html! {
            p { strong {
                "The model puts " (counted(labels.len(), "row", "rows")) " in "
                (counted(sizes.len(), "category", "categories")) "."
            } }
            p {
                "The largest has " (percent(sizes[0].1 as f64 / labels.len() as f64)) " of them. "
                @if let unused @ 1.. = model.categories.len().saturating_sub(sizes.len()) {
                    "It has " (counted(unused, "more category", "more categories"))
                    " with no row here. "
                }
                "It calls " (counted(novel, "row", "rows")) " novel. "
                (grouping::agreement(model, table, labels))
            }
        }))
        (section("The categories", html! {
            @if shown.len() < sizes.len() { p { "These are the " (shown.len()) " largest." } }
            (figure("What sets each apart", described.table(), html! {
                "A range of numbers leaves out the lowest and the highest tenth of the category’s \
                 cells. The columns that tell it from the other rows best come first."
                @if count < labels.len() { " From a sample of " (grouped(count)) " rows." }
            }))
            @if let Some(medians) = described.medians() { (medians) }
            (figures.chart("Sizes", &described.chart(), "The rows in each category."))
        }))
        (section("The rows", grouping::describe(model, table, labels, &figures)?))
        (section("The alarms", alarms::describe(model, &predicted, &figures)))
        (section("The model", html! {
            p { "Its choice function, which " code { "ccf-search inspect" } " shows with the rest:" }
            pre { (model.expression.to_string()) }
        }))
    };
    Ok(figures.page(&format!("Categories in {}", table.name), body))
}

/// The largest categories, with the traits of each.
struct Described<'a> {
    model: &'a Model,
    all_rows: usize,
    /// Each category's number and rows.
    sizes: &'a [(u32, usize)],
    columns: Vec<&'a Column>,
    /// By column, then by category.
    traits: Vec<Vec<Option<Trait>>>,
}

impl Described<'_> {
    fn name(&self, number: u32) -> String {
        let named = |class| format!("{number}: {}", shortened(class));
        self.model.class_of(number).map_or(number.to_string(), named)
    }

    /// A category's telling traits with their columns' positions, the strongest first.
    fn strongest(&self, place: usize) -> Vec<(usize, &Trait)> {
        let own = self.traits.iter().enumerate().filter_map(|(c, t)| Some((c, t[place].as_ref()?)));
        let mut telling: Vec<_> = own.filter(|(_, t)| t.strength() >= LEAST_STRENGTH).collect();
        telling.sort_by(|a, b| b.1.strength().total_cmp(&a.1.strength()));
        telling.truncate(MOST_TRAITS);
        telling
    }

    fn table(&self) -> Markup {
        let row = |(place, &(number, rows)): (usize, &(u32, usize))| {
            let traits = self.strongest(place);
            let apart = html! {
                @if traits.is_empty() { span.note { "No single column does." } }
                @for (column, Trait { values, own, others, .. }) in traits {
                    div {
                        b { (shortened(&self.columns[column].name)) } " is " (values) " "
                        span.note {
                            "in " (percent(*own)) " of its rows"
                            @if rows < self.all_rows { ", and " (percent(*others)) " of the others" }
                        }
                    }
                }
            };
            let share = percent(rows as f64 / self.all_rows as f64);
            vec![html! { (self.name(number)) }, html! { (grouped(rows)) }, html! { (share) }, apart]
        };
        let headings = ["Category", "Rows", "Share", "Set apart by"];
        html! { div.front { (page::table(&headings, self.sizes.iter().enumerate().map(row))) } }
    }

    /// The numeric columns that tell the categories apart best, if there are any.
    fn medians(&self) -> Option<Markup> {
        let worth = |&column: &usize| -> f64 {
            let traits = self.traits[column].iter().zip(self.sizes);
            let weighed = |(found, size): (&Option<Trait>, &(u32, usize))| {
                let numeric = found.as_ref().filter(|found| found.median.is_some())?;
                Some(numeric.strength().max(0.01) * size.1 as f64)
            };
            traits.filter_map(weighed).sum()
        };
        let mut columns: Vec<usize> = (0..self.columns.len()).filter(|c| worth(c) > 0.0).collect();
        columns.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        columns.truncate(MOST_COLUMNS);
        columns.sort_unstable();
        let cell = |found: &Option<Trait>| match found.as_ref().and_then(|t| t.median.as_ref()) {
            None => html! { span.count.none { "–" } },
            Some((median, below)) => {
                let (colour, shade) = (usize::from(*below > 0.5), 120.0 * (below - 0.5).abs());
                html! { span.count style=(format!("--hue:var(--s{colour});--share:{shade:.0}%")) { (median) } }
            }
        };
        let row = |(place, &(number, _)): (usize, &(u32, usize))| {
            let cells = columns.iter().map(|&column| cell(&self.traits[column][place]));
            [html! { (self.name(number)) }].into_iter().chain(cells).collect()
        };
        let names: Vec<_> = columns.iter().map(|&c| shortened(&self.columns[c].name)).collect();
        let headings = Vec::from_iter(["Category"].into_iter().chain(names.iter().map(|n| &**n)));
        let table = page::table(&headings, self.sizes.iter().enumerate().map(row));
        let caption = "In the table’s own units. Blue is low for the column, and orange high.";
        (!columns.is_empty())
            .then(|| figure("Medians", html! { div.crossing { (table) } }, caption))
    }

    fn chart(&self) -> Chart {
        let x = Axis::named("Category", self.sizes.iter().map(|size| size.0.to_string()));
        let mut chart = Chart::new(x, Axis::counting("Rows", [0.0, self.sizes[0].1 as f64]));
        let slots = (0..).map(f64::from).zip(self.sizes);
        let bars = slots.map(|(slot, size)| (slot - 0.4, slot + 0.4, size.1 as f64));
        chart.bars("", Ink::series(0), bars);
        chart
    }
}

/// Only none is 0%, and only all 100%.
fn percent(share: f64) -> String {
    match (100.0 * share).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        whole => format!("{whole}%"),
    }
}
