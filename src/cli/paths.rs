//! Checks on output paths, made before any long work.

use std::fs;
use std::path::Path;

use ccf_search::{Error, Result, files};

/// Refuses a file that could not be written, that is one of `inputs`, or that would replace a file
/// in a folder among them.
pub fn check_output<'a>(out: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let shown = out.display();
    if out.is_dir() || out.file_name().is_none() || out.to_string_lossy().ends_with('/') {
        refuse!("the output \"{shown}\" must name a file, not a folder");
    }
    if out == Path::new("-") {
        refuse!("an output cannot be \"-\"; name a file, or /dev/stdout");
    }
    if files::is_stream(out) {
        return Ok(());
    }
    if let Ok(existing) = fs::canonicalize(out) {
        for input in inputs {
            let is_inside = fs::canonicalize(input).is_ok_and(|input| existing.starts_with(input));
            if is_inside || identity(input).is_some_and(|input| identity(out) == Some(input)) {
                refuse!("the output {shown} is also an input; name another file");
            }
        }
    }
    let folder =
        out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder).map(drop).map_err(|cause| {
        Error::input(format!(
            "cannot write {shown}: {cause}; choose a folder that you can write to"
        ))
    })
}

/// The device and the inode, which all the names of one file share.
#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(_: &Path) -> Option<(u64, u64)> {
    None
}
