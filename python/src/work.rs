//! Runs the library's work without the GIL, and lets Ctrl-C stop it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use ccf_search::{Halt, Result};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::raise;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The threads of one call. A forked child would inherit a global pool without its threads, and
/// wait for them for ever.
pub struct Workers {
    pool: ThreadPool,
    halt: Halt,
}

impl Workers {
    /// 0 `threads` is one for each core.
    pub fn new(threads: usize) -> PyResult<Self> {
        // Without a handler, a panic would abort Python. `wait` passes it on.
        let pool = ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
        let pool = pool.map_err(|e| PyOSError::new_err(format!("cannot start threads: {e}")))?;
        Ok(Self { pool, halt: Halt::default() })
    }

    /// For work that borrows Python's arrays. After Ctrl-C, this waits for it to stop.
    pub fn run_borrowing<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Halt) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (sender, receiver) = mpsc::channel();
        py.detach(|| {
            self.pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(work(&self.halt))));
                self.wait(receiver)
            })
        })
    }

    /// After Ctrl-C this returns at once, and the work ends by itself when it next polls its halt.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Halt) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let ((sender, receiver), halt) = (mpsc::channel(), self.halt.clone());
        self.pool.spawn(move || drop(sender.send(work(&halt))));
        py.detach(|| self.wait(receiver))
    }

    /// Python runs signal handlers only on its main thread, so the caller's does nothing else.
    fn wait<T>(&self, receiver: Receiver<Result<T>>) -> PyResult<T> {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(outcome) => return outcome.map_err(raise),
                Err(RecvTimeoutError::Disconnected) => panic!("a worker thread panicked"),
                Err(RecvTimeoutError::Timeout) => {
                    Python::attach(|py| py.check_signals()).inspect_err(|_| self.halt.cancel())?;
                }
            }
        }
    }
}
