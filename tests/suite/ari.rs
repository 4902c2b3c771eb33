use ccf_search::stats::ari;

use crate::support::{assert_close, decode, vectors};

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
