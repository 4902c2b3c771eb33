//! `bound samples` and `bound test`

use std::path::PathBuf;

use ccf_search::model::Model;
use ccf_search::stats::{Hypotheses, Learner, TestBound, bound_samples, bound_test};
use ccf_search::table::ReadOptions;
use ccf_search::{Halt, Result};
use clap::ArgGroup;

use super::{Context, print, stored};

const EXAMPLES: &str = "\
Examples:
  ccf-search bound samples --class monomial --variables 20 --epsilon 0.05
  ccf-search bound samples --box 4 --epsilon 0.1
  ccf-search bound test --errors 3 --rows 200
  ccf-search bound test --model model.json --dataset held-out.csv";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    kind: Kind,
    /// The risk that the bound does not hold
    #[arg(long, global = true, default_value_t = 0.05, allow_negative_numbers = true)]
    delta: f64,
}

#[derive(clap::Subcommand)]
enum Kind {
    Samples(Samples),
    Test(Box<Test>),
}

/// How many training rows a given error needs
#[derive(clap::Args)]
#[command(group(ArgGroup::new("hypotheses").required(true)))]
struct Samples {
    /// The error to stay under
    #[arg(long, allow_negative_numbers = true)]
    epsilon: f64,
    /// The learner outputs a formula of this class, over binary variables
    #[arg(long, group = "hypotheses", requires = "variables")]
    class: Option<Class>,
    /// With --class: the number of variables
    #[arg(long, value_name = "N")]
    variables: Option<u64>,
    /// With --class dnf: the most literals in a clause
    #[arg(long, value_name = "K", required_if_eq("class", "dnf"))]
    literals: Option<u64>,
    /// With --class dnf: the most clauses [default: any number]
    #[arg(long, value_name = "P")]
    clauses: Option<u64>,
    /// The learner outputs one of e^X hypotheses
    #[arg(long, group = "hypotheses", value_name = "X", allow_negative_numbers = true)]
    ln_hypotheses: Option<f64>,
    /// The learner's hypotheses have this VC dimension
    #[arg(long, group = "hypotheses", value_name = "D")]
    vc: Option<u64>,
    /// The learner outputs the tightest box round the positive rows, in this many dimensions
    #[arg(long = "box", group = "hypotheses", value_name = "D")]
    tightest_box: Option<u64>,
    /// The learner may get some training rows wrong
    #[arg(long)]
    inconsistent: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Class {
    /// One conjunction of variables and their negations
    Monomial,
    /// A disjunction of such conjunctions
    Dnf,
}

/// The highest error on new rows that a held-out result leaves plausible
#[derive(clap::Args)]
struct Test {
    /// The held-out rows that were classified wrongly
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    errors: Option<u64>,
    /// All the held-out rows
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    rows: Option<u64>,
    /// A classifier whose errors are to be counted
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Labelled rows that the classifier has not seen
    #[arg(long, value_name = "TABLE")]
    dataset: Option<String>,
    #[command(flatten, next_help_heading = "Table")]
    options: ReadOptions,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        match self.kind {
            Kind::Samples(samples) => {
                let learner = if samples.inconsistent { Learner::Any } else { Learner::Consistent };
                let bound =
                    bound_samples(samples.hypotheses()?, learner, samples.epsilon, self.delta)?;
                if context.json { print::json(&bound) } else { print::line(bound.meaning) }
            }
            Kind::Test(test) => {
                let bound = test.bound(self.delta, &context.halt)?;
                if context.json { print::json(&bound) } else { print::line(bound.meaning) }
            }
        }
    }
}

impl Samples {
    fn hypotheses(&self) -> Result<Hypotheses> {
        let others = [
            self.ln_hypotheses.map(|ln_size| Hypotheses::Finite { ln_size }),
            self.vc.map(|dimension| Hypotheses::Vc { dimension }),
            self.tightest_box.map(|dimensions| Hypotheses::TightestBox { dimensions }),
        ];
        Ok(match (self.class, self.variables, self.literals, self.clauses) {
            (Some(Class::Monomial), Some(variables), None, None) => {
                Hypotheses::Monomial { variables }
            }
            (Some(Class::Dnf), Some(variables), Some(literals), clauses) => {
                Hypotheses::Dnf { variables, literals, clauses }
            }
            (None, None, None, None) => {
                others.into_iter().flatten().next().expect("the group is required")
            }
            _ => {
                refuse!("--variables is for --class, and --literals and --clauses for --class dnf")
            }
        })
    }
}

impl Test {
    fn bound(&self, delta: f64, halt: &Halt) -> Result<TestBound> {
        match (self.errors, self.rows, &self.model, &self.dataset) {
            (Some(errors), Some(rows), None, None) => bound_test(errors, rows, delta, None),
            (None, None, Some(model), Some(dataset)) => {
                let model = Model::read(model)?;
                model.check_classifier("bound test")?;
                let table = stored::read_labelled(dataset, &self.options, &model)?;
                model.test(&table, delta, halt)
            }
            _ => refuse!("give either --errors and --rows, or --model and --dataset"),
        }
    }
}
