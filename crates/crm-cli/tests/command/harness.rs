//! Runs the command in a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    /// A folder that holds `in.csv`.
    pub fn with(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("in.csv", input);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crm"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0);
        command
    }

    /// The output of a run that must succeed.
    #[track_caller]
    pub fn output(&self, arguments: &str) -> String {
        let run = self.command(arguments).output().unwrap();
        assert!(
            run.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&run.stderr)
        );
        String::from_utf8(run.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.output(&format!("{arguments} --json"))).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self, arguments: &str) -> Vec<Value> {
        let output = self.output(&format!("{arguments} --json"));
        output
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Asserts that a run ends with `status`, and a message that holds all of `parts`.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, status: i32, parts: &[&str]) {
        let run = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&run.stderr);
        assert_eq!(run.status.code(), Some(status), "{arguments}: {message}");
        assert!(
            parts.iter().all(|part| message.contains(part)),
            "{arguments}: {message}"
        );
    }

    /// The texts in an SVG file, which must be well-formed.
    pub fn plot_texts(&self, name: &str) -> Vec<String> {
        let svg = self.read(name);
        let document = roxmltree::Document::parse(&svg).unwrap();
        let nodes = document
            .descendants()
            .filter(|node| node.has_tag_name("text"));
        nodes
            .map(|node| node.text().unwrap().trim().into())
            .collect()
    }

    /// A run that reads `input` from a pipe.
    pub fn piped(&self, arguments: &str, input: &str) -> Output {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let input = input.to_owned();
        thread::spawn(move || writer.write_all(input.as_bytes()));
        self.command(arguments).stdin(reader).output().unwrap()
    }

    pub fn wait_for(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }

    /// Starts a run whose input stays open.
    pub fn start(&self, arguments: &str) -> Live {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Live { child, lines }
    }
}

#[track_caller]
pub fn wait_until(what: &str, has_come: impl Fn() -> bool) {
    let mut pauses = (0..6000).map(|_| thread::sleep(Duration::from_millis(10)));
    assert!(pauses.any(|()| has_come()), "no {what}");
}

/// A running command, which is killed when this is dropped.
pub struct Live {
    child: Child,
    lines: Receiver<String>,
}

impl Live {
    pub fn send(&mut self, text: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    /// Sends `signal`, and returns the lines that are left once the run has ended.
    pub fn stop(self, signal: &str) -> Vec<String> {
        let kill = format!("kill -{signal} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        let next = || self.lines.recv_timeout(Duration::from_secs(60)).ok();
        std::iter::from_fn(next).collect()
    }

    #[track_caller]
    pub fn next_line(&self) -> String {
        self.lines
            .recv_timeout(Duration::from_secs(60))
            .expect("an answer before more input")
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// Unit noise about each of `levels` in turn, for `length` values each.
pub fn steps(levels: &[f64], length: usize, seed: u64) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(seed);
    let means = levels.iter().flat_map(|&level| vec![level; length]);
    means
        .map(|mean| mean + rng.sample::<f64, _>(StandardNormal))
        .collect()
}

/// A table with the times `t0`, `t1` and so on, from `start`.
pub fn table(values: &[f64], start: usize) -> String {
    let rows = (start..)
        .zip(values)
        .map(|(index, value)| format!("t{index},{value}\n"));
    format!("time,value\n{}", rows.collect::<String>())
}

/// Rows an hour apart, for up to a month.
pub fn hourly(values: &[f64]) -> Vec<String> {
    let row = |(i, value)| format!("2024-01-{:02} {:02}:00,{value}\n", 1 + i / 24, i % 24);
    (0u32..).zip(values).map(row).collect()
}

pub fn file(rows: &[String]) -> String {
    format!("time,value\n{}", rows.concat())
}

/// A table that takes its rows from the streams `a` and `b` in turn.
pub fn interleaved(a: &[f64], b: &[f64], start: usize) -> String {
    let rows = (start..).zip(a.iter().zip(b));
    let rows = rows.map(|(index, (a, b))| format!("a,t{index},{a}\nb,t{index},{b}\n"));
    format!("sensor,time,value\n{}", rows.collect::<String>())
}

/// The objects of one stream, without their `stream` field.
pub fn of_stream(objects: &[Value], name: &str) -> Vec<Value> {
    let mut objects = objects.to_vec();
    objects.retain_mut(|object| object.as_object_mut().unwrap().remove("stream").unwrap() == name);
    objects
}
