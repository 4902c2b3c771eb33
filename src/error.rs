//! The one error type. Its kinds are the command line's exit statuses.

use std::{fmt, io};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work did not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or bad input. The message names the cause and the remedy.
    #[error("{0}")]
    Input(Message),
    /// The machine failed, not the user: a full disk, a lost mount.
    #[error("{doing}: {source}")]
    Io {
        /// Such as "cannot write model.json".
        doing: String,
        /// What the system answered.
        source: io::Error,
    },
    /// The work was cancelled through its [`Halt`](crate::Halt).
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An [`Error::Input`].
    pub fn input(message: impl Into<Message>) -> Self {
        Self::Input(message.into())
    }

    /// For `map_err`; `doing` reads like "cannot write model.json".
    pub fn io(doing: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        let doing = doing.into();
        |source| Self::Io { doing, source }
    }
}

/// A setting that a message mentions. Each front end has its own spelling for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// In snake case, such as `max_nodes`.
    pub name: &'static str,
    /// The value that the message gives it, if any.
    pub value: Option<String>,
}

/// Text in which the parameters are still data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Parameter(Parameter),
}

impl Message {
    /// The text, with each parameter as `spell` words it.
    pub fn worded(&self, spell: impl Fn(&Parameter) -> String) -> String {
        let word = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Parameter(parameter) => spell(parameter),
        };
        self.0.iter().map(word).collect()
    }

    /// This message, then `more`.
    #[must_use]
    pub fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// Parameters go by their bare names, as in stored files.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(|Parameter { name, value }| match value {
            Some(value) => format!("{name} = {value}"),
            None => (*name).into(),
        }))
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Parameter> for Message {
    fn from(parameter: Parameter) -> Self {
        Self(vec![Part::Parameter(parameter)])
    }
}

impl From<Error> for Message {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => message,
            other => other.to_string().into(),
        }
    }
}

/// Makes a [`Message`] from the arguments of `format!`, or from a row of parts: `"text {captured}"`,
/// `[parameter]`, `[parameter = value]`, and `(text, a message or an error)`.
macro_rules! message {
    (@part [$name:ident]) => {
        $crate::Parameter { name: stringify!($name), value: None }
    };
    (@part [$name:ident = $value:expr]) => {
        $crate::Parameter { name: stringify!($name), value: Some($value.to_string()) }
    };
    (@part ($other:expr)) => { $other };
    (@part $text:literal) => { format!($text) };
    ($text:literal, $($arguments:tt)*) => {
        $crate::Message::from(format!($text, $($arguments)*))
    };
    ($($part:tt)+) => {
        $crate::Message::default()$(.and($crate::message!(@part $part)))+
    };
}

/// Returns an [`Error::Input`] with a [`message!`].
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Input($crate::message!($($message)*)))
    };
}

pub(crate) use {message, refuse};
