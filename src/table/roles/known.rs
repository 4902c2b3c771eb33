//! Finding the columns that are known in advance: those that the user names, and a stored scaler's.

use std::cell::LazyCell;
use std::cmp::Ordering;

use crate::table::Scaler;
use crate::table::read::cell::Parsed;
use crate::table::read::layout::{Kind, Layout, positional_name};
use crate::table::read::options::ReadOptions;
use crate::table::read::reading::{Reading, counted, list, quote};
use crate::table::scaler::{Scale, Spare};
use crate::{Parameter, Result, refuse};

/// For a word among a stored scaler's numbers.
pub const REMEDY: &str = "the column held numbers in training, so correct it or leave it empty";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Free,
    /// A feature, whatever it looks like.
    Kept,
    Label,
    Fold,
    Group,
    Ignored,
}

impl Role {
    /// Whether it rules out being a feature.
    pub fn is_claimed(self) -> bool {
        !matches!(self, Self::Free | Self::Kept)
    }

    pub fn noun(self) -> &'static str {
        if self == Self::Fold { "fold" } else { "group" }
    }
}

/// The role that the user gives each column, and whether they say that it holds codes.
pub fn given_roles(layout: &Layout, options: &ReadOptions) -> Result<(Vec<Role>, Vec<bool>)> {
    let (by_name, width) = (LazyCell::new(|| layout.finder()), layout.columns.len());
    let by_position = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    let find = |text| by_name(text).or_else(|| by_position(text).filter(|&at| at < width));
    let (mut given, mut is_code) = (vec![(Role::Free, ""); width], vec![false; width]);
    let parameter = |name| Parameter { name, value: None };
    for (name, role, values) in [
        ("label", Role::Label, options.label.as_slice()),
        ("fold_column", Role::Fold, options.fold_column.as_slice()),
        ("group", Role::Group, options.group.as_slice()),
        ("ignore", Role::Ignored, &options.ignore),
        ("keep", Role::Kept, &options.keep),
        ("text", Role::Free, &options.text),
    ] {
        // A comma separates columns, unless it is part of a name.
        let is_list = |value| {
            matches!(role, Role::Ignored | Role::Kept | Role::Free) && find(value).is_none()
        };
        for part in
            values.iter().flat_map(|v| if is_list(v) { v.split(',').collect() } else { vec![&**v] })
        {
            match find(part) {
                None => refuse!(
                    (parameter(name)) ": there is no column " (quote(part)) "; give a position "
                    "from 1 to {width}, or one of " (list((0..width).map(|at| layout.quoted(at))))
                ),
                Some(at) if role == Role::Free => is_code[at] = true,
                Some(at) if [Role::Free, role].contains(&given[at].0) => given[at] = (role, name),
                Some(at) => refuse!(
                    "column " (layout.quoted(at)) " is given to both " (parameter(given[at].1))
                    " and " (parameter(name)) "; choose one"
                ),
            }
        }
    }
    Ok((given.into_iter().map(|(role, _)| role).collect(), is_code))
}

/// The columns that a scaler uses, and its spare ones that the table has, each with its position in the table.
pub type Used<'a> = Vec<(usize, &'a Scale)>;

/// Finds a scaler's columns, and gives the others their roles. `label` is training's.
pub fn locate<'a>(
    layout: &Layout,
    scaler: &'a Scaler,
    label: Option<&str>,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<(Used<'a>, Vec<Role>)> {
    let mut roles = given_roles(layout, options)?.0;
    let (mut used, label) = match_columns(layout, scaler, label, &roles, reading)?;
    let mut needed = Vec::from_iter(used.iter().filter(|own| own.1.width() > 0).map(|own| own.0));
    needed.sort_unstable();
    used.retain(|&(at, scale)| {
        let is_plain =
            matches!(layout.columns[at].kind, Kind::Numbers | Kind::Text | Kind::Nominal);
        let is_free =
            !roles[at].is_claimed() && Some(at) != label && needed.binary_search(&at).is_err();
        scale.spare().is_none_or(|spare| is_free && (is_plain || *spare != Spare::Either))
    });
    let found = rustc_hash::FxHashSet::from_iter(used.iter().map(|own| own.1.name()));
    let absent = scaler
        .spare()
        .filter(|own| own.spare() != Some(&Spare::Either) && !found.contains(own.name()));
    if let absent @ [_, ..] = &Vec::from_iter(absent.map(|own| quote(own.name())))[..] {
        reading.note(format!("without {}, which only the alarm reads", list(absent.to_vec())));
    }
    let mut is_feature = vec![false; roles.len()];
    for &(at, _) in &used {
        if roles[at].is_claimed() {
            refuse!("column {} was a feature in training, and must stay one", layout.quoted(at));
        } else if std::mem::replace(&mut is_feature[at], true) {
            refuse!("column {} fits two training columns; match their names", layout.quoted(at));
        }
    }
    let label = label.filter(|&at| !(is_feature[at] || roles[at].is_claimed() || options.no_label));
    if let Some(at) = label.filter(|_| !roles.contains(&Role::Label)) {
        roles[at] = Role::Label;
    }
    for (at, column) in layout.columns.iter().enumerate() {
        if !(is_feature[at] || roles[at].is_claimed() || column.kind == Kind::Vacant) {
            reading.leave_out(&column.name, "not used in training");
        }
    }
    Ok((used, roles))
}

/// By name if both sides have names, else by position. Also gives the label's position.
fn match_columns<'a>(
    layout: &Layout,
    scaler: &'a Scaler,
    label: Option<&str>,
    roles: &[Role],
    reading: &mut Reading,
) -> Result<(Used<'a>, Option<usize>)> {
    let (by_name, scales) = (layout.finder(), scaler.columns.iter().filter(|s| s.width() > 0));
    let named: Option<Used> = scales.clone().map(|s| Some((by_name(s.name())?, s))).collect();
    let spare = scaler.spare().filter_map(|s| Some((by_name(s.name())?, s)));
    let named =
        named.map(|used| (used.into_iter().chain(spare).collect(), label.and_then(&by_name)));
    let is_positional = |name: &str| {
        let number = name.rsplit(' ').next().and_then(|number| number.parse::<usize>().ok());
        number.is_some_and(|number| number > 0 && name == positional_name(number - 1))
    };
    if layout.has_header && (named.is_some() || !scaler.used_columns().all(is_positional)) {
        let missing = scaler.used_columns().filter(|name| by_name(name).is_none());
        let Some(named) = named else {
            refuse!(
                "the table lacks {}, which training used; its columns are {}",
                list(missing.map(|name| format!("column {}", quote(name)))),
                list((0..roles.len()).map(|at| layout.quoted(at)))
            );
        };
        return Ok(named);
    }

    reading.note("columns matched by position");
    let is_free = |&at: &usize| !roles[at].is_claimed() && layout.columns[at].kind != Kind::Vacant;
    let (mut free, all): (Vec<usize>, _) =
        ((0..roles.len()).filter(is_free).collect(), scaler.columns.len());
    let is_empty = |&at: &usize| {
        !layout.head.is_empty() && layout.head.iter().all(|row| row.get(at).is_empty())
    };
    if free.len() > all && free.last().is_some_and(is_empty) {
        free.pop();
    }
    // Training left out dates, so they have no place among its columns.
    let is_date = |at: &usize| layout.columns[*at].kind == Kind::Dates;
    if free.iter().filter(|at| !is_date(at)).count() >= all {
        free.retain(|at| !is_date(at));
    }
    let in_order = |positions: &[usize]| -> Used {
        let all = positions.iter().copied().zip(&scaler.columns);
        all.filter(|(_, s)| s.width() > 0 || s.spare().is_some()).collect()
    };
    // How many of the first cells lie within the training range, or among the training values.
    let familiar = |used: &Used| {
        let cells = layout
            .head
            .iter()
            .flat_map(|row| used.iter().map(move |&(at, s)| (at, s, row.cell(at))));
        let is_familiar = |&(at, scale, (cell, form)): &(usize, &Scale, (&str, _))| match (
            scale,
            layout.columns[at].notation.parse(cell, form),
        ) {
            (Scale::Number { min, max, .. }, Parsed::Number(n)) => (*min..=*max).contains(&n),
            (Scale::Text { values, .. }, _) => values.binary_search_by(|v| (**v).cmp(cell)).is_ok(),
            _ => false,
        };
        cells.filter(is_familiar).count()
    };
    if free.len() == all {
        return Ok((in_order(&free), None));
    } else if free.len() == scales.clone().count() {
        return Ok((free.into_iter().zip(scales).collect(), None));
    } else if let Some(named) = named {
        return Ok(named);
    } else if free.len() == all + 1 {
        // The spare column is the last or the first: whichever leaves values like training's.
        let (front, back) = (in_order(&free[..all]), in_order(&free[1..]));
        match familiar(&front).cmp(&familiar(&back)) {
            Ordering::Greater => return Ok((front, label.and(Some(free[all])))),
            Ordering::Less => return Ok((back, label.and(Some(free[0])))),
            Ordering::Equal => {}
        }
    }
    refuse!(
        "the table's " (counted(free.len(), "column")) " cannot be matched by position to the "
        "{all} of training (" (list(scaler.column_names().map(quote))) "); give it a header with "
        "those names, or name spare columns with " [label] " or " [ignore]
    )
}
