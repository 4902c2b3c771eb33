//! Builds an alarm from a sample of the training rows, and calibrates it by cross-validation.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::calibration::SCORES;
use super::{Alarm, Calibration, Reference, References, Whitening, class_weights};
use crate::art::Centroids;
use crate::table::Matrix;

const FOLDS: usize = 5;
/// Steps of k-means. More gain nothing.
const STEPS: usize = 2;
/// The powers that are tried for the weights of classes. The first is taken where none does better.
const SHARPNESSES: [u8; 6] = [3, 1, 2, 4, 6, 10];

/// The rows that an alarm is built from, in an order of which any start is a fair sample.
pub(in crate::model) struct Examples {
    /// Normalised, and not clipped.
    pub rows: Matrix,
    /// The number of each row's category.
    pub categories: Vec<u32>,
    pub classes: Vec<Option<u32>>,
    /// Each row's group, where the user has given groups.
    pub groups: Option<Vec<u32>>,
}

impl Alarm {
    /// The most rows to build from.
    pub fn most_examples(features: usize) -> usize {
        (1_000_000 / features).clamp(500, 5000)
    }

    /// About how many references an alarm has.
    pub fn usual_references(features: usize) -> usize {
        (100_000 / features).clamp(64, 384)
    }

    /// There must be an example.
    pub fn fit(examples: &Examples) -> Self {
        let (usable, folds) = (examples.usable(), examples.folds());
        let (mut scores, mut losses) = (Vec::new(), [0.0; SHARPNESSES.len()]);
        for fold in 0..FOLDS {
            let (held_out, others): (Vec<usize>, Vec<usize>) =
                usable.iter().partition(|&&row| folds[row] == fold);
            if scores.len() >= SCORES || held_out.is_empty() || others.is_empty() {
                continue;
            }
            let (whitening, references) = examples.outline(&others);
            let nearest =
                references.search_all(&whitening.apply_all(&examples.rows.select(&held_out)));
            for (&row, nearest) in held_out.iter().zip(nearest.chunks(references.classes().len())) {
                scores.push(references.judge(nearest).1);
                let Some(class) = examples.classes[row] else { continue };
                for (loss, sharpness) in losses.iter_mut().zip(SHARPNESSES) {
                    let (mut own, mut total) = (None, 0.0);
                    for (other, weight) in class_weights(&references, nearest, sharpness) {
                        total += weight;
                        own = own.or((other == class).then_some(weight));
                    }
                    *loss -= own.map_or(0.0, |own| libm::log(own / total));
                }
            }
        }
        let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0);
        let (whitening, references) = examples.outline(&usable);
        let calibration = Calibration::new(scores);
        Self { whitening, references, calibration, sharpness: SHARPNESSES[best] }
    }
}

impl Examples {
    /// Rows with a wild cell are not ordinary, unless many have one.
    fn usable(&self) -> Vec<usize> {
        let all = 0..self.rows.rows();
        let is_tame = |&row: &usize| self.rows.row(row).iter().all(|x| (-1.0..=2.0).contains(x));
        let tame: Vec<usize> = all.clone().filter(is_tame).collect();
        if 10 * (all.len() - tame.len()) < all.len() { tame } else { all.collect() }
    }

    /// A row and its copies share a fold, as do the rows of a group: one would vouch for the other.
    fn folds(&self) -> Vec<usize> {
        let key = |row: usize| match &self.groups {
            Some(groups) if groups.iter().any(|&group| group != groups[0]) => groups[row].into(),
            _ => xxh3_64(bytemuck::cast_slice(self.rows.row(row))),
        };
        let mut numbers = FxHashMap::<u64, usize>::default();
        let fold = |row| {
            let next = numbers.len();
            *numbers.entry(key(row)).or_insert(next) % FOLDS
        };
        (0..self.rows.rows()).map(fold).collect()
    }

    /// The whitening and the references of some of the rows.
    fn outline(&self, rows: &[usize]) -> (Whitening, References) {
        let whitening = self.whitening(rows);
        let wanted = Alarm::usual_references(self.rows.width());
        let mut references = References::default();
        for ((_, class), members) in
            by_key(rows, |row| (self.classes[row].is_none(), self.classes[row]))
        {
            let points = whitening.apply_all(&self.rows.select(&members));
            let count = (wanted * members.len()).div_ceil(rows.len()).min(members.len());
            let (centres, sizes, labels) = k_means(&points, count);
            // A reference takes the category of the first row that it stands for.
            let mut categories = vec![None; count];
            for (&label, &row) in labels.iter().zip(&members) {
                categories[label as usize].get_or_insert(self.categories[row]);
            }
            for ((point, rows), category) in centres.iter().zip(sizes).zip(categories) {
                let Some(category) = category else { continue };
                references.push(class, point, Reference { category, rows, ..Reference::default() });
            }
        }
        (whitening, references)
    }

    fn whitening(&self, rows: &[usize]) -> Whitening {
        let (mut numbers, width) = (FxHashMap::default(), self.rows.width());
        let number = |&row: &usize| {
            let next = numbers.len() as u32;
            *numbers.entry(self.classes[row].ok_or(self.categories[row])).or_insert(next)
        };
        let labels: Vec<u32> = rows.iter().map(number).collect();
        let mut residuals = self.rows.select(rows);
        let (means, _) = means(&residuals, &labels, numbers.len());
        for (row, &label) in residuals.values_mut().chunks_mut(width).zip(&labels) {
            row.iter_mut().zip(means.row(label as usize)).for_each(|(x, mean)| *x -= mean);
        }
        shorten_longest(&mut residuals);
        Whitening::fit(&residuals, numbers.len())
    }
}

/// Cuts each residual to twice the length that nine in ten are within, unless that is 0. A few
/// glitches would otherwise pass for the spread of their classes.
fn shorten_longest(residuals: &mut Matrix) {
    let squares = |row: &[f64]| row.iter().map(|x| x * x).sum::<f64>();
    let mut all: Vec<f64> = residuals.iter().map(squares).collect();
    let (place, width) = (all.len() * 9 / 10, residuals.width());
    let most = 4.0 * *all.select_nth_unstable_by(place, f64::total_cmp).1;
    for row in
        residuals.values_mut().chunks_mut(width).filter(|row| most > 0.0 && squares(row) > most)
    {
        let factor = (most / squares(row)).sqrt();
        row.iter_mut().for_each(|x| *x *= factor);
    }
}

fn by_key<K: Ord>(rows: &[usize], key: impl Fn(usize) -> K) -> BTreeMap<K, Vec<usize>> {
    let mut members = BTreeMap::<K, Vec<usize>>::new();
    rows.iter().for_each(|&row| members.entry(key(row)).or_default().push(row));
    members
}

/// `count` centres, which start at the first points, with their sizes and each point's centre.
fn k_means(points: &Matrix, count: usize) -> (Matrix, Vec<u32>, Vec<u32>) {
    let mut centres = points.select(&Vec::from_iter(0..count));
    let (mut sizes, mut labels) = (vec![1; count], Vec::new());
    for _ in 0..STEPS {
        let alive: Vec<usize> = (0..count).filter(|&centre| sizes[centre] > 0).collect();
        labels = Centroids::new(&centres.select(&alive)).labels(points.values());
        labels.iter_mut().for_each(|label| *label = alive[*label as usize] as u32);
        (centres, sizes) = means(points, &labels, count);
    }
    (centres, sizes, labels)
}

/// The mean and the number of the rows with each label.
pub(in crate::model) fn means(rows: &Matrix, labels: &[u32], count: usize) -> (Matrix, Vec<u32>) {
    let width = rows.width();
    let (mut means, mut sizes) = (Matrix::zeros(count, width), vec![0u32; count]);
    for (row, &label) in rows.iter().zip(labels) {
        sizes[label as usize] += 1;
        let sum = &mut means.values_mut()[label as usize * width..][..width];
        sum.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    }
    for (sum, &size) in means.values_mut().chunks_mut(width).zip(&sizes) {
        sum.iter_mut().for_each(|sum| *sum /= f64::from(size.max(1)));
    }
    (means, sizes)
}
