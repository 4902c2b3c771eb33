//! JSON files with a checksum, so that a changed digit cannot pass for a result.
//!
//! The checksum covers the values, in a spelling that is fixed here. So it holds however a library
//! prints them in the file.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Serializer, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::migrate::migrate;
use crate::files::{self, FORMAT_VERSION};
use crate::{Error, Result, refuse};

/// The checksum covers `place` too, so that the file is valid nowhere else.
pub fn write(path: &Path, place: &str, contents: &impl Serialize) -> Result<()> {
    let Ok(Value::Object(contents)) = serde_json::to_value(contents) else {
        refuse!("cannot store {}: a path in it is not valid Unicode", path.display());
    };
    let mut fields = Map::from_iter([("format_version".into(), FORMAT_VERSION.into())]);
    fields.insert("checksum".into(), of(place, &contents).into());
    fields.extend(contents);
    files::write_json(path, &fields)
}

pub fn read<T: DeserializeOwned>(path: &Path, place: &str, what: &str) -> Result<T> {
    let mut fields: Map<String, Value> = files::read_json(path, what)?;
    fields.shift_remove("format_version");
    if fields.shift_remove("checksum") != Some(of(place, &fields).into()) {
        refuse!("{} is damaged, was edited, or belongs to another run", path.display());
    }
    migrate(&mut fields);
    serde_json::from_value(fields.into())
        .map_err(|cause| Error::input(format!("{} is damaged: {cause}", path.display())))
}

pub fn of(place: &str, contents: &Map<String, Value>) -> String {
    let mut text = Serializer::with_formatter(Vec::new(), FixedFloats);
    (place, contents).serialize(&mut text).expect("JSON values can be written");
    format!("{:016x}", xxh3_64(&text.into_inner()))
}

struct FixedFloats;

impl serde_json::ser::Formatter for FixedFloats {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        out.write_all(spell(number).as_bytes())
    }
}

/// The fewest digits that give the number back, the nearest such, and the even one in a tie.
/// Stored checksums depend on every detail.
fn spell(number: f64) -> String {
    let shortest = format!("{number:e}");
    let places = shortest.bytes().take_while(|&b| b != b'e').filter(u8::is_ascii_digit).count() - 1;
    let nearest = format!("{number:.places$e}");
    let text = if nearest.parse() == Ok(number) { nearest } else { shortest };
    let (mantissa, exponent) = text.split_once('e').expect("JSON numbers are finite");
    let exponent: i32 = exponent.parse().expect("an exponent is a whole number");
    if !(-5..=15).contains(&exponent) {
        return format!("{mantissa}e{exponent:+}");
    }
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let zeros = "0".repeat(-exponent.min(0) as usize);
    let whole = exponent.max(0) as usize + 1;
    let digits = format!("{:0<1$}", zeros + &mantissa.replace(['-', '.'], ""), whole + 1);
    format!("{sign}{}.{}", &digits[..whole], &digits[whole..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_are_spelled_as_in_format_1() {
        let spelled = "0.0 -0.0 1.0 -16.6 1200.0 0.0595 0.00001 9.9e-6 1e-7 1000000000000000.0 \
                       1e+16 -1.25e+300 5e-324 2.9802322387695312e-8 0.30000000000000004";
        for text in spelled.split(' ') {
            assert_eq!(super::spell(text.parse().unwrap()), text);
        }
    }
}
