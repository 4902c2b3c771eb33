//! What one typed cell means: a number as people write it, a gap, a date or a word.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::options::Decimal;

/// Signs that a spreadsheet puts on every number of a column.
const UNITS: [char; 5] = ['%', '$', '€', '£', '¥'];
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// How a cell was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    /// A value that its format vouches for, so never a gap.
    Declared,
    /// A format's own number, which has a decimal point whatever its text cells have.
    Number,
}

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
    /// Learns from a column's first cells. Where they show no decimal mark, `usual` holds, and
    /// `forced` holds whatever they show.
    pub fn of<'a>(
        cells: impl Iterator<Item = &'a str> + Clone,
        usual: Option<Decimal>,
        forced: Option<Decimal>,
    ) -> Self {
        let cells = cells.filter(|cell| !is_gap(cell));
        let mut units = cells.clone().filter_map(|cell| cell.chars().find(|c| UNITS.contains(c)));
        let unit = units.next().filter(|_| 2 * (units.count() + 1) > cells.clone().count());
        let mut fractions = cells.clone().filter(|cell| cell.contains(',')).peekable();
        let doubts_points =
            forced.is_none() && fractions.peek().is_some() && fractions.all(|c| !c.contains('.'));
        Self { decimal: forced.or_else(|| shown_decimal(cells)).or(usual), unit, doubts_points }
    }

    /// Whether a number that [`leading_number`] reads means the same here.
    pub fn is_plain(self) -> bool {
        self.decimal != Some(Decimal::Comma)
    }

    pub fn parse(self, cell: &str, form: Form) -> Parsed {
        match leading_number(cell.as_bytes()) {
            Some((number, length)) if length == cell.len() && self.is_plain() => {
                Parsed::Number(number)
            }
            _ => self.parse_slowly(cell, form),
        }
    }

    fn parse_slowly(self, cell: &str, form: Form) -> Parsed {
        let without_unit = self.unit.map(|unit| cell.replacen(unit, "", 1));
        let digits = without_unit.as_deref().map_or(cell, str::trim);
        let number = match self.decimal {
            _ if form == Form::Number => parse_with(digits.trim_end_matches('%'), Decimal::Point),
            Some(Decimal::Comma) if self.doubts_points && is_doubtful(digits, '.') => {
                return Parsed::Ambiguous;
            }
            Some(decimal) => parse_with(digits, decimal),
            None if is_doubtful(digits, ',') => return Parsed::Ambiguous,
            None => {
                parse_with(digits, Decimal::Point).or_else(|| parse_with(digits, Decimal::Comma))
            }
        };
        match number {
            Some(number) if number.is_finite() => Parsed::Number(number),
            Some(number) if number.is_infinite() => Parsed::Infinite,
            None if !is_gap(cell) => Parsed::Word,
            _ => Parsed::Gap,
        }
    }
}

/// The finite number that `bytes` starts with, and its length.
#[inline(always)]
pub fn leading_number(bytes: &[u8]) -> Option<(f64, usize)> {
    // Signs are as good as random, so a branch on them would cost as much as the digits.
    let minus = usize::from(*bytes.first()? == b'-');
    bytes.get(minus)?.is_ascii_digit().then_some(())?;
    let (size, length) = fast_float2::parse_partial::<f64, _>(&bytes[minus..]).ok()?;
    let number = f64::from_bits(size.to_bits() | (minus as u64) << 63);
    size.is_finite().then_some((number, minus + length))
}

/// A gap in any column. A spreadsheet's errors are such as `#DIV/0!` and `#NAME?`.
pub fn is_void(cell: &str) -> bool {
    let name = cell.strip_prefix('#').and_then(|rest| rest.strip_suffix(['!', '?']));
    matches!(cell, "" | "?" | "#N/A" | "#DIV/0!" | "#GETTING_DATA")
        || name.is_some_and(|name| name.len() > 2 && name.bytes().all(|b| b.is_ascii_uppercase()))
}

/// What programs write for a gap. Among bare words it may be a value, as NA is for Namibia.
pub fn is_null(cell: &str) -> bool {
    cell.starts_with(['n', 'N', '<', '\\'])
        && is_among(cell, &["na", "nan", "n/a", "null", "<na>", "nat", "\\n"])
}

/// A gap, if it stands in a column of numbers.
pub fn is_gap(cell: &str) -> bool {
    let words = ["none", "missing", "nil", "n.a.", "-", "--", "---", "–", "—", "."];
    is_void(cell) || is_null(cell) || is_among(cell, &words)
}

pub fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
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
    let votes: i64 = cells.filter(|cell| cell.contains(['.', ','])).map(vote).sum();
    (votes != 0).then_some(if votes > 0 { Decimal::Point } else { Decimal::Comma })
}

/// Whether it has a `mark` that could be the decimal one, or could group thousands.
pub fn is_doubtful(cell: &str, mark: char) -> bool {
    let reads = |decimal| parse_with(cell, decimal).is_some();
    cell.contains(mark) && reads(Decimal::Point) && reads(Decimal::Comma)
}

fn parse_with(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) if !digits.starts_with(['-', '+']) => (-1.0, digits),
        _ => (1.0, cell),
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let mut plain = String::with_capacity(cell.len());
    let grouper = whole.chars().find(|&c| c == other || GROUPERS.contains(&c));
    for (index, group) in whole.split(|c| Some(c) == grouper).enumerate() {
        let leads = (1..=3).contains(&group.len()) && !group.starts_with('0');
        let fits = if index == 0 { leads } else { group.len() == 3 };
        if grouper.is_some() && !(fits && group.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        plain.push_str(group);
    }
    if whole.len() < digits.len() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse::<f64, _>(&plain).ok().map(|number| sign * number)
}

/// Whether most of the first cells are dates or times. Their values are never needed, so it does
/// not matter whether the day or the month comes first.
pub fn are_dates<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let (year, day) = (r"(19|20)\d\d", r"\d\d?(st|nd|rd|th|\.)?");
        let month = "(jan(uary?|v|vier)?|feb(ruary?)?|févr(ier)?|mar(ch|s)?|mär(z)?|apr(il)?|\
                     avr(il)?|ma[iy]|jun[ei]?|juin|jul[iy]?|juil(let)?|aug(ust)?|août|sept?|\
                     o[ck]t|nov|d[eé][cz])(ember|ober|embre|obre)?\\.?";
        let date = format!(
            r"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d{{8}}[t_\ -]\d{{4,6}}z?
             |\d\d?[-/.]\ ?\d\d?[-/.]\ ?\d{{4}}|{year}[-/](0[1-9]|1[012])|\d\d?/{year}|{year}年.+[月日]
             |{year}[-\ ]?[qw]\d\d?|q[1-4][-/\ ]?{year}|{year}[-/\ ]{month}([-/\ ]{day})?
             |{day}[-/\ ]?{month}([-/,\ ]*\d{{2,4}})?|{month}[-/\ ]+({year}|{day}([-/,\ ]+\d{{2,4}})?)"
        );
        let time = r"(\d\d?[:h][0-5]\d(:\d\d([.,]\d+)?)?(\ ?[ap]\.?m\.?)?|\d\d?\ ?[ap]m)
                     (\ ?(z|utc|gmt|[a-z]{1,3}t|[+-]\d\d(:?\d\d)?))*";
        let weekday = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\ +)?";
        let clock = format!(r"[t_,:\ ]+(at\ )?({time}|\d\d[-.]\d\d[-.]\d\d)(\ {year})?");
        let all = format!(r"(?ix)^({weekday}({date})({clock})?|(\d+\ days?,?\ )?{time})$");
        Regex::new(&all).expect("the pattern is valid")
    });
    let is_date = |cell: &str| {
        cell.len() < 64 && cell.contains(|c: char| c.is_ascii_digit()) && DATE.is_match(cell)
    };
    let votes =
        cells.filter(|cell| !is_gap(cell)).take(25).map(|c| if is_date(c) { 1 } else { -1 });
    votes.sum::<i32>() > 0
}
