//! Rows from a pipe, one at a time.

use std::io::{Cursor, Write};

use ccf_search::table::{RowStream, Scaler, Value};

use super::{assert_refused, clean, flags};

fn open(input: impl std::io::Read + Send + 'static) -> ccf_search::Result<RowStream> {
    RowStream::open(
        input,
        &Scaler::fit(&clean()).unwrap(),
        Some("class"),
        &flags("--unlabelled -1"),
    )
}

/// Each row's numbers and class, or its error.
fn rows(text: impl Into<Vec<u8>>) -> Vec<String> {
    let (mut stream, mut rows) = (open(Cursor::new(text.into())).unwrap(), Vec::new());
    while let Some(row) = stream.next_row().unwrap() {
        rows.push(row.map_or_else(
            |error| error.to_string(),
            |row| {
                let cells = row.values.iter().map(|value| match value {
                    Value::Number(number) => format!("{number} "),
                    other => panic!("{other:?}"),
                });
                cells.collect::<String>() + row.class.unwrap_or("none")
            },
        ));
    }
    rows
}

#[test]
fn cells_mean_what_they_do_in_a_file() {
    for text in [
        "width,length,mass,class\n1.5,2000,n/a,oak\n0.25,3,4,-1\n",
        "\u{feff}# logger, 7\r\nClass;mass;note;length;width\r\n\"oak\";;x;2.000;1,5\r\n\r\n# again\r\nNA;4;;3;0,25",
        "width\tlength\tmass\tclass\r1.5\t2,000\t?\toak\r0.25\t3\t4\t\r",
    ] {
        assert_eq!(rows(text), ["1.5 2000 NaN oak", "0.25 3 4 none"], "{text}");
    }
    assert_eq!(rows("1.5,2,3\n4,5,6\n"), ["1.5 2 3 none", "4 5 6 none"]);
    assert_refused(open(Cursor::new("width,length\n")), &["mass"]);
}

#[test]
fn a_bad_row_does_not_end_the_stream() {
    let found = rows(b"width,length,mass\n1,x,3\n1,2\n1,\"2,3\n1,\xff,3\n,,\n\"1\",2,3\n");
    let expected = [
        "line 2, column \"length\"",
        "line 3 has 2",
        "line 4, column 2",
        "line 5 is not",
        "NaN NaN NaN",
        "1 2 3",
    ];
    assert!(
        found.len() == 6 && found.iter().zip(expected).all(|(row, start)| row.starts_with(start)),
        "{found:?}"
    );
}

#[test]
fn rows_are_given_as_they_come_and_written_back() {
    let (reader, mut pipe) = std::io::pipe().unwrap();
    pipe.write_all(b"mass;width;length;category\n1,5;2;3;=x\n4;5\n# later\n7;8").unwrap();
    let (mut stream, mut out) = (open(reader).unwrap(), Vec::new());
    stream.write_header(&mut out, &["category"]).unwrap();
    for (is_good, is_drained) in [(true, false), (false, true), (true, true)] {
        if stream.is_drained() {
            pipe.write_all(b";9;\n").unwrap();
        }
        assert_eq!(stream.next_row().unwrap().unwrap().is_ok(), is_good);
        assert_eq!(stream.is_drained(), is_drained);
        stream.write_row(&mut out, ["0"]).unwrap();
    }
    let expected =
        "mass,width,length,category (input),category\n\"1,5\",2,3,'=x,0\n4,5,,,0\n7,8,9,,0\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}
