//! A run on several tables. Its folds hold out whole tables, and labels only grade.

mod scoring;
mod search;

use std::sync::OnceLock;

use rand::seq::SliceRandom;

use self::scoring::{Grader, Scored};
use super::outcome::{Baselines, FinalSearch, Outcome, TableScore, Trial, Unit};
use super::pace::Pace;
use super::settings::{Method, Settings};
use crate::art::{Params, Task};
use crate::evaluate::Scoring;
use crate::expr::Expr;
use crate::function::{Found, Function, Origin, Protocol, Winner};
use crate::search::{Observer, Parts, Searched};
use crate::sorting;
use crate::stats::mean;
use crate::table::{Fingerprint, Scaler, Table};
use crate::{Error, Result, message, refuse};

const DEFAULT_FOLDS: usize = 10;

pub struct Suite {
    pub name: String,
    /// In the order of their names, with only their labelled rows.
    pub tables: Vec<Table>,
    pub folds: usize,
    /// Each table's result for a function that no search chose: `score`'s, and the stock one.
    given: Vec<OnceLock<Scored>>,
    stock: Vec<OnceLock<Scored>>,
}

impl Suite {
    pub fn new(settings: &Settings, name: String, mut tables: Vec<Table>) -> Result<Self> {
        check_settings(settings)?;
        let count = tables.len();
        let folds = settings.folds.unwrap_or(count.min(DEFAULT_FOLDS));
        if folds == 1 || folds > count {
            refuse!("folds hold out whole tables, so " [folds] " must be from 2 to {count}, or 0 for no score");
        }
        sorting::sort_by(&mut tables, |a, b| a.name.cmp(&b.name));
        if let Some(twins) = tables.windows(2).find(|pair| pair[0].name == pair[1].name) {
            refuse!("two tables are named {:?}; rename one", twins[0].name);
        }
        for table in &mut tables {
            let name = table.name.clone();
            keep_labelled(table, settings, folds > 0)
                .map_err(|cause| Error::input(message!("table {name:?}: "(cause))))?;
        }
        if folds > 0 {
            check_apart(&tables)?;
        }
        let unknown = vec![OnceLock::new(); count];
        Ok(Self { name, tables, folds, given: unknown.clone(), stock: unknown })
    }

    pub fn run(
        &self,
        settings: &Settings,
        unit: Unit,
        pace: &Pace,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let (held_out, training) = self.split(settings, unit);
        let grader = Grader { settings, halt: &pace.halt };
        let tables = Vec::from_iter(training.iter().map(|&table| &self.tables[table]));
        let (searched, categories) = match &settings.method {
            Method::Score { .. } => self.given(&grader, &training, observer)?,
            _ => search::run(settings, &tables, settings.unit_seed(unit), pace, observer)?,
        };
        let training_rows =
            tables.iter().map(|table| table.rows().min(search::max_rows(settings))).sum();
        let Some(fold) = unit.fold else {
            let Searched { best, front, evaluations, improvements } = searched;
            let classes =
                tables.iter().flat_map(|table| &table.label).map(|label| label.classes.len());
            return Ok(Outcome::FinalSearch(Box::new(FinalSearch {
                winner: Winner::new(best, self.origin(settings)),
                evaluations,
                training_rows,
                categories,
                classes: (classes.sum::<usize>() + tables.len() / 2) / tables.len(),
                labels_as_stock: false,
                improvements,
                front,
            })));
        };
        let score = |&table: &usize| self.table_score(&grader, &searched.best.function, table);
        let table_scores: Vec<TableScore> = held_out.iter().map(score).collect::<Result<_>>()?;
        let average = |pick: fn(&TableScore) -> Option<f64>| {
            table_scores.iter().map(pick).collect::<Option<Vec<_>>>().map(|all| mean(&all))
        };
        let always = |pick| average(pick).expect("every table has it");
        let baselines = Baselines {
            starting_forms: average(|table| table.baselines.starting_forms),
            ..Baselines::of_stock(always(|table| Some(table.baselines.stock)), None)
        };
        let (score, categories) =
            (always(|table| Some(table.score)), always(|table| Some(table.categories)));
        Ok(Outcome::Trial(Box::new(Trial {
            training_rows,
            held_out_tables: table_scores.iter().map(|score| score.table.clone()).collect(),
            table_scores,
            ..Trial::new(unit.repeat, fold, searched, score, baselines, categories)
        })))
    }

    /// The numbers of the held-out tables, and of the others. They depend on the seed alone.
    fn split(&self, settings: &Settings, unit: Unit) -> (Vec<usize>, Vec<usize>) {
        let mut places: Vec<usize> = (0..self.tables.len()).collect();
        places.shuffle(&mut settings.root_seed().named("folds").at(unit.repeat).rng());
        (0..places.len())
            .partition(|&table| unit.fold.is_some_and(|fold| places[table] % self.folds == fold))
    }

    /// `score`'s function as a search's result, with the mean number of its categories.
    fn given(
        &self,
        grader: &Grader,
        tables: &[usize],
        observer: &mut Observer,
    ) -> Result<(Searched, f64)> {
        let function = grader.given_function().expect("the method is score");
        let scored = tables
            .iter()
            .map(|&one| remembered(&self.given[one], || grader.given(&self.tables[one])));
        let scored: Vec<Scored> = scored.collect::<Result<_>>()?;
        let average = |pick: fn(&Scored) -> f64| mean(&Vec::from_iter(scored.iter().map(pick)));
        let best = Found { function, train: average(|one| one.ari) };
        Ok((Searched::given(best, observer), average(|one| one.categories)))
    }

    fn table_score(
        &self,
        grader: &Grader,
        function: &Function,
        number: usize,
    ) -> Result<TableScore> {
        let table = &self.tables[number];
        let (scored, starting_forms) = match grader.settings.method {
            Method::Score { .. } => {
                (remembered(&self.given[number], || grader.given(table))?, None)
            }
            _ => {
                let start = grader.merged(&search::starting_function(grader.settings), table)?;
                (grader.merged(function, table)?, Some(start.ari))
            }
        };
        let stock = remembered(&self.stock[number], || {
            grader.unmerged(&Expr::weber(), Params::default(), true, table)
        })?;
        Ok(TableScore {
            table: table.name.clone(),
            table_digest: table.digest(),
            score: scored.ari,
            baselines: Baselines { starting_forms, ..Baselines::of_stock(stock.ari, None) },
            categories: scored.categories,
        })
    }

    fn origin(&self, settings: &Settings) -> Origin {
        let earlier = settings.method.earlier_winners().into_iter();
        let earlier = earlier.flat_map(|winner| winner.origin.fingerprints.iter().cloned());
        Origin {
            method: settings.method.name().into(),
            dataset: self.name.clone(),
            label: String::new(),
            protocol: settings.protocol,
            seed: settings.seed,
            fingerprints: self.tables.iter().map(Fingerprint::of).chain(earlier).collect(),
        }
    }
}

/// Not `get_or_init`: a thread that waits there may hold up work that it has stolen.
fn remembered(cell: &OnceLock<Scored>, work: impl FnOnce() -> Result<Scored>) -> Result<Scored> {
    match cell.get() {
        Some(&known) => Ok(known),
        None => work().inspect(|&scored| _ = cell.set(scored)),
    }
}

fn check_settings(settings: &Settings) -> Result<()> {
    if settings.task == Task::Classify {
        refuse!(
            "a run on several tables looks for a clusterer; give one table, or leave out "[task]
        );
    }
    if settings.protocol == Protocol::Published {
        refuse!("the published protocol scores one table; give one, or leave out "[protocol]);
    }
    if matches!(&settings.method, Method::Discover(search) if search.batch_rows.is_some()) {
        refuse!([batch_rows] " is for a run on one table; give one, or leave it out");
    }
    let is_search = !matches!(settings.method, Method::Score { .. });
    if settings
        .search
        .is_some_and(|parts| parts != if is_search { Parts::FORMULA } else { Parts::PARAMETERS })
    {
        refuse!(
            "tables share no columns, so only formulas are searched on several; leave out "[search]
        );
    }
    if *settings.scoring() != Scoring::Ari {
        refuse!(
            "a run on several tables is graded by the ARI; give one table, or leave out "[fitness]
        );
    }
    if is_search && ![1, Params::default().epochs].contains(&settings.epochs) {
        refuse!("on several tables, prototypes are placed in one epoch; leave out "[epochs]);
    }
    if let Method::Score { ccf } = &settings.method
        && let Some(winner) = ccf.winner().filter(|winner| {
            winner.function.space.is_some() || !winner.function.columns.chosen.is_empty()
        })
    {
        refuse!(
            "the function was fitted to the columns of {:?}, so score it on one table that has those",
            winner.origin.dataset
        );
    }
    Ok(())
}

/// Drops the rows without a class, and refuses a table that cannot grade.
fn keep_labelled(table: &mut Table, settings: &Settings, is_scored: bool) -> Result<()> {
    let labelled = super::dataset::labelled_rows(table)?;
    if table.folds.is_some() {
        refuse!("folds hold out whole tables, so leave out "[fold_column]);
    }
    if labelled.len() < table.rows() {
        *table = table.select(&labelled);
    }
    Scaler::fit(table)?;
    let mut earlier = settings.method.earlier_winners().into_iter().filter(|_| is_scored);
    earlier.try_for_each(|winner| winner.check_unseen(table))
}

/// A table that shares its rows with another would reach the search that holds it out.
fn check_apart(tables: &[Table]) -> Result<()> {
    for (place, table) in tables.iter().enumerate() {
        let fingerprint = Fingerprint::of(table);
        if let Some(other) = tables[..place].iter().find(|other| fingerprint.is_reused_by(other)) {
            let (first, second) = (&other.name, &table.name);
            refuse!(
                "tables {first:?} and {second:?} share rows, so neither can be held out; leave one \
                 out, or use " [folds = 0] " for no score"
            );
        }
    }
    Ok(())
}
