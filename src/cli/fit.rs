//! `fit`

use std::path::PathBuf;
use std::time::Instant;

use ccf_search::art::{Params, Task};
use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::model::{
    Body, Count, CountChoice, FitOptions, Fitted, Model, Presentation, RhoChoice,
};
use ccf_search::table::{LabelNeed, Table, WildCells, counted, list, quote};
use ccf_search::{Error, Result, files};
use serde::Serialize;

use super::ccf::CcfFlags;
use super::flags::{NetworkFlags, TableFlags};
use super::predict::AlarmFlags;
use super::{Context, paths, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search fit --dataset train.csv --out model.json
  ccf-search fit --dataset train.csv --categories 5 --out model.json
  ccf-search fit --dataset train.csv --ccf runs/wine-nmcs-40 --out model.json
  ccf-search fit --dataset train.csv --task classify --out model.json
  ccf-search fit --dataset more.csv --model model.json --out newer.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to save the model [default: it is not saved]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Go on training this model, keeping its scaling and its category numbers
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Make this many categories; a function that does not merge comes as near as ρ can
    #[arg(long, value_name = "K")]
    categories: Option<usize>,
    /// Refuse to make more categories than this
    #[arg(long, value_name = "N", default_value_t = MAX_CATEGORIES)]
    max_categories: usize,
    /// The order in which rows are presented
    #[arg(long, default_value = "shuffled")]
    order: Presentation,
    /// Keep the best of this many shuffled orders [default: 8; 1 if ρ is set and there are no
    /// labels]
    #[arg(long, value_name = "N")]
    orders: Option<usize>,
    /// Fixes the shuffles
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Train on every row, also where the function suits a sample
    #[arg(long)]
    all_rows: bool,
    /// Use a winner's stored ranges, also for a table that seems to be in other units
    #[arg(long)]
    keep_ranges: bool,
    #[command(flatten)]
    alarm: AlarmFlags,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    ccf: CcfFlags,
    #[command(flatten)]
    network: NetworkFlags,
}

#[derive(Serialize)]
struct Output<'a> {
    categories: usize,
    prototypes: usize,
    training_rows: usize,
    epochs: usize,
    ari: Option<f64>,
    train_seconds: f64,
    library_seconds: f64,
    rho: f64,
    alpha: f64,
    beta: f64,
    task: Task,
    rho_chosen_by: Option<RhoChoice>,
    #[serde(flatten)]
    count: &'a Count,
    unrelated_columns: Vec<&'a str>,
    orders: usize,
    consistent: Option<bool>,
    training_errors: Option<usize>,
    serial: bool,
    wandering: Vec<&'a str>,
    skipped: usize,
    clipped: usize,
    wild_cells: &'a [WildCells],
    labels: &'a [u32],
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let options = FitOptions {
            ccf: self.ccf.resolve()?,
            fixed: self.network.fixed(),
            epochs: self.network.epochs,
            rules: self.network.rules,
            task: self.network.task,
            categories: self.categories,
            order: self.order,
            orders: self.orders,
            seed: self.seed,
            max_categories: self.max_categories,
            false_alarms: self.alarm.false_alarms,
            all_rows: self.all_rows,
            keep_ranges: self.keep_ranges,
            moving_baseline: false,
        };
        if let Some(out) = &self.out {
            let inputs = [self.table.path(), self.ccf.path()];
            paths::check_output(out, paths::Kind::Json, inputs.into_iter().flatten())?;
        }
        let _lock = self.out.as_deref().map(files::Lock::take).transpose()?;
        let (clock, fitted) = match &self.model {
            Some(path) => {
                let old = Model::read(path)?;
                old.further_params(&options)?;
                let TableFlags { dataset, options: reading } = &self.table;
                let table = stored::read_labelled(dataset, reading, &old)?;
                (Instant::now(), old.fit_further(table, &options, &context.halt)?)
            }
            None => {
                let table = self.read_table(&options)?;
                (Instant::now(), Model::fit(table, &options, &context.halt)?)
            }
        };
        let library_seconds = clock.elapsed().as_secs_f64();
        if let Some(out) = &self.out {
            fitted.model.write(out)?;
        }
        self.note(&fitted);
        note_merging(&fitted);
        if context.json {
            print::json(&output(&fitted, library_seconds))
        } else {
            self.summarise(&fitted)
        }
    }

    fn read_table(&self, options: &FitOptions) -> Result<Table> {
        let task = options.params()?.task;
        let (Some(winner), Some(space)) = (options.winner(), options.space()) else {
            let classifies = task == Task::Classify;
            return self.table.read_for_winner(
                if classifies { LabelNeed::Required } else { LabelNeed::Optional },
                options.winner(),
            );
        };
        let TableFlags { dataset, options } = &self.table;
        let scaler = space.scaler.among(winner.function.columns.all.iter().map(String::as_str));
        match stored::read(dataset, options, &scaler, Some(&winner.origin.label)) {
            Ok((table, _)) => Ok(table),
            Err(Error::Input(cause)) => Err(Error::input(cause.and(format!(
                "\nThis function was fitted to the columns of {:?}, and works only on \
                 those; for other columns, search on this table.",
                winner.origin.dataset
            )))),
            Err(other) => Err(other),
        }
    }

    fn note(&self, fitted: &Fitted) {
        fitted.wild_cells.iter().for_each(print::note);
        if fitted.wild_cells.is_empty() {
            stored::note_adjusted(fitted.adjusted);
        }
        if fitted.training_rows + fitted.skipped < fitted.labels.len() {
            let rows = fitted.training_rows;
            print::note(format_args!(
                "Trained on a sample of {rows} rows, which suits this function, and assigned the \
                 rest; --all-rows trains on all."
            ));
        }
        let wandering = list(fitted.model.wandering_columns().map(quote));
        if !wandering.is_empty() {
            print::note(format_args!(
                "Still wandering in training, so the alarm judges the change from the row before: \
                 {wandering}. --serial no judges each row alone."
            ));
        }
        fitted.model.calibration_warning(fitted.model.false_alarms).inspect(|own| print::note(own));
        if fitted.skipped > 0 {
            let rows = counted(fitted.skipped, "row");
            print::note(format_args!("Training skipped {rows} without a class."));
        }
        let Some(choice) = fitted.rho_choice else { return };
        let reason = match (choice, self.categories) {
            (RhoChoice::Ari, _) => "by ARI".into(),
            (RhoChoice::CalinskiHarabasz, _) => "by the Calinski-Harabasz index".into(),
            (RhoChoice::Categories, wanted) => {
                let made = fitted.model.categories.len();
                let nearest = if wanted == Some(made) { "" } else { ", the nearest count found" };
                format!("to give {}{nearest}", categories(made))
            }
        };
        print::note(format_args!("Chose ρ = {} {reason}; --rho sets it.", fitted.model.params.rho));
    }

    fn summarise(&self, fitted: &Fitted) -> Result<()> {
        let Fitted { model, labels, orders, .. } = fitted;
        let Params { rho, alpha, beta, .. } = model.params;
        let rows = labels.len() - fitted.skipped;
        let best_of =
            if *orders > 1 { format!(", best of {orders} orders") } else { String::new() };
        let how = match model.body {
            Body::Network(_) => {
                let epochs = counted(fitted.epochs, "epoch");
                format!(" in {epochs}{best_of} (ρ = {rho}, α = {alpha}, β = {beta})")
            }
            Body::Prototypes(_) => {
                format!(", made of {}", counted(model.body.size(), "prototype"))
            }
        };
        let made = categories(model.categories.len());
        print::line(format_args!("{made} from {}{how}.", counted(rows, "row")))?;
        match (fitted.training_errors, fitted.ari) {
            (Some(0), _) => print::line("Consistent: it predicts every training row's class.")?,
            (Some(errors), _) => print::line(format_args!(
                "Not consistent: it predicts the wrong class for {errors} of {} training rows. {}",
                fitted.training_rows,
                cause_of_errors(fitted, errors)
            ))?,
            (None, Some(ari)) => {
                print::line(format_args!("ARI {ari:.3} on these rows, which is not held out."))?;
            }
            (None, None) => {}
        }
        match &self.out {
            Some(out) => print::line(format_args!("Saved to {}.", out.display())),
            None => print::line("Not saved: add --out model.json to use `predict` and `inspect`."),
        }
    }
}

fn note_merging(Fitted { model, count, .. }: &Fitted) {
    let Some(choice) = count.count_chosen_by else { return };
    let unrelated = list(model.unrelated_columns().into_iter().map(quote));
    if !unrelated.is_empty() {
        print::note(format_args!(
            "Columns that count for nothing, as they have few values and are unrelated to all the \
             others: {unrelated}."
        ));
    }
    if let (Some(label), CountChoice::StopRule | CountChoice::NoClusters) = (&model.label, choice) {
        let label = quote(label);
        print::note(format_args!(
            "The classes in {label} fit no grouping, so did not choose the count."
        ));
    }
    if choice == CountChoice::NoClusters {
        print::note("Found no clusters: the rows pass for one cloud. --categories cuts it anyway.");
    }
    let others = list(count.other_counts.iter().map(|count| format!("--categories {count}")));
    if !others.is_empty() {
        print::note(format_args!("Nearly as good: {others}."));
    }
}

fn cause_of_errors(fitted: &Fitted, errors: usize) -> String {
    match fitted.unavoidable_errors {
        all if all >= errors => {
            "No classifier does better: identical rows have different classes.".into()
        }
        some => {
            let rest = match fitted.epochs == fitted.model.params.epochs {
                true => "More --epochs may help.",
                false => {
                    "Training had settled: this function ranks another class's category first."
                }
            };
            let identical = format!("Identical rows with different classes explain {some}. ");
            format!("{}{rest}", if some > 0 { &identical } else { "" })
        }
    }
}

pub fn categories(count: usize) -> String {
    if count == 1 { "1 category".into() } else { format!("{count} categories") }
}

fn output(fitted: &Fitted, library_seconds: f64) -> Output<'_> {
    let Params { rho, alpha, beta, task, .. } = fitted.model.params;
    Output {
        categories: fitted.model.categories.len(),
        prototypes: fitted.model.body.size(),
        training_rows: fitted.training_rows,
        epochs: fitted.epochs,
        ari: fitted.ari,
        train_seconds: fitted.train_seconds,
        library_seconds,
        rho,
        alpha,
        beta,
        task,
        rho_chosen_by: fitted.rho_choice,
        count: &fitted.count,
        unrelated_columns: fitted.model.unrelated_columns(),
        orders: fitted.orders,
        consistent: fitted.training_errors.map(|errors| errors == 0),
        training_errors: fitted.training_errors,
        serial: fitted.model.is_serial(),
        wandering: fitted.model.wandering_columns().collect(),
        skipped: fitted.skipped,
        clipped: fitted.adjusted.clipped,
        wild_cells: &fitted.wild_cells,
        labels: &fitted.labels,
    }
}
