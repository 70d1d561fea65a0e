use serde_json::json;

use crate::harness::{Folder, interleaved, of_stream, steps, table};

#[test]
fn a_step_is_reported_at_its_first_row() {
    let mut values = steps(&[0.0, 20.0], 60, 1);
    values[10] = f64::NAN;
    let folder = Folder::with(table(&values, 0));
    let found = folder.json("changes in.csv --plot out.svg");
    assert_eq!([&found["observations"], &found["missing"]], [120, 1]);
    let [change] = &found["changes"].as_array().unwrap()[..] else {
        panic!("{found}");
    };
    assert_eq!(
        [&change["index"], &change["time"]],
        [&json!(60), &json!("t60")]
    );
    let number = |name: &str| change[name].as_f64().unwrap();
    assert!(number("before").abs() < 0.5 && (number("after") - 20.0).abs() < 0.5);
    assert!(number("probability") > 0.99);
    assert_eq!(
        [&found["segments"][1]["start"], &found["segments"][1]["end"]],
        [60, 120]
    );
    assert!(folder.plot_texts("out.svg").contains(&"segments".into()));
    let text = folder.output("changes in.csv");
    assert!(
        text.starts_with("Found 1 change in 120 observations; 1 missing value."),
        "{text}"
    );
    assert!(text.contains("t60 to t119"), "{text}");
}

#[test]
fn dull_series_have_no_changes() {
    for text in [
        "5\n",
        "v\n5\n5\n5\n5\n5\n5\n5\n",
        "t,v\n1,\n2,NA\n3,\n",
        "v\nNA\n",
    ] {
        let found = Folder::with(text).json("changes in.csv --plot out.svg");
        assert_eq!(found["changes"], json!([]), "{text:?}");
    }
}

#[test]
fn several_columns_give_a_level_each() {
    let (a, b) = (steps(&[0.0, 20.0], 40, 1), steps(&[50.0, 30.0], 40, 2));
    let rows: String = a.iter().zip(b).map(|(a, b)| format!("{a},{b}\n")).collect();
    let folder = Folder::with(format!("a,b\n{rows}"));
    let found = folder.json("changes in.csv --column a,b");
    assert_eq!(found, folder.json("changes in.csv --column a --column b"));
    assert_eq!(found["changes"][0]["index"], 40);
    let after = |column: usize| found["changes"][0]["after"][column].as_f64().unwrap();
    assert!((after(0) - 20.0).abs() < 0.6 && (after(1) - 30.0).abs() < 0.6);
}

#[test]
fn streams_are_independent() {
    let (a, b) = (steps(&[0.0, 9.0], 45, 1), steps(&[0.0, -9.0, 0.0], 30, 2));
    let found = Folder::with(interleaved(&a, &b, 0)).json("changes in.csv --by sensor");
    for (name, values) in [("a", a), ("b", b)] {
        let alone = Folder::with(table(&values, 0)).json("changes in.csv");
        for list in ["changes", "segments"] {
            assert_eq!(
                json!(of_stream(found[list].as_array().unwrap(), name)),
                alone[list]
            );
        }
    }
}

#[test]
fn bad_values_and_flags_are_named() {
    let folder = Folder::with("t,v\n1,0\n\n2,1\n3,2\n");
    folder.assert_fails(
        "changes in.csv --family bernoulli",
        1,
        &["line 5, column 2", "0 or 1"],
    );
    folder.assert_fails(
        "changes in.csv --sensitivity -1",
        2,
        &["--sensitivity", "-1"],
    );
}
