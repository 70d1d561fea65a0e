//! Tells a stream's new rows from those that are repeated, late, or known from an earlier run.

mod overlap;

use crm_table::Time;
use serde::{Deserialize, Serialize};

pub use self::overlap::{Overlap, Start};

const HOUR: i128 = 3_600_000_000_000;
/// How many rows are searched for a repeat, and kept once the time has moved on.
const MAX_RECENT_ROWS: usize = 4096;

/// What a row is known by.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    time: Option<Time>,
    /// Of the time and the values. It is stored, so its formula must not change.
    hash: u32,
    /// Whether the values are whole numbers, which are often equal by chance.
    is_whole: bool,
}

impl Stamp {
    #[inline]
    pub fn new(time: Option<Time>, values: impl IntoIterator<Item = f64>) -> Self {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(29) ^ word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let (mut hash, mut is_whole) = (mix(0, time.map_or(0, Time::instant) as u64), true);
        for value in values {
            hash = mix(hash, value.to_bits());
            is_whole &= value as i64 as f64 == value || value.is_nan();
        }
        Self {
            time,
            hash: (hash >> 32) as u32,
            is_whole,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    New,
    /// New, and the first of an hour that the clock runs through again.
    ClockSetBack,
    /// An earlier run has had it.
    Seen,
    Repeat,
    /// Its time has passed. With `true`, the row before it was later.
    Late(bool),
}

/// How a stream uses its times, which decides what two equal rows are.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Habits {
    times: u64,
    /// The rows that share their time with a different row.
    ties: u64,
    has_repeats: bool,
}

impl Habits {
    /// Whether times are often shared, as by events with only a date.
    fn has_coarse_times(&self) -> bool {
        self.ties > self.times / 100
    }
}

/// The stretch of time in which rows may still come: the last instant, or the last hour of a
/// clock that may be set back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Window {
    start: i128,
    first: i128,
    last: i128,
    is_second_pass: bool,
    /// The hash of every row that came meanwhile.
    rows: Vec<u32>,
}

/// The times of one stream so far. This is also its form in a state file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sequence {
    window: Option<Window>,
    habits: Habits,
    /// The repeated and late rows, which have a place in the file but no step in the model.
    passed_over: u64,
    seconds: Option<f64>,
    #[serde(skip)]
    run: ThisRun,
}

#[derive(Clone, Debug, Default)]
struct ThisRun {
    has_started: bool,
    has_caught_up: bool,
    has_skipped: bool,
    /// How many of the window's rows have come again.
    matched: usize,
    rows: u64,
    steps_back: u64,
    previous: i128,
    /// The stream's first time, if it began in this run.
    origin: Option<i128>,
}

impl Sequence {
    /// A fresh sequence that knows in advance what this one has learned of its stream.
    pub fn with_hindsight(&self) -> Self {
        Self {
            habits: self.habits,
            ..Self::default()
        }
    }

    pub fn passed_over(&self) -> u64 {
        self.passed_over
    }

    /// The wall clock at the last new row, in seconds. It stands still while it is set back.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds
    }

    /// The instant of the last new row.
    pub fn last(&self) -> Option<i128> {
        self.window.as_ref().map(|window| window.last)
    }

    /// Whether so many rows were late that the stream cannot be in order of time at all.
    pub fn is_disordered(&self) -> bool {
        self.run.steps_back >= 3 && self.run.steps_back > self.run.rows / 10
    }

    /// Says that the run's input starts at `position` among the rows that are still known.
    pub fn start_at(&mut self, position: usize) {
        let known = self.window.as_ref().map_or(0, |window| window.rows.len());
        self.run.matched = position.min(known);
        self.run.has_caught_up = position >= known;
    }

    #[inline]
    pub fn place(&mut self, stamp: Stamp) -> Verdict {
        if !self.run.has_caught_up && self.was_seen(stamp) {
            self.run.has_skipped = true;
            return Verdict::Seen;
        }
        self.run.has_caught_up = true;
        self.run.rows += 1;
        let verdict = stamp.time.map_or(Verdict::New, |t| self.judge(t, stamp));
        if let Some(window) = &mut self.window {
            window.rows.push(stamp.hash);
        }
        match (verdict, stamp.time) {
            (Verdict::Repeat | Verdict::Late(_), _) => self.passed_over += 1,
            (_, Some(time)) => {
                let wall = time.wall_seconds();
                self.seconds = Some(self.seconds.map_or(wall, |seconds| seconds.max(wall)));
            }
            _ => {}
        }
        verdict
    }

    /// Whether a row at the start of a run was in an earlier one, wherever the input starts again.
    fn was_seen(&mut self, stamp: Stamp) -> bool {
        let (Some(window), run) = (&self.window, &mut self.run) else {
            return false;
        };
        let rest = &window.rows[run.matched..];
        let instant = stamp.time.map(Time::instant);
        let found = match instant {
            Some(instant) if instant >= window.start => rest.iter().position(|&h| h == stamp.hash),
            _ => (run.matched > 0 && rest.first() == Some(&stamp.hash)).then_some(0),
        };
        if let Some(position) = found {
            run.matched += position + 1;
            run.has_caught_up = run.matched == window.rows.len();
            return true;
        }
        stamp.time.map_or(run.has_skipped, |time| {
            let may_start_again = time.may_come_twice() && !window.is_second_pass;
            time.instant()
                < if may_start_again {
                    window.start
                } else {
                    window.last
                }
        })
    }

    #[inline]
    fn judge(&mut self, time: Time, stamp: Stamp) -> Verdict {
        let (now, habits) = (time.instant(), &mut self.habits);
        let start = time.local_hour().unwrap_or(now);
        let is_step_back = now < std::mem::replace(&mut self.run.previous, now);
        let window = self.window.get_or_insert_with(|| {
            self.run.origin = Some(now);
            Window {
                last: i128::MIN,
                ..Window::default()
            }
        });
        let is_full = || window.rows.len() >= MAX_RECENT_ROWS && !time.may_come_twice();
        if start > window.last || (now > window.last && is_full()) {
            window.start = if start > window.last { start } else { now };
            (window.first, window.is_second_pass) = (now, false);
            window.rows.clear();
        } else if now >= window.start && (now <= window.last || window.is_second_pass) {
            let recent = &window.rows[window.rows.len().saturating_sub(MAX_RECENT_ROWS)..];
            let copies = recent.iter().filter(|&&hash| hash == stamp.hash).count();
            let is_chance = (now == window.last && stamp.is_whole && habits.has_coarse_times())
                || (copies == 1 && !habits.has_repeats && time.may_come_twice());
            if copies > 0 && !is_chance {
                habits.has_repeats = true;
                return Verdict::Repeat;
            }
            habits.ties += u64::from(copies == 0 && now == window.last);
        }
        if now >= window.last {
            habits.times += u64::from(now > window.last);
            window.last = now;
            return Verdict::New;
        }
        // Clocks are also set back on other nights, which shows as most of an hour coming again.
        let is_most_of_hour = window.last.saturating_sub(now.max(window.first)) >= HOUR / 2;
        let may_be_set_back = now >= window.start && !window.is_second_pass;
        if may_be_set_back && (is_most_of_hour || time.may_come_twice()) {
            (window.last, window.is_second_pass) = (now, true);
            return Verdict::ClockSetBack;
        }
        let is_before_all = self.run.origin.is_some_and(|origin| now < origin);
        self.run.steps_back += u64::from(is_step_back || is_before_all);
        Verdict::Late(is_step_back)
    }
}
