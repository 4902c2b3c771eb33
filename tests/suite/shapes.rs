//! Made-up tables with known clusters, as CSV with the class last.

use std::f64::consts::TAU;

use ccf_search::random::{Rng, Seed};
use rand::RngExt;

/// Nearly normal, with a deviation of 1.
fn noise(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

fn csv(rows: usize, classes: usize, mut row: impl FnMut(usize) -> Vec<f64>) -> String {
    let rows = Vec::from_iter((0..rows).map(|number| row(number % classes)));
    let mut text: String = (0..rows[0].len()).map(|column| format!("x{column},")).collect();
    text += "class\n";
    for (number, row) in rows.iter().enumerate() {
        text.extend(row.iter().map(|value| format!("{value:.4},")));
        text += &format!("c{}\n", number % classes);
    }
    text
}

/// Round clusters, well apart.
pub fn blobs(rows: usize, features: usize, count: usize, seed: u64) -> String {
    let (mut rng, mut centres) = (Seed(seed).rng(), Vec::<Vec<f64>>::new());
    let side = 20.0 * (count as f64).powf(1.0 / features as f64);
    while centres.len() < count {
        let centre = Vec::from_iter((0..features).map(|_| rng.random_range(0.0..side)));
        let gap = |other: &Vec<f64>| ccf_search::art::squared_distance(other, &centre).sqrt();
        if centres.iter().all(|other| gap(other) > 10.0) {
            centres.push(centre);
        }
    }
    csv(rows, count, |class| centres[class].iter().map(|x| x + noise(&mut rng)).collect())
}

/// One normal cloud, drawn out along the diagonal. It has no column of classes.
pub fn cloud(rows: usize, features: usize, decimals: usize, seed: u64) -> String {
    let mut rng = Seed(seed).rng();
    let header = Vec::from_iter((0..features).map(|column| format!("x{column}"))).join(",");
    let lines = (0..rows).map(|_| {
        let shared = noise(&mut rng);
        let cells =
            (0..features).map(|_| format!("{:.decimals$}", 20.0 + shared + 2.0 * noise(&mut rng)));
        Vec::from_iter(cells).join(",") + "\n"
    });
    header + "\n" + &String::from_iter(lines)
}

/// Circles round one centre.
pub fn rings(rows: usize, count: usize, seed: u64) -> String {
    let mut rng = Seed(seed).rng();
    csv(rows, count, |class| {
        let (radius, angle) =
            (1.0 + class as f64 + 0.06 * noise(&mut rng), rng.random_range(0.0..TAU));
        vec![radius * angle.cos(), radius * angle.sin()]
    })
}

/// Two round clusters whose means differ by `step` deviations in every feature.
pub fn touching(rows: usize, features: usize, step: f64, seed: u64) -> String {
    let mut rng = Seed(seed).rng();
    csv(rows, 2, |class| (0..features).map(|_| class as f64 * step + noise(&mut rng)).collect())
}
