//! A source's bytes, which can be read more than once.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom, Write};

use crate::table::BUILTINS;
use crate::{Error, Result, refuse};

pub enum Bytes {
    Builtin(Cursor<&'static str>),
    File(File),
    /// A pipe is copied only as far as it is read, so an endless one still meets the limits.
    Pipe {
        pipe: Box<dyn Read + Send>,
        copy: File,
    },
}

impl Bytes {
    pub fn open(source: &str) -> Result<Self> {
        if let Some((_, csv)) = BUILTINS.iter().find(|(name, _)| *name == source) {
            return Ok(Self::Builtin(Cursor::new(csv)));
        }
        if source == "-" {
            if io::stdin().is_terminal() {
                refuse!("this is a terminal; pipe a table in, or give a file's path");
            }
            return Self::pipe(io::stdin());
        }
        let file = File::open(source).map_err(|e| {
            Error::input(format!("cannot open it: {e}; give a file's path, or iris, wine or glass"))
        })?;
        match file.metadata().map_err(unreadable)?.file_type() {
            kind if kind.is_dir() => refuse!("this is a folder; give the table's file"),
            kind if kind.is_file() => Ok(Self::File(file)),
            _ => Self::pipe(file),
        }
    }

    fn pipe(pipe: impl Read + Send + 'static) -> Result<Self> {
        let copy = tempfile::tempfile().map_err(Error::io("cannot make a temporary file"))?;
        Ok(Self::Pipe { pipe: Box::new(pipe), copy })
    }

    pub fn starts_with(&mut self, signature: &[u8]) -> Result<bool> {
        let mut start = Vec::new();
        self.rewind().map_err(unreadable)?;
        self.take(signature.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
        Ok(start == signature)
    }
}

pub fn unreadable(error: io::Error) -> Error {
    Error::io("cannot read the table")(error)
}

impl Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Builtin(text) => text.read(buffer),
            Self::File(file) => file.read(buffer),
            Self::Pipe { pipe, copy } => match copy.read(buffer)? {
                0 => {
                    let count = pipe.read(buffer)?;
                    copy.write_all(&buffer[..count])?;
                    Ok(count)
                }
                count => Ok(count),
            },
        }
    }
}

impl Seek for Bytes {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        match self {
            Self::Builtin(text) => text.seek(place),
            Self::File(file) => file.seek(place),
            Self::Pipe { pipe, copy } => {
                if let SeekFrom::End(_) = place {
                    copy.seek(SeekFrom::End(0))?;
                    io::copy(pipe, copy)?;
                }
                copy.seek(place)
            }
        }
    }
}
