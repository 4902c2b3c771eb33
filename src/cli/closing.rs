//! The last lines of a run.

use std::path::Path;

use ccf_search::Result;
use ccf_search::art::Params;
use ccf_search::experiment::{FinalSearch, Method};
use ccf_search::function::{Columns, Merging};
use ccf_search::run::{Folder, RUNS, Summary};
use ccf_search::stats::Spread;

use super::{Context, print};

pub fn show(summary: &Summary, context: &Context) -> Result<()> {
    let (made, budget) = summary.evaluations();
    if made < budget && !matches!(summary.settings.method, Method::Discover(_)) {
        print::note(format_args!("The searches ended after {made} of {budget} evaluations."));
    }
    let (used, labelled) = (summary.final_search.training_rows, summary.labelled_rows);
    if used < labelled {
        print::note(format_args!(
            "The search used a sample of {used} of the {labelled} rows; --all-rows uses them all."
        ));
    }
    if context.json {
        return print::json(&summary.to_json());
    }
    // The paper's searches do not aim at small formulas, so their fronts are left to the JSON.
    if matches!(summary.settings.method, Method::Discover(_)) && !summary.is_on_suite() {
        show_front(summary)?;
    }
    show_winner(summary)?;
    show_figures(summary)?;
    print::line("")?;
    print::line(summary.conclusion())?;
    summary.remarks().into_iter().chain(summary.columns_remark()).try_for_each(print::line)?;
    print::line("")?;
    show_next_steps(summary)
}

pub fn spread(Spread { mean, sd }: Spread) -> String {
    format!("{mean:.3} ± {sd:.3}")
}

fn show_front(summary: &Summary) -> Result<()> {
    let rows = summary.final_search.front.iter().map(|found| {
        let size = found.function.expression.size().to_string();
        [size, format!("{:.3}", found.train), found.function.simplified().to_string()]
    });
    print::table(&["--size", "fitness", "best function of that size"], rows)?;
    print::line("")
}

fn show_winner(summary: &Summary) -> Result<()> {
    let winner = &summary.final_search.winner;
    let (formula, found) = (winner.function.simplified(), winner.nodes);
    let size = match formula.size() {
        size if size < found => format!("size {size}, simplified from {found}"),
        size => format!("size {size}"),
    };
    let is_given = matches!(summary.settings.method, Method::Score { .. });
    print::line(format_args!("{} ({size}):", if is_given { "Function" } else { "Winner" }))?;
    print::line(format_args!("  T = {formula}"))?;
    if let Some(Merging { merge, stop }) = &winner.function.merging {
        print::line(format_args!("  merge = {merge}"))?;
        print::line(format_args!("  stop = {stop}"))?;
        return print::line("");
    }
    let Params { rho, alpha, beta, rules, .. } = winner.function.params;
    print::line(format_args!("  ρ = {rho}, α = {alpha}, β = {beta}, {rules} rules"))?;
    let Columns { chosen, all } = &winner.function.columns;
    if !chosen.is_empty() {
        let share = if chosen.len() < all.len() {
            format!("{} of the {}", chosen.len(), all.len())
        } else {
            format!("all {}", chosen.len())
        };
        print::line(format_args!("  on {share} columns: {}", chosen.join(", ")))?;
    }
    if winner.function.space.as_ref().is_some_and(|space| space.coordinates.is_some()) {
        print::line(
            "  x and c_j are in coordinates that were fitted to the labels, which the winner's file has.",
        )?;
    }
    if let Some(rows) =
        winner.function.max_rows.filter(|&rows| rows + rows / 4 < summary.labelled_rows)
    {
        print::line(format_args!(
            "  It trains on a sample of {rows} rows, which its parameters suit."
        ))?;
    }
    if let Some(stored) = winner.function.prototypes() {
        let (prototypes, classes) = (stored.points.len(), stored.classes.len());
        print::line(format_args!(
            "  It starts from {prototypes} prototypes of {classes} classes; T groups the rows that are near none."
        ))?;
    }
    print::line("")
}

fn show_figures(summary: &Summary) -> Result<()> {
    let final_search = &summary.final_search;
    if let Some((score, baselines)) = summary.score.zip(summary.baselines) {
        let trials = summary.trials.len();
        print::line(format_args!("Mean {} ± sd, over {trials} trials:", summary.measure()))?;
        let named = baselines
            .named()
            .into_iter()
            .map(|(name, b)| (format!("{name} baseline").replace('_', " "), b));
        let rows = [(summary.method.clone(), score)].into_iter().chain(named);
        print::table(&[], rows.map(|(name, score)| [format!("  {name}"), spread(score)]))?;
    }
    let fitness = match final_search.winner.train {
        train if train == summary.settings.scoring().worst() => "at times far too many".into(),
        train => format!("and a {} of {train:.3}", summary.settings.fitness_name()),
    };
    let FinalSearch { categories, classes, training_rows, .. } = final_search;
    let rows = match summary.tables.len() {
        0 => format!("On {training_rows} rows"),
        tables => format!("On average over {tables} tables"),
    };
    print::line(format_args!(
        "{rows}: {categories:.1} categories for {classes} classes, {fitness}."
    ))
}

fn show_next_steps(summary: &Summary) -> Result<()> {
    let run = Folder::new(&summary.run).argument();
    print::line(format_args!("Saved in {}. Next:", summary.run))?;
    if summary.score.is_some() {
        let is_listed = Path::new(&summary.run).starts_with(RUNS);
        let runs = if is_listed { String::new() } else { format!(" {run} OTHER_RUN") };
        print::line(format_args!("  ccf-search compare{runs}"))?;
    }
    print::line(format_args!("  ccf-search export {run} > winner.json"))?;
    print::line(format_args!("  ccf-search fit --ccf {run} --dataset TABLE --out model.json"))
}
