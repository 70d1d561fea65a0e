//! The independent streams that `--by` makes of a file.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::input::Input;

const MOST_STREAMS: usize = 250_000;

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

    /// The position and the stream of the current row of `input`. A new one is made by `start`.
    #[inline]
    pub fn of_row(&mut self, input: &Input, start: impl FnOnce() -> T) -> Result<(usize, &mut T)> {
        let name = input.stream()?;
        if self
            .named
            .get(self.last)
            .is_none_or(|(last, _)| *last != name)
        {
            self.last = match self.positions.get(name.as_ref()) {
                Some(&position) => position,
                None if self.named.len() >= MOST_STREAMS => {
                    bail!(input.table.row_error(format_args!(
                        "--by makes more than the limit of {MOST_STREAMS} streams"
                    )));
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

    /// Each stream with its name.
    pub fn all(&self) -> &[(String, T)] {
        &self.named
    }
}
