//! `--state`: a file that lets one run go on where another stopped.

mod format;

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::format::{Contents, Flags};
use super::input::{Input, InputFlags};
use crate::output::{OutputFile, shortened};

/// A state file, and the run that it must agree with.
#[derive(Debug)]
pub struct StateFile {
    file: OutputFile,
    command: &'static str,
    flags: Flags,
    column: String,
}

impl StateFile {
    /// Checks the file at `path`, if there is one, against `command` and its `settings`, a struct
    /// of flags. Returns the streams that it holds.
    pub fn open<T: DeserializeOwned>(
        path: &Path,
        input: &InputFlags,
        command: &'static str,
        settings: &impl Serialize,
    ) -> Result<(Self, Vec<(String, T)>)> {
        let mut flags: Flags = serde_json::from_value(serde_json::to_value(settings)?)?;
        flags.insert("by".into(), input.by.is_some().into());
        flags.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
        let mut state = Self {
            file: OutputFile::new("--state", path, &[&input.file])?,
            command,
            flags,
            column: String::new(),
        };
        let bytes = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok((state, Vec::new())),
            result => result.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let stored = format::decode(BufReader::new(bytes)).map_err(|e| state.refusal(e))?;
        if stored.command != command {
            let other = shortened(&stored.command, 40);
            bail!(state.refusal(format_args!(
                "was made by `crm {other}`, not `crm {command}`"
            )));
        }
        if let Some(difference) = difference(&stored.flags, &state.flags) {
            bail!(state.refusal(difference));
        }
        let streams = stored.streams().map_err(|error| state.refusal(error))?;
        state.column = stored.column;
        Ok((state, streams))
    }

    /// Checks that `input` holds the same series as before, as far as headers tell.
    pub fn check_column(&mut self, input: &Input) -> Result<()> {
        let column = input.table.columns()[input.columns.values[0]].folded_name();
        if self.column.is_empty() {
            self.column = column;
        } else if !column.is_empty() && column != self.column {
            let (then, now) = (shortened(&self.column, 40), shortened(&column, 40));
            bail!(self.refusal(format_args!("follows the column \"{then}\", not \"{now}\"")));
        }
        Ok(())
    }

    /// Replaces the file, at the end of a run that succeeded.
    pub fn save<T: Serialize + DeserializeOwned>(self, streams: &[(String, T)]) -> Result<()> {
        let contents = Contents {
            command: self.command.into(),
            flags: self.flags,
            column: self.column,
            streams,
        };
        // A state that could not be read back must not replace one that can.
        let checked = format::encode(&contents).and_then(|bytes| {
            format::decode(bytes.as_slice())?.streams::<T>()?;
            Ok(bytes)
        });
        let path = self.file.path().display();
        let bytes =
            checked.map_err(|error| anyhow!("kept {path} as it was: the new state {error}"))?;
        self.file.write(|out| out.write_all(&bytes))
    }

    fn refusal(&self, problem: impl std::fmt::Display) -> anyhow::Error {
        let path = self.file.path().display();
        anyhow!("the state file {path} {problem}; to start afresh, remove it or name another")
    }
}

/// The first flag on which two runs differ, in words.
fn difference(then: &Flags, now: &Flags) -> Option<String> {
    let name = (then.keys().chain(now.keys())).find(|&name| then.get(name) != now.get(name))?;
    let flag = shortened(&name.replace('_', "-"), 40);
    let typed = |flags: &Flags| match flags.get(name) {
        None => format!("no --{flag}"),
        Some(Value::Bool(_)) => format!("--{flag}"),
        Some(value) => {
            let value = value.to_string().replace(['"', '[', ']'], "");
            format!("--{flag} {}", shortened(&value, 80))
        }
    };
    Some(format!(
        "was made with {}, but this run has {}",
        typed(then),
        typed(now)
    ))
}
