//! The prototypes as a graph, whose links show where rows lie between them.
//!
//! Each row has a weight of 1 to share among its nearest prototypes, the less the farther they are.
//! Its distance to its own is taken as if it had had no part in it, so a stray row that opened a
//! prototype still links to its neighbours.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::cloud::is_normal;
use super::spectrum::Spectrum;
use crate::art::{Centroids, Neighbour, Params};
use crate::stats::{group_means, mean, sizes};
use crate::table::Matrix;

/// The prototypes that a row links, its own included.
const NEIGHBOURS: usize = 5;
/// The factor on a row's link to its own prototype. Only a cluster of one prototype relies on it.
const SELF_LINK: f64 = 0.25;
/// A link falls by a factor of e over this many deviations of a row's squared distance from its
/// prototype. In many dimensions that deviation is small, and so the kernel is sharp.
const BANDWIDTH: f64 = 7.0;
/// Prototypes of one or two rows each show no deviation at all.
const LEAST_DEVIATION: f64 = 0.05;
/// A prototype's squared radius is at least this share of the usual one between neighbours, or a
/// prototype of identical rows would have no links.
const LEAST_RADIUS: f64 = 0.3;

/// From this concentration on, prototypes are drawn towards their category's mean: by so much for
/// each unit more, until they reach it.
const SHRINK_FROM: f64 = 0.4;
const SHRINK_RATE: f64 = 3.0;

/// The spectrum takes time cubic in the prototypes, so a larger graph does without.
const MOST_SPECTRAL: usize = 512;

pub(crate) struct Graph {
    /// With the α or ρ that placed the prototypes.
    pub params: Params,
    /// Each is the nearest to some row.
    centroids: Matrix,
    /// Each row's nearest prototype.
    pub prototypes: Vec<u32>,
    /// Each prototype's share of the rows, and their mean.
    pub(super) shares: Vec<f64>,
    pub(super) means: Matrix,
    /// Symmetric, with a total of 1. A prototype's own entry is its link to itself.
    pub(super) links: Vec<BTreeMap<usize, f64>>,
    pub(super) variance: f64,
    /// The mean ratio of a row's squared distances to its nearest and its fourth prototype. It is
    /// near 0.1 on a curve, and nears 1 in many dimensions.
    pub(super) concentration: f64,
    /// Whether the rows pass for one normal cloud.
    pub(super) is_normal: bool,
    spectrum: OnceLock<Spectrum>,
}

impl Graph {
    /// `points` make the links, and stand for the `real` rows.
    pub(super) fn new(
        params: Params,
        centroids: &Matrix,
        points: &Matrix,
        real: &Matrix,
        variance: f64,
    ) -> Self {
        let centroids = winning(&winning(centroids, real), points);
        let search = Centroids::new(&centroids);
        let neighbours = search.k_nearest_each(points.values(), NEIGHBOURS);
        let (count, rows) = (centroids.rows(), points.rows() as f64);
        let mut neighbours: Vec<_> =
            neighbours.chunks(NEIGHBOURS.min(count)).map(Vec::from).collect();
        let prototypes: Vec<u32> = neighbours.iter().map(|row| row[0].index).collect();
        let (means, sizes) = group_means(points, None, &prototypes, count);
        for own in neighbours.iter_mut().map(|row| &mut row[0]) {
            own.distance = match sizes[own.index as usize] {
                1.0 => f64::INFINITY,
                size => own.distance * (size / (size - 1.0)) * (size / (size - 1.0)),
            };
        }
        let (links, concentration) = match count {
            1 => (vec![BTreeMap::from([(0, 1.0)])], 0.0),
            _ => (links(&neighbours, &centroids, &sizes), concentration(&neighbours)),
        };
        let (shares, spectrum) = (sizes.iter().map(|size| size / rows).collect(), OnceLock::new());
        Self {
            params,
            centroids,
            prototypes: search.labels(real.values()),
            shares,
            means,
            links,
            variance,
            concentration,
            is_normal: is_normal(points),
            spectrum,
        }
    }

    /// The number of prototypes.
    pub fn len(&self) -> usize {
        self.shares.len()
    }

    /// The final centroids once each has its category, and each point's nearest among them.
    ///
    /// In many dimensions a prototype's offset from its category's mean is mostly chance, and the
    /// nearest one is a noisy guide to a row's category. So the offsets shrink.
    pub fn shrunk(&self, categories: &[u32], points: &Matrix) -> (Matrix, Vec<u32>) {
        let share = (1.0 - SHRINK_RATE * (self.concentration - SHRINK_FROM)).max(0.0);
        let (count, width) = (sizes(categories).len(), points.width());
        if share < 1.0 {
            let (centres, _) = group_means(&self.means, Some(&self.shares), categories, count);
            let centroids = Matrix::from_fn(self.len(), width, |prototype, i| {
                let centre = centres.row(categories[prototype] as usize)[i];
                centre + share * (self.centroids.row(prototype)[i] - centre)
            });
            let prototypes = Centroids::new(&centroids).labels(points.values());
            let rows = sizes(&Vec::from_iter(prototypes.iter().map(|&p| categories[p as usize])));
            if rows.len() == count && !rows.contains(&0) {
                return (centroids, prototypes);
            }
        }
        (self.centroids.clone(), self.prototypes.clone())
    }

    pub(super) fn spectrum(&self) -> Option<&Spectrum> {
        (self.len() <= MOST_SPECTRAL)
            .then(|| self.spectrum.get_or_init(|| Spectrum::of(&self.links)))
    }
}

/// The centroids that are nearest to some point.
fn winning(centroids: &Matrix, points: &Matrix) -> Matrix {
    let wins = sizes(&Centroids::new(centroids).labels(points.values()));
    centroids.select(&Vec::from_iter((0..wins.len()).filter(|&one| wins[one] > 0)))
}

fn links(rows: &[Vec<Neighbour>], centroids: &Matrix, sizes: &[f64]) -> Vec<BTreeMap<usize, f64>> {
    let own = |row: &[Neighbour]| row[0].index as usize;
    let least = |row: &[Neighbour]| row[0].distance.min(row[1].distance);
    let mut radii = vec![0.0; sizes.len()];
    rows.iter().for_each(|row| radii[own(row)] += least(row) / sizes[own(row)]);
    let floor = LEAST_RADIUS * usual_gap(centroids);
    radii.iter_mut().for_each(|radius| *radius = radius.max(floor));
    let shared = rows.iter().filter(|row| sizes[own(row)] > 1.0);
    let deviations = Vec::from_iter(shared.map(|row| (least(row) / radii[own(row)] - 1.0).abs()));
    let bandwidth = BANDWIDTH * LEAST_DEVIATION.max(mean(&deviations));

    let mut links = vec![BTreeMap::new(); sizes.len()];
    for row in rows {
        let (scale, mut weights) = (bandwidth * radii[own(row)], [0.0; NEIGHBOURS]);
        for (weight, neighbour) in weights.iter_mut().zip(row) {
            *weight = libm::exp((least(row) - neighbour.distance) / scale);
        }
        weights[0] *= SELF_LINK;
        let total = 2.0 * rows.len() as f64 * weights.iter().sum::<f64>();
        for (neighbour, weight) in row.iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let (a, b) = (own(row), neighbour.index as usize);
            *links[a].entry(b).or_default() += weight / total;
            *links[b].entry(a).or_default() += weight / total;
        }
    }
    links
}

/// The median squared distance from a centroid to the next; the upper one of two.
fn usual_gap(centroids: &Matrix) -> f64 {
    let pairs = Centroids::new(centroids).k_nearest_each(centroids.values(), 2);
    let mut gaps: Vec<f64> = pairs.chunks(2).map(|pair| pair[1].distance).collect();
    *gaps.select_nth_unstable_by(centroids.rows() / 2, f64::total_cmp).1
}

fn concentration(rows: &[Vec<Neighbour>]) -> f64 {
    let ratio = |row: &Vec<Neighbour>| {
        let mut distances = [f64::INFINITY; NEIGHBOURS];
        distances.iter_mut().zip(row).for_each(|(distance, one)| *distance = one.distance);
        distances.sort_unstable_by(f64::total_cmp);
        distances[0] / distances[3]
    };
    mean(&Vec::from_iter(rows.iter().map(ratio)))
}
