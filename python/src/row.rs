//! One row from Python: a dict by column, or a sequence in the order of the training columns.

use std::collections::{HashMap, HashSet};

use ccf_search::table::{Feature, Scaler, Value, Values, positional_name, read_cells};
use numpy::{PyArray1, PyArrayMethods, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString};

use crate::error::raise;

pub struct RowReader {
    columns: Vec<UsedColumn>,
    /// The training columns, the constant ones included.
    width: usize,
    /// How many of them give features.
    used: usize,
    has_names: bool,
    values: Vec<Value>,
}

struct UsedColumn {
    name: String,
    /// Its name, or its position if the columns have no names.
    key: Py<PyAny>,
    position: usize,
    /// Only the alarm reads it.
    is_spare: bool,
    is_text: bool,
    /// It is 0 where a dict lacks it.
    is_sparse: bool,
    /// Sorted. They are taken as they are.
    texts: Vec<String>,
}

impl RowReader {
    pub fn new(py: Python<'_>, scaler: &Scaler) -> Self {
        let (mut texts, mut sparse) = (HashMap::<&str, Vec<String>>::new(), HashSet::new());
        for feature in scaler.features() {
            match feature {
                Feature::Text { column, value } => {
                    texts.entry(column).or_default().push(value.into())
                }
                // As `_rows.sparse_columns` says, these are indicators or small counts.
                Feature::Number { column, min: 0.0, fill: 0.0 | 0.5 | 1.0, .. }
                | Feature::Number { column, max: 0.0, fill: 0.0 | -0.5 | -1.0, .. } => {
                    sparse.insert(column);
                }
                Feature::Number { .. } => {}
            }
        }
        let positions: HashMap<&str, usize> = scaler.column_names().zip(0..).collect();
        let has_names = positions.iter().any(|(&name, &at)| name != positional_name(at));
        let spare: HashMap<&str, bool> = scaler.spare_columns().collect();
        let column = |name: &str| UsedColumn {
            name: name.into(),
            key: match has_names {
                true => PyString::intern(py, name).into_any().unbind(),
                false => PyInt::new(py, positions[name]).into_any().unbind(),
            },
            position: positions[name],
            is_spare: spare.contains_key(name),
            is_text: texts.contains_key(name) || spare.get(name) == Some(&true),
            is_sparse: sparse.contains(name),
            texts: texts.remove(name).unwrap_or_default(),
        };
        let (columns, used) =
            (scaler.row_columns().map(column).collect(), scaler.used_columns().count());
        Self { columns, width: positions.len(), used, has_names, values: Vec::new() }
    }

    pub fn read(&mut self, row: &Bound<'_, PyAny>) -> PyResult<&[Value]> {
        self.values.clear();
        if let Ok(dict) = row.cast::<PyDict>() {
            self.read_dict(dict)?;
        } else if let Ok(array) = row.cast::<PyArray1<f64>>()
            // A subclass may have a mask.
            && row.is_exact_instance_of::<PyUntypedArray>()
            && self.columns.iter().all(|column| !column.is_text)
            && let Ok(numbers) = array.to_vec()
        {
            self.read_in_order(numbers.len(), |_, at| Ok(Value::Number(numbers[at])))?;
        } else if row.hasattr(pyo3::intern!(row.py(), "keys"))? {
            // A pandas Series, or any other mapping.
            self.read_dict(row.py().get_type::<PyDict>().call1((row,))?.cast()?)?;
        } else {
            let cells = row.try_iter()?.collect::<PyResult<Vec<_>>>()?;
            self.read_in_order(cells.len(), |column, at| column.read(&cells[at]))?;
        }
        Ok(&self.values)
    }

    /// As in river, a key that is unknown is passed over, and one that is absent is a gap, or the 0
    /// that an encoder has left out.
    fn read_dict(&mut self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        let (py, mut found) = (dict.py(), 0);
        for column in &self.columns {
            let cell = dict.get_item(column.key.bind(py))?;
            found += usize::from(cell.is_some());
            self.values.push(match cell {
                Some(cell) => column.read(&cell)?,
                None if column.is_spare => Value::Absent,
                None if column.is_sparse && !dict.is_empty() => Value::Number(0.0),
                None => column.read(py.None().bind(py))?,
            });
        }
        if found == self.columns.len() || found == dict.len() {
            return Ok(());
        }
        let is_text = |(key, _): (Bound<PyAny>, _)| key.is_instance_of::<PyString>();
        if self.has_names && !dict.iter().all(is_text) {
            // A key of any type is a name, which the model knows by its text.
            let by_text = PyDict::new(py);
            dict.iter().try_for_each(|(key, cell)| by_text.set_item(key.str()?, cell))?;
            self.values.clear();
            return self.read_dict(&by_text);
        }
        if !self.has_names && (dict.len() == self.width || dict.iter().any(is_text)) {
            let cells = Vec::from_iter(dict.values());
            return self.read_in_order(cells.len(), |column, at| column.read(&cells[at]));
        }
        if found == 0 && !self.columns.iter().all(|column| column.is_sparse || column.is_spare) {
            let first = &self.columns[0].name;
            let message =
                format!("x has none of the columns that training used, such as {first:?}");
            return Err(PyValueError::new_err(message));
        }
        Ok(())
    }

    /// A row of all the training columns, or of only those that give features.
    fn read_in_order(
        &mut self,
        width: usize,
        cell: impl Fn(&UsedColumn, usize) -> PyResult<Value>,
    ) -> PyResult<()> {
        if width != self.width && width != self.used {
            let message =
                format!("x has {width} features, but the model is expecting {}", self.width);
            return Err(PyValueError::new_err(message));
        }
        self.values.clear();
        for (place, column) in self.columns.iter().enumerate() {
            self.values.push(match width == self.width {
                true => cell(column, column.position)?,
                false if column.is_spare => Value::Absent,
                false => cell(column, place)?,
            });
        }
        Ok(())
    }
}

impl UsedColumn {
    fn read(&self, cell: &Bound<'_, PyAny>) -> PyResult<Value> {
        let is_text = self.is_text;
        if !is_text && cell.is_none() {
            return Ok(Value::Number(f64::NAN));
        }
        // A masked cell is an array, and warns as a number.
        if !is_text
            && (cell.is_exact_instance_of::<PyFloat>() || !cell.is_instance_of::<PyUntypedArray>())
            && let Ok(number) = cell.extract()
        {
            return Ok(Value::Number(number));
        }
        if let Ok(text) = cell.extract::<String>()
            && self.texts.binary_search(&text).is_ok()
        {
            return Ok(Value::Text(text));
        }
        // Anything else is read as a cell of a frame would be.
        let to_text = cell.py().import("ccf_search._rows")?.getattr("cell_text")?;
        let text: String = to_text.call1((cell,))?.extract()?;
        Ok(match read_cells(&self.name, &[text], &[0], Some(is_text)).map_err(raise)?.values {
            Values::Numbers(numbers) => Value::Number(numbers[0]),
            Values::Text { codes, mut names } => Value::Text(names.swap_remove(codes[0] as usize)),
        })
    }
}
