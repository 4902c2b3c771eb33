//! Dates, comments, units, gaps and identifiers, in text and in workbooks.

use ccf_search::table::{Label, ReadOptions, Table, read};

use super::{
    assert_refused, clean, flags, names, numbers, reads, refuses, rewritten, sample, try_read,
};
use crate::support::Sandbox;

fn file(name: &str, arguments: &str) -> (Table, String) {
    let (table, reading) = read(&sample(name), &flags(arguments)).unwrap();
    (table, reading.to_string())
}

/// The clean table with one more column in front.
fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    rewritten(|n, line| format!("\"{}\",{line}", if n == 0 { name.into() } else { cell(n) }))
}

#[test]
fn times_units_and_comments_are_passed_over_and_reported() {
    let sensors = file("sensors.csv", "").0.features;
    for (name, report) in [
        ("timestamps.csv", "left out \"time\" (dates or times)"),
        ("units-row.csv", "passed over 1 line "),
        ("comments.csv", "passed over 3 lines"),
    ] {
        let (table, line) = file(name, "");
        assert!(table.features == sensors && table.label.is_none(), "{name}");
        assert!(line.contains(report), "{line}");
    }
}

#[test]
fn dates_in_any_spelling_are_neither_features_nor_the_label() {
    for spelling in [
        "2024-03-0N",
        "2024/3/N",
        "0N.03.2024",
        "3/N/24",
        "N-Mar-24",
        "March N, 2024",
        "N March 2024",
        "2024-03-0NT08:00:00.123Z",
        "2024-03-0N 08:00:00+01:00",
        "3/N/2024 8:05 PM",
        "08:0N",
        "8:0N:30 am",
        "Fri, 0N Mar 2024 08:00:00 GMT",
        "Fri Mar N 08:00:00 2024",
        "2024-0N",
        "2024-QN",
        "2024030N",
        "2024030NT080000",
        "0 days 00:00:0N",
        "171000000N",
        "4535N.25",
    ] {
        let text = with_column("time", |n| spelling.replace('N', &(1 + n % 3).to_string()));
        let (table, line) = reads(&text, "--ignore class");
        assert!(table.features == clean().features && table.label.is_none(), "{spelling}: {line}");
        assert!(line.contains("dates or times"), "{line}");
    }
    for codes in ["1N-19", "1.N.3", "Mark N", "A:1N"] {
        let text = with_column("code", |n| codes.replace('N', &(n % 2).to_string()));
        assert_eq!(reads(text, "").0.features.len(), 4, "{codes}");
    }
    let days = with_column("day", |n| format!("2024-03-0{}", 1 + n % 2));
    assert_eq!(reads(&days, "--text day").0.features.len(), 4);
    assert_eq!(reads(&days, "--group day").0.group_names, ["2024-03-01", "2024-03-02"]);
    refuses(&days, "--keep day", &["day", "--text"]);
}

#[test]
fn comments_and_units_in_other_places() {
    let after = |at: usize, extra: &str| {
        rewritten(|n, line| if n == at { format!("{line}\n{extra}") } else { line.into() })
    };
    for text in [
        after(0, "[mm],[mm],[g],"),
        after(0, "-,-,-,"),
        after(0, "-----,------,----,-----"),
        after(0, "across,along,dry,-"),
        after(0, "# as, wide, as, rows"),
        after(5, "#4.1,20.5,1.0,oak"),
        after(18, "// the end"),
        after(9, "# he said, \"stop"),
        format!("{}{}", "# a, b, c, d, e\n".repeat(300), after(0, "mm,mm,g,")),
    ] {
        assert_eq!(reads(&text, "").0, Table { name: "table".into(), ..clean() }, "{text}");
    }
    assert_eq!(reads("kind,x\na,1.5\n# b,2.5\nb,3.5\n", "").0.rows(), 2);
    let units = "v,t,m\nrev/min,newton metre,t\n1.5,2,3.5\n2.5,1,0.5\n";
    assert_eq!(names(&reads(units, "").0), ["v", "t", "m"]);
    let colours = rewritten(|n, line| {
        format!("{},{line}", if n == 0 { "ink" } else { ["#ff0000", "#00ff00"][n % 2] })
    });
    assert_eq!(reads(colours, "").0.rows(), 18);
}

#[test]
fn gap_words_and_spreadsheet_errors_are_gaps() {
    assert!(file("gap-words.csv", "").1.contains("3 gaps"));
    let (table, line) = file("error-cells.xlsx", "");
    assert!(line.contains("1 gap in \"flow\""), "{line}");
    assert_eq!((table.labelled_rows().len(), table.label.unwrap().classes.len()), (88, 3));
}

#[test]
fn other_encodings_must_be_named() {
    assert_refused(
        read(&sample("micrometres.csv"), &flags("")),
        &["line 1", "--encoding windows-1252"],
    );
    assert!(names(&file("micrometres.csv", "--encoding windows-1252").0).contains(&"size (µm)"));
}

#[test]
fn workbooks_have_merged_cells_formulas_and_percentages() {
    assert_eq!(file("merged-labels.xlsx", "").0.label, file("percent.csv", "").0.label);
    assert_refused(
        read(&sample("unsaved-formulas.xlsx"), &flags("")),
        &["line 2", "no saved value"],
    );
    let (sheet, text) = (file("percent.xlsx", "").0, file("percent.csv", "").0);
    let pairs = numbers(&sheet.features[2]).iter().zip(numbers(&text.features[2]));
    assert!(pairs.clone().count() == 90 && pairs.clone().all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn arff_ends_with_its_label_and_keeps_its_values_apart() {
    let table = file("last-attribute.arff", "").0;
    assert_eq!(
        (names(&table), &*table.label.as_ref().unwrap().column),
        (vec!["sky", "temp", "flow"], "play")
    );
    let head =
        "@relation r\n@attribute v {'?',b}\n@attribute x real\n@attribute y {A,a,'?'}\n@data\n";
    let (table, line) =
        reads(format!("{head}'?',1.5,A\n?,2,a\nb,3,a\nb,1,a\nb,1,'?'\nb,2,?\n"), "");
    assert!(line.contains("\"v\" has 3 values"), "{line}");
    let Label { classes, codes, .. } = table.label.unwrap();
    assert_eq!(
        (classes, &codes[4..]),
        (["?", "A", "a"].map(String::from).to_vec(), &[Some(0), None][..])
    );
}

#[test]
fn identifiers_are_found_in_any_order_and_sorted_features_are_kept() {
    assert!(!names(&file("shuffled-id.csv", "").0).contains(&"id"));
    assert!(names(&file("sorted-price.csv", "").0).contains(&"price"));
    let is_kept = |name, cell: fn(usize) -> usize| {
        reads(with_column(name, |n| cell(n).to_string()), "").0.features.len() == 4
    };
    assert!(!is_kept("n", |n| 7 * n % 19));
    assert!(!is_kept("n", |n| 1000 * (n / 7) + n));
    assert!(!is_kept("LeafID", |n| n * n * 7919 % 100_003));
    assert!(is_kept("price", |n| n * n * 7919 % 100_003));
    assert!(is_kept("price", |n| 100 + n * n));
}

#[test]
fn groups_and_unlabelled_rows() {
    let text = "patient,x,class\np2,0.5,1\np1,1.5,-1.0\np2,2.5,0\np3,0.7,-1\n";
    let table = reads(text, "--group patient --unlabelled -1").0;
    assert_eq!((names(&table), &table.groups), (vec!["x"], &Some(vec![1, 0, 1, 2])));
    assert_eq!(table.label.unwrap().codes, [Some(1), None, Some(0), None]);
    refuses(text.replace("p1", ""), "--group patient", &["line 3", "group"]);
    refuses(text, "--group patient --keep patient", &["--group", "--keep"]);
}

#[test]
fn a_runs_features_are_not_guessed_to_be_the_label() {
    let text = with_column("side", |n| ["left", "right"][n % 2].into());
    let options = ReadOptions { features: vec!["side".into()], ..flags("--ignore class") };
    assert_eq!(try_read(&text, &options).unwrap().0.label, None);

    let sandbox = Sandbox::new();
    sandbox.write("t.csv", text);
    sandbox.run("nmcs --dataset t.csv --folds 0 --budget 10 --out run");
    let (_, note) = sandbox.expect(0, "fit --dataset t.csv --ignore class --ccf run");
    assert!(note.contains("5 features") && note.contains("no label"), "{note}");
}

#[test]
fn answers_line_up_with_empty_rows() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("fit --dataset {} --rho 0.5 --out m.json", sample("sensors.csv")));
    let answers =
        sandbox.run(&format!("predict --model m.json --dataset {}", sample("empty-row.csv")));
    assert_eq!(answers.lines().count(), 5);
    assert!(answers.lines().nth(3).unwrap().starts_with(",,,"), "{answers}");
}
