use serde_json::{Value, json};

use crate::harness::{Folder, steps, table};

/// Four weeks of hours, 20 higher in office hours, that rise by 10 at row 500. Two days are absent.
fn hourly() -> Folder {
    let noise = steps(&[0.0], 672, 1);
    let row = |hour: usize| {
        let value = 90.0
            + noise[hour]
            + 20.0 * f64::from((9..17).contains(&(hour % 24)))
            + 10.0 * f64::from(hour >= 548);
        format!("2025-02-{:02} {:02}:00,{value}\n", 1 + hour / 24, hour % 24)
    };
    let rows: String = (0..672)
        .filter(|hour| !(205..253).contains(hour))
        .map(row)
        .collect();
    Folder::with(format!("time,load\n{rows}"))
}

#[test]
fn the_season_and_the_change_are_told() {
    let folder = hourly();
    let found = folder.json("changes in.csv --plot out.svg");
    assert_eq!(
        found["seasons"],
        json!([{"period": 24.0, "duration": "1d"}])
    );
    assert_eq!(
        [&found["turns"], &found["pending"]],
        [&json!([]), &Value::Null]
    );
    let [change] = &found["changes"].as_array().unwrap()[..] else {
        panic!("{found}");
    };
    assert_eq!(
        [&change["index"], &change["kind"]],
        [&json!(500), &json!("level")]
    );
    assert!((change["percent"].as_f64().unwrap() - 1000.0 / 96.67).abs() < 0.5);
    assert!(
        folder
            .plot_texts("out.svg")
            .contains(&"segments with seasons".into())
    );
    assert_eq!(
        folder.json("changes in.csv --season 1d")["changes"][0]["index"],
        500
    );
    assert_eq!(
        folder.json("changes in.csv --season none")["seasons"],
        json!([])
    );

    let online = folder.json_lines("changes in.csv --online");
    assert_eq!(
        online
            .iter()
            .filter(|line| line["index"].as_u64() > Some(150))
            .count(),
        1
    );
    let eight_am = &folder.json_lines("track in.csv --details")[392];
    assert!(
        (eight_am["forecast"].as_f64().unwrap() - 110.0).abs() < 1.5,
        "{eight_am}"
    );
}

#[test]
fn bad_seasons_are_named() {
    let folder = Folder::with(table(&steps(&[0.0], 50, 1), 0));
    for (flags, part) in [
        ("changes in.csv --season 1d", "no dates or times"),
        ("track in.csv --season 1d", "no dates or times"),
        ("changes in.csv --season 1", "--season is 1"),
        ("changes in.csv --season soon", "soon"),
        ("changes in.csv --season 7 --season none", "none"),
        ("track in.csv --season 7 --hazard 0.1", "plain filter"),
    ] {
        folder.assert_fails(flags, 2, &[part]);
    }
}

#[test]
fn the_newest_rows_are_pending_and_can_fail_a_gate() {
    let folder = Folder::with(table(&steps(&[100.0, 130.0], 60, 1)[..62], 0));
    let found = folder.json("changes in.csv --fail");
    assert_eq!(
        [&found["changes"], &found["pending"]["time"]],
        [&json!([]), &json!("t60")]
    );
    assert!(folder.output("changes in.csv").contains("too few"));
    folder.output("changes in.csv --fail --pending --direction down");
    folder.assert_fails("changes in.csv --fail --pending", 3, &[]);
    folder.assert_fails("changes in.csv --fail --pending --online", 3, &[]);
    assert_eq!(folder.output("changes in.csv --online"), "");
    let last = folder
        .json_lines("changes in.csv --online --pending")
        .pop()
        .unwrap();
    assert_eq!(
        [&last["status"], &last["detected_at"]],
        [&json!("pending"), &json!(60)]
    );
}

#[test]
fn the_columns_that_moved_are_named() {
    let (a, b) = (steps(&[5.0, 5.0], 80, 1), steps(&[50.0, 30.0], 80, 2));
    let rows: String = a.iter().zip(b).map(|(a, b)| format!("{a},{b}\n")).collect();
    let folder = Folder::with(format!("a,b\n{rows}"));
    let offline = folder.json("changes in.csv --column a,b")["changes"][0].take();
    for change in [
        offline,
        folder
            .json_lines("changes in.csv --column a,b --online")
            .remove(0),
    ] {
        assert_eq!(
            [&change["index"], &change["moved"]],
            [&json!(80), &json!(["b"])]
        );
        assert_eq!(change["percent"][0], Value::Null);
    }
}
