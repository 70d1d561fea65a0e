//! The bytes of a stored file: `{"format":…,"version":…,"crc32":…,"state":…}`, in that order, where
//! the checksum is that of the text of `state`.

use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer, ser};

const STATE_KEY: &[u8] = b"\"state\":";
/// The state starts within so many bytes of the start, and ends within as many of the end.
const MAX_MARGIN_BYTES: u64 = 256;

/// A kind of stored file.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub name: &'static str,
    /// What a message calls it.
    pub noun: &'static str,
    /// The version that is written. Earlier ones are read too.
    pub version: u64,
}

/// Why a file cannot be loaded. Each message follows the file's name.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot be read ({0})")]
    Io(#[from] io::Error),
    #[error("is damaged, or is not a {0}")]
    Foreign(&'static str),
    #[error("has format version {found}, but this release reads only up to version {newest}")]
    Version { found: u64, newest: u64 },
    #[error("is damaged (its checksum does not match)")]
    Checksum,
    #[error("is damaged ({0})")]
    Json(#[from] serde_json::Error),
}

#[derive(Deserialize)]
struct Head {
    format: String,
    version: u64,
    #[serde(default)]
    crc32: u32,
}

/// A part that is written only if it reads back, so that a good file is never replaced by a bad one.
#[derive(Debug)]
pub struct Checked<'a, T>(pub &'a T);

impl<T: Serialize + DeserializeOwned> Serialize for Checked<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = serde_json::value::to_raw_value(self.0).map_err(ser::Error::custom)?;
        serde_json::from_str::<T>(text.get()).map_err(ser::Error::custom)?;
        text.serialize(serializer)
    }
}

pub fn write(mut out: impl Write + Seek, format: Format, state: &impl Serialize) -> io::Result<()> {
    let Format { name, version, .. } = format;
    // The checksum is padded, so that the head can be written again once it is known.
    let head =
        |crc| format!(r#"{{"format":"{name}","version":{version},"crc32":{crc:10},"state":"#);
    out.write_all(head(0).as_bytes())?;
    let mut body = BufWriter::with_capacity(1 << 16, Summed(&mut out, crc32fast::Hasher::new()));
    serde_json::to_writer(&mut body, state)?;
    let checksum = body.into_inner().map_err(|e| e.into_error())?.1.finalize();
    out.write_all(b"}\n")?;
    out.rewind()?;
    out.write_all(head(checksum).as_bytes())
}

pub fn read<T: DeserializeOwned>(
    mut file: impl Read + Seek,
    format: Format,
) -> Result<T, LoadError> {
    let tail_start = (file.seek(SeekFrom::End(0))?).saturating_sub(MAX_MARGIN_BYTES);
    let mut margin = |start| -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(MAX_MARGIN_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let (head, tail) = (margin(0)?, margin(tail_start)?);
    let foreign = || LoadError::Foreign(format.noun);
    let key = (head.windows(STATE_KEY.len())).position(|window| window == STATE_KEY);
    let start = key.ok_or_else(foreign)? + STATE_KEY.len();
    let head: Option<Head> = serde_json::from_slice(&[&head[..start], b"0}"].concat()).ok();
    let head = (head.filter(|head| head.format == format.name)).ok_or_else(foreign)?;
    if !(1..=format.version).contains(&head.version) {
        let (found, newest) = (head.version, format.version);
        return Err(LoadError::Version { found, newest });
    }
    let tail = tail.trim_ascii_end().strip_suffix(b"}");
    let end = tail_start + tail.ok_or(LoadError::Checksum)?.len() as u64;
    let (start, length) = (
        SeekFrom::Start(start as u64),
        end.saturating_sub(start as u64),
    );

    let mut sum = Summed(io::sink(), crc32fast::Hasher::new());
    file.seek(start)?;
    io::copy(&mut (&mut file).take(length), &mut sum)?;
    if sum.1.finalize() != head.crc32 {
        return Err(LoadError::Checksum);
    }
    file.seek(start)?;
    Ok(serde_json::from_reader(BufReader::new(file.take(length)))?)
}

/// A writer that sums what passes through it.
struct Summed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.0.write(bytes)?;
        self.1.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
