//! Prototypes that are merged by class, where rows have one.

use super::{Count, Merged, Placement, of_rows};
use crate::art::{Centroids, Engine, Limits, Order, Params, Rows};
use crate::expr::Expr;
use crate::function::Prototypes;
use crate::random::Seed;
use crate::stats::{group_means, sizes};
use crate::table::Matrix;
use crate::{Error, Halt, Result};

/// The second epoch mends what the order of the first has made lopsided.
const EPOCHS: usize = 2;
/// Unknown rows become a category if they are one row in this many, and at least so many. Fewer are
/// outliers, which go to their nearest prototype.
const NEW_SHARE: usize = 100;
const NEW_ROWS: usize = 4;

/// Prototypes, and the class of each.
pub(crate) struct ByClass {
    pub centroids: Matrix,
    pub classes: Vec<u32>,
}

/// Trains a network on the points of each class, in which the nearest centroid wins if it is within
/// `spacing`. A prototype of under `least_rows` rows is dropped, unless it is its class's largest.
pub(crate) fn place_by_class(
    points: &Matrix,
    classes: &[u32],
    (spacing, least_rows): (f64, u32),
    shuffle: Option<Seed>,
    halt: &Halt,
) -> Result<ByClass> {
    let nearest = format!("if_new({}, 0 - sqdist(x, c_j))", -spacing);
    let (nearest, params): (Expr, _) =
        (nearest.parse()?, Params { epochs: EPOCHS, ..Params::default() });
    let mut members = vec![Vec::new(); sizes(classes).len()];
    classes.iter().enumerate().for_each(|(row, &class)| members[class as usize].push(row));
    let (mut values, mut placed) = (Vec::new(), Vec::new());
    for (class, rows) in members.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
        let own = points.select(rows);
        let labels =
            labels(&nearest, &params, Rows::new(&own), shuffle.map(|seed| seed.at(class)), halt)?;
        let counts = sizes(&labels);
        let (centroids, _) = group_means(&own, None, &labels, counts.len());
        let least = counts.iter().copied().max().map_or(1, |largest| least_rows.min(largest));
        for (centroid, _) in centroids.iter().zip(counts).filter(|&(_, rows)| rows >= least) {
            values.extend(centroid);
            placed.push(class as u32);
        }
    }
    Ok(ByClass { centroids: Matrix::from_values(points.width(), values), classes: placed })
}

/// The `stored` prototypes, and new ones for rows that are out of their reach. The placement's
/// function groups those rows into new categories.
pub(crate) fn from_stored(placement: &Placement, stored: &Prototypes) -> Result<Merged> {
    let Placement { expression, params, rows, shuffle, halt, .. } = *placement;
    let (points, mut categories) = (rows.points, stored.categories.clone());
    let mut centroids = Matrix::from_values(points.width(), stored.points.concat());
    let nearest = Centroids::new(&centroids).nearest_each(points.values());
    let mut prototypes: Vec<u32> = nearest.iter().map(|nearest| nearest.index).collect();
    let unknown: Vec<usize> =
        (0..nearest.len()).filter(|&r| nearest[r].distance > stored.reach).collect();
    let least = (points.rows() / NEW_SHARE).max(NEW_ROWS);
    if unknown.len() >= least {
        let (scaled, far) = (rows.scaled.select(&unknown), points.select(&unknown));
        let groups = labels(
            expression,
            &params,
            Rows { points: &far, ..Rows::new(&scaled) },
            shuffle,
            halt,
        )?;
        let mut next = stored.classes.len() as u32..;
        let number = |&rows: &u32| if rows as usize >= least { next.next() } else { None };
        let numbers: Vec<Option<u32>> = sizes(&groups).iter().map(number).collect();
        let new =
            groups.iter().enumerate().filter_map(|(row, &g)| Some((row, numbers[g as usize]?)));
        let (kept, classes): (Vec<usize>, Vec<u32>) = new.unzip();
        let new = place_by_class(&far.select(&kept), &classes, (stored.spacing, 1), shuffle, halt)?;
        centroids = Matrix::from_values(
            points.width(),
            [centroids.values(), new.centroids.values()].concat(),
        );
        categories.extend(new.classes);
        prototypes = Centroids::new(&centroids).labels(points.values());
    }
    Ok(Merged { params, centroids, categories, prototypes, count: Count::default() })
}

impl ByClass {
    /// The class of each point's nearest prototype, and the squared distance to it.
    pub fn answer(&self, points: &Matrix) -> (Vec<u32>, Vec<f64>) {
        let nearest = Centroids::new(&self.centroids).nearest_each(points.values());
        let (prototypes, distances): (Vec<_>, _) =
            nearest.iter().map(|n| (n.index, n.distance)).unzip();
        (of_rows(&self.classes, &prototypes), distances)
    }
}

fn labels(
    expr: &Expr,
    params: &Params,
    rows: Rows,
    shuffle: Option<Seed>,
    halt: &Halt,
) -> Result<Vec<u32>> {
    let count = rows.scaled.rows();
    let engine = Engine::new(expr, params, rows.scaled.width()).labels_only();
    let order = [shuffle.map_or(Order::file(count), |seed| Order::shuffled(count, seed))];
    let trained = engine.train(rows, &order, &Limits { halt: halt.clone(), ..Limits::default() });
    Ok(trained.map_err(|_| Error::Interrupted)?.remove(0).labels)
}
