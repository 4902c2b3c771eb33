use ccf_search::stats::ari;

use crate::support::{assert_close, decode, vectors};

/// The right values are scikit-learn's.
#[test]
fn ami_and_balanced_accuracy_match_known_values() {
    use ccf_search::stats::{ami, balanced_accuracy};
    let classes = Vec::from_iter((0..60).map(|row| row * row % 7 % 3));
    let answers = Vec::from_iter(
        (0..60).map(|row| if row % 4 == 0 { row % 5 } else { classes[row as usize] }),
    );
    crate::support::assert_close(ami(&answers, &classes), 0.5802201453101943);
    crate::support::assert_close(balanced_accuracy(&classes, &answers), 0.8278867102396514);
    assert_eq!([ami(&[0; 5], &[0; 5]), ami(&classes, &classes)], [1.0; 2]);
    assert!(ami(&[0; 60], &classes).abs() < 1e-9);
}

#[test]
fn matches_scikit_learn() {
    for case in vectors("statistics")["ari"].as_array().unwrap() {
        let (a, b): (Vec<u32>, Vec<u32>) = match case["rows"].as_u64() {
            Some(rows) => {
                assert_eq!([&case["a"], &case["b"]], ["i % 2", "(i / 2) % 2"]);
                (0..rows as u32).map(|i| (i % 2, i / 2 % 2)).unzip()
            }
            None => (decode(&case["a"]), decode(&case["b"])),
        };
        assert_close(ari(&a, &b), decode(&case["ari"]));
    }
}

#[test]
fn many_labels_on_both_sides_give_the_same_index() {
    let a: Vec<u32> = (0..60).map(|i| i / 3).collect();
    let b: Vec<u32> = (0..60).map(|i| i / 4).collect();
    let spread_out: Vec<u32> = b.iter().map(|label| label * 1000).collect();
    assert_eq!(ari(&a, &b), ari(&a, &spread_out));
}
