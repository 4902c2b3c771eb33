//! The label and the folds: choosing the column, tidying class names, and spotting copies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::gather::Gathered;
use super::reading::{Reading, counted, list, quote};
use super::{LabelNeed, ReadOptions};
use crate::table::spelling::value;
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
    let all = gathered.into_label(name);
    let is_mark = |class: &String| {
        options
            .unlabelled
            .iter()
            .any(|mark| mark == class || value(mark).is_some_and(|n| Some(n) == value(class)))
    };
    let mut label = Label::from_names(
        name,
        all.classes.iter().map(|class| Some(class).filter(|c| !is_mark(c))),
    );
    label.codes = all.codes.iter().map(|&code| label.codes[code? as usize]).collect();
    if !label.classes.is_empty() {
        return Ok(Some(merge_spellings(merge_numbers(label, reading), reading)));
    }
    if is_required {
        refuse!("column {} has no class in any row; name another with --label", quote(name));
    }
    reading.leave_out(name, "empty");
    Ok(None)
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
        let best = shortest.entry(number).or_insert(name);
        *best = name.min(best);
    }
    if shortest.len() < numbers.len() {
        reading.note("merged classes that are the same number");
    }
    renamed(&label, numbers.iter().map(|(number, _)| shortest[number]))
}

/// `names` has a new name for each class. Classes that get the same one become one.
fn renamed<'a>(label: &Label, names: impl Iterator<Item = &'a String>) -> Label {
    let mut merged = Label::from_names(&label.column, names.map(Some));
    let recode = |&code: &Option<u32>| merged.codes[code? as usize];
    merged.codes = label.codes.iter().map(recode).collect();
    merged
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
        &label.classes[if is_slip { best } else { class }]
    };
    let merged = renamed(&label, label.classes.iter().enumerate().map(spelling));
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
        if let Some((value, class)) = key(row).zip(class) {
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
pub fn parts(
    gathered: Gathered,
    noun: &str,
    names: &[String],
    reading: &mut Reading,
) -> Result<Vec<u32>> {
    let name = quote(&names[gathered.position]);
    if let Some(line) = gathered.first_gap() {
        refuse!("line {line}, column {name}: the {noun} is missing; give every row one");
    }
    let folds = gathered.into_label("");
    reading.note(format!("{} from {name}", counted(folds.classes.len(), noun)));
    Ok(folds.codes.into_iter().flatten().collect())
}
