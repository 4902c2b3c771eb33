//! Large files, and the limits.

use ccf_search::random::Seed;
use rand::RngExt;

use super::{numbers, reads, refuses};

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
