//! Files as people save them, read through the library.

use std::path::Path;

use ccf_search::random::Seed;
use ccf_search::table::{
    Column, Decimal, LabelNeed, ReadOptions, Scaler, Table, Values, read, read_for,
};
use ccf_search::{Error, Result};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rand::RngExt;
use serde_json::Value;

fn sample(name: &str) -> String {
    format!("{}/tests/tables/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn clean_text() -> String {
    std::fs::read_to_string(sample("clean.csv")).unwrap()
}

fn clean() -> Table {
    read(&sample("clean.csv"), &flags("")).unwrap().0
}

fn flags(arguments: &str) -> ReadOptions {
    #[derive(clap::Parser)]
    struct Command {
        #[command(flatten)]
        options: ReadOptions,
    }
    let words = std::iter::once("test".into()).chain(shlex::split(arguments).unwrap());
    <Command as clap::Parser>::parse_from(words).options
}

fn with_file<T>(contents: impl AsRef<[u8]>, act: impl FnOnce(&str) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    std::fs::write(&path, contents).unwrap();
    act(path.to_str().unwrap())
}

fn try_read(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Table, String)> {
    with_file(contents, |path| read(path, options)).map(|(table, line)| (table, line.to_string()))
}

#[track_caller]
fn reads(contents: impl AsRef<[u8]>, arguments: &str) -> (Table, String) {
    try_read(contents, &flags(arguments)).unwrap()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, mentions: &[&str]) {
    let Err(Error::Input(message)) = outcome else { panic!("not refused for {mentions:?}") };
    assert!(mentions.iter().all(|word| message.contains(word)), "{message}");
}

#[track_caller]
fn refuses(contents: impl AsRef<[u8]>, arguments: &str, mentions: &[&str]) {
    assert_refused(try_read(contents, &flags(arguments)), mentions);
}

/// The clean table with each line rewritten; line 0 is the header.
fn rewritten(rewrite: impl Fn(usize, &str) -> String) -> String {
    clean_text().lines().enumerate().map(|(n, line)| rewrite(n, line) + "\n").collect()
}

fn numbers(column: &Column) -> &[f64] {
    let Values::Numbers(numbers) = &column.values else { panic!("{} is text", column.name) };
    numbers
}

fn names(table: &Table) -> Vec<&str> {
    table.features.iter().map(|column| column.name.as_str()).collect()
}

#[test]
fn sample_files_give_the_clean_table_or_the_expected_refusal() {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(sample("expected.json")).unwrap()).unwrap();
    let scaled = |table: &Table| Scaler::fit(table).unwrap().apply(table).unwrap().matrix;
    for case in cases.iter().filter(|case| case["command"].as_str().unwrap().starts_with("fit")) {
        let (file, command) = (case["file"].as_str().unwrap(), case["command"].as_str().unwrap());
        let mentions = case["stderr_mentions"].as_array().unwrap();
        let mentions: Vec<&str> = mentions.iter().map(|word| word.as_str().unwrap()).collect();
        let outcome = read(&sample(file), &flags(command.split_once("--json").unwrap().1));
        if case["exit"] == 2 {
            assert_refused(outcome, &mentions);
            continue;
        }
        let (table, reading) = outcome.unwrap();
        assert!(mentions.iter().all(|word| reading.to_string().contains(word)), "{reading}");
        assert_eq!(
            scaled(&table) == scaled(&clean()),
            case["labels"] == cases[0]["labels"],
            "{file}"
        );
        assert_eq!(table.label.unwrap().counts(), [6, 6, 6], "{file}");
    }
}

#[test]
fn built_in_tables_have_their_published_shapes() {
    for (name, shape) in [("iris", (150, 4, 3)), ("wine", (178, 13, 3)), ("glass", (214, 9, 6))] {
        let table = Table::builtin(name).unwrap();
        let classes = table.label.as_ref().unwrap().classes.len();
        assert_eq!((table.rows(), table.features.len(), classes), shape);
    }
    assert_eq!(Table::builtin("clean.csv"), None);
}

#[test]
fn dialects_give_the_same_table() {
    let text = clean_text();
    let body = text.split_once('\n').unwrap().1;
    let quoted = |line: &str| format!("\"{}\"", line.replace(',', "\",\""));
    let row_name = |n: usize| if n == 0 { String::new() } else { n.to_string() };
    let european = |line: &str| line.replace(',', ";").replace('.', ",");
    let short_header =
        |n, line: &str| format!("{} {}", row_name(n), quoted(line).replace(',', " "));
    let variants = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r"),
        text.replace('\n', "\r\n\r\n"),
        text.trim_end().into(),
        text.replace(',', " , "),
        text.replace(',', "   "),
        text.replace(',', "|"),
        text.replace(',', "\t").replace('.', ","),
        european(body),
        format!("sep=;\n{}", european(&text)),
        format!("Leaves, spring, 2020\nRows,18\n\n{text},,,\n"),
        format!("Leaves\n{body}"),
        format!("Size,,Other,\n{text}"),
        format!("# {}", text.replace(',', " ")),
        rewritten(|_, line| format!("{line},")),
        rewritten(|n, line| format!("{line}{}", if n == 0 { "" } else { "," })),
        rewritten(|_, line| quoted(line).replace(',', ", ")),
        rewritten(|_, line| quoted(line).replace('.', ",")),
        // pandas, then R's write.csv2 and write.table.
        rewritten(|n, line| format!("{},{line}", row_name(n))),
        rewritten(|n, line| format!("\"{}\";{}", row_name(n), european(line))),
        rewritten(short_header),
    ];
    for variant in &variants {
        assert_eq!(reads(variant, "").0.digest(), clean().digest(), "{variant}");
    }
}

#[test]
fn encodings_give_the_same_names() {
    let text =
        clean_text().replace("oak", "Eiche, grün").replace(",Eiche, grün", ",\"Eiche, grün\"");
    let big_endian =
        |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let expected = reads(&text, "").0;
    assert_eq!(expected.label.as_ref().unwrap().classes[0], "Eiche, grün");
    assert_eq!(reads(encoding_rs::WINDOWS_1252.encode(&text).0, "").0, expected);
    assert_eq!(reads(big_endian(&format!("\u{feff}{text}")), "").0, expected);
    assert_eq!(reads(text.replacen('ü', "u\u{308}", 1), "").0, expected);
    refuses(big_endian(&text), "", &["--encoding"]);
    assert_eq!(reads(big_endian(&text), "--encoding utf-16be").0, expected);

    let late = format!("x,y,class\n{}2.5,1.5,grün\n", "1.5,2.5,oak\n".repeat(20_000));
    let table = reads(encoding_rs::WINDOWS_1252.encode(&late).0, "").0;
    assert_eq!(table.label.unwrap().classes, ["grün", "oak"]);
}

#[test]
fn headers_of_numbers_are_not_rows() {
    let rows = "0.5,1.5,2.25\n0.25,1.25,2.5\n".repeat(4);
    assert_eq!(names(&reads(format!("0,1,2\n{rows}"), "").0), ["0", "1", "2"]);
    assert_eq!(reads(format!("0,1.5,2\n{rows}"), "").0.rows(), 9);
    refuses(format!("400,410,420\n{rows}"), "", &["line 1", "--header"]);
    assert_eq!(reads(format!("400,410,420\n{rows}"), "--header").0.rows(), 8);
    assert_eq!(reads(format!("400,410,420\n{rows}"), "--no-header").0.rows(), 9);
}

#[test]
fn years_in_any_order_and_counters_over_integers_are_not_rows() {
    let rows = "12,31,a\n17,25,b\n14,38,a\n11,22,b\n19,30,a\n13,27,b\n";
    for header in ["2021,2020,class", "2021,2020,kind"] {
        assert_eq!(names(&reads(format!("{header}\n{rows}"), "--label 3").0), ["2021", "2020"]);
    }
    let unlabelled = rows.replace(",a", "").replace(",b", "");
    for header in ["2021,2020", "0,1"] {
        refuses(format!("{header}\n{unlabelled}"), "--no-label", &["line 1", "--header"]);
    }
    assert_eq!(reads(format!("15,26\n{unlabelled}"), "--no-label").0.rows(), 7);
}

#[test]
fn a_title_as_wide_as_the_header_is_not_the_header() {
    let title = "Leaves, spring, north wood, by Kim\n";
    assert_eq!(reads(format!("{title}{}", clean_text()), "").0.digest(), clean().digest());
    let unnamed = format!("{title}{}", clean_text().replace("class", "kind"));
    refuses(&unnamed, "", &["line 2", "--skip-lines 1"]);
    assert_eq!(names(&reads(&unnamed, "--skip-lines 1").0), names(&clean()));

    let words = "red,round,yes\nblue,flat,no\nred,flat,yes\nblue,round,yes\n".repeat(4);
    let titled = |label| format!("Leaves, spring, north\ncolour,shape,{label}\n{words}");
    assert_eq!(names(&reads(titled("class"), "").0), ["colour", "shape"]);
    refuses(titled("kind"), "", &["line 1", "--skip-lines 1"]);
}

#[test]
fn a_first_row_with_gaps_is_not_the_header() {
    let body = rewritten(|n, line| if n == 0 { String::new() } else { line.into() });
    for first in ["?,NA,,oak", "NaN,24.8,?,oak", "?,?,?,yew"] {
        assert_eq!(reads(format!("{first}{body}"), "").0.rows(), 19, "{first}");
    }
    for first in ["n/a,null,1.1,oak", "-,-,-,yew", "lost,torn,1.1,oak"] {
        refuses(format!("{first}{body}"), "", &["line 1", "not a number"]);
    }
}

#[test]
fn the_index_that_pandas_read_back_is_an_identifier() {
    let text = rewritten(|n, line| match n {
        0 => format!("Unnamed: 0.1,Unnamed: 0,{line}"),
        _ => format!("{},{},{line}", n * 5 % 19, n * 7 % 19),
    });
    assert_eq!(reads(&text, "").0.digest(), clean().digest());
    assert_eq!(reads(&text, "--keep 2").0.features.len(), 4);
}

#[test]
fn doubtful_decimal_marks_are_asked_about() {
    let first = |text, arguments| numbers(&reads(text, arguments).0.features[0]).to_vec();
    for text in ["x\n1,5\n2,25\n3,5\n", "x\n1,5\n2\n3,5\n", "x\n1,5\n2\n3\n", "1,5\n3,05\n"] {
        refuses(text, "", &["\"1,5\"", "--delimiter semicolon"]);
        assert_eq!(first(text, "--delimiter semicolon")[0], 1.5);
    }
    for text in ["a;b\n11.560;0,5\n11,2;1,5\n", "a;b\n11.560;1\n594;2\n"] {
        refuses(text, "--no-label", &["line 2", "11.560", "--decimal"]);
        assert_eq!(first(text, "--no-label --decimal comma")[0], 11560.0);
    }
    assert_eq!(first("a;b\n11.560;0,5\n594;1,5\n", "--no-label"), [11560.0, 594.0]);
}

#[test]
fn tables_of_words_keep_their_first_row() {
    let rows = "red,round,yes\nblue,flat,no\nred,flat,no\nblue,round,no\nred,round,yes\n";
    assert_eq!(reads(rows, "").0.rows(), 5);
    assert_eq!(reads(format!("colour,shape,class\n{rows}"), "").0.rows(), 5);
    let numbered: String = rows.lines().zip(1..).map(|(row, n)| format!("{n},{row}\n")).collect();
    assert_eq!(
        names(&reads(format!(",colour,shape,class\n{numbered}"), "").0),
        ["colour", "shape"]
    );
}

#[test]
fn a_damaged_first_row_is_not_taken_for_a_title() {
    let body = rewritten(|n, line| if n == 0 { String::new() } else { line.into() });
    refuses(format!("4.4,24.8{body}"), "", &["line 1", "2 cells"]);
    refuses(format!("4.4O,24.8,1.1,oak{body}"), "", &["line 1", "4.4O"]);
    refuses(format!("a,b,c,d,e,f{body}"), "", &["line 1", "6 cells"]);
    assert_eq!(reads(format!(",,,oak{body}"), "").0.rows(), 19);
    assert_eq!(reads(format!("a,b,c,d,e,f{body}"), "--skip-lines 1").0.rows(), 18);
}

#[test]
fn faults_name_their_line() {
    let with = |new: &'static str| rewritten(|n, line| if n == 5 { new } else { line }.into());
    refuses(with("1,2,3,oak,4"), "", &["line 6", "5 cells"]);
    refuses(with("1,inf,3,oak"), "", &["line 6", "length", "infinite"]);
    refuses(with("1,1e999,3,oak"), "", &["line 6", "length", "infinite"]);
    refuses(with("1,2,3,\"oak"), "", &["line 6", "quote"]);
    refuses(with("1,2,3,\"oak\n1,2,3,\"elm\""), "", &["line 6", "quote"]);
    refuses(
        with("1,2,3,\"two\nlines\"\n1,x,3,oak").replace('\n', "\r\n"),
        "",
        &["line 8", "\"x\""],
    );
    refuses(with("1,\u{1b}[31mx\u{1b}y,3,oak"), "", &["x\\u{1b}y"]);
    refuses("", "", &["no rows"]);
    refuses("x;class\n1;\"a\n2;b\n", "", &["line 2", "quote"]);
    refuses(clean_text(), "--label 9", &["--label", "width"]);
    refuses(clean_text(), "--label class --ignore 4", &["class", "--ignore"]);

    let sums: Vec<String> =
        clean().features.iter().map(|c| format!("{:.2}", numbers(c).iter().sum::<f64>())).collect();
    refuses(format!("{}{},\n", clean_text(), sums.join(",")), "", &["totals"]);
}

#[test]
fn numbers_are_read_in_their_columns_notation() {
    let first = |text: &str, arguments| numbers(&reads(text, arguments).0.features[0]).to_vec();
    assert_eq!(first("a;b\n1.234,5;0,5\n−2;0,25\n3.000;1\n", ""), [1234.5, -2.0, 3000.0]);
    assert_eq!(first("a,b\n\"1,234\",0.5\n7.5,0.25\n", ""), [1234.0, 7.5]);
    assert_eq!(first("a;b\n1,234;2,500\n7,125;3,100\n", ""), [1.234, 7.125]);
    assert_eq!(first("a,b\n12.5%,$1.5\n-3%,$2\n", ""), [12.5, -3.0]);
    let unclear = "a,b\n\"1,234\",1\n\"2,500\",2\n";
    refuses(unclear, "--no-label", &["line 2", "--decimal"]);
    assert_eq!(first(unclear, "--no-label --decimal point"), [1234.0, 2500.0]);
    let options = ReadOptions { decimal: Some(Decimal::Comma), ..flags("--no-label") };
    assert_eq!(numbers(&try_read(unclear, &options).unwrap().0.features[0]), [1.234, 2.5]);
}

#[test]
fn a_columns_kind_comes_from_all_its_rows() {
    let table = |numbers, words| {
        format!("x,code,y\n{}{}", "0.5,07,1.5\n".repeat(numbers), "1.5,b,0.5\n".repeat(words))
    };
    let Values::Text { names, .. } = &reads(table(300, 400), "").0.features[1].values else {
        panic!("most cells are words")
    };
    assert_eq!(names, &["07", "b"]);
    refuses(table(400, 300), "", &["line 402", "code", "--text"]);
    assert!(reads(table(400, 300), "--text code").1.contains("4 features"));
}

#[test]
fn the_label_is_found_or_asked_for() {
    let needed = ReadOptions { need: LabelNeed::Required, ..flags("") };
    let label = |(table, _): (Table, String)| table.label.map(|label| label.column);
    let rows = |first: [&str; 2], last: [&str; 2]| -> String {
        let row = |n: usize| format!("{},{n}.5,{}\n", first[n % 2], last[n / 3]);
        format!("a,b,c\n{}", (0..6).map(row).collect::<String>())
    };
    let (words, whole, real) = (["p", "q"], ["01", "02"], ["0.5", "0.7"]);
    assert_eq!(label(reads(rows(real, words), "")).unwrap(), "c");
    assert_eq!(label(reads(rows(words, real), "")).unwrap(), "a");
    assert_eq!(label(reads(rows(words, words), "")), None);
    assert_eq!(label(reads(rows(words, words).replace("a,b", "TARGET,b"), "")).unwrap(), "TARGET");
    assert_refused(try_read(rows(words, whole), &needed), &["--label", "\"c\", \"a\""]);
    assert_refused(try_read(rows(real, real), &needed), &["--label"]);
    refuses(rows(real, whole), "", &["--label", "--no-label"]);
    assert_eq!(try_read(rows(real, whole), &needed).unwrap().0.label.unwrap().classes, whole);
}

#[test]
fn gaps_and_spellings_among_classes() {
    let label = |cells: &str| {
        let rows: String = cells.split(' ').zip(0..).map(|(c, n)| format!("{n}.5,{c}\n")).collect();
        let (table, line) = reads(format!("x,class\n{rows}"), "");
        (table.label.as_ref().unwrap().classes.join(" "), table.labelled_rows().len(), line)
    };
    for (cells, classes, labelled) in [
        ("a NA None ? ", "NA None a", 3),
        ("\"a\" NA \"NA\" \"b\"", "NA a b", 3),
        ("10 9 NA NaN", "9 10", 2),
        ("a a a A", "a", 4),
        ("a a A", "A a", 3),
        ("0 1.0 1 0.0", "0 1", 4),
        ("1.1 1.10", "1.1 1.10", 2),
    ] {
        let found = label(cells);
        assert_eq!((found.0.as_str(), found.1), (classes, labelled), "{cells}");
    }
    assert!(label("a a A ?").2.contains("\"A\" and \"a\"; 1 row without a label"));
}

#[test]
fn identifiers_and_copies_can_be_kept() {
    let text = rewritten(|n, line| match n {
        0 => format!("\"no, sorted\",name,{line}"),
        _ => format!("{},leaf {n},{line}", 3 * n),
    });
    assert_eq!(reads(&text, "").0.digest(), clean().digest());
    assert_eq!(
        names(&reads(&text, "--keep 'no, sorted' --ignore 3,mass").0),
        ["no, sorted", "length"]
    );
    let kept = read(&sample("label-copy.csv"), &flags("--keep species_no")).unwrap().0;
    assert_eq!(kept.features.len(), 4);
}

#[test]
fn folds_are_numbered_in_sorted_order() {
    let options = ReadOptions { fold_column: Some("fold".into()), ..flags("") };
    let text = "x,class,fold\n0.5,a,10\n1.5,b,9\n2.5,a,10\n";
    let table = try_read(text, &options).unwrap().0;
    assert_eq!((names(&table), &table.folds), (vec!["x"], &Some(vec![1, 0, 1])));
    assert_refused(try_read(text.replace('9', ""), &options), &["line 3", "fold"]);
}

#[test]
fn arff_follows_its_declarations() {
    let head = "@relation r\n@attribute code {1,2}\n@attribute x real\n@attribute class {NA,'it\\'s'}\n@data\n";
    let (table, line) =
        reads(format!("{head}1,0.5,NA\n2 ? 'it\\'s' % so\n{{0 2}}\n{{0 2,1 2,2 ?}}\n"), "");
    assert!(line.contains("4 rows, 3 features"), "{line}");
    assert_eq!(table.features[1], Column::numbers("x", vec![0.5, f64::NAN, 0.0, 2.0]));
    assert_eq!(table.label.as_ref().unwrap().classes, ["NA", "it's"]);
    assert_eq!(table.labelled_rows(), [0, 1, 2]);
    refuses(format!("{head}3,0.5,NA\n"), "", &["line 6", "code"]);
    refuses(format!("{head}1,0.5\n"), "", &["line 6", "2 cells"]);
    refuses(format!("{head}{{7 1}}\n"), "", &["line 6", "index"]);
}

#[test]
fn workbooks_find_their_table() {
    let (table, reading) = read(&sample("sheets.xlsx"), &flags("")).unwrap();
    assert_eq!(table.digest(), clean().digest());
    assert!(reading.to_string().contains("sheet \"Spring\""), "{reading}");
    assert_eq!(read(&sample("sheets.xlsx"), &flags("--sheet 3")).unwrap().0.rows(), 6);
    assert_refused(read(&sample("sheets.xlsx"), &flags("--sheet Winter")), &["Autumn"]);
    assert_refused(read(&sample("far-cell.xlsx"), &flags("")), &["line 1048576", "column 16384"]);
}

#[test]
fn limits_are_named() {
    refuses(format!("{}\n", "0.5,".repeat(70_000)).repeat(2), "", &["65,536"]);
    let attributes: String = (0..50_000).map(|n| format!("@attribute a{n} real\n")).collect();
    refuses(
        format!("@relation r\n{attributes}@data\n{}", "{}\n".repeat(4100)),
        "",
        &["200 million"],
    );
    let notes = |values: usize| -> String {
        let rows: String =
            (0..2 * values).map(|n| format!("{n}.5,note {},0.{n}\n", n / 2)).collect();
        format!("x,note,y\n{rows}")
    };
    refuses(notes(11_000), "", &["200 million", "note", "--ignore"]);
    refuses(notes(100_000), "", &["65,536", "note", "--ignore"]);
}

/// Large enough for the bulk reader, with a rare oddity that the general one must take over.
fn large_table(delimiter: &str, line_end: &str) -> String {
    let row = |n: usize| {
        let (x, note) = match n % 9000 {
            1 => ("NA".into(), "\" é \"".into()),
            2 => ("\"-1e3\"".into(), "NA".into()),
            8000 => ("?".into(), "\"two\nlines\"".into()),
            _ => (format!("{}", n as f64 / 7.0), format!("\"n{}\"", n % 5)),
        };
        [n.to_string(), x, note, format!("{}", n % 11), format!("c{}", n % 3)].join(delimiter)
    };
    let header = ["id", "x", "note", "y", "class"].join(delimiter);
    std::iter::once(header).chain((0..30_000).map(row)).map(|line| line + line_end).collect()
}

#[test]
fn large_files_read_as_small_ones_do() {
    // Lines that end in a lone return never go in bulk.
    let expected = reads(large_table(",", "\r"), "").0;
    assert_eq!(expected.rows(), 30_000);
    for (delimiter, line_end) in [(",", "\n"), (", ", "\r\n"), ("  ", "\n"), ("\t", "\t\n")] {
        assert!(reads(large_table(delimiter, line_end), "").0 == expected, "{delimiter:?}");
    }
    let text = large_table(",", "\n");
    let insert = |lines: &str| text.replace("\n20000,", &format!("\n{lines}\n20000,"));
    assert!(reads(insert(",,,,\n"), "").0 == expected);
    for fault in ["1,2,\"n1\",3", "1,2,\"n1\",3,c1,4", "1,2x,\"n1\",3,c1", "1,inf,\"n1\",3,c1"] {
        refuses(insert(fault), "", &["line 20004"]);
    }
    let rows_in_a_cell = format!("1,2,\"{}\",3,c1", "1,2,n1,3,c1\n".repeat(30_000));
    assert_eq!(reads(insert(&rows_in_a_cell), "").0.rows(), 30_001);
}

#[test]
fn numbers_in_large_files_are_the_nearest_floats() {
    let mut rng = Seed(0).rng();
    let mut cell = |n: usize| {
        let number = rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-12..12));
        let (places, whole) = (rng.random_range(0..26), rng.random_range(0..1u64 << 20));
        match n % 6 {
            0 => format!("{number}"),
            1 => format!("{number:.places$}"),
            2 => format!("{:.places$}e{:+03}", number % 10.0, rng.random_range(-30..30)),
            3 => format!("{number:.places$E}"),
            4 => format!("{whole:00$}.", places / 2),
            // As near to halfway between two floats as 19 digits come.
            _ => format!("1{}", &format!("{:.18}", (2 * whole + 1) as f64 / 2f64.powi(53))[1..]),
        }
    };
    let cells: Vec<String> = (0..30_000).map(&mut cell).collect();
    let table = reads(format!("x\n{}\n", cells.join("\n")), "").0;
    assert_eq!(table.rows(), cells.len());
    for (cell, number) in cells.iter().zip(numbers(&table.features[0])) {
        assert_eq!(number.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{cell}");
    }
}

fn against(training: &Table, text: &str) -> Result<(Table, String)> {
    let scaler = Scaler::fit(training).unwrap();
    let label = training.label.as_ref().map(|label| label.column.as_str());
    with_file(text, |path| {
        let (table, _, mut rows) = read_for(path, &scaler, label, &flags(""))?;
        let mut csv = Vec::new();
        rows.write_csv(&mut csv, &["category"], |row| vec![row.to_string()])?;
        Ok((table, String::from_utf8(csv).unwrap()))
    })
}

#[test]
fn new_rows_are_matched_to_the_training_columns() {
    let headerless = read(&sample("no-header.data"), &flags("")).unwrap().0;
    for (training, text, has_label) in [
        (&clean(), "Mass,note,width,length\n1.16,x,4.48,24.83\n", false),
        (&clean(), "class,length,mass,width\noak,24.83,1.16,4.48\n", true),
        (&clean(), "4.48,24.83,1.16\n", false),
        (&clean(), "4.48,24.83,1.16,oak\n", true),
        (&clean(), "2,4.48,24.83,1.16\n", true),
        (&headerless, "4.48,24.83,1.16,oak\n", true),
        (&headerless, "a,b,c\n4.48,24.83,1.16\n", false),
    ] {
        let table = against(training, text).unwrap().0;
        assert_eq!(table.features, training.select(&[0]).features, "{text}");
        assert_eq!(table.label.is_some(), has_label, "{text}");
    }
    assert_refused(against(&clean(), "width,length\n1,2\n"), &["mass"]);
    assert_refused(against(&clean(), "1,2\n"), &["2 columns"]);
    assert_refused(against(&clean(), "width,length,mass\n1,x,3\n"), &["line 2", "length"]);

    let coded = reads("code,x,class\n1,0.5,a\nb,1.5,b\nc,2.5,b\nb,3.5,a\n", "").0;
    let table = against(&coded, "x,code\n,1\n").unwrap().0;
    let scaled = Scaler::fit(&coded).unwrap().apply(&table).unwrap();
    assert_eq!((scaled.matrix.values(), scaled.filled), (&[1.0, 0.0, 0.0, 0.5][..], 1));
}

#[test]
fn new_rows_may_have_a_header_of_numbers() {
    for (header, reordered) in [("0,1,2", "2,0,1"), ("1990,2000,2010", "2010,1990,2000")] {
        let training = reads(format!("{header}\n5,6,7\n8,9,3\n"), "--header --no-label").0;
        for text in [format!("{header}\n5,6,7\n"), format!("{reordered}\n7,5,6\n")] {
            assert_eq!(
                against(&training, &text).unwrap().0.features,
                training.select(&[0]).features
            );
        }
        assert_eq!(against(&training, &format!("5,6,7\n{header}\n")).unwrap().0.rows(), 2);
    }
}

#[test]
fn rows_are_written_back_as_typed_but_not_as_formulas() {
    let text = "Title\nwidth;length;mass;=note;category\n-4,50;1e2;NA;=1+1;a\n\n1;+2;;-A1;@b\n";
    assert_eq!(
        against(&clean(), text).unwrap().1,
        "width,length,mass,'=note,category (input),category\n\
         \"-4,50\",1e2,NA,'=1+1,a,0\n1,+2,,'-A1,'@b,1\n"
    );
}

fn sample_names() -> Vec<String> {
    let files = std::fs::read_dir(Path::new(&sample(""))).unwrap();
    let mut names: Vec<_> = files.map(|f| f.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_files_are_read_or_refused(
        name in select(sample_names()),
        edits in prop::collection::vec(
            (any::<Index>(), 0..40usize, select(&b"\"',; \t\r\n{}%?#-.e09\\\0\xff\xc3"[..]), 0..4usize),
            1..6,
        ),
        end in prop::option::weighted(0.3, any::<Index>()),
    ) {
        let mut bytes = std::fs::read(sample(&name)).unwrap();
        for (place, removed, byte, added) in edits {
            let start = place.index(bytes.len() + 1);
            let end = (start + if removed < 30 { removed % 2 } else { removed }).min(bytes.len());
            bytes.splice(start..end, std::iter::repeat_n(byte, added));
        }
        bytes.truncate(end.map_or(usize::MAX, |end| end.index(bytes.len() + 1)));
        let scaler = Scaler::fit(&clean()).unwrap();
        let outcomes = with_file(&bytes, |path| [
            read(path, &flags("")).and_then(|(table, _)| Scaler::fit(&table)?.apply(&table)),
            read_for(path, &scaler, Some("class"), &flags("")).and_then(|(table, _, mut rows)| {
                rows.write_csv(std::io::sink(), &["row"], |row| vec![row.to_string()])?;
                scaler.apply(&table)
            }),
        ]);
        for outcome in outcomes {
            match outcome {
                Ok(scaled) => prop_assert!(scaled.matrix.values().iter().all(|v| (0.0..=1.0).contains(v))),
                Err(error) => prop_assert!(matches!(error, Error::Input(_)), "{error}"),
            }
        }
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_back(
        cells in prop::collection::vec("[a-cé][a-c,;\"\n' |]{0,5}[a-c\"]", 3..12),
        delimiter in select(&b",;\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["x", "note", "y"]).unwrap();
        for (row, cell) in cells.iter().enumerate() {
            writer.write_record([&format!("{row}.5"), cell, "-0.25"]).unwrap();
        }
        let (table, _) = reads(writer.into_inner().unwrap(), "--keep note");
        prop_assert_eq!(&table.features[1], &Column::text("note", &cells));
    }
}
