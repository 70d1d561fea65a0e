//! The independent streams that `--by` makes of a file.

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::table::Table;

const MAX_STREAMS: usize = 250_000;

/// Something kept for each stream, in the order in which the streams first appeared.
#[derive(Debug)]
pub struct Streams<T> {
    named: Vec<(String, T)>,
    positions: HashMap<String, usize>,
    last: usize,
}

impl<T> Streams<T> {
    pub fn new(named: Vec<(String, T)>) -> Self {
        let names = named.iter().map(|(name, _)| name.clone());
        Self {
            positions: names.zip(0..).collect(),
            named,
            last: 0,
        }
    }

    /// The position and the stream with `name`, which the current row of `table` belongs to. A new
    /// one is made by `start`.
    #[inline]
    pub fn named(
        &mut self,
        name: &str,
        table: &Table,
        start: impl FnOnce() -> T,
    ) -> Result<(usize, &mut T)> {
        // The C library can be slow to compare two empty names, as every row has without --by.
        if self
            .named
            .get(self.last)
            .is_none_or(|(last, _)| !(last.is_empty() && name.is_empty()) && *last != name)
        {
            self.last = match self.positions.get(name) {
                Some(&position) => position,
                None if self.named.len() >= MAX_STREAMS => {
                    bail!(
                        "{}",
                        table.row_error(format_args!(
                            "--by makes more than the limit of {MAX_STREAMS} streams"
                        ))
                    );
                }
                None => {
                    self.positions.insert(name.to_string(), self.named.len());
                    self.named.push((name.into(), start()));
                    self.named.len() - 1
                }
            };
        }
        Ok((self.last, &mut self.named[self.last].1))
    }

    /// The stream at a position that [`named`](Self::named) gave.
    pub fn at(&mut self, position: usize) -> &mut T {
        &mut self.named[position].1
    }

    pub fn into_all(self) -> Vec<(String, T)> {
        self.named
    }

    /// Each stream with its name.
    pub fn all(&self) -> &[(String, T)] {
        &self.named
    }
}
