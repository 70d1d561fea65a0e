//! A run that answers row by row, and may go on from an earlier one.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Error, Result, anyhow, bail};
use crm_table::{Problem, SavedRow, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::input::{Input, InputFlags, Reading};
use super::sequence::{Overlap, Stamp, Start, Verdict};
use super::skipped::Skipped;
use super::state::{Identity, StateFile, Stream};
use super::streams::Streams;
use crate::failure::{self, Usage};
use crate::output::{self, Spool, note};
use crate::signals::Signals;
use crate::table::{Source, explain};

/// What a command does with each new row.
pub trait Follower {
    /// What it keeps for a stream, and stores in a state file.
    type Model: Serialize + DeserializeOwned;

    fn start(&self) -> Self::Model;

    /// An error from [`Input::value_error`] must leave `model` as it was.
    fn step(&mut self, input: &Input, row: Row, model: &mut Self::Model) -> Result<()>;

    /// Sends on the output so far. With `waits`, returns only once it is written.
    fn flush(&mut self, waits: bool) -> Result<()>;
}

/// A new row of one stream.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The stream's position among all.
    pub stream: usize,
    pub name: Option<&'a str>,
    /// The position of its first value among the input's.
    pub nth: usize,
    /// NaN is a missing value.
    pub values: &'a [f64],
    /// The wall clock, in seconds that never fall, unless the times are only labels.
    pub seconds: Option<f64>,
    /// Add this to the number of the model's step to get the row's place in the file.
    pub passed_over: u64,
}

/// What a run is asked to do.
pub struct Job<'a> {
    pub flags: &'a InputFlags,
    pub reading: Reading<'a>,
    pub state: Option<&'a Path>,
    pub identity: Identity,
    pub has_plot: bool,
}

/// A stream's first rows, held back until it is clear which of them the state has had.
struct Held {
    overlap: Overlap,
    /// The position of the stream's first value among the input's.
    nth: usize,
    rows: Vec<(Rc<SavedRow>, Option<Time>, Vec<f64>)>,
}

pub struct Run<T> {
    pub input: Input,
    pub streams: Streams<Stream<T>>,
    state: Option<StateFile>,
    /// A pipe cannot be mended and read again, so its bad rows are passed over, and it saves as it
    /// goes. A file gives all of its output and its state, or neither.
    is_pipe: bool,
    spool: Option<Spool>,
    signals: Signals,
    skipped: Skipped,
    values: Vec<f64>,
    /// By the position of the stream.
    held: BTreeMap<usize, Held>,
    /// The row that was held last, which the streams of `--each` share.
    saved: Option<Rc<SavedRow>>,
}

impl<T: Serialize + DeserializeOwned> Run<T> {
    /// Reads the state file before the input, so that a refusal takes nothing from a pipe. There is
    /// no run if there is a state to keep and no row to add to it.
    pub fn start(job: Job) -> Result<Option<Self>> {
        let file = &job.flags.file;
        if output::is_stdout(file) {
            let file = file.display();
            bail!(Usage(format!(
                "the output goes to {file}, which is the input"
            )));
        }
        let open = |path| StateFile::open(path, file, job.identity);
        let (mut state, resumed) = job.state.map(open).transpose()?.unzip();
        let (mut source, mut signals) = (Source::open(file)?, Signals::default());
        let is_pipe = source.length.is_none();
        let has_work_to_save = is_pipe && (state.is_some() || job.has_plot);
        if has_work_to_save {
            source.bytes = Box::new(signals.interruptible(source.bytes));
        }
        let reading = Reading {
            is_live: true,
            day_order: state.as_ref().and_then(StateFile::day_order),
            ..job.reading
        };
        let input = match job.flags.open(source, reading) {
            Err(error) if state.is_some() && matches!(problem(&error), Some(Problem::NoData)) => {
                note(error);
                return Ok(None);
            }
            result => result?,
        };
        let width = input.columns.values.len();
        if let Some(state) = &mut state {
            state.check_input(&input)?;
        }
        if has_work_to_save {
            signals.catch()?;
        }
        Ok(Some(Self {
            input,
            streams: Streams::new(resumed.unwrap_or_default()),
            state,
            is_pipe,
            spool: (job.state.filter(|_| !is_pipe).map(Spool::beside)).transpose()?,
            signals,
            skipped: Skipped::default(),
            values: vec![0.0; width],
            held: BTreeMap::new(),
            saved: None,
        }))
    }

    /// Where the results go.
    pub fn output(&self) -> io::Result<Box<dyn Write + Send>> {
        Ok(match &self.spool {
            Some(spool) => Box::new(spool.writer()?),
            None => Box::new(io::stdout()),
        })
    }

    /// Hands every new row to `follower`, until the input ends or a signal comes.
    pub fn follow(&mut self, follower: &mut impl Follower<Model = T>) -> Result<()> {
        let followed = self.follow_to_end(follower);
        // The rows above a bad one are still answered.
        let result = followed.and(follower.flush(true));
        result.map_err(|error| self.with_loss_told(error))?;
        self.skipped.report(self.input.table.name())
    }

    /// Hands over the output and the state. After a signal, the process then ends by it.
    pub fn finish(mut self) -> Result<()> {
        if let Some(spool) = self.spool.take() {
            (spool.print()).map_err(|error| self.with_loss_told(error.into()))?;
        }
        if let Some(mut state) = self.state {
            state.save(self.streams.all())?;
        }
        Ok(self.signals.obey()?)
    }

    fn follow_to_end(&mut self, follower: &mut impl Follower<Model = T>) -> Result<()> {
        let mut has_news = false;
        loop {
            loop {
                match self.next_row(follower) {
                    Ok(true) => has_news = true,
                    Ok(false) => break,
                    Err(error) => self.pass_over(error, "skipped the row")?,
                }
            }
            let is_due = |state: &&mut StateFile| self.is_pipe && has_news && state.is_due();
            let state = self.state.as_mut().filter(is_due);
            // The output comes first: a kill in between repeats some of it, but loses none.
            follower.flush(state.is_some())?;
            if let Some(state) = state {
                state.save(self.streams.all())?;
                has_news = false;
            }
            if !self.input.table.wait()? || self.signals.has_come() {
                break;
            }
        }
        while let Some((stream, held)) = self.held.pop_first() {
            let start = held.overlap.end(&self.streams.at(stream).sequence);
            self.release(follower, stream, held, start)?;
        }
        Ok(())
    }

    /// Follows the next row, or returns `false` if none has been read.
    #[inline]
    fn next_row(&mut self, follower: &mut impl Follower<Model = T>) -> Result<bool> {
        if !self.input.table.advance_without_waiting()? {
            return Ok(false);
        }
        let time = self.input.parsed_time()?;
        for nth in 0..self.values.len() {
            self.values[nth] = match self.input.value(nth) {
                Ok(value) => value,
                Err(error) => (self.pass_over(error.into(), AS_MISSING)).map(|()| f64::NAN)?,
            };
        }
        self.input.check_one_stream(self.values[0])?;
        let width = if self.input.columns.is_each {
            1
        } else {
            self.values.len()
        };
        for nth in (0..self.values.len()).step_by(width) {
            self.answer(follower, time, nth, width)?;
        }
        Ok(true)
    }

    /// Follows the stream whose `width` values start at the `nth`.
    #[inline]
    fn answer(
        &mut self,
        follower: &mut impl Follower<Model = T>,
        time: Option<Time>,
        nth: usize,
        width: usize,
    ) -> Result<()> {
        let (input, values) = (&self.input, &self.values[nth..nth + width]);
        let mut name = input.group()?;
        if input.columns.is_each {
            name = input.column_stream(&name, nth).into();
        }
        let start = || Stream::new(follower.start());
        let (position, stream) = self.streams.named(&name, &input.table, start)?;
        if let Some(clock) = &input.clock {
            let (sequence, column) = (&mut stream.sequence, clock.column());
            if self.is_pipe && leaps_into_future(sequence.last(), time) {
                bail!((input.table).cell_error(column, "is over a year in the future"));
            }
            let stamp = Stamp::new(time, values.iter().copied());
            if let Some(overlap) = Overlap::at(sequence, stamp) {
                let rows = Vec::new();
                self.held.insert(position, Held { overlap, nth, rows });
            }
            if let Some(held) = self.held.get_mut(&position) {
                let saved = self
                    .saved
                    .take()
                    .filter(|row| row.line() == input.table.line());
                let saved = saved.unwrap_or_else(|| Rc::new(input.table.save_row()));
                held.rows.push((Rc::clone(&saved), time, values.to_vec()));
                self.saved = Some(saved);
                let start = held.overlap.compare(sequence, stamp, values);
                if start != Start::Open
                    && let Some(held) = self.held.remove(&position)
                {
                    self.release(follower, position, held, start)?;
                }
                return Ok(());
            }
            let verdict = sequence.place(stamp);
            if matches!(verdict, Verdict::Late(_)) && (!self.is_pipe || sequence.is_disordered()) {
                // No longer an error of one row, which a pipe would pass over.
                bail!(explain(&input.table.cell_error(column, DISORDER)));
            }
            if !self.skipped.lets_through(verdict, &input.table, column) {
                return Ok(());
            }
        }
        let row = Row {
            stream: position,
            name: input.has_streams().then_some(&name),
            nth,
            values,
            seconds: stream.sequence.seconds(),
            passed_over: stream.sequence.passed_over(),
        };
        match follower.step(input, row, &mut stream.model) {
            Err(error) if self.is_pipe && matches!(problem(&error), Some(Problem::Rejected(_))) => {
                self.skipped.bad_row(error, AS_MISSING)?;
                let values = &vec![f64::NAN; width];
                follower.step(input, Row { values, ..row }, &mut stream.model)
            }
            result => {
                self.skipped.has_good_row |= values.iter().any(|value| !value.is_nan());
                result
            }
        }
    }

    /// Follows the rows that were held back from `stream`. The last of them becomes current again.
    #[cold]
    fn release(
        &mut self,
        follower: &mut impl Follower<Model = T>,
        stream: usize,
        held: Held,
        start: Start,
    ) -> Result<()> {
        let Start::At(position) = start else {
            self.input.table.restore_row(&held.rows[0].0);
            let column = self.input.columns.time.unwrap_or(0);
            bail!(explain(&self.input.table.cell_error(column, EITHER_PASS)));
        };
        self.streams.at(stream).sequence.start_at(position);
        for (row, time, values) in held.rows {
            self.input.table.restore_row(&row);
            self.values[held.nth..][..values.len()].copy_from_slice(&values);
            if let Err(error) = self.answer(follower, time, held.nth, values.len()) {
                self.pass_over(error, "skipped the row")?;
            }
        }
        Ok(())
    }

    /// Notes an error that concerns one row of a pipe, and returns any other.
    #[cold]
    fn pass_over(&mut self, error: Error, outcome: &str) -> Result<()> {
        match problem(&error) {
            // These concern every row, and need a flag.
            None
            | Some(Problem::AmbiguousMark | Problem::AmbiguousSpace | Problem::AmbiguousDates(_))
            | Some(Problem::OtherDayOrder(_)) => Err(error),
            Some(_) if self.is_pipe => self.skipped.bad_row(error, outcome),
            Some(_) => Err(error),
        }
    }

    /// A closed pipe ends other runs quietly, but this one has not saved what it learned.
    fn with_loss_told(&self, error: Error) -> Error {
        match &self.state {
            Some(state) if failure::is_closed_pipe(&error) => anyhow!(
                "the output was closed early, so {} does not hold the last rows",
                state.path().display()
            ),
            _ => error,
        }
    }
}

const AS_MISSING: &str = "took it as missing";
const DISORDER: &str = "is earlier than the row before it; sort the rows by time, or pass \
                        --keep-order to take them as they come (`crm changes` without --online \
                        sorts them)";

const EITHER_PASS: &str = "is in an hour that a clock change may repeat, and the rows from here \
                           on may be those in the state or equal ones an hour later; start the \
                           input before that hour, or after it to do without them";

fn problem(error: &Error) -> Option<&Problem> {
    Some(&error.downcast_ref::<Box<crm_table::Error>>()?.problem)
}

/// One such time, once learned, would make every later row late.
#[inline]
fn leaps_into_future(last: Option<i128>, time: Option<Time>) -> bool {
    const DAY: i128 = 86_400_000_000_000;
    last.zip(time).is_some_and(|(last, time)| {
        let is_future = |since: std::time::Duration| {
            let now = since.as_nanos() as i128;
            last < now + DAY && time.instant() > now + 368 * DAY
        };
        time.instant().saturating_sub(last) > 367 * DAY
            && SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .is_ok_and(is_future)
    })
}
