//! What the winner makes of its table.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::plane::{Component, principal_components};
use crate::art::{Engine, Limits, Order, Stopped};
use crate::experiment::{Function, Sample};
use crate::random::Seed;
use crate::report::chart::{Axis, Chart, Ink};
use crate::report::page::{columns, figure, grouped, table};
use crate::stats::sizes;
use crate::table::{Scaler, Table};
use crate::{Error, Halt, Result};

const MOST_ROWS: usize = 10_000;
const MOST_CELLS: usize = 5_000_000;
const MOST_DOTS: usize = 1000;
/// Categories, and classes, beyond the largest few are pooled.
const MOST_GROUPS: usize = 10;

/// The labelled rows, or a random sample of them, in random order and as the function sees them.
pub fn sample(table: &Table, function: &Function, seed: Seed) -> Result<Sample> {
    let labelled = table.labelled_rows();
    let (scaler, coordinates) = match &function.space {
        Some(space) => (space.scaler.clone(), space.coordinates.as_ref()),
        None => (Scaler::fit(&table.select(&labelled))?, None),
    };
    let order = Order::shuffled(labelled.len(), seed.named("sample"));
    let count = MOST_ROWS.min(MOST_CELLS / scaler.width());
    let rows: Vec<_> =
        order.epoch(0).iter().take(count).map(|&row| labelled[row as usize]).collect();
    Sample::new(&table.select(&rows), &scaler, coordinates)
}

pub fn describe(
    table: &Table,
    sample: &Sample,
    function: &Function,
    seed: Seed,
    halt: &Halt,
) -> Result<Markup> {
    let (rows, all_rows) = (sample.count(), table.labelled_rows().len());
    let engine = Engine::new(&function.expression, &function.params, sample.features());
    let limits = Limits { categories: 2 * rows, halt: halt.clone() };
    let trained = match engine.train(sample.rows(), &[Order::shuffled(rows, seed)], &limits) {
        Ok(mut trained) => trained.remove(0),
        Err(Stopped::Halted) => return Err(Error::Interrupted),
        Err(Stopped::TooManyCategories) => {
            return Ok(
                html! { p { "The winner opens more categories than there are rows, so there is nothing to draw." } },
            );
        }
    };
    let names = &table.label.as_ref().expect("a run has classes").classes;
    let classes = Groups::of(&sample.classes, |class| shortened(&names[class]));
    let categories = Groups::of(&trained.labels, |category| category.to_string());
    let dots: Vec<usize> = (0..rows.min(MOST_DOTS)).collect();
    let plane = principal_components(sample.rows().points.select(&dots));
    let task = function.params.task;
    let score = sample.grade(task, &trained.network, &trained.labels);
    Ok(html! {
        p {
            "One network, trained in a random order on "
            @if rows < all_rows { "a sample of " (grouped(rows)) " of the " } @else { "all " }
            (grouped(all_rows)) " labelled rows, puts them in " (super::counted(categories.all, "category", "categories"))
            ". Its " (task.measure()) " on those rows is " (super::fixed(score))
            ", which is not a held-out score."
        }
        (columns(html! {
            (figure("Rows by category", scatter(&plane, &categories), html! {
                "The first two principal components of "
                (if sample.points.is_some() { "the function’s own coordinates" } else { "the scaled features" })
                @if dots.len() < rows { ", for " (grouped(dots.len())) " random rows" } "."
            }))
            (figure("Rows by class", scatter(&plane, &classes), "The same places, with the table’s own classes."))
        }))
        (figure(
            "Categories against classes",
            crossing(&categories, &classes),
            "Rows in each category and class. A stronger shade is a larger share of the class.",
        ))
    })
}

/// The largest groups, and one for the rest if there are more.
struct Groups {
    names: Vec<String>,
    /// Each row's position in `names`.
    places: Vec<usize>,
    /// How many there were before pooling.
    all: usize,
}

impl Groups {
    fn of(codes: &[u32], name: impl Fn(usize) -> String) -> Self {
        let sizes = sizes(codes);
        let mut shown: Vec<usize> = (0..sizes.len()).filter(|&code| sizes[code] > 0).collect();
        let all = shown.len();
        shown.sort_by_key(|&code| Reverse(sizes[code]));
        shown.truncate(MOST_GROUPS);
        shown.sort_unstable();
        let mut names: Vec<_> = shown.iter().map(|&code| name(code)).collect();
        if all > MOST_GROUPS {
            names.push(super::counted(all - MOST_GROUPS, "other", "others"));
        }
        let place = |&code: &u32| shown.binary_search(&(code as usize)).unwrap_or(MOST_GROUPS);
        Self { names, places: codes.iter().map(place).collect(), all }
    }
}

fn shortened(name: &str) -> String {
    if name.chars().count() > 40 { format!("{name:.39}…") } else { name.into() }
}

fn scatter([first, second]: &[Component; 2], groups: &Groups) -> Chart {
    let axis = |number, Component { places, share }: &Component| {
        let title = format!("Component {number} ({:.0}% of the variance)", 100.0 * share);
        Axis::snug(&title, places.iter().copied())
    };
    let mut chart = Chart::new(axis(1, first), axis(2, second));
    // The pooled rest goes first, so that it hides nothing.
    for (group, name) in groups
        .names
        .iter()
        .enumerate()
        .cycle()
        .skip(groups.all.min(MOST_GROUPS))
        .take(groups.names.len())
    {
        let rows = (0..first.places.len()).filter(|&row| groups.places[row] == group);
        let ink = if group == MOST_GROUPS { Ink::GREY } else { Ink::series(group) };
        chart.dots(name, ink, rows.map(|row| (first.places[row], second.places[row])));
    }
    chart
}

fn crossing(categories: &Groups, classes: &Groups) -> Markup {
    let mut counts = vec![vec![0; classes.names.len()]; categories.names.len()];
    let mut totals = vec![0; classes.names.len()];
    for (&category, &class) in categories.places.iter().zip(&classes.places) {
        counts[category][class] += 1;
        totals[class] += 1;
    }
    let mut rows: Vec<_> = categories.names.iter().zip(counts).collect();
    // Grouped by their commonest class, a good clustering shows as a diagonal.
    rows[..categories.all.min(MOST_GROUPS)].sort_by_key(|(_, counts)| {
        let (most, class) =
            counts.iter().map(|&count| Reverse(count)).zip(0..).min().expect("a class");
        (class, most)
    });
    let cell = |(&count, &total): (&usize, &usize)| {
        html! {
            span.count.none[count == 0] style={ "--share:" (55 * count / total) "%" } { (grouped(count)) }
        }
    };
    let rows = rows.iter().map(|(name, counts)| {
        [html! { (name) }].into_iter().chain(counts.iter().zip(&totals).map(cell)).collect()
    });
    let headings: Vec<_> =
        ["Category"].into_iter().chain(classes.names.iter().map(String::as_str)).collect();
    html! { div.crossing { (table(&headings, rows)) } }
}
