//! Parquet files, whose numbers go straight into their columns.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::Result as ParquetResult;
use parquet::file::reader::{FileReader, SerializedFileReader, SerializedPageReader};
use parquet::record::Field;
use parquet::schema::types::Type;
use rayon::prelude::*;
use serde_json::Value;

use super::cell::Form;
use super::cells::Cells;
use super::layout::{Kind, Layout};
use super::record::{Record, Visit};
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
        let (c, mut row) = (&column, 0);
        if let Cells::Numbers(numbers) = cells {
            numbers.values.reserve_exact(self.rows);
        }
        let is_plain = kind(c.self_type()) == Kind::Numbers;
        let mut put = |field: Field| {
            row += 1;
            match (&mut *cells, number(&field)) {
                (Cells::Numbers(numbers), Some(n)) if is_plain && !n.is_infinite() => {
                    numbers.values.push(n)
                }
                _ => cells.push(&text(field, c.self_type()), Form::Quoted, row),
            }
        };
        for group in self.reader.metadata().row_groups() {
            let (rows, put) = (group.num_rows() as usize, &mut put);
            let pages = SerializedPageReader::new(file.clone(), group.column(leaf), rows, None)?;
            match get_column_reader(column.clone(), Box::new(pages)) {
                ColumnReader::BoolColumnReader(r) => pull(r, rows, put, |v| Ok(Field::Bool(v))),
                ColumnReader::Int32ColumnReader(r) => {
                    pull(r, rows, put, |v| Ok(Field::convert_int32(c, v)))
                }
                ColumnReader::Int64ColumnReader(r) => {
                    pull(r, rows, put, |v| Ok(Field::convert_int64(c, v)))
                }
                ColumnReader::Int96ColumnReader(r) => {
                    pull(r, rows, put, |v| Ok(Field::convert_int96(c, v)))
                }
                ColumnReader::FloatColumnReader(r) => pull(r, rows, put, |v| Ok(Field::Float(v))),
                ColumnReader::DoubleColumnReader(r) => pull(r, rows, put, |v| Ok(Field::Double(v))),
                ColumnReader::ByteArrayColumnReader(r) => {
                    pull(r, rows, put, |v| Field::convert_byte_array(c, v))
                }
                ColumnReader::FixedLenByteArrayColumnReader(r) => {
                    pull(r, rows, put, |v| Field::convert_byte_array(c, v.into()))
                }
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

/// Gives each of a column chunk's rows to `put`.
fn pull<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    mut rows: usize,
    put: &mut impl FnMut(Field),
    convert: impl Fn(T::T) -> ParquetResult<Field>,
) -> ParquetResult<()> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    while rows > 0 {
        levels.clear();
        let (read, ..) =
            reader.read_records(rows.min(4096), Some(&mut levels), None, &mut values)?;
        let mut values = values.drain(..);
        for row in 0..read.max(1) {
            // A column that cannot have gaps has no levels.
            put(match levels.get(row) {
                Some(0) => Field::Null,
                _ => convert(
                    values.next().ok_or_else(|| std::io::Error::other("a column ends early"))?,
                )?,
            });
        }
        rows -= read;
    }
    Ok(())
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

/// Of the commonest types. The others go through their text.
#[inline(always)]
fn number(field: &Field) -> Option<f64> {
    match *field {
        Field::Double(number) => Some(number),
        Field::Float(number) => Some(number.into()),
        Field::Long(number) => Some(number as f64),
        Field::Int(number) => Some(number.into()),
        Field::Short(number) => Some(number.into()),
        Field::Byte(number) => Some(number.into()),
        Field::UByte(number) => Some(number.into()),
        Field::Null => Some(f64::NAN),
        _ => None,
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
        (value, _) if number(&value).is_some_and(f64::is_nan) => String::new(),
        (Field::Str(text), _) => text,
        (Field::Bytes(bytes), _) => String::from_utf8_lossy(bytes.data()).into(),
        (Field::Bool(truth), _) => if truth { "True" } else { "False" }.into(),
        (Field::Double(number), _) => number.to_string(),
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
