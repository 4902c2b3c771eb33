//! Fits a model whose categories are made of several prototypes.

use std::time::Instant;

use super::{Adjusted, Assignment, Category, FitOptions, Fitted, Model, Presentation};
use crate::art::{self, Rows};
use crate::evaluate::telling_classes;
use crate::function::{Merging, Prototypes};
use crate::merge::{self, Merged, Placement};
use crate::random::Seed;
use crate::stats::sizes;
use crate::table::{Scaled, Table};
use crate::{Halt, Result, refuse};

/// Where the categories of prototypes come from.
#[derive(Clone, Copy)]
pub(super) enum Grouping<'a> {
    /// The prototypes are placed here, and these rules merge them.
    Rules(&'a Merging),
    /// A search placed them among labelled rows.
    Stored(&'a Prototypes),
}

impl Model {
    /// Places prototypes among the rows of `table`, and merges them. The `known` classes, if there
    /// are any, choose where the merging stops.
    pub(super) fn place_and_merge(
        mut self,
        table: &Table,
        known: &[Option<u32>],
        grouping: Grouping,
        options: &FitOptions,
        halt: &Halt,
    ) -> Result<Fitted> {
        let rows = table.rows();
        if options.categories.is_some_and(|wanted| wanted > rows) {
            refuse!([categories] " must be at most the number of rows, {rows}");
        }
        let Scaled { matrix: scaled, clipped, filled, unseen } = self.scaler.apply(table)?;
        let clock = Instant::now();
        let points = self.coordinates.as_ref().map(|coordinates| coordinates.apply(&scaled));
        let placement = Placement {
            expression: &self.expression,
            params: self.params,
            fixed: options.fixed,
            rows: Rows { points: points.as_ref().unwrap_or(&scaled), ..Rows::new(&scaled) },
            shuffle: (options.order == Presentation::Shuffled).then_some(Seed(options.seed)),
            wanted: options.categories,
            halt,
        };
        let merged = match grouping {
            Grouping::Stored(stored) => merge::from_stored(&placement, stored)?,
            Grouping::Rules(rules) => {
                let known = if telling_classes(known).is_some() { known } else { &[] };
                let merged = merge::cluster(&placement, rules, known)?;
                self.merging = Some(rules.clone());
                let wanted = Some(options.max_categories);
                match sizes(&merged.categories).len() > options.max_categories {
                    true => merge::cluster(&Placement { wanted, ..placement }, rules, known)?,
                    false => merged,
                }
            }
        };
        let Merged { params, centroids, categories, prototypes } = merged;
        let count = sizes(&categories).len();
        if count > options.max_categories {
            refuse!("the function makes {count} categories; raise "[max_categories]);
        }
        if options.categories.is_some_and(|wanted| wanted > count) {
            refuse!([categories] " must be at most {count}, since no more of the rows differ");
        }

        let prototype = |(centroid, wins): (&[f64], u32)| art::Category {
            weights: Vec::new(),
            wins: wins.into(),
            centroid: centroid.into(),
            class: 0,
        };
        let wins = sizes(&prototypes).into_iter().chain(std::iter::repeat(0));
        self.prototypes = centroids.iter().zip(wins).map(prototype).collect();
        self.categories =
            (0..count as u32).map(|number| Category { number, ..Category::default() }).collect();
        let labels = merge::of_rows(&categories, &prototypes);
        (self.params, self.prototype_categories) = (params, categories);
        (self.assignment, self.keeps_vigilance) = (Assignment::NearestPrototype, false);
        if let (Grouping::Stored(stored), true) = (grouping, self.classes.is_empty()) {
            self.classes.clone_from(&stored.classes);
            for category in self.categories.iter_mut().take(stored.classes.len()) {
                category.class = Some(category.number);
            }
        }
        Ok(Fitted::new(self, labels, Adjusted { clipped, filled, unseen }, clock))
    }
}
