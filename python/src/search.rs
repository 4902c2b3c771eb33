//! A whole run: the trials, and the final search on all rows.

use std::path::PathBuf;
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

/// Returns the winner, and the text of `summary.json`. A run's folder records `command`.
#[pyfunction]
pub fn search<'py>(
    py: Python<'py>,
    blocks: Vec<Block<'py>>,
    classes: Classes<'py>,
    folds: Option<Classes<'py>>,
    params: Params<'py>,
    command: String,
) -> PyResult<(Winner, String)> {
    let (settings, time_limit) = (settings(&params)?, params.time_limit()?);
    let deadline = time_limit.map(|limit| Instant::now() + limit);
    let out: Option<PathBuf> = params.get("out", "a path")?;
    let (data, label) = (Data::new(&blocks)?, classes.label());
    let folds = folds.map(|folds| folds.label().complete().unwrap_or_default());
    if folds.as_ref().is_some_and(|f| f.len() != data.rows) {
        return Err(PyValueError::new_err("fold_column must give each row of X a fold"));
    }
    let workers = Workers::new(params.threads()?)?;
    let table = workers.run_borrowing(py, |_| data.table(Some(label)))?;
    let summary = workers.run(py, move |halt| {
        let experiment = Experiment::new(settings, Table { folds, ..table })?;
        let watch = Watch { halt: halt.clone(), deadline, ..Watch::default() };
        let Some(out) = out else { return run_in_memory(&experiment, &watch) };
        let plan = Plan { time_limit, ..Plan::new(&experiment, command) };
        let session = Session::create(Folder::new(out), plan, experiment)?;
        work(&[(&session, session.pending()?)], &watch)?;
        session.finish()
    })?;
    let json = serde_json::to_string(&summary).expect("a summary has only text keys");
    Ok((Winner(summary.final_search.winner), json))
}

fn settings(params: &Params<'_>) -> PyResult<Settings> {
    let defaults = Settings::new(method(params)?);
    let protocol: Protocol = params.choice("protocol")?.unwrap_or_default();
    Ok(Settings {
        budget: params.count("budget")?.unwrap_or(defaults.budget),
        protocol,
        folds: params.count("folds")?,
        repeats: params.count("repeats")?.unwrap_or(defaults.repeats),
        orders: params.count("orders")?.unwrap_or(defaults.orders),
        seed: params.seed()?,
        fixed: params.fixed()?,
        epochs: params.count("epochs")?.unwrap_or(defaults.epochs),
        rules: params.choice("rules")?.unwrap_or(protocol.rules()),
        task: params.choice("task")?.unwrap_or(defaults.task),
        ..defaults
    })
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
