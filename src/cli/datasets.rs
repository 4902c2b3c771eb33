//! The `--dataset` of a run: one table, or a suite of several.

use std::fs;
use std::path::{Path, PathBuf};

use ccf_search::experiment::{Experiment, Settings};
use ccf_search::table::{ReadOptions, is_builtin, is_folder_of_parts};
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
            match Path::new(source) {
                folder
                    if folder.is_dir() && !(is_builtin(source) || is_folder_of_parts(folder)) =>
                {
                    sources.extend(tables_in(folder)?)
                }
                _ => sources.push(source.clone()),
            }
        }
        // Nobody checks the lines about many tables, and one wrong label would steer the search.
        let options = ReadOptions { needs_named_label: sources.len() > 1, ..self.options.clone() };
        Ok(sources
            .into_iter()
            .map(|dataset| TableFlags { dataset, options: options.clone() })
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
        let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
        // Editors and Excel leave hidden files and lock files beside the real ones.
        let is_stray = name.starts_with(['.', '~'])
            || (ending == "txt" && ["readme", "license", "licence"].contains(&stem));
        !is_stray
            && if path.is_dir() { is_folder_of_parts(path) } else { ENDINGS.contains(&ending) }
    });
    if paths.is_empty() {
        refuse!("the folder {shown} has no table; their names end in {}", ENDINGS.join(", "));
    }
    paths.sort();
    Ok(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
}
