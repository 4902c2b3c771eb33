//! A function as users name it: expression text, a name, an exported file or a run's folder.

use std::fs;
use std::path::Path;

use super::Folder;
use crate::expr::Expr;
use crate::function::{Ccf, Winner};
use crate::{Result, refuse};

const NO_FRONT: &str = " picks from the front of a run, so give the run's folder";

/// Valid text comes first, so that a stray file named `weber` changes nothing; `./weber` is the file.
pub fn resolve_ccf(argument: &str, size: Option<usize>) -> Result<Ccf> {
    let path = Path::new(argument);
    match argument.parse() {
        Ok(_) if size.is_some() => refuse!([size] "{NO_FRONT}"),
        Ok(expression) => Ok(Ccf::Text(expression)),
        Err(_) if path.exists() || argument == Winner::GENERAL => {
            Ok(Ccf::Winner(Box::new(stored_winner(path, size)?)))
        }
        Err(syntax) if argument.trim().is_empty() => Err(syntax),
        Err(syntax) if argument.contains(['(', '|']) && !argument.ends_with(".json") => Err(syntax),
        Err(syntax) => refuse!(
            "there is no file or run named {argument:.200}, and it is not a function either\n{syntax}"
        ),
    }
}

/// The winner in an exported file or a run's folder, or the one named `general`.
pub fn stored_winner(path: &Path, size: Option<usize>) -> Result<Winner> {
    let is_general = path.as_os_str() == Winner::GENERAL;
    if !is_general && (path.is_dir() || !path.exists()) {
        return Folder::new(path).winner(size);
    }
    if size.is_some() {
        refuse!([size] "{NO_FRONT}");
    }
    if is_general {
        return Ok(Winner::general().clone());
    }
    Winner::read(path).or_else(|cause| {
        if path.is_file()
            && fs::read_to_string(path).is_ok_and(|text| text.trim().parse::<Expr>().is_ok())
        {
            let path = path.display();
            refuse!("{path} holds an expression, not a winner; give its text to "[ccf]);
        }
        Err(cause)
    })
}
