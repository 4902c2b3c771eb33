//! Results go to standard output and notes to standard error. Neither can panic, and users' text
//! cannot send control codes to the terminal.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use ccf_search::{Error, Parameter, Result};
use serde::Serialize;

/// Writes to standard output, exactly as given.
pub fn with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::io("cannot write the output"))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    with(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// One line of a result.
pub fn line(text: impl Display) -> Result<()> {
    with(|out| writeln!(out, "{}", plain(text)))
}

/// Aligned columns. An empty `header` is left out.
pub fn table(
    header: &[&str],
    rows: impl IntoIterator<Item: IntoIterator<Item: Display>>,
) -> Result<()> {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.iter().map(plain));
    }
    for row in rows {
        table.add_row(row.into_iter().map(plain).collect::<Vec<_>>());
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    with(|out| writeln!(out, "{}", table.trim_fmt()))
}

/// One line on standard error. There is nowhere to report a failure.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", plain(text)).as_bytes());
}

/// A message of several lines on standard error.
pub fn note_lines(text: impl Display) {
    text.to_string().lines().for_each(note);
}

/// The library's log, on standard error.
pub struct Log;

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("ccf_search")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let now = humantime::format_rfc3339_millis(std::time::SystemTime::now());
            note(format_args!("{now} {} {}", record.level(), record.args()));
        }
    }

    fn flush(&self) {}
}

/// An error with its parameters as flags.
pub fn worded(error: &Error) -> String {
    let Error::Input(message) = error else { return error.to_string() };
    message.worded(|Parameter { name, value }| {
        let value = value.as_ref().map_or(String::new(), |value| format!(" {value}"));
        format!("--{}{value}", name.replace('_', "-"))
    })
}

/// The text on one line, with control characters spelled out.
pub fn plain(text: impl Display) -> String {
    let mut plain = String::new();
    for character in text.to_string().chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    plain
}
