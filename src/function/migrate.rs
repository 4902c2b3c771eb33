//! Brings the winners of earlier formats to today's, as they are loaded.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Winner;
use crate::table::Fingerprint;

/// Migrates the object if it is a winner, and every winner within it, with its front.
pub(crate) fn migrate_winners(fields: &mut Map<String, Value>) {
    let front_rows = fields.get("winner").and_then(Value::as_object).and_then(suited_rows);
    if let Some((rows, Value::Array(front))) = front_rows.zip(fields.get_mut("front")) {
        front.iter_mut().for_each(|found| found["max_rows"] = json!(rows));
    }
    if let Some(rows) = suited_rows(fields) {
        fields.insert("max_rows".into(), json!(rows));
    }
    for value in fields.values_mut() {
        let members = match value {
            Value::Array(items) => &mut items[..],
            other => std::slice::from_mut(other),
        };
        members.iter_mut().filter_map(Value::as_object_mut).for_each(migrate_winners);
    }
}

/// A clusterer of format 1 has no `max_rows`, but its fingerprint tells how many it was found on.
fn suited_rows(winner: &Map<String, Value>) -> Option<usize> {
    let lacks_them = winner.get("format_version")?.as_u64()? < 3
        && winner.get("task")? == "cluster"
        && !["max_rows", "merging"].iter().any(|&field| winner.contains_key(field));
    let origin = winner.get("origin").filter(|_| lacks_them)?;
    let found_on = Fingerprint::deserialize(&origin["fingerprints"][0]).ok()?.estimated_rows();
    Some(found_on.max(if origin["method"] == "discover" { Winner::DISCOVER_ROWS } else { 2 }))
}
