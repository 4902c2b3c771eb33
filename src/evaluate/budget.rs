//! Spending rows as a budget. What is drawn depends on the seed and the table, never on the clock.

use rand::seq::IndexedRandom;

use crate::random::Seed;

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
    members.sort_by_key(Vec::len);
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
