//! A whole run: the trials, and the final search on all rows.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Instant;

use ccf_search::discover::Discover;
use ccf_search::experiment::{Experiment, Method, Settings};
use ccf_search::expr::Grammar;
use ccf_search::function::Protocol;
use ccf_search::run::{Folder, Plan, Session, Watch, run_in_memory, work};
use ccf_search::search::{Gp, Nmcs};
use ccf_search::table::Table;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::data::{Block, Classes, Data};
use crate::error::raise;
use crate::metric::Metric;
use crate::params::{Params, ccf};
use crate::winner::Winner;
use crate::work::Workers;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Name {
    Discover,
    Nmcs,
    Gp,
}

/// The parameters that only one method has.
const OWNERS: [(Name, &str, &[&str]); 3] = [
    (Name::Discover, "discover", &["start", "batch_rows"]),
    (Name::Nmcs, "nmcs", &["level"]),
    (Name::Gp, "gp", &["population", "offspring", "crossover", "max_height"]),
];

/// A table's name, its rows and classes, and perhaps each row's fold and group.
#[derive(FromPyObject)]
pub struct Dataset<'py>(
    String,
    Vec<Block<'py>>,
    Classes<'py>,
    Option<Classes<'py>>,
    Option<Classes<'py>>,
);

impl Dataset<'_> {
    fn table(&self, py: Python<'_>, workers: &Workers) -> PyResult<Table> {
        let Self(name, blocks, classes, folds, groups) = self;
        let (data, label) = (Data::new(blocks)?, classes.label());
        let codes = |values: &Option<Classes>, fault: &'static str| {
            let complete = |values: &Classes| {
                values.label().complete().filter(|codes| codes.len() == data.rows)
            };
            values
                .as_ref()
                .map(|values| complete(values).ok_or(PyValueError::new_err(fault)))
                .transpose()
        };
        let folds = codes(folds, "fold_column must give each row of X a fold")?;
        let groups = codes(groups, "groups must give each row of X a group")?;
        let table = workers.run_borrowing(py, |_| data.table(Some(label)))?;
        Ok(Table {
            name: if name.is_empty() { table.name } else { name.clone() },
            folds,
            groups,
            ..table
        })
    }
}

/// Returns the winner, and the text of `summary.json`. A run's folder records `command`.
#[pyfunction]
pub fn search<'py>(
    py: Python<'py>,
    datasets: Vec<Dataset<'py>>,
    params: Params<'py>,
    command: String,
) -> PyResult<(Winner, String)> {
    let (mut settings, time_limit) = (settings(&params)?, params.time_limit()?);
    let deadline = time_limit.map(|limit| Instant::now() + limit);
    let out: Option<PathBuf> = params.get("out", "a path")?;
    let workers = Workers::new(params.threads()?)?;
    let serial = params.get("serial", "True, False or None")?;
    let table = |dataset: &Dataset| Ok(Table { serial, ..dataset.table(py, &workers)? });
    let tables: Vec<Table> = datasets.iter().map(table).collect::<PyResult<_>>()?;
    let metric = Metric::of(&params, &tables)?;
    let own = metric.clone();
    let summary = workers.run(py, move |halt| {
        settings.fitness = own.map(|metric| metric.scoring(halt)).or(settings.fitness);
        let experiment = Experiment::on_tables(settings, "suite", tables)?;
        let watch = Watch { halt: halt.clone(), deadline, ..Watch::default() };
        let Some(out) = out else { return run_in_memory(&experiment, &watch) };
        let plan = Plan { time_limit, ..Plan::new(&experiment, command) };
        let session = Session::create(Folder::new(out), plan, experiment)?;
        work(&[(&session, session.pending()?)], &watch)?;
        session.finish()
    });
    metric.map_or(Ok(()), |metric| metric.check(py))?;
    let summary = summary?;
    let json = serde_json::to_string(&summary).expect("a summary has only text keys");
    Ok((Winner(summary.final_search.winner), json))
}

fn settings(params: &Params<'_>) -> PyResult<Settings> {
    let defaults = Settings::new(method(params)?);
    let protocol: Protocol = params.choice("protocol")?.unwrap_or_default();
    Ok(Settings {
        budget: params.count("budget")?.unwrap_or(defaults.budget),
        search: parsed(params, "search")?,
        fitness: parsed(params, "fitness")?,
        protocol,
        folds: params.count("folds")?,
        repeats: params.count("repeats")?.unwrap_or(defaults.repeats),
        orders: params.count("orders")?.unwrap_or(defaults.orders),
        all_rows: params.get("all_rows", "True or False")?.unwrap_or(defaults.all_rows),
        seed: params.seed()?,
        fixed: params.fixed()?,
        epochs: params.count("epochs")?.unwrap_or(defaults.epochs),
        rules: params.choice("rules")?.unwrap_or(protocol.rules()),
        task: params.choice("task")?.unwrap_or(defaults.task),
        ..defaults
    })
}

fn parsed<T: FromStr<Err = ccf_search::Error>>(
    params: &Params<'_>,
    name: &str,
) -> PyResult<Option<T>> {
    params.get::<String>(name, "text")?.map(|text| text.parse().map_err(raise)).transpose()
}

fn method(params: &Params<'_>) -> PyResult<Method> {
    let name = params.choice("method")?.unwrap_or(Name::Discover);
    for (_, owner, own) in OWNERS.into_iter().filter(|&(owner, ..)| owner != name) {
        for parameter in own {
            if params.any(parameter)?.is_some() {
                return Err(PyValueError::new_err(format!("{parameter} needs method={owner:?}")));
            }
        }
    }
    let source: Option<PathBuf> = params.get("grammar", "a name or a path")?;
    let grammar = source.map(|source| Grammar::load(&source.to_string_lossy()));
    let (grammar, max_nodes) = (grammar.transpose().map_err(raise)?, params.count("max_nodes")?);
    Ok(match name {
        Name::Discover => {
            let defaults = Discover::default();
            let starts: Vec<Bound<PyAny>> = params.get("start", "a list")?.unwrap_or_default();
            Method::Discover(Discover {
                grammar: grammar.unwrap_or(defaults.grammar),
                max_nodes: max_nodes.unwrap_or(defaults.max_nodes),
                starts: starts.iter().map(|start| ccf("start", start)).collect::<PyResult<_>>()?,
                batch_rows: params.count("batch_rows")?,
            })
        }
        Name::Nmcs => {
            let defaults = Nmcs::default();
            let search = Nmcs {
                level: params.count("level")?.unwrap_or(defaults.level),
                max_nodes: max_nodes.unwrap_or(defaults.max_nodes),
            };
            Method::Nmcs { search, grammar: grammar.unwrap_or_else(Grammar::paper) }
        }
        Name::Gp => {
            let defaults = Gp::default();
            let search = Gp {
                population: params.count("population")?.unwrap_or(defaults.population),
                offspring: params.count("offspring")?.unwrap_or(defaults.offspring),
                crossover: params.number("crossover")?.unwrap_or(defaults.crossover),
                max_height: params.count("max_height")?.unwrap_or(defaults.max_height),
                max_nodes,
            };
            Method::Gp { search, grammar: grammar.unwrap_or_else(Grammar::paper) }
        }
    })
}
