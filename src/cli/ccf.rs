//! A `CCF` argument: expression text, a name, an exported file or a run's folder.

use std::path::Path;

use ccf_search::experiment::{Ccf, Winner};
use ccf_search::expr::Expr;
use ccf_search::{Error, Result, refuse};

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
    let ccf = match argument.parse() {
        Ok(expression) => Ccf::Text(expression),
        Err(_) if path.is_dir() => {
            return Ok(Ccf::Winner(Box::new(Winner::read(&path.join("winner.json"))?)));
        }
        Err(_) if path.exists() => Ccf::Winner(Box::new(Winner::read(path)?)),
        Err(syntax) if argument.contains(['(', '|']) || argument.trim().is_empty() => {
            return Err(syntax);
        }
        Err(syntax) => {
            return Err(Error::input(format!(
                "there is no file or run named {argument:.200}, and it is not a function either\n\
                 {syntax}"
            )));
        }
    };
    if size.is_some() {
        refuse!("--size picks from the front of a run, so give the run's folder");
    }
    Ok(ccf)
}
