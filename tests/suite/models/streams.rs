//! `stream`, through the library and the binary.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use ccf_search::Halt;
use ccf_search::art::Task;
use ccf_search::function::{Ccf, Winner};
use ccf_search::model::{Answer, FitOptions, Model, Stream};
use ccf_search::stats::ari;
use ccf_search::table::Value;
use rand::RngExt;

use super::{Blobs, in_file_order, sandbox_with};
use crate::support::Sandbox;

fn start(blobs: &mut Blobs, options: &FitOptions) -> Stream {
    let model = Model::fit(blobs.table(400), options, &Halt::default()).unwrap().model;
    let mut stream = Stream::new(model).unwrap();
    stream.configure(options).unwrap();
    stream
}

/// Two of prototypes, and two networks. All have a baseline that moves.
fn kinds_of_model() -> [FitOptions; 4] {
    let classifier = FitOptions { task: Some(Task::Classify), ..FitOptions::default() };
    let ccf = Some(Ccf::Winner(Box::new(Winner::general().clone())));
    [
        FitOptions::default(),
        FitOptions { ccf, ..classifier.clone() },
        classifier,
        in_file_order(0.75),
    ]
    .map(|options| FitOptions { moving_baseline: true, ..options })
}

fn values(row: Vec<f64>) -> Vec<Value> {
    row.into_iter().map(Value::Number).collect()
}

/// Three blobs that drift far out of their range, a fourth from halfway on, and 1% glitches, whose
/// blob is `None`.
fn drifting(blobs: &mut Blobs, rows: usize) -> Vec<(Vec<Value>, Option<u32>)> {
    let row = |row: usize| {
        let blob = blobs.rng.random_range(0..if 2 * row < rows { 3 } else { 4 });
        let (mut cells, is_glitch) = (blobs.row(blob), blobs.rng.random_bool(0.01));
        for cell in &mut cells {
            *cell += 15.0 * row as f64 / rows as f64;
            *cell += if is_glitch { blobs.rng.random_range(-50.0..50.0) } else { 0.0 };
        }
        (values(cells), (!is_glitch).then_some(blob as u32))
    };
    (0..rows).map(row).collect()
}

#[test]
fn a_stream_follows_drift_flags_glitches_and_takes_on_a_new_kind() {
    for options in &kinds_of_model()[..2] {
        let mut blobs = Blobs::new(3, 4);
        let (mut stream, rows) = (start(&mut blobs, options), drifting(&mut blobs, 60_000));
        let mut learn = |rows: &[(Vec<Value>, _)]| {
            let answers =
                Vec::from_iter(rows.iter().map(|row| stream.learn(&row.0, None).unwrap()));
            (answers, stream.model().to_json().len())
        };
        let (_, early_size) = learn(&rows[..10_000]);
        let (answers, size) = learn(&rows[10_000..]);
        assert!(size < 2 * early_size, "{early_size} to {size}");

        let pairs = || answers.iter().zip(&rows[10_000..]).map(|(answer, row)| (answer, row.1));
        let glitches = Vec::from_iter(pairs().filter(|(_, blob)| blob.is_none()));
        assert!(20 * glitches.iter().filter(|(answer, _)| !answer.novel).count() < glitches.len());
        let last =
            Vec::from_iter(pairs().skip(45_000).filter_map(|(answer, blob)| Some((answer, blob?))));
        let (categories, truth): (Vec<_>, Vec<_>) =
            last.iter().map(|(a, b)| (a.category, *b)).unzip();
        assert!(ari(&categories, &truth) > 0.97);
        let is_right = |(answer, blob): &&(&Answer, u32)| {
            (answer.class, answer.is_new_category) == ((*blob < 3).then_some(*blob), *blob == 3)
        };
        assert!(last.iter().filter(is_right).count() > 98 * last.len() / 100, "{options:?}");
        assert!(last.iter().filter(|(answer, _)| answer.novel).count() < last.len() / 40);
    }
}

#[test]
fn one_label_names_a_new_category_and_wrong_ones_do_no_lasting_harm() {
    let mut blobs = Blobs::new(3, 4);
    let mut stream = start(&mut blobs, &kinds_of_model()[1]);
    let mut learn = |blob, class| stream.learn(&values(blobs.row(blob)), class).unwrap();
    let new = (0..100).map(|_| learn(3, None)).last().unwrap();
    assert_eq!((new.category, new.class, new.is_new_category), (3, None, true));
    learn(3, Some("leak"));
    assert_eq!((learn(3, None).category, learn(3, None).class), (3, Some(3)));
    let mut right = 0;
    for row in 0..6000 {
        let label = ["c0", "c1", "c2"][(row + usize::from(row % 50 == 0)) % 3];
        right += usize::from(learn(row % 3, Some(label)).class == Some(row as u32 % 3));
    }
    assert!(right > 5800, "{right}");
}

#[test]
fn stuck_readings_leave_the_alarm_as_it_was() {
    for (readings, moving_baseline) in [(3, false), (1, true)] {
        let mut blobs = Blobs::new(3, 4);
        let mut stream =
            start(&mut blobs, &FitOptions { moving_baseline, ..FitOptions::default() });
        let stuck = Vec::from_iter((0..readings).map(|blob| values(blobs.row(blob))));
        for (number, row) in stuck.iter().cycle().take(20_000).enumerate() {
            stream.learn(row, None).unwrap();
            if number == 100 {
                let saved = Model::from_json(stream.model().to_json().as_bytes()).unwrap();
                assert_eq!(&saved, stream.model());
            }
        }
        let is_novel = |row: &usize| stream.learn(&values(blobs.row(row % 3)), None).unwrap().novel;
        assert!((0..200).filter(is_novel).count() < 10);
    }
}

#[test]
fn numbers_are_written_in_full() {
    for number in [0.0, 1.0, -2.5, 1e-4, 3e-9, 0.1 + 0.2, 999_999_999_999_999.0, 1e21] {
        let mut text = String::new();
        ccf_search::table::push_number(&mut text, number);
        assert_eq!(text, number.to_string());
    }
}

#[test]
fn a_saved_stream_goes_on_as_if_it_had_not_stopped() {
    for options in kinds_of_model() {
        let mut blobs = Blobs::new(3, 4);
        let (mut whole, rows) = (start(&mut blobs, &options), drifting(&mut blobs, 6000));
        let mut stopped = whole.clone();
        for (number, (row, blob)) in rows.iter().enumerate() {
            if number % 701 == 0 {
                let saved = stopped.model().to_json();
                stopped = Stream::new(Model::from_json(saved.as_bytes()).unwrap()).unwrap();
                stopped.configure(&options).unwrap();
            }
            let class = blob.filter(|_| number % 97 == 0).map(|blob| format!("c{blob}"));
            let [a, b] =
                [&mut whole, &mut stopped].map(|s| s.learn(row, class.as_deref()).unwrap());
            assert_eq!(format!("{a:?}"), format!("{b:?}"), "row {number}");
        }
        assert_eq!(whole.model(), stopped.model());
    }
}

#[test]
fn at_the_limit_a_stream_evicts_and_keeps_its_classes() {
    for options in kinds_of_model().into_iter().take(2) {
        let mut blobs = Blobs::new(3, 4);
        let mut stream = start(&mut blobs, &options);
        stream.configure(&FitOptions { max_categories: 6, ..FitOptions::default() }).unwrap();
        let mut newest = 0;
        for row in 0..2000 {
            let place = 100.0 + 30.0 * f64::from(row / 100);
            let cells = blobs.row(0).into_iter().map(|cell| cell + place).collect();
            newest = stream.learn(&values(cells), None).unwrap().category;
            assert!(stream.model().categories.len() <= 6);
        }
        assert!(newest > 6, "numbers are not given twice: {newest}");
        for blob in 0..3 {
            assert_eq!(stream.answer(&values(blobs.row(blob))).unwrap().class, Some(blob as u32));
        }
    }
}

#[test]
fn a_network_grows_by_its_own_rule_up_to_the_limit() {
    let mut blobs = Blobs::new(3, 4);
    let mut stream = start(&mut blobs, &in_file_order(0.9));
    let most = stream.model().categories.len() + 5;
    stream.configure(&FitOptions { max_categories: most, ..FitOptions::default() }).unwrap();
    let learn = |row: usize| stream.learn(&values(blobs.row(row % 5)), None).unwrap().category;
    assert!((0..2000).map(learn).max().unwrap() as usize > most);
    assert_eq!((stream.model().categories.len(), stream.model().body.nodes().len()), (most, most));
}

#[test]
fn a_category_that_drifts_into_the_wake_of_another_keeps_its_rows() {
    let mut blobs = Blobs::new(2, 2);
    for rows_per_unit in [700.0, 1400.0, 2800.0] {
        let mut stream = start(&mut blobs, &FitOptions::default());
        let is_right = |&row: &usize| {
            let ([a, b], way) =
                (blobs.row(row % 2).try_into().unwrap(), row as f64 / rows_per_unit);
            let answer = stream.learn(&values(vec![a + way, b - way]), None).unwrap();
            answer.class == Some(row as u32 % 2)
        };
        assert!((0..40_000).filter(is_right).count() > 39_000, "{rows_per_unit}");
    }
}

#[test]
fn a_merged_model_goes_on_in_batches_with_its_numbers() {
    let (mut blobs, halt) = (Blobs::new(3, 4), Halt::default());
    let (first, options) = (blobs.table(300), FitOptions::default());
    let fitted = Model::fit(first.clone(), &options, &halt).unwrap();
    let more = ccf_search::table::Table { label: None, ..Blobs::new(4, 4).table(400) };
    let further = fitted.model.fit_further(more, &options, &halt).unwrap();
    assert_eq!((fitted.model.categories.len(), further.model.categories.len()), (3, 4));
    assert_eq!(further.model.predict(&first, &halt).unwrap().labels, fitted.labels);
}

pub fn piped(sandbox: &Sandbox, command: &str, file: &str) -> String {
    let input = std::fs::File::open(sandbox.path(file)).unwrap();
    let output = sandbox.command(command).stdin(input).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_stream_answers_as_predict_does_and_survives_bad_rows() {
    let sandbox = sandbox_with(&["sensors.csv"]);
    for flags in ["", "--task classify", "--rho 0.8"] {
        sandbox.run(&format!("fit --dataset sensors.csv --out m.json {flags}"));
        let predicted = sandbox.run("predict --model m.json --dataset sensors.csv");
        let streamed = piped(&sandbox, "stream --model m.json", "sensors.csv");
        assert_eq!(streamed.replacen(",error\n", "\n", 1).replace(",\n", "\n"), predicted);
    }
    sandbox.write("bad.csv", "temp,flow,load\n7,hot,8\n7,12\n7,12,8\n");
    let answers = piped(&sandbox, "stream --model m.json --learn", "bad.csv");
    let lines: Vec<&str> = answers.lines().collect();
    assert!(lines[1].starts_with("7,hot,8,,,,,,,,") && lines[1].contains("flow"), "{answers}");
    assert!(lines.len() == 4 && lines[3].contains(",elm,") && lines[3].ends_with(','), "{answers}");
}

#[cfg(unix)]
#[test]
fn an_open_pipe_is_answered_at_once_and_saved_on_ctrl_c() {
    let sandbox = sandbox_with(&["sensors.csv"]);
    sandbox.run("fit --dataset sensors.csv --out m.json");
    let mut command = sandbox.command("stream --model m.json --learn --out m.json --save-every 1h");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    input.write_all(b"temp,flow,load,class\n50,50,50,fir\n50,50,50,\n").unwrap();
    let answer = BufReader::new(output).lines().nth(2).unwrap().unwrap();
    assert!(answer.contains(",fir,"), "{answer}");
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(sandbox.run("inspect m.json").contains("Category 3 (new): fir, 2 rows"));
}
