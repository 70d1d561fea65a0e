use std::fs::{self, OpenOptions};
use std::path::Path;

use crate::harness::{Folder, interleaved, steps, table};

/// Asserts that runs on `parts`, appended to one file, give the output of one run on `whole`.
#[track_caller]
fn assert_resumes(command: &str, whole: &str, parts: &[String]) {
    let folder = Folder::with(whole);
    for part in parts {
        folder.write("part.csv", part);
        let file = OpenOptions::new()
            .create(true)
            .append(true)
            .open(folder.path("out"));
        let mut run = folder.command(&format!("{command} part.csv --state state.json"));
        assert!(
            run.stdout(file.unwrap()).status().unwrap().success(),
            "{command}"
        );
    }
    let expected = folder.output(&format!("{command} in.csv"));
    assert!(!expected.is_empty());
    assert_eq!(folder.read("out"), expected, "{command}");
}

#[test]
fn several_runs_give_the_output_of_one() {
    let mut counts = steps(&[5.0, 30.0, 10.0], 50, 1);
    counts.iter_mut().for_each(|x| *x = x.round().abs());
    (counts[0], counts[70]) = (f64::NAN, f64::NAN);
    let cuts = [0, 1, 2, 51, 150];
    let parts: Vec<_> = cuts
        .windows(2)
        .map(|c| table(&counts[c[0]..c[1]], c[0]))
        .collect();
    for command in [
        "track",
        "track --json --details",
        "track --filter fixed --family mean",
        "track --filter exact --family poisson",
        "track --family variance --hazard 0.1",
        "changes --online",
        "changes --online --family poisson --sensitivity 2",
    ] {
        assert_resumes(command, &table(&counts, 0), &parts);
    }
}

#[test]
fn every_stream_resumes() {
    let (a, b) = (steps(&[0.0, 9.0], 45, 1), steps(&[0.0, -9.0, 0.0], 30, 2));
    let parts = [
        interleaved(&a[..46], &b[..46], 0),
        interleaved(&a[46..], &b[46..], 46),
    ];
    for command in ["track --by sensor", "changes --online --by sensor"] {
        assert_resumes(command, &interleaved(&a, &b, 0), &parts);
    }
}

fn folder_with_state() -> (Folder, String) {
    let folder = Folder::with("t,flow\n1,5\n2,6\n");
    folder.output("track in.csv --state state.json --hazard 0.01");
    let state = folder.read("state.json");
    (folder, state)
}

#[test]
fn other_settings_are_refused_by_name() {
    let (folder, state) = folder_with_state();
    folder.write("other.csv", "t,depth\n3,1\n");
    for (arguments, part) in [
        (
            "track in.csv",
            "--hazard 0.01, but this run has no --hazard",
        ),
        ("track in.csv --hazard 0.02", "--hazard 0.02"),
        ("track in.csv --hazard 0.01 --family mean", "--family mean"),
        ("track in.csv --hazard 0.01 --by t", "--by"),
        ("changes in.csv --online", "made by `crm track`"),
        ("track other.csv --hazard 0.01", "depth"),
    ] {
        folder.assert_fails(
            &format!("{arguments} --state state.json"),
            1,
            &["state.json", part],
        );
        assert_eq!(folder.read("state.json"), state);
    }
    folder.output("track in.csv --state state.json --hazard 1e-2 --nodes 4");
}

#[test]
fn a_damaged_file_is_refused_and_kept() {
    let (folder, state) = folder_with_state();
    for (text, part) in [
        (state[..state.len() / 2].to_owned(), "damaged"),
        (state.replace("\"steps\":2", "\"steps\":3"), "checksum"),
        (state.replace("\"version\":2", "\"version\":3"), "version 3"),
        ("t,flow\n1,5\n".into(), "not a state file"),
        (String::new(), "damaged"),
    ] {
        folder.write("state.json", &text);
        let arguments = "track in.csv --state state.json --hazard 0.01";
        folder.assert_fails(arguments, 1, &["state.json", part]);
        assert_eq!(folder.read("state.json"), text);
    }
}

#[test]
fn a_failed_run_leaves_the_old_state() {
    let (folder, state) = folder_with_state();
    folder.write("bad.csv", "t,flow\n3,5\n4,oops\n");
    folder.assert_fails(
        "track bad.csv --state state.json --hazard 0.01",
        1,
        &["oops"],
    );
    assert_eq!(folder.read("state.json"), state);
}

/// The fixtures hold states of each version after `fixtures/counts.csv`: 60 counts near 50, then one of
/// 200. They stand for users' files, so once released they are never made again.
#[test]
fn files_of_every_version_still_resume() {
    let folder = Folder::with("day,count\nd61,203\nd62,196\nd63,201\nd64,198\nd65,204\n");
    let resume = |name: &str, command: &str| {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        fs::copy(
            fixtures.join(format!("{name}.json")),
            folder.path("state.json"),
        )
        .unwrap();
        folder.json_lines(&format!("{command} in.csv --state state.json"))
    };
    for (name, command) in [
        ("adaptive-v1", "track"),
        ("tracker-v2", "track"),
        (
            "fixed-v1",
            "track --filter fixed --family mean --rates 0.9,0.1 --hazard 0.02",
        ),
        ("exact-v1", "track --filter exact --family poisson"),
    ] {
        let rows = resume(name, command);
        assert_eq!(rows[0]["index"], 61);
        // Only a filter that remembers the 200 expects the 203.
        let number = |field: &str| rows[0][field].as_f64().unwrap();
        assert!(
            (-8.0..-1.0).contains(&number("ln_predictive")),
            "{name}: {}",
            rows[0]
        );
        assert!(
            (190.0..204.0).contains(&number("estimate")),
            "{name}: {}",
            rows[0]
        );
    }
    for name in ["online-v1", "online-v2"] {
        let changes = resume(name, "changes --online");
        assert_eq!(changes.len(), 1);
        assert_eq!(changes[0]["time"], "d60");
        assert!((changes[0]["before"].as_f64().unwrap() - 50.0).abs() < 3.0);
    }
}
