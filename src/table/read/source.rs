//! A table's bytes, unpacked, which can be read more than once.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, IsTerminal, Read, Seek, SeekFrom, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use flate2::read::MultiGzDecoder;

use crate::table::BUILTINS;
use crate::{Error, Result, refuse};

/// The most that a pipe may bring, or a file unpack to.
pub const MAX_BYTES: u64 = 8 << 30;

pub enum Source {
    Builtin(Cursor<&'static str>),
    File(File),
    /// A pipe or a gzip stream is copied only as far as it is read, so that an endless one meets
    /// the limits. Its first failure is kept, or a second pass would take it for the end.
    Pipe {
        pipe: Box<dyn Read + Send>,
        copy: File,
        failure: Option<(ErrorKind, String)>,
    },
}

impl Source {
    pub fn open(name: &str) -> Result<Self> {
        let mut source = if let Some((_, csv)) = BUILTINS.iter().find(|known| known.0 == name) {
            Self::Builtin(Cursor::new(csv))
        } else if name == "-" && io::stdin().is_terminal() {
            refuse!("this is a terminal; pipe a table in, or give a file's path");
        } else if name == "-" {
            Self::pipe(io::stdin())?
        } else {
            let file = match File::open(name) {
                Ok(file) => file,
                Err(e) => {
                    refuse!("cannot open it: {e}; give a file's path, or iris, wine or glass")
                }
            };
            let is_file = file.metadata().map_err(unreadable)?.is_file();
            if is_file { Self::File(file) } else { Self::pipe(file)? }
        };
        if source.starts_with(b"\x1f\x8b")? {
            Self::pipe(MultiGzDecoder::new(source))
        } else {
            Ok(source)
        }
    }

    fn pipe(pipe: impl Read + Send + 'static) -> Result<Self> {
        let copy = tempfile::tempfile().map_err(Error::io("cannot make a temporary file"))?;
        Ok(Self::Pipe { pipe: Box::new(pipe), copy, failure: None })
    }

    pub fn starts_with(&mut self, signature: &[u8]) -> Result<bool> {
        let mut start = Vec::new();
        let mut look =
            || self.take(signature.len() as u64).read_to_end(&mut start).and(self.rewind());
        look().map_err(unreadable)?;
        Ok(start == signature)
    }

    /// All the bytes, for a format that is not read from front to back.
    pub fn into_file(mut self) -> Result<File> {
        self.seek(SeekFrom::End(0)).map_err(unreadable)?;
        match self {
            Self::File(file) | Self::Pipe { copy: file, .. } => Ok(file),
            Self::Builtin(_) => unreachable!("the built-in tables are text"),
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (pipe, copy, failure) = match self {
            Self::Builtin(text) => return text.read(buffer),
            Self::File(file) => return file.read(buffer),
            Self::Pipe { pipe, copy, failure } => (pipe, copy, failure),
        };
        match (copy.read(buffer)?, &failure) {
            (0, Some((kind, cause))) => Err(io::Error::new(*kind, cause.clone())),
            (0, None) if copy.stream_position()? > MAX_BYTES => Err(ErrorKind::FileTooLarge.into()),
            (0, None) => (pipe.read(buffer))
                .and_then(|count| copy.write_all(&buffer[..count]).and(Ok(count)))
                .inspect_err(|error| *failure = Some((error.kind(), error.to_string()))),
            (count, _) => Ok(count),
        }
    }
}

impl Seek for Source {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        if let (Self::Pipe { .. }, SeekFrom::End(_)) = (&self, place) {
            io::copy(self, &mut io::sink())?;
        }
        match self {
            Self::Builtin(text) => text.seek(place),
            Self::File(file) | Self::Pipe { copy: file, .. } => file.seek(place),
        }
    }
}

pub fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::FileTooLarge => {
            Error::input("unpacked, it is past the limit of 8 GB; use fewer rows or columns")
        }
        ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
            damaged("gzip", error)
        }
        _ => Error::io("cannot read the table")(error),
    }
}

pub fn damaged(format: &str, cause: impl ToString) -> Error {
    let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    Error::input(format!(
        "this {format} file is damaged, cut short or of an unsupported kind ({cause}); copy or save it again"
    ))
}

/// Runs a format's library, which may panic on a damaged file.
pub fn guarded<T>(format: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic)
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(damaged(format, "its parts do not agree")))
}
