//! Rank tests of methods over several tables. They give what SciPy's defaults give.

use crate::sorting;

use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Up to this many pairs the p is exact, if no difference is tied or zero.
const MOST_EXACT: usize = 50;
/// The same with ties or zeros.
const MOST_EXACT_TIED: usize = 13;

/// Wilcoxon's two-sided signed-rank test. Zero differences are left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Wilcoxon {
    /// The smaller of the rank sums of the positive and the negative differences.
    pub statistic: f64,
    /// The first of those sums less the second.
    pub lead: f64,
    /// 1 where every difference is zero.
    pub p: f64,
    /// Whether `p` counts all choices of sign, or comes from the normal approximation.
    pub exact: bool,
}

/// Friedman's test that all methods rank alike, corrected for ties.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Friedman {
    /// Approximately χ² with `df` degrees of freedom.
    pub statistic: f64,
    /// One less than the methods.
    pub df: usize,
    /// 1 where every table is a tie.
    pub p: f64,
}

/// Tests `a` minus `b`, which are paired.
pub fn wilcoxon(a: &[f64], b: &[f64]) -> Wilcoxon {
    assert_eq!(a.len(), b.len(), "paired scores come from the same tables");
    let differences: Vec<f64> = a.iter().zip(b).map(|(a, b)| a - b).filter(|&d| d != 0.0).collect();
    let ranks = ranks(&differences.iter().map(|d| d.abs()).collect::<Vec<_>>());
    let total = ranks.iter().fold(0.0, |sum, rank| sum + rank);
    let lead = ranks.iter().zip(&differences).fold(0.0, |sum, (rank, d)| sum + rank.copysign(*d));
    let statistic = (total - lead.abs()) / 2.0;
    // Ties, like zeros, make this smaller than for the ranks 1 to n.
    let variance: f64 = ranks.iter().map(|rank| rank * rank).sum();
    let is_plain = variance == (1..=a.len()).map(|rank| (rank * rank) as f64).sum::<f64>();
    let exact = ranks.is_empty() || a.len() <= if is_plain { MOST_EXACT } else { MOST_EXACT_TIED };
    let p = match exact {
        true => (2.0 * share_of_sums_up_to(statistic, &ranks)).min(1.0),
        false => libm::erfc(lead.abs() / (2.0 * variance).sqrt()),
    };
    Wilcoxon { statistic, lead, p, exact }
}

/// The share of the subsets of `ranks` whose sum is at most `limit`.
fn share_of_sums_up_to(limit: f64, ranks: &[f64]) -> f64 {
    // Indexed by twice the sum, as tied ranks can end in a half.
    let mut shares = vec![0.0; (2.0 * limit) as usize + 1];
    shares[0] = 1.0;
    for step in ranks.iter().map(|rank| (2.0 * rank) as usize) {
        for sum in (0..shares.len()).rev() {
            shares[sum] = (shares[sum] + sum.checked_sub(step).map_or(0.0, |s| shares[s])) / 2.0;
        }
    }
    shares.iter().sum()
}

/// `scores` has each method's score on each table. Needs at least two methods.
pub fn friedman(scores: &[Vec<f64>]) -> Friedman {
    let (df, tables) = (scores.len() - 1, scores[0].len() as f64);
    let off_centre = |rank: f64| (rank - (df + 2) as f64 / 2.0).powi(2);
    let between: f64 = mean_ranks(scores).into_iter().map(off_centre).sum();
    let within: f64 = ranks_by_table(scores).flatten().map(off_centre).sum();
    if between == 0.0 {
        return Friedman { statistic: 0.0, df, p: 1.0 };
    }
    let statistic = df as f64 * tables * tables * between / within;
    let distribution = ChiSquared::new(df as f64).expect("there are two methods");
    Friedman { statistic, df, p: distribution.sf(statistic) }
}

/// Each method's mean rank over the tables, where the highest score has rank 1.
pub fn mean_ranks(scores: &[Vec<f64>]) -> Vec<f64> {
    let mut sums = vec![0.0; scores.len()];
    for ranks in ranks_by_table(scores) {
        sums.iter_mut().zip(ranks).for_each(|(sum, rank)| *sum += rank);
    }
    sums.into_iter().map(|sum| sum / scores[0].len() as f64).collect()
}

fn ranks_by_table(scores: &[Vec<f64>]) -> impl Iterator<Item = Vec<f64>> {
    (0..scores[0].len()).map(|table| ranks(&Vec::from_iter(scores.iter().map(|s| -s[table]))))
}

/// From 1 for the lowest. Equal values share the mean of their ranks.
fn ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorting::sort_numbers(&mut sorted);
    let rank = |&value: &f64| {
        let below = sorted.partition_point(|&other| other < value);
        (below + 1 + sorted.partition_point(|&other| other <= value)) as f64 / 2.0
    };
    values.iter().map(rank).collect()
}
