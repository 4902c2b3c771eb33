//! A `CCF` argument: expression text, a name, an exported file or a run's folder.

use std::path::Path;

use ccf_search::experiment::{Ccf, Winner};
use ccf_search::expr::Expr;
use ccf_search::run::Folder;
use ccf_search::{Result, refuse};

const NO_FRONT: &str = "--size picks from the front of a run, so give the run's folder";

#[derive(clap::Args)]
#[command(next_help_heading = "Function")]
pub struct CcfFlags {
    /// An expression, weber, difference, an exported JSON file, or a run's folder
    #[arg(long, allow_hyphen_values = true)]
    pub ccf: Option<String>,
    /// With a run's folder: take the function of its front that has this many nodes
    #[arg(long, value_name = "NODES", requires = "ccf")]
    pub size: Option<usize>,
}

impl CcfFlags {
    pub fn resolve(&self) -> Result<Option<Ccf>> {
        self.ccf.as_deref().map(|ccf| resolve(ccf, self.size)).transpose()
    }

    /// The file or folder that is read, if any.
    pub fn path(&self) -> Option<&Path> {
        self.ccf.as_deref().filter(|ccf| ccf.parse::<Expr>().is_err()).map(Path::new)
    }
}

/// Valid text comes first, so that a stray file named `weber` changes nothing; `./weber` is the file.
pub fn resolve(argument: &str, size: Option<usize>) -> Result<Ccf> {
    let path = Path::new(argument);
    match argument.parse() {
        Ok(_) if size.is_some() => refuse!("{NO_FRONT}"),
        Ok(expression) => Ok(Ccf::Text(expression)),
        Err(_) if path.exists() => Ok(Ccf::Winner(Box::new(stored(path, size)?))),
        Err(syntax) if argument.trim().is_empty() => Err(syntax),
        Err(syntax) if argument.contains(['(', '|']) && !argument.ends_with(".json") => Err(syntax),
        Err(syntax) => refuse!(
            "there is no file or run named {argument:.200}, and it is not a function either\n{syntax}"
        ),
    }
}

/// The winner in an exported file or a run's folder.
pub fn stored(path: &Path, size: Option<usize>) -> Result<Winner> {
    if path.is_dir() || !path.exists() {
        return Folder::new(path).winner(size);
    }
    if size.is_some() {
        refuse!("{NO_FRONT}");
    }
    Winner::read(path)
}
