//! Matching names that two programs spell differently, such as `0` and `0.0`, or `True` and `TRUE`.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

/// Each of `names` as a position in `known`: that of the same text, else of the only one with the
/// same value or the same letters. Two spellings that both occur in `names` are never joined.
pub fn match_names(names: &[String], known: &[String]) -> Vec<Option<usize>> {
    let exact: FxHashMap<&String, usize> = known.iter().zip(0..).collect();
    let loose = LazyCell::new(|| {
        let spelled_alike: FxHashSet<&String> = names.iter().collect();
        let mut places = only_places(known);
        places.retain(|_, place| place.is_some_and(|at| !spelled_alike.contains(&known[at])));
        (places, only_places(names))
    });
    let find = |name: &String| {
        exact.get(name).copied().or_else(|| {
            let ((places, own), key) = (&*loose, key(name));
            own[&key].and(*places.get(&key)?)
        })
    };
    names.iter().map(find).collect()
}

/// For each key, the position of the name that has it, unless several do.
fn only_places(names: &[String]) -> FxHashMap<String, Option<usize>> {
    let mut places = FxHashMap::default();
    for (position, name) in names.iter().enumerate() {
        places.entry(key(name)).and_modify(|place| *place = None).or_insert(Some(position));
    }
    places
}

/// What two ways of typing one value share: they differ in case, in the width of their letters, or
/// by a closing point.
pub(super) fn plain(name: &str) -> String {
    name.nfkc().collect::<String>().to_lowercase().trim_suffix(".0").trim_end_matches('.').into()
}

fn key(name: &str) -> String {
    value(name).map_or_else(|| name.to_lowercase(), |number| number.to_string())
}

/// Not of a long code, whose last digits a number would lose.
pub(super) fn value(name: &str) -> Option<f64> {
    name.parse::<f64>().ok().filter(|number| number.abs() < 1e15).map(|number| number + 0.0)
}
