//! Spreads searches over the threads, and a time limit over the searches.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::{Progress, Summary};
use crate::experiment::{Experiment, Outcome, Unit};
use crate::search::Observer;
use crate::{Error, Halt, Result};

/// The most time that is kept back from a limit, for writing the results.
const CLOSING: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// The caller's hold on work in progress.
#[derive(Debug, Default)]
pub struct Watch {
    /// Cancel it to stop the work. A search that fails cancels it too, to stop the others.
    pub halt: Halt,
    /// By when all searches should have ended.
    pub deadline: Option<Instant>,
    /// What has been done so far.
    pub progress: Progress,
}

/// Reads a time such as `90s` or `2h`.
pub fn parse_time_limit(text: &str) -> Result<Duration> {
    let limit = humantime::parse_duration(text).ok();
    limit.filter(|limit| !limit.is_zero() && *limit <= LONGEST).ok_or_else(|| {
        Error::input("give a time with its unit, such as 90s, 20m or 2h, up to a year")
    })
}

/// Runs a whole experiment without a folder.
pub fn run_in_memory(experiment: &Experiment, watch: &Watch) -> Result<Summary> {
    let units = in_working_order(experiment);
    let jobs: Vec<_> = units.into_iter().map(|unit| Job { experiment, unit, owner: () }).collect();
    let outcomes = Mutex::new(Vec::new());
    schedule(&jobs, watch, |job, allowed| {
        let outcome = job.run(allowed, watch, &mut |_, _| {})?;
        outcomes.lock().expect("no panic holds it").push(outcome);
        Ok(())
    })?;
    Ok(Summary::new(experiment, outcomes.into_inner().expect("no panic holds it")))
}

/// The final search comes first, so that slow trials cannot use up the winner's time.
pub(super) fn in_working_order(experiment: &Experiment) -> Vec<Unit> {
    let mut units = experiment.units();
    units.rotate_right(1);
    units
}

pub(super) struct Job<'a, T> {
    pub experiment: &'a Experiment,
    pub unit: Unit,
    pub owner: T,
}

impl<T> Job<'_, T> {
    pub fn run(
        &self,
        allowed: Option<Duration>,
        watch: &Watch,
        observer: &mut Observer,
    ) -> Result<Outcome> {
        let (started, mut best) = (Instant::now(), f64::NEG_INFINITY);
        log::debug!("search started: {:?}, allowed {allowed:?}", self.unit);
        let outcome =
            self.experiment.run(self.unit, allowed, &watch.halt, &mut |candidate, fitness| {
                watch.progress.count_candidate();
                if fitness > best {
                    best = fitness;
                    watch.progress.offer_best(fitness);
                }
                observer(candidate, fitness);
            })?;
        watch.progress.finish_search();
        log::info!("search finished: {:?}, best {best}, took {:?}", self.unit, started.elapsed());
        Ok(outcome)
    }
}

/// Calls `work` with each job and its share of the time.
///
/// Each thread drives one job at a time. A search is parallel inside, so a thread with no job left
/// helps the others. With a parallel iterator, a thread that waits inside one job could steal another
/// whole job, and hold up the first until that ends.
pub(super) fn schedule<T: Sync>(
    jobs: &[Job<T>],
    watch: &Watch,
    work: impl Fn(&Job<T>, Option<Duration>) -> Result<()> + Sync,
) -> Result<()> {
    for job in jobs {
        watch.progress.expect_search(job.experiment.settings().evaluations());
    }
    let end = watch.deadline.map(|deadline| deadline - CLOSING.min(time_to(deadline) / 20));
    let next = AtomicUsize::new(0);
    let results = rayon::broadcast(|threads| {
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let Some(job) = jobs.get(number) else { return Ok(()) };
            if watch.halt.is_cancelled() {
                return Err(Error::Interrupted);
            }
            let rounds = (jobs.len() - number).div_ceil(threads.num_threads());
            let allowed = end.map(|end| time_to(end).div_f64(rounds as f64));
            work(job, allowed).inspect_err(|_| watch.halt.cancel())?;
        }
    });
    // A failure comes before the interruptions that it caused.
    let errors = results.into_iter().filter_map(Result::err);
    errors.min_by_key(|error| matches!(error, Error::Interrupted)).map_or(Ok(()), Err)
}

fn time_to(moment: Instant) -> Duration {
    moment.saturating_duration_since(Instant::now())
}
