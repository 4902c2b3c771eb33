//! `margins`

use std::path::PathBuf;

use ccf_search::margins::{Bin, Comparison, Margins, Profile, Projection};
use ccf_search::random::Seed;
use ccf_search::table::LabelNeed;
use ccf_search::{Result, files, report};

use super::flags::TableFlags;
use super::{Context, paths, print};

const EXAMPLES: &str = "\
Examples:
  ccf-search margins --dataset iris --positive Iris-virginica
  ccf-search margins --dataset two-classes.csv --out margins.html";

const LONGEST_BAR: usize = 24;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The class that stands against the rest; needed where there are more than two
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The risk that a bound does not hold
    #[arg(long, default_value_t = 0.05, allow_negative_numbers = true)]
    delta: f64,
    /// Fixes the held-out rows and the shuffles
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write the result as an HTML page
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    table: TableFlags,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<()> {
        if let Some(out) = &self.out {
            paths::check_output(out, paths::Kind::Html, self.table.path())?;
        }
        let table = self.table.read(LabelNeed::Required)?;
        let (positive, seed) = (self.positive.as_deref(), Seed(self.seed));
        let comparison = Comparison::of(table, positive, self.delta, seed, &context.halt)?;
        if let Some(out) = &self.out {
            let page = report::margins::page(&comparison);
            files::write_whole(out, |file| file.write_all(page.as_bytes()))?;
            print::note(format_args!("Wrote {}.", out.display()));
        }
        if context.json {
            return print::json(&comparison);
        }
        print::line(comparison.headline())?;
        print_histogram(&comparison.margins)?;
        print_profile(&comparison.margins)?;
        print::line("")?;
        print::table(&Comparison::HEADINGS, comparison.scores())?;
        comparison.remarks().into_iter().try_for_each(print::line)
    }
}

fn print_histogram(Margins { svm_margins, mdo_margins, .. }: &Margins) -> Result<()> {
    let bins: Vec<(&Bin, &Bin)> =
        svm_margins.histogram.iter().zip(&mdo_margins.histogram).collect();
    let fuller = |(svm, mdo): &(&Bin, &Bin)| svm.rows.max(mdo.rows);
    let fullest = bins.iter().map(fuller).max().unwrap_or(1);
    let bar = |bin: &Bin| {
        format!("{} {}", "#".repeat((bin.rows * LONGEST_BAR).div_ceil(fullest)), bin.rows)
    };
    let rows = bins
        .iter()
        .skip_while(|pair| fuller(pair) == 0)
        .map(|(svm, mdo)| [format!("{:6.3} to {:6.3}", svm.from, svm.to), bar(svm), bar(mdo)]);
    print::line("")?;
    print::line("Margins of the training rows; below 0 is wrong.")?;
    print::table(&["Margin", "SVM", "MDO"], rows)
}

fn print_profile(Margins { svm_margins, mdo_margins, .. }: &Margins) -> Result<()> {
    let (svm, mdo) = (&svm_margins.profile, &mdo_margins.profile);
    let at = |profile: &Profile, k| profile.points.iter().find(|point| point.k == k).copied();
    let mut next = 1;
    let rows = svm.points.iter().filter_map(|&Projection { k, flipped, vc_term, sum }| {
        let other = at(mdo, k).filter(|_| k >= next)?;
        next = 2 * k;
        let numbers = [vc_term, flipped, sum, other.flipped, other.sum];
        Some([k.to_string()].into_iter().chain(numbers.map(|number| format!("{number:.3}"))))
    });
    print::line("")?;
    print::line("The share of rows that a random projection to k dimensions moves across.")?;
    print::table(&["k", "VC term", "SVM", "SVM + VC", "MDO", "MDO + VC"], rows)?;
    print::line(format_args!(
        "Best k: {} for the SVM (sum {:.3}), {} for MDO ({:.3}). The sum is only a diagnostic.",
        svm.best.k, svm.best.sum, mdo.best.k, mdo.best.sum
    ))
}
