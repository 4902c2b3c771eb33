//! Ctrl-C, SIGTERM and, for a stream, SIGHUP.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{io, process, thread};

use ccf_search::Halt;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::print;

const POLL: Duration = Duration::from_millis(25);
/// How long work has to notice. Files are written whole or not at all, so none is harmed after it.
const GRACE: Duration = Duration::from_millis(700);

static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ADVICE: Mutex<String> = Mutex::new(String::new());
static LAST_TASK: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Cancels `halt` on a signal, and ends the process if that does not.
pub fn watch(halt: Halt) -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, SIGNALLED.clone())?;
    }
    let watch = move || {
        while !SIGNALLED.load(Ordering::Relaxed) {
            thread::sleep(POLL);
        }
        halt.cancel();
        thread::sleep(GRACE);
        exit()
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// Sets work that an interrupt waits for, even if the command itself is waiting for input.
pub fn before_exit(task: impl FnOnce() + Send + 'static) {
    *LAST_TASK.lock().expect("no panic holds it") = Some(Box::new(task));
}

/// Treats the loss of the terminal as an interrupt, unless `nohup` has had it ignored. A handler
/// would undo that, and only Linux tells of it without `unsafe`.
pub fn watch_hangups() -> io::Result<()> {
    #[cfg(unix)]
    {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
        if ignored.is_none_or(|mask| mask & 1 == 0) {
            signal_hook::flag::register(signal_hook::consts::SIGHUP, SIGNALLED.clone())?;
        }
    }
    Ok(())
}

/// Sets what the user is told after an interrupt or a failure from now on.
pub fn advise(advice: &str) {
    *ADVICE.lock().expect("no panic holds it") = advice.into();
}

pub fn advice() -> String {
    ADVICE.lock().expect("no panic holds it").clone()
}

pub fn exit() -> ! {
    // Held to the end, so that only one thread says it.
    let advice = ADVICE.lock().expect("no panic holds it");
    if let Some(task) = LAST_TASK.lock().expect("no panic holds it").take() {
        task();
    }
    print::note(format!("Interrupted. {advice}").trim_end());
    process::exit(130)
}
