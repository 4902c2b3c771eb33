//! How `fit` makes a model of prototypes.

use std::time::Instant;

use super::fit::Outcome;
use super::network::Lesson;
use super::options::Grouping;
use super::{Body, Categories, Model, Presentation, Prototypes};
use crate::alarm::most_examples;
use crate::art::{Centroids, Rows};
use crate::evaluate::telling_classes;
use crate::merge::{self, Count, Merged, Placement};
use crate::prototypes::{Metric, Store, fill_gaps, usual_count};
use crate::random::{Seed, scattered};
use crate::stats::{Whitening, sizes};
use crate::table::{Matrix, Normaliser, Source};
use crate::{Result, refuse};

/// The training rows that gaps are filled from.
const DONORS: usize = 1000;

impl Prototypes {
    /// Places prototypes among the rows, and opens their categories.
    pub(super) fn train(
        categories: &mut Categories,
        mut lesson: Lesson,
        source: &Source,
        mut metric: Metric,
        grouping: Grouping,
    ) -> Result<(Self, Outcome)> {
        let (clock, mut count) = (Instant::now(), Count::default());
        if let (Grouping::Rules(_), Metric::Plain) = (grouping, &metric) {
            let weights = merge::weights(&lesson.scaled);
            fill_from_rows(&mut lesson.scaled, source, &weights);
            metric = Metric::Weighted(weights);
        }
        let scaled = &lesson.scaled;
        let drawn = Vec::from_iter(scattered(scaled.rows()).take(most_examples(scaled.width())));
        let (mut store, mut params) = (Store::default(), lesson.params);
        let classes = Vec::from_iter(drawn.iter().filter_map(|&row| *lesson.known.get(row)?));
        if let Grouping::Classes = grouping {
            let sample = scaled.select(&drawn);
            let noise = Whitening::rounding_noise(&sample);
            metric = Metric::Whitened(Whitening::fit(&sample, &classes, &noise));
        }
        let own_points = metric.apply_all(scaled);
        let points = own_points.as_ref().unwrap_or(scaled);
        let labels = if let Grouping::Classes = grouping {
            by_class(&mut store, categories, points, lesson.known)
        } else {
            let merged = place_and_merge(&lesson, points, grouping)?;
            (0..sizes(&merged.categories).len()).for_each(|_| _ = categories.open(None, false));
            let placed = merged.centroids.iter().zip(&merged.categories);
            (store, params, count) = (Store::of(placed), merged.params, merged.count);
            merge::of_rows(&merged.categories, &merged.prototypes)
        };
        if categories.len() > lesson.options.max_categories {
            let count = categories.len();
            refuse!("the function makes {count} categories; raise "[max_categories]);
        }
        store
            .measure(&points.select(&drawn), &Vec::from_iter(drawn.iter().map(|&row| labels[row])));
        let merging =
            if let Grouping::Rules(rules) = grouping { Some(rules.clone()) } else { None };
        Ok((
            Self { merging, metric, store, limits: Vec::new() },
            Outcome { count, ..Outcome::new(params, labels, clock) },
        ))
    }
}

impl Body {
    /// Normalises whole rows of raw features, and counts their gaps. Merged prototypes fill those.
    pub(super) fn normalise(&self, normaliser: &Normaliser, cells: &mut [f64]) -> usize {
        let Self::Prototypes(Prototypes { metric: Metric::Weighted(weights), store, .. }) = self
        else {
            return normaliser.normalise(cells);
        };
        let (gaps, filled) = (gaps(cells), normaliser.normalise(cells));
        if filled > 0 {
            fill_gaps(cells, &gaps, weights, &store.points(), &|_, _| false);
        }
        filled
    }
}

impl Model {
    /// The columns that count for nothing in its categories: they have few values, and nothing to
    /// do with any other column.
    pub fn unrelated_columns(&self) -> Vec<&str> {
        let Metric::Weighted(weights) = self.body.metric() else { return Vec::new() };
        let mut weights = &weights[..];
        let unrelated = self.scaler.used_with_values().filter(|(_, values)| {
            let own = weights.split_off(..values.map_or(1, <[_]>::len)).expect("they add up");
            own.iter().all(|&weight| weight == 0.0)
        });
        unrelated.map(|(name, _)| name).collect()
    }
}

/// Whether each raw cell is a gap; empty if none is.
fn gaps(cells: &[f64]) -> Vec<bool> {
    let has_gaps = cells.iter().fold(false, |found, cell| found | cell.is_nan());
    if has_gaps { cells.iter().map(|cell| cell.is_nan()).collect() } else { Vec::new() }
}

/// There are no prototypes yet to fill gaps from, so some of the rows stand in.
fn fill_from_rows(scaled: &mut Matrix, source: &Source, weights: &[f64]) {
    let (mut raw, width) = (vec![0.0; scaled.values().len()], scaled.width());
    source.gather(0, &mut raw);
    let rows = Vec::from_iter(scattered(scaled.rows()).take(DONORS));
    let donors = Matrix::from_fn(rows.len(), width, |own, i| weights[i] * scaled.row(rows[own])[i]);
    let lacks = |donor: usize, i: usize| raw[rows[donor] * width + i].is_nan();
    fill_gaps(scaled.values_mut(), &gaps(&raw), weights, &donors, &lacks);
}

/// Makes each class a category, with its number, and returns each row's predicted one.
fn by_class(
    store: &mut Store,
    categories: &mut Categories,
    points: &Matrix,
    known: &[Option<u32>],
) -> Vec<u32> {
    let rows = Vec::from_iter(scattered(points.rows()));
    let owners = Vec::from_iter(rows.iter().map(|&row| (known[row].unwrap_or(0), known[row])));
    store.place(&points.select(&rows), &owners, usual_count(points.width()));
    let last = owners.iter().map(|own| own.0).max().unwrap_or(0);
    (0..=last).for_each(|class| _ = categories.open(Some(class), false));
    let owners = Vec::from_iter(store.iter().map(|(_, category, _)| category));
    merge::of_rows(&owners, &Centroids::new(&store.points()).labels(points.values()))
}

/// The rows' classes, if there are any, choose where the merging stops.
fn place_and_merge(lesson: &Lesson, points: &Matrix, grouping: Grouping) -> Result<Merged> {
    let &Lesson { expression, params, ref scaled, known, options, halt } = lesson;
    if options.categories.is_some_and(|wanted| wanted > scaled.rows()) {
        let rows = scaled.rows();
        refuse!([categories] " must be at most the number of rows, {rows}");
    }
    let placement = Placement {
        expression,
        params,
        fixed: options.fixed,
        rows: Rows { points, ..Rows::new(scaled) },
        shuffle: (options.order == Presentation::Shuffled).then_some(Seed(options.seed)),
        wanted: options.categories,
        halt,
    };
    let rules = match grouping {
        Grouping::Stored(stored) => return merge::from_stored(&placement, stored),
        Grouping::Rules(rules) => rules,
        Grouping::Classes => unreachable!("classes are not merged"),
    };
    let known = if telling_classes(known).is_some() { known } else { &[] };
    let merged = merge::cluster(&placement, rules, known)?;
    let (count, most) = (sizes(&merged.categories).len(), options.max_categories);
    if options.categories.is_some_and(|wanted| wanted > count) {
        refuse!([categories] " must be at most {count}, since no more of the rows differ");
    }
    if count > most {
        return merge::cluster(&Placement { wanted: Some(most), ..placement }, rules, known);
    }
    Ok(merged)
}
