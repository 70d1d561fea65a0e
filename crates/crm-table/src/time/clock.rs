//! Decides whether a column holds times, and how they are read.

use std::fmt;
use std::ops::Range;

use super::text::Form;
use super::{NANOS, Time};
use crate::{Column, Course, Note, Problem};

/// The seconds since 1970 that mark a column of numbers as times: from 1979 to 2103.
const EPOCH_SECONDS: Range<f64> = 3e8..4.2e9;
const YEAR_NAMES: [&str; 7] = ["year", "yr", "jahr", "année", "año", "ano", "anno"];

/// How a date like `01/02/2024` is read.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DayOrder {
    /// As the first of February.
    DayFirst,
    /// As the second of January.
    MonthFirst,
}

impl fmt::Display for DayOrder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DayFirst => "day-first",
            Self::MonthFirst => "month-first",
        })
    }
}

/// Reads the times of one column. Get it from [`Table::clock`](crate::Table::clock).
#[derive(Clone, Debug)]
pub struct Clock {
    column: usize,
    /// That of the last cell, which is tried first.
    form: Form,
    order: Order,
    /// Hours added to each time, so that they run on evenly if an open order turns out otherwise.
    shift: i32,
    months_per_step: Option<u32>,
}

#[derive(Clone, Debug)]
enum Order {
    /// No date has needed one.
    Unneeded,
    Known(DayOrder),
    /// One reading gives more even steps. The user has been told, or not yet.
    Likely(DayOrder, bool),
    /// All cells so far have had the date of this one, and have been read day-first.
    Open(String),
}

impl Clock {
    pub(crate) fn find(
        column: &Column,
        cells: &[&str],
        is_live: bool,
        given: Option<DayOrder>,
    ) -> Result<Option<Self>, Problem> {
        let mut clock = Self {
            column: column.position,
            form: Form::Iso,
            order: given.map_or(Order::Unneeded, Order::Known),
            shift: 0,
            months_per_step: None,
        };
        if column.is_numeric() {
            let Some(form) = numeric_form(column, cells, is_live) else {
                return Ok(None);
            };
            clock.form = form;
        } else if given.is_none() {
            clock.order = order(cells)?;
        }
        let read = |cell: &&str| clock.parse(cell.as_bytes());
        let mut times: Vec<_> = cells.iter().filter_map(read).collect();
        if 2 * times.len() <= cells.len() {
            return Ok(None);
        }
        times.sort_by_key(|time| time.wall());
        times.dedup();
        clock.months_per_step = months_per_step(&times).or(match clock.form {
            Form::Year => Some(12),
            Form::Month(_) => Some(1),
            _ => None,
        });
        Ok(Some(clock))
    }

    /// The position of its column.
    pub fn column(&self) -> usize {
        self.column
    }

    /// For times that step by the calendar: 1 for months, 3 for quarters, 12 for years. Their
    /// [`Time::months`] are then evenly spaced, which their seconds are not.
    pub fn months_per_step(&self) -> Option<u32> {
        self.months_per_step
    }

    /// The order of day and month, if it was given or some date has proved it.
    pub fn day_order(&self) -> Option<DayOrder> {
        match self.order {
            Order::Known(order) => Some(order),
            _ => None,
        }
    }

    /// Whether the order of day and month is unproved. The times then run in the right order, but
    /// cannot be compared with those of another file.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self.order, Order::Likely(..) | Order::Open(_))
    }

    #[inline]
    pub(crate) fn read(&mut self, cell: &[u8], listener: &dyn Fn(Note)) -> Result<Time, Problem> {
        if self.is_ambiguous() {
            self.settle(cell, listener)?;
        }
        let mut time = self.parse(cell).ok_or_else(|| match self.order {
            Order::Known(order) | Order::Likely(order, _) if either(cell) != [None; 2] => {
                Problem::OtherDayOrder(order)
            }
            _ => Problem::NotATime,
        })?;
        time.hour += self.shift;
        Ok(time)
    }

    /// Closes an open order when a second date comes.
    fn settle(&mut self, cell: &[u8], listener: &dyn Fn(Note)) -> Result<(), Problem> {
        let date = |text: &[u8]| text.iter().take_while(|b| !b" T,".contains(b)).count();
        if let Order::Open(first) = &self.order
            && cell[..date(cell)] != first.as_bytes()[..date(first.as_bytes())]
            && let [Some(day_first), Some(month_first)] = either(first.as_bytes())
        {
            self.order = order(&[first, &String::from_utf8_lossy(cell)])?;
            if self.reading_order() == Some(DayOrder::MonthFirst) {
                (self.form, self.shift) = (Form::Iso, day_first.hour - month_first.hour);
            }
        }
        if let Order::Likely(order, is_told @ false) = &mut self.order {
            *is_told = true;
            listener(Note::DayOrder(*order));
        }
        Ok(())
    }

    fn reading_order(&self) -> Option<DayOrder> {
        match self.order {
            Order::Known(order) | Order::Likely(order, _) => Some(order),
            Order::Open(_) => Some(DayOrder::DayFirst),
            Order::Unneeded => None,
        }
    }

    #[inline]
    fn parse(&mut self, cell: &[u8]) -> Option<Time> {
        let mut time = self.form.read(cell);
        if time.is_none() && !matches!(self.form, Form::Year | Form::Epoch(_)) {
            cell.iter().find(|byte| byte.is_ascii_digit())?;
            let mut forms = Form::ordered(self.reading_order()).chain(Form::unordered());
            (self.form, time) = forms.find_map(|form| Some((form, Some(form.read(cell)?))))?;
        }
        time
    }
}

/// The day-first and the month-first reading of a date that needs an order.
fn either(cell: &[u8]) -> [Option<Time>; 2] {
    let read = |order| Form::ordered(Some(order)).find_map(|form| form.read(cell));
    [DayOrder::DayFirst, DayOrder::MonthFirst].map(read)
}

/// The order that reads more of `cells`, or else keeps them in order, or else steps more evenly.
fn order(cells: &[&str]) -> Result<Order, Problem> {
    let readings: Vec<_> = cells.iter().map(|cell| either(cell.as_bytes())).collect();
    let Some(first) = readings.iter().position(|times| *times != [None; 2]) else {
        return Ok(Order::Unneeded);
    };
    let [a, b] = [0, 1].map(|side| -> Vec<_> {
        let times = readings.iter().filter_map(|times| times[side]);
        times.map(|time| time.wall().div_euclid(86_400)).collect()
    });
    let pick = |is_first| [DayOrder::MonthFirst, DayOrder::DayFirst][usize::from(is_first)];
    if a.len() != b.len() {
        return Ok(Order::Known(pick(a.len() > b.len())));
    }
    let mut days: Vec<_> = a.iter().copied().zip(b.iter().copied()).collect();
    days.sort_unstable();
    days.dedup();
    let longest_gap = |of: fn(&(i64, i64)) -> i64| {
        (days.windows(2).map(|pair| of(&pair[1]) - of(&pair[0]))).max()
    };
    let is_day_first = match days.len() {
        1 => return Ok(Order::Open(cells[first].into())),
        _ if days.is_sorted_by_key(|day| day.1) => longest_gap(|d| d.0) <= longest_gap(|d| d.1),
        _ if a.is_sorted() != b.is_sorted() && days.len() > 2 => a.is_sorted(),
        _ => return Err(Problem::AmbiguousDates(cells[first].into())),
    };
    Ok(Order::Likely(pick(is_day_first), false))
}

/// Numbers are times only where they could hardly be row numbers or measurements.
fn numeric_form(column: &Column, cells: &[&str], is_live: bool) -> Option<Form> {
    let parse = |cell: &&str| cell.replace(',', ".").parse().ok();
    let mut numbers: Vec<f64> = cells.iter().filter_map(parse).collect();
    numbers.sort_by(f64::total_cmp);
    let middle = *numbers.get(numbers.len() / 2)?;
    let are_whole_in = |range: Range<f64>| {
        (numbers.iter()).all(|number| number.fract() == 0.0 && range.contains(number))
    };
    let may_be_time = column.has_time_name() || column.name.is_none();
    // Row numbers pass through the range of years too, but a whole file of them starts below it.
    let are_years = are_whole_in(1500.0..2200.0) && may_be_time && !is_live && cells.len() < 700;
    if are_years || (column.is_named(&YEAR_NAMES) && are_whole_in(1.0..10_000.0) && middle > 500.0)
    {
        return Some(Form::Year);
    }
    if !may_be_time && column.course == Course::Wandering || column.unit.is_some() {
        return None;
    }
    if are_whole_in(1900e4..2200e4) {
        let is_date = |cell: &&str| Form::Iso.read(cell.as_bytes()).is_some();
        return cells.iter().all(is_date).then_some(Form::Iso);
    }
    let fits = |&unit: &i128| EPOCH_SECONDS.contains(&(middle * unit as f64 / NANOS as f64));
    let mut units = [NANOS, 1_000_000, 1000, 1].into_iter();
    units.find(fits).map(Form::Epoch)
}

/// The least step of sorted `times` that all have one day of the month, or its last days.
fn months_per_step(times: &[Time]) -> Option<u32> {
    let day = |time: &Time| time.date().day().min(28);
    let step = |pair: &[Time]| match day(&pair[0]) == day(&pair[1]) {
        true => (pair[1].months() - pair[0].months()).unsigned_abs(),
        false => 0,
    };
    times.windows(2).map(step).min().filter(|&step| step > 0)
}
