//! Novelty, names and confidence.

use ccf_search::Halt;
use ccf_search::art::Task;
use ccf_search::model::{Detail, FitOptions, Input, Model};
use ccf_search::table::Table;
use serde_json::json;

use super::{Blobs, in_file_order, number, sandbox_with};
use crate::support::decode;

fn classifier() -> FitOptions {
    FitOptions { task: Some(Task::Classify), orders: Some(1), ..FitOptions::default() }
}

fn fit(table: Table, options: &FitOptions) -> Model {
    Model::fit(table, options, &Halt::default()).unwrap().model
}

#[test]
fn the_rate_of_false_alarms_holds_on_new_rows_also_after_copies() {
    let mut blobs = Blobs::new(3, 5);
    let (once, new) = (blobs.table(700), blobs.table(3000));
    let thrice = once.select(&Vec::from_iter((0..2100).map(|row| row / 3)));
    for (table, options) in [
        (&once, FitOptions::default()),
        (&once, in_file_order(0.8)),
        (&once, classifier()),
        (&thrice, classifier()),
    ] {
        let model = fit(table.clone(), &FitOptions { false_alarms: Some(0.1), ..options });
        let novel = model.predict(&new, &Halt::default()).unwrap().novel;
        let rate = novel.iter().filter(|&&is| is).count() as f64 / 3000.0;
        assert!((0.065..0.135).contains(&rate), "{rate}");
    }
}

#[test]
fn far_and_empty_rows_are_novel_for_every_kind_of_model() {
    let sandbox = sandbox_with(&["sensors.csv", "far.csv"]);
    sandbox.run("discover --dataset sensors.csv --budget 50 --folds 0 --out run");
    for flags in ["", "--no-label --ignore class", "--ccf weber", "--task classify", "--ccf run"] {
        sandbox.run(&format!("fit --dataset sensors.csv --out m.json {flags}"));
        let far = sandbox.json("predict --model m.json --dataset far.csv");
        assert_eq!(far["novel"], json!([true, true, true, true]), "{flags}");
        assert!(number(&far["novelty"][0]) > number(&far["novelty"][2]), "{flags}");
    }
    let (_, note) = sandbox.expect(0, "predict --model m.json --dataset far.csv");
    assert!(note.contains("90 rows, too few for false alarms of 0.01"), "{note}");
    let (_, note) =
        sandbox.expect(0, "predict --model m.json --dataset far.csv --false-alarms 0.05");
    assert!(!note.contains("too few"), "{note}");
    sandbox.refuses("predict --model m.json --dataset far.csv --false-alarms 1", "--false-alarms");
}

#[test]
fn released_models_flag_far_rows_and_few_others() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/4b84097");
    for name in ["stock", "artmap", "discover", "discovered-artmap"] {
        let model = Model::read(format!("{folder}/models/{name}.json").as_ref()).unwrap();
        let path = format!("{folder}/new.csv");
        let read = ccf_search::table::read_for(&path, &model.scaler, None, &Default::default());
        let mut table = read.unwrap().0;
        let mut columns = table.features.iter_mut().map(|column| &mut column.values);
        let numbers = columns.find_map(|values| match values {
            ccf_search::table::Values::Numbers(numbers) => Some(numbers),
            _ => None,
        });
        numbers.unwrap()[0] = 1e6;
        let novel = model.predict(&table, &Halt::default()).unwrap().novel;
        assert!(novel[0] && novel.iter().filter(|&&is| is).count() <= 6, "{name}: {novel:?}");
        assert_eq!(model.calibration_rows(), 0);
    }
}

#[test]
fn a_few_labels_name_a_clusterers_categories() {
    let (sandbox, mut blobs) = (sandbox_with(&[]), Blobs::new(3, 3));
    let row =
        |row: usize| blobs.line(row % 3, [Some("a"), Some("b"), None][row % 3].filter(|_| row < 9));
    sandbox.write("t.csv", format!("x0,x1,x2,class\n{}", (0..150).map(row).collect::<String>()));
    sandbox.run("fit --dataset t.csv --categories 3 --out m.json");
    let answers = sandbox.json("predict --model m.json --dataset t.csv");
    let classes: Vec<Option<String>> = decode(&answers["classes"]);
    assert!(classes.chunks(3).all(|three| three == [Some("a".into()), Some("b".into()), None]));
    assert!(number(&answers["confidence"][30]) > 0.95 && answers["confidence"][32].is_null());
}

#[test]
fn confidence_is_about_as_high_as_accuracy() {
    let mut blobs = Blobs { distance: 2.0, ..Blobs::new(3, 4) };
    let (model, new) = (fit(blobs.table(900), &classifier()), blobs.table(1500));
    let answers =
        model.answer(Input::Table(&new), Detail::Probabilities, &Halt::default()).unwrap();
    let mut right = [(0.0, 0.0, 0.0); 2];
    for (row, probabilities) in answers.probabilities.chunks(3).enumerate() {
        let class = model.category(answers.labels[row]).unwrap().class;
        let confidence = answers.confidence[row];
        assert!((probabilities[class.unwrap() as usize] - confidence).abs() < 1e-12);
        assert!(probabilities.iter().filter(|&&p| p > confidence - 1e-9).count() == 1);
        let (rows, hits, expected) = &mut right[usize::from(confidence > 0.7)];
        *rows += 1.0;
        *hits += f64::from(class == new.label.as_ref().unwrap().codes[row]);
        *expected += confidence;
    }
    for (rows, hits, expected) in right {
        assert!(rows > 100.0 && (hits - expected).abs() < 0.1 * rows, "{right:?}");
    }
}

#[test]
fn discover_reports_a_classifiers_false_alarms() {
    let sandbox = sandbox_with(&[]);
    let summary = sandbox.json("discover --dataset iris --task classify --budget 30 --folds 2");
    let trials = summary["trials"].as_array().unwrap();
    let mean = trials.iter().map(|trial| number(&trial["false_alarms"])).sum::<f64>() / 2.0;
    assert!(mean < 0.06 && (number(&summary["false_alarms"]) - mean).abs() < 1e-12, "{mean}");
}
