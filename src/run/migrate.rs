//! Brings the files of a run in an earlier format to today's, as they are loaded.
//!
//! Results stay as they are. Settings become those of the nearest search that there is now.

use serde_json::{Map, Value, json};

use crate::function::migrate_winners;

/// Takes the fields of any of a run's files, once their checksum has been checked.
pub fn migrate(fields: &mut Map<String, Value>) {
    migrate_winners(fields);
    let Some(Value::Object(settings)) = fields.get_mut("settings") else { return };
    if settings.entry("begun_in_format").or_insert(json!(1)) == 1 {
        settings.extend([("all_rows".into(), json!(true)), ("parts_copies".into(), json!(true))]);
    }
}
