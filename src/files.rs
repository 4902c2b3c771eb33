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

/// An empty file beside `path`, with the permissions that `path` has or would get.
fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let Ok(old) = path.metadata() else {
        // `File::create_new` gives the user's usual permissions; a plain temporary file is private.
        return tempfile::Builder::new().make_in(folder, |p| File::create_new(p));
    };
    let draft = NamedTempFile::new_in(folder)?;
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
