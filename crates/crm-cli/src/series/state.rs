//! `--state`: a file that lets one run go on where another stopped.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, bail};
use crm_table::DayOrder;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::input::Input;
use super::sequence::Sequence;
use crate::output::{self, shortened};
use crate::stored::{Checked, Format, StoredFile};

/// Version 1 has no `by`, `output` or `day_order`, and its streams have no sequence.
const FORMAT: Format = Format {
    name: "crm-state",
    noun: "state file",
    version: 2,
};
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// A large state waits this many times as long as it took to save.
const WORK_PER_SAVE: u32 = 20;

/// What a run keeps for one stream.
#[derive(Debug)]
pub struct Stream<T> {
    pub model: T,
    pub sequence: Sequence,
}

impl<T> Stream<T> {
    pub fn new(model: T) -> Self {
        let sequence = Sequence::default();
        Self { model, sequence }
    }
}

/// The flags that shape the results, by name, without those that were left out.
type Flags = BTreeMap<String, Value>;

/// What two runs must agree on to share a state.
#[derive(Debug)]
pub struct Identity {
    command: &'static str,
    flags: Flags,
    /// The flags that shape only the output. They must agree where it is appended to a file.
    output: Flags,
}

impl Identity {
    /// `settings` and `output` are structs of flags.
    pub fn new(
        command: &'static str,
        has_by: bool,
        settings: impl Serialize,
        output: impl Serialize,
    ) -> Result<Self> {
        let given = |flags: Value| -> Result<Flags> {
            let mut flags: Flags = serde_json::from_value(flags)?;
            flags.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false)));
            Ok(flags)
        };
        let mut flags = given(serde_json::to_value(settings)?)?;
        flags.extend(has_by.then(|| ("by".into(), true.into())));
        Ok(Self {
            command,
            flags,
            output: given(serde_json::to_value(output)?)?,
        })
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Contents<Streams> {
    command: String,
    flags: Flags,
    output: Option<Flags>,
    /// The folded name of the column of values, or nothing if it had none.
    column: String,
    /// Likewise for the column of `--by`.
    #[serde(default)]
    by: String,
    day_order: Option<DayOrder>,
    streams: Streams,
}

impl<Streams> Contents<Streams> {
    fn with<Other>(&self, streams: Other) -> Contents<Other> {
        Contents {
            command: self.command.clone(),
            flags: self.flags.clone(),
            output: self.output.clone(),
            column: self.column.clone(),
            by: self.by.clone(),
            day_order: self.day_order,
            streams,
        }
    }
}

/// A stream as it is stored: its name, its model and its sequence.
#[derive(Deserialize)]
struct Entry<T>(String, T, #[serde(default)] Sequence);

/// Writes streams one at a time.
struct Entries<'a, T>(&'a [(String, Stream<T>)]);

impl<T: Serialize + DeserializeOwned> Serialize for Entries<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let streams = self.0.iter();
        serializer.collect_seq(streams.map(|(name, s)| (name, Checked(&s.model), &s.sequence)))
    }
}

type Named<T> = Vec<(String, Stream<T>)>;

/// A state file, which no other run can use meanwhile.
#[derive(Debug)]
pub struct StateFile {
    file: StoredFile,
    contents: Contents<()>,
    next_save: Instant,
}

impl StateFile {
    /// Checks the file at `path`, if there is one, against `identity`. Returns its streams too.
    pub fn open<T: DeserializeOwned>(
        path: &Path,
        input: &Path,
        identity: Identity,
    ) -> Result<(Self, Named<T>)> {
        let mut state = Self {
            file: StoredFile::open("--state", path, &[input], FORMAT)?,
            contents: Contents::default(),
            next_save: Instant::now(),
        };
        let stored = state.file.load::<Contents<Vec<Entry<T>>>>();
        // Another command's streams cannot be read, and that is then the thing to say.
        if stored.is_err()
            && let Ok(Some(stored)) = state.file.load::<Contents<IgnoredAny>>()
        {
            state.check(&stored, &identity)?;
        }
        let mut streams = Vec::new();
        if let Some(stored) = stored.map_err(|error| state.refusal(error))? {
            state.check(&stored, &identity)?;
            state.contents = stored.with(());
            let named = |Entry(name, model, sequence)| (name, Stream { model, sequence });
            streams = stored.streams.into_iter().map(named).collect();
        }
        state.contents.command = identity.command.into();
        (state.contents.flags, state.contents.output) = (identity.flags, Some(identity.output));
        Ok((state, streams))
    }

    fn check<S>(&self, stored: &Contents<S>, identity: &Identity) -> Result<()> {
        if stored.command != identity.command {
            let (other, command) = (shortened(&stored.command, 40), identity.command);
            bail!(self.refusal(format_args!(
                "was made by `crm {other}`, not `crm {command}`"
            )));
        }
        if let Some(difference) = difference(&stored.flags, &identity.flags) {
            bail!(self.refusal(difference));
        }
        let then = stored.output.as_ref().filter(|_| output::is_appending());
        if let Some(difference) = then.and_then(|then| difference(then, &identity.output)) {
            let path = self.path().display();
            bail!(
                "the state file {path} {difference}, so its rows would not fit those in the file \
                   that it appends to; write them to a new file"
            );
        }
        Ok(())
    }

    /// Checks that `input` holds the same series as before, as far as headers tell.
    pub fn check_input(&mut self, input: &Input) -> Result<()> {
        let name = |i: Option<usize>| i.map(|i| input.table.columns()[i].folded_name());
        let value = Some(input.columns.values[0]).filter(|_| !input.columns.is_each);
        let mut known = self.contents.with(());
        let Contents { column, by, .. } = &mut known;
        for (verb, then, now) in [
            ("follows", column, name(value)),
            ("was split by --by on", by, name(input.columns.by)),
        ] {
            match now.filter(|now| !now.is_empty()) {
                Some(now) if !then.is_empty() && now != *then => {
                    let (then, now) = (shortened(then, 40), shortened(&now, 40));
                    let problem = format!("{verb} the column \"{then}\", not \"{now}\"");
                    bail!(self.refusal(problem));
                }
                Some(now) => *then = now,
                None => {}
            }
        }
        self.contents = known;
        if let Some(clock) = &input.clock {
            if clock.is_ambiguous() {
                bail!(
                    "the dates in {} may be day-first or month-first, which decides what rows \
                     --state skips; pass --dates day-first or --dates month-first",
                    input.table.name()
                );
            }
            self.contents.day_order = clock.day_order().or(self.contents.day_order);
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn day_order(&self) -> Option<DayOrder> {
        self.contents.day_order
    }

    /// Whether it is time for a long run to save.
    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next_save
    }

    pub fn save<T: Serialize + DeserializeOwned>(
        &mut self,
        streams: &[(String, Stream<T>)],
    ) -> Result<()> {
        let start = Instant::now();
        self.file.save(&self.contents.with(Entries(streams)))?;
        self.next_save = Instant::now() + SAVE_INTERVAL.max(start.elapsed() * WORK_PER_SAVE);
        Ok(())
    }

    fn refusal(&self, problem: impl Display) -> Error {
        let path = self.path().display();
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
