//! What each column is, and what its cells mean.

use ccf_search::table::{Decimal, LabelNeed, ReadOptions, Table, Values, read};

use super::{
    assert_refused, clean, flags, names, numbers, reads, refuses, rewritten, sample, try_read,
};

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
