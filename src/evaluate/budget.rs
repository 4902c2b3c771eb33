//! Spending rows as a budget. What is drawn depends on the seed and the table, never on the clock.

use rand::seq::IndexedRandom;

use crate::art::Task;
use crate::random::Seed;
use crate::sorting;

/// The rows and cells of a small table, on which every candidate gets all rows in every order. A
/// classifier is slower to train.
const SMALL: (usize, usize) = (300, 6000);
const SMALL_TO_CLASSIFY: (usize, usize) = (220, 2400);
/// A candidate's network trains on so many rows for each class, within these limits.
const ROWS_PER_CLASS: usize = 12;
const SEARCH_ROWS: (usize, usize) = (300, 600);
const SEARCH_ROWS_TO_CLASSIFY: (usize, usize) = (160, 400);
/// The most rows and cells that a search draws from.
const POOL_ROWS: usize = 5000;
const POOL_CELLS: usize = 1_000_000;
/// A classifier's categories grow with its rows, so its training is quadratic. It gets so many
/// rows at so many features, and fewer on a wider table.
const CLASSIFIER_ROWS: usize = 6000;
const CLASSIFIER_FEATURES: usize = 20;
/// The most rows and cells of a held-out fold that are predicted.
const SCORED_ROWS: usize = 3000;
const SCORED_CELLS: usize = 200_000;
/// The rows times categories times features that one training of a candidate may cost.
const WORK: usize = 400_000;
/// What comparing a row with a category costs apart from the features, in features.
const OVERHEAD: usize = 16;

/// How many rows each step of a search gets, on a table that is too costly to use whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RowBudget {
    /// The training rows that are set aside for all steps.
    pub pool: usize,
    /// The rows of each network in tuning and in the search. Each order draws its own.
    pub search: usize,
    /// The rows of the network that is scored, and that `fit` builds.
    pub network: usize,
    /// The held-out rows that it predicts.
    pub scored: usize,
    /// The rows times the categories of a usual candidate.
    comparisons: usize,
}

impl RowBudget {
    /// `None` for a small table.
    pub fn of(rows: usize, features: usize, classes: usize, task: Task) -> Option<Self> {
        let (small, (least, most)) = match task {
            Task::Cluster => (SMALL, SEARCH_ROWS),
            Task::Classify => (SMALL_TO_CLASSIFY, SEARCH_ROWS_TO_CLASSIFY),
        };
        if rows <= small.0 && rows * features <= small.1 {
            return None;
        }
        let search = (ROWS_PER_CLASS * classes).clamp(least, most);
        let within = |cells: usize, most: usize| (cells / features).min(most).max(search);
        let used = search.min(rows);
        let (pool, network, categories) = match task {
            Task::Cluster => (within(POOL_CELLS, POOL_ROWS), search, (2 * classes).clamp(16, 64)),
            Task::Classify => {
                let squared = CLASSIFIER_ROWS.pow(2) * CLASSIFIER_FEATURES / features;
                let pool = within(POOL_CELLS, squared.isqrt().min(CLASSIFIER_ROWS));
                (pool, pool, used)
            }
        };
        let (scored, comparisons) =
            (within(SCORED_CELLS, SCORED_ROWS), used * categories.min(used));
        Some(Self { pool, search, network, scored, comparisons })
    }

    /// The share of the usual candidates that is tried where they have so many features. It is
    /// under 1 where even a sample is costly.
    pub fn effort(&self, features: usize) -> f64 {
        (WORK as f64 / (self.comparisons * (features + OVERHEAD)) as f64).min(1.0)
    }
}

/// The rows that a network is trained on, if not all: `max_rows` of a table that has clearly more.
/// `classes` may be empty. `fit` and the held-out score both choose their rows here.
///
/// Boxes grow until they reach the limit that ρ sets, and then new ones open. So parameters suit
/// the number of rows that they were tuned on, and a hundred times as many break every cluster up.
pub fn training_rows(
    rows: usize,
    classes: &[Option<u32>],
    max_rows: usize,
    seed: Seed,
) -> Option<Vec<usize>> {
    let class_of = |row: usize| classes.get(row).copied().flatten().map_or(0, |class| class + 1);
    (rows > max_rows.saturating_add(max_rows / 4))
        .then(|| draw(rows, class_of, max_rows, seed.named("training rows")))
}

/// A class keeps this many rows in a sample, as far as it has them and there is room.
const LEAST_OF_CLASS: usize = 5;

/// `wanted` of `rows` row numbers, rising. Each class has its share, and a rare one a few more.
pub(crate) fn draw(
    rows: usize,
    class_of: impl Fn(usize) -> u32,
    wanted: usize,
    seed: Seed,
) -> Vec<usize> {
    if rows <= wanted {
        return (0..rows).collect();
    }
    let mut members: Vec<Vec<u32>> = Vec::new();
    for row in 0..rows {
        let class = class_of(row) as usize;
        members.resize_with(members.len().max(class + 1), Vec::new);
        members[class].push(row as u32);
    }
    members.retain(|class| !class.is_empty());
    // From the smallest class up, so that the large ones pay for the rare ones.
    sorting::sort_by_key(&mut members, Vec::len);
    let least = (wanted / (2 * members.len())).clamp(1, LEAST_OF_CLASS);
    let (mut drawn, mut undrawn, mut rng) = (Vec::with_capacity(wanted), rows, seed.rng());
    for class in &members {
        let room = wanted - drawn.len();
        let share = (room * class.len() + undrawn / 2) / undrawn;
        let count = share.max(least).min(class.len()).min(room);
        drawn.extend(class.sample(&mut rng, count).map(|&row| row as usize));
        undrawn -= class.len();
    }
    drawn.sort_unstable();
    drawn
}
