use std::io::Cursor;
use std::time::Duration;

use crm_table::{
    Clock, Contents, DayOrder, Options, Problem, Request, Result, Table, Time, parse_duration,
};

const DAY: f64 = 86_400.0;
/// 2024-02-13 00:00.
const MIDNIGHT: f64 = 1_707_782_400.0;

fn read(name: &str, cells: &[&str], order: Option<DayOrder>) -> Result<Option<(Clock, Vec<Time>)>> {
    let rows: String = cells.iter().map(|cell| format!("{cell}\t1\n")).collect();
    let text = Cursor::new(format!("{name}\tvalue\n{rows}"));
    let request = Request::new(Contents::Series);
    let mut table = Table::open("f", text, &Options::default(), request, drop)?;
    let Some(mut clock) = table.clock(0, order)? else {
        return Ok(None);
    };
    let mut times = Vec::new();
    while table.advance()? {
        times.extend(table.time(&mut clock)?);
    }
    Ok(Some((clock, times)))
}

fn steps_in_days(cells: &[&str], order: Option<DayOrder>) -> Vec<f64> {
    let (_, times) = read("date", cells, order).unwrap().unwrap();
    let step = |pair: &[Time]| (pair[1].wall_seconds() - pair[0].wall_seconds()) / DAY;
    times.windows(2).map(step).filter(|&s| s != 0.0).collect()
}

#[test]
fn times_are_read_however_they_are_written() {
    let afternoon = MIDNIGHT + 14.5 * 3600.0;
    let dates = "2024-02-13|20240213|2024/2/13|13.02.2024|13.02.24|13.2.2024|13/02/2024|2/13/24|13-02-2024|\
                 13-Feb-24|13 February 2024|Feb 13, 2024|February 13, 2024";
    let times = "2024-02-13T14:30|2024-02-13 14:30:00,000|2024-02-13 14:30:00 UTC|2/13/2024 2:30 PM|\
                 2/13/2024, 2:30:00 pm|13.02.2024 14:30|1707834600|1707834600.0|1707834600000|\
                 1707834600000000|1707834600000000000|1.7078346E+09|2024-02-13 14:30:00 CET";
    let zoned = "2024-02-13T14:30:00+01:00|2024-02-13 14:30:00 +0100|13/Feb/2024:14:30:00 +0100|\
                 Tue, 13 Feb 2024 14:30:00 +0100|Tue Feb 13 14:30:00 2024 +0100";
    let months = "2024-02|Feb 2024|February 2024|02/2024";
    for (cells, wall, offset) in [
        (dates, MIDNIGHT, 0.0),
        (times, afternoon, 0.0),
        (zoned, afternoon, 3600.0),
        (months, MIDNIGHT - 12.0 * DAY, 0.0),
    ] {
        for cell in cells.split('|') {
            let time = read("time", &[cell], None).unwrap().expect(cell).1[0];
            let found = (time.wall_seconds(), (time.instant() / 1_000_000_000) as f64);
            assert_eq!(found, (wall, wall - offset), "{cell}");
        }
    }
}

#[test]
fn labels_and_row_numbers_are_not_times() {
    for (name, cells) in [
        ("time", ["0", "1", "2"]),
        ("run", ["1871", "1872", "1873"]),
        ("time", ["10:00", "10:01", "10:02"]),
        ("day", ["Mon", "Tue", "Wed"]),
        ("version", ["1.2.10", "1.3.0", "2.0.1"]),
        ("version", ["1.2.3", "1.2.4", "1.2.5"]),
        ("bytes", ["1707834600", "1207834600", "1907834600"]),
    ] {
        assert!(read(name, &cells, None).unwrap().is_none(), "{cells:?}");
    }
}

#[test]
fn calendar_steps_are_recognised() {
    for (name, cells, months) in [
        ("year", ["622", "623", "625"], Some(12)),
        ("time", ["1871", "1872", "1873"], Some(12)),
        ("time", ["2024-01-31", "2024-02-29", "2024-03-31"], Some(1)),
        ("time", ["2024-07-01", "2024-04-01", "2024-01-01"], Some(3)),
        ("time", ["2024-01-29", "2024-01-30", "2024-01-31"], None),
    ] {
        let (clock, _) = read(name, &cells, None).unwrap().unwrap();
        assert_eq!(clock.months_per_step(), months, "{cells:?}");
    }
}

#[test]
fn the_order_of_day_and_month_is_found_or_asked_for() {
    let daily = ["01/02/2024", "02/02/2024", "03/02/2024"];
    assert_eq!(steps_in_days(&daily, None), [1.0, 1.0]);
    let given = Some(DayOrder::MonthFirst);
    assert_eq!(steps_in_days(&daily, given), [31.0, 29.0]);
    let monthly = ["11/01/2023", "12/01/2023", "01/01/2024"];
    assert_eq!(steps_in_days(&monthly, None), [30.0, 31.0]);
    // The first rows, from which the layout comes, all have one date.
    let late = [vec!["02/11/2024"; 1500], vec!["02/12/2024", "02/13/2024"]].concat();
    assert_eq!(steps_in_days(&late, None), [1.0, 1.0]);

    let error = read("date", &["01/02/2024", "02/01/2024"], None).unwrap_err();
    assert!(matches!(error.problem, Problem::AmbiguousDates(_)));
    let error = read("date", &["13/02/2024", "14/02/2024", "02/15/2024"], None).unwrap_err();
    assert!(matches!(error.problem, Problem::OtherDayOrder(_)));
    let error = read("date", &["2024-02-27", "2024-02-28", "2024-02-30"], None).unwrap_err();
    assert!(matches!(error.problem, Problem::NotATime) && error.line == Some(4));
}

#[test]
fn a_time_is_small_and_exact() {
    assert_eq!(size_of::<Option<Time>>(), 12);
    let cells = [
        "1969-12-31T23:59:59.25",
        "1970-01-01T00:00+00:20",
        "1970-01-01T00:00-05:45",
    ];
    let (_, times) = read("time", &cells, None).unwrap().unwrap();
    let millis: Vec<_> = times.iter().map(|t| t.instant() / 1_000_000).collect();
    assert_eq!(millis, [-750, -1_200_000, 20_700_000]);
    assert_eq!((times[0].months(), times[2].wall_seconds()), (-1, 0.0));
}

#[test]
fn whole_seconds_are_read_like_those_with_a_fraction() {
    let first = "2024-01-01T00:00:00";
    let time = |cell: &str| {
        read("time", &[first, first, cell], None)
            .ok()
            .map(|r| r.unwrap().1[2])
    };
    for (cell, is_time) in [
        ("2024-02-29T23:59:58", true),
        ("1969-12-31 01:02:03", true),
        ("2016-12-31T23:59:60", true),
        ("2023-02-29T00:00:00", false),
        ("2024-02-13T24:00:00", false),
        ("2024-02-13T14:3x:00", false),
    ] {
        for zone in ["", "Z"] {
            let found = time(&format!("{cell}{zone}"));
            assert_eq!(found, time(&format!("{cell}.0{zone}")), "{cell}{zone}");
            assert_eq!(found.is_some(), is_time, "{cell}{zone}");
        }
    }
}

#[test]
fn durations() {
    for (text, minutes) in [("1d", 1440), ("90m", 90), ("1h30m", 90), ("1w", 10_080)] {
        assert_eq!(parse_duration(text), Ok(Duration::from_secs(60 * minutes)));
    }
    for text in ["", "5", "0s", "-1d", "1mo", "1y"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}
