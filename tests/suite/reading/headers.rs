//! Telling the header from a title and from a row.

use super::{clean, clean_text, names, reads, refuses, rewritten};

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
    for first in [
        "?,NA,,oak",
        "NaN,24.8,?,oak",
        "?,?,?,yew",
        "n/a,null,1.1,oak",
        "-,-,-,yew",
        "#N/A,2,1,oak",
    ] {
        assert_eq!(reads(format!("{first}{body}"), "").0.rows(), 19, "{first}");
    }
    refuses(format!("lost,torn,1.1,oak{body}"), "", &["line 1", "not a number"]);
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
