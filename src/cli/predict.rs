//! `predict`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use ccf_search::model::{Adjusted, Detail, Input, Model, Predicted, Reason, check_false_alarms};
use ccf_search::table::{Answers, Rows};
use ccf_search::{Error, Result, files};
use serde::Serialize;

use super::flags::TableFlags;
use super::{Context, paths, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search predict --model model.json --dataset new.csv --out answers.csv
  ccf-search predict --model model.json --dataset new.csv --false-alarms 0.05 --json";

/// The columns that `predict` and `stream` add to a row.
pub const COLUMNS: [&str; 7] =
    ["category", "novel", "predicted_class", "novelty", "confidence", "new_category", "because"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `fit --out` wrote
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Where to write the rows: CSV, or by its ending .parquet or .csv.gz [default: standard
    /// output, unless --json is given]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    alarm: AlarmFlags,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Clone, Copy, clap::Args)]
pub struct AlarmFlags {
    /// The share of ordinary rows to call novel [default: a model's own, else 0.01]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    pub false_alarms: Option<f64>,
}

impl AlarmFlags {
    /// Sets the model's rate, and says if it was calibrated on too few rows for it.
    pub fn apply(self, model: &mut Model) -> Result<()> {
        model.false_alarms = self.false_alarms.unwrap_or(model.false_alarms);
        check_false_alarms(model.false_alarms)?;
        model.calibration_warning(model.false_alarms).inspect(|warning| print::note(warning));
        Ok(())
    }
}

/// Whether one of [`COLUMNS`] says anything for this model.
pub fn column_is_shown(column: &str, model: &Model) -> bool {
    match column {
        "predicted_class" | "confidence" => !model.classes.is_empty(),
        "new_category" => model.categories.iter().any(|category| category.is_new),
        _ => true,
    }
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    adjusted: Adjusted,
    false_alarms: f64,
    calibration_rows: usize,
    predict_seconds: f64,
    library_seconds: f64,
    labels: &'a [u32],
    novel: &'a [bool],
    novelty: &'a [f64],
    because: Vec<Option<&'a Vec<Reason>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<&'a [Option<&'a str>]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<&'a [f64]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    new_category: Option<&'a [bool]>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(out) = &self.out {
            let inputs = self.table.path().into_iter().chain([&*self.model]);
            paths::check_output(out, paths::Kind::Table, inputs)?;
        }
        let mut model = Model::read(&self.model)?;
        self.alarm.apply(&mut model)?;
        let TableFlags { dataset, options } = &self.table;
        let (table, mut rows) = stored::read_to_answer(dataset, options, &model)?;
        let detail = if context.json { Detail::Reasons } else { Detail::Because };
        let clock = Instant::now();
        let predicted = model.answer(Input::Table(&table), detail, &context.halt)?;
        let library_seconds = clock.elapsed().as_secs_f64();
        let Predicted { labels, novel, novelty, confidence, adjusted, .. } = &predicted;
        stored::note_adjusted(*adjusted);

        let classes = Vec::from_iter(labels.iter().map(|&label| model.class_of(label)));
        let is_new = |&label: &u32| model.category(label).is_some_and(|category| category.is_new);
        let are_new = Vec::from_iter(labels.iter().map(is_new));
        let because = predicted.because.iter().map(|own| own.map(|own| model.alarm_column(own)));
        let because = Vec::from_iter(because);
        let columns = COLUMNS.into_iter().zip([
            Answers::Counts(labels),
            Answers::Flags(novel),
            Answers::Texts(&classes),
            Answers::Numbers(novelty),
            Answers::Numbers(confidence),
            Answers::Flags(&are_new),
            Answers::Texts(&because),
        ]);
        let is_shown = |column| column_is_shown(column, &model);
        let added = Vec::from_iter(columns.filter(|(column, _)| is_shown(column)));
        if let Some(out) = &self.out {
            write_file(&mut rows, out, &added)?;
        } else if !context.json {
            rows.write(&mut io::stdout().lock(), None, &added)?;
        }
        if !context.json {
            return Ok(());
        }
        print::json(&Output {
            adjusted: *adjusted,
            false_alarms: model.false_alarms,
            calibration_rows: model.calibration_rows(),
            predict_seconds: predicted.predict_seconds,
            library_seconds,
            labels,
            novel,
            novelty,
            because: predicted
                .reasons
                .iter()
                .map(|own| Some(own).filter(|own| !own.is_empty()))
                .collect(),
            classes: is_shown("predicted_class").then_some(&classes),
            confidence: is_shown("confidence").then_some(confidence),
            new_category: is_shown("new_category").then_some(&are_new),
        })
    }
}

fn write_file(rows: &mut Rows, path: &Path, added: &[(&str, Answers)]) -> Result<()> {
    files::write_whole(path, |file: &mut dyn Write| {
        rows.write(file, Some(path), added).map_err(|error| match error {
            Error::Io { source, .. } => source,
            other => io::Error::other(other),
        })
    })?;
    print::note(format_args!("Wrote {}.", path.display()));
    Ok(())
}
