use serde_json::json;

use crate::harness::Folder;

#[test]
fn the_time_and_the_value_are_found() {
    let cases = [
        ("a,b\n7,5\n3,6\n", "", Some("7")),
        ("run,time\n7,5\n8,6\n9,7\n", "", Some("7")),
        ("flow,Year\n5,1871\n6,1872\n", "", Some("1871")),
        ("5,2020-01\n6,2020-02\n", "", Some("2020-01")),
        ("year,flow,remarks\n1871,5,ok\n1872,6\n", "", Some("1871")),
        ("1871,5,ok\n1872,9,ok\n1873,6,ok\n", "", Some("1871")),
        (
            ",date,flow\n0,1/2/20,5\n1,2/2/20,6\n2,3/2/20,9\n",
            "",
            Some("1/2/20"),
        ),
        ("a,Peak Flow,c\n1.5,5,3\n", "--column peak_flow", None),
        ("a,b,c\n1.5,5,007\n", "--column B --time 3", Some("007")),
        ("id,2024\n1,5\n2,6\n", "--column 2024", Some("1")),
        ("5,a\n6,b\n", "--column 1", None),
        ("level,remarks\n5,ok\n9,ok\n4,ok\n", "", None),
    ];
    for (text, flags, time) in cases {
        let rows = Folder::with(text).json_lines(&format!("track in.csv {flags}"));
        let first = [&rows[0]["time"], &rows[0]["value"]];
        assert_eq!(first, [&json!(time), &json!(5.0)], "{text:?}");
    }
}

#[test]
fn an_unclear_choice_lists_the_columns() {
    let folder = Folder::with("time,load,errors\n1,0.5,3\n2,0.7,9\n");
    folder.assert_fails("track in.csv", 2, &["--column", "load, errors"]);
    folder.assert_fails(
        "track in.csv --column lead",
        2,
        &["lead", "time, load, errors"],
    );
    folder.assert_fails("track in.csv --column load,errors", 2, &["2 columns"]);
    folder.assert_fails("track in.csv --column load --by load", 2, &["twice"]);
}

#[test]
fn times_are_never_tracked_in_place_of_bad_values() {
    for text in ["id,price\n3,$5\n7,€6\n", "17000,on\n17003,off\n17009,on\n"] {
        Folder::with(text).assert_fails("track in.csv", 1, &["column 2", "not a finite number"]);
    }
    Folder::with("year,flow,note\n1871,?,ok\n").assert_fails("track in.csv", 2, &["flow, note"]);
}

#[test]
fn what_is_skipped_or_guessed_is_noted() {
    for (text, note) in [
        ("Nile\n\nyear,flow\n1871,5\n", "skipped line 1 as a heading"),
        (
            "year,flow\n1871,5\n1872,6\nTotal,11\n",
            "footer from line 4",
        ),
        (
            "flow\n5\n\n6\n",
            "line 3; if they are missing values, pass --keep-blank-rows",
        ),
        ("day,flow\n,m3/s\nMon,5\n", "line 2 as a row of units"),
        ("about 5\n6\n", "--no-header"),
        ("12,5\n11,5\n14,5\n", "--delimiter comma"),
    ] {
        let run = Folder::with(text).command("track in.csv").output().unwrap();
        let message = String::from_utf8(run.stderr).unwrap();
        assert!(
            run.status.success() && message.contains(note),
            "{text:?}: {message}"
        );
    }
}

#[test]
fn a_file_without_data_is_named() {
    for text in ["", "time,value\n"] {
        Folder::with(text).assert_fails("changes in.csv", 1, &["in.csv has no data rows"]);
    }
    Folder::with("").assert_fails("track absent.csv", 1, &["cannot read absent.csv"]);
}

#[test]
fn totals_below_the_data_are_skipped_whatever_their_label() {
    for footer in ["Grand Total,18", "Total:,18", ",18"] {
        let folder = Folder::with(format!("day,sales\nMon,5\nTue,6\nWed,7\n{footer}\n"));
        assert_eq!(folder.json_lines("track in.csv").len(), 3, "{footer}");
    }
    for row in ["Total Energies,18", ",8", ",18\nFri,6"] {
        let folder = Folder::with(format!("day,sales\nMon,5\nTue,6\nWed,7\n{row}\n"));
        assert_eq!(
            folder.json_lines("track in.csv").len(),
            3 + row.lines().count(),
            "{row}"
        );
    }
}

#[test]
fn a_missing_mark_that_is_a_number_matches_however_it_is_written() {
    let rows = Folder::with("t;v\na;1\nb;-999\nc;-999.0\nd;-999,00\n")
        .json_lines("track in.csv --missing -999");
    assert!(rows.len() == 4 && rows[1..].iter().all(|row| row["value"].is_null()));
}

#[test]
fn a_guess_is_pointed_out() {
    Folder::with("day;v\n1;1.120\n2;1.250\n").assert_fails("track in.csv", 0, &["--decimal comma"]);
    let sparse = Folder::with("observation,feature\n82,a\n370,a\n892,b\n");
    sparse.assert_fails(
        "discover in.csv --ahead 9",
        0,
        &["889 numbers", "not counted", "-n"],
    );
}
