//! Rows and their answers as a Parquet file, with a type for each column.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{ColumnDescPtr, Type};
use serde_json::Value;

use super::{Answers, apart, unwritable};
use crate::Result;
use crate::table::read::cell::looks_numeric;
use crate::table::read::cells::Cells;
use crate::table::read::layout::{Heading, Kind, Layout};
use crate::table::read::parquet::Parquet;
use crate::table::read::rows::Format;
use crate::table::{Rows, Values, arrow};

/// Rows in a row group, unless the input has its own.
const ROW_GROUP: usize = 1 << 17;

/// Gives each row's cell, or nothing for a gap.
type Lookup<'a, T> = Box<dyn Fn(usize) -> Option<T> + 'a>;

/// A column that is written afresh.
enum Typed<'a> {
    Whole(Lookup<'a, i64>),
    Numbers(Lookup<'a, f64>),
    Flags(Lookup<'a, bool>),
    Text(Lookup<'a, ByteArray>),
}

impl Rows {
    pub(super) fn write_parquet(
        &mut self,
        out: &mut dyn Write,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let is_copied = matches!(self.format, Format::Parquet(_));
        let mut columns = if is_copied { Vec::new() } else { self.typed_columns()? };
        columns.extend(added.iter().map(|&(_, answers)| Typed::of(answers)));
        let original =
            if let Format::Parquet(parquet) = &self.format { Some(parquet) } else { None };
        let own = match original {
            Some(parquet) => fields(parquet).iter().map(|field| field.name()).collect(),
            None => self.layout.columns.iter().map(|column| &*column.name).collect(),
        };
        let added = Vec::from_iter(added.iter().map(|&(name, _)| name));
        let mut names = apart(own, &added);
        names.extend(added.into_iter().map(String::from));
        let rows = self.count.unwrap_or_default();
        write(out, original, &columns, &names, rows).map_err(|error| match error {
            ParquetError::External(cause) if cause.is::<io::Error>() => {
                unwritable(*cause.downcast().expect("it is one"))
            }
            other => unwritable(io::Error::other(other)),
        })
    }

    /// A column is text if a number would lose something of any of its cells: a word, the zeros of
    /// 007, the plus of a telephone number, or digits that a float has no room for.
    fn typed_columns(&mut self) -> Result<Vec<Typed<'static>>> {
        let has_point = |cell: &str| cell.contains(['.', ',', 'e', 'E']) && looks_numeric(cell);
        let is_code = |cell: &str| {
            let digits = cell.bytes().filter(u8::is_ascii_digit).count();
            (digits > 15 || (digits > 1 && cell.starts_with(['0', '+']))) && !has_point(cell)
        };
        // Whole numbers are read as text, to see how each is typed.
        let Layout { columns, head, .. } = &self.layout;
        let are_fractions = |at| head.iter().any(|row| has_point(row.get(at)));
        let is_text = |at: usize| columns[at].kind != Kind::Numbers || !are_fractions(at);
        let plan = Vec::from_iter((0..columns.len()).map(|at| (at, is_text(at))));
        let mut typed = Vec::new();
        for (at, mut cells) in self.columns(&plan)?.into_iter().enumerate() {
            let (Heading { kind, notation, .. }, mut is_whole) = (&self.layout.columns[at], false);
            match &cells {
                Cells::Text(text) if *kind == Kind::Numbers && !text.distinct().any(is_code) => {
                    let numbers = text.to_numbers(*notation);
                    if numbers.fault.is_none() {
                        is_whole = !text.distinct().any(has_point);
                        cells = Cells::Numbers(numbers);
                    }
                }
                Cells::Numbers(numbers) if numbers.fault.is_some() => {
                    cells = self.columns(&[(at, true)])?.remove(0);
                }
                _ => {}
            }
            typed.push(match cells.into_values(None) {
                Values::Numbers(all) if is_whole => {
                    Typed::Whole(Box::new(move |row| Some(known(all[row])? as i64)))
                }
                Values::Numbers(all) => Typed::Numbers(Box::new(move |row| known(all[row]))),
                Values::Text { codes, names } => Typed::Text(Box::new(move |row| {
                    Some(&*names[codes[row] as usize]).filter(|&n| n != Values::GAP).map(Into::into)
                })),
            });
        }
        Ok(typed)
    }
}

fn known(number: f64) -> Option<f64> {
    (!number.is_nan()).then_some(number)
}

fn fields(parquet: &Parquet) -> &[Arc<Type>] {
    parquet.schema().root_schema().get_fields()
}

impl<'a> Typed<'a> {
    fn of(answers: Answers<'a>) -> Self {
        match answers {
            Answers::Counts(all) => Self::Whole(Box::new(|row| Some(all[row].into()))),
            Answers::Flags(all) => Self::Flags(Box::new(|row| Some(all[row]))),
            Answers::Numbers(all) => Self::Numbers(Box::new(|row| known(all[row]))),
            Answers::Texts(all) => Self::Text(Box::new(|row| all[row].map(Into::into))),
        }
    }

    fn physical(&self) -> Physical {
        match self {
            Self::Whole(_) => Physical::INT64,
            Self::Numbers(_) => Physical::DOUBLE,
            Self::Flags(_) => Physical::BOOLEAN,
            Self::Text(_) => Physical::BYTE_ARRAY,
        }
    }
}

/// Writes the chunks of an `original` as they are, and then the `columns`. `names` are of both.
fn write(
    out: &mut dyn Write,
    original: Option<&Parquet>,
    columns: &[Typed],
    names: &[String],
    rows: usize,
) -> ParquetResult<()> {
    let (old_names, new_names) = names.split_at(names.len() - columns.len());
    let new = Vec::from_iter(new_names.iter().zip(columns).map(|(n, c)| (&**n, c.physical())));
    let old =
        original.map_or(&[][..], fields).iter().zip(old_names).map(|(f, name)| renamed(f, name));
    let all = old.chain(new.iter().map(|&(name, physical)| {
        (Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL))
            .with_logical_type((physical == Physical::BYTE_ARRAY).then_some(LogicalType::String))
            .build()
    }));
    let all = all.map(|field| field.map(Arc::new)).collect::<ParquetResult<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(all).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(original.map(|parquet| metadata(parquet, old_names, &new)));
    // The writer wants to own what it can send to other threads, so it fills a buffer.
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())?;
    let parts = original.iter().flat_map(|parquet| &parquet.parts);
    let mut groups =
        parts.flat_map(|(part, about)| about.row_groups().iter().map(move |g| (part, g)));
    let (leaves, mut first) = (file.schema_descr().columns().to_vec(), 0);
    while first < rows {
        let (mut group, mut size) = (file.next_row_group()?, ROW_GROUP.min(rows - first));
        if let Some((part, old)) = groups.find(|(_, old)| old.num_rows() > 0) {
            let source = part.open()?;
            size = old.num_rows() as usize;
            for (chunk, leaf) in old.columns().iter().zip(&leaves) {
                group.append_column(&source, copied(chunk, leaf, size)?)?;
            }
        }
        for column in columns {
            let (to, rows) =
                (group.next_column()?.expect("the schema has it"), first..first + size);
            match column {
                Typed::Whole(cells) => put::<Int64Type>(to, rows, cells),
                Typed::Numbers(cells) => put::<DoubleType>(to, rows, cells),
                Typed::Flags(cells) => put::<BoolType>(to, rows, cells),
                Typed::Text(cells) => put::<ByteArrayType>(to, rows, cells),
            }?;
        }
        group.close()?;
        file.flush()?;
        out.write_all(&std::mem::take(file.inner_mut()))?;
        first += size;
    }
    Ok(out.write_all(&file.into_inner()?)?)
}

/// What pandas and Arrow kept about the original's columns, made to fit the new file.
fn metadata(original: &Parquet, names: &[String], added: &[(&str, Physical)]) -> Vec<KeyValue> {
    let mut pandas = original.pandas.clone();
    let pandas = pandas.as_object_mut().map(|pandas| {
        // It gives the type of the columns' names, and the added ones are no numbers or pairs.
        pandas.insert("column_indexes".into(), Value::Array(Vec::new()));
        for (field, new) in fields(original).iter().zip(names).filter(|(f, new)| f.name() != *new) {
            let entries = pandas.values_mut().filter_map(Value::as_array_mut).flatten();
            for entry in entries {
                if *entry == field.name() {
                    *entry = (**new).into();
                } else if entry["field_name"] == field.name() {
                    (entry["field_name"], entry["name"]) = ((**new).into(), (**new).into());
                }
            }
        }
        Value::Object(std::mem::take(pandas)).to_string()
    });
    let arrow = original.arrow.as_ref().map(|own| own.extended(names, added, pandas.as_deref()));
    let pairs = [("pandas", pandas), (arrow::KEY, arrow)].into_iter();
    pairs.filter_map(|(key, value)| Some(KeyValue::new(key.into(), value?))).collect()
}

fn renamed(field: &Type, name: &str) -> ParquetResult<Type> {
    let about = field.get_basic_info();
    let (converted, logical) = (about.converted_type(), about.logical_type_ref().cloned());
    match *field {
        _ if field.name() == name => Ok(field.clone()),
        Type::GroupType { ref fields, .. } => Type::group_type_builder(name)
            .with_repetition(about.repetition())
            .with_converted_type(converted)
            .with_logical_type(logical)
            .with_fields(fields.clone())
            .build(),
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            (Type::primitive_type_builder(name, physical_type).with_repetition(about.repetition()))
                .with_converted_type(converted)
                .with_logical_type(logical)
                .with_length(type_length)
                .with_precision(precision)
                .with_scale(scale)
                .build()
        }
    }
}

/// Describes a chunk for the new file, in which its column may have another name.
fn copied(
    chunk: &ColumnChunkMetaData,
    leaf: &ColumnDescPtr,
    rows: usize,
) -> ParquetResult<ColumnCloseResult> {
    let metadata = (ColumnChunkMetaData::builder(leaf.clone()))
        .set_compression_codec(chunk.compression_codec())
        .set_encodings_mask(*chunk.encodings_mask())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_data_page_offset(chunk.data_page_offset())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .build()?;
    let (bytes_written, rows_written) = (chunk.compressed_size() as u64, rows as u64);
    let (bloom_filter, column_index, offset_index) = (None, None, None);
    Ok(ColumnCloseResult {
        bytes_written,
        rows_written,
        metadata,
        bloom_filter,
        column_index,
        offset_index,
    })
}

fn put<T: DataType>(
    mut column: SerializedColumnWriter,
    rows: Range<usize>,
    cells: &Lookup<T::T>,
) -> ParquetResult<()> {
    let mut levels = Vec::with_capacity(rows.len());
    let values = rows.map(cells).inspect(|value| levels.push(i16::from(value.is_some())));
    let values = Vec::from_iter(values.flatten());
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    column.close()
}
