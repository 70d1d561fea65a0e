//! The bytes of a state file: JSON with a version and a checksum. Every release reads version 1.

use std::collections::BTreeMap;
use std::io::Read;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

const FORMAT: &str = "crm-state";
const VERSION: u64 = 1;

/// The flags that shape the results, by name, without those that were left out.
pub type Flags = BTreeMap<String, Value>;

/// What a run hands to the next.
#[derive(Debug, Serialize, Deserialize)]
pub struct Contents<Streams> {
    pub command: String,
    pub flags: Flags,
    /// The folded name of the column of values, or nothing if it had none.
    pub column: String,
    /// A list of (name, state).
    pub streams: Streams,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: String,
    version: u64,
    /// Of the text of `state`.
    #[serde(default)]
    crc32: u32,
    state: Option<Box<RawValue>>,
}

/// Why a file cannot be resumed from. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("is damaged, or is not a state file ({0})")]
    Json(#[from] serde_json::Error),
    #[error("is not a state file")]
    Foreign,
    #[error("has format version {0}, but this release reads only version {VERSION}")]
    Version(u64),
    #[error("is damaged (its checksum does not match)")]
    Checksum,
}

pub fn encode(contents: &Contents<impl Serialize>) -> Result<Vec<u8>, FormatError> {
    let state = serde_json::value::to_raw_value(contents)?;
    let mut bytes = serde_json::to_vec(&Envelope {
        format: FORMAT.into(),
        version: VERSION,
        crc32: crc32fast::hash(state.get().as_bytes()),
        state: Some(state),
    })?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// The contents, with the streams left as text until it is known what kind they are.
pub fn decode(bytes: impl Read) -> Result<Contents<Box<RawValue>>, FormatError> {
    let envelope: Envelope = serde_json::from_reader(bytes)?;
    if envelope.format != FORMAT {
        return Err(FormatError::Foreign);
    }
    if envelope.version != VERSION {
        return Err(FormatError::Version(envelope.version));
    }
    let is_whole = |state: &RawValue| crc32fast::hash(state.get().as_bytes()) == envelope.crc32;
    let state = envelope.state.as_deref().filter(|state| is_whole(state));
    Ok(serde_json::from_str(
        state.ok_or(FormatError::Checksum)?.get(),
    )?)
}

impl Contents<Box<RawValue>> {
    pub fn streams<T: DeserializeOwned>(&self) -> Result<Vec<(String, T)>, FormatError> {
        Ok(serde_json::from_str(self.streams.get())?)
    }
}
