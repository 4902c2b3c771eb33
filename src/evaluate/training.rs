//! The one loop that trains networks and grades them.

use super::criterion::Criterion;
use crate::art::{Engine, Limits, Network, Order, Prediction, Rows, Stopped, Trained};
use crate::parallel;
use crate::table::Matrix;
use crate::{Error, Halt, Result};

/// Enough rows to pay for laying the network out again, and few enough to stay in the cache.
pub(crate) const TASK_ROWS: usize = 2048;

/// Rows to learn from, and how the result is graded.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The rows that the orders draw from.
    pub rows: Rows<'a>,
    /// One network is trained in each.
    pub orders: &'a [Order],
    /// The network that each goes on from, if not an empty one.
    pub start: Option<&'a Network>,
    /// How each is graded.
    pub criterion: Criterion<'a>,
}

/// A network with its grade.
pub struct Graded {
    /// The network, and its labels for the training rows.
    pub trained: Trained,
    /// Higher is better.
    pub grade: f64,
}

impl<'a> Training<'a> {
    /// Of new networks.
    pub fn new(rows: Rows<'a>, orders: &'a [Order], criterion: Criterion<'a>) -> Self {
        Self { rows, orders, start: None, criterion }
    }

    /// One result for each order. All stop if one has more than `categories`.
    pub fn run(
        &self,
        engine: &Engine,
        categories: usize,
        halt: &Halt,
    ) -> Result<Vec<Graded>, Stopped> {
        let Self { rows, orders, start, criterion } = *self;
        let limits = Limits { categories, halt: halt.clone() };
        let networks = match start {
            None => engine.train(rows, orders, &limits)?,
            Some(start) => (orders.iter())
                .map(|order| engine.train_further(start.clone(), rows, order, &limits))
                .collect::<Result<_, _>>()?,
        };
        let graded = |(number, trained)| {
            let grade = criterion.grade(engine, rows, &orders[number], number, &trained, halt)?;
            Ok(Graded { trained, grade })
        };
        networks.into_iter().enumerate().map(graded).collect()
    }
}

/// Predicts on all threads. `points_of` takes some rows' numbers and scaled features, and gives
/// their points unless those are the features.
pub(crate) fn answer(
    engine: &Engine,
    network: &Network,
    scaled: &Matrix,
    points_of: impl Fn(&[usize], &Matrix) -> Option<Matrix> + Sync,
    halt: &Halt,
) -> Result<Prediction> {
    let count = scaled.rows();
    let task = |first: usize| {
        if halt.is_due() {
            return Err(Error::Interrupted);
        }
        let numbers: Vec<usize> = (first..count.min(first + TASK_ROWS)).collect();
        let part = scaled.select(&numbers);
        let points = points_of(&numbers, &part);
        let rows = Rows { points: points.as_ref().unwrap_or(&part), ..Rows::new(&part) };
        engine.predict(network, rows, halt).map_err(|_| Error::Interrupted)
    };
    let parts = parallel::try_map((0..count).step_by(TASK_ROWS), task)?;
    let (labels, novel): (Vec<_>, Vec<_>) = parts.into_iter().map(|p| (p.labels, p.novel)).unzip();
    Ok(Prediction { labels: labels.concat(), novel: novel.concat() })
}
