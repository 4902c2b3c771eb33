//! Columns that give no feature, and are still read where a table has them: an alarm watches them.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Scale, Scaler};

/// What a spare column holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(in crate::table) enum Spare {
    Numbers,
    Text(Vec<String>),
    /// Whatever a table has there.
    Either,
}

impl Scaler {
    /// One that needs no column, for a stream that has no model yet.
    pub fn without_columns() -> Self {
        Self { columns: Vec::new() }
    }

    /// Also lists each of these columns, in its place, and reads any that gives no feature.
    #[must_use]
    pub fn among<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let (known, mut columns) = (Vec::from_iter(self.column_names()), Vec::new());
        let (mut own, is_known) =
            (self.columns.iter().cloned(), rustc_hash::FxHashSet::from_iter(known));
        for name in names {
            let other = || Scale::Constant { name: name.into(), spare: None };
            columns.extend(if is_known.contains(name) { own.next() } else { Some(other()) });
        }
        columns.extend(own);
        for scale in &mut columns {
            if let Scale::Constant { spare, .. } = scale {
                *spare = Some(Spare::Either);
            }
        }
        Self { columns }
    }

    /// Of the columns that give no feature, reads only these, each with its values if it is text.
    pub(crate) fn set_spare<'a>(
        &mut self,
        columns: impl Iterator<Item = (&'a str, Option<&'a [String]>)>,
    ) {
        let kind =
            |values: &Option<&[String]>| values.map_or(Spare::Numbers, |v| Spare::Text(v.into()));
        let columns = FxHashMap::from_iter(columns);
        for scale in &mut self.columns {
            if let Scale::Constant { name, spare } = scale {
                *spare = columns.get(name.as_str()).map(kind);
            }
        }
    }

    /// The columns that are read and give no feature, and whether each holds text.
    pub fn spare_columns(&self) -> impl Iterator<Item = (&str, bool)> {
        self.spare().map(|scale| (scale.name(), scale.values().is_some()))
    }

    /// The columns of a [`Row`](crate::table::Row): the used ones, and then the spare ones.
    pub fn row_columns(&self) -> impl Iterator<Item = &str> {
        self.used().chain(self.spare()).map(Scale::name)
    }

    pub(in crate::table) fn spare(&self) -> impl Iterator<Item = &Scale> {
        self.columns.iter().filter(|scale| scale.spare().is_some())
    }
}

impl Scale {
    pub(in crate::table) fn spare(&self) -> Option<&Spare> {
        if let Self::Constant { spare, .. } = self { spare.as_ref() } else { None }
    }
}
