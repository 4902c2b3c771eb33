//! `predict`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use ccf_search::model::{Adjusted, Model, Predicted};
use ccf_search::table::{Answers, Rows};
use ccf_search::{Error, Result, files};
use serde::Serialize;

use super::flags::TableFlags;
use super::{Context, paths, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search predict --model model.json --dataset new.csv --out answers.csv
  ccf-search predict --model model.json --dataset new.csv --json";

/// Apply a model to new rows, and write them as CSV with the answers added
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `fit --out` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Where to write the rows: CSV, or by its ending .parquet or .csv.gz [default: standard output, unless --json is given]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    adjusted: Adjusted,
    predict_seconds: f64,
    library_seconds: f64,
    labels: &'a [u32],
    novel: &'a [bool],
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<Vec<&'a str>>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(out) = &self.out {
            paths::check_output(
                out,
                paths::Kind::Table,
                self.table.path().into_iter().chain([&*self.model]),
            )?;
        }
        let model = Model::read(&self.model)?;
        let TableFlags { dataset, options } = &self.table;
        let (table, mut rows) = stored::read_to_answer(dataset, options, &model)?;
        let clock = Instant::now();
        let predicted = model.predict(&table, &context.halt)?;
        let library_seconds = clock.elapsed().as_secs_f64();
        stored::note_adjusted(predicted.adjusted);
        if let Some(out) = &self.out {
            files::write_whole(out, |file| {
                write(&mut rows, file, Some(out), &model, &predicted).map_err(|error| match error {
                    Error::Io { source, .. } => source,
                    other => io::Error::other(other),
                })
            })?;
            print::note(format_args!("Wrote {}.", out.display()));
        } else if !context.json {
            write(&mut rows, &mut io::stdout().lock(), None, &model, &predicted)?;
        }
        if !context.json {
            return Ok(());
        }
        let Predicted { ref labels, ref novel, adjusted, predict_seconds } = predicted;
        let classes = labels.iter().map(|&category| model.class_of(category)).collect();
        print::json(&Output { adjusted, predict_seconds, library_seconds, labels, novel, classes })
    }
}

fn write(
    rows: &mut Rows,
    out: &mut dyn Write,
    name: Option<&Path>,
    model: &Model,
    answers: &Predicted,
) -> Result<()> {
    let classes: Vec<_> = answers.labels.iter().map(|&category| model.class_of(category)).collect();
    let added = [
        ("category", Answers::Counts(&answers.labels)),
        ("novel", Answers::Flags(&answers.novel)),
        ("predicted_class", Answers::Texts(&classes)),
    ];
    rows.write(out, name, &added[..if model.is_classifier() { 3 } else { 2 }])
}
