//! Rows for a model that has fixed the columns.

use ccf_search::Result;
use ccf_search::table::{Answers, Scaler, Table, read, read_for};

use super::{assert_refused, clean, flags, reads, sample, with_file};

fn against(training: &Table, text: &str) -> Result<(Table, String)> {
    let scaler = Scaler::fit(training).unwrap();
    let label = training.label.as_ref().map(|label| label.column.as_str());
    with_file(text, |path| {
        let (table, _, mut rows) = read_for(path, &scaler, label, &flags(""))?;
        let mut csv = Vec::new();
        let numbers = Vec::from_iter(0..table.rows() as u32);
        rows.write(&mut csv, None, &[("category", Answers::Counts(&numbers))])?;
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
