//! Runs: scheduling an experiment's searches, keeping them in a folder, and comparing the results.

mod across;
mod catalogue;
mod ccf;
mod checksum;
mod compare;
mod folder;
mod migrate;
mod progress;
mod remarks;
mod schedule;
mod session;
pub mod slurm;
mod summary;
mod trace;

pub(crate) use across::method_names;
pub use across::{RankTest, Ranked, Ranking};
pub use catalogue::{Entry, RUNS, State, latest_comparable, list};
pub use ccf::{resolve_ccf, stored_winner};
pub(crate) use compare::Side;
pub use compare::{Comparison, Verdict, baseline_names, compare};
pub use folder::{Folder, Plan};
pub use progress::{Progress, Snapshot};
pub use schedule::{Watch, parse_time_limit, run_in_memory};
pub use session::{Session, work};
pub use summary::Summary;

/// Words as one line for a POSIX shell.
pub fn shell_line(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let quote = |word: &str| quoter.quote(word).expect("only NUL can fail").into_owned();
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
