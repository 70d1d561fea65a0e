//! JSON Lines: an object is a row, and its keys name the columns.

use std::collections::HashMap;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, Visitor};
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
    columns: HashMap<String, usize>,
    is_fixed: bool,
    path: String,
}

impl Keys {
    /// The keys met so far, as a header. Others are ignored from now on.
    pub fn fix(&mut self) -> Record {
        self.is_fixed = true;
        let mut header = Record::default();
        for (key, &column) in &self.columns {
            header.set(column, key.as_bytes());
        }
        header
    }

    /// Fills the empty `record` from `line`.
    pub fn split(&mut self, line: &[u8], record: &mut Record) -> Result<(), Problem> {
        if let Some(last) = self.columns.len().checked_sub(1) {
            record.set(last, b"");
        }
        self.path.clear();
        let mut parser = serde_json::Deserializer::from_slice(line);
        let parsed = parser.deserialize_map(Object(self, record, 0));
        (parsed.and_then(|()| parser.end())).map_err(|error| Problem::Json(error.column()))?;
        if self.columns.len() > MAX_COLUMNS {
            return Err(Problem::TooWide);
        }
        Ok(())
    }

    fn put(&mut self, cell: &str, record: &mut Record) {
        let next = self.columns.len();
        let column = match self.columns.get(&self.path) {
            Some(&column) => column,
            None if self.is_fixed || next > MAX_COLUMNS => return,
            None => *self.columns.entry(self.path.clone()).or_insert(next),
        };
        record.set(column, cell.as_bytes());
    }
}

/// Reads an object, at some depth, into a record.
struct Object<'a>(&'a mut Keys, &'a mut Record, usize);

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self(keys, record, depth) = self;
        let parent = keys.path.len();
        // Raw values keep every digit of a time in nanoseconds.
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            keys.path.truncate(parent);
            keys.path.push_str(&key);
            match value.get() {
                "null" => keys.put("", record),
                text if text.starts_with('"') => {
                    let text: String = serde_json::from_str(text).map_err(Error::custom)?;
                    keys.put(&text, record);
                }
                text if text.starts_with('{') && depth < MAX_DEPTH => {
                    keys.path.push('.');
                    let inner = Object(keys, record, depth + 1);
                    value.deserialize_map(inner).map_err(Error::custom)?;
                }
                text => keys.put(text, record),
            }
        }
        Ok(())
    }
}
