use std::fs::OpenOptions;
use std::process::Stdio;

use delta_mix::{Settings, Tracker};
use serde_json::{Value, json};

use crate::harness::{Folder, interleaved, of_stream, steps, table};

#[test]
fn csv_holds_the_librarys_very_numbers() {
    // Long enough to cross several buffers and batches.
    let values = steps(&[0.0, 8.0, -3.0], 4000, 1);
    let folder = Folder::with(table(&values, 0));
    let rows = |flags: &str| -> Vec<(usize, String, [Option<f64>; 5])> {
        let output = folder.output(&format!("track in.csv{flags}"));
        assert!(output.starts_with("index,time,value,estimate,sd,run_length,ln_predictive\n"));
        let mut reader = csv::Reader::from_reader(output.as_bytes());
        reader.deserialize().map(Result::unwrap).collect()
    };
    let (learned, plain) = (rows(""), rows(" --filter adaptive"));
    let (mut tracker, mut filter) = (Tracker::new(), Settings::default().build().unwrap());
    for (index, &value) in values.iter().enumerate() {
        tracker.step(value).unwrap();
        let ((estimate, sd), run_length) = (tracker.estimate_and_sd(), tracker.run_length());
        let numbers = [
            Some(value),
            estimate,
            sd,
            Some(run_length),
            tracker.ln_predictive(),
        ];
        assert_eq!(learned[index], (index, format!("t{index}"), numbers));

        filter.step(value).unwrap();
        let (sd, density) = (
            filter.sd().filter(|_| index > 0),
            filter.ln_predictive().filter(|_| index > 1),
        );
        assert_eq!(
            plain[index].2,
            [
                Some(value),
                filter.estimate(),
                sd,
                Some(filter.run_length()),
                density
            ]
        );
    }
}

#[test]
fn one_fixed_rate_is_a_delta_rule() {
    let flags = "--filter fixed --family mean --rates 0.5 --start -4 --noise 1 --hazard 0.1";
    let rows = Folder::with("8\n6\n").json_lines(&format!("track in.csv {flags}"));
    assert_eq!([&rows[0]["estimate"], &rows[1]["estimate"]], [2.0, 4.0]);
    assert_eq!(rows[0]["time"], Value::Null);
}

#[test]
fn a_missing_value_keeps_its_row() {
    let folder = Folder::with("t,v\n1,NA\n2,5\n3,\n4,6\n");
    let rows = folder.json_lines("track in.csv --details");
    assert_eq!(rows.len(), 4);
    assert_eq!(rows[0]["estimate"], Value::Null);
    assert_eq!(
        [&rows[2]["value"], &rows[2]["estimate"]],
        [&Value::Null, &json!(5.0)]
    );
    let number = |name: &str| rows[3][name].as_f64().unwrap();
    assert!(number("forecast_low") < 5.0 && number("forecast_high") > 6.0);
    assert!(folder.output("track in.csv").contains("\n2,3,,5.0,"));
}

#[test]
fn streams_are_independent() {
    let (a, b) = (steps(&[0.0, 5.0], 40, 1), steps(&[100.0], 80, 2));
    let rows = Folder::with(interleaved(&a, &b, 0)).json_lines("track in.csv --by SENSOR");
    for (name, values) in [("a", a), ("b", b)] {
        let alone = Folder::with(table(&values, 0)).json_lines("track in.csv");
        assert_eq!(of_stream(&rows, name), alone);
    }
}

#[test]
fn too_many_streams_are_refused() {
    let rows: String = (0..250_001).map(|id| format!("s{id},1\n")).collect();
    let folder = Folder::with(format!("id,value\n{rows}"));
    folder.assert_fails(
        "changes in.csv --by id",
        1,
        &["line 250002", "250000 streams"],
    );
}

#[test]
fn each_row_is_answered_before_the_next_comes() {
    let folder = Folder::with("");
    let cases = [
        ["5\n", "6\n"],
        ["time,value\r\n1,5\r", "\n2,6\r\n"],
        ["value\n5,0\n", "6,0\n"],
        ["1,5.0\n", "2,6.0\n"],
    ];
    for [first, second] in cases {
        let mut live = folder.start("track - --json");
        live.send(first);
        assert!(live.next_line().contains("\"value\":5.0"));
        live.send(second);
        assert!(live.next_line().contains("\"value\":6.0"));
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(table(&steps(&[0.0], 20_000, 1), 0));
    for arguments in ["track in.csv", "track in.csv --json"] {
        let mut command = folder.command(arguments);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let run = child.wait_with_output().unwrap();
        assert!(run.status.success() && run.stderr.is_empty(), "{run:?}");
    }
}

#[test]
fn a_bad_value_is_located_after_the_good_rows_are_written() {
    let folder = Folder::with("day,clicks\n\n1,0\n2,1.5\n3,x\n");
    folder.assert_fails("track in.csv", 1, &["in.csv, line 5, column 2", "\"x\""]);
    folder.assert_fails(
        "track in.csv --family poisson",
        1,
        &["line 4, column 2", "1.5"],
    );
    let run = folder.command("track in.csv --json").output().unwrap();
    assert_eq!(String::from_utf8(run.stdout).unwrap().lines().count(), 2);
}

#[test]
fn a_bad_flag_is_named_with_its_range() {
    let folder = Folder::with("1\n");
    for (flags, parts) in [
        ("--hazard -1e-3", ["--hazard", "-0.001", "at most 1"]),
        ("--noise nan", ["--noise", "NaN", "at least"]),
        ("--prior-sd -inf", ["--prior-sd", "-inf", "at least"]),
        ("--nodes -2", ["--nodes", "-2", "from 1 to"]),
        (
            "--filter fixed --rates 0.5,2",
            ["--rates", "2", "at most 1"],
        ),
        ("--rates 0.5", ["--rates", "does not apply", "adaptive"]),
        ("--family normal", ["--family", "normal", "gaussian"]),
    ] {
        folder.assert_fails(&format!("track in.csv {flags}"), 2, &parts);
    }
}

#[test]
fn labels_stay_text() {
    let folder = Folder::with("<b>,v&w\n=1+1,1\n-5,2\n\"</text>\u{7}\",3\n");
    let output = folder.output("track in.csv --plot out.svg");
    assert!(
        output.contains("\n0,'=1+1,") && output.contains("\n1,-5,"),
        "{output}"
    );
    let texts = folder.plot_texts("out.svg");
    for text in ["<b>", "v&w", "</text>\\u{7}", "estimate"] {
        assert!(texts.contains(&text.into()), "{text} in {texts:?}");
    }
}

#[test]
fn no_output_replaces_the_input() {
    let folder = Folder::with("1\n2\n");
    for flags in [
        "--plot ./in.csv",
        "--state in.csv",
        "--plot a.svg --state a.svg",
    ] {
        folder.assert_fails(&format!("track in.csv {flags}"), 2, &["overwrite"]);
    }
    let input = OpenOptions::new()
        .append(true)
        .open(folder.path("in.csv"))
        .unwrap();
    let run = folder
        .command("track in.csv")
        .stdout(input)
        .output()
        .unwrap();
    assert_eq!(run.status.code(), Some(2));
    assert_eq!(folder.read("in.csv"), "1\n2\n");
}
