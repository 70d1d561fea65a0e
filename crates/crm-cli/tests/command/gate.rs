use crate::harness::{Folder, steps};

/// Three benchmarks, of which `parse` rises by 10% at run 80 and `sort` falls by 20% at run 40.
fn benchmarks() -> Folder {
    let columns = [
        steps(&[100.0; 5], 20, 1),
        steps(&[100.0, 100.0, 100.0, 100.0, 110.0], 20, 2),
        steps(&[100.0, 100.0, 80.0, 80.0, 80.0], 20, 3),
    ];
    let row = |i: usize| {
        let [a, b, c] = columns.each_ref().map(|column| column[i]);
        format!(
            "c{i}x,2024-{:02}-{:02},{a},{b},{c}\n",
            1 + i / 25,
            1 + i % 25
        )
    };
    let rows: String = (0..100).map(row).collect();
    Folder::with(format!("commit,date,calm,parse,sort\n{rows}"))
}

#[test]
fn only_the_chosen_changes_are_kept_and_fail() {
    let folder = benchmarks();
    for (flags, expected) in [
        ("", "parse sort"),
        ("--direction up", "parse"),
        ("--direction down", "sort"),
        ("--min-change 15%", "sort"),
        ("--min-change 25", ""),
        ("--last 20", "parse"),
        ("--last 19", ""),
    ] {
        let found = folder.json(&format!("changes in.csv --each {flags}"));
        let changes = found["changes"].as_array().unwrap().iter();
        let streams: Vec<_> = changes.map(|c| c["stream"].as_str().unwrap()).collect();
        assert_eq!(streams.join(" "), expected, "{flags}");
        let status = if expected.is_empty() { 0 } else { 3 };
        folder.assert_fails(
            &format!("changes in.csv --each --fail {flags}"),
            status,
            &[],
        );
    }
    folder.assert_fails(
        "changes in.csv --each --min-change -5%",
        2,
        &["--direction"],
    );
    folder.assert_fails("changes in.csv --each --online --fail", 3, &[]);
}

#[test]
fn the_commit_and_its_date_are_shown_together() {
    let folder = benchmarks();
    let command = "changes in.csv --each --direction up";
    assert!(folder.output(command).contains("2024-04-06  c80x"));
    let csv = folder.output(&format!("{command} --csv"));
    assert!(csv.starts_with(
        "index,time,earliest,latest,probability,before,after,percent,kind,label,stream\n80,2024-04-06,"
    ));
    assert!(csv.ends_with(",c80x,parse\n"), "{csv}");
    let online = folder.json_lines(&format!("{command} --online"));
    assert_eq!(
        [&online[0]["label"], &online[0]["stream"]],
        ["c80x", "parse"]
    );
}

#[test]
fn a_slowdown_that_builds_up_fails_for_as_long_as_it_goes_on() {
    let runs = steps(&[100.0], 100, 4);
    let row = |i: usize| format!("{}\n", runs[i] + 1.5 * i.saturating_sub(70) as f64);
    let folder = Folder::with(format!("ms\n{}", String::from_iter((0..100).map(row))));
    let gate = "changes in.csv --last 20 --fail";
    folder.assert_fails(&format!("{gate} --direction up --min-change 30%"), 3, &[]);
    folder.assert_fails(&format!("{gate} --direction up --min-change 60%"), 0, &[]);
}
