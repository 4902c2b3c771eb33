//! Types that a file declares hold, and what passes through `predict` is not changed.

use std::path::Path;

use ccf_search::table::{Answers, Column, Scaler, Table, read, read_for};

use super::{assert_refused, flags, names, numbers, reads, sample, with_file};
use crate::support::Sandbox;

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(sample(name)).unwrap()
}

/// The table's rows with a `category`, in a file of this name.
fn passed(input: &[u8], output: &str) -> Vec<u8> {
    let scaler = Scaler::from_bounds([("temp".into(), 0.0, 1.0)]).unwrap();
    with_file(input, |path| {
        let (table, _, mut rows) = read_for(path, &scaler, None, &flags("")).unwrap();
        let (counts, mut written) = (vec![7; table.rows()], Vec::new());
        let added = [("category", Answers::Counts(&counts))];
        rows.write(&mut written, Some(Path::new(output)), &added).unwrap();
        written
    })
}

fn text(input: &[u8]) -> String {
    String::from_utf8(passed(input, "o.csv")).unwrap()
}

#[test]
fn a_percent_format_belongs_to_its_cell_and_every_error_is_a_gap() {
    let table = reads(bytes("formats.xlsx"), "").0;
    assert_eq!(names(&table), ["temp", "padded", "share"]);
    assert_eq!(numbers(&table.features[0])[..2], [1.5, 2.5]);
    assert_eq!(numbers(&table.features[1])[..2], [0.25, 0.5]);
    assert_eq!(numbers(&table.features[2])[..2], [25.0, 50.0]);
    assert_eq!(numbers(&table.features[0]).iter().filter(|cell| cell.is_nan()).count(), 3);
}

#[test]
fn codes_stay_codes_however_late_they_come() {
    for code in ["01067", "+4930123", "12345678901234567"] {
        let input = format!("temp,code,count\n{}0.5,{code},3\n", "1.5,10115,2\n".repeat(300));
        let written = passed(input.as_bytes(), "o.parquet");
        assert!(text(&written).ends_with(&format!("0.5,{code},3,7,7\n")), "{code}");
        let table = reads(written, "--no-label").0;
        assert_eq!(
            table.features[1],
            Column::text("code", [&["10115"; 300][..], &[code]].concat())
        );
        assert_eq!(numbers(&table.features[2])[300], 3.0);
    }
}

#[test]
fn declared_types_hold_and_pass_through() {
    let check = |(table, line): (Table, String)| {
        assert!(line.contains("\"wait\", \"at\" (dates or times)"), "{line}");
        assert!(line.contains("\"code\" has 3 values"), "{line}");
        assert_eq!(table.label.unwrap().classes, ["1", "2"]);
    };
    let once = passed(&bytes("declared.parquet"), "o.parquet");
    let twice = passed(&once, "o.parquet");
    for file in [bytes("declared.parquet"), once, twice.clone()] {
        check(reads(&file, ""));
        let row = "0.5,0101,1 days 00:00:01.500,2026-01-01 00:00:00.000000001+00:00,\
                   00000000-0000-0000-0000-0000000000ff,1,";
        assert!(text(&file).contains(row), "{}", text(&file));
    }
    let added = "class,category (input),category (input 2),category\n";
    assert!(text(&twice).contains(added), "{}", text(&twice));
}

#[test]
fn a_rare_way_of_typing_a_class_is_a_slip() {
    let rows =
        String::from_iter((0..20).map(|row| format!("{row}.5,{}\n", ["oak", "elm"][row % 2])));
    let table = reads(format!("x,class\n{rows}1.5,oak.\n2.5,\u{ff45}lm\n"), "").0;
    assert_eq!(table.label.unwrap().counts(), [11, 11]);
}

#[test]
fn a_tsv_file_has_tabs() {
    let written = passed(b"temp,flow,note\n1.5,2.5,\"a,b\"\n3,4,\"c\td\"\n", "o.tsv");
    assert_eq!(written, b"temp\tflow\tnote\tcategory\n1.5\t2.5\ta,b\t7\n3\t4\t\"c\td\"\t7\n");
}

#[test]
fn a_folder_of_parts_is_one_table() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("t")).unwrap();
    for part in [9, 10, 11] {
        let rows = String::from_iter((0..8).map(|row| format!("{part}.{row}5,c{}\n", row % 2)));
        let file = passed(format!("temp,class\n{rows}").as_bytes(), "o.parquet");
        sandbox.write(&format!("t/part.{part}.parquet"), file);
    }
    sandbox.write("t/.part.9.parquet.crc", "x");
    let read = || read(sandbox.path("t").to_str().unwrap(), &flags(""));
    let table = read().unwrap().0;
    assert!(table.rows() == 24 && numbers(&table.features[0]).is_sorted());
    let (_, err) = sandbox.expect(0, "nmcs --dataset t --budget 5 --folds 0");
    assert!(err.contains("t: 24 rows"), "{err}");
    sandbox.run("fit --dataset t/ --out m.json");
    sandbox.run("predict --dataset t --model m.json --out o.parquet");
    let direct = sandbox.run("predict --dataset t --model m.json");
    let copied = sandbox.run("predict --dataset o.parquet --model m.json");
    assert_eq!((direct.lines().count(), copied.lines().count()), (25, 25));
    let mut pairs = direct.lines().zip(copied.lines()).skip(1);
    assert!(pairs.all(|(a, b)| b.to_lowercase().starts_with(a)));

    sandbox.write("t/part.12.parquet", bytes("declared.parquet"));
    assert_refused(read(), &["part.12.parquet", "other columns"]);
}

#[test]
fn a_suite_takes_every_table_and_guesses_no_label() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("s")).unwrap();
    let iris = include_str!("../../../datasets/iris.csv");
    sandbox.write("s/wine.csv", include_str!("../../../datasets/wine.csv"));
    sandbox.write("s/LICENSE.txt", "MIT");
    sandbox.write("s/license_plates.csv", iris);
    let score = "score --ccf weber --dataset s --folds 0";
    assert!(sandbox.expect(0, score).1.contains("license_plates.csv: 150 rows"));
    sandbox.write("s/license_plates.csv", iris.replace("class", "region"));
    sandbox.refuses(score, "a suite does not guess");
}
