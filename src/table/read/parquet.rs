//! Parquet, as one file or a folder of parts. Numbers go straight into their columns.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{SerializedFileReader, SerializedPageReader};
use parquet::record::Field;
use parquet::schema::types::{SchemaDescriptor, Type};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cell::Form;
use super::cells::Cells;
use super::layout::{Kind, Layout};
use super::record::{Record, Visit, trim};
use super::source::{self, MAX_BYTES, guarded, unreadable};
use crate::table::{arrow, quote};
use crate::{Error, Result, parallel, refuse, sorting};

/// With the first byte of a page or of the footer, since a gene called PAR1 can head a CSV file.
pub const SIGNATURE: &[u8] = b"PAR1\x15";

pub struct Parquet {
    pub parts: Vec<(Part, ParquetMetaData)>,
    pub rows: usize,
    /// What the first part keeps for Arrow and for pandas.
    pub arrow: Option<arrow::Schema>,
    pub pandas: Value,
}

pub enum Part {
    /// Each thread opens it for itself.
    Path(PathBuf),
    /// What came through a pipe. Its handles share their position, so it takes one thread.
    Copy(File),
}

impl Part {
    pub fn open(&self) -> std::io::Result<File> {
        match self {
            Self::Path(path) => File::open(path),
            Self::Copy(file) => file.try_clone(),
        }
    }
}

/// Whether a folder is one table in parts, as Spark, Dask and Arrow name them.
pub fn is_folder_of_parts(folder: &Path) -> bool {
    let is_numbered = |part: &PathBuf| {
        let name = part.file_name().unwrap_or_default().to_string_lossy();
        let rest = name.strip_prefix("part").map(|rest| rest.trim_start_matches(['-', '.', '_']));
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    folder.is_dir()
        && (folder.extension().is_some_and(|end| end == "parquet")
            || parts_in(folder).is_ok_and(|parts| {
                folder.join("_SUCCESS").exists() || parts.iter().all(is_numbered)
            }))
}

/// A folder's files, without the writer's own notes. `part.9` comes before `part.10`.
pub fn parts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(['.', '_']) {
            continue;
        } else if path.is_dir() && name.contains('=') {
            let name = quote(&name);
            refuse!("this folder is partitioned, as by {name}; save the table without partitions");
        } else if !(name.ends_with(".parquet") || name.ends_with(".pq")) {
            refuse!("this is a folder, and not one of Parquet parts; give the table's file");
        }
        parts.push(path);
    }
    if parts.is_empty() {
        refuse!("this folder is empty; give the table's file");
    }
    sorting::sort_by_key(&mut parts, |path| (path.as_os_str().len(), path.clone()));
    Ok(parts)
}

impl Parquet {
    pub fn open(files: Vec<Part>) -> Result<(Self, Layout)> {
        let (mut parts, mut rows, mut bytes) = (Vec::new(), 0_usize, 0_u64);
        for part in files {
            let file = part.open().map_err(unreadable)?;
            let read = || ParquetMetaDataReader::new().parse_and_finish(&file).map_err(damaged);
            let about = guarded("Parquet", read)?;
            for group in about.row_groups() {
                rows = rows.saturating_add(usize::try_from(group.num_rows()).map_err(damaged)?);
                bytes = bytes.saturating_add(group.total_byte_size().unsigned_abs());
            }
            parts.push((part, about));
        }
        if bytes > MAX_BYTES {
            return Err(unreadable(std::io::ErrorKind::FileTooLarge.into()));
        } else if rows == 0 {
            refuse!("the table is empty: it has no rows");
        }
        let about = parts[0].1.file_metadata();
        let fields = about.schema().get_fields();
        for (part, other) in &parts {
            if let Part::Path(path) = part
                && other.file_metadata().schema().get_fields() != fields
            {
                let part = quote(&path.file_name().unwrap_or_default().to_string_lossy());
                refuse!("the part {part} has other columns than the first; give one table's parts");
            }
        }
        let kept = |key: &str| {
            about.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
        };
        let pandas: Value = kept("pandas").and_then(|text| text.parse().ok()).unwrap_or_default();
        let arrow = kept(arrow::KEY).and_then(|text| arrow::Schema::decode(text, fields.len()));
        let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
        let dtypes: FxHashMap<_, _> =
            listed("columns").map(|column| (column["field_name"].as_str(), column)).collect();
        let declare = |(at, field): (usize, &Arc<Type>)| {
            let dtype = dtypes.get(&Some(field.name())).copied().unwrap_or(&Value::Null);
            let is_period = dtype["numpy_type"].as_str().is_some_and(|t| t.starts_with("period"));
            let kind = match arrow.as_ref().and_then(|schema| schema.duration(at)) {
                _ if dtype["pandas_type"] == "categorical" => Kind::Nominal,
                None if !is_period => kind(field),
                _ => Kind::Dates,
            };
            (field.name().trim().to_owned(), kind)
        };
        let mut layout =
            Layout::declared(fields.iter().enumerate().map(declare).collect(), Vec::new());
        for column in &mut layout.columns {
            column.is_index |= listed("index_columns").any(|name| *name == *column.typed);
        }
        Ok((Self { parts, rows, arrow, pandas }, layout))
    }

    pub fn schema(&self) -> &SchemaDescriptor {
        self.parts[0].1.file_metadata().schema_descr()
    }

    /// Fills the columns at these positions.
    pub fn fill(&self, positions: &[usize], columns: &mut [Cells]) -> Result<()> {
        let schema = self.schema();
        let roots =
            Vec::from_iter((0..schema.num_columns()).map(|l| schema.get_column_root_idx(l)));
        let at_once =
            if matches!(self.parts[0].0, Part::Path(_)) { 1 } else { columns.len().max(1) };
        let fill = |(columns, positions): (&mut [Cells], &[usize])| {
            columns.iter_mut().zip(positions).try_for_each(|(cells, &at)| {
                let leaf = roots.partition_point(|&root| root < at);
                guarded("Parquet", || self.fill_one(leaf, cells).map_err(damaged))
            })
        };
        parallel::try_map(columns.chunks_mut(at_once).zip(positions.chunks(at_once)), fill)
            .map(drop)
    }

    fn fill_one(&self, leaf: usize, cells: &mut Cells) -> ParquetResult<()> {
        let column = self.schema().column(leaf);
        let is_changed = matches!(
            column.converted_type(),
            ConvertedType::DECIMAL | ConvertedType::UINT_32 | ConvertedType::UINT_64
        );
        let field = column.self_type();
        let is_plain = !is_changed && kind(field) == Kind::Numbers;
        let mut to = Filler { cells, field, is_plain, row: 0, codes: FxHashMap::default() };
        for (part, about) in &self.parts {
            let file = Arc::new(part.open()?);
            for group in about.row_groups() {
                let (n, c) = (group.num_rows() as usize, &column);
                let pages = SerializedPageReader::new(file.clone(), group.column(leaf), n, None)?;
                let bytes = |value: &ByteArray| Field::convert_byte_array(c, value.clone());
                use ColumnReader::*;
                match get_column_reader(column.clone(), Box::new(pages)) {
                    BoolColumnReader(r) => {
                        to.pull(r, n, |&v| Some(v.into()), |&v| Ok(Field::Bool(v)))
                    }
                    Int32ColumnReader(r) => {
                        to.pull(r, n, |&v| Some(v.into()), |&v| Ok(Field::convert_int32(c, v)))
                    }
                    Int64ColumnReader(r) => {
                        to.pull(r, n, |&v| Some(v as f64), |&v| Ok(Field::convert_int64(c, v)))
                    }
                    Int96ColumnReader(r) => {
                        to.pull(r, n, |_| None, |&v| Ok(Field::convert_int96(c, v)))
                    }
                    FloatColumnReader(r) => {
                        to.pull(r, n, |&v| Some(v.into()), |&v| Ok(Field::Float(v)))
                    }
                    DoubleColumnReader(r) => to.pull(r, n, |&v| Some(v), |&v| Ok(Field::Double(v))),
                    ByteArrayColumnReader(r) => to.pull(r, n, |_| None, bytes),
                    FixedLenByteArrayColumnReader(r) => to.pull(r, n, |_| None, |v| bytes(v)),
                }?;
            }
        }
        Ok(())
    }

    /// The rows as text, to write them out again.
    pub fn scan(&self, visit: Visit) -> Result<()> {
        let (fields, mut record) = (self.schema().root_schema().get_fields(), Record::default());
        let durations =
            Vec::from_iter((0..fields.len()).map(|at| self.arrow.as_ref()?.duration(at)));
        guarded("Parquet", || {
            for (part, _) in &self.parts {
                for row in
                    SerializedFileReader::new(part.open().map_err(unreadable)?).map_err(damaged)?
                {
                    record.restart(record.line + 1);
                    let values = row.map_err(damaged)?.into_columns();
                    for (at, (_, value)) in values.into_iter().enumerate() {
                        let cell = match (value, durations[at]) {
                            (Field::Long(ticks), Some(decimals)) => duration(ticks, decimals),
                            (value, _) => text(value, &fields[at]),
                        };
                        record.push(&cell, Form::Quoted)?;
                    }
                    if !visit(&record)? {
                        return Ok(());
                    }
                }
            }
            Ok(())
        })
    }
}

/// Puts a column's values into its cells.
struct Filler<'a> {
    cells: &'a mut Cells,
    field: &'a Type,
    /// Whether a number is stored as itself.
    is_plain: bool,
    row: usize,
    /// In a column of text, the codes of the numbers so far, so that each is spelled once.
    codes: FxHashMap<u64, u32>,
}

impl Filler<'_> {
    /// Reads the `rows` of one chunk.
    fn pull<T: DataType>(
        &mut self,
        mut reader: ColumnReaderImpl<T>,
        rows: usize,
        number: impl Fn(&T::T) -> Option<f64>,
        field: impl Fn(&T::T) -> ParquetResult<Field>,
    ) -> ParquetResult<()> {
        let (mut levels, mut values, end) = (Vec::new(), Vec::new(), self.row + rows);
        while self.row < end {
            levels.clear();
            values.clear();
            let wanted = (end - self.row).min(4096);
            let (read, ..) = reader.read_records(wanted, Some(&mut levels), None, &mut values)?;
            let numbers = Vec::from_iter(values.iter().map(|v| number(v).unwrap_or(f64::INFINITY)));
            self.put(read, &levels, &numbers, &|at| field(&values[at]))?;
        }
        Ok(())
    }

    /// Adds so many rows. Those at level 0 are gaps, and the others have a number, infinite if it
    /// is none, and a field. A column that cannot have gaps has no levels.
    fn put(
        &mut self,
        rows: usize,
        levels: &[i16],
        numbers: &[f64],
        field: &dyn Fn(usize) -> ParquetResult<Field>,
    ) -> ParquetResult<()> {
        if rows == 0 {
            return Err(std::io::Error::other("a column ends early").into());
        } else if let Cells::Numbers(own) = self.cells
            && self.is_plain
            && numbers.len() == rows
            && !numbers.iter().fold(false, |any, number| any | number.is_infinite())
        {
            own.values.extend(numbers);
            self.row += rows;
            return Ok(());
        }
        let mut places = 0..;
        for row in 0..rows {
            self.row += 1;
            let at = if levels.get(row) == Some(&0) { None } else { places.next() };
            let number = at.map_or(f64::NAN, |at| numbers[at]);
            let key = (number.abs() < 1e15).then_some(number.to_bits());
            match &mut *self.cells {
                Cells::Numbers(own) if self.is_plain && !number.is_infinite() => {
                    own.values.push(number)
                }
                Cells::Text(own) if let Some(&code) = key.and_then(|key| self.codes.get(&key)) => {
                    own.codes.push(code);
                }
                cells => {
                    let text = text(at.map_or(Ok(Field::Null), field)?, self.field);
                    cells.push((trim(&text), Form::Quoted), self.row);
                    if let Cells::Text(own) = cells {
                        self.codes.extend(key.zip(own.codes.last().copied()));
                    }
                }
            }
        }
        Ok(())
    }
}

fn kind(field: &Type) -> Kind {
    use {ConvertedType as C, LogicalType as L};
    let about = field.get_basic_info();
    if field.is_group() || about.repetition() == Repetition::REPEATED {
        return Kind::Nested;
    }
    match (field.get_physical_type(), about.converted_type(), about.logical_type_ref()) {
        (Physical::INT96, ..)
        | (_, C::DATE | C::TIME_MILLIS | C::TIME_MICROS, _)
        | (_, C::TIMESTAMP_MILLIS | C::TIMESTAMP_MICROS, _)
        | (.., Some(L::Date | L::Time(_) | L::Timestamp(_))) => Kind::Dates,
        (_, C::DECIMAL, _) | (.., Some(L::Float16)) => Kind::Numbers,
        (Physical::BOOLEAN | Physical::BYTE_ARRAY, ..) | (.., Some(L::Uuid)) => Kind::Nominal,
        (Physical::FIXED_LEN_BYTE_ARRAY, ..) => Kind::Nested,
        _ => Kind::Numbers,
    }
}

/// A value as pandas would write it to a CSV file.
fn text(value: Field, field: &Type) -> String {
    let decimals = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    };
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    match (value, field.get_basic_info().logical_type_ref()) {
        (Field::Null, _) => String::new(),
        (Field::Double(number), _) if number.is_nan() => String::new(),
        (Field::Float(number), _) if number.is_nan() => String::new(),
        (Field::Double(number), _) => number.to_string(),
        (Field::Float(number), _) => number.to_string(),
        (value @ Field::Decimal(_), _) => value.to_string().trim_suffix('.').into(),
        (Field::Str(text), _) => text,
        (Field::Bool(truth), _) => if truth { "True" } else { "False" }.into(),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) if bytes.len() == 16 => {
            [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes.data()[part])).join("-")
        }
        (Field::Bytes(bytes), _) => {
            bytes.as_utf8().map_or_else(|_| hex(bytes.data()), String::from)
        }
        (Field::Long(ticks), Some(LogicalType::Time(time))) => clock(ticks, decimals(&time.unit)).1,
        (
            Field::Long(ticks) | Field::TimestampMillis(ticks) | Field::TimestampMicros(ticks),
            Some(LogicalType::Timestamp(time)),
        ) => {
            let (days, clock) = clock(ticks, decimals(&time.unit));
            let zone = if time.is_adjusted_to_u_t_c { "+00:00" } else { "" };
            format!("{} {clock}{zone}", Field::Date(days as i32))
        }
        (other, _) => other.to_string(),
    }
}

fn duration(ticks: i64, decimals: u32) -> String {
    let (days, clock) = clock(ticks, decimals);
    format!("{days} days {}{clock}", if days < 0 { "+" } else { "" })
}

/// Whole days and the time of day, from ticks with so many decimals of a second.
fn clock(ticks: i64, decimals: u32) -> (i64, String) {
    let second = 10_i64.pow(decimals);
    let (time, fraction) = (ticks.div_euclid(second).rem_euclid(86_400), ticks.rem_euclid(second));
    let mut text = format!("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
    if fraction > 0 {
        text += &format!(".{fraction:0width$}", width = decimals as usize);
    }
    (ticks.div_euclid(86_400 * second), text)
}

fn damaged(cause: impl ToString) -> Error {
    source::damaged("Parquet", cause)
}
