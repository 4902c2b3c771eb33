//! Files that users keep: written whole or not at all, and read with their format version checked.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use tempfile::NamedTempFile;

use crate::{Error, Result, refuse};

/// The `format_version` of the runs, winners and models that are written. All up to it are read.
pub const FORMAT_VERSION: u32 = 3;
/// How the name of a file ends until it is whole.
const DRAFT: &str = ".draft";
/// As in Linux, which takes more for a loop.
const MOST_LINKS: usize = 40;

/// Whether `path` leads to something that must be written to and not replaced: a device, a pipe,
/// or an open descriptor such as `/dev/stdout`, even where a file is behind it.
pub fn is_stream(path: &Path) -> bool {
    descriptor(path).is_some()
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The number of the open descriptor that `path` names, through any links.
fn descriptor(path: &Path) -> Option<u32> {
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let is_descriptor = |path: &PathBuf| {
        path.parent().and_then(|folder| folder.canonicalize().ok()).as_ref() == Some(&descriptors)
    };
    let mut chain = std::iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS);
    chain.find(is_descriptor)?.file_name()?.to_str()?.parse().ok()
}

/// Replaces the file that `path` leads to with what `write` produces, or leaves it as it was.
/// The file keeps its permissions. A [stream](is_stream) is appended to.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        if is_stream(path) {
            // Opening these again would give a second position in the file.
            let mut out = BufWriter::<Box<dyn Write>>::new(match descriptor(path) {
                Some(1) => Box::new(io::stdout()),
                Some(2) => Box::new(io::stderr()),
                _ => Box::new(File::options().append(true).open(path)?),
            });
            return write(&mut out).and_then(|()| out.flush());
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let draft = draft_of(&path)?;
        let mut out = BufWriter::new(draft.as_file());
        write(&mut out)?;
        out.into_inner()?.sync_all()?;
        draft.persist(&path)?;
        Ok(())
    };
    attempt().map_err(Error::io(format!("cannot write {}", path.display())))
}

/// The right to write a file, which one process has at a time. It ends with that process.
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Refuses at once if another process has it, and else clears what a killed save left behind.
    /// A [stream](is_stream) needs none.
    pub fn take(target: &Path) -> Result<Option<Self>> {
        if is_stream(target) {
            return Ok(None);
        }
        let real = target.canonicalize().unwrap_or_else(|_| target.to_owned());
        let (folder, prefix) = (folder_of(&real), draft_prefix(&real));
        let path = folder.join(format!("{prefix}lock"));
        let failure = || Error::io(format!("cannot write {}", target.display()));
        let file = loop {
            let file = File::options().append(true).create(true).open(&path).map_err(failure())?;
            // Some cluster file systems have no locks. There the work goes on without one.
            if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                refuse!(
                    "another ccf-search is writing {}, and one of the two would lose its work; \
                     stop that one, or name another output",
                    target.display()
                );
            }
            // Its last holder may have removed it since it was opened.
            if path.exists() {
                break file;
            }
        };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let rest =
                name.to_str().and_then(|name| name.strip_prefix(&prefix)?.strip_suffix(DRAFT));
            if rest.is_some_and(|random| !random.contains('.')) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(Some(Self { file, path }))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // In this order, so that nobody locks a file that is about to go.
        let _ = fs::remove_file(&self.path);
        let _ = self.file.unlock();
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// How the hidden files beside `path` begin. It is cut short, since a name has at most 255 bytes.
fn draft_prefix(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!(".{}.", &name[..name.floor_char_boundary(200)])
}

/// An empty file beside `path`, with the permissions that `path` has or would get.
fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let (folder, prefix, mut builder) =
        (folder_of(path), draft_prefix(path), tempfile::Builder::new());
    builder.prefix(&prefix).suffix(DRAFT);
    let Ok(old) = path.metadata() else {
        // `File::create_new` gives the user's usual permissions; a plain temporary file is private.
        return builder.make_in(folder, |p| File::create_new(p));
    };
    let draft = builder.tempfile_in(folder)?;
    // Where these are not allowed, as on FAT, the file stays private.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(&draft, None, Some(old.gid()));
        let _ = fchown(&draft, Some(old.uid()), None);
    }
    let _ = draft.as_file().set_permissions(old.permissions());
    Ok(draft)
}

/// Writes indented JSON, whole or not at all.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// Reads a file that the user named; `what` is a noun such as "model".
pub(crate) fn read(path: &Path, what: &str) -> Result<Vec<u8>> {
    fs::read(path)
        .map_err(|e| Error::input(format!("cannot read the {what} {}: {e}", path.display())))
}

/// The same as UTF-8, without the byte order mark that Windows programs add.
pub(crate) fn read_text(path: &Path, what: &str) -> Result<Vec<u8>> {
    let bytes = read(path, what)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        refuse!("the {what} {} is not UTF-8 text; save it as that", path.display());
    }
    Ok(text.into_owned().into_bytes())
}

/// Reads a JSON file that has a `format_version` at its top level.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    parse_json(&read_text(path, what)?, what)
        .map_err(|e| Error::input(format!("{}: {e}", path.display())))
}

/// Parses a JSON object whose `format_version` this program knows.
pub(crate) fn parse_json<T: DeserializeOwned>(json: &[u8], what: &str) -> Result<T> {
    if format_version(json, what)?.is_none() {
        refuse!("not a ccf-search {what}, or a damaged one: it has no format_version");
    }
    serde_json::from_slice(json).map_err(|cause| damaged(what, &cause))
}

/// The same for a file that may be written by hand, with no `format_version`.
pub(crate) fn parse_hand_written<T: DeserializeOwned>(json: &[u8], what: &str) -> Result<T> {
    format_version(json, what)?;
    serde_json::from_slice(json).map_err(|cause| damaged(what, &cause))
}

/// For `deserialize_with` on a `format_version`: once read, a value is of today's format.
pub(crate) fn upgraded<'de, D: Deserializer<'de>>(stored: D) -> Result<u32, D::Error> {
    u32::deserialize(stored).map(|_| FORMAT_VERSION)
}

fn format_version(json: &[u8], what: &str) -> Result<Option<u32>> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: Option<u32>,
    }
    let Versioned { format_version } =
        serde_json::from_slice(json).map_err(|cause| damaged(what, &cause))?;
    if let Some(found) = format_version.filter(|found| !(1..=FORMAT_VERSION).contains(found)) {
        refuse!(
            "this {what} has format version {found}, and this program reads versions 1 to \
             {FORMAT_VERSION}; upgrade ccf-search"
        );
    }
    Ok(format_version)
}

fn damaged(what: &str, cause: &serde_json::Error) -> Error {
    Error::input(format!("not a ccf-search {what}, or a damaged one: {cause}"))
}
