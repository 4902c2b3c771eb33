//! Parquet files, whose numbers go straight into their columns.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::file::reader::{FileReader, SerializedFileReader, SerializedPageReader};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, Type};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::cell::Form;
use super::cells::Cells;
use super::layout::{Kind, Layout};
use super::record::{Record, Visit, trim};
use super::source::{self, MAX_BYTES, guarded, unreadable};
use crate::{Error, Result, refuse};

/// With the first byte of a page or of the footer, since a gene called PAR1 can head a CSV file.
pub const SIGNATURE: &[u8] = b"PAR1\x15";

pub struct Parquet {
    pub reader: SerializedFileReader<File>,
    pub file: Arc<File>,
    /// Where each thread can open the file for itself. Copies of a handle share their position.
    path: Option<String>,
    pub rows: usize,
}

impl Parquet {
    pub fn open(file: File, path: Option<String>) -> Result<(Self, Layout)> {
        let reader =
            SerializedFileReader::new(file.try_clone().map_err(unreadable)?).map_err(damaged)?;
        let (mut rows, mut bytes) = (0_usize, 0_u64);
        for group in reader.metadata().row_groups() {
            rows = rows.saturating_add(usize::try_from(group.num_rows()).map_err(damaged)?);
            bytes = bytes.saturating_add(group.total_byte_size().unsigned_abs());
        }
        if bytes > MAX_BYTES {
            return Err(unreadable(std::io::ErrorKind::FileTooLarge.into()));
        } else if rows == 0 {
            refuse!("the table is empty: it has no rows");
        }
        let about = reader.metadata().file_metadata();
        let pandas =
            about.key_value_metadata().into_iter().flatten().find(|pair| pair.key == "pandas");
        let pandas: Value =
            pandas.and_then(|pair| pair.value.as_ref()?.parse().ok()).unwrap_or_default();
        let listed = |key: &str| pandas[key].as_array().into_iter().flatten();
        let coded: Vec<&Value> =
            listed("columns").filter(|c| c["pandas_type"] == "categorical").collect();
        let declare = |field: &Arc<Type>| {
            let is_coded = coded.iter().any(|column| column["field_name"] == field.name());
            (field.name().trim().to_owned(), if is_coded { Kind::Nominal } else { kind(field) })
        };
        let mut layout =
            Layout::declared(about.schema().get_fields().iter().map(declare).collect(), Vec::new());
        for column in &mut layout.columns {
            column.is_index |= listed("index_columns").any(|name| *name == *column.typed);
        }
        Ok((Self { reader, file: Arc::new(file), path, rows }, layout))
    }

    /// Fills the columns at these positions.
    pub fn fill(&self, positions: &[usize], columns: &mut [Cells]) -> Result<()> {
        let schema = self.reader.metadata().file_metadata().schema_descr();
        let roots: Vec<usize> =
            (0..schema.num_columns()).map(|leaf| schema.get_column_root_idx(leaf)).collect();
        let at_once = if self.path.is_some() { 1 } else { columns.len().max(1) };
        columns.par_iter_mut().zip(positions).with_min_len(at_once).try_for_each(|(cells, &at)| {
            let own = self.path.as_ref().map(File::open).transpose().map_err(unreadable)?;
            let file = own.map_or_else(|| self.file.clone(), Arc::new);
            let leaf = roots.partition_point(|&root| root < at);
            guarded("Parquet", || self.fill_one(&file, leaf, cells).map_err(damaged))
        })
    }

    fn fill_one(&self, file: &Arc<File>, leaf: usize, cells: &mut Cells) -> ParquetResult<()> {
        let column = self.reader.metadata().file_metadata().schema_descr().column(leaf);
        let is_changed = matches!(
            column.converted_type(),
            ConvertedType::DECIMAL | ConvertedType::UINT_32 | ConvertedType::UINT_64
        );
        let is_plain = !is_changed && kind(column.self_type()) == Kind::Numbers;
        let mut to =
            Filler { cells, column: &column, is_plain, row: 0, codes: FxHashMap::default() };
        for group in self.reader.metadata().row_groups() {
            let (n, c) = (group.num_rows() as usize, &column);
            let pages = SerializedPageReader::new(file.clone(), group.column(leaf), n, None)?;
            let bytes = |value: ByteArray| Field::convert_byte_array(c, value);
            use ColumnReader::*;
            match get_column_reader(column.clone(), Box::new(pages)) {
                BoolColumnReader(r) => to.pull(r, n, |&v| Some(v.into()), |v| Ok(Field::Bool(v))),
                Int32ColumnReader(r) => {
                    to.pull(r, n, |&v| Some(v.into()), |v| Ok(Field::convert_int32(c, v)))
                }
                Int64ColumnReader(r) => {
                    to.pull(r, n, |&v| Some(v as f64), |v| Ok(Field::convert_int64(c, v)))
                }
                Int96ColumnReader(r) => to.pull(r, n, |_| None, |v| Ok(Field::convert_int96(c, v))),
                FloatColumnReader(r) => to.pull(r, n, |&v| Some(v.into()), |v| Ok(Field::Float(v))),
                DoubleColumnReader(r) => to.pull(r, n, |&v| Some(v), |v| Ok(Field::Double(v))),
                ByteArrayColumnReader(r) => to.pull(r, n, |_| None, bytes),
                FixedLenByteArrayColumnReader(r) => to.pull(r, n, |_| None, |v| bytes(v.into())),
            }?;
        }
        Ok(())
    }

    /// The rows as text, to write them out again.
    pub fn scan(&self, visit: Visit) -> Result<()> {
        let (fields, mut record) =
            (self.reader.metadata().file_metadata().schema().get_fields(), Record::default());
        guarded("Parquet", || {
            for row in self.reader.get_row_iter(None).map_err(damaged)? {
                record.restart(record.line + 1);
                for ((_, value), field) in
                    row.map_err(damaged)?.into_columns().into_iter().zip(fields)
                {
                    record.push(&text(value, field), Form::Quoted)?;
                }
                if !visit(&record)? {
                    break;
                }
            }
            Ok(())
        })
    }
}

/// Puts a column's values into its cells.
struct Filler<'a> {
    cells: &'a mut Cells,
    column: &'a ColumnDescPtr,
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
        field: impl Fn(T::T) -> ParquetResult<Field>,
    ) -> ParquetResult<()> {
        let (mut levels, mut values, end) = (Vec::new(), Vec::new(), self.row + rows);
        while self.row < end {
            levels.clear();
            let (read, ..) = reader.read_records(
                (end - self.row).min(4096),
                Some(&mut levels),
                None,
                &mut values,
            )?;
            let is_finite = |all, value| all & number(value).is_some_and(|n| !n.is_infinite());
            if let Cells::Numbers(own) = self.cells
                && self.is_plain
                && read > 0
                && values.len() == read
                && values.iter().fold(true, is_finite)
            {
                own.values.extend(values.drain(..).map(|value| number(&value).unwrap_or_default()));
                self.row += read;
                continue;
            }
            let mut values = values.drain(..);
            for row in 0..read.max(1) {
                // A column that cannot have gaps has no levels.
                let value = match levels.get(row) {
                    Some(0) => None,
                    _ => Some(
                        values
                            .next()
                            .ok_or_else(|| std::io::Error::other("a column ends early"))?,
                    ),
                };
                self.put(value.as_ref().and_then(&number), || {
                    value.map_or(Ok(Field::Null), &field)
                })?;
            }
        }
        Ok(())
    }

    fn put(
        &mut self,
        number: Option<f64>,
        field: impl FnOnce() -> ParquetResult<Field>,
    ) -> ParquetResult<()> {
        self.row += 1;
        let key = number.filter(|number| number.abs() < 1e15).map(f64::to_bits);
        match (&mut *self.cells, number, key.and_then(|key| self.codes.get(&key))) {
            (Cells::Numbers(own), Some(n), _) if self.is_plain && !n.is_infinite() => {
                own.values.push(n)
            }
            (Cells::Text(own), _, Some(&code)) => own.codes.push(code),
            _ => {
                self.cells
                    .push((trim(&text(field()?, self.column.self_type())), Form::Quoted), self.row);
                if let Cells::Text(own) = self.cells {
                    self.codes.extend(key.zip(own.codes.last().copied()));
                }
            }
        }
        Ok(())
    }
}

fn kind(field: &Type) -> Kind {
    use ConvertedType as C;
    let about = field.get_basic_info();
    if field.is_group() || about.repetition() == parquet::basic::Repetition::REPEATED {
        return Kind::Nested;
    }
    match (field.get_physical_type(), about.converted_type(), about.logical_type_ref()) {
        (Physical::INT96, ..)
        | (
            _,
            C::DATE | C::TIME_MILLIS | C::TIME_MICROS | C::TIMESTAMP_MILLIS | C::TIMESTAMP_MICROS,
            _,
        )
        | (.., Some(LogicalType::Date | LogicalType::Time(_) | LogicalType::Timestamp(_))) => {
            Kind::Dates
        }
        (_, C::DECIMAL, _) | (.., Some(LogicalType::Float16)) => Kind::Numbers,
        (Physical::BOOLEAN | Physical::BYTE_ARRAY, ..) => Kind::Text,
        (Physical::FIXED_LEN_BYTE_ARRAY, ..) => Kind::Nested,
        _ => Kind::Numbers,
    }
}

/// A value as pandas would write it to a CSV file.
fn text(value: Field, field: &Type) -> String {
    let micros = |count: i64, unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => count.saturating_mul(1000),
        TimeUnit::MICROS => count,
        TimeUnit::NANOS => count.div_euclid(1000),
    };
    match (value, field.get_basic_info().logical_type_ref()) {
        (Field::Null, _) => String::new(),
        (Field::Double(number), _) if number.is_nan() => String::new(),
        (Field::Str(text), _) => text,
        (Field::Bytes(bytes), _) => String::from_utf8_lossy(bytes.data()).into(),
        (Field::Bool(truth), _) => if truth { "True" } else { "False" }.into(),
        (Field::Double(number), _) => number.to_string(),
        (Field::Float(number), _) if number.is_nan() => String::new(),
        (Field::Float(number), _) => number.to_string(),
        (Field::Long(n), Some(LogicalType::Time(time))) => {
            Field::TimeMicros(micros(n, &time.unit)).to_string()
        }
        (
            Field::Long(n) | Field::TimestampMillis(n) | Field::TimestampMicros(n),
            Some(LogicalType::Timestamp(time)),
        ) => {
            let text = Field::TimestampMicros(micros(n, &time.unit)).to_string();
            text.replace(".000000", "")
                .replace(" +00:00", if time.is_adjusted_to_u_t_c { "+00:00" } else { "" })
        }
        (other, _) => other.to_string(),
    }
}

fn damaged(cause: impl ToString) -> Error {
    source::damaged("Parquet", cause)
}
