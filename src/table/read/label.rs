//! The label and the folds: choosing the column, tidying class names, and spotting copies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gather::Gathered;
use super::reading::{Reading, list, quote};
use super::{LabelNeed, ReadOptions};
use crate::table::{Column, Label, Values};
use crate::{Result, refuse};

/// The most whole numbers that still look like classes.
const MOST_NUMBERED_CLASSES: usize = 20;

pub fn is_label_name(name: &str) -> bool {
    ["class", "label", "target"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// Which of the columns is the label, where neither a flag nor a name says so.
pub fn guess(columns: &[&Column], need: LabelNeed) -> Result<Option<usize>> {
    let varying: Vec<usize> =
        (0..columns.len()).filter(|&index| !columns[index].values.is_constant()).collect();
    let is_likely = |index: &usize| looks_like_classes(&columns[*index].values);
    let ends = if let [first, .., last] = varying[..] { vec![first, last] } else { Vec::new() };
    match (&ends.into_iter().filter(is_likely).collect::<Vec<_>>()[..], need) {
        (&[only], LabelNeed::Optional) if matches!(columns[only].values, Values::Numbers(_)) => {
            let name = quote(&columns[only].name);
            refuse!(
                "column {name} could be classes or a feature; give --label {name} or --no-label"
            )
        }
        (&[only], _) => Ok(Some(only)),
        (_, LabelNeed::Optional) => Ok(None),
        (_, LabelNeed::Required) => {
            // The label is most often at the end, and a long list is cut short.
            let likely = varying.into_iter().rev().filter(is_likely);
            let likely = list(likely.map(|index| quote(&columns[index].name)));
            if likely.is_empty() {
                refuse!(
                    "this needs a class for each row; no column looks like classes, so name one with --label"
                );
            }
            refuse!("name the column of classes with --label; the likely ones are {likely}")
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

/// The finished label, if any row has a class.
pub fn finish(
    gathered: Option<Gathered>,
    names: &[String],
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<Option<Label>> {
    let is_required = options.need == LabelNeed::Required;
    let Some(gathered) = gathered else {
        if is_required {
            refuse!("this needs a class for each row; name their column with --label");
        }
        return Ok(None);
    };
    let name = &names[gathered.position];
    let label = gathered.into_label(name);
    if !label.classes.is_empty() {
        return Ok(Some(merge_spellings(label, reading)));
    }
    if is_required {
        refuse!("column {} has no class in any row; name another with --label", quote(name));
    }
    reading.leave_out(name, "empty");
    Ok(None)
}

/// A rare spelling in another letter case is a slip. A common one is a class of its own.
fn merge_spellings(label: Label, reading: &mut Reading) -> Label {
    let counts = label.counts();
    let mut commonest = FxHashMap::<String, usize>::default();
    for (class, name) in label.classes.iter().enumerate() {
        let best = commonest.entry(name.to_lowercase()).or_insert(class);
        if counts[class] > counts[*best] {
            *best = class;
        }
    }
    let mut merges = Vec::new();
    let spelling = |(class, name): (usize, &String)| {
        let best = commonest[&name.to_lowercase()];
        let is_slip = 3 * counts[class] <= counts[best];
        if is_slip {
            merges.push(format!("{} into {}", quote(name), quote(&label.classes[best])));
        }
        Some(&label.classes[if is_slip { best } else { class }])
    };
    let mut merged =
        Label::from_names(&label.column, label.classes.iter().enumerate().map(spelling));
    let recode = |&code: &u32| merged.codes.get(code as usize).copied().unwrap_or(Label::MISSING);
    merged.codes = label.codes.iter().map(recode).collect();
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
    for (row, &class) in label.codes.iter().enumerate() {
        if let Some(value) = key(row).filter(|_| class != Label::MISSING) {
            if value.fract() != 0.0 || *value_of.entry(class).or_insert(value) != value {
                return false;
            }
            compared += 1;
        }
    }
    let distinct: FxHashSet<u64> = value_of.values().map(|value| (value + 0.0).to_bits()).collect();
    let classes = label.classes.len();
    // With one row for each class, or mostly gaps, the match would be no evidence.
    let is_telling = compared > classes && 2 * compared >= label.counts().iter().sum();
    classes > 1 && distinct.len() == classes && is_telling
}

/// Each row's fold, numbered from 0 in sorted order.
pub fn folds(gathered: Gathered, names: &[String], reading: &mut Reading) -> Result<Vec<u32>> {
    let name = quote(&names[gathered.position]);
    if let Some(line) = gathered.first_gap() {
        refuse!("line {line}, column {name}: the fold is missing; give every row one");
    }
    let folds = gathered.into_label("");
    reading.note(format!("{} folds from {name}", folds.classes.len()));
    Ok(folds.codes)
}
