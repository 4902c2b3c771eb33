//! The one error type. Its kinds are the command line's exit statuses.

use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or bad input. The message names the cause and the remedy.
    #[error("{0}")]
    Input(String),
    /// The machine failed, not the user: a full disk, a lost mount.
    #[error("{doing}: {source}")]
    Io { doing: String, source: io::Error },
    /// The work was cancelled through its [`Halt`](crate::Halt).
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(message: impl Into<String>) -> Self {
        Self::Input(message.into())
    }

    /// For `map_err`; `doing` reads like "cannot write model.json".
    pub fn io(doing: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        let doing = doing.into();
        |source| Self::Io { doing, source }
    }
}

/// Returns an [`Error::Input`] with a formatted message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Input(format!($($message)*)))
    };
}
