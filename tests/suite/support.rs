//! Helpers that several test modules share.

use std::path::PathBuf;
use std::process::Command;

use ccf_search::table::{Column, Table};
use serde_json::Value;

/// A winner's file with only the fields that are required.
pub const BARE_WINNER: &str =
    r#"{"expression": "weber", "rho": 0.5, "alpha": 1, "beta": 1, "rules": "standard"}"#;

/// A file of `tests/vectors`.
pub fn vectors(name: &str) -> Value {
    let path = format!("{}/tests/vectors/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn decode<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

/// Equal to a relative 1e-9.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-9 * expected.abs(), "{actual} is not {expected}");
}

/// `values` is row after row, and the columns are `x0`, `x1` and so on.
pub fn table_of(width: usize, values: &[f64]) -> Table {
    let column =
        |at| Column::numbers(format!("x{at}"), values.chunks(width).map(|row| row[at]).collect());
    Table::new("array", (0..width).map(column).collect(), None).unwrap()
}

/// An empty folder in which to run the real binary.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ccf-search"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    /// The standard output and error of a command that must end with this status.
    #[track_caller]
    pub fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        assert_eq!(output.status.code(), Some(status), "ccf-search {arguments}\n{out}{err}");
        (out, err)
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        self.expect(0, arguments).0
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The command must end with status 2, no result, and a message that contains `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let (out, err) = self.expect(2, arguments);
        assert!(out.is_empty() && err.contains(cause), "ccf-search {arguments}\n{out}{err}");
    }
}

/// A message as the command line words it.
pub fn flagged(message: &ccf_search::Message) -> String {
    message.worded(|ccf_search::Parameter { name, value }| {
        let value = value.as_ref().map_or(String::new(), |value| format!(" {value}"));
        format!("--{}{value}", name.replace('_', "-"))
    })
}
