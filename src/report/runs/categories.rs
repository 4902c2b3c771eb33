//! What the winner makes of its table.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::plane::{Component, principal_components};
use crate::art::{Engine, Order, Stopped, Task};
use crate::evaluate::{Criterion, Graded, Sample, Training};
use crate::function::Function;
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
    let (task, order, own_rows) =
        (function.params.task, [Order::shuffled(rows, seed)], [sample.rows()]);
    let criterion = match task {
        Task::Cluster => Criterion::TrainingLabels,
        Task::Classify => Criterion::Predictions(&own_rows),
    };
    let training = Training::new(sample.rows(), &order, criterion);
    let Graded { trained, grade: score } = match training.run(&engine, 2 * rows, halt) {
        Ok(mut one) => one.remove(0),
        Err(Stopped::Halted) => return Err(Error::Interrupted),
        Err(Stopped::TooManyCategories) => {
            return Ok(
                html! { p { "It opens more categories than there are rows: too many to draw." } },
            );
        }
    };
    let names = &table.label.as_ref().expect("a run has classes").classes;
    let classes = Groups::of(&sample.classes, |class| shortened(&names[class]));
    let categories = Groups::of(&trained.labels, |category| category.to_string());
    let crossing = Crossing::of(&categories, &classes);
    let class_inks: Vec<_> = (0..classes.shown()).map(Ink::series).collect();
    let dots: Vec<usize> = (0..rows.min(MOST_DOTS)).collect();
    let plane = principal_components(sample.rows().points.select(&dots));
    Ok(html! {
        p {
            "One network, trained in a random order on "
            @if rows < all_rows { "a sample of " (grouped(rows)) " of the " } @else { "all " }
            (grouped(all_rows)) " labelled rows, puts them in "
            (super::counted(categories.all, "category", "categories"))
            ". Its " (task.measure()) " on those rows is " (super::fixed(score))
            ", which is not a held-out score."
        }
        (columns(html! {
            (figure("Rows by category", scatter(&plane, &categories, &crossing.category_inks()), html! {
                "The first two principal components of "
                @if sample.points.is_some() { "the function’s own coordinates" }
                @else { "the scaled features" }
                @if dots.len() < rows { ", for " (grouped(dots.len())) " random rows" } "."
            }))
            (figure(
                "Rows by class",
                scatter(&plane, &classes, &class_inks),
                "The same places. A class has the colour of its largest category.",
            ))
        }))
        (figure(
            "Categories against classes",
            crossing.table(),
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

    fn shown(&self) -> usize {
        self.all.min(MOST_GROUPS)
    }
}

fn shortened(name: &str) -> String {
    if name.chars().count() > 40 { format!("{name:.39}…") } else { name.into() }
}

/// `inks` has one for each group that is not pooled.
fn scatter([first, second]: &[Component; 2], groups: &Groups, inks: &[Ink]) -> Chart {
    let axis = |number, Component { places, share }: &Component| {
        let title = format!("Component {number} ({:.0}% of the variance)", 100.0 * share);
        Axis::snug(&title, places.iter().copied())
    };
    let mut chart = Chart::new(axis(1, first), axis(2, second));
    // The pooled rest goes first, so that it hides nothing.
    let rest = (groups.all > MOST_GROUPS).then_some((MOST_GROUPS, Ink::GREY));
    for (group, ink) in rest.into_iter().chain((0..groups.shown()).zip(inks.iter().copied())) {
        let rows = (0..first.places.len()).filter(|&row| groups.places[row] == group);
        chart.dots(
            &groups.names[group],
            ink,
            rows.map(|row| (first.places[row], second.places[row])),
        );
    }
    chart
}

/// The rows of each category in each class.
struct Crossing<'a> {
    categories: &'a Groups,
    classes: &'a Groups,
    counts: Vec<Vec<usize>>,
}

impl<'a> Crossing<'a> {
    fn of(categories: &'a Groups, classes: &'a Groups) -> Self {
        let mut counts = vec![vec![0; classes.names.len()]; categories.names.len()];
        for (&category, &class) in categories.places.iter().zip(&classes.places) {
            counts[category][class] += 1;
        }
        Self { categories, classes, counts }
    }

    /// Each category that is not pooled, after its commonest class. They are sorted by that class,
    /// the largest first, so that a good clustering shows as a diagonal.
    fn by_class(&self) -> Vec<(usize, usize)> {
        let commonest = |category: usize| {
            let counts = self.counts[category][..self.classes.shown()].iter().map(|&n| Reverse(n));
            (counts.zip(0..).min().expect("there is a class").1, category)
        };
        let mut pairs: Vec<_> = (0..self.categories.shown()).map(commonest).collect();
        pairs.sort_by_key(|&(class, category)| (class, Reverse(self.counts[category][class])));
        pairs
    }

    /// A class's largest category looks like the class, and the others like no class.
    fn category_inks(&self) -> Vec<Ink> {
        let mut inks = vec![Ink::GREY; self.categories.shown()];
        let (mut previous, mut spare) = (None, self.classes.shown()..);
        for (class, category) in self.by_class() {
            let is_first =
                previous.replace(class) != Some(class) && self.counts[category][class] > 0;
            inks[category] =
                Ink::series(if is_first { class } else { spare.next().expect("endless") });
        }
        inks
    }

    fn table(&self) -> Markup {
        let cell = |(class, &count): (usize, &usize)| {
            let total: usize = self.counts.iter().map(|counts| counts[class]).sum();
            let shade = format!("--share:{}%", 55 * count / total);
            html! { span.count.none[count == 0] style=(shade) { (grouped(count)) } }
        };
        let row = |category: usize| {
            let cells = self.counts[category].iter().enumerate().map(cell);
            [html! { (self.categories.names[category]) }].into_iter().chain(cells).collect()
        };
        let order = self.by_class().into_iter().map(|(_, category)| category);
        let rows = order.chain(MOST_GROUPS..self.counts.len()).map(row);
        let classes = self.classes.names.iter().map(String::as_str);
        let headings: Vec<_> = ["Category"].into_iter().chain(classes).collect();
        html! { div.crossing { (table(&headings, rows)) } }
    }
}
