//! From a file as people save it to typed columns.
//!
//! Bytes (`source`) become `lines` and then records (`delimited`, `arff`, `workbook`), whose first
//! few settle the `layout`. Every format, `parquet` included, yields the same typed columns
//! (`cells`), and `rows` is the way in. No file is held in memory.

mod arff;
pub mod cell;
pub mod cells;
pub mod delimited;
pub mod header;
pub mod layout;
pub mod lines;
pub mod options;
pub mod parquet;
pub mod reading;
pub mod record;
pub mod rows;
mod source;
mod workbook;
