//! `report`

use std::fs;
use std::path::{Path, PathBuf};

use ccf_search::model::Model;
use ccf_search::report::{self, Page, Report};
use ccf_search::run::Folder;
use ccf_search::table::ReadOptions;
use ccf_search::{Error, Result, files};
use serde_json::json;

use super::paths::{Kind, check_output};
use super::{Context, print, runs, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search report --out report.html
  ccf-search report runs/wine-nmcs-40 runs/wine-gp --out wine.html --figures figures
  ccf-search report model.json --dataset wine --out categories.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The runs' folders, or one model's file [default: the runs that `compare` takes]
    #[arg(value_name = "RUN")]
    sources: Vec<PathBuf>,
    /// The page to write
    #[arg(long, value_name = "FILE", required_unless_present = "figures")]
    out: Option<PathBuf>,
    /// Save each chart in this folder, as an SVG file
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
    /// With a model: the rows to show its categories by
    #[arg(long, value_name = "TABLE")]
    dataset: Option<String>,
    #[command(flatten, next_help_heading = "Table")]
    options: ReadOptions,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(out) = &self.out {
            let table = self.dataset.iter().map(Path::new);
            check_output(out, Kind::Html, self.sources.iter().map(PathBuf::as_path).chain(table))?;
        }
        if let Some(folder) = &self.figures
            && (folder.is_file() || Folder::owning(folder).is_some())
        {
            refuse!("--figures must name a folder of your own, not {}", folder.display());
        }
        let (page, mut result, about) = match (&self.sources[..], &self.dataset) {
            ([path], Some(dataset)) => {
                let model = Model::read(path)?;
                let table = stored::read_labelled(dataset, &self.options, &model)?;
                let (page, name) =
                    (report::model::page(&model, &table, &context.halt)?, path.to_string_lossy());
                (page, json!({"model": name}), name.into_owned())
            }
            (_, Some(_)) => {
                refuse!("--dataset is for a report on one model; name the model's file")
            }
            ([path], None) if path.is_file() => refuse!(
                "{} is not a run's folder; if it is a model, give the rows to show with --dataset",
                path.display()
            ),
            (folders, None) => {
                let runs = runs::named_or_latest(folders)?;
                let names: Vec<String> = runs.iter().map(|run| run.run.clone()).collect();
                let page =
                    Report::new(runs)?.page(|| Folder::new(&names[0]).table(), &context.halt);
                (page?, json!({"runs": names}), names.join(", "))
            }
        };
        if let Some(out) = &self.out {
            files::write_whole(out, |out| out.write_all(page.html.as_bytes()))?;
            print::note(format_args!("Wrote {}, about {about}.", out.display()));
            result["out"] = json!(out.to_string_lossy());
        }
        if let Some(folder) = &self.figures {
            result["figures"] = json!(save_figures(&page, folder)?);
        }
        if context.json { print::json(&result) } else { Ok(()) }
    }
}

/// Returns the files' paths.
fn save_figures(page: &Page, folder: &Path) -> Result<Vec<String>> {
    let shown = folder.display();
    fs::create_dir_all(folder)
        .map_err(|cause| Error::input(format!("cannot make the folder {shown}: {cause}")))?;
    let mut paths = Vec::new();
    for figure in &page.figures {
        let path = folder.join(&figure.name);
        check_output(&path, Kind::Svg, [])?;
        files::write_whole(&path, |out| out.write_all(figure.text.as_bytes()))?;
        paths.push(path.to_string_lossy().into_owned());
    }
    print::note(format_args!("Wrote the figures to {shown}: {} in all.", paths.len()));
    Ok(paths)
}
