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

/// The mean over the `classes` that have rows of the share of them that `answers` gets right.
pub fn balanced_accuracy(classes: &[u32], answers: &[u32]) -> f64 {
    let sizes = sizes(classes);
    let right = classes.iter().zip(answers).filter(|(class, answer)| class == answer);
    let recalls: f64 = right.map(|(&class, _)| 1.0 / f64::from(sizes[class as usize])).sum();
    (recalls / sizes.iter().filter(|&&rows| rows > 0).count() as f64).min(1.0)
}

/// Vinh, Epps and Bailey's adjusted mutual information, over the mean of the two entropies. It is
/// 1 where its denominator is 0.
pub fn ami(a: &[u32], b: &[u32]) -> f64 {
    assert_eq!(a.len(), b.len(), "both labellings cover the same rows");
    let rows = a.len();
    let logs = Vec::from_iter((0..=rows).map(|count| libm::log(count.max(1) as f64)));
    let mut factorials = logs.clone();
    (1..=rows).for_each(|count| factorials[count] += factorials[count - 1]);
    // Each entropy is log n less this over n, and the constant terms cancel in the end.
    let order = |count: usize| count as f64 * logs[count];
    let [in_a, in_b] = [a, b].map(|labels| {
        Vec::from_iter(sizes(labels).into_iter().filter(|&n| n > 0).map(|n| n as usize))
    });
    let mut table = FxHashMap::<_, usize>::default();
    a.iter().zip(b).for_each(|cell| *table.entry(cell).or_default() += 1);
    let observed: f64 = table.into_values().map(order).sum();
    let mut expected = 0.0;
    for (i, j) in in_a.iter().flat_map(|&i| in_b.iter().map(move |&j| (i, j))) {
        let choose =
            |all: usize, some: usize| factorials[all] - factorials[some] - factorials[all - some];
        for shared in (i + j).saturating_sub(rows).max(2)..=i.min(j) {
            let chance = choose(i, shared) + choose(rows - i, j - shared) - choose(rows, j);
            expected += order(shared) * libm::exp(chance);
        }
    }
    let most = in_a.into_iter().chain(in_b).map(order).sum::<f64>() / 2.0;
    if most - expected <= 1e-9 * most {
        1.0
    } else {
        ((observed - expected) / (most - expected)).min(1.0)
    }
}
