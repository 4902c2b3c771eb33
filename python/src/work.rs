//! Runs the library's work without the GIL, and lets Ctrl-C stop it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use ccf_search::{Halt, Result};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::error::raise;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// 0 `threads` is one for each core.
///
/// Each call has its own pool. A forked child inherits a global pool without its threads, and would
/// wait for them for ever.
pub fn interruptibly<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(&Halt) -> Result<T> + Send,
) -> PyResult<T> {
    let halt = &Halt::default();
    let outcome = py.detach(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|e| PyOSError::new_err(format!("cannot start threads: {e}")))?;
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(halt))));
            // Python runs signal handlers only on its main thread, so the caller's stays free.
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| halt.cancel())?;
                    }
                    received => return PyResult::Ok(received),
                }
            }
        })
    })?;
    outcome.expect("the scope passes on a panic").map_err(raise)
}
