//! The one place that gives columns their roles: label, folds, groups, feature, or left out.

use super::features::{DATES, IDENTIFIER, check_for_totals, reason_to_leave_out};
use super::known::{self, Role};
use super::label;
use crate::table::read::cells::{Cells, Fault};
use crate::table::read::header::is_label_name;
use crate::table::read::layout::Kind;
use crate::table::read::options::{Decimal, LabelNeed};
use crate::table::read::reading::{Reading, counted, list, quote};
use crate::table::read::rows::{Format, Rows};
use crate::table::scaler::{Scale, check_encoded_size};
use crate::table::{Column, Label, Scaler, Table, Values};
use crate::{Message, Result, message, refuse};

/// Works out what each column of a new table is.
pub fn infer(rows: &mut Rows, reading: &mut Reading) -> Result<Table> {
    let options = rows.options.clone();
    let (mut roles, is_code) = known::given_roles(&rows.layout, &options)?;
    if options.no_label && options.need == LabelNeed::Required {
        refuse!("this needs a class for each row, so it cannot run with "[no_label]);
    } else if !(options.no_label || roles.contains(&Role::Label))
        && let Some(at) = named_label(rows, &roles)?
    {
        roles[at] = Role::Label;
    }

    let mut plan = Vec::new();
    for (at, column) in rows.layout.columns.iter().enumerate() {
        match (roles[at], column.kind) {
            (Role::Ignored, _) => reading.leave_out(&column.name, "ignored"),
            (Role::Free, Kind::Nested) => reading.leave_out(&column.name, "lists or bytes"),
            (Role::Free, Kind::Dates) if !is_code[at] => reading.leave_out(&column.name, DATES),
            (Role::Free, _) if column.is_index => reading.leave_out(&column.name, IDENTIFIER),
            (Role::Kept, Kind::Dates) if !is_code[at] => refuse!(
                "column " (quote(&column.name)) " holds dates or times; turn them into numbers, "
                "or make each a feature with " [text]
            ),
            (Role::Free | Role::Kept, kind) => {
                plan.push((at, is_code[at] || kind != Kind::Numbers))
            }
            _ => {}
        }
    }
    let is_fixed = |at: usize| {
        is_code[at]
            || matches!(rows.format, Format::Arff(..))
            || rows.layout.columns[at].kind == Kind::Nominal
    };
    let fixed: Vec<bool> = (0..roles.len()).map(is_fixed).collect();
    let (cells, mut named) = read(rows, &plan, &roles)?;
    let retype = |(cells, &(at, _)): (Cells, &(usize, bool))| {
        if fixed[at] { Some(cells) } else { cells.retyped(rows.layout.columns[at].notation) }
    };
    let cells: Vec<Option<Cells>> = cells.into_iter().zip(&plan).map(retype).collect();
    // Columns whose first cells misled are read again.
    let misled: Vec<_> =
        plan.iter().zip(&cells).filter(|(_, c)| c.is_none()).map(|(p, _)| (p.0, true)).collect();
    let mut again = if misled.is_empty() { Vec::new() } else { rows.columns(&misled)? }.into_iter();
    let cells: Vec<Cells> =
        cells.into_iter().filter_map(|cells| cells.or_else(|| again.next())).collect();
    let remedy =
        message!("correct it, leave it empty, or give the column to " [text] " or " [ignore]);
    check_numbers(rows, &plan, &cells, remedy, reading)?;

    let column = |(cells, &(at, _)): (Cells, &(usize, bool))| {
        (at, Column { name: rows.layout.columns[at].name.clone(), values: cells.into_values(None) })
    };
    let mut features: Vec<(usize, Column)> = cells.into_iter().zip(&plan).map(column).collect();
    check_for_totals(features.iter().map(|(_, column)| &column.values))?;
    features.retain(|&(at, ref column)| {
        let (heading, values) = (&rows.layout.columns[at], &column.values);
        let is_empty = values.is_constant() && values.gaps() == values.len();
        let is_unnamed =
            heading.kind == Kind::Vacant || (rows.layout.has_header && heading.typed.is_empty());
        let reason = match () {
            () if roles[at] == Role::Kept => None,
            () if is_empty && heading.kind == Kind::Vacant => return false,
            () if is_empty => Some("empty"),
            () if is_unnamed && 2 * values.gaps() > values.len() => Some("notes without a heading"),
            () => reason_to_leave_out(column).filter(|&reason| !(reason == DATES && is_code[at])),
        };
        reason.inspect(|reason| reading.leave_out(&column.name, reason)).is_none()
    });

    if !(options.no_label || roles.contains(&Role::Label)) {
        if options.needs_named_label && rows.layout.has_header {
            refuse!(
                "no column is called class, label or target, and a suite does not guess; rename "
                "the column of classes, name it with " [label] ", or take this table out"
            );
        }
        let free =
            features.iter().filter(|(at, c)| roles[*at] == Role::Free && !c.values.is_constant());
        let choice = label::guess(&free.map(|(_, column)| column).collect::<Vec<_>>(), &options)?;
        if let Some(index) = choice.and_then(|c| features.iter().position(|f| f.1.name == c.name)) {
            let (at, Column { name, values }) = features.remove(index);
            roles[at] = Role::Label;
            // Class names are text as typed, so numbers are read again.
            let values = match values {
                Values::Numbers(_) => rows.columns(&[(at, true)])?.remove(0).into_values(None),
                text => text,
            };
            let Values::Text { codes, names } = values else { unreachable!("it was read as text") };
            let names = names.iter().map(|name| Some(name).filter(|name| *name != Values::GAP));
            named.push((at, Label::from_dictionary(&name, names, codes.into_iter().map(Some))));
        }
    }
    if features.is_empty() {
        refuse!("no column is left to be a feature" (reading.omissions()) "; see " [keep] " and " [no_label]);
    }
    let (positions, features): (Vec<usize>, _) = features.into_iter().unzip();
    let table = assemble(rows, features, named, &roles, reading)?;
    for (at, Column { name, values }) in positions.into_iter().zip(&table.features) {
        if let Some(label) = &table.label
            && roles[at] == Role::Free
            && label::is_copy(values, label)
        {
            let (name, label) = (quote(name), quote(&label.column));
            refuse!(
                "column {name} is the label {label} under another name, and would give it away; "
                "leave it out with " [ignore = name] ", or use it with " [keep = name]
            );
        } else if values.is_constant() {
            reading.leave_out(name, "constant");
        }
    }
    check_encoded_size(table.rows(), table.features.iter().map(|c| (&*c.name, c.values.width())))?;
    Ok(table)
}

/// Finds the columns that a stored scaler needs, with the types that they had in training.
pub fn recall(
    rows: &mut Rows,
    scaler: &Scaler,
    label: Option<&str>,
    reading: &mut Reading,
) -> Result<Table> {
    let (used, roles) = known::locate(&rows.layout, scaler, label, &rows.options, reading)?;
    let is_text = |at: usize, scale: &Scale| match scale.spare() {
        Some(crate::table::scaler::Spare::Either) => rows.layout.columns[at].kind != Kind::Numbers,
        _ => scale.values().is_some(),
    };
    let plan: Vec<_> = used.iter().map(|&(at, scale)| (at, is_text(at, scale))).collect();
    let (cells, named) = read(rows, &plan, &roles)?;
    check_numbers(rows, &plan, &cells, known::REMEDY.into(), reading)?;
    let column = |(cells, (_, scale)): (Cells, (usize, &Scale))| Column {
        name: scale.name().into(),
        values: cells.into_values(scale.values()),
    };
    assemble(rows, cells.into_iter().zip(used).map(column).collect(), named, &roles, reading)
}

/// The column that has a label's name, or else the last of an ARFF file, as in Weka.
fn named_label(rows: &Rows, roles: &[Role]) -> Result<Option<usize>> {
    let columns = &rows.layout.columns;
    let is_free =
        |&at: &usize| roles[at] == Role::Free && !rows.options.features.contains(&columns[at].name);
    let named = (0..roles.len()).filter(|&at| is_label_name(&columns[at].name)).filter(is_free);
    let is_class = |&at: &usize| matches!(&rows.format, Format::Arff(_, arff) if arff.attributes[at].declared.is_some());
    match named.collect::<Vec<_>>()[..] {
        [] => Ok((0..roles.len())
            .rfind(|&at| !roles[at].is_claimed())
            .filter(is_class)
            .filter(is_free)),
        [only] => Ok(Some(only)),
        ref all => {
            refuse!("the label could be any of " (list(all.iter().map(|&at| rows.layout.quoted(at)))) "; choose with " [label])
        }
    }
}

/// The label, the folds and the groups, each with its position.
type Named = Vec<(usize, Label)>;

/// Reads the planned features and the named columns in one pass.
fn read(rows: &mut Rows, plan: &[(usize, bool)], roles: &[Role]) -> Result<(Vec<Cells>, Named)> {
    let is_named = |&at: &usize| matches!(roles[at], Role::Label | Role::Fold | Role::Group);
    let positions = (0..roles.len()).filter(is_named);
    let all: Vec<_> = plan.iter().copied().chain(positions.clone().map(|at| (at, true))).collect();
    if let Some(&(at, _)) = all.iter().find(|(at, _)| rows.layout.columns[*at].kind == Kind::Nested)
    {
        refuse!(
            "column {} holds lists or bytes; save it as numbers or text",
            rows.layout.quoted(at)
        );
    }
    let (mut cells, mut named) = (rows.columns(&all)?, Vec::new());
    for (at, cells) in positions.zip(cells.split_off(plan.len())) {
        let Cells::Text(text) = cells else { unreachable!("it was read as text") };
        if let Some(line) = text.first_gap().filter(|_| roles[at] != Role::Label) {
            refuse!(
                "{}: the {} is missing; give every row one",
                place(rows, line, at),
                roles[at].noun()
            );
        }
        named.push((at, text.to_label(&rows.layout.columns[at].name)));
    }
    Ok((cells, named))
}

fn assemble(
    rows: &Rows,
    features: Vec<Column>,
    named: Named,
    roles: &[Role],
    reading: &mut Reading,
) -> Result<Table> {
    let (mut table, options) = (Table::new("", features, None)?, &rows.options);
    for (at, column) in named {
        if roles[at] == Role::Label {
            let is_declared = matches!(rows.format, Format::Arff(..))
                && rows.layout.columns[at].kind == Kind::Nominal;
            table.label = Some(label::tidy(column, is_declared, options, reading));
        } else {
            reading.note(format!(
                "{} from {}",
                counted(column.classes.len(), roles[at].noun()),
                quote(&column.column)
            ));
            match roles[at] {
                Role::Fold => table.folds = column.complete(),
                _ => (table.groups, table.group_names) = (column.complete(), column.classes),
            }
        }
    }
    match (table.label.take_if(|label| label.classes.is_empty()), options.need) {
        (Some(empty), LabelNeed::Optional) => reading.leave_out(&empty.column, "empty"),
        (Some(empty), _) => {
            refuse!("column " (quote(&empty.column)) " has no class in any row; name another with " [label])
        }
        (None, LabelNeed::Required) if table.label.is_none() => {
            refuse!("this needs a class for each row; name their column with "[label])
        }
        _ => {}
    }
    Ok(table)
}

fn place(rows: &Rows, line: usize, position: usize) -> String {
    let unit = if let Format::Parquet(_) = rows.format { "row" } else { "line" };
    format!("{unit} {line}, column {}", rows.layout.quoted(position))
}

/// Refuses the first cell in the file that should have been a number. `remedy` is for a word.
fn check_numbers(
    rows: &Rows,
    plan: &[(usize, bool)],
    cells: &[Cells],
    remedy: Message,
    reading: &mut Reading,
) -> Result<()> {
    let numeric = plan.iter().zip(cells).filter_map(|(&(at, _), cells)| match cells {
        Cells::Numbers(numbers) => Some((at, numbers)),
        Cells::Text(_) => None,
    });
    if numeric.clone().any(|(_, numbers)| numbers.notation.decimal == Some(Decimal::Comma)) {
        reading.note("decimal commas");
    }
    let faults = numeric.filter_map(|(at, numbers)| Some((at, numbers.fault.as_ref()?)));
    let Some((at, fault @ &Fault { line, .. })) = faults.min_by_key(|(_, fault)| fault.line) else {
        return Ok(());
    };
    let remedy = match rows.layout.head.first().is_some_and(|first| first.line == line) {
        false => remedy,
        true if rows.layout.has_header => message!(
            (remedy) ". Delete a second line of headings; if this line names the columns, give " [skip_lines = line - 1]
        ),
        true => message!("correct it, or give " [header] " if this line names the columns"),
    };
    refuse!((place(rows, line, at)) ": " (fault.describe(remedy)))
}
