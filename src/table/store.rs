//! A table's identity, and the exact copy that a run keeps.
//!
//! The file is a line of JSON that describes the columns, then each column's values in
//! little-endian order, then a checksum of all that.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{Column, Label, Table, Values};
use crate::files::{self, FORMAT_VERSION};
use crate::{Error, Result};

/// How the file marks a row without a class.
const NO_CLASS: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
struct Layout {
    format_version: u32,
    name: String,
    rows: usize,
    /// Each column's name, and a text column's values.
    features: Vec<(String, Option<Vec<String>>)>,
    label: Option<(String, Vec<String>)>,
    folds: bool,
    /// Format 1 has none.
    #[serde(default)]
    groups: bool,
    #[serde(default = "never_serial")]
    serial: Option<bool>,
}

/// Runs of formats 1 and 2 shuffled all rows, and keep their folds.
fn never_serial() -> Option<bool> {
    Some(false)
}

impl Table {
    /// Identifies the features and classes of every row. The names of the table and its columns,
    /// constant columns and the folds do not count.
    pub fn digest(&self) -> String {
        let mut hasher = Xxh3::new();
        hasher.update(&(self.rows() as u64).to_le_bytes());
        for column in self.features.iter().filter(|column| !column.values.is_constant()) {
            column.values.for_each_key(|_, key| hasher.update(&key.to_le_bytes()));
        }
        if let Some(Label { classes, codes, .. }) = &self.label {
            let keys: Vec<u64> = classes.iter().map(|class| xxh3_64(class.as_bytes())).collect();
            for &code in codes {
                hasher.update(&code.map_or(0, |code| keys[code as usize]).to_le_bytes());
            }
        }
        format!("{:032x}", hasher.digest128())
    }

    /// Writes an exact copy.
    pub fn save(&self, path: &Path) -> Result<()> {
        let describe = |column: &Column| match &column.values {
            Values::Numbers(_) => (column.name.clone(), None),
            Values::Text { names, .. } => (column.name.clone(), Some(names.clone())),
        };
        let layout = Layout {
            format_version: FORMAT_VERSION,
            name: self.name.clone(),
            rows: self.rows(),
            features: self.features.iter().map(describe).collect(),
            label: self.label.as_ref().map(|label| (label.column.clone(), label.classes.clone())),
            folds: self.folds.is_some(),
            groups: self.groups.is_some(),
            serial: self.serial,
        };
        files::write_whole(path, |out: &mut dyn Write| {
            let mut checksum = Xxh3::new();
            let mut put = |bytes: &[u8]| -> io::Result<()> {
                checksum.update(bytes);
                out.write_all(bytes)
            };
            put(&serde_json::to_vec(&layout)?)?;
            put(b"\n")?;
            for column in &self.features {
                put(&match &column.values {
                    Values::Numbers(numbers) => encode(numbers, f64::to_le_bytes),
                    Values::Text { codes, .. } => encode(codes, u32::to_le_bytes),
                })?;
            }
            if let Some(label) = &self.label {
                put(&encode(&label.codes, |code| code.unwrap_or(NO_CLASS).to_le_bytes()))?;
            }
            for codes in self.folds.iter().chain(&self.groups) {
                put(&encode(codes, u32::to_le_bytes))?;
            }
            out.write_all(&checksum.digest().to_le_bytes())
        })
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(path: &Path) -> Result<Self> {
        let damaged = || {
            Error::input(format!(
                "the stored table {} is damaged; restore it, or start a new run",
                path.display()
            ))
        };
        let bytes = files::read(path, "stored table")?;
        let (content, _) = (bytes.split_last_chunk())
            .filter(|(content, checksum)| xxh3_64(content).to_le_bytes() == **checksum)
            .ok_or_else(damaged)?;
        let line_end = content.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
        let layout: Layout = files::parse_json(&content[..line_end], "stored table")?;
        layout
            .fill(&content[line_end + 1..])
            .filter(|table| table.check().is_ok())
            .ok_or_else(damaged)
    }
}

impl Layout {
    fn fill(self, mut bytes: &[u8]) -> Option<Table> {
        let (bytes, rows) = (&mut bytes, self.rows);
        let mut features = Vec::new();
        for (name, names) in self.features {
            let values = match names {
                None => Values::Numbers(decode(bytes, rows, f64::from_le_bytes)?),
                Some(names) => {
                    Values::Text { codes: decode(bytes, rows, u32::from_le_bytes)?, names }
                }
            };
            features.push(Column { name, values });
        }
        let mut codes = || decode(bytes, rows, u32::from_le_bytes);
        let label = match self.label {
            Some((column, classes)) => {
                let codes = codes()?.into_iter().map(|code| (code != NO_CLASS).then_some(code));
                Some(Label { column, classes, codes: codes.collect() })
            }
            None => None,
        };
        let folds = if self.folds { Some(codes()?) } else { None };
        let groups = if self.groups { Some(codes()?) } else { None };
        let (name, group_names, serial) = (self.name, Vec::new(), self.serial);
        bytes.is_empty().then_some(Table {
            name,
            features,
            label,
            folds,
            groups,
            group_names,
            serial,
        })
    }
}

fn encode<T: Copy, const N: usize>(values: &[T], to_bytes: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().map(|&value| to_bytes(value)).collect::<Vec<_>>().into_flattened()
}

fn decode<T, const N: usize>(
    bytes: &mut &[u8],
    rows: usize,
    from_bytes: impl Fn([u8; N]) -> T,
) -> Option<Vec<T>> {
    let taken = bytes.split_off(..rows.checked_mul(N)?)?;
    Some(taken.as_chunks().0.iter().map(|&chunk| from_bytes(chunk)).collect())
}
