//! The label: guessing its column, tidying class names, and spotting copies of it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::table::read::options::{LabelNeed, ReadOptions};
use crate::table::read::reading::{Reading, list, quote};
use crate::table::spelling::{plain, value};
use crate::table::{Column, Label, Values};
use crate::{Result, refuse};

/// The most whole numbers that still look like classes.
const MOST_NUMBERED_CLASSES: usize = 20;

/// Which of the columns is the label, where neither the user nor a name says so.
pub fn guess<'a>(columns: &[&'a Column], options: &ReadOptions) -> Result<Option<&'a Column>> {
    let features: FxHashSet<String> =
        options.features.iter().map(|name| name.to_lowercase()).collect();
    let is_likely =
        |c: &&Column| !features.contains(&c.name.to_lowercase()) && looks_like_classes(&c.values);
    let ends = if let [first, .., last] = *columns { vec![first, last] } else { Vec::new() };
    match (&ends.into_iter().filter(is_likely).collect::<Vec<_>>()[..], options.need) {
        ([Column { name, values: Values::Numbers(_) }], LabelNeed::Optional) => {
            let name = quote(name);
            refuse!("column {name} could be classes or a feature; give " [label = name] " or " [no_label])
        }
        (&[only], _) => Ok(Some(only)),
        (_, LabelNeed::Optional) => Ok(None),
        // The label is most often at the end, and a long list is cut short.
        _ => {
            match &*list(columns.iter().rev().copied().filter(is_likely).map(|c| quote(&c.name))) {
                "" => refuse!(
                    "this needs a class for each row; no column looks like classes, so name one with "
                        [label]
                ),
                likely => {
                    refuse!("name the column of classes with " [label] "; the likely ones are {likely}")
                }
            }
        }
    }
}

fn looks_like_classes(values: &Values) -> bool {
    let Values::Numbers(numbers) = values else { return true };
    let mut seen = FxHashSet::default();
    numbers.iter().filter(|number| !number.is_nan()).all(|number| {
        seen.insert(*number as i64);
        number.fract() == 0.0 && seen.len() <= MOST_NUMBERED_CLASSES
    })
}

/// Whether the user has said that this label means no class.
pub fn is_unlabelled(class: &str, options: &ReadOptions) -> bool {
    let is_mark =
        |mark: &String| mark == class || value(mark).is_some_and(|n| Some(n) == value(class));
    options.unlabelled.iter().any(is_mark)
}

/// Takes out the marks for no class, and merges the spellings of a class unless they are declared.
pub fn tidy(
    label: Label,
    is_declared: bool,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Label {
    let classes =
        label.classes.iter().map(|class| Some(class).filter(|c| !is_unlabelled(c, options)));
    let label = renamed(&label, classes);
    if is_declared { label } else { merge_spellings(merge_numbers(label, reading), reading) }
}

/// `names` has a new name for each class, or none. Classes that get the same one become one.
fn renamed<'a>(label: &Label, names: impl Iterator<Item = Option<&'a String>>) -> Label {
    Label::from_dictionary(&label.column, names, label.codes.iter().copied())
}

/// Where every class is a whole number, `0` and `0.0` are one class under the shorter name, and
/// NumPy's `1.000e+00` is `1`. A code such as `01`, `1.10` or `2E3` leaves all names as typed.
fn merge_numbers(label: Label, reading: &mut Reading) -> Label {
    let whole = |name: &String| {
        let number = value(name).filter(|number| number.fract() == 0.0)?.to_string();
        let zeros = name.strip_prefix(&number).and_then(|rest| rest.strip_prefix('.'));
        let is_plain = *name == number || zeros.is_some_and(|z| z.bytes().all(|byte| byte == b'0'));
        let is_scientific = name.contains('.') && name.contains("e+");
        (is_plain || is_scientific)
            .then(|| (number.clone(), if is_plain { name.clone() } else { number }))
    };
    let Some(numbers) = label.classes.iter().map(whole).collect::<Option<Vec<_>>>() else {
        return label;
    };
    let mut shortest = FxHashMap::<&String, &String>::default();
    for (number, name) in &numbers {
        shortest.entry(number).and_modify(|best| *best = name.min(best)).or_insert(name);
    }
    if shortest.len() < numbers.len() {
        reading.note("merged classes that are the same number");
    }
    renamed(&label, numbers.iter().map(|(number, _)| Some(shortest[number])))
}

/// A rare spelling, as in another letter case, is a slip. A common one is a class of its own.
fn merge_spellings(label: Label, reading: &mut Reading) -> Label {
    let (counts, mut commonest) = (label.counts(), FxHashMap::default());
    for (name, &count) in label.classes.iter().zip(&counts) {
        let best = commonest.entry(plain(name)).or_insert((count, name));
        *best = (count, name).max(*best);
    }
    let mut merges = Vec::new();
    let spelling = |(name, count): (&'_ String, &usize)| {
        let (most, best) = commonest[&plain(name)];
        (3 * count <= most)
            .then_some(best)
            .inspect(|best| merges.push(format!("{} into {}", quote(name), quote(best))))
    };
    let slips = label.classes.iter().zip(&counts).map(spelling);
    let merged = renamed(&label, slips.zip(&label.classes).map(|(best, own)| best.or(Some(own))));
    if !merges.is_empty() {
        reading.note(format!("merged {}", list(merges)));
    }
    merged
}

/// Whether a column has one value for each class and one class for each value.
pub fn is_copy(values: &Values, label: &Label) -> bool {
    let key = |row: usize| match values {
        Values::Numbers(numbers) => Some(numbers[row]).filter(|number| !number.is_nan()),
        Values::Text { codes, .. } => Some(f64::from(codes[row])),
    };
    let (mut value_of, mut compared) = (FxHashMap::default(), 0);
    for (value, class) in
        label.codes.iter().enumerate().filter_map(|(row, &class)| key(row).zip(class))
    {
        if value.fract() != 0.0 || *value_of.entry(class).or_insert(value) != value {
            return false;
        }
        compared += 1;
    }
    let distinct: FxHashSet<u64> = value_of.values().map(|value| (value + 0.0).to_bits()).collect();
    let classes = label.classes.len();
    // With one row for each class, or mostly gaps, the match would be no evidence.
    let is_telling = compared > classes && 2 * compared >= label.counts().iter().sum();
    classes > 1 && distinct.len() == classes && is_telling
}
