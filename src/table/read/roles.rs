//! Working out what each column of a new table is: label, folds, feature, or left out.

use rustc_hash::FxHashSet;

use super::gather::{Gathered, Kind, check_numbers, gather, vote};
use super::layout::Layout;
use super::reading::{Reading, list, quote};
use super::{LabelNeed, ReadOptions, Rows, label};
use crate::table::scaler::check_encoded_size;
use crate::table::{Column, Table, Values};
use crate::{Result, refuse};

/// With fewer rows, whole numbers may well rise by chance.
const FEWEST_ROWS_TO_RISE: usize = 10;

/// The columns that the user's flags name.
pub struct Flags {
    pub label: Option<usize>,
    pub fold: Option<usize>,
    pub group: Option<usize>,
    pub ignore: FxHashSet<usize>,
    keep: FxHashSet<usize>,
    text: FxHashSet<usize>,
}

impl Flags {
    pub fn resolve(layout: &Layout, options: &ReadOptions) -> Result<Self> {
        let set = |flag, values| layout.resolve(flag, values).map(FxHashSet::from_iter);
        let flags = Self {
            label: layout.resolve_one("--label", options.label.as_ref())?,
            fold: layout.resolve_one("--fold-column", options.fold_column.as_ref())?,
            group: layout.resolve_one("--group", options.group.as_ref())?,
            ignore: set("--ignore", &options.ignore)?,
            keep: set("--keep", &options.keep)?,
            text: set("--text", &options.text)?,
        };
        let mut taken = FxHashSet::default();
        let all = flags.label.iter().chain(&flags.fold).chain(&flags.ignore).chain(&flags.keep);
        if let Some(&twice) = all.into_iter().find(|&&position| !taken.insert(position)) {
            refuse!(
                "column {} is given to two of --label, --fold-column, --ignore and --keep; choose one",
                quote(&layout.names[twice])
            );
        }
        Ok(flags)
    }

    /// Whether the column has a role other than that of a feature.
    pub fn claims(&self, position: usize) -> bool {
        [self.label, self.fold, self.group].contains(&Some(position))
            || self.ignore.contains(&position)
    }

    pub fn groups(&self, rows: &mut Rows, reading: &mut Reading) -> Result<Option<Vec<u32>>> {
        let Some(position) = self.group else { return Ok(None) };
        let column = gather(rows, &[(position, Kind::Names)])?.remove(0);
        label::parts(column, "group", &rows.layout.names, reading).map(Some)
    }

    /// Reads the planned features, then the label and the folds.
    pub fn gather(&self, rows: &mut Rows, mut plan: Vec<(usize, Kind)>) -> Result<Columns> {
        plan.extend(self.label.into_iter().chain(self.fold).map(|at| (at, Kind::Names)));
        let mut features = gather(rows, &plan)?;
        let fold = self.fold.and_then(|_| features.pop());
        let label = self.label.and_then(|_| features.pop());
        Ok(Columns { features, label, fold })
    }
}

pub struct Columns {
    pub features: Vec<Gathered>,
    pub label: Option<Gathered>,
    pub fold: Option<Gathered>,
}

pub fn infer(rows: &mut Rows, options: &ReadOptions, reading: &mut Reading) -> Result<Table> {
    let mut flags = Flags::resolve(&rows.layout, options)?;
    let names = rows.layout.names.clone();
    if options.no_label && options.need == LabelNeed::Required {
        refuse!("this needs a class for each row, so it cannot run with --no-label");
    }
    if flags.label.is_none() && !options.no_label {
        flags.label = named_label(&names, &flags)?;
    }

    let plan = plan(rows, &flags, reading);
    let Columns { features: mut gathered, mut label, fold } = flags.gather(rows, plan.clone())?;
    correct_kinds(rows, &flags, &plan, &mut gathered)?;
    let remedy = "correct it, leave it empty, or give the column to --text or --ignore";
    check_numbers(rows, &gathered, remedy)?;
    reading.note_notation(rows, &gathered);

    let mut features: Vec<(usize, Column)> = (gathered.into_iter())
        .map(|g| (g.position, Column { name: names[g.position].clone(), values: g.into_values() }))
        .collect();
    check_for_totals(&features)?;
    features.retain(|(position, column)| {
        let reason = reason_to_leave_out(&column.values, rows.layout.is_unnamed(*position));
        let reason = reason.filter(|_| !flags.keep.contains(position));
        reason.inspect(|reason| reading.leave_out(&column.name, reason)).is_none()
    });

    if label.is_none() && !options.no_label {
        let (free, columns): (Vec<usize>, Vec<&Column>) = (features.iter().enumerate())
            .filter(|(_, (position, _))| !flags.keep.contains(position))
            .map(|(index, (_, column))| (index, column))
            .unzip();
        if let Some(choice) = label::guess(&columns, options.need)? {
            // Class names are text as typed, and gaps are judged differently.
            let (position, _) = features.remove(free[choice]);
            label = gather(rows, &[(position, Kind::Names)])?.pop();
        }
    }
    let label = label::finish(label, &names, options, reading)?;
    for (position, Column { name, values }) in &features {
        if let Some(label) = &label
            && !flags.keep.contains(position)
            && label::is_copy(values, label)
        {
            let (name, label) = (quote(name), quote(&label.column));
            refuse!(
                "column {name} is the label {label} under another name, and would give it away; \
                 leave it out with --ignore {name}, or use it with --keep {name}"
            );
        }
        if values.is_constant() {
            reading.leave_out(name, "constant");
        }
    }
    if features.is_empty() {
        refuse!(
            "no column is left to be a feature{}; see --keep and --no-label",
            reading.omissions()
        );
    }

    let folds = fold.map(|fold| label::parts(fold, "fold", &names, reading)).transpose()?;
    let groups = flags.groups(rows, reading)?;
    let features = features.into_iter().map(|(_, column)| column).collect();
    let table = Table { folds, groups, ..Table::new(&rows.name, features, label)? };
    check_encoded_size(table.rows(), table.features.iter().map(|c| (&*c.name, width(&c.values))))?;
    Ok(table)
}

/// How many features a freshly read column gives.
pub fn width(values: &Values) -> usize {
    match values {
        _ if values.is_constant() => 0,
        Values::Numbers(_) => 1,
        Values::Text { names, .. } => names.len(),
    }
}

fn named_label(names: &[String], flags: &Flags) -> Result<Option<usize>> {
    let is_free = |at: &usize| !flags.claims(*at) && !flags.keep.contains(at);
    let named = (0..names.len()).filter(is_free).filter(|&at| label::is_label_name(&names[at]));
    match &named.collect::<Vec<_>>()[..] {
        [] => Ok(None),
        &[only] => Ok(Some(only)),
        several => refuse!(
            "the label could be any of {}; choose with --label",
            list(several.iter().map(|&at| quote(&names[at])))
        ),
    }
}

/// The columns that may be features, each with the kind that its first cells suggest.
fn plan(rows: &Rows, flags: &Flags, reading: &mut Reading) -> Vec<(usize, Kind)> {
    let layout = &rows.layout;
    let occupied = (0..layout.names.len()).filter(|&position| !layout.is_vacant(position));
    let mut plan = Vec::new();
    for (index, position) in occupied.enumerate() {
        let name = &layout.names[position];
        if flags.ignore.contains(&position) {
            reading.leave_out(name, "ignored");
        } else if flags.claims(position) {
            continue;
        } else if ((index == 0 && layout.is_unnamed(position)) || layout.is_old_index(position))
            && !flags.keep.contains(&position)
        {
            reading.leave_out(name, "identifier");
        } else {
            let kind = fixed_kind(rows, flags, position).unwrap_or_else(|| {
                let notation = rows.notation(position);
                let cells = layout.head.iter().map(|record| record.cell(position));
                let votes: i64 = cells.map(|(cell, form)| vote(notation.parse(cell, form))).sum();
                if votes < 0 { Kind::Text } else { Kind::Numbers }
            });
            plan.push((position, kind));
        }
    }
    plan
}

fn fixed_kind(rows: &Rows, flags: &Flags, position: usize) -> Option<Kind> {
    flags.text.contains(&position).then_some(Kind::Text).or_else(|| rows.declared_kind(position))
}

/// Reads again the columns whose first cells misled.
fn correct_kinds(
    rows: &mut Rows,
    flags: &Flags,
    plan: &[(usize, Kind)],
    gathered: &mut [Gathered],
) -> Result<()> {
    let is_wrong = |g: &Gathered| fixed_kind(rows, flags, g.position).is_none() && g.is_misjudged();
    let wrong: Vec<usize> = (0..plan.len()).filter(|&index| is_wrong(&gathered[index])).collect();
    if wrong.is_empty() {
        return Ok(());
    }
    let opposite = |&index: &usize| match plan[index] {
        (position, Kind::Numbers) => (position, Kind::Text),
        (position, _) => (position, Kind::Numbers),
    };
    let again = gather(rows, &wrong.iter().map(opposite).collect::<Vec<_>>())?;
    wrong.into_iter().zip(again).for_each(|(index, column)| gathered[index] = column);
    Ok(())
}

/// How many cells are gaps.
pub fn gaps(values: &Values) -> usize {
    match values {
        Values::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
        Values::Text { codes, names } => {
            codes.iter().filter(|&&code| names[code as usize] == Values::GAP).count()
        }
    }
}

fn reason_to_leave_out(values: &Values, is_unnamed: bool) -> Option<&'static str> {
    let rows = values.len();
    let is_identifier = match values {
        Values::Numbers(numbers) => {
            rows >= FEWEST_ROWS_TO_RISE
                && numbers.is_sorted_by(|a, b| a < b)
                && numbers.iter().all(|number| number.fract() == 0.0)
        }
        Values::Text { names, .. } => rows > 1 && names.len() == rows,
    };
    if values.is_constant() && gaps(values) == rows {
        Some("empty")
    } else if is_unnamed && 2 * gaps(values) > rows {
        Some("notes without a heading")
    } else {
        is_identifier.then_some("identifier")
    }
}

/// A row of totals would stretch every range, and squeeze the real rows into a corner.
fn check_for_totals(features: &[(usize, Column)]) -> Result<()> {
    let (mut sums, mut others, mut says_total) = (0, 0, false);
    for (_, column) in features {
        match &column.values {
            Values::Numbers(numbers) => {
                let [above @ .., last] = &numbers[..] else { continue };
                // A long column's total is larger than its first cell, which spares most sums.
                if above.len() > 1000 && last.abs() < 10.0 * above[0].abs() {
                    others += 1;
                    continue;
                }
                let sum: f64 = above.iter().filter(|number| !number.is_nan()).sum();
                if above.len() < 5 || (last - sum).abs() > 1e-3 * last.abs() {
                    others += 1;
                } else if last.abs() > 0.0 && !above.contains(last) {
                    sums += 1;
                }
            }
            Values::Text { codes, names } => {
                let [above @ .., last] = &codes[..] else { continue };
                let is_total = names[*last as usize].to_lowercase().contains("total");
                says_total |= is_total && !above.contains(last);
            }
        }
    }
    if (says_total && sums > 0) || (sums > 1 && others == 0) {
        refuse!("the last row holds the totals of the rows above it; delete it");
    }
    Ok(())
}
