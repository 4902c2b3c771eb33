//! What the winner makes of its table.

use maud::{Markup, html};

use crate::function::{Ccf, Winner};
use crate::model::{FitOptions, Fitted, Model};
use crate::random::scattered;
use crate::report::figures::Figures;
use crate::report::grouping;
use crate::report::page::{counted, grouped};
use crate::table::Table;
use crate::{Error, Halt, Result};

const MOST_ROWS: usize = 10_000;
const MOST_CELLS: usize = 5_000_000;

/// Fits the winner to the labelled rows of its table, which has so many scaled `features`.
pub fn describe(
    table: &Table,
    features: usize,
    winner: &Winner,
    figures: &Figures,
    halt: &Halt,
) -> Result<Markup> {
    let labelled = table.labelled_rows();
    let picked = scattered(labelled.len()).take(MOST_ROWS.min(MOST_CELLS / features));
    let mut rows: Vec<usize> = picked.map(|row| labelled[row]).collect();
    rows.sort_unstable();
    let sample = table.select(&rows);
    let ccf = Some(Ccf::Winner(Box::new(winner.clone())));
    let options = FitOptions { ccf, orders: Some(1), ..FitOptions::default() };
    let Fitted { model, labels, .. } = match Model::fit(sample.clone(), &options, halt) {
        Err(Error::Input(cause)) => {
            return Ok(html! { p { "There is no network to draw: " (cause.to_string()) } });
        }
        fitted => fitted?,
    };
    Ok(html! {
        p {
            "One network, trained in a random order on "
            @if rows.len() < labelled.len() { "a sample of " (grouped(rows.len())) " of the " }
            @else { "all " }
            (grouped(labelled.len())) " labelled rows, has "
            (counted(model.categories.len(), "category", "categories")) ". "
            (grouping::agreement(&model, &sample, &labels))
        }
        (grouping::describe(&model, &sample, &labels, figures)?)
    })
}
