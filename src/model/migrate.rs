//! Models of formats 1 and 2, rewritten as they are loaded.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::Deserialize;
use serde_json::{Map, Value, from_value, json};

use super::{Body, FALSE_ALARMS, Model};
use crate::alarm::{Alarm, Columns, most_examples};
use crate::art::{self, Coordinates, Task};
use crate::prototypes::{Metric, Store};
use crate::random::Seed;
use crate::stats::renumbered;
use crate::table::{Column, FURTHEST, Feature, Matrix, Scaler, Table};

type Fields = Map<String, Value>;

/// The made-up rows that stand in for a model's training rows.
const MADE_UP_ROWS: usize = 1000;

/// Rewrites the fields of a model of this `format`. Once they are checked, it needs [`complete`].
pub(super) fn rewrite(fields: &mut Fields, format: u64) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Format2 {
        scaler: Scaler,
        coordinates: Option<Coordinates>,
        merging: Option<Value>,
        assignment: String,
        prototypes: Vec<art::Category>,
        prototype_categories: Vec<u32>,
        alarm: Fields,
        progress: Fields,
    }
    if format == 1 {
        rewrite_format_1(fields)?;
    }
    let Format2 {
        scaler,
        coordinates,
        merging,
        assignment,
        prototypes,
        prototype_categories,
        mut alarm,
        progress,
    } = Format2::deserialize(&*fields)?;
    let mut groups: Vec<Fields> = from_value(alarm.remove("references").unwrap_or_default())?;
    for group in &mut groups {
        let old: Vec<Fields> = from_value(group.remove("references").unwrap_or_default())?;
        let new = |own: &Fields| json!({"category": own.get("category"), "weight": own.get("rows"), "last_seen": 0});
        group.extend([
            ("clock".into(), json!(0)),
            ("prototypes".into(), old.iter().map(new).collect()),
        ]);
    }
    let baseline = json!({"groups": groups, "reach": 0, "link": 0});
    let metric = Metric::of(coordinates);
    let body = match assignment.as_str() {
        "choice" => json!({"network": {"metric": metric, "nodes": prototypes}}),
        "nearest-prototype" => {
            let points = Vec::from_iter(prototypes.iter().map(|own| &own.centroid));
            let own = |&category: &u32| json!({"category": category, "weight": 32, "last_seen": 0});
            let prototypes = Vec::from_iter(prototype_categories.iter().map(own));
            let group = json!({"clock": 0, "points": points, "prototypes": prototypes});
            let store = json!({"groups": [group], "reach": 0, "link": 0});
            json!({"prototypes": {"merging": merging, "metric": metric, "store": store}})
        }
        // A stream had handed the answers over to the alarm's points, which clip nothing.
        _ => json!({"prototypes": {
            "merging": merging,
            "metric": {"whitened": alarm.get("whitening")},
            "store": baseline,
            "limits": vec![[-0.5 * FURTHEST, 0.5 * FURTHEST]; scaler.width()],
        }}),
    };
    alarm.extend([
        ("columns".into(), json!(Columns::of(&scaler))),
        ("baseline".into(), baseline),
        ("floors".into(), json!([])),
        ("is_provisional".into(), json!(false)),
    ]);
    let kept = progress.into_iter().filter(|(name, _)| name != "rows");
    fields.extend(kept.chain([("body".into(), body), ("alarm".into(), alarm.into())]));
    Ok(())
}

/// In format 1, `categories` held the nodes, and there was no alarm.
fn rewrite_format_1(fields: &mut Fields) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Format1 {
        task: Task,
        rows: Vec<u64>,
        categories: Vec<art::Category>,
    }
    let Format1 { task, rows, categories: nodes } = Format1::deserialize(&*fields)?;
    let category = |(number, (node, rows)): (usize, (&art::Category, u64))| json!({"number": number, "rows": rows, "class": (task == Task::Classify).then_some(node.class)});
    let calibration = json!({"in_use": [], "waiting": [], "are_estimates": true});
    let alarm = json!({"whitening": {"weights": []}, "references": [], "calibration": calibration, "sharpness": 0});
    fields.extend([
        ("false_alarms".into(), json!(FALSE_ALARMS)),
        ("alarm".into(), alarm),
        ("progress".into(), json!({"has_unrecorded_rows": false})),
        ("assignment".into(), json!("choice")),
        ("prototype_categories".into(), json!([])),
        ("categories".into(), nodes.iter().zip(rows).enumerate().map(category).collect()),
        ("prototypes".into(), json!(nodes)),
    ]);
    Ok(())
}

/// Works out what older formats did not store. They kept no rows, so some are made up.
pub(super) fn complete(model: &mut Model, format: u64) {
    let (rows, labels) = made_up_rows(model);
    if format == 1 {
        let classes = Vec::from_iter(labels.iter().map(|&own| model.categories.class(own)));
        model.alarm = Alarm::fit(&table_of(&rows, &model.scaler), &labels, &classes, &model.scaler);
        model.alarm.calibration.mark_as_estimates();
        model.alarm.floors.clear();
    } else if model.alarm.fits(model.classes.len()) {
        measure_by_itself(&mut model.alarm.baseline);
    }
    let Body::Prototypes(own) = &mut model.body else { return };
    let categories = &model.categories;
    if own.limits.is_empty() {
        own.store.name_all(&|number| categories.class(number));
        let groups = renumbered(labels.into_iter().map(u64::from));
        own.store.measure(&own.metric.apply_all(&rows).unwrap_or(rows), &groups);
    } else {
        measure_by_itself(&mut own.store);
    }
}

fn measure_by_itself(store: &mut Store) {
    let groups = renumbered(store.iter().map(|(_, category, _)| category.into()));
    store.measure(&store.points(), &groups);
}

/// Scaled rows that lie evenly within each category's box, and their categories.
fn made_up_rows(model: &Model) -> (Matrix, Vec<u32>) {
    let (width, mut rng) = (model.scaler.width(), Seed(0).named("made-up rows").rng());
    let boxes = Vec::from_iter(model.categories.iter().zip(model.weights()));
    let pick = |_| {
        let chosen = boxes.choose_weighted(&mut rng, |(own, _)| own.rows as f64 + 1.0);
        chosen.expect("there is a category, and weights are positive")
    };
    let chosen = Vec::from_iter((0..MADE_UP_ROWS.min(most_examples(width))).map(pick));
    let rows = Matrix::from_fn(chosen.len(), width, |row, feature| {
        let (low, high) = (chosen[row].1[feature], 1.0 - chosen[row].1[width + feature]);
        low + (high - low) * rng.random::<f64>()
    });
    (rows, chosen.iter().map(|(own, _)| own.number).collect())
}

/// Scaled rows in their columns' own units.
fn table_of(rows: &Matrix, scaler: &Scaler) -> Table {
    let (features, mut first) = (scaler.features(), 0);
    let column = |(name, values): (&str, Option<&[String]>)| {
        let (start, values) = (first, values.unwrap_or_default());
        first += values.len().max(1);
        if let Feature::Number { min, max, .. } = features[start] {
            return Column::numbers(
                name,
                rows.iter().map(|row| super::rules::unscale(row[start], min, max)).collect(),
            );
        }
        let highest = |row: &[f64]| {
            values.iter().zip(&row[start..]).max_by(|a, b| a.1.total_cmp(b.1)).map(|own| own.0)
        };
        Column::text(name, rows.iter().filter_map(highest))
    };
    let columns = scaler.used_with_values().map(column).collect();
    Table { serial: Some(false), ..Table::new("", columns, None).expect("the scaling was checked") }
}
