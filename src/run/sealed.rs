//! JSON files with a checksum, so that a changed digit cannot pass for a result.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::files::{self, FORMAT_VERSION};
use crate::{Error, Result, refuse};

/// `place` is sealed in too, so that the file is valid nowhere else.
pub fn write(path: &Path, place: &str, contents: &impl Serialize) -> Result<()> {
    let Ok(Value::Object(contents)) = serde_json::to_value(contents) else {
        refuse!("cannot store {}: a path in it is not valid Unicode", path.display());
    };
    let mut fields = Map::from_iter([("format_version".into(), FORMAT_VERSION.into())]);
    fields.insert("checksum".into(), checksum(place, &contents).into());
    fields.extend(contents);
    files::write_json(path, &fields)
}

pub fn read<T: DeserializeOwned>(path: &Path, place: &str, what: &str) -> Result<T> {
    let mut fields: Map<String, Value> = files::read_json(path, what)?;
    fields.shift_remove("format_version");
    if fields.shift_remove("checksum") != Some(checksum(place, &fields).into()) {
        refuse!("{} is damaged, was edited, or belongs to another run", path.display());
    }
    serde_json::from_value(fields.into())
        .map_err(|cause| Error::input(format!("{} is damaged: {cause}", path.display())))
}

pub fn checksum(place: &str, contents: &Map<String, Value>) -> String {
    let text = serde_json::to_vec(&(place, contents)).expect("JSON values can be written");
    format!("{:016x}", xxh3_64(&text))
}
