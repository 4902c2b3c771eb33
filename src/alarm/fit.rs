//! Builds an alarm from a sample of the training rows, and calibrates it by cross-validation.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::calibration::SCORES;
use super::columns::is_blank;
use super::{Alarm, Columns, Evidence, Observation, score};
use crate::evaluate::{blocks, effective_rows, is_split_by_blocks};
use crate::prototypes::{Store, usual_count};
use crate::random::{Seed, scattered};
use crate::sorting::{order, sort_numbers};
use crate::stats::{Whitening, group_means, renumbered, sizes};
use crate::table::{Matrix, Scaler, Table, Values};

const FOLDS: usize = 5;
/// The powers that are tried for the weights of classes. The first is taken where none does better.
const SHARPNESSES: [u8; 6] = [3, 1, 2, 4, 6, 10];
/// A kind of cell is rare if at most one row in this many has it.
const RARE: usize = 50;
/// A value far outside its column's range is ordinary if more than one row in this many has it.
const COMMON: usize = 20;

/// The most rows to build from.
pub(crate) fn most_examples(features: usize) -> usize {
    (1_000_000 / features).clamp(500, 5000)
}

/// The rows that are to count as ordinary.
struct Examples<'a> {
    table: &'a Table,
    categories: &'a [u32],
    classes: &'a [Option<u32>],
}

/// Some of them, in an order of which any start is a fair sample.
struct Sample {
    /// Each one's number in the table.
    numbers: Vec<usize>,
    rows: Vec<Observation>,
    features: Matrix,
    /// Each one's category and class.
    owners: Vec<(u32, Option<u32>)>,
    /// The variance that each feature has from rounding alone.
    noise: Vec<f64>,
}

impl Alarm {
    /// From rows, each with its category and any class. `scaler` is the model's.
    pub fn fit(
        table: &Table,
        categories: &[u32],
        classes: &[Option<u32>],
        scaler: &Scaler,
    ) -> Self {
        let examples = &Examples { table, categories, classes };
        let (rows, is_serial) = (examples.drawn(), is_split_by_blocks(examples.table));
        let categories = is_serial.then_some(examples.categories);
        let mut columns = Columns::fit(examples.table, &rows, categories, scaler);
        if columns.width() == 0 {
            columns = Columns::of(scaler);
        }
        let sample = Sample::of(examples, &examples.ordinary(&rows, &columns), &mut columns);
        let (whitening, baseline) = sample.outline(&Vec::from_iter(0..sample.rows.len()), None);
        let (calibration, floors, serial) = Default::default();
        let (sharpness, is_provisional) = (SHARPNESSES[0], false);
        let mut alarm = Self {
            columns,
            whitening,
            baseline,
            calibration,
            floors,
            sharpness,
            serial,
            is_provisional,
        };
        alarm.calibrate(examples, &sample, None);
        alarm
    }

    /// Makes more rows ordinary, beside those that are.
    pub fn extend(&mut self, table: &Table, categories: &[u32], classes: &[Option<u32>]) {
        let examples = &Examples { table, categories, classes };
        let usual = usual_count(self.columns.width());
        if self.baseline.len() > 2 * usual {
            let owners = Vec::from_iter(self.baseline.iter().map(|(_, own, class)| (own, class)));
            let points = std::mem::take(&mut self.baseline).points();
            let rows = Vec::from_iter(scattered(owners.len()));
            let owners = Vec::from_iter(rows.iter().map(|&row| owners[row]));
            self.baseline.place(&points.select(&rows), &owners, 3 * usual / 2);
        }
        // They may be far from the old ranges, so their own tell which cells are wild.
        let rows = examples.drawn();
        let own = Columns::fit(table, &rows, None, &Scaler::without_columns());
        let sample = Sample::of(examples, &examples.ordinary(&rows, &own), &mut self.columns);
        let earlier = self.clone();
        let all = Vec::from_iter(0..sample.rows.len());
        (self.baseline, self.is_provisional) = (sample.outline(&all, Some(&earlier)).1, false);
        self.columns.set_last_row(&vec![f64::NAN; sample.rows[0].cells.len()]);
        self.calibrate(examples, &sample, Some(&earlier));
    }

    /// Scores each fold by a baseline of the others, and of the `earlier` alarm's rows.
    fn calibrate(&mut self, examples: &Examples, sample: &Sample, earlier: Option<&Self>) {
        let table = examples.table;
        let is_serial = earlier.map_or_else(|| is_split_by_blocks(table), |e| e.serial.is_some());
        let folds = sample.folds(table, is_serial);
        let (mut held, mut scores, mut losses) = (Vec::new(), Vec::new(), [0.0; SHARPNESSES.len()]);
        for fold in 0..FOLDS as u32 {
            let (held_out, others): (Vec<usize>, Vec<usize>) =
                (0..folds.len()).partition(|&row| folds[row] == fold);
            // Blocks differ from each other, so all are needed.
            if (scores.len() >= SCORES && !is_serial) || held_out.is_empty() || others.is_empty() {
                continue;
            }
            let (whitening, baseline) = sample.outline(&others, earlier);
            let points = whitening.apply_all(&sample.features.select(&held_out));
            let (columns, calibration, floors) =
                (Columns(Vec::new()), Default::default(), Vec::new());
            let judge = Self { columns, whitening, baseline, calibration, floors, ..*self };
            let found = judge.baseline.search_all(&points);
            let found = found.chunks(judge.baseline.classes().len()).zip(points.iter());
            for (&number, (found, point)) in held_out.iter().zip(found) {
                let mut row = Observation {
                    found: found.into(),
                    point: point.into(),
                    ..sample.rows[number].clone()
                };
                judge.finish(&mut row);
                scores.push(score(&row.found));
                let class = sample.owners[number].1;
                let Some(class) = class.filter(|_| judge.baseline.classes().any(|c| c == class))
                else {
                    continue;
                };
                for (loss, sharpness) in losses.iter_mut().zip(SHARPNESSES) {
                    let evidence = Evidence {
                        store: &judge.baseline,
                        found: &row.found,
                        sharpness,
                        given: None,
                    };
                    *loss -= libm::log(evidence.confidence(class));
                }
            }
            held.extend(held_out);
        }
        // Each row has counted its own cells.
        let rarity = |row: usize| sample.rows[row].rarity.saturating_sub(1);
        if self.floors.is_empty() && !scores.is_empty() {
            self.floors = floors(&scores, &Vec::from_iter((0..folds.len()).map(rarity)));
        }
        scores
            .iter_mut()
            .zip(&held)
            .for_each(|(own, &row)| *own = own.max(self.floor(rarity(row))));
        if earlier.is_none() {
            let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
            self.sharpness = SHARPNESSES[best.unwrap_or(0)];
        }
        if is_serial {
            let in_time =
                order(held.len(), &|a, b| sample.numbers[held[a]].cmp(&sample.numbers[held[b]]));
            let worth = effective_rows(&Vec::from_iter(in_time.iter().map(|&at| scores[at])));
            let (rows, before) = self.serial.unwrap_or_default();
            self.serial = Some((rows + table.rows() as f64, before + worth));
        }
        self.calibration.extend(scores);
    }
}

/// For each rarity, the score that as many rows pass as have so rare a cell. Rows that were alone
/// with a kind of cell tell how often a new one will bring an unseen kind (Good and Turing).
fn floors(scores: &[f64], rarities: &[u32]) -> Vec<f64> {
    let mut scores = scores.to_vec();
    sort_numbers(&mut scores);
    let floor = |rarity: usize| {
        let rows = rarities.iter().filter(|&&own| own as usize <= rarity).count();
        match (rows * scores.len()).div_ceil(rarities.len()) {
            0 => 2.0 * scores[scores.len() - 1] + 1.0,
            above => scores[scores.len() - above],
        }
    };
    (0..=rarities.len() / RARE).map(floor).collect()
}

impl Examples<'_> {
    fn drawn(&self) -> Vec<usize> {
        let width = self.table.features.iter().map(|column| match &column.values {
            Values::Text { names, .. } => names.len(),
            Values::Numbers(_) => 1,
        });
        scattered(self.table.rows()).take(most_examples(width.sum())).collect()
    }

    /// These rows, with their cells and features.
    fn read(&self, numbers: &[usize], columns: &Columns) -> Vec<Observation> {
        let cells = columns.cells_of(self.table);
        let read = |&number: &usize| {
            let mut row = Observation::default();
            cells.read(number, &mut row.cells);
            match number.checked_sub(1) {
                Some(before) => cells.read(before, &mut row.previous),
                None => row.previous = vec![f64::NAN; row.cells.len()],
            }
            columns.encode(&mut row);
            row
        };
        numbers.iter().map(read).collect()
    }

    /// Those that are not blank and have no wild cell, or all if there are none.
    fn ordinary(&self, numbers: &[usize], columns: &Columns) -> Vec<usize> {
        let (rows, mut repeats) = (self.read(numbers, columns), FxHashMap::<_, usize>::default());
        rows.iter().flat_map(far_cells).for_each(|cell| *repeats.entry(cell).or_default() += 1);
        let is_common = |cell| COMMON * repeats[&cell] > rows.len();
        let is_kept = |row: &Observation| !is_blank(&row.cells) && far_cells(row).all(is_common);
        let kept = Vec::from_iter(
            numbers.iter().zip(&rows).filter(|own| is_kept(own.1)).map(|own| *own.0),
        );
        if kept.is_empty() { numbers.into() } else { kept }
    }
}

impl Sample {
    /// Also counts the cells of these rows in `columns`.
    fn of(examples: &Examples, numbers: &[usize], columns: &mut Columns) -> Self {
        let (mut rows, numbers) = (examples.read(numbers, columns), numbers.to_vec());
        rows.iter().for_each(|row| columns.count(row));
        rows.iter_mut().for_each(|row| columns.encode(row));
        let features = rows.iter().flat_map(|row| &row.features).copied().collect();
        let features = Matrix::from_values(columns.width(), features);
        // Categories that cut a wandering column into stretches say nothing of its changes.
        let has_categories = columns.wandering().next().is_none();
        let category = |row: usize| if has_categories { examples.categories[row] } else { 0 };
        let owners = numbers.iter().map(|&row| (category(row), examples.classes[row])).collect();
        Self { numbers, rows, noise: Whitening::rounding_noise(&features), features, owners }
    }

    /// A row shares a fold with those that would vouch for it: its group, its neighbours if rows
    /// are serial, and else its copies.
    fn folds(&self, table: &Table, is_serial: bool) -> Vec<u32> {
        if is_serial {
            let label = table.label.as_ref();
            let class = |row: usize| label.and_then(|label| label.codes[row]).map_or(0, |c| c + 1);
            let all = blocks(&Vec::from_iter((0..table.rows()).map(class)), FOLDS, Seed(0));
            return self.numbers.iter().map(|&row| all[row]).collect();
        }
        let groups = table.groups.as_ref().filter(|groups| groups.iter().any(|&g| g != groups[0]));
        let key = |(&row, features): (&usize, &[f64])| {
            groups.map_or_else(|| xxh3_64(bytemuck::cast_slice(features)), |own| own[row].into())
        };
        let sets = renumbered(self.numbers.iter().zip(self.features.iter()).map(key));
        // Not by turns, which in a scattered order would follow any period of five rows.
        let count = sizes(&sets).len() as u32;
        sets.into_iter().map(|set| set * FOLDS as u32 / count).collect()
    }

    /// The whitening and the baseline of some of the rows, and of an `earlier` alarm's.
    fn outline(&self, rows: &[usize], earlier: Option<&Alarm>) -> (Whitening, Store) {
        let owners = Vec::from_iter(rows.iter().map(|&row| self.owners[row]));
        let key = |&(own, class): &(u32, Option<u32>)| class.map_or(own.into(), |c| !u64::from(c));
        let (groups, features) = (renumbered(owners.iter().map(key)), self.features.select(rows));
        let fit = || {
            // Gaps and sentinels would hide the relations between columns.
            let is_whole =
                |row: &Observation| row.unknown.is_empty() && far_cells(row).count() == 0;
            let whole =
                Vec::from_iter((0..rows.len()).filter(|&at| is_whole(&self.rows[rows[at]])));
            let kept = if 2 * whole.len() > rows.len() { whole } else { (0..rows.len()).collect() };
            let groups = Vec::from_iter(kept.iter().map(|&at| groups[at]));
            Whitening::fit(&features.select(&kept), &groups, &self.noise)
        };
        let whitening = earlier.map_or_else(fit, |alarm| alarm.whitening.clone());
        let (mut points, width) = (whitening.apply_all(&features), features.width());
        let (means, _) = group_means(&points, None, &groups, sizes(&groups).len());
        for ((point, &row), &group) in points.values_mut().chunks_mut(width).zip(rows).zip(&groups)
        {
            let Observation { unknown, features, .. } = &self.rows[row];
            if !unknown.is_empty() {
                whitening.impute(unknown, &mut features.clone(), point, means.row(group as usize));
            }
        }
        let mut baseline = earlier.map_or_else(Store::default, |alarm| alarm.baseline.clone());
        baseline.place(&points, &owners, usual_count(width));
        if rows.len() == self.rows.len() && baseline.reach == 0.0 {
            baseline.measure(&points, &groups);
        }
        (whitening, baseline)
    }
}

/// The features that lie further outside their range than it is long, with their values' bits.
fn far_cells(row: &Observation) -> impl Iterator<Item = (usize, u64)> {
    let far = row.features.iter().enumerate().filter(|(_, x)| !(-1.0..=2.0).contains(*x));
    far.map(|(feature, x)| (feature, x.to_bits()))
}
