//! NumPy's arrays as the library's tables. Numbers are read where they lie, in any layout.

use std::collections::HashMap;
use std::ops::Range;

use ccf_search::Result;
use ccf_search::table::{
    self, Column, Feature, Label, Scaler, Table, check_size, positional_name, read_cells,
};
use numpy::ndarray::{ArrayView2, Zip, s};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::raise;

/// A tile of this many columns and rows stays in the cache while it is turned.
const TILE: (usize, usize) = (8, 256);

/// The names that the columns of a file without a header have.
#[pyfunction]
pub fn positional_names(count: usize) -> Vec<String> {
    (0..count).map(positional_name).collect()
}

/// Why a block's first column is no feature, if it is none.
#[pyfunction]
pub fn reason_to_leave_out(block: Block<'_>) -> PyResult<Option<&'static str>> {
    let (rows, gather) = block.open()?;
    Ok(gather(0..rows).first().and_then(table::reason_to_leave_out))
}

/// Each training column's name, and whether it is text; `None` for a constant one.
pub type Columns = Vec<(String, Option<bool>)>;

pub fn columns(scaler: &Scaler) -> Columns {
    let kinds: HashMap<&str, bool> = (scaler.features().into_iter())
        .map(|feature| match feature {
            Feature::Number { column, .. } => (column, false),
            Feature::Text { column, .. } => (column, true),
        })
        .collect();
    scaler.column_names().map(|name| (name.into(), kinds.get(name).copied())).collect()
}

/// Neighbouring columns of a table.
#[derive(FromPyObject)]
pub enum Block<'py> {
    Numbers(Vec<String>, Numbers<'py>),
    /// A name, the distinct cells, each row's position among them, and whether they are text.
    Cells(String, Vec<String>, PyReadonlyArray1<'py, usize>, Option<bool>),
}

#[derive(FromPyObject)]
pub enum Numbers<'py> {
    F64(PyReadonlyArray2<'py, f64>),
    F32(PyReadonlyArray2<'py, f32>),
    I64(PyReadonlyArray2<'py, i64>),
    I32(PyReadonlyArray2<'py, i32>),
    U8(PyReadonlyArray2<'py, u8>),
}

/// A name, the distinct classes, and each row's position among them, or -1.
#[derive(FromPyObject)]
pub struct Classes<'py>(String, Vec<String>, PyReadonlyArray1<'py, isize>);

impl Classes<'_> {
    pub fn label(&self) -> Label {
        let Self(name, classes, codes) = self;
        let rows = codes.as_array().into_iter().map(|&code| u32::try_from(code).ok());
        Label::from_dictionary(name, classes.iter().map(Some), rows)
    }
}

type Gather<'a> = Box<dyn Fn(Range<usize>) -> Vec<Column> + Sync + 'a>;

/// Blocks that can be read without the GIL.
pub struct Data<'a> {
    pub rows: usize,
    width: usize,
    blocks: Vec<Gather<'a>>,
}

impl<'a> Data<'a> {
    pub fn new(blocks: &'a [Block<'_>]) -> PyResult<Self> {
        let width = blocks.iter().map(Block::width).sum();
        let (rows, blocks): (Vec<_>, _) =
            blocks.iter().map(Block::open).collect::<PyResult<_>>()?;
        Ok(Self { rows: rows.into_iter().min().unwrap_or(0), width, blocks })
    }

    pub fn table(&self, label: Option<Label>) -> Result<Table> {
        check_size(self.rows, self.width)?;
        Table::new("X", self.columns(0..self.rows), label)
    }

    pub fn part(&self, rows: Range<usize>) -> Result<Table> {
        Table::new("X", self.columns(rows), None)
    }

    fn columns(&self, rows: Range<usize>) -> Vec<Column> {
        gather_each(self.blocks.len(), &|block| self.blocks[block](rows.clone()))
    }
}

impl Block<'_> {
    fn width(&self) -> usize {
        if let Self::Numbers(names, _) = self { names.len() } else { 1 }
    }

    fn open(&self) -> PyResult<(usize, Gather<'_>)> {
        Ok(match self {
            Self::Numbers(names, Numbers::F64(array)) => numbers(names, array.as_array(), |n| n),
            Self::Numbers(names, Numbers::F32(array)) => {
                numbers(names, array.as_array(), f64::from)
            }
            Self::Numbers(names, Numbers::I64(array)) => {
                numbers(names, array.as_array(), |n| n as f64)
            }
            Self::Numbers(names, Numbers::I32(array)) => {
                numbers(names, array.as_array(), f64::from)
            }
            Self::Numbers(names, Numbers::U8(array)) => numbers(names, array.as_array(), f64::from),
            Self::Cells(name, texts, codes, is_text) => {
                let codes = codes.as_slice()?;
                let column = read_cells(name, texts, codes, *is_text).map_err(raise)?;
                (codes.len(), Box::new(move |rows| vec![column.select(&Vec::from_iter(rows))]))
            }
        })
    }
}

fn numbers<'a, T: Copy + Sync>(
    names: &'a [String],
    array: ArrayView2<'a, T>,
    widen: impl Fn(T) -> f64 + Sync + 'a,
) -> (usize, Gather<'a>) {
    let gather = move |rows: Range<usize>| {
        let strip = |strip: usize| {
            let names = &names[strip * TILE.0..names.len().min((strip + 1) * TILE.0)];
            let mut columns: Vec<_> = names.iter().map(|_| vec![0.0; rows.len()]).collect();
            for first in rows.clone().step_by(TILE.1) {
                let end = rows.end.min(first + TILE.1);
                for (position, column) in (strip * TILE.0..).zip(&mut columns) {
                    Zip::from(&mut column[first - rows.start..end - rows.start])
                        .and(array.slice(s![first..end, position]))
                        .for_each(|number, &cell| *number = widen(cell));
                }
            }
            names.iter().zip(columns).map(|(name, n)| Column::numbers(name, n)).collect::<Vec<_>>()
        };
        gather_each(names.len().div_ceil(TILE.0), &strip)
    };
    (array.nrows(), Box::new(gather))
}

/// In parallel only among a call's own [workers](crate::work::Workers). From Python's thread, that
/// would take rayon's global pool, which hangs in a forked child.
fn gather_each(count: usize, gather: &(dyn Fn(usize) -> Vec<Column> + Sync)) -> Vec<Column> {
    match rayon::current_thread_index() {
        Some(_) => (0..count).into_par_iter().flat_map_iter(gather).collect(),
        None => (0..count).flat_map(gather).collect(),
    }
}
