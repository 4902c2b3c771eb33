//! How a trained network is graded.

use super::Scoring;
use crate::Halt;
use crate::art::{Engine, Order, Rows, Stopped, Task, Trained};
use crate::stats::{ari, sizes};
use crate::table::Matrix;

/// What a network's grade is. Higher is better.
#[derive(Clone, Copy)]
pub enum Criterion<'a> {
    /// None is needed, and every grade is 0.
    Ungraded,
    /// The score of the labels that training gave its rows.
    TrainingLabels(&'a Scoring),
    /// The score of its predictions for other rows. The orders take these sets in turn.
    Predictions(&'a [Rows<'a>], &'a Scoring),
    /// The ARI of the training labels, where only some rows have a class. One cluster ranks last.
    KnownClasses(&'a [Option<u32>]),
    /// The Calinski-Harabasz index, which needs no classes. One cluster ranks last.
    CalinskiHarabasz,
}

impl Criterion<'_> {
    /// The grade of the network that was trained on `rows` in `order`, which has this `number`.
    pub(super) fn grade(
        self,
        engine: &Engine,
        rows: Rows,
        order: &Order,
        number: usize,
        Trained { network, labels, .. }: &Trained,
        halt: &Halt,
    ) -> Result<f64, Stopped> {
        let is_one_cluster = || labels.iter().all(|&label| label == labels[0]);
        Ok(match self {
            Self::Ungraded => 0.0,
            Self::TrainingLabels(scoring) => presented_score(scoring, order, labels, rows.classes),
            Self::Predictions(sets, scoring) => {
                let rows = sets[number % sets.len()];
                let mut answers = engine.predict(network, rows, halt)?.labels;
                if engine.params().task == Task::Classify {
                    answers
                        .iter_mut()
                        .for_each(|label| *label = network.classes()[*label as usize]);
                }
                scoring.score(rows.classes, &answers)
            }
            Self::KnownClasses(_) | Self::CalinskiHarabasz if is_one_cluster() => f64::NEG_INFINITY,
            Self::KnownClasses(known) => labelled_ari(labels, known).unwrap_or(f64::NEG_INFINITY),
            Self::CalinskiHarabasz => calinski_harabasz(rows.points, labels),
        })
    }
}

/// The score over the rows that `order` presents.
pub(super) fn presented_score(
    scoring: &Scoring,
    order: &Order,
    labels: &[u32],
    classes: &[u32],
) -> f64 {
    if order.rows().len() == labels.len() {
        return scoring.score(classes, labels);
    }
    let presented = |all: &[u32]| Vec::from_iter(order.rows().iter().map(|&row| all[row as usize]));
    scoring.score(&presented(classes), &presented(labels))
}

/// The ARI over the rows that have a class, if any has.
pub(crate) fn labelled_ari(labels: &[u32], classes: &[Option<u32>]) -> Option<f64> {
    let pairs = labels.iter().zip(classes).filter_map(|(&label, &class)| Some((label, class?)));
    let (labels, classes): (Vec<u32>, Vec<u32>) = pairs.unzip();
    (!labels.is_empty()).then(|| ari(&labels, &classes))
}

/// The number of classes, if they can rank clusterings: two or more, and not one for each row.
pub(crate) fn telling_classes(classes: &[Option<u32>]) -> Option<usize> {
    let known: Vec<u32> = classes.iter().flatten().copied().collect();
    let count = sizes(&known).iter().filter(|&&rows| rows > 0).count();
    (2..known.len()).contains(&count).then_some(count)
}

/// The variance between clusters over that within them, each by its degrees of freedom. There
/// must be two clusters.
pub(crate) fn calinski_harabasz(points: &Matrix, labels: &[u32]) -> f64 {
    let (sizes, width) = (sizes(labels), points.width());
    let mut sums = Matrix::zeros(sizes.len(), width);
    let mut squares = vec![0.0; width];
    for (point, &label) in points.iter().zip(labels) {
        let sum = &mut sums.values_mut()[label as usize * width..][..width];
        for ((sum, square), x) in sum.iter_mut().zip(&mut squares).zip(point) {
            *sum += x;
            *square += x * x;
        }
    }
    let (mut total, mut explained, mut clusters) = (vec![0.0; width], 0.0, 0.0);
    for (sum, &size) in sums.iter().zip(&sizes).filter(|(_, size)| **size > 0) {
        total.iter_mut().zip(sum).for_each(|(total, x)| *total += x);
        explained += squared_length(sum) / f64::from(size);
        clusters += 1.0;
    }
    let rows = labels.len() as f64;
    let between = explained - squared_length(&total) / rows;
    // Clusters of identical rows leave only rounding, of either sign.
    let within = (squares.iter().sum::<f64>() - explained).max(1e-9);
    between / (clusters - 1.0) * (rows - clusters) / within
}

fn squared_length(vector: &[f64]) -> f64 {
    vector.iter().map(|x| x * x).sum()
}
