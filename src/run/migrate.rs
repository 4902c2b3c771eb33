//! Brings the files of a run in an earlier format to today's, as they are loaded.
//!
//! Results stay as they are. Settings become those of the nearest search that there is now.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::art::Task;
use crate::evaluate::Scoring;
use crate::expr::Grammar;
use crate::function::migrate_winners;
use crate::search::{Parts, has_points};

/// Takes the fields of any of a run's files, once their checksum has been checked.
pub fn migrate(fields: &mut Map<String, Value>) {
    migrate_winners(fields);
    let is_suite = fields.contains_key("tables");
    let Some(Value::Object(settings)) = fields.get_mut("settings") else { return };
    if settings.entry("begun_in_format").or_insert(json!(1)) == 1 {
        settings.extend([("all_rows".into(), json!(true)), ("parts_copies".into(), json!(true))]);
    }
    if !is_suite && !settings.contains_key("search") {
        let method = settings.get("method").unwrap_or(&Value::Null);
        let grammar = Grammar::deserialize(&method["grammar"]);
        let coordinates = grammar.is_ok_and(|grammar| has_points(grammar.symbols()));
        let parts = match method["name"].as_str() {
            Some("discover") => Parts { columns: false, ..Parts::ALL },
            Some("score") => Parts::PARAMETERS,
            _ => Parts { coordinates, ..Parts::FORMULA },
        };
        let task = settings.get("task").and_then(|task| Task::deserialize(task).ok());
        let fitness = json!(Scoring::of(task.unwrap_or_default()));
        settings.extend([("search".into(), json!(parts)), ("fitness".into(), fitness)]);
        settings.insert("no_prune".into(), json!(true));
    }
}
