//! Tables from arrays that another program holds.

use rayon::prelude::*;

use crate::table::{Column, Label, Table};
use crate::{Result, refuse};

/// The columns that one task gathers: a cache line of each row.
const COLUMNS_A_TASK: usize = 8;

/// `values` is row after row, each with a number for every name. NaN is a gap.
pub fn table_from_rows(names: &[String], values: &[f64], label: Option<Label>) -> Result<Table> {
    let width = names.len();
    if width == 0 || !values.len().is_multiple_of(width) {
        refuse!("{} numbers do not make whole rows of {width} columns", values.len());
    }
    let gather = |(task, names): (usize, &[String])| {
        let mut columns: Vec<_> =
            names.iter().map(|_| Vec::with_capacity(values.len() / width)).collect();
        for row in values.chunks_exact(width) {
            for (column, &value) in columns.iter_mut().zip(&row[task * COLUMNS_A_TASK..]) {
                column.push(value);
            }
        }
        names.iter().zip(columns).map(|(name, numbers)| Column::numbers(name, numbers)).collect()
    };
    let groups: Vec<Vec<Column>> =
        names.par_chunks(COLUMNS_A_TASK).enumerate().map(gather).collect();
    Table::new("array", groups.into_iter().flatten().collect(), label)
}
