//! JSON Lines: an object is a row, and its keys name the columns.

use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;

use crate::Problem;
use crate::record::{MAX_COLUMNS, Record};

/// An object nested more deeply is one cell of text.
const MAX_DEPTH: usize = 8;

pub fn starts_object(text: &[u8]) -> bool {
    let rest = text.trim_ascii_start().strip_prefix(b"{");
    rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

/// The columns, by key. That of `{"a": {"b": 1}}` is `a.b`.
#[derive(Debug, Default)]
pub struct Keys {
    columns: IndexSet<String>,
    is_fixed: bool,
}

impl Keys {
    /// The keys met so far, as a header. Others are ignored from now on.
    pub fn fix(&mut self) -> Record {
        self.is_fixed = true;
        let mut header = Record::default();
        (self.columns.iter()).for_each(|key| header.push(key.as_bytes()));
        header
    }

    /// Fills the empty `record` from the first line of `text`, if it is all there.
    pub fn split(&mut self, text: &[u8], record: &mut Record) -> Result<bool, Problem> {
        let Some(end) = memchr::memchr(b'\n', text) else {
            return Ok(false);
        };
        (record.bytes, record.is_blank) = (end + 1, text[..end].trim_ascii().is_empty());
        if !record.is_blank {
            (self.columns.iter()).for_each(|_| record.push(b""));
            let read = self.read_object(&text[..end], &[], record);
            read.map_err(|error| Problem::Json(error.column()))?;
        }
        Ok(true)
    }

    fn read_object(
        &mut self,
        text: &[u8],
        parents: &[&str],
        record: &mut Record,
    ) -> serde_json::Result<()> {
        // Raw values keep every digit of a time in nanoseconds.
        for (key, value) in serde_json::from_slice::<IndexMap<String, &RawValue>>(text)? {
            let path = [parents, &[&key]].concat();
            let cell: String = match value.get() {
                "null" => String::new(),
                text if text.starts_with('"') => serde_json::from_str(text)?,
                text if text.starts_with('{') && parents.len() < MAX_DEPTH => {
                    self.read_object(text.as_bytes(), &path, record)?;
                    continue;
                }
                text => text.into(),
            };
            let name = path.join(".");
            if !self.is_fixed && self.columns.len() <= MAX_COLUMNS {
                self.columns.insert(name.clone());
            }
            if let Some(column) = self.columns.get_index_of(&name) {
                record.set(column, cell.as_bytes());
            }
        }
        Ok(())
    }
}
