//! Telling whether a table holds rows that were trained on, from a small sample of row hashes.

use std::collections::BTreeMap;
use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Table, Values};
use crate::random::scattered;

/// Distinct rows in a sample.
const SAMPLE: usize = 256;
/// The same where single rows are to be recognised.
const LARGE_SAMPLE: usize = 1 << 14;
/// The cells that are kept to know rows by some of their columns, from at least so many rows.
const CELLS: (usize, usize) = (1 << 13, 16);
/// With fewer distinct rows, two samples may be equal by chance.
const LEAST_DISTINCT: usize = 8;
/// The log likelihood ratio past which shared rows are not put down to chance.
const EVIDENCE: f64 = 12.0;
/// The share of rows, beyond those expected by chance, that counts as reuse.
const SHARE: f64 = 0.1;

/// The rows with the lowest hashes. Any table that has one of those rows ranks it as low, so two
/// samples can be compared whatever the tables' sizes and orders.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint {
    /// The columns that were hashed: the features that are not constant.
    columns: Vec<String>,
    /// Hexadecimal hashes between spaces. `*N` follows one that N rows have.
    #[schemars(with = "String")]
    rows: Sample,
    /// For each column, a hexadecimal byte of each cell's hash in some rows, to know those when
    /// columns are gone. Formats 1 and 2 have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cells: Vec<String>,
    /// A hash of each whole column, to know the very same rows from any of their columns.
    #[schemars(with = "String")]
    whole_columns: Sample,
    /// Hashes of the groups' names, if the rows had groups.
    #[serde(default, skip_serializing_if = "Sample::is_empty")]
    #[schemars(with = "String")]
    groups: Sample,
    /// Whether the samples have room for 16,384 hashes, and not 256.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_large: bool,
}

/// How many rows have each hash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct Sample(BTreeMap<u64, u32>);

impl Fingerprint {
    /// The names of the table's features, without the constant ones.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Enough to tell whether another table shares many rows with this one.
    pub fn of(table: &Table) -> Self {
        Self::with_room(table, false)
    }

    /// Also enough to tell which rows and groups it shares, up to 16,384 distinct ones.
    pub fn large(table: &Table) -> Self {
        Self::with_room(table, true)
    }

    fn with_room(table: &Table, is_large: bool) -> Self {
        let (rows, whole_columns) = hash(varying(table), table.rows());
        let kept = (CELLS.0 / whole_columns.len().max(1)).clamp(CELLS.1, SAMPLE);
        let kept = Vec::from_iter(scattered(table.rows()).take(kept));
        let bytes = |(name, values): (&String, &Values)| {
            let mut text = String::new();
            for_each_cell(name, &values.select(&kept), |_, cell| {
                let _ = write!(text, "{:02x}", cell as u8);
            });
            text
        };
        let mut fingerprint = Self {
            cells: varying(table).map(bytes).collect(),
            columns: varying(table).map(|(name, _)| name.clone()).collect(),
            rows: Sample::default(),
            whole_columns: Sample(whole_columns.into_iter().map(|hash| (hash, 1)).collect()),
            groups: Sample::default(),
            is_large,
        };
        fingerprint.rows = Sample::lowest(rows, fingerprint.room());
        fingerprint.groups = Sample::lowest(group_hashes(table), fingerprint.room());
        fingerprint
    }

    fn room(&self) -> usize {
        if self.is_large { LARGE_SAMPLE } else { SAMPLE }
    }

    /// The fingerprint of the rows so far together with those of `table`.
    #[must_use]
    pub fn including(mut self, table: &Table) -> Self {
        self.rows.include(self.hashes(table), self.room());
        self.groups.include(group_hashes(table), self.room());
        self
    }

    /// Whether the rows had groups with names.
    pub(crate) fn has_groups(&self) -> bool {
        !self.groups.is_empty()
    }

    /// For each row of `table`, whether it may be a copy of a fingerprinted one. Empty if the
    /// columns differ.
    pub(crate) fn copied_rows(&self, table: &Table) -> Vec<bool> {
        self.rows.suspects(&self.hashes(table), self.room())
    }

    /// For each row of `table`, whether it may be of a fingerprinted group. Empty without groups.
    pub(crate) fn rows_of_known_groups(&self, table: &Table) -> Vec<bool> {
        self.groups.suspects(&group_hashes(table), self.room())
    }

    /// About how many rows there were: the lowest hashes take up their share of the range.
    pub(crate) fn estimated_rows(&self) -> usize {
        let sampled = self.rows.rows_where(|_, _| true);
        let ceiling = self.rows.0.keys().nth(self.room() - 1);
        ceiling.map_or(sampled, |&hash| sampled * (1u64 << 48) as f64 / hash as f64) as usize
    }

    /// Whether `table` shares more rows with the fingerprinted one than chance explains.
    pub fn is_reused_by(&self, table: &Table) -> bool {
        let (old, ceiling) = (&self.rows, self.rows.ceiling(self.room()));
        let new = Sample::count(self.hashes(table).into_iter().filter(|&hash| hash <= ceiling));
        let is_same = !new.is_empty() && new == *old;
        let by_name = table.by_name();
        let is_narrowed = self.columns.iter().any(|name| !by_name.contains_key(&**name));
        (is_same && old.0.len() >= LEAST_DISTINCT)
            || new.overlaps(old)
            || ((is_same || is_narrowed) && self.has_columns_of(table))
            || (is_narrowed && self.overlaps_in_shared_columns(table))
    }

    /// Whether most of the table's columns are the very same as fingerprinted ones.
    fn has_columns_of(&self, table: &Table) -> bool {
        let (_, columns) = hash(varying(table), table.rows());
        let same = columns.iter().filter(|hash| self.whole_columns.0.contains_key(hash));
        2 * same.count() > columns.len()
    }

    /// Whether the kept rows turn up in `table`, going by the columns that it has.
    fn overlaps_in_shared_columns(&self, table: &Table) -> bool {
        let kept = self.cells.first().map_or(0, |bytes| bytes.len() / 2);
        let (mut old, mut new) = (vec![0; kept], vec![0; table.rows()]);
        let extend = |hash: &mut u64, byte: u8| *hash = xxh3_64_with_seed(&[byte], *hash);
        let (by_name, mut shared) = (table.by_name(), 0);
        for (name, bytes) in self.columns.iter().zip(&self.cells) {
            let Some(values) = by_name.get(&**name) else { continue };
            for (row, hash) in old.iter_mut().enumerate() {
                let byte = bytes.get(2 * row..2 * row + 2).unwrap_or_default();
                extend(hash, u8::from_str_radix(byte, 16).unwrap_or_default());
            }
            for_each_cell(name, values, |row, cell| extend(&mut new[row], cell as u8));
            shared += 1;
        }
        // One column's values may well be a design that new rows share.
        shared > 1 && Sample::count(old).overlaps(&Sample::count(new))
    }

    /// Each row's hash. Columns are matched by name, else by position, else there are no hashes.
    fn hashes(&self, table: &Table) -> Vec<u64> {
        let all = || table.features.iter();
        let by_name = table.by_name();
        let named: Option<Vec<&Values>> =
            self.columns.iter().map(|name| by_name.get(&**name).copied()).collect();
        let columns = named.unwrap_or_else(|| {
            let keep_all = all().len() == self.columns.len();
            all().map(|c| &c.values).filter(|values| keep_all || !values.is_constant()).collect()
        });
        if columns.is_empty() || columns.len() != self.columns.len() {
            return Vec::new();
        }
        hash(self.columns.iter().zip(columns), table.rows()).0
    }
}

/// Of each row's group's name; empty without named groups.
fn group_hashes(table: &Table) -> Vec<u64> {
    let names = Vec::from_iter(table.group_names.iter().map(|name| xxh3_64(name.as_bytes()) >> 16));
    table.groups.iter().flatten().filter_map(|&group| names.get(group as usize).copied()).collect()
}

fn varying(table: &Table) -> impl Iterator<Item = (&String, &Values)> {
    table.features.iter().map(|c| (&c.name, &c.values)).filter(|(_, values)| !values.is_constant())
}

/// The hash of each row, and of each column with its cells in their order.
fn hash<'a>(
    columns: impl Iterator<Item = (&'a String, &'a Values)>,
    rows: usize,
) -> (Vec<u64>, Vec<u64>) {
    let (mut of_rows, mut of_columns) = (vec![0u64; rows], Vec::new());
    for (name, values) in columns {
        let mut whole = 0u64;
        for_each_cell(name, values, |row, cell| {
            of_rows[row] ^= cell >> 16;
            whole = whole.wrapping_mul(33).wrapping_add(cell);
        });
        of_columns.push(whole >> 16);
    }
    (of_rows, of_columns)
}

/// Gives each row of a column with the hash of its cell.
fn for_each_cell(name: &str, values: &Values, mut visit: impl FnMut(usize, u64)) {
    let seed = xxh3_64(name.as_bytes());
    values.for_each_key(|row, key| {
        // A trip through a spreadsheet or pandas can change a number's last digits.
        let rounded = key.wrapping_add(1 << 19) >> 20;
        visit(row, xxh3_64_with_seed(&rounded.to_le_bytes(), seed));
    });
}

impl Sample {
    fn count(hashes: impl IntoIterator<Item = u64>) -> Self {
        let mut counts = BTreeMap::new();
        hashes.into_iter().for_each(|hash| *counts.entry(hash).or_default() += 1);
        Self(counts)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.draws_on(other) || other.draws_on(self)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Up to this hash, the sample has all that there were.
    fn ceiling(&self, room: usize) -> u64 {
        self.0.keys().nth(room - 1).copied().unwrap_or(u64::MAX)
    }

    fn include(&mut self, hashes: Vec<u64>, room: usize) {
        for (hash, count) in Self::lowest(hashes, room).0 {
            // Rows that are shown again are not more common for it.
            let known = self.0.entry(hash).or_default();
            *known = count.max(*known);
        }
        while self.0.len() > room {
            self.0.pop_last();
        }
    }

    /// Which of `hashes` may be among those that were sampled. Those above the ceiling cannot be
    /// checked, so they are trusted only if none below it is.
    fn suspects(&self, hashes: &[u64], room: usize) -> Vec<bool> {
        let is_known = |hash: &u64| self.0.contains_key(hash);
        let ceiling = if hashes.iter().any(is_known) { self.ceiling(room) } else { u64::MAX };
        hashes.iter().map(|hash| *hash > ceiling || is_known(hash)).collect()
    }

    fn lowest(hashes: Vec<u64>, room: usize) -> Self {
        let (mut counts, mut ceiling) = (BTreeMap::new(), u64::MAX);
        for hash in hashes {
            if hash < ceiling {
                *counts.entry(hash).or_default() += 1;
                if counts.len() > room {
                    ceiling = counts.pop_last().map_or(ceiling, |(highest, _)| highest);
                }
            }
        }
        Self(counts)
    }

    fn rows_where(&self, wanted: impl Fn(u64, u32) -> bool) -> f64 {
        let chosen = self.0.iter().filter(|&(&hash, &count)| wanted(hash, count));
        chosen.map(|(_, &count)| f64::from(count)).sum()
    }

    /// A fresh row coincides with one of `source` about as often as the rows of `source` coincide
    /// with each other (Good and Turing). This tests whether ours do so clearly more often.
    fn draws_on(&self, source: &Self) -> bool {
        let (ours, theirs) = (self.rows_where(|_, _| true), source.rows_where(|_, _| true));
        let shared = self.rows_where(|hash, _| source.0.contains_key(&hash));
        let repeated = source.rows_where(|_, count| count > 1);
        let chance = repeated / theirs;
        let evidence = log_likelihood(shared, ours) + log_likelihood(repeated, theirs)
            - log_likelihood(shared + repeated, ours + theirs);
        // Fresh rows of one kind hit the source's common rows often, but reuse hits its rare ones too.
        let rare = self.0.keys().filter(|hash| source.0.get(hash) == Some(&1)).count() as f64;
        let once = self.rows_where(|hash, _| source.0.get(&hash) == Some(&1));
        let hits_rare = 2.0 * rare > (1.0 - chance) * (shared - once + rare);
        shared / ours - chance > SHARE * (1.0 - chance) && evidence > EVIDENCE && hits_rare
    }
}

/// Of `hits` in `tries`, at the rate that fits them best.
fn log_likelihood(hits: f64, tries: f64) -> f64 {
    let term = |count: f64| if count > 0.0 { count * libm::log(count / tries) } else { 0.0 };
    term(hits) + term(tries - hits)
}

impl From<Sample> for String {
    fn from(sample: Sample) -> Self {
        let entry = |(hash, count): (u64, u32)| match count {
            1 => format!("{hash:x}"),
            _ => format!("{hash:x}*{count}"),
        };
        sample.0.into_iter().map(entry).collect::<Vec<_>>().join(" ")
    }
}

impl TryFrom<String> for Sample {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let entry = |entry: &str| {
            let (hash, count) = entry.split_once('*').unwrap_or((entry, "1"));
            Some((u64::from_str_radix(hash, 16).ok()?, count.parse().ok()?))
        };
        let counts: Option<_> = text.split_whitespace().map(entry).collect();
        counts.map(Self).ok_or("the fingerprint is not a list of row hashes")
    }
}
