//! Columns and rows that would mislead as features: identifiers, dates and totals.

use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::FxHashSet;

use crate::table::read::cell::are_dates;
use crate::table::{Column, Values};
use crate::{Result, refuse};

pub const IDENTIFIER: &str = "identifier";
pub const DATES: &str = "dates or times";
/// With fewer rows, whole numbers may well all differ by chance.
const FEWEST_ROWS: usize = 10;

static ID_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let nouns = "id|idx|index|key|row|serial|sample|record|case|subject|patient|customer|#";
    let all = format!(
        r"(?i:^({nouns})([ _.-]?(no|nr|num|number|code|#))*\.?$|(^|[ _.-])(id|uuid)$|.[ _.-](no|nr)\.?$|^id[ _.-])|[a-z]I[dD]$"
    );
    Regex::new(&all).expect("the pattern is valid")
});

/// Why a column of a file or a frame is no feature, if it is none. Its rows' order does not count.
pub fn reason_to_leave_out(Column { name, values }: &Column) -> Option<&'static str> {
    let rows = values.len();
    // A column that is called an identifier is believed even if rows were copied or merged.
    let is_named = |distinct: usize| {
        (10 * distinct >= 9 * rows || (distinct > 20 && 4 * distinct >= rows))
            && ID_NAME.is_match(name)
    };
    let is_identifier = match values {
        Values::Text { codes, names } => {
            if are_dates(codes.iter().map(|&code| &*names[code as usize])) {
                return Some(DATES);
            }
            rows > 1 && (10 * names.len() > 9 * rows || is_named(names.len()))
        }
        Values::Numbers(numbers) => {
            let mut known = numbers.iter().copied().filter(|number| !number.is_nan());
            if rows < FEWEST_ROWS || known.clone().next().is_none() {
                return None;
            } else if are_numbered_dates(name, known.clone()) {
                return Some(DATES);
            } else if !known.clone().all(|number| number.fract() == 0.0) {
                return None;
            }
            // Most columns of counts show at once that they repeat.
            let first: FxHashSet<i64> = known.by_ref().take(1000).map(|n| n as i64).collect();
            if 4 * first.len() < rows.min(1000) {
                return None;
            }
            let mut distinct: Vec<i64> = known.map(|n| n as i64).chain(first).collect();
            distinct.sort_unstable();
            distinct.dedup();
            is_named(distinct.len()) || (50 * distinct.len() >= 49 * rows && are_counted(&distinct))
        }
    };
    is_identifier.then_some(IDENTIFIER)
}

/// Whether sorted numbers were given out by counting: most are one step apart, or they are packed
/// so closely that measurements would have repeated.
fn are_counted(numbers: &[i64]) -> bool {
    let steps = numbers.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
    let (least, count) = (steps.clone().min().unwrap_or(1), numbers.len());
    let is_packed = count >= 100 && numbers[count - 1].abs_diff(numbers[0]) < 4 * count as u64;
    is_packed || steps.filter(|&step| step == least).count() >= (count / 2).max(FEWEST_ROWS - 1)
}

/// Such as 20240301; or under a name that speaks of time, a Unix time or a spreadsheet's day.
fn are_numbered_dates(name: &str, mut numbers: impl Iterator<Item = f64> + Clone) -> bool {
    static TIME_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let all = r"(?i:^time$|(^|[ _.-])(date(time)?|ts|epoch|unix|at)($|[ _.-])|time.?stamp)|[a-z]Date|Date[A-Z]";
        Regex::new(all).expect("the pattern is valid")
    });
    let is_day = |n: i64| {
        (1900..2100).contains(&(n / 10_000))
            && (1..=12).contains(&(n / 100 % 100))
            && (1..=31).contains(&(n % 100))
    };
    let is_unix = |n: f64| [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (5e8..4e9).contains(&(n / unit)));
    numbers.clone().all(|n| n.fract() == 0.0 && (is_day(n as i64) || is_day(n as i64 / 1_000_000)))
        || (numbers.clone().all(is_unix)
            && (TIME_NAME.is_match(name) || name.to_lowercase().ends_with("time")))
        || (numbers.all(|n| (33_000.0..55_000.0).contains(&n)) && TIME_NAME.is_match(name))
}

/// A row of totals would stretch every range, and squeeze the real rows into a corner.
pub fn check_for_totals<'a>(columns: impl Iterator<Item = &'a Values>) -> Result<()> {
    let (mut sums, mut others, mut says_total) = (0, 0, false);
    for values in columns {
        match values {
            Values::Numbers(numbers) => {
                let [above @ .., last] = &numbers[..] else { continue };
                let sum = || above.iter().filter(|number| !number.is_nan()).sum::<f64>();
                // A long column's total is larger than its first cell, which spares most sums.
                let is_small = above.len() > 1000 && last.abs() < 10.0 * above[0].abs();
                if is_small || above.len() < 5 || (last - sum()).abs() > 1e-3 * last.abs() {
                    others += 1;
                } else if last.abs() > 0.0 && !above.contains(last) {
                    sums += 1;
                }
            }
            Values::Text { codes, names } => {
                let [above @ .., last] = &codes[..] else { continue };
                says_total |=
                    names[*last as usize].to_lowercase().contains("total") && !above.contains(last);
            }
        }
    }
    if (says_total && sums > 0) || (sums > 1 && others == 0) {
        refuse!("the last row holds the totals of the rows above it; delete it");
    }
    Ok(())
}
