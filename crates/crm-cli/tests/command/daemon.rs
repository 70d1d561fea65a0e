use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::harness::{Folder, file, hourly, steps};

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
    for signal in ["TERM", "INT"] {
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
fn a_new_state_is_private_follows_its_link_and_leaves_nothing_else() {
    let folder = Folder::with("1\n");
    symlink("real.json", folder.path("s.json")).unwrap();
    folder.write(".crm-a1b2c3.draft", "half");
    folder.write(".crm-a1b2c3", "{\"format\":\"crm-sta");
    folder.write(".crm-config", "mine");
    folder.output("track in.csv --state s.json");
    let mode = fs::metadata(folder.path("real.json"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
    let entries = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, [".crm-config", "in.csv", "real.json", "s.json"]);
}
