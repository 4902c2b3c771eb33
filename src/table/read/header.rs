//! Telling titles, the header, units and the first row apart.

use std::sync::LazyLock;

use regex_lite::Regex;
use rustc_hash::FxHashSet;

use super::cell::{Form, Notation, Parsed, is_among, is_gap, looks_numeric};
use super::options::ReadOptions;
use super::reading::counted;
use super::record::{Record, body};
use crate::{Result, refuse};

pub fn is_label_name(name: &str) -> bool {
    is_among(name, &["class", "label", "target"])
}

/// The indexes of the header, if there is one, and of the first row. `length` is the usual number
/// of cells, in formats that have one.
pub fn find_start(
    head: &[Record],
    length: Option<usize>,
    expected: &[&str],
    options: &ReadOptions,
) -> Result<(Option<usize>, usize)> {
    let top = Top::new(head, length);
    Ok(match find_header(&top, expected, options)? {
        (start, true) => (Some(start), start + 1 + top.lines_of_units(start)),
        (start, false) => (None, start),
    })
}

/// The index of the table's first record, and whether that is a header.
fn find_header(top: &Top, expected: &[&str], options: &ReadOptions) -> Result<(usize, bool)> {
    let head = top.head;
    // With lines to skip, the user has said where the table starts.
    let reach = if options.skip_lines.is_some() { 1 } else { head.len() };
    if options.header || options.no_header {
        let starts = |record: &Record| top.is_wide(record) || top.is_row(record);
        let plain = head[..reach].iter().position(|r| starts(r) && !r.is_marked());
        // A header may have a comment's mark, if rows follow it.
        let is_marked_header =
            |&at: &usize| options.header && top.is_wide(&head[at]) && top.is_row(&head[at + 1]);
        let start = plain.and_then(|at| at.checked_sub(1)).filter(is_marked_header).or(plain);
        return Ok((start.unwrap_or(0), options.header));
    }
    if !expected.is_empty() {
        // Names that are all numbers could turn up in a row, so only the first line counts.
        let first_row = head.iter().position(|record| top.is_wide(record) && top.is_row(record));
        let are_numbers = expected.iter().all(|name| looks_numeric(name));
        let reach = first_row.filter(|_| are_numbers).map_or(reach, |first| reach.min(first + 1));
        let has_all = |record: &Record| {
            let cells: FxHashSet<&str> = record.iter().collect();
            expected.iter().all(|name| cells.contains(name))
        };
        if let Some(start) = head[..reach].iter().position(has_all) {
            return Ok((start, true));
        }
    }
    if top.numeric.contains(&true) { top.among_numbers(reach) } else { top.among_words(reach) }
}

/// The first records, and what the later of them say about the columns.
struct Top<'a> {
    head: &'a [Record],
    length: Option<usize>,
    /// The cells that are filled in a full row.
    filled: usize,
    numeric: Vec<bool>,
}

impl<'a> Top<'a> {
    fn new(head: &'a [Record], length: Option<usize>) -> Self {
        let mut body = body(head).0;
        body.retain(|record| length.is_none_or(|n| record.len() == n));
        body.drain(..body.len() / 2);
        let is_numeric = |position| {
            let cells = body.iter().map(|record| record.get(position)).filter(|c| !is_gap(c));
            let numbers = cells.clone().filter(|cell| looks_numeric(cell)).count();
            numbers > 0 && 2 * numbers >= cells.count()
        };
        let width = body.iter().map(|record| record.len()).max().unwrap_or(0);
        let filled = body.iter().map(|record| record.filled()).max().unwrap_or(0);
        Self { head, length, filled, numeric: (0..width).map(is_numeric).collect() }
    }

    /// A title fills few cells. pandas leaves the first cell of its header empty.
    fn is_wide(&self, record: &Record) -> bool {
        2 * record.filled() > self.filled
            || (self.length == Some(2) && record.used() == 2 && record.len() == 2)
    }

    /// Whether it has a header's length. R's is one cell short.
    fn fits(&self, record: &Record) -> bool {
        self.length.is_none_or(|length| record.used() <= length && record.len() + 1 >= length)
    }

    /// The numbers and the words that it has where rows have numbers.
    fn tally(&self, record: &Record) -> (usize, usize) {
        let cells = record.iter().zip(&self.numeric).filter(|&(c, &numeric)| numeric && !is_gap(c));
        let numbers = cells.clone().filter(|(cell, _)| looks_numeric(cell)).count();
        (numbers, cells.count() - numbers)
    }

    fn is_row(&self, record: &Record) -> bool {
        let (numbers, words) = self.tally(record);
        numbers > 0 && numbers >= words && !record.is_marked()
    }

    fn recurs(&self, index: usize, position: usize) -> bool {
        let cell = self.head[index].get(position);
        self.head[index + 1..].iter().any(|record| record.get(position) == cell)
    }

    /// Whether it has words for some numbers, and is otherwise like the rows below it.
    fn is_faulty_row(&self, index: usize) -> bool {
        let record = &self.head[index];
        let (numbers, words) = self.tally(record);
        let is_known_text = |(at, (cell, numeric)): (usize, (&str, &bool))| {
            !numeric && !cell.is_empty() && self.recurs(index, at)
        };
        words > 0 && numbers > 0 && record.iter().zip(&self.numeric).enumerate().any(is_known_text)
    }

    /// How many lines of units, and of other words, stand between the header and the rows.
    fn lines_of_units(&self, header: usize) -> usize {
        let has_words = |&index: &usize| {
            let (record, (numbers, words)) = (&self.head[index], self.tally(&self.head[index]));
            let is_known_text = |at: usize| !is_gap(record.get(at)) && self.recurs(index, at);
            (words > numbers || is_dashes(record))
                && self.fits(record)
                && !(0..record.len())
                    .any(|at| self.numeric.get(at) == Some(&false) && is_known_text(at))
        };
        let count = (header + 1..self.head.len()).take_while(has_words).count();
        let are_units = || names_label(&self.head[header]) || has_units(&self.head[header + 1]);
        if (1..=3).contains(&count) && header + count + 1 < self.head.len() && are_units() {
            count
        } else {
            0
        }
    }

    fn among_numbers(&self, reach: usize) -> Result<(usize, bool)> {
        let head = &self.head[..reach];
        let is_full_row = |record: &Record| self.is_wide(record) && self.is_row(record);
        let first_full = head.iter().position(is_full_row).unwrap_or(reach);
        let above = &head[..first_full];

        // Of a row of groups, the names and a row of units, the names are the most varied.
        let variety = |record: &Record| {
            let is_short = self.length.is_some_and(|length| record.len() < length);
            let names = record.iter().skip(usize::from(!is_short)).filter(|cell| !cell.is_empty());
            (names.collect::<FxHashSet<_>>().len(), !is_short)
        };
        let could_be_header = |&index: &usize| {
            let record = &above[index];
            // Where the only numbers are row names, the header has an empty corner above them.
            let heads_row_names =
                || record.get(0).is_empty() && !(0..record.used()).any(|at| self.recurs(index, at));
            self.is_wide(record)
                && self.fits(record)
                && !self.is_faulty_row(index)
                && (self.tally(record).1 > 0 || heads_row_names())
        };
        let candidates = (0..above.len()).rev().filter(could_be_header);
        let rank = |&index: &usize| {
            let record = &above[index];
            let is_comment =
                record.is_marked() && above[index + 1..].iter().any(|r| !r.is_marked());
            let are_units = index > 0
                && self.is_wide(&above[index - 1])
                && !above[index - 1].is_marked()
                && has_units(record);
            (!is_comment, !are_units, variety(record), names_label(record))
        };
        if let Some(index) = candidates.max_by_key(rank) {
            return Ok((index, true));
        }
        if first_full < reach && self.is_header_of_numbers(first_full)? {
            return Ok((first_full, true));
        }

        // A first row with gaps or missing cells must not be lost as a title.
        let is_sparse_row = |index: usize| {
            let record = &head[index];
            let is_filled = |position: usize| !record.get(position).is_empty();
            !record.is_marked()
                && (self.is_row(record)
                    || record.iter().all(is_gap)
                    || (self.is_wide(record)
                        && self.length.is_none_or(|length| record.len() == length))
                    || (0..record.len()).any(|at| is_filled(at) && self.recurs(index, at)))
        };
        let start = (0..first_full).find(|&index| is_sparse_row(index));
        let start = start.unwrap_or(if first_full < reach { first_full } else { 0 });
        if let Some(record) = head[..start].last()
            && self.is_wide(record)
            && !record.is_marked()
        {
            let (line, cells) = (record.line, counted(record.len(), "cell"));
            let (next, more) = (head[start].line, head[start].len());
            refuse!(
                "line {line} has {cells}, and line {next} has {more}; correct the header, or pass "
                "over a title with " [skip_lines = line]
            );
        }
        Ok((start, false))
    }

    /// Columns can be named by numbers: pandas' 0, 1, 2, or years, or wavelengths.
    fn is_header_of_numbers(&self, index: usize) -> Result<bool> {
        let (record, body) = (&self.head[index], &self.head[index + 1..]);
        let value = |cell| match Notation::default().parse(cell, Form::Bare) {
            Parsed::Number(number) => Some(number),
            _ => None,
        };
        let (numbers, words): (Vec<usize>, Vec<usize>) =
            (0..record.used()).partition(|&at| value(record.get(at)).is_some());
        let is_filled = |&at: &usize| !record.get(at).is_empty();
        if body.is_empty() || words.iter().any(|at| is_filled(at) && self.recurs(index, *at)) {
            return Ok(false);
        }
        if words.iter().any(|&at| is_label_name(record.get(at))) {
            return Ok(true);
        }

        let names: Vec<f64> = numbers.iter().filter_map(|&at| value(record.get(at))).collect();
        let column = |at: usize| body.iter().filter_map(move |row| value(row.get(at)));
        let has_no_integers =
            |&at: &usize| body.iter().all(|row| row.get(at).parse::<i64>().is_err());
        let counts_up =
            numbers.iter().zip(0usize..).all(|(&at, n)| record.get(at) == n.to_string());
        let has_corner = record.get(0).is_empty() && body[0].get(0).parse::<u64>().is_ok();
        let are_distinct_and_whole = names.iter().all(|name| name.fract() == 0.0)
            && names.iter().map(|name| name.to_bits()).collect::<FxHashSet<_>>().len()
                == names.len();
        let could_be_names = are_distinct_and_whole
            || names.is_sorted_by(|a, b| a < b)
            || names.is_sorted_by(|a, b| a > b);
        if counts_up && (names.len() >= 2 || has_corner && record.used() == 2) {
            if has_corner || names.len() >= 4 || numbers.iter().all(has_no_integers) {
                return Ok(true);
            }
        } else if names.len() < 2 || !could_be_names || body.len() < 5 {
            return Ok(false);
        }
        let is_far_out = |(&at, &name): (&usize, &f64)| {
            let (low, high) =
                column(at).fold((f64::MAX, f64::MIN), |(l, h), n| (n.min(l), n.max(h)));
            name < low - (high - low) || name > high + (high - low)
        };
        let are_far_out = numbers.iter().zip(&names).all(is_far_out);
        let heads_classes = |at: &usize| is_filled(at) && self.recurs(index + 1, *at);
        if are_far_out
            && are_distinct_and_whole
            && body.len() >= 5
            && words.iter().any(heads_classes)
        {
            return Ok(true);
        }
        // Among single digits, 0,1 is a likely row.
        let has_larger = || numbers.iter().flat_map(|&at| column(at)).any(|n| n.abs() >= 10.0);
        if are_far_out || (counts_up && (names.len() >= 3 || has_larger())) {
            return refuse_to_guess(record);
        }
        Ok(false)
    }

    /// Whether it alone, of many records from there on, shares no cell with another.
    fn is_second_header(&self, index: usize) -> bool {
        let is_apart = |one: usize| {
            let record = &self.head[one];
            let shares = |other: &Record| record.iter().zip(other.iter()).any(|(a, b)| a == b);
            !(index..self.head.len()).any(|other| other != one && shares(&self.head[other]))
        };
        self.filled > 1
            && self.head.len() > index + 10
            && is_apart(index)
            && !(index + 1..self.head.len()).any(is_apart)
    }

    /// Without numbers, a header is known by names that do not turn up again in their columns.
    fn among_words(&self, reach: usize) -> Result<(usize, bool)> {
        let is_first = |record: &Record| self.is_wide(record) && self.fits(record);
        let is_comment = |record: &Record| record.is_marked() && record.get(0).contains(' ');
        let start =
            self.head[..reach].iter().position(|r| is_first(r) && !is_comment(r)).unwrap_or(0);
        let record = &self.head[start];
        let named = (0..record.len()).filter(|&at| !record.get(at).is_empty());
        match named.filter(|&at| self.recurs(start, at)).count() {
            0 if start + 1 < reach && self.is_second_header(start + 1) => {
                match (names_label(record), names_label(&self.head[start + 1])) {
                    (true, _) => Ok((start, true)),
                    (_, true) => Ok((start + 1, true)),
                    _ => refuse!(
                        "line " (record.line.to_string()) " could be a title or the column names; "
                        "say which with " [skip_lines = record.line] " or " [header]
                    ),
                }
            }
            0 => Ok((start, true)),
            recurring if 2 * recurring >= record.filled() => Ok((start, false)),
            _ => refuse_to_guess(record),
        }
    }
}

fn names_label(record: &Record) -> bool {
    record.iter().any(is_label_name)
}

/// A rule under the header, or the units of columns that have none.
fn is_dashes(record: &Record) -> bool {
    record.filled() > 0 && record.iter().all(|cell| cell.trim_matches(['-', '=']).is_empty())
}

/// Whether at least a third of its cells are units of measure.
fn has_units(record: &Record) -> bool {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        let all = r"(?x)^([(\[].*[)\]]|\S*[/°%µμ^²³Ω$€£‰]\S*|[kMGhcdmun]?(m[23]?|g|s|[lL]|N|Nm|Pa|bar|V|A|Wh?|J|Hz|mol|S)
            |K|C|F|h|(?i:deg\ ?[cf]?|degrees?|celsius|kelvin|rad|min|sec|hr|days?|y(ea)?rs?|rpm|pp[mb]|psi
            |db|lux|lbs?|oz|ft|in(ch)?|mph|kph|mmhg|bpm|k?cal|ohms?|percent|pct|counts?|usd|eur|gbp|units?
            |(kilo|milli|centi|micro)?(met(er|re)|lit(er|re)|gram|second|watt|volt|newton|amp)s?|(minute|hour|tonne)s?))$";
        Regex::new(all).expect("the pattern is valid")
    });
    let cells = record.iter().filter(|cell| !is_gap(cell)).take(50);
    let units = cells.clone().filter(|cell| UNIT.is_match(cell)).count();
    is_dashes(record) || (3 * units >= cells.count() && !names_label(record))
}

fn refuse_to_guess<T>(record: &Record) -> Result<T> {
    let line = record.line;
    refuse!("line {line} could be column names or the first row; say which with " [header] " or " [no_header])
}
