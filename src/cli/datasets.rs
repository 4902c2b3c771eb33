//! The `--dataset` of a run: one table, or a suite of several.

use std::fs;
use std::path::{Path, PathBuf};

use ccf_search::experiment::{Experiment, Settings};
use ccf_search::table::{BUILTINS, ReadOptions};
use ccf_search::{Error, Result};

use super::flags::TableFlags;

/// The endings of the files in a folder that are taken for tables.
const ENDINGS: [&str; 10] =
    ["csv", "tsv", "tab", "txt", "data", "dat", "arff", "xlsx", "parquet", "gz"];

#[derive(clap::Args)]
#[command(next_help_heading = "Table")]
pub struct DatasetFlags {
    /// iris, wine, glass, a file, or - for standard input. Repeat it, or give a folder, for one
    /// search over several tables
    #[arg(long, value_name = "TABLE", required = true)]
    dataset: Vec<String>,
    #[command(flatten)]
    options: ReadOptions,
}

impl DatasetFlags {
    /// One for each table, with each folder's in place of the folder.
    pub fn tables(&self) -> Result<Vec<TableFlags>> {
        let mut sources = Vec::new();
        for source in &self.dataset {
            let is_builtin = BUILTINS.iter().any(|(name, _)| name == source);
            match Path::new(source) {
                folder if folder.is_dir() && !is_builtin => sources.extend(tables_in(folder)?),
                _ => sources.push(source.clone()),
            }
        }
        Ok(sources
            .into_iter()
            .map(|dataset| TableFlags { dataset, options: self.options.clone() })
            .collect())
    }

    /// Reads the tables, and checks them against the settings.
    pub fn experiment(&self, settings: Settings) -> Result<Experiment> {
        let tables: Vec<_> =
            self.tables()?.iter().map(TableFlags::read_with_folds).collect::<Result<_>>()?;
        let folder = fs::canonicalize(&self.dataset[0]).ok().filter(|_| self.dataset.len() == 1);
        let name = folder
            .as_deref()
            .and_then(Path::file_name)
            .map_or("suite".into(), |name| name.to_string_lossy());
        Experiment::on_tables(settings, &name, tables)
    }
}

fn tables_in(folder: &Path) -> Result<Vec<String>> {
    let shown = folder.display();
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        entries.map_err(|cause| Error::input(format!("cannot read {shown}: {cause}")))?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // Editors and Excel leave hidden files and lock files beside the real ones.
        let is_stray = name.starts_with(['.', '~'])
            || name.starts_with("readme")
            || name.starts_with("license");
        !is_stray
            && !path.is_dir()
            && name.rsplit_once('.').is_some_and(|(_, end)| ENDINGS.contains(&end))
    });
    if paths.is_empty() {
        refuse!("the folder {shown} has no table; their names end in {}", ENDINGS.join(", "));
    }
    paths.sort();
    Ok(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}
