//! Methods against each other over several tables: from runs on suites, or runs on one table each.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::compare::{ON_COLUMNS, STARTS};
use super::{Summary, Verdict};
use crate::experiment::Baselines;
use crate::sorting;
use crate::stats::{Friedman, Spread, Wilcoxon, friedman, holm, mean, mean_ranks, wilcoxon};
use crate::{Result, refuse};

/// Scores by table and method, and their rank tests.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranking {
    /// Such as "held-out ARI".
    pub measure: String,
    /// Those that every method has a score on, by name.
    pub tables: Vec<String>,
    /// The other tables.
    pub left_out: Vec<String>,
    /// In the order of the runs, and then the baselines.
    pub methods: Vec<Ranked>,
    /// Over all of `methods`, if there are three or more.
    pub friedman: Option<Friedman>,
    /// Each pair of `methods`, but for pairs of baselines. A method meets only its own starting
    /// forms.
    pub comparisons: Vec<RankTest>,
}

/// A method or a baseline in a [`Ranking`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranked {
    /// The method, with whatever tells it from others of that name.
    pub name: String,
    /// Where its scores come from. A baseline has none of its own.
    pub runs: Vec<String>,
    /// One for each table.
    pub scores: Vec<f64>,
    /// The standard deviation of the trials behind each.
    pub deviations: Vec<f64>,
    /// Of `scores`.
    pub mean: f64,
    /// The best on a table has rank 1.
    pub mean_rank: f64,
}

/// Method `a` against `b`, over the tables.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RankTest {
    /// A method.
    pub a: String,
    /// A method or a baseline.
    pub b: String,
    /// The mean of `a` minus that of `b`.
    pub difference: f64,
    /// The tables on which `a` scores higher.
    pub wins: usize,
    /// Those on which both score the same.
    pub ties: usize,
    /// Those on which `a` scores lower.
    pub losses: usize,
    /// The test itself.
    pub wilcoxon: Wilcoxon,
    /// With Holm's correction over all the tests.
    pub p_adjusted: f64,
    /// Of `a`, at 0.05.
    pub verdict: Verdict,
}

/// One trial's result on one table.
struct Cell<'a> {
    table: &'a str,
    digest: &'a str,
    score: f64,
    baselines: Baselines<f64>,
}

/// A method's trial scores on each table, by the table's digest.
struct Scores<'a> {
    name: String,
    runs: Vec<String>,
    by_table: BTreeMap<&'a str, Vec<f64>>,
    /// The positions of the methods that a baseline belongs to, unless it belongs to all.
    owners: Option<Vec<usize>>,
}

impl Ranking {
    /// Whether `runs` are to be compared over tables, and not over the folds of one. Runs on tables
    /// of one name are taken for runs on one table, so that a changed table is noticed.
    pub fn suits(runs: &[Summary]) -> bool {
        let is_elsewhere = |run: &Summary| {
            run.dataset != runs[0].dataset && run.table_digest != runs[0].table_digest
        };
        runs.iter().any(|run| run.is_on_suite() || is_elsewhere(run))
    }

    /// Refuses runs that measure different things, or that share fewer than two tables.
    pub fn new(runs: &[Summary]) -> Result<Self> {
        check(runs)?;
        let methods = methods(runs);
        let mut columns: Vec<Scores> = methods.iter().map(Scores::of_method).collect();
        let searched = columns.len();
        let (shared, others): (Vec<_>, Vec<_>) = (table_names(runs).into_iter())
            .partition(|(_, digest)| columns.iter().all(|c| c.by_table.contains_key(digest)));
        let names = |tables: &[(String, _)]| Vec::from_iter(tables.iter().map(|t| t.0.clone()));
        if shared.len() < 2 {
            refuse!(
                "the runs differ in the contents of the table, and their methods share fewer than \
                 two tables; run every method on {}",
                names(&others).join(", ")
            );
        }
        let is_whole = |c: &Scores| shared.iter().all(|(_, table)| c.by_table.contains_key(table));
        let baselines = Scores::of_baselines(runs).into_iter().chain(Scores::of_starts(&methods));
        columns.extend(baselines.filter(is_whole));
        let meets = |a: usize, b: usize| columns[b].owners.as_ref().is_none_or(|o| o.contains(&a));
        let pairs = (0..searched).flat_map(|a| (a + 1..columns.len()).map(move |b| (a, b)));
        let pairs: Vec<_> = pairs.filter(|&(a, b)| meets(a, b)).collect();

        let on_shared = |c: &Scores| shared.iter().map(|t| steady_mean(&c.by_table[t.1])).collect();
        let scores: Vec<Vec<f64>> = columns.iter().map(on_shared).collect();
        let (friedman, ranks) =
            ((scores.len() > 2).then(|| friedman(&scores)), mean_ranks(&scores));
        let ranked =
            |((Scores { name, runs, by_table, .. }, scores), mean_rank): ((_, Vec<f64>), _)| {
                let deviations =
                    shared.iter().map(|table| Spread::of(&by_table[table.1]).sd).collect();
                Ranked { name, runs, mean: mean(&scores), scores, deviations, mean_rank }
            };
        let methods: Vec<_> = columns.into_iter().zip(scores).zip(ranks).map(ranked).collect();
        Ok(Self {
            measure: runs[0].measure(),
            tables: names(&shared),
            left_out: names(&others),
            comparisons: tests(&methods, &pairs),
            methods,
            friedman,
        })
    }

    /// Says so where the tables are too few for any verdict but "no clear difference".
    pub fn caveat(&self) -> Option<String> {
        let tests = self.comparisons.len() as f64;
        // Winning on each of n tables gives p = 2 / 2^n.
        let needed = libm::log2(2.0 * tests / Verdict::SIGNIFICANCE).floor() as usize + 1;
        (self.tables.len() < needed).then(|| {
            format!(
                "On {} tables, even winning on all of them is no clear difference. These tests \
                 need at least {needed} tables.",
                self.tables.len()
            )
        })
    }
}

fn check(runs: &[Summary]) -> Result<()> {
    for (position, run) in runs.iter().enumerate() {
        let (first, name) = (&runs[0], &run.run);
        if let Some(reason) = first.other_measure(run) {
            refuse!("{} and {name} cannot be compared: {reason}", first.run);
        }
        if run.trials.is_empty() {
            refuse!("{name} has no trials, so no score on any table; run it without "[folds = 0]);
        }
        if runs[..position].iter().any(|earlier| earlier.run == *name) {
            refuse!("{name} is named twice; name each run once");
        }
    }
    Ok(())
}

fn tests(methods: &[Ranked], pairs: &[(usize, usize)]) -> Vec<RankTest> {
    let pairs = pairs.iter().map(|&(a, b)| (&methods[a], &methods[b]));
    let tested: Vec<_> = pairs.map(|(a, b)| (a, b, wilcoxon(&a.scores, &b.scores))).collect();
    let adjusted = holm(&tested.iter().map(|test| test.2.p).collect::<Vec<_>>());
    let test = |((a, b, wilcoxon), p_adjusted): ((&Ranked, &Ranked, Wilcoxon), f64)| {
        let count = |holds: fn(&f64, &f64) -> bool| {
            a.scores.iter().zip(&b.scores).filter(|(a, b)| holds(a, b)).count()
        };
        RankTest {
            a: a.name.clone(),
            b: b.name.clone(),
            difference: a.mean - b.mean,
            wins: count(f64::gt),
            ties: count(f64::eq),
            losses: count(f64::lt),
            wilcoxon,
            p_adjusted,
            verdict: Verdict::new(wilcoxon.lead, p_adjusted),
        }
    };
    tested.into_iter().zip(adjusted).map(test).collect()
}

fn cells(run: &Summary) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    for trial in &run.trials {
        if trial.table_scores.is_empty() {
            let (score, baselines) = (trial.score, trial.baselines);
            cells.push(Cell { table: &run.dataset, digest: &run.table_digest, score, baselines });
        }
        cells.extend(trial.table_scores.iter().map(|on| Cell {
            table: &on.table,
            digest: &on.table_digest,
            score: on.score,
            baselines: on.baselines,
        }));
    }
    cells
}

/// Each table's name and digest, sorted. Different tables of one name are told apart.
fn table_names(runs: &[Summary]) -> Vec<(String, &str)> {
    let mut names = BTreeMap::new();
    for Cell { table, digest, .. } in runs.iter().flat_map(cells) {
        names.entry(digest).and_modify(|name: &mut &str| *name = table.min(name)).or_insert(table);
    }
    let named = |(&digest, &name): (&&str, &&str)| {
        let is_shared = names.values().filter(|&&other| other == name).count() > 1;
        if is_shared { format!("{name} ({digest:.6})") } else { name.to_owned() }
    };
    let mut tables: Vec<_> = names.iter().map(|table| (named(table), *table.0)).collect();
    sorting::sort_by(&mut tables, Ord::cmp);
    tables
}

/// Groups the runs into methods that have one run on each table, and names them. Runs of one
/// command are a method; where that gives a table two, those of one search, or of equal settings.
fn methods(runs: &[Summary]) -> Vec<(String, Vec<&Summary>)> {
    let keys: [fn(&str) -> bool; 4] = [
        |_| false,
        |path| path.starts_with("/method/"),
        |path| !["/seed", "/folds", "/repeats"].contains(&path),
        |_| true,
    ];
    let mut methods = Vec::new();
    for family in grouped(runs, |run| run.method.clone()) {
        let split = |key: fn(&str) -> bool| {
            let groups = grouped(family.iter().copied(), |run| settings(run, key));
            groups.iter().all(|group| has_each_table_once(group)).then_some((groups, key))
        };
        let Some((groups, key)) = keys.into_iter().find_map(split) else {
            methods.extend(family.iter().map(|&run| (run.run.clone(), vec![run])));
            continue;
        };
        let all: Vec<_> = groups.iter().map(|group| settings(group[0], key)).collect();
        for (group, own) in groups.into_iter().zip(&all) {
            let differences = own.iter().filter(|setting| !all.iter().all(|s| s.contains(setting)));
            let words = differences.map(|(path, value)| {
                format!(" {}={value}", path.rsplit('/').next().expect("there is a part"))
            });
            methods.push((group[0].method.clone() + &String::from_iter(words), group));
        }
    }
    methods
}

/// Each run's method, with whatever tells it from the other runs of that method on its table.
pub(crate) fn method_names(runs: &[Summary]) -> Vec<String> {
    let methods = methods(runs);
    let name_of =
        |run| methods.iter().find(|(_, own)| own.iter().any(|&one| std::ptr::eq(one, run)));
    runs.iter().filter_map(|run| Some(name_of(run)?.0.clone())).collect()
}

fn has_each_table_once(group: &[&Summary]) -> bool {
    let mut owners = BTreeMap::new();
    let mut is_own = |run: usize, digest| *owners.entry(digest).or_insert(run) == run;
    (group.iter().zip(0..)).all(|(run, number)| cells(run).iter().all(|c| is_own(number, c.digest)))
}

/// In the order in which each key first comes.
fn grouped<'a, Key: PartialEq>(
    runs: impl IntoIterator<Item = &'a Summary>,
    key: impl Fn(&Summary) -> Key,
) -> Vec<Vec<&'a Summary>> {
    let mut groups: Vec<(Key, Vec<_>)> = Vec::new();
    for run in runs {
        let key = key(run);
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(run),
            None => groups.push((key, vec![run])),
        }
    }
    groups.into_iter().map(|group| group.1).collect()
}

/// The settings whose path is `wanted`, each with its value in short. A winner is its expression.
fn settings(run: &Summary, wanted: fn(&str) -> bool) -> Vec<(String, String)> {
    fn flatten(path: String, value: &Value, leaves: &mut Vec<(String, String)>) {
        match value {
            Value::Object(fields) if !fields.contains_key("expression") => fields
                .iter()
                .for_each(|(name, value)| flatten(format!("{path}/{name}"), value, leaves)),
            Value::Object(winner) => flatten(path, &winner["expression"], leaves),
            Value::Array(items) => leaves.push((path, items.len().to_string())),
            Value::String(text) => leaves.push((path.replace("/ccf/text", "/ccf"), text.clone())),
            Value::Null => {}
            other => leaves.push((path, other.to_string())),
        }
    }
    let mut leaves = Vec::new();
    let settings = serde_json::to_value(&run.settings).expect("settings are JSON");
    flatten(String::new(), &settings, &mut leaves);
    leaves.retain(|(path, _)| wanted(path));
    leaves
}

impl<'a> Scores<'a> {
    fn of_method((name, runs): &(String, Vec<&'a Summary>)) -> Self {
        let mut by_table = BTreeMap::<_, Vec<_>>::new();
        for cell in runs.iter().flat_map(|run| cells(run)) {
            by_table.entry(cell.digest).or_default().push(cell.score);
        }
        let runs = runs.iter().map(|run| run.run.clone()).collect();
        Self { name: name.clone(), runs, by_table, owners: None }
    }

    /// Each method's starting forms. Methods that start alike share a column.
    fn of_starts(methods: &[(String, Vec<&'a Summary>)]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (position, (method, runs)) in methods.iter().enumerate() {
            let mut by_table = BTreeMap::<_, Vec<_>>::new();
            for cell in runs.iter().flat_map(|run| cells(run)) {
                if let Some(score) = cell.baselines.starting_forms {
                    by_table.entry(cell.digest).or_default().push(score);
                }
            }
            if let Some(same) = all.iter_mut().find(|known| known.by_table == by_table) {
                same.name += &format!(", {method}");
                same.owners.get_or_insert_default().push(position);
            } else if !by_table.is_empty() {
                let name = format!("{STARTS} of {method}");
                all.push(Self { name, runs: vec![], by_table, owners: Some(vec![position]) });
            }
        }
        if let [only] = &mut all[..] {
            only.name = STARTS.into();
        }
        all
    }

    /// Each baseline that is the same for all methods, with its scores from all the runs.
    fn of_baselines(runs: &'a [Summary]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for cell in runs.iter().flat_map(cells) {
            for (name, score) in
                cell.baselines.named().into_iter().filter(|b| ![STARTS, ON_COLUMNS].contains(&b.0))
            {
                let position =
                    all.iter().position(|known| known.name == name).unwrap_or_else(|| {
                        all.push(Self {
                            name: name.into(),
                            runs: vec![],
                            by_table: BTreeMap::new(),
                            owners: None,
                        });
                        all.len() - 1
                    });
                all[position].by_table.entry(cell.digest).or_default().push(score);
            }
        }
        all
    }
}

/// The same bits in any order, and however often all the values are repeated, so that a function
/// ties with itself as a baseline.
fn steady_mean(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorting::sort_numbers(&mut sorted);
    let part = |equal: &[f64]| equal[0] * (equal.len() as f64 / values.len() as f64);
    sorted.chunk_by(f64::eq).map(part).sum()
}
