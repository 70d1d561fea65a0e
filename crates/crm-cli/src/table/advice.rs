//! The reader's errors and notes in words, each with the flag that settles it.

use crm_table::{DayOrder, Error, Note, Problem};

use crate::output::printable;

pub fn explain(error: &Error) -> String {
    let advice = match error.problem {
        Problem::NoSheet(..) => "; pick one with --sheet",
        Problem::Width { cells, columns } if cells < columns => {
            "; a missing value needs an empty cell"
        }
        Problem::Width { .. } => "; a comma inside a number or a text needs quotes around it",
        Problem::AmbiguousHeader => {
            "; pass --header for column names, --no-header for data, or --skip for a title"
        }
        Problem::JsonBelowText => "; give the number of lines above with --skip",
        Problem::Binary => "; for UTF-16 with no byte-order mark, pass --encoding utf-16le",
        Problem::AmbiguousComma(_) => {
            "; pass --delimiter comma for two, or --decimal comma or --delimiter none for one"
        }
        Problem::AmbiguousSpace => "; pass --delimiter space for two, or --delimiter none for one",
        Problem::AmbiguousMark => {
            "; say which the decimal mark is with --decimal point or --decimal comma"
        }
        Problem::OtherMark => "; write all its numbers one way, or set the mark with --decimal",
        Problem::SpacedCells => "; if spaces separate the cells, pass --delimiter space",
        Problem::NotANumber | Problem::OtherUnit(_) => {
            "; give the whole column one unit or none, or if the cell stands for a missing value, \
             pass it to --missing"
        }
        Problem::NotUtf8 => "; name the file's encoding, as in --encoding windows-1252",
        Problem::NotATime => "; to take the times as plain labels, pass --keep-order",
        Problem::AmbiguousDates(_) | Problem::OtherDayOrder(_) => {
            "; pass --dates day-first or --dates month-first"
        }
        _ => "",
    };
    let may_start_elsewhere = matches!(error.problem, Problem::NotANumber | Problem::Width { .. });
    let start = if error.is_first_row && may_start_elsewhere {
        "; if the table starts elsewhere, say where with --skip and --header or --no-header"
    } else {
        ""
    };
    printable(&format!("{error}{advice}{start}")).into()
}

pub fn tell(note: Note) -> String {
    match note {
        Note::Titles(first, last) if first == last => format!("skipped line {first} as a heading"),
        Note::Titles(first, last) => format!("skipped headings from line {first} to {last}"),
        Note::Units(line) => format!("skipped line {line} as a row of units"),
        Note::Name(line) => format!("took line {line} as a name; if it is not, pass --no-header"),
        Note::Footer(line) => format!("skipped a footer from line {line} on"),
        Note::BlankRows(line) => format!(
            "skipped blank rows, the first on line {line}; \
             if they are missing values, pass --keep-blank-rows"
        ),
        Note::RepeatedHeader(line) => {
            format!("skipped the header where it comes again, first on line {line}")
        }
        Note::DecimalCommas => {
            "took the commas as decimal marks; if they are not, pass --delimiter comma".into()
        }
        Note::DecimalPoints => "took numbers like 1.250 as fractions; \
                                if the point groups thousands, pass --decimal comma"
            .into(),
        Note::Sheet(name) => format!("read the sheet \"{name}\"; --sheet picks another"),
        Note::DayOrder(order) => {
            let other = match order {
                DayOrder::DayFirst => DayOrder::MonthFirst,
                DayOrder::MonthFirst => DayOrder::DayFirst,
            };
            format!("took the dates as {order}; if they are not, pass --dates {other}")
        }
    }
}
