//! What a run shows, in plain words.

use super::compare::{CENTROID, COMMONEST, ON_COLUMNS, STARTS};
use super::{Comparison, Side, Summary, Verdict};
use crate::experiment::Method;
use crate::expr::{Expr, Grammar};
use crate::sorting;
use crate::stats::Spread;

/// A score this much under the tuned baseline's is far below it.
const FAR_BELOW: f64 = 0.15;
/// The most columns whose counts are told.
const MOST_NAMED: usize = 12;

impl Summary {
    /// One plain sentence on whether the search helped.
    pub fn conclusion(&self) -> String {
        let Some(test) = self.against_baseline() else {
            return "With no folds there is no score, so nothing is known about new rows.".into();
        };
        let opening = match (test.verdict, self.is_search()) {
            (Verdict::Better, true) => "The search helped: it scores better than",
            (Verdict::Worse, true) => "The search did not help: it scores worse than",
            (Verdict::Unclear, true) => "The search may not have helped: no clear difference from",
            (Verdict::Better, false) => "The function scores better than",
            (Verdict::Worse, false) => "The function scores worse than",
            (Verdict::Unclear, false) => "The function shows no clear difference from",
        };
        let rival = match test.b.as_str() {
            COMMONEST => "always guessing the commonest class".into(),
            STARTS => "its starting forms".into(),
            name => format!("the {name} baseline"),
        };
        format!("{opening} {rival} ({}).", figures(&test))
    }

    /// Sentences to follow the [conclusion](Self::conclusion): what the formula itself adds, and
    /// what to try next.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.false_alarms.map(|rate| {
            let (rate, asked) = (100.0 * rate, 100.0 * crate::model::FALSE_ALARMS);
            format!("False alarms: {rate:.1}% of the held-out rows were novel, for {asked}% asked.")
        }));
        remarks.extend(self.shares().into_iter().flatten());
        let function = &self.final_search.winner.function;
        if self.is_search() && self.final_search.labels_as_stock {
            let place = if function.columns.chosen.is_empty() { "" } else { " on its columns" };
            remarks.push(match function.expression == Expr::weber() {
                true => "The winner's formula is the stock function.".into(),
                false => {
                    format!("The winner labels the rows just as the stock function does{place}.")
                }
            });
        }
        if let Some(failing) = self.failing().filter(|_| self.is_search()) {
            remarks.push(format!("{failing}. Next, search again with a larger `--budget`."));
        }
        if let Some(test) = self.against(CENTROID) {
            let opening = match test.verdict {
                Verdict::Better => "adds to",
                Verdict::Worse => "does worse than",
                Verdict::Unclear => "adds nothing clear to",
            };
            remarks.push(format!(
                "The formula {opening} plain nearest centroid in its coordinates ({}).",
                figures(&test)
            ));
        }
        if let Method::Nmcs { grammar, .. } | Method::Gp { grammar, .. } = &self.settings.method
            && *grammar == Grammar::paper()
            && self.against_baseline().is_some_and(|test| test.verdict != Verdict::Better)
        {
            remarks.push("The paper's grammar has no distances, which often help. Next, try `ccf-search discover`.".into());
        }
        remarks
    }

    /// What is plainly wrong with the winner, if anything is.
    fn failing(&self) -> Option<String> {
        let found = &self.final_search;
        // It is a mean over orders of the rows.
        if found.categories < 1.5 && found.classes > 1 {
            return Some("The winner puts all rows in one category".into());
        }
        let tuned = Some(Side::tuned(self).scores).filter(|scores| !scores.is_empty())?;
        let (tuned, held_out) = (Spread::of(&tuned).mean, Spread::of(&Side::run(self).scores).mean);
        // The final search can fail where the trials did not. `discover`'s fitness is no plain score.
        let is_plain = !matches!(self.settings.method, Method::Discover(_)) && !self.is_on_suite();
        let own = if is_plain { held_out.min(found.winner.train) } else { held_out };
        (own < tuned - FAR_BELOW).then(|| {
            format!("The winner is far below the tuned baseline ({own:.3} against {tuned:.3})")
        })
    }

    /// How much of the gain over tuning came from the columns, and how much from the rest.
    fn shares(&self) -> Option<[String; 2]> {
        let parts = self.settings.search.filter(|parts| parts.columns)?;
        let of_columns = self.side(ON_COLUMNS)?.against(&self.side("tuned")?);
        let of_formula = self.against(ON_COLUMNS)?;
        let share = |subject: &str, test: &Comparison| match test.verdict {
            Verdict::Better => {
                format!("{subject} earned {:.3} ({}).", test.difference, interval(test))
            }
            Verdict::Worse => {
                format!("{subject} lost {:.3} ({}).", -test.difference, interval(test))
            }
            Verdict::Unclear => format!("{subject} earned nothing clear ({}).", figures(test)),
        };
        let rest =
            if parts.coordinates { "the formula with its coordinates" } else { "the formula" };
        Some([
            share("The choice of columns", &of_columns),
            share(&format!("On those columns, {rest}"), &of_formula),
        ])
    }

    /// In how many trials each column was chosen, the commonest first.
    pub fn column_counts(&self) -> Vec<(&str, usize)> {
        let chosen = |name| self.trials.iter().filter(|trial| trial.columns.contains(name)).count();
        let columns = self.final_search.winner.function.columns.all.iter();
        let mut counts = Vec::from_iter(columns.map(|name| (name.as_str(), chosen(name))));
        counts.retain(|&(_, trials)| trials > 0);
        sorting::sort_best_first(&mut counts, |&(_, trials)| trials as f64);
        counts
    }

    /// The same as a sentence, where columns were searched. It has users' text.
    pub fn columns_remark(&self) -> Option<String> {
        let (counts, trials) = (self.column_counts(), self.trials.len());
        if !self.settings.parts().columns || counts.is_empty() {
            return None;
        }
        let named = counts.iter().take(MOST_NAMED).map(|(name, count)| format!("{name} {count}"));
        let more =
            counts.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1));
        Some(format!(
            "Times chosen in the {trials} trials: {}.",
            Vec::from_iter(named.chain(more)).join(", ")
        ))
    }
}

fn figures(test: &Comparison) -> String {
    format!("{:+.3}, {}", test.difference, interval(test))
}

fn interval(Comparison { interval: [low, high], .. }: &Comparison) -> String {
    format!("95% interval {low:+.3} to {high:+.3}")
}
