//! A progress bar on a terminal, and an occasional plain line anywhere else.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use ccf_search::run::{Snapshot, Watch};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::print;

const TICK: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;
/// The gap between plain lines doubles from the first to the second, which keeps a long log short.
const GAPS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(60)];

/// Shows progress while `work` runs. With a `measure`, it shows the best fitness too.
pub fn show<T>(watch: &Watch, measure: Option<&str>, work: impl FnOnce() -> T) -> T {
    let style = ProgressStyle::with_template("{bar:20} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(STEPS).with_style(style);
    // Logs and a bar would overwrite each other.
    let is_plain = bar.is_hidden() || log::max_level() >= log::Level::Info;
    let (working, ended) = mpsc::channel::<()>();
    let draw = move || {
        let started = Instant::now();
        let (mut gap, mut next_line) = (GAPS[0], GAPS[0]);
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            let (share, message) = describe(watch, measure, started.elapsed());
            if !is_plain {
                bar.set_message(message);
                bar.set_position((share * STEPS as f64) as u64);
            } else if started.elapsed() >= next_line {
                print::note(message);
                gap = GAPS[1].min(2 * gap);
                next_line += gap;
            }
        }
        bar.finish_and_clear();
    };
    thread::scope(|scope| {
        scope.spawn(draw);
        // Dropped when the work ends, even by a panic.
        let _working = working;
        work()
    })
}

/// The share of the work that is done, and a line about it.
fn describe(watch: &Watch, measure: Option<&str>, elapsed: Duration) -> (f64, String) {
    let Snapshot { searches, finished, budget, evaluations, best } = watch.progress.snapshot();
    // A search may end before its budget is spent.
    let mut share =
        (evaluations as f64 / budget.max(1) as f64).max(finished as f64 / searches.max(1) as f64);
    if let Some(deadline) = watch.deadline {
        let allowed = elapsed + deadline.saturating_duration_since(Instant::now());
        share = share.max(elapsed.div_duration_f64(allowed));
    }
    let mut message = format!("{:.0}%, {finished} of {searches} searches", 100.0 * share);
    // Before the first candidate the estimate is infinite, and is left out.
    if let Ok(left) = Duration::try_from_secs_f64(elapsed.as_secs_f64() * (1.0 - share) / share) {
        message += &format!(", {:#} left", HumanDuration(left));
    }
    if let Some((measure, best)) = measure.zip(best) {
        message += &format!(", best {measure} {best:.3}");
    }
    (share, message)
}
