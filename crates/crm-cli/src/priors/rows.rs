//! Rows of numbers on standard output, as CSV or JSON Lines.

use std::io::{self, BufWriter, StdoutLock, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::output::{self, CsvWriter};

/// Each row has some whole numbers and then some floats, named in that order.
pub enum Rows {
    Csv(CsvWriter<StdoutLock<'static>>),
    Json(BufWriter<StdoutLock<'static>>, &'static [&'static str]),
}

impl Rows {
    pub fn new(names: &'static [&'static str], is_json: bool) -> io::Result<Self> {
        if is_json {
            return Ok(Self::Json(output::stdout(), names));
        }
        let mut csv = CsvWriter::new(io::stdout().lock());
        csv.header(names)?;
        Ok(Self::Csv(csv))
    }

    #[inline]
    pub fn write(&mut self, integers: &[u64], floats: &[f64]) -> io::Result<()> {
        match self {
            Self::Json(out, names) => output::json_line(
                out,
                &Object {
                    names,
                    integers,
                    floats,
                },
            ),
            Self::Csv(csv) => {
                for &integer in integers {
                    csv.integer(integer);
                }
                for &float in floats {
                    csv.float(float);
                }
                csv.end_row()
            }
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Csv(mut csv) => csv.flush(),
            Self::Json(mut out, _) => out.flush(),
        }
    }
}

struct Object<'a> {
    names: &'a [&'a str],
    integers: &'a [u64],
    floats: &'a [f64],
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, mut names) = (serializer.serialize_map(None)?, self.names.iter());
        (self.integers.iter().zip(&mut names))
            .try_for_each(|(value, name)| map.serialize_entry(name, value))?;
        (self.floats.iter().zip(names))
            .try_for_each(|(value, name)| map.serialize_entry(name, value))?;
        map.end()
    }
}
