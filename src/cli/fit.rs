//! `fit`

use std::path::PathBuf;
use std::time::Instant;

use ccf_search::art::{Params, Task};
use ccf_search::evaluate::MAX_CATEGORIES;
use ccf_search::model::{FitOptions, Fitted, Model, Presentation, RhoChoice};
use ccf_search::table::{LabelNeed, Table, counted};
use ccf_search::{Error, Result};
use serde::Serialize;

use super::ccf::CcfFlags;
use super::flags::{NetworkFlags, TableFlags};
use super::{Context, paths, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search fit --dataset train.csv --out model.json
  ccf-search fit --dataset train.csv --categories 5 --out model.json
  ccf-search fit --dataset train.csv --ccf runs/wine-nmcs-40 --out model.json
  ccf-search fit --dataset train.csv --task classify --out model.json
  ccf-search fit --dataset more.csv --model model.json --out newer.json";

/// Train a clusterer or a classifier on a table
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to save the model [default: it is not saved]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Go on training this model, keeping its scaling and its category numbers
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Choose ρ to give about this many categories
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
    epochs: usize,
    ari: Option<f64>,
    train_seconds: f64,
    library_seconds: f64,
    rho: f64,
    alpha: f64,
    beta: f64,
    task: Task,
    rho_chosen_by: Option<RhoChoice>,
    orders: usize,
    consistent: Option<bool>,
    training_errors: Option<usize>,
    skipped: usize,
    clipped: usize,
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
        };
        if let Some(out) = &self.out {
            let inputs = [self.table.path(), self.ccf.path()];
            paths::check_output(out, paths::Kind::Json, inputs.into_iter().flatten())?;
        }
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
        match stored::read(dataset, options, &space.scaler, Some(&winner.origin.label)) {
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
        stored::note_adjusted(fitted.adjusted);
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
        print::line(format_args!(
            "{} from {} in {}{best_of} (ρ = {rho}, α = {alpha}, β = {beta}).",
            categories(model.categories.len()),
            counted(rows, "row"),
            counted(fitted.epochs, "epoch"),
        ))?;
        match (fitted.training_errors, fitted.ari) {
            (Some(0), _) => print::line("Consistent: it predicts every training row's class.")?,
            (Some(errors), _) => print::line(format_args!(
                "Not consistent: it predicts the wrong class for {errors} of {rows} training rows. {}",
                if fitted.epochs == model.params.epochs {
                    "More --epochs may help."
                } else {
                    "Training had settled; identical rows may have different classes."
                }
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

pub fn categories(count: usize) -> String {
    if count == 1 { "1 category".into() } else { format!("{count} categories") }
}

fn output(fitted: &Fitted, library_seconds: f64) -> Output<'_> {
    let Params { rho, alpha, beta, task, .. } = fitted.model.params;
    Output {
        categories: fitted.model.categories.len(),
        epochs: fitted.epochs,
        ari: fitted.ari,
        train_seconds: fitted.train_seconds,
        library_seconds,
        rho,
        alpha,
        beta,
        task,
        rho_chosen_by: fitted.rho_choice,
        orders: fitted.orders,
        consistent: fitted.training_errors.map(|errors| errors == 0),
        training_errors: fitted.training_errors,
        skipped: fitted.skipped,
        clipped: fitted.adjusted.clipped,
        labels: &fitted.labels,
    }
}
