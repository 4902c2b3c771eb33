//! Parquet and gzip, read and written. The Parquet files are from pandas, polars and pyarrow.

use std::io::{Cursor, Write};
use std::path::Path;

use ccf_search::table::{Answers, Column, Scaler, read, read_for};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{clean, clean_text, flags, names, reads, refuses, sample, with_file};

const PARQUET: [&str; 3] = ["pandas-snappy.parquet", "polars-zstd.parquet", "arrow-gzip.parquet"];

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(sample(name)).unwrap()
}

#[test]
fn packed_files_give_the_clean_table() {
    for name in PARQUET {
        let (table, line) = reads(bytes(name), "");
        assert_eq!((table.features, table.label), (clean().features, clean().label), "{name}");
        assert!(line.contains("dates or times"), "{line}");
    }
    for name in ["clean.csv", "quoted.arff", "workbook.xlsx", "unicode-text.txt", PARQUET[0]] {
        assert_eq!(reads(gzip(bytes(name)), "").0, reads(bytes(name), "").0, "{name}");
    }
    let text = clean_text();
    assert_eq!(
        reads([gzip(&text[..99]), gzip(&text[99..])].concat(), "").0.digest(),
        clean().digest()
    );
}

#[test]
fn damaged_files_are_called_so() {
    let mut packed = gzip(clean_text());
    refuses(&packed[..packed.len() - 20], "", &["gzip", "damaged"]);
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    refuses(&packed, "", &["gzip", "damaged"]);
    refuses(&bytes(PARQUET[0])[..900], "", &["Parquet", "damaged"]);
    refuses(&bytes("workbook.xlsx")[..900], "", &["xlsx", "damaged"]);
}

#[test]
fn limits_apply_to_what_is_unpacked() {
    refuses(gzip(vec![b'x'; 1 << 20]).repeat(70), "", &["line 1", "64 MB"]);

    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let mut book = archive.finish().unwrap().into_inner();
    let entry = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for unpacked_size in [22, entry + 24] {
        book[unpacked_size..][..4].copy_from_slice(&(300_u32 << 20).to_le_bytes());
    }
    refuses(book, "", &["sharedstrings", "256 MB"]);
}

#[test]
fn answers_are_written_in_the_format_of_the_files_name() {
    let scaler = Scaler::fit(&clean()).unwrap();
    let (counts, shares) = (Vec::from_iter((0..18).map(|n| n % 4)), [[0.25, f64::NAN]; 9].concat());
    let texts = [[Some("=a"), None, Some("b")]; 6].concat();
    let added = [
        ("n", Answers::Counts(&counts)),
        ("share", Answers::Numbers(&shares)),
        ("class", Answers::Texts(&texts)),
    ];
    for input in ["clean.csv", "workbook.xlsx"].into_iter().chain(PARQUET) {
        for output in ["a.csv", "a.csv.gz", "a.parquet"] {
            let mut rows = read_for(&sample(input), &scaler, None, &flags("")).unwrap().2;
            let mut written = Vec::new();
            rows.write(&mut written, Some(Path::new(output)), &added).unwrap();
            assert_eq!(written.starts_with(b"PAR1"), output == "a.parquet");
            assert_eq!(written.starts_with(b"\x1f\x8b"), output == "a.csv.gz");

            let options = flags("--label 'class (input)'");
            let table = with_file(written, |path| read(path, &options)).unwrap().0;
            let find = |name: &str| {
                &table.features[names(&table).iter().position(|&n| n == name).unwrap()]
            };
            assert!(clean().features.iter().all(|own| find(&own.name) == own), "{input} {output}");
            assert_eq!(table.label.as_ref().unwrap().codes, clean().label.unwrap().codes);
            assert_eq!(find("share"), &Column::numbers("share", shares.clone()));
            assert_eq!(
                find("n"),
                &Column::numbers("n", counts.iter().map(|&n| n.into()).collect())
            );
            let formula = if output == "a.parquet" { "=a" } else { "'=a" };
            assert_eq!(find("class"), &Column::text("class", [[formula, "?", "b"]; 6].concat()));
        }
    }
}
