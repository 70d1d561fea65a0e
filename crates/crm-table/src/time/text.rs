//! The ways in which a time is written.

use jiff::civil;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

use super::{DayOrder, MIDNIGHT, NANOS, Time};

/// A date, which a time of day may follow. `%y` comes before `%Y`, which would take 24 as a year.
const DATES: [&str; 16] = [
    "%d.%m.%y",
    "%d.%m.%Y",
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
    "%a %b %d %T %Y",
    "%A, %B %d, %Y",
];
const MONTHS: [&str; 7] = [
    "%Y-%m", "%Y/%m", "%YM%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y"];
const MONTH_FIRST: [&str; 4] = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"];
const TIMES_OF_DAY: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// ISO 8601 and RFC 3339.
    Iso,
    Date(&'static str),
    Month(&'static str),
    Year,
    /// A count since 1970, in units of so many nanoseconds.
    Epoch(i128),
}

impl Form {
    /// The forms, other than plain numbers, that take no [`DayOrder`] to read.
    pub fn unordered() -> impl Iterator<Item = Self> {
        let dates = [Self::Iso].into_iter().chain(DATES.map(Self::Date));
        dates.chain(MONTHS.map(Self::Month))
    }

    pub fn ordered(order: Option<DayOrder>) -> impl Iterator<Item = Self> {
        let patterns = order.map(|order| match order {
            DayOrder::DayFirst => DAY_FIRST,
            DayOrder::MonthFirst => MONTH_FIRST,
        });
        patterns.into_iter().flatten().map(Self::Date)
    }

    #[inline]
    pub fn read(self, cell: &[u8]) -> Option<Time> {
        match self {
            Self::Iso => plain_iso(cell).or_else(|| {
                let pieces = Pieces::parse(cell).ok()?;
                let offset = pieces.to_numeric_offset().map(|offset| offset.seconds());
                let time = pieces.time().unwrap_or(MIDNIGHT);
                Some(Time::civil(pieces.date(), time, offset))
            }),
            Self::Date(pattern) => dated(pattern, cell),
            Self::Month(pattern) => {
                let mut parts = BrokenDownTime::parse(pattern, cell).ok()?;
                parts.set_day(Some(1)).ok()?;
                let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
                Some(Time::civil(date, MIDNIGHT, None))
            }
            Self::Year => {
                let year = str::from_utf8(cell).ok()?.trim_end_matches(".0");
                let date = civil::Date::new(year.parse().ok()?, 1, 1).ok()?;
                Some(Time::civil(date, MIDNIGHT, None))
            }
            Self::Epoch(unit) => counted(unit, str::from_utf8(cell).ok()?),
        }
    }
}

/// The commonest times, such as `2024-02-13T14:30:00Z`, on which `jiff` would take longer than
/// all else that reads a row.
#[inline]
fn plain_iso(cell: &[u8]) -> Option<Time> {
    let (text, zone @ (b"" | b"Z")) = cell.split_first_chunk::<19>()? else {
        return None;
    };
    let marks = [4, 7, 10, 13, 16].map(|at| text[at]);
    matches!(&marks, b"--T::" | b"-- ::").then_some(())?;
    let digit = |at: usize| text[at].is_ascii_digit().then(|| (text[at] - b'0') as i8);
    let pair = |at| Some(digit(at)? * 10 + digit(at + 1)?);
    let year = i16::from(pair(0)?) * 100 + i16::from(pair(2)?);
    let date = civil::Date::new(year, pair(5)?, pair(8)?).ok()?;
    let time = civil::Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?;
    Some(Time::civil(date, time, (!zone.is_empty()).then_some(0)))
}

fn dated(pattern: &str, cell: &[u8]) -> Option<Time> {
    let (parts, length) = BrokenDownTime::parse_prefix(pattern, cell).ok()?;
    let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
    // `1.2.10` is a version.
    if pattern == DATES[0] && length < "01.02.10".len() {
        return None;
    }
    let rest = str::from_utf8(&cell[length..]).ok()?;
    let mut rest = match rest.trim_start_matches([' ', 'T', ',', ':', '_']) {
        trimmed if trimmed.len() == rest.len() && !rest.is_empty() => return None,
        trimmed => trimmed,
    };
    let mut time = parts.to_time().unwrap_or_default();
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        let is_twelve_hour = rest.contains(['M', 'm']) && !rest.ends_with("GMT");
        let patterns = &TIMES_OF_DAY[if is_twelve_hour { 0 } else { 2 }..];
        let read = |pattern| BrokenDownTime::parse_prefix(pattern, rest).ok();
        let (parts, length) = patterns.iter().find_map(read)?;
        (time, rest) = (parts.to_time().ok()?, rest.get(length..)?.trim_start());
    }
    let offset = match rest {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(0),
        // A name such as CST stands for several offsets, so only the wall clock is known.
        name if matches!(name.len(), 3 | 4) && name.bytes().all(|b| b.is_ascii_uppercase()) => None,
        _ => {
            let read = |pattern| BrokenDownTime::parse_prefix(pattern, rest).ok()?.0.offset();
            Some(["%z", "%:::z"].into_iter().find_map(read)?.seconds())
        }
    };
    Some(Time::civil(date, time, offset))
}

fn counted(unit: i128, text: &str) -> Option<Time> {
    let nanos = match text.parse::<i64>() {
        Ok(whole) => i128::from(whole) * unit,
        Err(_) => {
            let count: f64 = text.replace(',', ".").parse().ok()?;
            let count = Some(count).filter(|count| count.abs() < 1e19)?;
            count as i128 * unit + (count.fract() * unit as f64) as i128
        }
    };
    let time = || Time::new((nanos / NANOS) as i64, (nanos % NANOS) as i32, Some(0));
    (0..10_000_000_000 * NANOS).contains(&nanos).then(time)
}
