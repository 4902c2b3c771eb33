//! Finding the columns that a stored scaler needs in a new table.

use super::gather::{Kind, check_numbers};
use super::layout::positional_name;
use super::number::Parsed;
use super::reading::{Reading, counted, list, quote};
use super::roles::{Columns, Flags};
use super::{ReadOptions, Rows, label};
use crate::table::scaler::Scale;
use crate::table::{Column, Scaler, Table, Values};
use crate::{Result, refuse};

/// Where the scaler's used columns are, in its order, and where the label is.
struct Places {
    features: Vec<usize>,
    label: Option<usize>,
}

pub fn find(
    rows: &mut Rows,
    scaler: &Scaler,
    label: Option<&str>,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<Table> {
    let mut flags = Flags::resolve(&rows.layout, options)?;
    let used: Vec<&Scale> = scaler.columns.iter().filter(|scale| scale.width() > 0).collect();
    let places = locate(rows, scaler, &used, label, &flags, reading)?;
    let names = rows.layout.names.clone();
    if let Some(&position) = places.features.iter().find(|&&position| flags.claims(position)) {
        refuse!("column {} was a feature in training, and must stay one", quote(&names[position]));
    }
    if !options.no_label {
        flags.label = flags.label.or(places.label.filter(|&position| !flags.claims(position)));
    }
    let mut is_feature = vec![false; names.len()];
    for &position in &places.features {
        if std::mem::replace(&mut is_feature[position], true) {
            refuse!(
                "column {} fits two training columns; match their names",
                quote(&names[position])
            );
        }
    }
    for (position, name) in names.iter().enumerate() {
        if !(is_feature[position] || flags.claims(position) || rows.layout.is_vacant(position)) {
            reading.leave_out(name, "not used in training");
        }
    }

    let kind =
        |scale: &&Scale| if let Scale::Text { .. } = scale { Kind::Names } else { Kind::Numbers };
    let plan = places.features.iter().copied().zip(used.iter().map(kind)).collect();
    let Columns { features, label, fold } = flags.gather(rows, plan)?;
    check_numbers(
        rows,
        &features,
        "the column held numbers in training, so correct it or leave it empty",
    )?;
    reading.note_notation(rows, &features);
    reading.width = Some(scaler.width());
    let features = (features.into_iter().zip(used))
        .map(|(gathered, scale)| column(scale, gathered.into_values()))
        .collect();
    let label = label::finish(label, &names, options, reading)?;
    let folds = fold.map(|fold| label::parts(fold, "fold", &names, reading)).transpose()?;
    let groups = flags.groups(rows, reading)?;
    Ok(Table { folds, groups, ..Table::new(&rows.name, features, label)? })
}

fn column(scale: &Scale, mut values: Values) -> Column {
    // A few rows cannot show whether NA is a gap, but the training rows could.
    if let (Scale::Text { values: known, .. }, Values::Text { names, .. }) = (scale, &mut values)
        && names[..] == ["NA"]
        && !known.contains(&names[0])
    {
        names[0] = Values::GAP.into();
    }
    Column { name: scale.name().into(), values }
}

fn locate(
    rows: &Rows,
    scaler: &Scaler,
    used: &[&Scale],
    label: Option<&str>,
    flags: &Flags,
    reading: &mut Reading,
) -> Result<Places> {
    let layout = &rows.layout;
    let by_name = layout.finder();
    let named: Option<Vec<usize>> = used.iter().map(|scale| by_name(scale.name())).collect();
    let named = named.map(|features| Places { features, label: label.and_then(&by_name) });
    let trained_without_header = used.iter().all(|scale| {
        let number = scale.name().rsplit(' ').next().and_then(|number| number.parse().ok());
        number
            .is_some_and(|number: usize| number > 0 && scale.name() == positional_name(number - 1))
    });
    if layout.header.is_some() && (named.is_some() || !trained_without_header) {
        let Some(named) = named else {
            let missing = used.iter().filter(|scale| by_name(scale.name()).is_none());
            refuse!(
                "the table lacks {}, which training used; its columns are {}",
                list(missing.map(|scale| format!("column {}", quote(scale.name())))),
                list(layout.names.iter().map(|name| quote(name)))
            );
        };
        return Ok(named);
    }

    reading.note("columns matched by position");
    let mut free: Vec<usize> =
        (0..layout.names.len()).filter(|&at| !flags.claims(at) && !layout.is_vacant(at)).collect();
    let is_empty = |&at: &usize| layout.head.iter().all(|record| record.get(at).is_empty());
    let all = scaler.columns.len();
    if free.len() > all && free.last().is_some_and(is_empty) {
        free.pop();
    }
    let in_order = |positions: &[usize], label| {
        let pairs = scaler.columns.iter().zip(positions).filter(|(scale, _)| scale.width() > 0);
        Places { features: pairs.map(|(_, &position)| position).collect(), label }
    };
    if free.len() == all {
        return Ok(in_order(&free, None));
    }
    if free.len() == used.len() {
        return Ok(Places { features: free, label: None });
    }
    if let Some(named) = named {
        return Ok(named);
    }
    if free.len() == all + 1 {
        // The spare column is the last or the first: whichever leaves values like training's.
        let last = in_order(&free[..all], label.and(Some(free[all])));
        let first = in_order(&free[1..], label.and(Some(free[0])));
        match familiar_cells(rows, used, &last).cmp(&familiar_cells(rows, used, &first)) {
            std::cmp::Ordering::Greater => return Ok(last),
            std::cmp::Ordering::Less => return Ok(first),
            std::cmp::Ordering::Equal => {}
        }
    }
    refuse!(
        "the table's {} cannot be matched by position to the {all} of training ({}); give it a \
         header with those names, or name spare columns with --label or --ignore",
        counted(free.len(), "column"),
        list(scaler.column_names().map(quote))
    )
}

/// How many of the first cells lie within the training range, or among the training values.
fn familiar_cells(rows: &Rows, used: &[&Scale], places: &Places) -> usize {
    let count = |(scale, &position): (&&Scale, &usize)| {
        let notation = rows.notation(position);
        let is_familiar = |&(cell, form): &(&str, _)| match (scale, notation.parse(cell, form)) {
            (Scale::Number { min, max, .. }, Parsed::Number(n)) => (*min..=*max).contains(&n),
            (Scale::Text { values, .. }, _) => values.binary_search_by(|v| (**v).cmp(cell)).is_ok(),
            _ => false,
        };
        rows.layout.head.iter().map(|record| record.cell(position)).filter(is_familiar).count()
    };
    used.iter().zip(&places.features).map(count).sum()
}
