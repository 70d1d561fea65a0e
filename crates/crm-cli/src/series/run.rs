//! The start of a run that answers row by row, and may go on from an earlier one.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::input::{Input, InputFlags};
use super::state::StateFile;
use super::streams::Streams;

pub struct Run<T> {
    pub input: Input,
    pub streams: Streams<T>,
    pub state: Option<StateFile>,
}

impl<T: DeserializeOwned> Run<T> {
    /// Reads the state file before the input, so that a refusal takes nothing from a pipe.
    pub fn start(
        flags: &InputFlags,
        state: Option<&Path>,
        command: &'static str,
        settings: &impl Serialize,
    ) -> Result<Self> {
        let open = |path| StateFile::open(path, flags, command, settings);
        let (mut state, resumed) = state.map(open).transpose()?.unzip();
        let input = flags.open_live()?;
        if let Some(state) = &mut state {
            state.check_column(&input)?;
        }
        let streams = Streams::new(resumed.unwrap_or_default());
        Ok(Self {
            input,
            streams,
            state,
        })
    }
}
