//! Rows and their answers as a Parquet file, with a type for each column.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::FileReader;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{ColumnDescPtr, Type};

use super::answers::{Answers, apart, unwritable};
use crate::Result;
use crate::table::read::cells::Cells;
use crate::table::read::layout::{Kind, Layout};
use crate::table::read::parquet::Parquet;
use crate::table::read::rows::Format;
use crate::table::{Rows, Values};

/// Rows in a row group, unless the input has its own.
const ROW_GROUP: usize = 1 << 17;

impl Rows {
    pub(super) fn write_parquet(
        &mut self,
        out: &mut dyn Write,
        added: &[(&str, Answers)],
    ) -> Result<()> {
        let (input, count) = match self.format {
            Format::Parquet(ref parquet) => (Vec::new(), parquet.rows),
            _ => self.typed_columns().map(|columns| {
                let count = columns[0].0.len();
                (columns, count)
            })?,
        };
        let names: Vec<&str> = added.iter().map(|&(name, _)| name).collect();
        let names = self.layout.columns.iter().map(|column| apart(&column.name, &names));
        let original =
            if let Format::Parquet(parquet) = &self.format { Some(parquet) } else { None };
        let sink = Sink { names: names.collect(), original, input, added };
        sink.write(out, count).map_err(|error| match error {
            parquet::errors::ParquetError::External(cause) if cause.is::<io::Error>() => {
                unwritable(*cause.downcast().expect("it is one"))
            }
            other => unwritable(io::Error::other(other)),
        })
    }

    /// Every column, and whether it holds whole numbers. Numbers that are codes, such as 007, or
    /// too long for a float stay text.
    fn typed_columns(&mut self) -> Result<Vec<(Values, bool)>> {
        let Layout { columns, head, .. } = &self.layout;
        let is_code = |cell: &str| {
            cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|b| b.is_ascii_digit())
        };
        let is_text = |at: usize| {
            columns[at].kind != Kind::Numbers || head.iter().any(|row| is_code(row.get(at)))
        };
        let plan: Vec<_> = (0..columns.len()).map(|at| (at, is_text(at))).collect();
        let has_point: Vec<bool> = (0..columns.len())
            .map(|at| head.iter().any(|row| row.get(at).contains(['.', ',', 'e'])))
            .collect();
        let mut typed = Vec::new();
        for (at, mut cells) in self.columns(&plan)?.into_iter().enumerate() {
            let mut is_whole = false;
            if let Cells::Numbers(numbers) = &cells {
                let mut known = numbers.values.iter().filter(|number| !number.is_nan());
                is_whole = !has_point[at] && known.clone().all(|number| number.fract() == 0.0);
                if numbers.fault.is_some() || (is_whole && known.any(|n| n.abs() >= 9e15)) {
                    cells = self.columns(&[(at, true)])?.remove(0);
                }
            }
            typed.push((cells.into_values(None), is_whole));
        }
        Ok(typed)
    }
}

/// What goes into a Parquet file.
struct Sink<'a> {
    /// Of the input's columns.
    names: Vec<String>,
    /// A Parquet input, whose column chunks are copied as they are.
    original: Option<&'a Parquet>,
    /// Any other input's columns.
    input: Vec<(Values, bool)>,
    added: &'a [(&'a str, Answers<'a>)],
}

impl Sink<'_> {
    fn schema(&self) -> ParquetResult<Type> {
        let field = |name, physical| {
            (Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL))
                .with_logical_type(
                    (physical == Physical::BYTE_ARRAY).then_some(LogicalType::String),
                )
                .build()
        };
        let originals = self
            .original
            .iter()
            .flat_map(|p| p.reader.metadata().file_metadata().schema().get_fields());
        let originals = originals.zip(&self.names).map(|(own, name)| match own.get_basic_info() {
            _ if own.is_group() || own.name() == name => Ok(Type::clone(own)),
            about => (Type::primitive_type_builder(name, own.get_physical_type()))
                .with_repetition(about.repetition())
                .with_converted_type(about.converted_type())
                .with_logical_type(about.logical_type_ref().cloned())
                .with_length(if let Type::PrimitiveType { type_length, .. } = **own {
                    type_length
                } else {
                    -1
                })
                .with_precision(own.get_precision())
                .with_scale(own.get_scale())
                .build(),
        });
        let input = self.input.iter().zip(&self.names).map(|(column, name)| match column {
            (Values::Numbers(_), true) => field(name, Physical::INT64),
            (Values::Numbers(_), false) => field(name, Physical::DOUBLE),
            (Values::Text { .. }, _) => field(name, Physical::BYTE_ARRAY),
        });
        let added = self.added.iter().map(|(name, answers)| match answers {
            Answers::Counts(_) => field(name, Physical::INT64),
            Answers::Flags(_) => field(name, Physical::BOOLEAN),
            Answers::Numbers(_) => field(name, Physical::DOUBLE),
            Answers::Texts(_) => field(name, Physical::BYTE_ARRAY),
        });
        let fields = originals.chain(input).chain(added).map(|field| field.map(Arc::new));
        Type::group_type_builder("schema")
            .with_fields(fields.collect::<ParquetResult<_>>()?)
            .build()
    }

    fn write(&self, out: &mut dyn Write, count: usize) -> ParquetResult<()> {
        let groups = self.original.map(|parquet| parquet.reader.metadata().row_groups());
        let sizes: Vec<usize> = match groups {
            Some(groups) => groups.iter().map(|group| group.num_rows() as usize).collect(),
            None => {
                (0..count).step_by(ROW_GROUP).map(|first| ROW_GROUP.min(count - first)).collect()
            }
        };
        // pandas finds its index there. Arrow's own schema would lack the answers.
        let about =
            self.original.and_then(|p| p.reader.metadata().file_metadata().key_value_metadata());
        let about =
            about.map(|pairs| pairs.iter().filter(|pair| pair.key == "pandas").cloned().collect());
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(about);
        // The writer wants to own what it can send to other threads, so it fills a buffer.
        let mut file = SerializedFileWriter::new(
            Vec::new(),
            self.schema()?.into(),
            properties.build().into(),
        )?;
        let (leaves, mut first) = (file.schema_descr().columns().to_vec(), 0);
        for (index, size) in sizes.into_iter().enumerate() {
            let (mut group, rows) = (file.next_row_group()?, first..first + size);
            if let Some((parquet, groups)) = self.original.zip(groups) {
                for (chunk, leaf) in groups[index].columns().iter().zip(&leaves) {
                    group.append_column(&*parquet.file, copied(chunk, leaf, size)?)?;
                }
            }
            let known = |number: &f64| Some(*number).filter(|number| !number.is_nan());
            for (values, is_whole) in &self.input {
                let column = group.next_column()?;
                match values {
                    Values::Numbers(n) if *is_whole => {
                        put::<Int64Type, _>(column, &n[rows.clone()], |n| Some(known(n)? as i64))
                    }
                    Values::Numbers(n) => put::<DoubleType, _>(column, &n[rows.clone()], known),
                    Values::Text { codes, names } => {
                        put::<ByteArrayType, _>(column, &codes[rows.clone()], |&code| {
                            Some(&*names[code as usize])
                                .filter(|&name| name != Values::GAP)
                                .map(ByteArray::from)
                        })
                    }
                }?;
            }
            for (_, answers) in self.added {
                let (column, rows) = (group.next_column()?, rows.clone());
                match answers {
                    Answers::Counts(all) => {
                        put::<Int64Type, _>(column, &all[rows], |&n| Some(n.into()))
                    }
                    Answers::Flags(all) => {
                        put::<BoolType, _>(column, &all[rows], |&flag| Some(flag))
                    }
                    Answers::Numbers(all) => put::<DoubleType, _>(column, &all[rows], known),
                    Answers::Texts(all) => put::<ByteArrayType, _>(column, &all[rows], |text| {
                        text.map(ByteArray::from)
                    }),
                }?;
            }
            group.close()?;
            file.flush()?;
            out.write_all(&std::mem::take(file.inner_mut()))?;
            first += size;
        }
        Ok(out.write_all(&file.into_inner()?)?)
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

fn put<T: DataType, C>(
    column: Option<SerializedColumnWriter>,
    cells: &[C],
    value: impl Fn(&C) -> Option<T::T>,
) -> ParquetResult<()> {
    let (mut column, mut levels) =
        (column.expect("the schema has it"), Vec::with_capacity(cells.len()));
    let values = cells.iter().map(value).inspect(|value| levels.push(i16::from(value.is_some())));
    let values: Vec<T::T> = values.flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    column.close()
}
