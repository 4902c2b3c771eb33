//! What sets each category apart from the other rows, in the table's own units.

use crate::report::page::shortened;
use crate::table::{Column, Values};

/// What one column says of one category.
pub struct Trait {
    /// Such as "1.3 to 1.7", the middle four fifths of its cells, or the text that it favours.
    pub values: String,
    /// The share of its rows that have those values.
    pub own: f64,
    /// The share of the other rows that do.
    pub others: f64,
    /// Among numbers: its median, and the share of all cells below that.
    pub median: Option<(String, f64)>,
}

impl Trait {
    /// 1 if the values mark its rows and no other, and 0 if they say nothing. Unlike a difference
    /// of means, this also finds a category that lies between others, and ignores wild cells.
    pub fn strength(&self) -> f64 {
        self.own - self.others
    }
}

/// For each column, its trait of each of `count` categories, or `None` where it has only gaps.
/// `places` has each row's category, and any higher number for a row of none of them.
pub fn of(columns: &[&Column], places: &[usize], count: usize) -> Vec<Vec<Option<Trait>>> {
    let of_column = |column: &&Column| match &column.values {
        Values::Numbers(numbers) => of_numbers(numbers, places, count),
        Values::Text { codes, names } => of_text(codes, names, places, count),
    };
    crate::parallel::map(columns, of_column)
}

fn of_numbers(numbers: &[f64], places: &[usize], count: usize) -> Vec<Option<Trait>> {
    let mut cells: Vec<(f64, usize)> =
        numbers.iter().copied().zip(places.iter().copied()).collect();
    cells.retain(|cell| !cell.0.is_nan());
    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut by_category = vec![Vec::new(); count + 1];
    cells.iter().for_each(|&(number, place)| by_category[place.min(count)].push(number));
    let all: Vec<f64> = cells.into_iter().map(|cell| cell.0).collect();
    let of_category = |own: &Vec<f64>| {
        let [low, high] = middle(own)?;
        let within = |sorted: &[f64], low: f64, high: f64| {
            sorted.partition_point(|&n| n <= high) - sorted.partition_point(|&n| n < low)
        };
        let (inside, span) = (within(own, low, high), high - low);
        let median = own[own.len() / 2].midpoint(own[(own.len() - 1) / 2]);
        let below = all.partition_point(|&n| n < median) + within(&all, median, median) / 2;
        let [from, to] = [low, high].map(|end| shown(end, span));
        Some(Trait {
            values: if low == high { from } else { format!("{from} to {to}") },
            own: share(inside, own.len()),
            others: share(within(&all, low, high) - inside, all.len() - own.len()),
            median: Some((shown(median, span), share(below, all.len()))),
        })
    };
    by_category[..count].iter().map(of_category).collect()
}

fn of_text(codes: &[u32], names: &[String], places: &[usize], count: usize) -> Vec<Option<Trait>> {
    let (mut all, mut by_category) = (vec![0; names.len()], vec![vec![0; names.len()]; count + 1]);
    for (&code, &place) in codes.iter().zip(places) {
        all[code as usize] += 1;
        by_category[place.min(count)][code as usize] += 1;
    }
    let of_category = |own: &Vec<usize>| {
        let rows: usize = own.iter().sum();
        let of_value = |code: usize| Trait {
            values: format!("“{}”", shortened(&names[code])),
            own: share(own[code], rows),
            others: share(all[code] - own[code], codes.len() - rows),
            median: None,
        };
        let present = (0..names.len()).filter(|&code| own[code] > 0);
        present.map(of_value).max_by(|a, b| a.strength().total_cmp(&b.strength()))
    };
    by_category[..count].iter().map(of_category).collect()
}

/// The ends of sorted numbers, without a tenth of them on each side.
fn middle(sorted: &[f64]) -> Option<[f64; 2]> {
    let spare = sorted.len() / 10;
    Some([*sorted.get(spare)?, sorted[sorted.len() - 1 - spare]])
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// With the digits that matter in a range of this `span`, and at least three.
fn shown(number: f64, span: f64) -> String {
    let spare = libm::log10(number.abs() / span).ceil().clamp(0.0, 12.0) as usize;
    let digits = if span > 0.0 { 2 + spare } else { 5 };
    let rounded: f64 = format!("{number:.digits$e}").parse().expect("a float reads back");
    let is_plain = rounded == 0.0 || (1e-5..1e12).contains(&rounded.abs());
    if is_plain { (rounded + 0.0).to_string() } else { format!("{rounded:e}") }.replace('-', "−")
}
