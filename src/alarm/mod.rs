//! How strange a row is, and why, for every kind of model.
//!
//! A row's [`columns`] become features, which are whitened and compared with the *baseline*: a few
//! hundred prototypes of the training rows. Its *score* grows with its distance from the nearest,
//! and is high in any case if it has a rare cell. Its *novelty* is the conformal rank of that score
//! among those of held-out rows, the [`calibration`].

mod calibration;
mod columns;
mod confidence;
mod fit;
mod reason;
mod source;

pub(crate) use calibration::Calibration;
pub(crate) use columns::Columns;
pub(crate) use confidence::Evidence;
pub(crate) use fit::most_examples;
pub use reason::Reason;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub(crate) use source::Cells;

use crate::art::{Neighbour, squared_distance};
use crate::prototypes::{Store, Update};
use crate::stats::Whitening;
use crate::table::{Matrix, counted};
use crate::{Result, refuse};

/// The share of ordinary rows that are called novel, unless the user sets another.
pub const FALSE_ALARMS: f64 = 0.01;

/// Refuses what is not a rate of false alarms.
pub fn check_false_alarms(rate: f64) -> Result<()> {
    if !(rate > 0.0 && rate < 1.0) {
        refuse!([false_alarms] " must be above 0 and below 1, not {rate}");
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Alarm {
    pub columns: Columns,
    pub whitening: Whitening,
    pub baseline: Store,
    pub calibration: Calibration,
    /// The least score of a row with a cell of a kind that 0, 1, 2 and more training rows had.
    pub floors: Vec<f64>,
    /// A class's weight falls with this power of its squared distance.
    pub sharpness: u8,
    /// For serial rows: how many there were, and how many independent ones their scores were worth.
    pub serial: Option<(f64, f64)>,
    /// It comes from a stream's first rows and not from `fit`, so it moves with the stream.
    pub is_provisional: bool,
}

/// A row, and where it lies in the baseline.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observation {
    /// One for each of the alarm's columns, in this row and in the one before.
    pub cells: Vec<f64>,
    pub previous: Vec<f64>,
    pub features: Vec<f64>,
    /// The features that have no value in this row.
    pub unknown: Vec<usize>,
    /// How many training rows had the kind of its rarest cell.
    pub rarity: u32,
    pub point: Vec<f64>,
    /// The nearest prototype of each group.
    pub found: Vec<Neighbour>,
    pub score: f64,
}

impl Alarm {
    /// An alarm for rows that lack the same columns as one with these `cells`, if that lacks any
    /// with a feature. It judges them by their other columns, as fast as whole rows.
    pub fn narrowed(&self, cells: &[f64]) -> Option<Self> {
        let widths = self.columns.0.iter().map(|own| own.width()).zip(cells);
        let is_kept = Vec::from_iter(
            widths.flat_map(|(width, cell)| std::iter::repeat_n(!cell.is_infinite(), width)),
        );
        is_kept.contains(&false).then(|| {
            let mut alarm = Self { whitening: self.whitening.marginal(&is_kept), ..self.clone() };
            alarm.baseline.transform(&|point| {
                let mut moved = point.to_vec();
                alarm.whitening.apply(&self.whitening.undo(point), &mut moved);
                moved
            });
            alarm
        })
    }

    /// Scores a row, once the baseline has been searched for its point.
    fn finish(&self, row: &mut Observation) {
        row.unknown.retain(|&feature| self.whitening.weights[feature][0] != 0.0);
        if !row.unknown.is_empty() {
            // The stand-ins for gaps may have led the search astray, so each group's find is tried.
            let (mut best, mut features, mut point) = (f64::INFINITY, Vec::new(), Vec::new());
            for target in self.baseline.found_points(&row.found) {
                row.features.clone_into(&mut features);
                row.point.clone_into(&mut point);
                self.whitening.impute(&row.unknown, &mut features, &mut point, target);
                let distance = squared_distance(&point, target);
                if distance < best {
                    std::mem::swap(&mut row.features, &mut features);
                    std::mem::swap(&mut row.point, &mut point);
                    best = distance;
                }
            }
            self.baseline.search(&row.point, &mut row.found);
        }
        row.score = score(&row.found).max(self.floor(row.rarity));
    }

    /// Works out the rest from a row's cells.
    pub fn observe(&self, row: &mut Observation) {
        self.columns.encode(row);
        row.point.resize(row.features.len(), 0.0);
        self.whitening.apply(&row.features, &mut row.point);
        self.baseline.search(&row.point, &mut row.found);
        self.finish(row);
    }

    /// The same for many `rows` at once, which is faster. Shows `visit` each, with its number.
    pub fn observe_all(
        &self,
        cells: &Cells,
        rows: std::ops::Range<usize>,
        visit: &mut dyn FnMut(usize, &Observation),
    ) {
        let (mut row, width) = (Observation::default(), self.columns.width());
        let read = |number: usize, row: &mut Observation| {
            std::mem::swap(&mut row.cells, &mut row.previous);
            match number.checked_sub(1) {
                None => row.previous = self.columns.last_row(),
                Some(before) if number == rows.start => cells.read(before, &mut row.previous),
                Some(_) => {}
            }
            cells.read(number, &mut row.cells);
        };
        let (mut features, mut notes) = (Matrix::zeros(rows.len(), width), Vec::new());
        for (number, features) in rows.clone().zip(features.values_mut().chunks_mut(width)) {
            read(number, &mut row);
            self.columns.encode(&mut row);
            features.copy_from_slice(&row.features);
            notes.push((row.rarity, row.unknown.clone()));
        }
        let points = self.whitening.apply_all(&features);
        let found = self.baseline.search_all(&points);
        let found = found.chunks(self.baseline.classes().len()).zip(notes);
        for (index, (found, notes)) in found.enumerate() {
            read(rows.start + index, &mut row);
            (row.rarity, row.unknown) = notes;
            features.row(index).clone_into(&mut row.features);
            points.row(index).clone_into(&mut row.point);
            found.clone_into(&mut row.found);
            self.finish(&mut row);
            visit(rows.start + index, &row);
        }
    }

    /// The share of ordinary rows that are less strange. A row of nothing but gaps has 1.
    pub fn novelty(&self, row: &Observation) -> f64 {
        let worth = self.serial.map_or(f64::INFINITY, |(_, worth)| worth.max(1.0));
        if columns::is_blank(&row.cells) { 1.0 } else { self.calibration.novelty(row.score, worth) }
    }

    /// Moves the baseline towards a row that the model has put in `category`.
    pub fn follow(&mut self, row: &Observation, category: u32, class: Option<u32>) {
        self.columns.count(row);
        // A stuck sensor's rows would shrink the scores to nothing.
        let is_evidence = row.score <= self.calibration.fence() && row.cells != row.previous;
        if is_evidence {
            self.calibration.add(row.score);
            self.serial =
                self.serial.map(|(rows, worth)| (rows + 1.0, worth + worth / rows.max(1.0)));
        }
        if is_evidence && self.baseline.has_room() {
            self.baseline.add(&row.point, category, class);
        } else if let Update::NewKind(points) = self.baseline.update(&row.point, &row.found) {
            points.iter().for_each(|point| self.baseline.add(point, category, class));
        }
        // Categories only group its prototypes, so none is missed.
        self.baseline.take_emptied();
    }

    /// Says so if it rests on too few rows to vouch for a rate of false alarms.
    pub fn warning(&self, rate: f64) -> Option<String> {
        let (rows, needed) = (self.calibration.rows(), (1.0 / rate).ceil() as usize - 1);
        Some(match self.serial {
            Some((rows, worth)) if worth < needed as f64 => format!(
                "The alarm's {rows} rows are serial, and worth about {worth:.0} independent ones: too \
                 few for false alarms of {rate}, which take about {} such rows. Only rows well beyond \
                 all of them are novel.",
                crate::stats::three_digits((rows * needed as f64 / worth.max(1.0)).ceil()),
            ),
            _ if rows >= needed => return None,
            _ if rows == 0 => format!(
                "The alarm was calibrated on no rows, which is too few for false alarms of {rate}, \
                 so novelty is only an estimate; fit the model again on {needed} rows or more."
            ),
            _ => format!(
                "The alarm was calibrated on {}, too few for false alarms of {rate}, which take \
                 {needed}; only rows well beyond all of them are novel.",
                counted(rows, "row")
            ),
        })
    }

    /// Whether a stored alarm is whole, and suits a model with so many classes.
    pub fn fits(&self, classes: usize) -> bool {
        let width = self.columns.width();
        self.whitening.fits(width) && self.baseline.fits(width, classes) && self.columns.are_sound()
    }

    fn floor(&self, rarity: u32) -> f64 {
        self.floors.get(rarity as usize).copied().unwrap_or(0.0)
    }
}

/// The distance to the nearest prototype, less if other groups are much further: a row between two
/// classes is stranger than one as far from a single class.
fn score(found: &[Neighbour]) -> f64 {
    let [(_, least), (_, second)] = Store::two_nearest(found);
    let share = if second.is_finite() && second > 0.0 { (least / second).sqrt() } else { 1.0 };
    (least * share).sqrt()
}
