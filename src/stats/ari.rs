//! Scores of a labelling against the true classes.

use rustc_hash::FxHashMap;

/// Hubert and Arabie's adjusted Rand index. It is 1 where its denominator is 0.
pub fn ari(a: &[u32], b: &[u32]) -> f64 {
    assert_eq!(a.len(), b.len(), "both labellings cover the same rows");
    let (height, width) = (label_count(a), label_count(b));
    let cells = a.iter().zip(b).map(|(&i, &j)| i as usize * width + j as usize);
    let [together, in_a, in_b] = if height * width <= 16 * a.len() {
        let mut table = vec![0; height * width];
        cells.for_each(|cell| table[cell] += 1);
        let across = (0..height).map(|i| table[i * width..][..width].iter().sum());
        let down = (0..width).map(|j| table[j..].iter().step_by(width).sum());
        [pairs(table.iter().copied()), pairs(across), pairs(down)]
    } else {
        // Many labels on both sides: a full table would be quadratic in the rows.
        let mut table = FxHashMap::default();
        cells.for_each(|cell| *table.entry(cell).or_default() += 1);
        [pairs(table.into_values()), pairs(sizes(a)), pairs(sizes(b))]
    };
    let all = pairs([a.len() as u32]);
    let denominator = all * (in_a + in_b) - 2 * in_a * in_b;
    if denominator == 0 {
        return 1.0;
    }
    (2 * (all * together - in_a * in_b)) as f64 / denominator as f64
}

/// The share of rows on which two labellings agree.
pub fn accuracy(a: &[u32], b: &[u32]) -> f64 {
    assert_eq!(a.len(), b.len(), "both labellings cover the same rows");
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f64 / a.len() as f64
}

/// How many rows have each label, from 0 to the highest.
pub fn sizes(labels: &[u32]) -> Vec<u32> {
    let mut sizes = vec![0; label_count(labels)];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    sizes
}

fn label_count(labels: &[u32]) -> usize {
    labels.iter().copied().max().map_or(0, |last| last as usize + 1)
}

fn pairs(counts: impl IntoIterator<Item = u32>) -> i128 {
    let twice: u64 =
        counts.into_iter().map(|n| u64::from(n) * u64::from(n.saturating_sub(1))).sum();
    i128::from(twice / 2)
}
