//! Whether rows depend on their neighbours, as those of a sensor's log do.
//!
//! Sorting also puts like rows together, and leaks nothing. So the test first cuts the table into
//! stretches in which its sort keys explain little, and then asks of each other column whether a
//! cell is nearer to the one before it than to others of its stretch. It only compares distances,
//! so wild cells and heavy tails do not sway it.

use std::borrow::Cow;
use std::ops::Range;

use super::groups::{first_rows, key};
use crate::table::{Table, Values};

/// A column is serial if the cell before is the nearer one this much more often than the farther.
/// A lag-one correlation of 0.6 gives about this, and Wine's vintages give 0.05.
const LEAST_EXCESS: f64 = 0.25;
/// The standard deviation of one cell's share in that excess, among independent rows.
const CELL_NOISE: f64 = 0.6;
/// A shorter stretch shows nothing.
const SHORTEST: usize = 6;
/// The rows of a stretch along a sort key that keeps changing.
const WINDOW: usize = 24;
/// A change of level is a jump if it is this many times the lower tercile of all such changes,
/// which for Gaussian noise is 4.3 standard deviations.
const JUMP: f64 = 10.0;
/// The columns whose common jumps hold for all.
const WITNESSES: usize = 8;
/// The test looks at about this many cells, within these limits on the rows.
const CELLS: usize = 1 << 15;
const ROWS: (usize, usize) = (256, 1024);
/// A longer table is seen in this many pieces, and again thinned out.
const PIECES: usize = 4;

/// Whether the rows depend on their neighbours by more than sorting explains. [`Table::serial`]
/// overrules the test.
pub fn is_serial(table: &Table) -> bool {
    table.serial.unwrap_or_else(|| {
        let (rows, width) = (table.rows(), table.features.len());
        let most = (CELLS / width.max(1)).clamp(ROWS.0, ROWS.1);
        if rows <= most {
            return persists(table, (0..rows).collect());
        }
        // Neighbours show a short memory, and rows far apart a slow drift under noise.
        let pieces = (0..PIECES).flat_map(|piece| (piece * rows / PIECES..).take(most / PIECES));
        // Thinning leaves small classes a few rows each, which pass for neighbours. A drift shows at
        // any distance.
        let thinned = |to: usize| persists(table, (0..rows).step_by(rows.div_ceil(to)).collect());
        persists(table, pieces.collect()) || (thinned(most / 4) && thinned(most))
    })
}

/// How many independent cells would tell as much of the column's mean: `n / (1 + 2 Σ r_k)`, with
/// the autocorrelations summed up to the first negative one. Gaps are passed over.
pub fn effective_rows(cells: &[f64]) -> f64 {
    /// A long column's autocorrelations come from about this many pairs.
    const PAIRS: usize = 1 << 14;
    let size = cells.iter().fold(f64::MIN_POSITIVE, |size, cell| size.max(cell.abs()));
    let mut cells = Vec::from_iter(cells.iter().filter(|c| !c.is_nan()).map(|cell| cell / size));
    let (rows, mean) = (cells.len(), crate::stats::mean(&cells));
    if cells.iter().all(|&cell| cell == cells[0]) {
        return rows as f64;
    }
    cells.iter_mut().for_each(|cell| *cell -= mean);
    let covariance = |lag: usize| -> f64 {
        (0..rows - lag).step_by((rows / PAIRS) | 1).map(|at| cells[at] * cells[at + lag]).sum()
    };
    let (variance, mut lag, mut sum) = (covariance(0), 1, 0.0);
    while lag < rows
        && let correlation @ 0.0.. = covariance(lag) / variance
    {
        // Far out they change slowly, so one stands for several.
        let step = 1 + lag / 16;
        (lag, sum) = (lag + step, sum + correlation * step as f64);
    }
    rows as f64 / (1.0 + 2.0 * sum)
}

/// How many serial rows in a row are worth one independent row, by the median of the columns that
/// have a memory. At least 1.
pub(crate) fn memory(table: &Table) -> usize {
    let mut lengths = Vec::from_iter(table.features.iter().map(|column| {
        let cells: Cow<[f64]> = match &column.values {
            Values::Numbers(numbers) => numbers.into(),
            Values::Text { codes, .. } => codes.iter().map(|&code| f64::from(code)).collect(),
        };
        let known = cells.iter().filter(|cell| !cell.is_nan()).count();
        (known as f64 / effective_rows(&cells)).round() as usize
    }));
    lengths.retain(|&length| length > 1);
    crate::sorting::sort_by(&mut lengths, usize::cmp);
    lengths.get(lengths.len() / 2).copied().unwrap_or(1)
}

/// The test itself, on some rows in their order.
fn persists(table: &Table, mut rows: Vec<usize>) -> bool {
    // Sorting brings copies together, and they have their own guard.
    rows.dedup_by(|a, b| table.features.iter().all(|column| key(column, *a) == key(column, *b)));
    if rows.len() < 2 * SHORTEST {
        return false;
    }
    // Text is numbered by first appearance, so it rises wherever equal values stand together.
    let numbered = |code: &dyn Fn(usize) -> Option<u32>| {
        Vec::from_iter(first_rows(rows.iter().map(|&row| code(row))).into_iter().map(f64::from))
    };
    let label = table.label.iter().map(|label| (numbered(&|row| label.codes[row]), &[][..]));
    let features = table.features.iter().map(|column| match &column.values {
        Values::Numbers(all) => (rows.iter().map(|&row| all[row]).collect(), &all[..]),
        Values::Text { codes, .. } => (numbered(&|row| Some(codes[row])), &[][..]),
    });
    let mut columns: Vec<Seen> = label.chain(features).collect();
    let keys = take_keys(&mut columns, table.label.is_some());
    let mut stretches = Vec::new();
    divide(0..rows.len(), &keys, &mut stretches);
    // One table in several thousand has a column that chance takes this far.
    let deviations = (2.0 * libm::log(1000.0 * columns.len() as f64)).sqrt();
    let is_clear = |(excess, cells): (f64, f64)| {
        excess > LEAST_EXCESS * cells + deviations * CELL_NOISE * cells.sqrt()
    };
    columns.retain(|(column, _)| is_clear(excess(column, &stretches, &[])));
    // Where two columns jump, a class has ended, which a third may hardly show.
    let mut witnesses = vec![0; rows.len()];
    for (column, _) in columns.iter().take(WITNESSES) {
        witnesses.iter_mut().zip(jumps(column)).for_each(|(count, is)| *count += u8::from(is));
    }
    columns.iter().any(|(column, _)| {
        let cuts = jumps(column).into_iter().zip(&witnesses).map(|(own, &all)| own || all > 1);
        is_clear(excess(column, &stretches, &Vec::from_iter(cuts)))
    })
}

/// A column's cells in the rows that are tested, and all its numbers if it has any.
type Seen<'a> = (Vec<f64>, &'a [f64]);

/// Takes out the label, which comes first, and the columns that the rows are sorted by. Gives the
/// sort keys in order: each goes one way wherever those before it are tied.
fn take_keys(columns: &mut Vec<Seen>, mut has_label: bool) -> Vec<Vec<f64>> {
    let (mut keys, mut tied) = (Vec::new(), Vec::from_iter(1..columns[0].0.len()));
    let goes_one_way = |column: &[f64], tied: &[usize]| {
        let moves = tied.iter().filter_map(|&row| column[row].partial_cmp(&column[row - 1]));
        let mut moves = moves.filter(|way| way.is_ne());
        moves.next().is_some_and(|first| moves.all(|way| way == first))
    };
    while let Some(at) = columns.iter().position(|(column, _)| goes_one_way(column, &tied)) {
        let (column, whole) = columns.remove(at);
        has_label &= at > 0;
        if !is_clock(&whole[..whole.len().min(ROWS.1)]) {
            tied.retain(|&row| !differ(column[row], column[row - 1]));
            keys.push(column);
        }
    }
    columns.drain(..usize::from(has_label));
    keys
}

fn differ(a: f64, b: f64) -> bool {
    a != b && !(a.is_nan() && b.is_nan())
}

/// Whether a column counts up evenly. Sorted measurements never do, so it tells the time, and what
/// follows it is a drift and no effect of sorting.
fn is_clock(column: &[f64]) -> bool {
    let ticks = Vec::from_iter(column.chunk_by(|a, b| a == b));
    // Over several ticks, since its digits may be rounded.
    let is_even = |ticks: &&[&[f64]]| {
        let (first, second) = (ticks[6][0] - ticks[0][0], ticks[12][0] - ticks[6][0]);
        ticks[1].len() == ticks[0].len() && (first - second).abs() <= 0.2 * first.abs()
    };
    let even = ticks.windows(13).filter(is_even).count();
    ticks.len() >= 2 * 12 && 5 * even >= 4 * (ticks.len() - 12)
}

/// Rows among which the sort keys explain little.
struct Stretch {
    rows: Vec<usize>,
    /// Whether a key changes along it.
    has_slope: bool,
}

/// A long run of one value of the first key is divided by the next key. Short runs make windows,
/// with one row from each, since rows that share a rare value are alike.
fn divide(rows: Range<usize>, keys: &[Vec<f64>], stretches: &mut Vec<Stretch>) {
    let [key, later @ ..] = keys else {
        return stretches.push(Stretch { rows: rows.collect(), has_slope: false });
    };
    let (mut start, mut window) = (rows.start, Vec::new());
    for run in key[rows.clone()].chunk_by(|&a, &b| !differ(a, b)) {
        let end = start + run.len();
        if run.len() < SHORTEST {
            window.push(start);
        } else {
            divide(start..end, later, stretches);
        }
        if run.len() >= SHORTEST || window.len() == WINDOW || end == rows.end {
            stretches.push(Stretch { rows: std::mem::take(&mut window), has_slope: true });
        }
        start = end;
    }
}

/// By how many cells the one before is nearer than others of the stretch, rather than farther, and
/// out of how many. What a slope would give does not count.
fn excess(column: &[f64], stretches: &[Stretch], jumps: &[bool]) -> (f64, f64) {
    let (mut cells, mut starts, mut slopes) = (Vec::new(), Vec::new(), Vec::new());
    for Stretch { rows, has_slope } in stretches {
        starts.push(cells.len());
        for &row in rows {
            starts.extend((jumps.get(row) == Some(&true)).then_some(cells.len()));
            cells.extend(Some(column[row]).filter(|cell| !cell.is_nan()));
        }
        slopes.resize(cells.len(), i32::from(*has_slope));
    }
    starts.push(cells.len());
    let sign = |a: f64, b: f64| i32::from(a > b) - i32::from(a < b);
    let (mut nearer, mut rising, mut count) = (0, 0, 0);
    for &[start, end] in starts.array_windows().filter(|[start, end]| end - start >= SHORTEST) {
        let (part, length) = (&cells[start..end], end - start);
        for shift in [length / 4 + 1, length / 2, 3 * length / 4] {
            for at in 1..length {
                let far = if at + shift < length { at + shift } else { at + shift - length };
                nearer += sign((part[at] - part[far]).abs(), (part[at] - part[at - 1]).abs());
                rising += slopes[start] * sign(part[at], part[far]) * if at > far { 1 } else { -1 };
            }
        }
        count += length - 1;
    }
    (f64::from(nearer - rising.abs()) / 3.0, count as f64)
}

/// Where the level changes far more than it usually does, as between the classes of a table that is
/// sorted by a column that it no longer has.
fn jumps(column: &[f64]) -> Vec<bool> {
    let known = (0..).zip(column).filter(|(_, cell)| !cell.is_nan());
    let (rows, cells): (Vec<usize>, Vec<f64>) = known.unzip();
    let mut sums = vec![0.0];
    cells.iter().for_each(|cell| sums.push(sums[sums.len() - 1] + (cell - cells[0])));
    let mut jumps = vec![false; column.len()];
    for width in [1, 2, 4, 8, 16].into_iter().filter(|width| 8 * width <= cells.len()) {
        let places = width..=cells.len() - width;
        let change = |at: usize| (sums[at + width] - 2.0 * sums[at] + sums[at - width]).abs();
        // Sizes sort as their bits do.
        let mut sizes =
            Vec::from_iter(places.clone().step_by(width).map(|at| change(at).to_bits()));
        let tercile = sizes.len() / 3;
        let usual = f64::from_bits(*sizes.select_nth_unstable(tercile).1);
        // In a column of few values the tercile may be 0.
        let mean = places.clone().map(change).sum::<f64>() / places.clone().count() as f64;
        let least = (JUMP * usual).max(3.0 * mean);
        places.for_each(|at| jumps[rows[at]] |= change(at) > least);
    }
    jumps
}
