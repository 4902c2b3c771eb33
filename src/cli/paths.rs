//! Checks on output paths, made before any long work.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use ccf_search::run::Folder;
use ccf_search::{Error, Result, files};

/// Endings of files that no command writes.
const FOREIGN: &[&str] = &[
    "arff", "xlsx", "xlsm", "xlsb", "xls", "ods", "feather", "toml", "pickle", "pkl", "npy", "npz",
    "ipynb", "pdf", "png", "jpg", "docx", "zip", "rs", "sh",
];

/// What a command writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Json,
    Trace,
    Table,
    Html,
    Svg,
    Python,
    Latex,
    Dot,
}

impl Kind {
    const ALL: [Self; 8] = {
        use Kind::*;
        [Json, Trace, Table, Html, Svg, Python, Latex, Dot]
    };

    /// The usual ending is first.
    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Json => &["json"],
            Self::Trace => &["jsonl", "ndjson", "json"],
            Self::Table => &["csv", "tsv", "tab", "data", "parquet", "pq", "gz"],
            Self::Html => &["html", "htm"],
            Self::Svg => &["svg"],
            Self::Python => &["py"],
            Self::Latex => &["tex"],
            Self::Dot => &["dot", "gv"],
        }
    }

    /// Whether `out` is plainly another kind of file: by its ending, else by what it holds.
    fn clashes_with(self, out: &Path) -> bool {
        let ending = out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_in = |endings: &[&str]| endings.contains(&ending.as_str());
        !is_in(self.endings())
            && (is_in(FOREIGN)
                || Self::ALL.iter().any(|kind| is_in(kind.endings()))
                || (self != Self::Table && holds_table(out)))
    }
}

/// Refuses a file that could not be written, or whose writing would lose data: one of `inputs`,
/// a file of a run, or another kind of file.
pub fn check_output<'a>(
    out: &Path,
    kind: Kind,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let shown = out.display();
    if out.is_dir() || out.file_name().is_none() || out.to_string_lossy().ends_with('/') {
        refuse!("the output \"{shown}\" must name a file, not a folder");
    }
    if out == Path::new("-") {
        refuse!("an output cannot be \"-\"; name a file, or /dev/stdout");
    }
    if out.is_file() && inputs.into_iter().any(|input| is_same_file(input, out)) {
        refuse!("the output {shown} is also an input; name another file");
    }
    if files::is_stream(out) {
        return Ok(());
    }
    // A link is written through, so its target's name counts too.
    let target = fs::canonicalize(out).unwrap_or_else(|_| out.to_owned());
    if let Some(run) = Folder::owning(&target) {
        refuse!("the output {shown} belongs to the run {}; name a file outside it", run.name());
    }
    if kind.clashes_with(out) || kind.clashes_with(&target) {
        refuse!(
            "the output {shown} is another kind of file than this command writes; give a name \
             that ends in .{}",
            kind.endings()[0]
        );
    }
    if File::options()
        .append(true)
        .open(out)
        .is_err_and(|e| e.kind() == ErrorKind::PermissionDenied)
    {
        refuse!("the output {shown} is protected against writing; name another file");
    }
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    tempfile::tempfile_in(folder.unwrap_or(Path::new("."))).map(drop).map_err(|cause| {
        Error::input(format!(
            "cannot write {shown}: {cause}; choose a folder that you can write to"
        ))
    })
}

/// Whether the first lines have equally many cells, and numbers among them.
fn holds_table(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let lines: Vec<&str> = start.lines().take(3).collect();
    let is_row = |line: &str, separator: char| {
        line.split(separator).count() == lines[0].split(separator).count()
            && line.split(separator).any(|cell| cell.trim().parse::<f64>().is_ok())
    };
    let splits = |separator| {
        lines[0].contains(separator) && lines[1..].iter().all(|line| is_row(line, separator))
    };
    lines.len() > 1 && !start.starts_with('{') && [',', ';', '\t', '|', ' '].into_iter().any(splits)
}

/// All the names of one file share a device and an inode.
#[cfg(unix)]
fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

#[cfg(not(unix))]
fn is_same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}
