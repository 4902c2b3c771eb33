//! One row from Python: a dict by column, or a sequence in the order of the training columns.

use std::collections::HashMap;

use ccf_search::table::{Feature, Scaler, Value, Values, positional_name, read_cells};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::error::raise;

pub struct RowReader {
    columns: Vec<UsedColumn>,
    /// The training columns, the constant ones included.
    width: usize,
    has_names: bool,
    values: Vec<Value>,
}

struct UsedColumn {
    name: String,
    key: Py<PyString>,
    position: usize,
    /// Only the alarm reads it.
    is_spare: bool,
    is_text: bool,
    /// Sorted. They are taken as they are.
    texts: Vec<String>,
}

impl RowReader {
    pub fn new(py: Python<'_>, scaler: &Scaler) -> Self {
        let mut texts = HashMap::<&str, Vec<String>>::new();
        for feature in scaler.features() {
            if let Feature::Text { column, value } = feature {
                texts.entry(column).or_default().push(value.into());
            }
        }
        let positions: HashMap<&str, usize> = scaler.column_names().zip(0..).collect();
        let spare: HashMap<&str, bool> = scaler.spare_columns().collect();
        let column = |name: &str| UsedColumn {
            name: name.into(),
            key: PyString::intern(py, name).unbind(),
            position: positions[name],
            is_spare: spare.contains_key(name),
            is_text: texts.contains_key(name) || spare.get(name) == Some(&true),
            texts: texts.remove(name).unwrap_or_default(),
        };
        let columns = scaler.row_columns().map(column).collect();
        let has_names =
            scaler.column_names().zip(0..).any(|(name, at)| name != positional_name(at));
        Self { columns, width: scaler.column_names().count(), has_names, values: Vec::new() }
    }

    pub fn read(&mut self, row: &Bound<'_, PyAny>) -> PyResult<&[Value]> {
        self.values.clear();
        if let Ok(dict) = row.cast::<PyDict>() {
            self.read_dict(dict)?;
        } else if let Ok(array) = row.cast::<PyArray1<f64>>()
            && self.columns.iter().all(|column| !column.is_text)
            && let Ok(numbers) = array.to_vec()
        {
            self.check_width(numbers.len())?;
            self.values.extend(self.columns.iter().map(|own| Value::Number(numbers[own.position])));
        } else if row.hasattr(pyo3::intern!(row.py(), "keys"))? {
            // A pandas Series, or any other mapping.
            self.read_dict(row.py().get_type::<PyDict>().call1((row,))?.cast()?)?;
        } else {
            self.read_sequence(&row.try_iter()?.collect::<PyResult<Vec<_>>>()?)?;
        }
        Ok(&self.values)
    }

    /// As in river, a feature that is absent is a gap, and one that is unknown is passed over.
    fn read_dict(&mut self, dict: &Bound<'_, PyDict>) -> PyResult<()> {
        if !self.has_names && dict.keys().iter().any(|key| key.is_instance_of::<PyString>()) {
            return self.read_sequence(&Vec::from_iter(dict.values()));
        }
        let mut found = 0;
        for column in &self.columns {
            let cell = match self.has_names {
                true => dict.get_item(column.key.bind(dict.py()))?,
                false => dict.get_item(column.position)?,
            };
            found += usize::from(cell.is_some());
            self.values.push(match cell {
                None if column.is_spare => Value::Absent,
                _ => {
                    column.read(&cell.unwrap_or_else(|| dict.py().None().into_bound(dict.py())))?
                }
            });
        }
        if found == 0 && !dict.is_empty() {
            let first = &self.columns[0].name;
            let message =
                format!("x has none of the columns that training used, such as {first:?}");
            return Err(PyValueError::new_err(message));
        }
        Ok(())
    }

    fn read_sequence(&mut self, cells: &[Bound<'_, PyAny>]) -> PyResult<()> {
        self.check_width(cells.len())?;
        for column in &self.columns {
            self.values.push(column.read(&cells[column.position])?);
        }
        Ok(())
    }

    fn check_width(&self, width: usize) -> PyResult<()> {
        if width == self.width {
            return Ok(());
        }
        let message = format!("x has {width} features, but the model is expecting {}", self.width);
        Err(PyValueError::new_err(message))
    }
}

impl UsedColumn {
    fn read(&self, cell: &Bound<'_, PyAny>) -> PyResult<Value> {
        let is_text = self.is_text;
        if !is_text && cell.is_none() {
            return Ok(Value::Number(f64::NAN));
        }
        if !is_text && let Ok(number) = cell.extract() {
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
