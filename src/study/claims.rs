//! What the paper concludes, checked against our table.

use serde::Serialize;

use super::{BASELINE, DATASETS, GP, NMCS, ResultRow};
use crate::run::Verdict::{self, Better, Unclear, Worse};

/// One of the paper's claims, tested on our runs.
#[derive(Clone, Debug, Serialize)]
pub struct Claim {
    /// In words.
    pub claim: &'static str,
    /// Whether our runs bear it out.
    pub held: bool,
    /// What our table shows.
    pub found: String,
}

/// A claim, its table, its approaches, their rival, and the verdict that it needs of each.
type Tested = (&'static str, &'static str, &'static [&'static str], &'static str, Verdict);

const TESTED: [Tested; 9] = [
    ("On Iris, NMCS-ED and GP do not differ", "iris", &NMCS, GP, Unclear),
    ("On Iris, NMCS-ED does not differ from the baseline", "iris", &NMCS, BASELINE, Unclear),
    ("On Wine, GP beats the baseline", "wine", &[GP], BASELINE, Better),
    ("On Wine, NMCS-ED beats the baseline", "wine", &NMCS, BASELINE, Better),
    ("On Wine, NMCS-ED at 16 nodes and GP do not differ", "wine", &[NMCS[0]], GP, Unclear),
    ("On Wine, NMCS-ED at 40 and 100 nodes beats GP", "wine", &[NMCS[1], NMCS[2]], GP, Better),
    ("On Glass, GP does not differ from the baseline", "glass", &[GP], BASELINE, Unclear),
    ("On Glass, NMCS-ED beats the baseline", "glass", &NMCS, BASELINE, Better),
    ("On Glass, NMCS-ED beats GP at every size", "glass", &NMCS, GP, Better),
];

/// `rows` must be those of a whole study.
pub fn claims(rows: &[ResultRow]) -> Vec<Claim> {
    let mut claims: Vec<Claim> = TESTED.into_iter().map(|claim| tested(rows, claim)).collect();
    claims.extend([larger_is_better(rows), finds_the_best(rows), is_never_worse(rows)]);
    claims
}

fn row<'a>(rows: &'a [ResultRow], dataset: &str, approach: &str) -> &'a ResultRow {
    let found = rows.iter().find(|row| row.dataset == dataset && row.approach == approach);
    found.expect("the study has every row")
}

fn tested(rows: &[ResultRow], (claim, dataset, approaches, rival, needed): Tested) -> Claim {
    let verdict = |approach| row(rows, dataset, approach).against[rival].verdict;
    let found = approaches.iter().map(|approach| format!("{approach}: {}", verdict(approach)));
    Claim {
        claim,
        held: approaches.iter().all(|approach| verdict(approach) == needed),
        found: found.collect::<Vec<_>>().join(", "),
    }
}

fn larger_is_better(rows: &[ResultRow]) -> Claim {
    let means = NMCS.map(|approach| row(rows, "iris", approach).mean);
    Claim {
        claim: "On Iris, NMCS-ED's mean rises with the size",
        held: means.is_sorted_by(|smaller, larger| smaller < larger),
        found: means.map(|mean| format!("{mean:.3}")).join(", "),
    }
}

fn finds_the_best(rows: &[ResultRow]) -> Claim {
    let leaders = DATASETS.map(|dataset| {
        // The last of equals leads, so a tie does not count for NMCS-ED.
        let searches = NMCS.iter().chain(&[GP]).map(|approach| row(rows, dataset, approach));
        searches.max_by(|a, b| a.best.total_cmp(&b.best)).expect("there are searches")
    });
    Claim {
        claim: "NMCS-ED finds the best single function on every table",
        held: leaders.iter().all(|leader| leader.approach != GP),
        found: leaders.map(|leader| format!("{}: {}", leader.dataset, leader.approach)).join(", "),
    }
}

fn is_never_worse(rows: &[ResultRow]) -> Claim {
    let mut losses = Vec::new();
    for ResultRow { dataset, approach, against, .. } in
        rows.iter().filter(|r| NMCS.contains(&r.approach))
    {
        let lost_to = [BASELINE, GP].into_iter().filter(|rival| against[rival].verdict == Worse);
        losses.extend(lost_to.map(|rival| format!("{dataset}: {approach} is worse than {rival}")));
    }
    Claim {
        claim: "NMCS-ED is never clearly worse than GP or the baseline",
        held: losses.is_empty(),
        found: if losses.is_empty() { "no clear loss".into() } else { losses.join(", ") },
    }
}
