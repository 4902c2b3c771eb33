//! One unit of an experiment on one table, from tuning to score.

use std::time::Instant;

use super::baselines::Tuner;
use super::outcome::{FinalSearch, Outcome, Trial, Unit};
use super::pace::COLUMNS_TUNING;
use super::settings::{Method, Settings};
use super::unit::TableUnit;
use crate::Result;
use crate::art::{Params, Task};
use crate::evaluate::Evaluator;
use crate::function::{Ccf, Found, Function, Origin, Protocol, Winner};
use crate::model::{FitOptions, Model};
use crate::search::{Observer, Searched};
use crate::table::Fingerprint;

impl TableUnit<'_> {
    pub fn run(&self, unit: Unit, observer: &mut Observer) -> Result<Outcome> {
        let evaluator =
            Evaluator::new(&self.sample, self.tuning_setup(self.seed, self.sample.features()));
        let mut tuner = Tuner::new(&evaluator, self.settings.textbook(), self.seed.named("tuning"));
        let params = self.search_params(&mut tuner)?;
        let Some(fold) = unit.fold else { return self.final_search(params, observer) };

        let (mut baselines, scoring_time) = self.stock_baselines(&mut tuner, params)?;
        let deadline = self.pace.deadline(2 * scoring_time);
        let reserve = if self.settings.parts().columns { COLUMNS_TUNING } else { 0.0 };
        let search_ends = deadline.map(|end| end - (end - Instant::now()).mul_f64(reserve));
        let searched = self.search(params, search_ends, observer)?;
        let (function, false_alarms) =
            (&searched.best.function, self.false_alarms(&searched.best)?);
        let score = self.score(function)?;
        if self.settings.protocol == Protocol::HeldOut {
            self.add_held_out_baselines(&mut baselines, function, &self.pace.halt.until(deadline))?;
        }
        Ok(Outcome::Trial(Box::new(Trial {
            false_alarms,
            training_rows: self.sample.count(),
            held_out_rows: self.held_out_rows.clone(),
            ..Trial::new(unit.repeat, fold, searched, score.value, baselines, score.categories)
        })))
    }

    fn final_search(&self, params: Params, observer: &mut Observer) -> Result<Outcome> {
        let scoring_time = self.pace.time_of(|| self.networks(&self.stock_function(params)))?;
        let Searched { best, front, evaluations, improvements } =
            self.search(params, self.pace.deadline(2 * scoring_time), observer)?;
        let Function { params, max_rows, columns, .. } = best.function.clone();
        let own = self.networks(&best.function)?;
        let stock =
            self.networks(&Function { max_rows, columns, ..self.stock_function(params) })?;
        Ok(Outcome::FinalSearch(Box::new(FinalSearch {
            winner: Winner::new(best, self.origin()),
            evaluations,
            training_rows: self.sample.count(),
            categories: own.categories,
            labels_as_stock: own.behaviour == stock.behaviour,
            classes: self.sample.class_count(),
            improvements,
            front,
        })))
    }

    /// The share of the held-out rows that a discovered classifier calls novel, once fitted.
    fn false_alarms(&self, found: &Found) -> Result<Option<f64>> {
        let Settings { method, task, protocol, .. } = self.settings;
        let is_wanted = (*task, *protocol) == (Task::Classify, Protocol::HeldOut);
        if !is_wanted || !matches!(method, Method::Discover(_)) {
            return Ok(None);
        }
        let winner = Box::new(Winner::new(found.clone(), Origin::default()));
        let (ccf, halt) = (Some(Ccf::Winner(winner)), &self.pace.halt.until(None));
        // The order has no effect on a classifier's alarm.
        let options = FitOptions { ccf, orders: Some(1), keep_ranges: true, ..Default::default() };
        let model = Model::fit(self.training.clone(), &options, halt)?.model;
        let novel = model.predict(&self.scored[0], halt)?.novel;
        Ok(Some(novel.iter().filter(|&&is_novel| is_novel).count() as f64 / novel.len() as f64))
    }

    fn origin(&self) -> Origin {
        let Self { settings, training, .. } = self;
        let mut fingerprints = vec![Fingerprint::of(&self.dataset.labelled_table())];
        for earlier in settings.method.earlier_winners() {
            fingerprints.extend(earlier.origin.fingerprints.iter().cloned());
        }
        Origin {
            method: settings.method.name().into(),
            dataset: training.name.clone(),
            label: training.label.as_ref().expect("checked").column.clone(),
            protocol: settings.protocol,
            seed: settings.seed,
            fingerprints,
        }
    }
}
