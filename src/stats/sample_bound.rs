//! How many training rows a given error and risk need.

use std::f64::consts::{LN_2, LN_10};

use libm::{log, pow};
use serde::Serialize;

use super::check_fraction;
use crate::{Parameter, Result, refuse};

/// No table has more rows than this.
const USEFUL_ROWS: u64 = 1_000_000_000_000;

/// What the learner can output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hypotheses {
    /// `--ln-hypotheses`: a finite class, by the natural logarithm of its size.
    Finite {
        /// The logarithm.
        ln_size: f64,
    },
    /// `--class monomial`: conjunctions of binary variables and their negations.
    Monomial {
        /// How many there are.
        variables: u64,
    },
    /// `--class dnf`: disjunctions of clauses, each of at most `literals` literals.
    Dnf {
        /// The binary variables.
        variables: u64,
        /// The most in a clause.
        literals: u64,
        /// The most clauses; `None` for any number.
        clauses: Option<u64>,
    },
    /// `--vc`: any class of this VC dimension.
    Vc {
        /// The VC dimension.
        dimension: u64,
    },
    /// `--box`: the tightest box round the positive rows.
    TightestBox {
        /// The features.
        dimensions: u64,
    },
}

/// What a learner achieves on its training rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Learner {
    /// It gets every training row right.
    Consistent,
    /// `--inconsistent`: it may get some wrong. Only finite classes have a bound for it.
    Any,
}

/// The training rows that suffice for an error and a risk.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SampleBound {
    /// Rounded up. `None` where it does not fit in 64 bits; `log10_samples` always does.
    pub samples: Option<u64>,
    /// Their logarithm, which is there however many they are.
    pub log10_samples: f64,
    /// Over 10^12 rows, so of no practical use.
    pub too_large: bool,
    /// The error to stay under.
    pub epsilon: f64,
    /// The risk that the bound does not hold.
    pub delta: f64,
    /// The number, what it means and what it assumes, ready to print.
    pub meaning: String,
}

/// The rows that suffice for an error of `epsilon`, with a risk of `delta`.
pub fn bound_samples(
    hypotheses: Hypotheses,
    learner: Learner,
    epsilon: f64,
    delta: f64,
) -> Result<SampleBound> {
    check_fraction("epsilon", epsilon)?;
    check_fraction("delta", delta)?;
    hypotheses.check(learner)?;

    // Every bound is a numerator over ε, or over 2ε² for any learner.
    let (ln_epsilon, ln_delta) = (log(epsilon), log(delta));
    let confidence = if learner == Learner::Any { LN_2 - ln_delta } else { -ln_delta };
    let with_ln = |numerator: f64| (numerator, log(numerator));
    let (numerator, ln_numerator) = match hypotheses {
        Hypotheses::Finite { ln_size } => with_ln(ln_size + confidence),
        Hypotheses::Monomial { variables } => with_ln(variables as f64 * log(3.0) + confidence),
        Hypotheses::Dnf { variables, literals, clauses } => {
            let (signed_variables, k) = (2.0 * variables as f64, literals as f64);
            let ln_size = match clauses {
                Some(clauses) => k * clauses as f64 * log(signed_variables + 1.0),
                None => pow(signed_variables, k) * LN_2,
            };
            if ln_size.is_finite() {
                with_ln(ln_size + confidence)
            } else {
                // Even ln H has overflowed, and the confidence term is nothing beside it.
                (ln_size, k * log(signed_variables) + log(LN_2))
            }
        }
        Hypotheses::Vc { dimension } => {
            with_ln(4.0 * (dimension as f64 * (log(12.0) - ln_epsilon) + LN_2 - ln_delta))
        }
        Hypotheses::TightestBox { dimensions } => {
            let faces = 2.0 * dimensions as f64;
            with_ln(faces * (log(faces) - ln_delta))
        }
    };
    let (rows, ln_rows) = match learner {
        Learner::Consistent => (numerator / epsilon, ln_numerator - ln_epsilon),
        Learner::Any => {
            (numerator / (2.0 * epsilon * epsilon), ln_numerator - LN_2 - 2.0 * ln_epsilon)
        }
    };

    let samples = (rows < u64::MAX as f64).then(|| rows.ceil() as u64);
    let log10_samples = samples.map_or(ln_rows / LN_10, |rows| libm::log10(rows as f64));
    let useful = samples.filter(|&rows| rows <= USEFUL_ROWS);
    let (amount, remark) = match useful {
        Some(1) => ("1 row".to_owned(), ""),
        Some(rows) => (format!("{rows} rows"), ""),
        None => (
            format!("about 10^{log10_samples:.1} rows"),
            " That is too many to be of use: test on held-out rows with `bound test` instead.",
        ),
    };
    let (promise, assumption) = claim(hypotheses, learner, epsilon);
    let meaning = format!(
        "With {amount}, {promise}, except with probability {delta:?}.{remark} This assumes that \
         training rows and new rows are drawn independently from one distribution, and that \
         {assumption}."
    );
    Ok(SampleBound { samples, log10_samples, too_large: useful.is_none(), epsilon, delta, meaning })
}

/// What the bound promises, and what it takes for granted.
fn claim(hypotheses: Hypotheses, learner: Learner, epsilon: f64) -> (String, &'static str) {
    let error = format!("has an error of at most {epsilon:?} on new rows");
    if let Hypotheses::TightestBox { .. } = hypotheses {
        return (
            format!("the tightest box round the positive rows {error}"),
            "the true class is one box and the learner outputs one box; ARTMAP may output several",
        );
    }
    let promise = match learner {
        Learner::Consistent => format!("a hypothesis that gets them all right {error}"),
        Learner::Any => {
            format!("every hypothesis's error on new rows is within {epsilon:?} of that on them")
        }
    };
    let assumption = "the learner outputs only hypotheses of this class; ARTMAP's need not lie in \
                      the class of the target, and then the bound does not cover it";
    (promise, assumption)
}

impl Hypotheses {
    fn check(self, learner: Learner) -> Result<()> {
        let counts = match self {
            Self::Finite { ln_size } if ln_size.is_finite() && ln_size >= 0.0 => vec![],
            Self::Finite { ln_size } => {
                refuse!([ln_hypotheses] " must be a finite number, 0 or more, not {ln_size:?}")
            }
            Self::Monomial { variables } => vec![("variables", variables)],
            Self::Dnf { variables, literals, clauses } => vec![
                ("variables", variables),
                ("literals", literals),
                ("clauses", clauses.unwrap_or(1)),
            ],
            Self::Vc { .. } | Self::TightestBox { .. } if learner == Learner::Any => refuse!(
                [inconsistent] " needs a finite class: use " [class] " or " [ln_hypotheses]
                " in place of " [vc] " or " (Parameter { name: "box", value: None })
            ),
            Self::Vc { dimension } => vec![("vc", dimension)],
            Self::TightestBox { dimensions } => vec![("box", dimensions)],
        };
        match counts.into_iter().find(|&(_, count)| count == 0) {
            Some((name, _)) => refuse!((Parameter { name, value: None }) " must be at least 1"),
            None => Ok(()),
        }
    }
}
