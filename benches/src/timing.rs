//! Interleaved timing of two pieces of work.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde::Serialize;

const ROW_TIME: Duration = Duration::from_millis(1500);
const BATCH_TIME: Duration = Duration::from_millis(2);
const MIN_ROUNDS: usize = 5;

/// One line of the scoreboard.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// What is timed.
    pub name: &'static str,
    /// Our nanoseconds for one unit of work.
    pub ours_ns: f64,
    /// What we are timed against.
    pub peer: &'static str,
    /// The peer's nanoseconds for one unit of work.
    pub peer_ns: f64,
    /// `peer_ns / ours_ns`.
    pub ratio: f64,
}

/// A call to time, and the units of work that one call does.
pub struct Work<'a> {
    units: f64,
    call: Box<dyn FnMut() + 'a>,
    calls_per_batch: u32,
    samples: Vec<f64>,
}

impl std::fmt::Debug for Work<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Work of {} units", self.units)
    }
}

impl<'a> Work<'a> {
    /// Work whose every call does `units` units. The result is kept from the optimiser.
    pub fn new<T>(units: f64, mut call: impl FnMut() -> T + 'a) -> Self {
        Self {
            units,
            call: Box::new(move || drop(black_box(call()))),
            calls_per_batch: 1,
            samples: Vec::new(),
        }
    }

    fn batch(&mut self) -> Duration {
        let start = Instant::now();
        for _ in 0..self.calls_per_batch {
            (self.call)();
        }
        start.elapsed()
    }

    fn warm_up(&mut self) {
        while self.batch() < BATCH_TIME {
            self.calls_per_batch *= 2;
        }
    }

    fn measure(&mut self) {
        let nanoseconds = self.batch().as_secs_f64() * 1e9;
        self.samples
            .push(nanoseconds / f64::from(self.calls_per_batch) / self.units);
    }

    /// The lower quartile: other programs only ever add time.
    fn nanoseconds(&mut self) -> f64 {
        self.samples.sort_by(f64::total_cmp);
        self.samples[self.samples.len() / 4]
    }
}

/// Collects and prints rows.
#[derive(Debug)]
pub struct Scoreboard {
    only: Vec<String>,
    rows: Vec<Row>,
}

impl Scoreboard {
    /// A board for the rows whose names contain one of `only`, or for all if that is empty.
    pub fn new(only: Vec<String>) -> Self {
        println!(
            "{:<20} {:>12} {:>12} {:>8}  peer",
            "name", "ours, ns", "peer, ns", "ratio"
        );
        let rows = Vec::new();
        Self { only, rows }
    }

    /// Whether the row `name` is to be timed.
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }

    /// Times the slowest of `ours` beside the fastest of `peers`, all interleaved.
    pub fn compare<'a>(
        &mut self,
        name: &'static str,
        ours: impl IntoIterator<Item = Work<'a>>,
        peers: impl IntoIterator<Item = (&'static str, Work<'a>)>,
    ) {
        if !self.wants(name) {
            return;
        }
        let mut ours: Vec<_> = ours.into_iter().collect();
        let (names, mut peers): (Vec<_>, Vec<_>) = peers.into_iter().unzip();
        ours.iter_mut().chain(&mut peers).for_each(Work::warm_up);
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds < MIN_ROUNDS || start.elapsed() < ROW_TIME {
            ours.iter_mut().chain(&mut peers).for_each(Work::measure);
            rounds += 1;
        }
        let ours_ns = ours.iter_mut().map(Work::nanoseconds).fold(0.0, f64::max);
        let (peer_ns, peer) = (peers.iter_mut().map(Work::nanoseconds).zip(names))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("a row has a peer");
        let ratio = peer_ns / ours_ns;
        println!("{name:<20} {ours_ns:>12.2} {peer_ns:>12.2} {ratio:>8.2}  {peer}");
        self.rows.push(Row {
            name,
            ours_ns,
            peer,
            peer_ns,
            ratio,
        });
    }

    /// The rows timed so far.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}
