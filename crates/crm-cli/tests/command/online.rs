use serde_json::Value;

use crate::harness::{Folder, interleaved, of_stream, steps, table};

#[test]
fn a_change_is_printed_while_the_input_is_still_open() {
    let folder = Folder::with("");
    let mut live = folder.start("changes - --online");
    live.send(&table(&steps(&[0.0, 12.0], 60, 1)[..80], 0));
    let change: Value = serde_json::from_str(&live.next_line()).unwrap();
    assert_eq!(change["index"], 60);
    assert_eq!(change["time"], "t60");
    let detected_at = change["detected_at"].as_u64().unwrap();
    assert!((60..70).contains(&detected_at));
    assert_eq!(change["detected_time"], format!("t{detected_at}"));
}

#[test]
fn a_change_that_is_found_late_still_has_its_time() {
    // A long gap follows the first row of a clear step. Faint steps, found slowly, come after.
    let mut values = steps(&[12.0], 100, 1);
    values.push(0.0);
    values.extend([f64::NAN; 400]);
    values.extend(steps(&[0.0, 1.0].repeat(20), 500, 2));
    let folder = Folder::with(table(&values, 0));
    let changes = folder.json_lines("changes in.csv --online --plot out.svg");
    assert_eq!(changes[0]["index"], 100);
    assert!(changes.len() > 5);
    for change in &changes {
        assert_eq!(change["time"], format!("t{}", change["index"]));
    }
    assert!(folder.plot_texts("out.svg").contains(&"changes".into()));
}

#[test]
fn streams_are_independent() {
    let (a, b) = (steps(&[0.0, 9.0], 60, 1), steps(&[0.0, -9.0, 0.0], 40, 2));
    let both = Folder::with(interleaved(&a, &b, 0));
    let changes = both.json_lines("changes in.csv --online --by sensor");
    for (name, values, count) in [("a", a, 1), ("b", b, 2)] {
        let alone = Folder::with(table(&values, 0)).json_lines("changes in.csv --online");
        assert_eq!(alone.len(), count);
        assert_eq!(of_stream(&changes, name), alone);
    }
}

#[test]
fn bad_values_and_flags_are_named() {
    let folder = Folder::with("t,v\n1,0\n2,-3\n");
    folder.assert_fails(
        "changes in.csv --online --family poisson",
        1,
        &["line 3, column 2", "-3"],
    );
    folder.assert_fails("changes in.csv --state state.json", 2, &["--online"]);
}
