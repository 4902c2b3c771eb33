//! A column of text cells that another program holds.

use super::Decimal;
use super::number::{Notation, Parsed};
use super::reading::quote;
use super::record::Form;
use crate::table::column::{number_in_order, pick};
use crate::table::{Column, Values};
use crate::{Result, refuse};

/// `codes` gives each row's position in `texts`. Unless `is_text` settles it, the column is numeric
/// if most of its cells are numbers, as in a file.
pub fn read_cells(
    name: &str,
    texts: &[String],
    codes: &[usize],
    is_text: Option<bool>,
) -> Result<Column> {
    let mut notation = Notation::default();
    notation.decimal = Some(Decimal::Point);
    let parsed: Vec<Parsed> =
        texts.iter().map(|text| notation.parse(text.trim(), Form::Bare)).collect();
    let rows_with =
        |wanted: fn(Parsed) -> bool| codes.iter().filter(|&&c| wanted(parsed[c])).count();
    let is_text = is_text.unwrap_or_else(|| {
        rows_with(|cell| cell == Parsed::Word) > rows_with(|cell| matches!(cell, Parsed::Number(_)))
    });
    if is_text {
        let trimmed = texts.iter().map(|text| text.trim());
        let (names, merged) = number_in_order(
            trimmed.map(|text| Some(if text.is_empty() { Values::GAP } else { text })),
        );
        let merged: Vec<u32> = merged.into_iter().flatten().collect();
        let values = Values::Text { codes: pick(&merged, codes), names };
        return Ok(Column { name: name.into(), values });
    }
    let number = |(row, &code): (usize, &usize)| match parsed[code] {
        Parsed::Number(number) => Ok(number),
        Parsed::Gap => Ok(f64::NAN),
        _ => refuse!(
            "column {} holds numbers, but has {} in row {row}, counting from 0; correct it or \
             leave it empty",
            quote(name),
            quote(&texts[code])
        ),
    };
    Ok(Column::numbers(name, codes.iter().enumerate().map(number).collect::<Result<_>>()?))
}
