//! A finished run's results.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::checksum;
use super::folder::SUMMARY;
use super::migrate::migrate;
use crate::art::Task;
use crate::evaluate::Scoring;
use crate::experiment::{Baselines, Experiment, FinalSearch, Outcome, Settings, Trial};
use crate::files::FORMAT_VERSION;
use crate::function::Protocol;
use crate::sorting;
use crate::stats::Spread;
use crate::{Result, refuse};

/// The contents of `summary.json`. It holds no timing, so equal runs have equal summaries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// That of the file.
    pub format_version: u32,
    /// The folder, as the user named it. Empty for a run without one.
    pub run: String,
    /// The command that made the run, or `random` for `nmcs --level 0`.
    pub method: String,
    /// The name of the table or the suite.
    pub dataset: String,
    /// In a run on a suite, the names of its tables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
    /// How the trials were scored.
    pub protocol: Protocol,
    /// Whether the networks cluster or classify.
    pub task: Task,
    /// The shell command that repeats the run. Empty for a run without a folder.
    pub command: String,
    /// Over the trials; `None` without any.
    pub score: Option<Spread>,
    /// The same for each baseline.
    pub baselines: Option<Baselines<Spread>>,
    /// The mean of the trials' false alarms, where they have any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub false_alarms: Option<f64>,
    /// The column that held the classes.
    pub label: String,
    /// The rows that have a class.
    pub labelled_rows: usize,
    /// Identifies the table by its contents.
    pub table_digest: String,
    /// All that decides the result.
    pub settings: Settings,
    /// The search that found the winner.
    #[serde(flatten)]
    pub final_search: FinalSearch,
    /// By repeat, then by fold.
    pub trials: Vec<Trial>,
    /// Of all the fields but `run` and `command`, in which equal runs may differ.
    pub checksum: String,
}

impl Summary {
    /// `outcomes` are those of all units, in any order.
    pub(super) fn new(experiment: &Experiment, outcomes: Vec<Outcome>) -> Self {
        let (mut trials, mut final_search) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Outcome::Trial(trial) => trials.push(*trial),
                Outcome::FinalSearch(found) => final_search = Some(*found),
            }
        }
        sorting::sort_by_key(&mut trials, |trial| (trial.repeat, trial.fold));
        let final_search = final_search.expect("every experiment has a final search");
        let (score, baselines) = spreads(&trials).unzip();
        let rates = Vec::from_iter(trials.iter().filter_map(|trial| trial.false_alarms));
        let settings = experiment.settings().clone();
        let summary = Self {
            format_version: FORMAT_VERSION,
            run: String::new(),
            method: settings.method.name().into(),
            dataset: experiment.name().into(),
            tables: experiment.suite_names(),
            protocol: settings.protocol,
            task: settings.task,
            command: String::new(),
            score,
            baselines,
            false_alarms: (!rates.is_empty()).then(|| Spread::of(&rates).mean),
            label: final_search.winner.origin.label.clone(),
            labelled_rows: experiment
                .tables()
                .iter()
                .map(|table| table.labelled_rows().len())
                .sum(),
            table_digest: experiment.digest(),
            settings,
            final_search,
            trials,
            checksum: String::new(),
        };
        let Value::Object(fields) = summary.to_json() else {
            unreachable!("a summary is a JSON object")
        };
        Self { checksum: checksum(fields), ..summary }
    }

    /// Refuses a stored summary that is not as it was written.
    pub(super) fn from_fields(mut fields: Map<String, Value>) -> Result<Self> {
        let expected = checksum(fields.clone());
        migrate(&mut fields);
        match serde_json::from_value::<Self>(fields.into()) {
            Ok(summary) if summary.checksum == expected => summary.checked(),
            Ok(_) => refuse!("its contents do not match its checksum"),
            Err(cause) => refuse!("{cause}"),
        }
    }

    /// Derives the means again, so that they agree with the trials.
    fn checked(self) -> Result<Self> {
        let has_tuned = self.protocol == Protocol::HeldOut && !self.is_on_suite();
        let is_custom = matches!(self.settings.scoring(), Scoring::Custom(..));
        for trial in &self.trials {
            let baselines = trial.baselines.named().into_iter().map(|(_, score)| score);
            let mut scores = baselines.chain([trial.score]);
            if !scores.all(|score| is_custom || (-1.0..=1.0).contains(&score))
                || trial.baselines.tuned.is_some() != has_tuned
                || trial.training_rows == 0
            {
                refuse!("the trial of fold {} has impossible figures", trial.fold);
            }
        }
        self.final_search.winner.function.check()?;
        self.final_search.front.iter().try_for_each(|found| found.function.check())?;
        let (score, baselines) = spreads(&self.trials).unzip();
        Ok(Self { score, baselines, method: self.settings.method.name().into(), ..self })
    }

    /// The contents of `summary.json`.
    pub fn to_json(&self) -> Value {
        serde_json::json!(self)
    }

    /// Such as "held-out ARI".
    pub fn measure(&self) -> String {
        match self.protocol {
            Protocol::HeldOut => format!("held-out {}", self.settings.scoring().title()),
            Protocol::Published => {
                format!("{} by the published protocol", self.settings.scoring().title())
            }
        }
    }

    /// The candidates that all searches proposed, and the number that their budgets allowed.
    pub fn evaluations(&self) -> (usize, usize) {
        let trials = self.trials.iter().map(|trial| trial.evaluations);
        let made = trials.fold(self.final_search.evaluations, usize::saturating_add);
        (made, self.settings.evaluations().saturating_mul(self.trials.len() + 1))
    }
}

fn checksum(mut fields: Map<String, Value>) -> String {
    fields.retain(|name, _| !["run", "command", "checksum"].contains(&name.as_str()));
    checksum::of(SUMMARY, &fields)
}

fn spreads(trials: &[Trial]) -> Option<(Spread, Baselines<Spread>)> {
    let spread = |pick: fn(&Trial) -> Option<f64>| {
        let values: Vec<f64> = trials.iter().filter_map(pick).collect();
        (!values.is_empty()).then(|| Spread::of(&values))
    };
    let stock = spread(|trial| Some(trial.baselines.stock))?;
    let baselines = Baselines {
        stock,
        tuned: spread(|trial| trial.baselines.tuned),
        stock_on_columns: spread(|trial| trial.baselines.stock_on_columns),
        commonest_class: spread(|trial| trial.baselines.commonest_class),
        nearest_centroid: spread(|trial| trial.baselines.nearest_centroid),
        starting_forms: spread(|trial| trial.baselines.starting_forms),
    };
    Some((spread(|trial| Some(trial.score))?, baselines))
}
