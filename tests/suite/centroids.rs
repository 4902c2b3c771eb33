//! The nearest-centroid search against sorting every distance.

use ccf_search::art::{Centroids, Neighbour, simd_levels};
use ccf_search::random::{Rng, Seed};
use ccf_search::table::Matrix;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Numbers with the bits of their distances, which for NaN are all alike.
fn bits(neighbours: &[Neighbour]) -> Vec<(u32, u64)> {
    let bits = |distance: f64| if distance.is_nan() { u64::MAX } else { distance.to_bits() };
    neighbours.iter().map(|near| (near.index, bits(near.distance))).collect()
}

fn naive(centroids: &[Vec<f64>], point: &[f64], k: usize) -> Vec<(u32, u64)> {
    let measure = |(centroid, index): (&Vec<f64>, u32)| {
        let squares = centroid.iter().zip(point).map(|(c, x)| (x - c) * (x - c));
        Neighbour { index, distance: squares.fold(0.0, |sum, square| sum + square) }
    };
    let mut all = bits(&centroids.iter().zip(0..).map(measure).collect::<Vec<_>>());
    all.sort_by_key(|&(_, distance)| distance);
    all.truncate(k);
    all
}

/// Draws coordinates of any size and offset: on a grid for ties, a hair off it for near ties.
fn coordinates(rng: &mut Rng) -> impl Fn(&mut Rng) -> f64 + use<> {
    let scale = *[1.0, 1.0, 1.0, 1e-200, 1e-22, 1e-12, 1e8, 1e19, 1e160].choose(rng).unwrap();
    let offset = *[0.0, 0.0, 0.3, 100.0, 1e5].choose(rng).unwrap();
    let blur = *[0.0, 1e-12, 1e-7, 1e-5, 1.0, 1.0].choose(rng).unwrap();
    let wild = *[0.0, 0.0, 0.0, 0.003].choose(rng).unwrap();
    move |rng| {
        if rng.random_bool(wild) {
            return *[f64::NAN, f64::INFINITY, -1e30, 1e8].choose(rng).unwrap();
        }
        scale * (offset + f64::from(rng.random_range(0..3)) + blur * rng.random::<f64>())
    }
}

#[test]
fn finds_what_sorting_finds_at_every_level() {
    for case in 0..300 {
        let rng = &mut Seed(6).at(case).rng();
        let draw = coordinates(rng);
        let width = *[1, 2, 3, 8, 20, 70].choose(rng).unwrap();
        let count = *[1, 3, 16, 17, 50, 115].choose(rng).unwrap();
        let k = *[1, 2, 4, 16, 20].choose(rng).unwrap();
        let rows = Matrix::from_fn(count, width, |_, _| draw(rng));
        let points =
            Matrix::from_fn(if case % 20 == 0 { 300 } else { 37 }, width, |_, _| draw(rng));
        let plain: Vec<Vec<f64>> = rows.iter().map(<[f64]>::to_vec).collect();
        let expected = |k| points.iter().flat_map(|x| naive(&plain, x, k)).collect::<Vec<_>>();
        let (nearest, k_nearest) = (expected(1), expected(k));
        for level in simd_levels() {
            let centroids = Centroids::new(&rows).with_level(level);
            assert_eq!(bits(&centroids.nearest_each(points.values())), nearest, "case {case}");
            let found = centroids.k_nearest_each(points.values(), k);
            assert_eq!(bits(&found), k_nearest, "case {case}");
        }
    }
}

#[test]
fn follows_centroids_that_move_come_and_go() {
    for case in 0..20 {
        let rng = &mut Seed(7).at(case).rng();
        let draw = coordinates(rng);
        let (mut centroids, mut plain) = (Centroids::empty(3), Vec::new());
        for step in 0..300 {
            let point = vec![draw(rng), draw(rng), draw(rng)];
            assert_eq!(
                bits(centroids.k_nearest(&point, &mut [Neighbour::default(); 3])),
                naive(&plain, &point, 3)
            );
            let index = rng.random_range(0..plain.len().max(1));
            if plain.is_empty() || rng.random_bool(if step < 150 { 0.5 } else { 0.1 }) {
                centroids.push(&point);
                plain.push(point);
            } else if rng.random() {
                assert_eq!(centroids.labels(&point), [naive(&plain, &point, 1)[0].0]);
                centroids.set(index, &point);
                plain[index] = point;
            } else {
                centroids.swap_remove(index);
                plain.swap_remove(index);
            }
        }
    }
}
