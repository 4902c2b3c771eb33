//! Rows by their category, and by their class if they have one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::chart::{Axis, Chart, Ink};
use super::figures::Figures;
use super::page::{columns, counted, figure, fixed, grouped, shortened, table};
use crate::Result;
use crate::model::Model;
use crate::random::scattered;
use crate::stats::ari;
use crate::stats::{Component, principal_components};
use crate::table::{Table, match_names};

const MOST_DOTS: usize = 1000;
/// Categories, and classes, beyond the largest few are pooled.
const MOST_GROUPS: usize = 10;

/// `labels` are the categories in which `model` puts the rows of `table`.
pub fn describe(model: &Model, table: &Table, labels: &[u32], figures: &Figures) -> Result<Markup> {
    let dots: Vec<usize> = scattered(labels.len()).take(MOST_DOTS).collect();
    let scaled = model.scaler.apply(&table.select(&dots))?.matrix;
    let points = model.body.coordinates().map(|coordinates| coordinates.apply(&scaled));
    let plane = principal_components(points.unwrap_or(scaled));
    let categories = Groups::of(labels, |category| category.to_string());
    let by_category = |inks: &[Ink]| {
        let caption = html! {
            "The first two principal components of "
            @if model.body.coordinates().is_some() { "the function’s own coordinates" }
            @else { "the scaled features" }
            @if dots.len() < labels.len() { ", for a sample of " (grouped(dots.len())) " rows" } "."
        };
        figures.chart("Rows by category", &scatter(&plane, &dots, &categories, inks), caption)
    };
    let Some(label) = table.label.as_ref().filter(|label| label.codes.iter().any(Option::is_some))
    else {
        return Ok(by_category(&Vec::from_iter((0..categories.shown()).map(Ink::series))));
    };
    let name =
        |class: Option<u32>| class.map_or("no class", |class| &label.classes[class as usize]);
    let classes = Groups::of(&label.codes, |class| shortened(name(class)));
    let crossing = Crossing::of(&categories, &classes);
    let class_inks: Vec<_> = (0..classes.shown()).map(Ink::series).collect();
    Ok(html! {
        (columns(html! {
            (by_category(&crossing.category_inks()))
            (figures.chart(
                "Rows by class",
                &scatter(&plane, &dots, &classes, &class_inks),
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

/// How the answers compare with the table's classes, if it has any.
pub fn agreement(model: &Model, table: &Table, labels: &[u32]) -> String {
    let Some(label) = &table.label else { return String::new() };
    let known = labels.iter().zip(&label.codes).filter_map(|(&own, &class)| Some((own, class?)));
    let (labels, classes): (Vec<u32>, Vec<u32>) = known.unzip();
    let figure = if classes.is_empty() {
        return String::new();
    } else if model.is_classifier() {
        let own = match_names(&label.classes, &model.classes);
        let is_right = |&(&number, &class): &(&u32, &u32)| {
            let name = own[class as usize].map(|position| model.classes[position].as_str());
            name.is_some() && name == model.class_of(number)
        };
        let right = labels.iter().zip(&classes).filter(is_right).count();
        format!("accuracy is {}", fixed(right as f64 / classes.len() as f64))
    } else {
        format!("ARI is {}", fixed(ari(&labels, &classes)))
    };
    format!(
        "Against the column “{}” its {figure}, which is not a held-out score if it was \
         trained on these rows.",
        label.column
    )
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
    fn of<Code: Copy + Ord>(codes: &[Code], name: impl Fn(Code) -> String) -> Self {
        let mut sizes = BTreeMap::<Code, usize>::new();
        codes.iter().for_each(|&code| *sizes.entry(code).or_default() += 1);
        let (mut shown, all) = (Vec::from_iter(sizes.keys().copied()), sizes.len());
        shown.sort_by_key(|code| Reverse(sizes[code]));
        shown.truncate(MOST_GROUPS);
        shown.sort_unstable();
        let mut names: Vec<_> = shown.iter().map(|&code| name(code)).collect();
        if all > MOST_GROUPS {
            names.push(counted(all - MOST_GROUPS, "other", "others"));
        }
        let place = |code: &Code| shown.binary_search(code).unwrap_or(MOST_GROUPS);
        Self { names, places: codes.iter().map(place).collect(), all }
    }

    fn shown(&self) -> usize {
        self.all.min(MOST_GROUPS)
    }
}

/// Draws the rows `dots`, which the components are of. `inks` has one for each group that is not pooled.
fn scatter(
    [first, second]: &[Component; 2],
    dots: &[usize],
    groups: &Groups,
    inks: &[Ink],
) -> Chart {
    let axis = |number, Component { places, share }: &Component| {
        let title = format!("Component {number} ({:.0}% of the variance)", 100.0 * share);
        Axis::snug(&title, places.iter().copied())
    };
    let mut chart = Chart::new(axis(1, first), axis(2, second));
    // The pooled rest goes first, so that it hides nothing.
    let rest = (groups.all > MOST_GROUPS).then_some((MOST_GROUPS, Ink::GREY));
    for (group, ink) in rest.into_iter().chain((0..groups.shown()).zip(inks.iter().copied())) {
        let rows = (0..first.places.len()).filter(|&row| groups.places[dots[row]] == group);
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
