//! Files as people save them, read through the library.

mod cells;
mod columns;
mod headers;
mod large;
mod new_rows;
mod packed;
mod properties;
mod stream;
mod typed;

use ccf_search::table::{Column, ReadOptions, Scaler, Table, Values, read};
use ccf_search::{Error, Result};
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
    let message = crate::support::flagged(&message);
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
    assert_eq!(
        reads(encoding_rs::WINDOWS_1252.encode(&text).0, "--encoding windows-1252").0,
        expected
    );
    assert_eq!(reads(big_endian(&format!("\u{feff}{text}")), "").0, expected);
    assert_eq!(reads(text.replacen('ü', "u\u{308}", 1), "").0, expected);
    assert_eq!(reads(format!("\u{feff}{text}"), "--encoding windows-1252").0, expected);
    refuses(big_endian(&text), "", &["--encoding"]);
    assert_eq!(reads(big_endian(&text), "--encoding utf-16be").0, expected);

    let late = format!("x,y,class\n{}2.5,1.5,grün\n", "1.5,2.5,oak\n".repeat(20_000));
    let late = encoding_rs::WINDOWS_1252.encode(&late).0;
    refuses(&late, "", &["line 20002", "--encoding windows-1252"]);
    refuses(&late, "--encoding euc-jp", &["line 20002", "EUC-JP"]);
    let table = reads(&late, "--encoding windows-1252").0;
    assert_eq!(table.label.unwrap().classes, ["grün", "oak"]);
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
