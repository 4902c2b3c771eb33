//! A classifier's boxes, widened into short rules.
//!
//! Each face of a box keeps some rows out. A greedy cover picks faces until all rows of other
//! classes that lie outside the box are kept out. Faces that the rest make needless are dropped,
//! and each one left moves out to the first row that it alone stops.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::rules::{roundest, unscale};
use super::{Condition, Model};
use crate::table::{Feature, GRID, Matrix, Table, Values};
use crate::{Error, Halt, Result, refuse};

/// A most general rule that contains a category's box.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GeneralRule<'a> {
    /// The category's number.
    pub category: usize,
    /// Its name.
    pub class: &'a str,
    /// The labelled rows of the table that meet every condition.
    pub covers: usize,
    /// Those of them that have another class. They all lie inside the category's own box.
    pub wrong: usize,
    /// A row meets the rule if it meets all of these.
    pub conditions: Vec<Condition<'a>>,
}

impl Model {
    /// One rule for each category, widened against the labelled rows of `table`. A gap counts as
    /// the training median, as it does in prediction.
    pub fn general_rules(&self, table: &Table, halt: &Halt) -> Result<Vec<GeneralRule<'_>>> {
        let (table, classes) = self.labelled(table, "inspect")?;
        if self.body.nodes().is_empty() {
            refuse!([general] " widens boxes, and this model's categories are not boxes");
        }
        let widener = Widener {
            model: self,
            features: self.scaler.features(),
            columns: table.features.iter().map(|c| (c.name.as_str(), &c.values)).collect(),
            scaled: self.scaler.apply(&table)?.matrix,
            classes,
        };
        let widen = |category| {
            if halt.is_due() { Err(Error::Interrupted) } else { Ok(widener.widen(category)) }
        };
        crate::parallel::try_map(0..self.categories.len(), widen)
    }
}

/// One end of one feature's range. Values times `sign` grow outwards.
#[derive(Clone, Copy)]
struct Face {
    feature: usize,
    sign: f64,
    /// The furthest scaled value that is let in, times `sign`.
    reach: f64,
}

impl Face {
    fn height(&self, row: &[f64]) -> f64 {
        self.sign * row[self.feature]
    }

    fn stops(&self, row: &[f64]) -> bool {
        self.height(row) > self.reach
    }
}

struct Widener<'m, 't> {
    model: &'m Model,
    features: Vec<Feature<'m>>,
    columns: FxHashMap<&'t str, &'t Values>,
    scaled: Matrix,
    classes: Vec<u32>,
}

impl<'m> Widener<'m, '_> {
    fn widen(&self, category: usize) -> GeneralRule<'m> {
        let class = self.model.body.nodes()[category].class;
        let all_faces: Vec<Face> = (0..self.features.len())
            .flat_map(|feature| {
                let (low, high) = self.model.sides(category, feature);
                [
                    Face { feature, sign: -1.0, reach: -low },
                    Face { feature, sign: 1.0, reach: high },
                ]
            })
            .collect();
        let rows = || self.scaled.iter().zip(&self.classes);
        let rivals: Vec<&[f64]> =
            rows().filter(|(_, c)| **c != class).map(|(row, _)| row).collect();
        let mut faces = loosen(cover(&all_faces, &rivals), &rivals);
        crate::sorting::sort_by_key(&mut faces, |(face, _)| (face.feature, face.sign > 0.0));

        let covered = rows().filter(|(row, _)| !faces.iter().any(|(face, _)| face.stops(row)));
        let (covers, wrong) = covered
            .fold((0, 0), |(all, wrong), (_, c)| (all + 1, wrong + usize::from(*c != class)));
        let mut conditions = Vec::new();
        for (face, box_reach) in faces {
            self.describe(face, box_reach, &mut conditions);
        }
        let class = &self.model.classes[class as usize];
        let category = self.model.categories[category].number as usize;
        GeneralRule { category, class, covers, wrong, conditions }
    }

    /// Adds a face to the last condition if that has the same column, else as a new one.
    fn describe(&self, face: Face, box_reach: f64, conditions: &mut Vec<Condition<'m>>) {
        let is_upper = face.sign > 0.0;
        match (self.features[face.feature], conditions.last_mut()) {
            (Feature::Number { column, min, max, fill }, last) => {
                let box_edge = unscale(face.sign * (box_reach + GRID), min, max);
                let limit = Some(self.threshold(face, column, fill, box_edge));
                match last {
                    Some(Condition::Between { column: same, below, .. }) if *same == column => {
                        *below = limit;
                    }
                    _ => {
                        let (above, below) = if is_upper { (None, limit) } else { (limit, None) };
                        conditions.push(Condition::Between { column, above, below });
                    }
                }
            }
            (Feature::Text { column, value }, _) if !is_upper => {
                conditions.push(Condition::OneOf { column, one_of: vec![value] });
            }
            (
                Feature::Text { column, value },
                Some(Condition::NoneOf { column: same, none_of }),
            ) if *same == column => {
                none_of.push(value);
            }
            (Feature::Text { column, value }, _) => {
                conditions.push(Condition::NoneOf { column, none_of: vec![value] });
            }
        }
    }

    /// A round number in the column's own units that parts the rows exactly as the face does.
    fn threshold(&self, face: Face, column: &str, fill: f64, box_edge: f64) -> f64 {
        let Values::Numbers(numbers) = self.columns[column] else {
            unreachable!("scaling checked the column's kind")
        };
        let (mut last_in, mut first_out) = (face.sign * box_edge, f64::INFINITY);
        for (row, &number) in self.scaled.iter().zip(numbers) {
            let height = face.sign * if number.is_nan() { fill } else { number };
            if face.stops(row) {
                first_out = first_out.min(height);
            } else {
                last_in = last_in.max(height);
            }
        }
        face.sign * roundest(first_out, last_in.next_up().min(first_out)) + 0.0
    }
}

/// Few faces that together stop every rival that all the faces stop.
fn cover(faces: &[Face], rivals: &[&[f64]]) -> Vec<Face> {
    let (mut chosen, mut free) = (Vec::new(), rivals.to_vec());
    loop {
        let mut stopped = vec![0usize; faces.len()];
        for row in &free {
            for (count, face) in stopped.iter_mut().zip(faces) {
                *count += usize::from(face.stops(row));
            }
        }
        let best = faces.iter().zip(stopped).rev().max_by_key(|&(_, count)| count);
        let Some((&face, 1..)) = best else { return chosen };
        free.retain(|row| !face.stops(row));
        chosen.push(face);
    }
}

/// The faces that are needed, each moved out as far as it can go, with the reach that it had.
fn loosen(mut faces: Vec<Face>, rivals: &[&[f64]]) -> Vec<(Face, f64)> {
    let mut stops: Vec<usize> =
        rivals.iter().map(|row| faces.iter().filter(|face| face.stops(row)).count()).collect();
    let first_stopped_alone = |face: Face, stops: &[usize]| {
        let alone = rivals.iter().zip(stops).filter(|(row, stops)| **stops == 1 && face.stops(row));
        alone.map(|(row, _)| face.height(row)).min_by(f64::total_cmp)
    };
    let move_out = |face: Face, reach: f64, stops: &mut [usize]| {
        let moved = Face { reach, ..face };
        for (row, stops) in rivals.iter().zip(stops) {
            *stops -= usize::from(face.stops(row) && !moved.stops(row));
        }
        moved
    };
    // The last chosen stop the fewest rows, so they are the first to go or to give way.
    faces.reverse();
    faces.retain(|&face| {
        let is_needed = first_stopped_alone(face, &stops).is_some();
        if !is_needed {
            move_out(face, f64::INFINITY, &mut stops);
        }
        is_needed
    });
    let widest = |face: Face| {
        let first = first_stopped_alone(face, &stops).expect("moving others keeps it needed");
        (move_out(face, first - GRID, &mut stops), face.reach)
    };
    faces.into_iter().map(widest).collect()
}
