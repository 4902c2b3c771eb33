//! A trained network.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::function::{Ccf, Winner};
use ccf_search::model::{self, Detail, FitOptions, Input, Predicted, Presentation, Stream};
use ccf_search::table::{Table, Value};
use ccf_search::{Error, Halt};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;
use pyo3::types::{PyDict, PyType};

use crate::data::{Block, Classes, Columns, Data, Numbers, columns};
use crate::error::raise;
use crate::params::{self, Params};
use crate::row::RowReader;
use crate::work::Workers;

/// Starting more threads takes longer than predicting this many rows.
const FEW_ROWS: usize = 2048;
/// A batch of at most this many rows is learned at once: in place, and on the caller's thread.
const SMALL_BATCH: usize = 256;

type Labels<'py> = Bound<'py, PyArray1<i64>>;
type Floats<'py> = Bound<'py, PyArray1<f64>>;
/// The model, the rows' categories, the epochs run, the cells clipped and unseen, and a sentence
/// for each column that has wild cells.
pub type Fit<'py> = (Model, Labels<'py>, usize, usize, usize, Vec<String>);

/// Any of Python's threads may call it. Batches are predicted side by side, and all else in turn.
#[pyclass(frozen, module = "ccf_search._native")]
pub struct Model(RwLock<State>);

struct State {
    stream: Stream,
    rows: RowReader,
}

impl Model {
    fn new(py: Python<'_>, model: ccf_search::Result<model::Model>) -> PyResult<Self> {
        let stream = model.and_then(Stream::new).map_err(raise)?;
        Ok(Self(RwLock::new(State { rows: RowReader::new(py, &stream.model().scaler), stream })))
    }

    fn read(&self, py: Python<'_>) -> RwLockReadGuard<'_, State> {
        self.0.read_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self, py: Python<'_>) -> RwLockWriteGuard<'_, State> {
        self.0.write_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, py: Python<'_>, look: impl FnOnce(&model::Model) -> T) -> T {
        look(self.read(py).stream.model())
    }

    fn with_row<T>(
        &self,
        row: &Bound<'_, PyAny>,
        work: impl FnOnce(&mut Stream, &[Value]) -> ccf_search::Result<T>,
    ) -> PyResult<T> {
        let State { stream, rows } = &mut *self.write(row.py());
        work(stream, rows.read(row)?).map_err(raise)
    }

    fn with_rate(&self, py: Python<'_>, false_alarms: f64) -> PyResult<model::Model> {
        model::check_false_alarms(false_alarms).map_err(raise)?;
        let mut model = self.with(py, Clone::clone);
        model.false_alarms = false_alarms;
        Ok(model)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python<'_>, json: &str) -> PyResult<Self> {
        Self::new(py, model::Model::from_json(json.as_bytes()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.with(py, model::Model::to_json),))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::new(py, py.detach(|| model::Model::read(&path)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, false_alarms: f64) -> PyResult<()> {
        let model = self.with_rate(py, false_alarms)?;
        py.detach(|| ccf_search::files::Lock::take(&path).and_then(|_lock| model.write(&path)))
            .map_err(raise)
    }

    #[staticmethod]
    fn fit<'py>(
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        classes: Option<Classes<'py>>,
        params: Params<'py>,
        is_batch: bool,
    ) -> PyResult<Fit<'py>> {
        let (options, data) = (fit_options(&params)?, Data::new(&blocks)?);
        let (bounds, serial) = (bounds(&params)?, params.get("serial", "True, False or None")?);
        let (label, workers) =
            (classes.as_ref().map(Classes::label), Workers::new(params.threads()?)?);
        let table = Table { serial, ..workers.run_borrowing(py, |_| data.table(label))? };
        let fitted = workers.run(py, move |halt| match is_batch {
            true => model::Model::partial_fit(None, table, bounds.as_deref(), &options, halt),
            false => model::Model::fit_within(table, bounds.as_deref(), &options, halt),
        })?;
        to_fit(py, fitted)
    }

    /// Takes the parameters for further learning.
    fn configure(&self, py: Python<'_>, params: Params<'_>) -> PyResult<()> {
        let options = fit_options(&params)?;
        self.write(py).stream.configure(&options).map_err(raise)
    }

    /// Returns the rows' categories, and the cells clipped and unseen.
    fn learn<'py>(
        &self,
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        classes: Option<Classes<'py>>,
    ) -> PyResult<(Labels<'py>, usize, usize)> {
        let (data, label) = (Data::new(&blocks)?, classes.as_ref().map(Classes::label));
        let own = &mut self.write(py).stream;
        let (labels, adjusted) = if data.rows <= SMALL_BATCH {
            let table = data.table(label).map_err(raise)?;
            own.learn_table(&table, &Halt::default()).map_err(raise)?
        } else {
            // Ctrl-C must leave the model as it was, and so many rows pay for a copy.
            let mut stream = own.clone();
            let learn = |halt: &Halt| stream.learn_table(&data.table(label)?, halt);
            let learned = Workers::new(1)?.run_borrowing(py, learn)?;
            *own = stream;
            learned
        };
        Ok((to_labels(py, &labels), adjusted.clipped, adjusted.unseen))
    }

    #[pyo3(signature = (row, name = None, /))]
    fn learn_one(&self, row: &Bound<'_, PyAny>, name: Option<&str>) -> PyResult<()> {
        self.with_row(row, |stream, row| stream.learn_only(row, name))
    }

    /// The row's category, and its class as a position in `classes`.
    fn predict_one(&self, row: &Bound<'_, PyAny>) -> PyResult<(u32, Option<u32>)> {
        self.with_row(row, Stream::category)
    }

    fn novelty_one(&self, row: &Bound<'_, PyAny>) -> PyResult<f64> {
        Ok(self.with_row(row, Stream::answer)?.novelty)
    }

    fn probabilities_one(&self, row: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
        self.with_row(row, Stream::probabilities)
    }

    /// Returns the rows' categories, the `figures` asked for ("novelty" or "probabilities"), and
    /// the count of unseen text cells.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        figures: Option<&str>,
        params: Params<'py>,
    ) -> PyResult<(Labels<'py>, Floats<'py>, usize)> {
        let detail = match figures {
            None => Detail::Categories,
            Some("novelty") => Detail::Novelty,
            Some(_) => Detail::Probabilities,
        };
        let predicted = self.with(py, |model| answer(py, model, &blocks, detail, &params))?;
        let Predicted { labels, novelty, probabilities, adjusted, .. } = predicted;
        let figures = if detail == Detail::Novelty { novelty } else { probabilities };
        Ok((to_labels(py, &labels), figures.into_pyarray(py), adjusted.unseen))
    }

    /// Each row's reasons, as JSON.
    fn explain(
        &self,
        py: Python<'_>,
        blocks: Vec<Block<'_>>,
        false_alarms: f64,
        params: Params<'_>,
    ) -> PyResult<String> {
        let model = self.with_rate(py, false_alarms)?;
        let reasons = answer(py, &model, &blocks, Detail::Reasons, &params)?.reasons;
        Ok(serde_json::to_string(&reasons).expect("it has only text keys"))
    }

    /// Refuses what is not a rate, and says if the alarm has too few rows for it.
    fn calibration_warning(&self, py: Python<'_>, false_alarms: f64) -> PyResult<Option<String>> {
        model::check_false_alarms(false_alarms).map_err(raise)?;
        Ok(self.with(py, |model| model.calibration_warning(false_alarms)))
    }

    /// The parameters of an estimator that would fit such a model.
    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (state, params) = (self.read(py), PyDict::new(py));
        let model = state.stream.model();
        params.set_item("false_alarms", model.false_alarms)?;
        if model.is_classifier() && model.body.nodes().is_empty() {
            return params.set_item("ccf", Winner::GENERAL).map(|()| params);
        }
        if model.body.merging() == Winner::general().function.merging.as_ref() {
            return Ok(params);
        }
        params.set_item("ccf", model.expression.to_string())?;
        params.set_item("rho", model.params.rho)?;
        params.set_item("alpha", model.params.alpha)?;
        params.set_item("beta", model.params.beta)?;
        params.set_item("epochs", model.params.epochs)?;
        params.set_item("rules", model.params.rules.to_string())?;
        Ok(params)
    }

    /// ρ, α and β.
    #[getter]
    fn network(&self, py: Python<'_>) -> (f64, f64, f64) {
        let own = self.with(py, |model| model.params);
        (own.rho, own.alpha, own.beta)
    }

    #[getter]
    fn is_classifier(&self, py: Python<'_>) -> bool {
        self.with(py, model::Model::is_classifier)
    }

    #[getter]
    fn columns(&self, py: Python<'_>) -> Columns {
        self.with(py, |model| columns(&model.scaler))
    }

    #[getter]
    fn spare(&self, py: Python<'_>) -> HashMap<String, bool> {
        let owned = |(name, is_text): (&str, bool)| (name.into(), is_text);
        self.with(py, |model| model.scaler.spare_columns().map(owned).collect())
    }

    #[getter]
    fn constant(&self, py: Python<'_>) -> Vec<String> {
        self.with(py, |model| model.constant_columns().map(String::from).collect())
    }

    #[getter]
    fn wandering(&self, py: Python<'_>) -> Vec<String> {
        self.with(py, |model| model.wandering_columns().map(String::from).collect())
    }

    #[getter]
    fn classes(&self, py: Python<'_>) -> Vec<String> {
        self.with(py, |model| model.classes.clone())
    }

    /// Each category's number.
    #[getter]
    fn categories<'py>(&self, py: Python<'py>) -> Labels<'py> {
        self.with(py, |model| {
            PyArray1::from_iter(py, model.categories.iter().map(|own| own.number.into()))
        })
    }

    /// Each category's position in `classes`, or -1.
    #[getter]
    fn category_classes<'py>(&self, py: Python<'py>) -> Labels<'py> {
        self.with(py, |model| {
            let classes = model.categories.iter().map(|own| own.class.map_or(-1, i64::from));
            PyArray1::from_iter(py, classes)
        })
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(PyArray2::from_vec2(py, &self.with(py, model::Model::weights))?)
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

fn answer(
    py: Python<'_>,
    model: &model::Model,
    blocks: &[Block<'_>],
    detail: Detail,
    params: &Params<'_>,
) -> PyResult<Predicted> {
    let (data, threads) = (Data::new(blocks)?, params.threads()?);
    let threads = if data.rows <= FEW_ROWS { 1 } else { threads };
    let part = |rows| data.part(rows);
    let input = match blocks {
        [Block::Numbers(names, Numbers::F64(array))] if model.scaler.used_columns().eq(names) => {
            array.as_array().to_slice().map(Input::Numbers)
        }
        _ => None,
    };
    let input = input.unwrap_or(Input::Parts(data.rows, &part));
    Workers::new(threads)?.run_borrowing(py, |halt| {
        match model.answer(input, detail, halt) {
            // A part counts rows from its own start, so the whole table words its faults.
            Err(refusal @ Error::Input(_)) => data.table(None).and(Err(refusal)),
            other => other,
        }
    })
}

pub fn to_fit(py: Python<'_>, fitted: model::Fitted) -> PyResult<Fit<'_>> {
    let model::Fitted { model, labels, epochs, adjusted, wild_cells, .. } = fitted;
    let wild = wild_cells.iter().map(ToString::to_string).collect();
    let (model, labels) = (Model::new(py, Ok(model))?, to_labels(py, &labels));
    Ok((model, labels, epochs, adjusted.clipped, adjusted.unseen, wild))
}

pub fn bounds(params: &Params<'_>) -> PyResult<Option<Vec<(f64, f64)>>> {
    let pairs: Option<Vec<[f64; 2]>> =
        params.get("bounds", "one (min, max) pair, or one for each feature")?;
    Ok(pairs.map(|pairs| pairs.into_iter().map(Into::into).collect()))
}

pub fn fit_options(params: &Params<'_>) -> PyResult<FitOptions> {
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
        false_alarms: params.number("false_alarms")?,
        moving_baseline: params.get("moving_baseline", "True or False")?.unwrap_or(false),
        all_rows: params.get("all_rows", "True or False")?.unwrap_or(false),
        keep_ranges: params.get("keep_ranges", "True or False")?.unwrap_or(false),
    })
}

fn to_labels<'py>(py: Python<'py>, labels: &[u32]) -> Labels<'py> {
    PyArray1::from_iter(py, labels.iter().map(|&label| label.into()))
}
