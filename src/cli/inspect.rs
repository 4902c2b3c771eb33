//! `inspect`

use std::cmp::Reverse;
use std::path::PathBuf;

use ccf_search::Result;
use ccf_search::art::Params;
use ccf_search::expr::Expr;
use ccf_search::function::Merging;
use ccf_search::model::{Body, Condition, GeneralRule, Model, Rule};
use ccf_search::table::{ReadOptions, counted};
use serde::Serialize;

use super::fit::categories;
use super::{Context, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search inspect model.json
  ccf-search inspect model.json --general --dataset train.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A file that `fit --out` wrote
    model: PathBuf,
    /// For a classifier: widen each box into a short rule that takes in no row of another class
    #[arg(long, requires = "dataset")]
    general: bool,
    /// The labelled rows to widen against, usually the training table
    #[arg(long, value_name = "TABLE", requires = "general")]
    dataset: Option<String>,
    #[command(flatten, next_help_heading = "Table")]
    options: ReadOptions,
}

#[derive(Serialize)]
struct Output<'a> {
    expression: &'a Expr,
    #[serde(flatten)]
    params: Params,
    #[serde(skip_serializing_if = "Option::is_none")]
    merging: Option<&'a Merging>,
    assignment: &'a str,
    prototypes: usize,
    categories: Vec<Rule<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    general: Option<Vec<GeneralRule<'a>>>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        let model = Model::read(&self.model)?;
        let widen = |dataset: &String| {
            model.check_classifier("inspect --general")?;
            let table = stored::read_labelled(dataset, &self.options, &model)?;
            model.general_rules(&table, &context.halt)
        };
        let general = self.dataset.as_ref().map(widen).transpose()?;
        if context.json {
            return print::json(&Output {
                expression: &model.expression,
                params: model.params,
                merging: model.body.merging(),
                assignment: if let Body::Network(_) = model.body {
                    "choice"
                } else {
                    "nearest-prototype"
                },
                prototypes: model.body.size(),
                categories: model.rules().collect(),
                general,
            });
        }
        let (Params { rho, alpha, beta, .. }, expression) = (model.params, &model.expression);
        let made = categories(model.categories.len());
        print::line(match model.body {
            Body::Network(_) => {
                format!("{made}; {expression} at ρ = {rho}, α = {alpha}, β = {beta}")
            }
            Body::Prototypes(_) => {
                format!("{made} of {}; {expression}", counted(model.body.size(), "prototype"))
            }
        })?;
        if let Some(Merging { merge, stop }) = model.body.merging() {
            print::line(format_args!("Merge rule: {merge}"))?;
            print::line(format_args!("Stop rule: {stop}"))?;
        }
        match general {
            Some(rules) => print_general(rules),
            None => print_rules(model.rules().map(|rule| {
                let Rule { category, class, rows, new_category, conditions } = rule;
                let new = if new_category { " (new)" } else { "" };
                let class = class.map_or_else(String::new, |class| format!("{class}, "));
                let rows = counted(rows as usize, "row");
                (format!("Category {category}{new}: {class}{rows}"), conditions)
            })),
        }
    }
}

/// Class by class, the widest first, and once for all the categories that widen to the same rule.
fn print_general(mut rules: Vec<GeneralRule>) -> Result<()> {
    let text =
        |rule: &GeneralRule| Vec::from_iter(rule.conditions.iter().map(Condition::to_string));
    rules.sort_by_cached_key(|rule| (rule.class, Reverse(rule.covers), text(rule)));
    let groups = rules.chunk_by(|a, b| a.class == b.class && a.conditions == b.conditions);
    print_rules(groups.map(|same| {
        let GeneralRule { class, covers, wrong, conditions, .. } = same[0].clone();
        let noun = if same.len() == 1 { "category" } else { "categories" };
        let numbers = Vec::from_iter(same.iter().map(|rule| rule.category.to_string())).join(", ");
        let wrong = match wrong {
            0 => String::new(),
            _ => format!(", {wrong} of another class from inside its box"),
        };
        let covers = counted(covers, "row");
        let when = if conditions.is_empty() { "always" } else { "if" };
        (format!("{class} ({noun} {numbers}; covers {covers}{wrong}) {when}"), conditions)
    }))
}

fn print_rules<'a>(rules: impl Iterator<Item = (String, Vec<Condition<'a>>)>) -> Result<()> {
    print::with(|out| {
        for (heading, conditions) in rules {
            writeln!(out, "\n{}", print::plain(heading))?;
            for condition in conditions {
                writeln!(out, "  {}", print::plain(condition))?;
            }
        }
        Ok(())
    })
}
