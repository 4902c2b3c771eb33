//! Random files, damaged and sound.

use std::path::Path;

use ccf_search::Error;
use ccf_search::table::{Column, Scaler, read, read_for};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{clean, flags, reads, sample, with_file};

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
                rows.write(&mut std::io::sink(), None, &[])?;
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
