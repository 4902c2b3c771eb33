//! A trained network.

use std::path::PathBuf;

use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::function::{Ccf, Winner};
use ccf_search::model::{self, Detail, FitOptions, Input, Predicted, Presentation, Stream};
use ccf_search::{Error, Halt};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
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

#[pyclass(module = "ccf_search._native")]
pub struct Model {
    stream: Stream,
    rows: RowReader,
}

impl Model {
    fn new(py: Python<'_>, model: ccf_search::Result<model::Model>) -> PyResult<Self> {
        let stream = model.and_then(Stream::new).map_err(raise)?;
        Ok(Self { rows: RowReader::new(py, &stream.model().scaler), stream })
    }

    fn model(&self) -> &model::Model {
        self.stream.model()
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_json(py: Python<'_>, json: &str) -> PyResult<Self> {
        Self::new(py, model::Model::from_json(json.as_bytes()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.model().to_json(),))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::new(py, py.detach(|| model::Model::read(&path)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, false_alarms: f64) -> PyResult<()> {
        model::check_false_alarms(false_alarms).map_err(raise)?;
        let mut model = self.model().clone();
        model.false_alarms = false_alarms;
        py.detach(|| model.write(&path)).map_err(raise)
    }

    /// Returns the model, the rows' categories, the epochs run, the cells clipped and unseen, and
    /// a sentence for each column that has wild cells.
    #[staticmethod]
    fn fit<'py>(
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        classes: Option<Classes<'py>>,
        params: Params<'py>,
        is_batch: bool,
    ) -> PyResult<(Self, Labels<'py>, usize, usize, usize, Vec<String>)> {
        let (options, data) = (fit_options(&params)?, Data::new(&blocks)?);
        let bounds: Option<Vec<[f64; 2]>> =
            params.get("bounds", "one (min, max) pair, or one for each feature")?;
        let (label, workers) =
            (classes.as_ref().map(Classes::label), Workers::new(params.threads()?)?);
        let table = workers.run_borrowing(py, |_| data.table(label))?;
        let fitted = workers.run(py, move |halt| {
            let bounds = bounds.map(|pairs| match pairs[..] {
                [pair] => vec![pair.into(); table.features.len()],
                _ => pairs.into_iter().map(Into::into).collect(),
            });
            if is_batch || bounds.is_some() {
                return model::Model::partial_fit(None, table, bounds.as_deref(), &options, halt);
            }
            model::Model::fit(table, &options, halt)
        })?;
        let model::Fitted { model, labels, epochs, adjusted, wild_cells, .. } = fitted;
        let wild = wild_cells.iter().map(ToString::to_string).collect();
        let (model, labels) = (Self::new(py, Ok(model))?, to_labels(py, &labels));
        Ok((model, labels, epochs, adjusted.clipped, adjusted.unseen, wild))
    }

    /// Takes the parameters for further learning.
    fn configure(&mut self, params: Params<'_>) -> PyResult<()> {
        self.stream.configure(&fit_options(&params)?).map_err(raise)
    }

    /// Returns the rows' categories, and the cells clipped and unseen.
    fn learn<'py>(
        &mut self,
        py: Python<'py>,
        blocks: Vec<Block<'py>>,
        classes: Option<Classes<'py>>,
    ) -> PyResult<(Labels<'py>, usize, usize)> {
        let (data, label) = (Data::new(&blocks)?, classes.as_ref().map(Classes::label));
        let (labels, adjusted) = if data.rows <= SMALL_BATCH {
            let table = data.table(label).map_err(raise)?;
            self.stream.learn_table(&table, &Halt::default()).map_err(raise)?
        } else {
            // Ctrl-C must leave the model as it was, and so many rows pay for a copy.
            let mut stream = self.stream.copy().map_err(raise)?;
            let learn = |halt: &Halt| stream.learn_table(&data.table(label)?, halt);
            let learned = Workers::new(1)?.run_borrowing(py, learn)?;
            self.stream = stream;
            learned
        };
        Ok((to_labels(py, &labels), adjusted.clipped, adjusted.unseen))
    }

    #[pyo3(signature = (row, name = None, /))]
    fn learn_one(&mut self, row: &Bound<'_, PyAny>, name: Option<&str>) -> PyResult<()> {
        self.stream.learn(self.rows.read(row)?, name).map(drop).map_err(raise)
    }

    /// The row's category, and its class as a position in `classes`.
    fn predict_one(&mut self, row: &Bound<'_, PyAny>) -> PyResult<(u32, Option<u32>)> {
        self.stream.category(self.rows.read(row)?).map_err(raise)
    }

    fn novelty_one(&mut self, row: &Bound<'_, PyAny>) -> PyResult<f64> {
        Ok(self.stream.answer(self.rows.read(row)?).map_err(raise)?.novelty)
    }

    fn probabilities_one(&mut self, row: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
        self.stream.probabilities(self.rows.read(row)?).map_err(raise)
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
        let (data, threads, model) = (Data::new(&blocks)?, params.threads()?, self.model());
        let threads = if data.rows <= FEW_ROWS { 1 } else { threads };
        let part = |rows| data.part(rows);
        let input = match &blocks[..] {
            [Block::Numbers(names, Numbers::F64(array))]
                if model.scaler.used_columns().eq(names) =>
            {
                array.as_array().to_slice().map(Input::Numbers)
            }
            _ => None,
        };
        let input = input.unwrap_or(Input::Parts(data.rows, &part));
        let predicted = Workers::new(threads)?.run_borrowing(py, |halt| {
            match model.answer(input, detail, halt) {
                // A part counts rows from its own start, so the whole table words its faults.
                Err(refusal @ Error::Input(_)) => data.table(None).and(Err(refusal)),
                other => other,
            }
        })?;
        let Predicted { labels, novelty, probabilities, adjusted, .. } = predicted;
        let figures = if detail == Detail::Novelty { novelty } else { probabilities };
        Ok((to_labels(py, &labels), figures.into_pyarray(py), adjusted.unseen))
    }

    /// Refuses what is not a rate, and says if the alarm has too few rows for it.
    fn calibration_warning(&self, false_alarms: f64) -> PyResult<Option<String>> {
        model::check_false_alarms(false_alarms).map_err(raise)?;
        Ok(self.model().calibration_warning(false_alarms))
    }

    /// The parameters of an estimator that would fit such a model.
    #[getter]
    fn params<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (model, params) = (self.model(), PyDict::new(py));
        params.set_item("false_alarms", model.false_alarms)?;
        if model.merging.is_some() && model.merging == Winner::general().function.merging {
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
    fn network(&self) -> (f64, f64, f64) {
        let own = self.model().params;
        (own.rho, own.alpha, own.beta)
    }

    #[getter]
    fn is_classifier(&self) -> bool {
        self.model().is_classifier()
    }

    #[getter]
    fn columns(&self) -> Columns {
        columns(&self.model().scaler)
    }

    #[getter]
    fn classes(&self) -> &[String] {
        &self.model().classes
    }

    /// Each category's number.
    #[getter]
    fn categories<'py>(&self, py: Python<'py>) -> Labels<'py> {
        PyArray1::from_iter(py, self.model().categories.iter().map(|own| own.number.into()))
    }

    /// Each category's position in `classes`, or -1.
    #[getter]
    fn category_classes<'py>(&self, py: Python<'py>) -> Labels<'py> {
        let categories = self.model().categories.iter();
        PyArray1::from_iter(py, categories.map(|category| category.class.map_or(-1, i64::from)))
    }

    #[getter]
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(PyArray2::from_vec2(py, &self.model().weights())?)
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
        false_alarms: params.number("false_alarms")?,
        all_rows: params.get("all_rows", "True or False")?.unwrap_or(false),
        keep_ranges: params.get("keep_ranges", "True or False")?.unwrap_or(false),
    })
}

fn to_labels<'py>(py: Python<'py>, labels: &[u32]) -> Labels<'py> {
    PyArray1::from_iter(py, labels.iter().map(|&label| label.into()))
}
