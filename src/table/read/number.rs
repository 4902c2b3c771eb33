//! Numbers as people write them.

use super::Decimal;
use super::record::{Form, Record};

/// Signs that a spreadsheet puts on every number of a column.
const UNITS: [char; 5] = ['%', '$', '€', '£', '¥'];
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parsed {
    Number(f64),
    Gap,
    Infinite,
    /// Such as 1,234 where nothing tells a decimal comma from a thousands separator.
    Ambiguous,
    Word,
}

/// How one column writes its numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    pub decimal: Option<Decimal>,
    unit: Option<char>,
    /// The column has decimal commas and no sign of grouped thousands, so 11.560 may be a slip.
    doubts_points: bool,
}

impl Notation {
    /// Learns from a column's first cells. Where they do not show a decimal mark, `usual` holds.
    pub fn of(records: &[Record], position: usize, usual: Option<Decimal>) -> Self {
        let cells = records.iter().map(|record| record.cell(position));
        let typed = cells.filter(|&(cell, form)| form != Form::Number && !is_gap(cell));
        let (with_unit, without): (Vec<&str>, Vec<&str>) =
            typed.map(|(cell, _)| cell).partition(|cell| cell.contains(UNITS));
        let unit = with_unit.first().filter(|_| with_unit.len() > without.len());
        let unit = unit.and_then(|cell| cell.chars().find(|c| UNITS.contains(c)));
        let cells = with_unit.into_iter().chain(without);
        let mut fractions = cells.clone().filter(|cell| cell.contains(',')).peekable();
        let doubts_points = fractions.peek().is_some() && fractions.all(|cell| !cell.contains('.'));
        Self { decimal: shown_decimal(cells).or(usual), unit, doubts_points }
    }

    /// With the decimal mark that the user or the format has settled.
    pub fn forced(self, decimal: Decimal) -> Self {
        Self { decimal: Some(decimal), doubts_points: false, ..self }
    }

    #[inline]
    pub fn parse(self, cell: &str, form: Form) -> Parsed {
        if (self.decimal != Some(Decimal::Comma) || form == Form::Number)
            && let Ok(number) = fast_float2::parse::<f64, _>(cell)
            && number.is_finite()
        {
            return Parsed::Number(number);
        }
        self.parse_slowly(cell)
    }

    fn parse_slowly(self, cell: &str) -> Parsed {
        if is_gap(cell) {
            return Parsed::Gap;
        }
        let without_unit = self.unit.map(|unit| cell.replacen(unit, "", 1));
        let cell = without_unit.as_deref().map_or(cell, str::trim);
        let number = match self.decimal {
            Some(Decimal::Comma) if self.doubts_points && is_doubtful_point(cell) => {
                return Parsed::Ambiguous;
            }
            Some(decimal) => parse_with(cell, decimal),
            None => match (parse_with(cell, Decimal::Point), parse_with(cell, Decimal::Comma)) {
                (Some(_), Some(_)) if cell.contains(',') => return Parsed::Ambiguous,
                (point, comma) => point.or(comma),
            },
        };
        match number {
            Some(number) if number.is_finite() => Parsed::Number(number),
            Some(number) if number.is_infinite() => Parsed::Infinite,
            Some(_) => Parsed::Gap,
            None => Parsed::Word,
        }
    }
}

/// A gap, if it stands in a column of numbers.
pub fn is_gap(cell: &str) -> bool {
    matches!(cell, "" | "?" | "NA") || cell.eq_ignore_ascii_case("nan")
}

/// Whether some notation makes a number of it.
pub fn looks_numeric(cell: &str) -> bool {
    let notation =
        Notation { unit: cell.chars().find(|c| UNITS.contains(c)), ..Notation::default() };
    matches!(notation.parse(cell, Form::Bare), Parsed::Number(_) | Parsed::Ambiguous)
}

/// The decimal mark of most of the cells that can be read in one way only.
pub fn shown_decimal<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Decimal> {
    let vote = |cell: &str| {
        let reads = |decimal| parse_with(cell.trim_matches(UNITS).trim(), decimal).is_some();
        i64::from(reads(Decimal::Point)) - i64::from(reads(Decimal::Comma))
    };
    match cells.filter(|cell| cell.contains(['.', ','])).map(vote).sum() {
        0 => None,
        1.. => Some(Decimal::Point),
        _ => Some(Decimal::Comma),
    }
}

/// A cell such as 11.560 in a column that also has numbers such as 594, with its line. Without
/// those, either reading would give the same scaled values.
pub fn doubtful_point(records: &[Record], position: usize) -> Option<(usize, &str)> {
    let mut cells = records.iter().map(|record| (record.line, record.get(position)));
    let is_small =
        |cell: &str| cell.parse::<i64>().is_ok_and(|n| n != 0 && n.unsigned_abs() < 1000);
    let has_small = cells.clone().any(|(_, cell)| is_small(cell));
    cells.find(|(_, cell)| has_small && is_doubtful_point(cell))
}

/// Whether its point could be the decimal mark, or could group thousands.
fn is_doubtful_point(cell: &str) -> bool {
    let reads = |decimal| parse_with(cell, decimal).is_some();
    cell.contains('.') && reads(Decimal::Point) && reads(Decimal::Comma)
}

fn parse_with(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) if !digits.starts_with(['-', '+']) => (-1.0, digits),
        _ => (1.0, cell),
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let mut plain = String::with_capacity(cell.len());
    match whole.chars().find(|&c| c == other || GROUPERS.contains(&c)) {
        None => plain.push_str(whole),
        Some(grouper) => {
            for (index, group) in whole.split(grouper).enumerate() {
                let leads = (1..=3).contains(&group.len()) && !group.starts_with('0');
                let fits = if index == 0 { leads } else { group.len() == 3 };
                if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
                    return None;
                }
                plain.push_str(group);
            }
        }
    }
    if whole.len() < digits.len() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse::<f64, _>(&plain).ok().map(|number| sign * number)
}
