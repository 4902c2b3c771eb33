//! A trained network.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use ccf_search::Error;
use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::function::Ccf;
use ccf_search::model::{self, FitOptions, Presentation};
use ccf_search::table::{Feature, Scaler};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};

use crate::data::{Block, Classes, Data};
use crate::error::raise;
use crate::params::{self, Params};
use crate::work::Workers;

/// Starting more threads takes longer than predicting this many rows.
const FEW_ROWS: usize = 2048;

type Labels<'py> = Bound<'py, PyArray1<i64>>;
/// Each training column's name, and whether it is text; `None` for a constant one.
pub type Columns = Vec<(String, Option<bool>)>;

#[pyclass(frozen, module = "ccf_search._native")]
pub struct Model(Arc<model::Model>);

#[pymethods]
impl Model {
    #[new]
    fn from_json(json: &str) -> PyResult<Self> {
        model::Model::from_json(json.as_bytes()).map(Arc::new).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_json(),))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| model::Model::read(&path)).map(Arc::new).map(Self).map_err(raise)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.write(&path)).map_err(raise)
    }

    /// Returns the model, the rows' categories, the epochs run, and the cells clipped and unseen.
    #[staticmethod]
    fn fit<'py>(
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        classes: Option<Classes<'py>>,
        params: Params<'py>,
        is_batch: bool,
        earlier: Option<&Self>,
    ) -> PyResult<(Self, Labels<'py>, usize, usize, usize)> {
        let (options, data) = (fit_options(&params)?, Data::new(&blocks)?);
        let bounds: Option<Vec<[f64; 2]>> =
            params.get("bounds", "one (min, max) pair, or one for each feature")?;
        let label = classes.as_ref().map(Classes::label);
        let (workers, earlier) = (Workers::new(params.threads()?)?, earlier.map(|e| e.0.clone()));
        let table = workers.run_borrowing(py, |_| data.table(label))?;
        let fitted = workers.run(py, move |halt| {
            let bounds = bounds.map(|pairs| match pairs[..] {
                [pair] => vec![pair.into(); table.features.len()],
                _ => pairs.into_iter().map(Into::into).collect(),
            });
            if is_batch || bounds.is_some() {
                return model::Model::partial_fit(
                    earlier.as_deref(),
                    table,
                    bounds.as_deref(),
                    &options,
                    halt,
                );
            }
            model::Model::fit(table, &options, halt)
        })?;
        let model::Fitted { model, labels, epochs, adjusted, .. } = fitted;
        Ok((Self(model.into()), to_labels(py, &labels), epochs, adjusted.clipped, adjusted.unseen))
    }

    /// Returns the rows' categories, whether each is novel, and the count of unseen text cells.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        params: Params<'py>,
    ) -> PyResult<(Labels<'py>, Bound<'py, PyArray1<bool>>, usize)> {
        let (data, threads) = (Data::new(&blocks)?, params.threads()?);
        let threads = if data.rows <= FEW_ROWS { 1 } else { threads };
        let predicted = Workers::new(threads)?.run_borrowing(py, |halt| {
            match self.0.predict_in_parts(data.rows, |rows| data.part(rows), halt) {
                // A part counts rows from its own start, so the whole table words its faults.
                Err(refusal @ Error::Input(_)) => data.table(None).and(Err(refusal)),
                other => other,
            }
        })?;
        let model::Predicted { labels, novel, adjusted, .. } = predicted;
        Ok((to_labels(py, &labels), novel.into_pyarray(py), adjusted.unseen))
    }

    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (own, params) = (self.0.params, PyDict::new(py));
        params.set_item("ccf", self.0.expression.to_string())?;
        params.set_item("rho", own.rho)?;
        params.set_item("alpha", own.alpha)?;
        params.set_item("beta", own.beta)?;
        params.set_item("epochs", own.epochs)?;
        params.set_item("rules", own.rules.to_string())?;
        Ok(params)
    }

    #[getter]
    fn columns(&self) -> Columns {
        columns(&self.0.scaler)
    }

    #[getter]
    fn classes(&self) -> &[String] {
        &self.0.classes
    }

    /// Each category's position in `classes`.
    #[getter]
    fn category_classes<'py>(&self, py: Python<'py>) -> Labels<'py> {
        PyArray1::from_iter(py, self.0.categories.iter().map(|c| c.class.unwrap_or(0).into()))
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let weights: Vec<_> = self.0.prototypes.iter().map(|c| c.weights.clone()).collect();
        Ok(PyArray2::from_vec2(py, &weights)?)
    }
}

/// The winner that `ccf` names, or the text of its expression.
#[pyfunction]
pub fn resolve<'py>(py: Python<'py>, ccf: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    match params::ccf("ccf", ccf)? {
        Ccf::Text(_) => Ok(ccf.clone()),
        Ccf::Winner(winner) => Ok(Bound::new(py, crate::winner::Winner(*winner))?.into_any()),
    }
}

pub fn columns(scaler: &Scaler) -> Columns {
    let kinds: HashMap<&str, bool> = (scaler.features().into_iter())
        .map(|feature| match feature {
            Feature::Number { column, .. } => (column, false),
            Feature::Text { column, .. } => (column, true),
        })
        .collect();
    scaler.column_names().map(|name| (name.into(), kinds.get(name).copied())).collect()
}

fn fit_options(params: &Params<'_>) -> PyResult<FitOptions> {
    let shuffle = params.get("shuffle", "True or False")?.unwrap_or(true);
    Ok(FitOptions {
        ccf: params.any("ccf")?.map(|ccf| params::ccf("ccf", &ccf)).transpose()?,
        fixed: params.fixed()?,
        epochs: params.count("epochs")?,
        rules: params.choice("rules")?,
        task: params.choice("task")?,
        categories: params.count("categories")?,
        order: if shuffle { Presentation::Shuffled } else { Presentation::File },
        orders: params.count("orders")?,
        seed: params.seed()?,
        max_categories: params.count("max_categories")?.unwrap_or(MAX_CATEGORIES),
    })
}

fn to_labels<'py>(py: Python<'py>, labels: &[u32]) -> Labels<'py> {
    PyArray1::from_iter(py, labels.iter().map(|&label| label.into()))
}
