//! The latest values of a stream.

use crate::changes::series::{Clock, Series};

/// A change can be placed among this many of the latest values, and at least these are kept.
pub const WINDOW: usize = 8192;
/// More are kept, up to this many, if that holds three cycles of a season or the events are rare.
pub const MAX_HISTORY: usize = 4 * WINDOW;

/// The values that were not missing, each with its row, its time or NaN, and its position.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub values: Vec<f64>,
    pub indices: Vec<u64>,
    pub times: Vec<f64>,
    pub positions: Vec<f64>,
    pub capacity: usize,
}

impl History {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn series(&self) -> Series<'_> {
        Series {
            values: &self.values,
            positions: &self.positions,
        }
    }

    /// The time that the stream has reached with a row at `time`, and the steps since its last value.
    #[inline]
    pub fn reach(&self, clock: &Clock, index: u64, time: f64) -> (f64, f64) {
        match self.indices.last().zip(self.times.last()) {
            Some((&last, &latest)) => (
                if time < latest { latest } else { time },
                clock.gap((index - last) as f64, time - latest),
            ),
            None => (time, 0.0),
        }
    }

    #[inline]
    pub fn push(&mut self, clock: &Clock, index: u64, time: f64, value: f64) {
        let (time, gap) = self.reach(clock, index, time);
        self.positions
            .push(self.positions.last().unwrap_or(&0.0) + gap);
        self.values.push(value);
        self.indices.push(index);
        self.times.push(time);
    }

    /// Learns the clock from the times, and places the values by it.
    pub fn retime(&mut self) -> Clock {
        let clock = Clock::new(&self.times);
        self.positions[0] = 0.0;
        for i in 1..self.len() {
            let gap = clock.gap(
                (self.indices[i] - self.indices[i - 1]) as f64,
                self.times[i] - self.times[i - 1],
            );
            self.positions[i] = self.positions[i - 1] + gap;
        }
        clock
    }

    /// The number of values past the capacity, once there are enough to be worth dropping.
    #[inline]
    pub fn excess(&self) -> Option<usize> {
        let capacity = self.capacity.clamp(WINDOW, MAX_HISTORY);
        self.len()
            .checked_sub(capacity)
            .filter(|&excess| excess >= capacity / 8)
    }

    pub fn forget(&mut self, count: usize) {
        self.values.drain(..count);
        self.indices.drain(..count);
        self.times.drain(..count);
        self.positions.drain(..count);
    }
}
