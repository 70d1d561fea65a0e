use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::{Command, Stdio};

use crate::harness::{Folder, file, hourly, steps, wait_until};

const TRACK: &str = "track - --json --state s.json";

#[test]
fn killed_and_fed_again_it_ends_in_the_same_state() {
    let mut rows = hourly(&steps(&[0.0, 9.0, 0.0], 40, 1));
    // A tie, a repeat, a bad value and a late row.
    rows.insert(60, format!("{},9.25\n", &rows[59][..16]));
    rows.insert(61, rows[60].clone());
    rows[62] = format!("{},timeout\n", &rows[62][..16]);
    rows.insert(64, rows[10].clone());
    for command in [TRACK, "changes - --online --state s.json"] {
        let whole = Folder::with("");
        let expected = String::from_utf8(whole.piped(command, &file(&rows)).stdout).unwrap();
        assert!(expected.lines().count() >= 2);
        for (killed_at, again_from) in [(41, 0), (60, 60), (61, 59), (62, 30), (64, 63), (65, 5)] {
            let folder = Folder::with("");
            let mut live = folder.start(command);
            live.send(&file(&rows[..killed_at]));
            folder.wait_for("s.json");
            let mut lines = live.stop("KILL");
            let run = folder.piped(command, &file(&rows[again_from..]));
            lines.extend(
                String::from_utf8(run.stdout)
                    .unwrap()
                    .lines()
                    .map(String::from),
            );
            assert_eq!(folder.read("s.json"), whole.read("s.json"), "{killed_at}");
            assert!(lines.iter().eq(expected.lines()), "{killed_at}");
        }
    }
}

#[test]
fn a_signal_saves_the_state_and_the_plot_and_a_second_run_is_refused() {
    let rows = hourly(&[1.5, 2.5, 3.5]);
    // Under `nohup` the command inherits an order to ignore SIGHUP, as this shell does.
    let shell = Command::new("sh").args(["-c", "kill -HUP $$"]).status();
    let hangup = (cfg!(target_os = "linux") && !shell.unwrap().success()).then_some("HUP");
    for signal in ["TERM", "INT"].into_iter().chain(hangup) {
        let folder = Folder::with(file(&rows));
        let mut live = folder.start(&format!("{TRACK} --plot out.svg"));
        for text in [&file(&rows[..1]), &rows[1]] {
            live.send(text);
            live.next_line();
        }
        folder.assert_fails("track in.csv --state s.json", 1, &["in use"]);
        live.stop(signal);
        assert!(folder.plot_texts("out.svg").contains(&"estimate".into()));
        let rest = folder.json_lines("track in.csv --state s.json");
        assert!(rest.len() == 1 && rest[0]["index"] == 2, "{rest:?}");
    }
}

#[test]
fn a_long_run_saves_again_and_again() {
    let rows = hourly(&[1.5, 2.5, 3.5]);
    let folder = Folder::with("");
    let mut live = folder.start(TRACK);
    live.send(&file(&[]));
    for count in 1..=rows.len() {
        let whole = Folder::with("");
        whole.piped(TRACK, &file(&rows[..count]));
        let expected = whole.read("s.json");
        live.send(&rows[count - 1]);
        wait_until(&format!("save of row {count}"), || {
            fs::read_to_string(folder.path("s.json")).is_ok_and(|state| state == expected)
        });
    }
}

/// Rows `minutes` apart through the night on which 01:00 comes twice in North America.
fn long_night(minutes: usize, value: fn(usize) -> f64) -> Vec<String> {
    let hour = |hour| (0..60).step_by(minutes).map(move |minute| (hour, minute));
    let row = |(i, (hour, minute))| format!("2024-11-03 {hour:02}:{minute:02},{}\n", value(i));
    let times = [0, 1, 1, 2].into_iter().flat_map(hour);
    times.enumerate().map(row).collect()
}

#[test]
fn fed_again_inside_a_repeated_hour_it_ends_in_the_same_state_or_says_why_not() {
    // Each night has the cuts at which its input, one pass that equals the stored one and then
    // the next hour, would be the same on a night with no clock change.
    for (rows, ambiguous) in [
        (long_night(20, |_| 0.0), &[(6, 6)][..]),
        (long_night(20, |_| 21.5), &[(6, 6)]),
        (long_night(60, |_| 0.0), &[(2, 2)]),
        (long_night(20, |i| f64::from(i == 8)), &[]),
        (long_night(20, |i| f64::from(i == 6)), &[]),
        (long_night(20, |i| i as f64 + 0.5), &[]),
    ] {
        let whole = Folder::with("");
        let expected = whole.piped(TRACK, &file(&rows)).stdout;
        for stopped_at in 1..rows.len() {
            let folder = Folder::with("");
            let first = folder.piped(TRACK, &file(&rows[..stopped_at])).stdout;
            let state = folder.read("s.json");
            for again_from in 0..=stopped_at {
                folder.write("s.json", &state);
                let run = folder.piped(TRACK, &file(&rows[again_from..]));
                let notes = String::from_utf8(run.stderr).unwrap();
                let case = format!("{stopped_at}, {again_from} of {rows:?}: {notes}");
                if ambiguous.contains(&(stopped_at, again_from)) {
                    assert_eq!(run.status.code(), Some(1), "{case}");
                    assert!(notes.contains("line 2") && notes.contains("clock change"));
                    assert!(folder.read("s.json") == state, "{case}");
                } else {
                    assert!(folder.read("s.json") == whole.read("s.json"), "{case}");
                    assert!([&first[..], &run.stdout].concat() == expected, "{case}");
                }
            }
        }
    }
}

#[test]
fn every_stream_finds_its_place_in_a_repeated_hour() {
    let rows = long_night(20, |_| 0.0).into_iter().enumerate();
    let rows: Vec<_> = rows
        .map(|(i, row)| row.replace('\n', &format!(",{i}\n")))
        .collect();
    let run = |folder: &Folder, rows: &[String]| {
        let text = format!("time,idle,busy\n{}", rows.concat());
        folder.piped("changes - --online --each --state s.json", &text);
        folder.read("s.json")
    };
    let folder = Folder::with("");
    run(&folder, &rows[..7]);
    assert!(run(&folder, &rows[7..]) == run(&Folder::with(""), &rows));
}

#[test]
fn an_input_that_ends_before_it_shows_its_pass_is_refused() {
    let rows = long_night(20, |_| 0.0);
    let folder = Folder::with(file(&rows[..7]));
    folder.output("track in.csv --state s.json");
    folder.write("in.csv", file(&rows[7..9]));
    let parts = ["line 2", "01:20", "before that hour"];
    folder.assert_fails("track in.csv --state s.json", 1, &parts);
    folder.write("in.csv", file(&rows[2..9]));
    assert_eq!(folder.json_lines("track in.csv --state s.json").len(), 2);
}

#[test]
fn a_pipe_survives_bad_rows() {
    let [a, b, c] = &hourly(&[1.5, f64::INFINITY, 3.5])[..] else {
        unreachable!()
    };
    let text = format!("time,value\n{a}timeout\n{b}time,value\n2999-01-01 00:00,1\n\"x,\n{c}");
    let run = Folder::with("").piped(TRACK, &text);
    let (rows, notes) = (
        String::from_utf8(run.stdout).unwrap(),
        String::from_utf8(run.stderr).unwrap(),
    );
    assert!(
        run.status.success() && rows.lines().count() == 3,
        "{rows}{notes}"
    );
    assert!(
        (3..=7).all(|line| notes.contains(&format!("line {line}"))),
        "{notes}"
    );
    assert!(
        !Folder::with("")
            .piped(TRACK, "t,v\n1,up\n2,down\n")
            .status
            .success()
    );
}

#[test]
fn a_file_gives_its_rows_and_its_state_or_neither() {
    let folder = Folder::with("t,v\na,1\nb,2\nc,oops\n");
    let run = folder
        .command("track in.csv --state s.json")
        .output()
        .unwrap();
    assert!(!run.status.success() && run.stdout.is_empty());
    folder.write("in.csv", "t,v\n");
    assert_eq!(folder.output("track in.csv --state s.json"), "");
    folder.write("in.csv", "1\n".repeat(50_000));
    let mut command = folder.command("track in.csv --state s.json");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(!folder.path("s.json").exists());
}

#[test]
fn another_split_or_wider_rows_are_refused() {
    let folder = Folder::with("t,a,b,v\n1,x,y,5\n");
    folder.write("out", folder.output("track in.csv --by a --state s.json"));
    folder.assert_fails("track in.csv --by b --state s.json", 1, &["--by", "\"a\""]);
    let out = fs::File::options().append(true).open(folder.path("out"));
    let mut wider = folder.command("track in.csv --by a --state s.json --details");
    assert_eq!(
        wider.stdout(out.unwrap()).output().unwrap().status.code(),
        Some(1)
    );
}

#[test]
fn a_state_keeps_its_owner_and_its_mode() {
    let folder = Folder::with("1\n");
    let path = folder.path("s.json");
    folder.output("track in.csv --state s.json");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away. For anyone else, the mode is what is tested.
    let _ = chown(&path, Some(1234), Some(5678));
    let access = || {
        fs::metadata(&path)
            .map(|m| (m.uid(), m.gid(), m.mode()))
            .unwrap()
    };
    let (before, state) = (access(), folder.read("s.json"));
    folder.output("track in.csv --state s.json");
    assert_ne!(folder.read("s.json"), state);
    assert_eq!(access(), before);
}

#[test]
fn a_new_state_is_private_follows_its_link_and_leaves_nothing_else() {
    let folder = Folder::with("1\n");
    symlink("real.json", folder.path("s.json")).unwrap();
    folder.write(".crm-a1b2c3.draft", "half");
    folder.write(".crm-a1b2c3", "{\"format\":\"crm-sta");
    folder.write(".crm-config", "mine");
    folder.write(".crm-ignore", "");
    folder.write(".crm-state1", "{\"format\":\"crm-state\"}");
    folder.output("track in.csv --state s.json");
    let mode = fs::metadata(folder.path("real.json"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    let entries = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(
        names,
        [
            ".crm-config",
            ".crm-ignore",
            ".crm-state1",
            "in.csv",
            "real.json",
            "s.json"
        ]
    );
}
