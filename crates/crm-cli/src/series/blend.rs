//! Notices a file of several streams that is being read as one.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::select::Selection;
use crate::failure::Usage;
use crate::output::shortened;
use crate::table::{Column, Table};

const STREAM_NAMES: &str = "host hostname server machine node instance sensor device station \
                            series stream metric benchmark";
/// The first times of a file are enough to watch, since each stream comes to them.
const MAX_TIMES: usize = 64;
const MAX_LABELS: usize = 100_000;
/// A label that shares this many times with others, and has each once, names a stream.
const SHARED_TIMES: u32 = 3;

/// The columns that may name streams.
#[derive(Debug, Default)]
pub struct Blend(Vec<Suspect>);

#[derive(Debug, Default)]
struct Suspect {
    column: usize,
    has_stream_name: bool,
    /// The labels that each of the first times has had, with the bits of their values.
    times: HashMap<String, HashMap<String, u64>>,
    shared: HashMap<String, u32>,
    labels: HashSet<String>,
    previous: String,
    is_cleared: bool,
}

impl Blend {
    pub fn new(table: &Table, selection: &Selection) -> Self {
        let columns = table.columns();
        let suspects = selection.free(columns).into_iter().filter_map(|column| {
            let has_stream_name = has_stream_name(&columns[column]);
            let is_key =
                !columns[column].is_numeric() || columns[column].folded_name().ends_with("id");
            (is_key || has_stream_name).then(|| Suspect {
                column,
                has_stream_name,
                ..Suspect::default()
            })
        });
        Self(suspects.collect())
    }

    /// Looks at the current row, whose first value is `value`.
    #[inline]
    pub fn check(&mut self, table: &Table, time_column: usize, value: f64) -> Result<()> {
        for suspect in self.0.iter_mut().filter(|suspect| !suspect.is_cleared) {
            let label = table.text(suspect.column).unwrap_or_default();
            let time = table.text(time_column).unwrap_or_default();
            if !label.is_empty() && suspect.names_streams(label, time, value) {
                let name = shortened(&table.columns()[suspect.column].name(), 40);
                let by = match name.strip_prefix("column ") {
                    Some(number) => number.into(),
                    None if name.contains(' ') => format!("\"{name}\""),
                    None => name.clone(),
                };
                bail!(Usage(format!(
                    "{} holds a series for each {name}; pass --by {by} to keep them apart, \
                     or --one-stream to blend them",
                    table.name()
                )));
            }
        }
        Ok(())
    }
}

impl Suspect {
    fn names_streams(&mut self, label: &str, time: &str, value: f64) -> bool {
        // Such streams take turns, even if their times differ.
        if self.has_stream_name && label != self.previous && self.labels.len() < MAX_LABELS {
            label.clone_into(&mut self.previous);
            if !self.labels.insert(label.into()) && self.times.len() < MAX_TIMES {
                return true;
            }
        }
        if self.times.len() < MAX_TIMES && !self.times.contains_key(time) {
            self.times.insert(time.into(), HashMap::new());
        }
        let Some(labels) = self.times.get_mut(time) else {
            return false;
        };
        if let Some(earlier) = labels.insert(label.into(), value.to_bits()) {
            self.is_cleared = earlier != value.to_bits() && !self.has_stream_name;
            return false;
        }
        self.is_cleared = labels.len().max(self.shared.len()) > MAX_LABELS;
        let shared = self.shared.entry(label.into()).or_default();
        *shared += u32::from(labels.len() > 1);
        *shared >= SHARED_TIMES
    }
}

fn has_stream_name(column: &Column) -> bool {
    let name = column.folded_name();
    let stem = (name.strip_suffix("id").or(name.strip_suffix("name"))).unwrap_or(&name);
    (STREAM_NAMES.split_whitespace()).any(|known| known == stem || known == name)
}
