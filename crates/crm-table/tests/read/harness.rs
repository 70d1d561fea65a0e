//! Reads a table into one line of text.

use std::io::{self, Cursor, Read};

use crm_table::{Contents, Encoding, Mark, Options, Request, Result, Table};

/// Gives a byte at a time, as a slow pipe might.
pub struct Trickle(pub Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

/// One option, written as the `crm` command's flag.
fn options(flag: &str) -> Options {
    let mut options = Options::default();
    match flag.split_once(' ').unwrap_or((flag, "")) {
        ("", _) => {}
        ("--delimiter", "space") => options.delimiter = Some(b' '),
        ("--delimiter", mark) => options.delimiter = mark.bytes().next(),
        ("--decimal", "point") => options.decimal = Some(Mark::Point),
        ("--decimal", "comma") => options.decimal = Some(Mark::Comma),
        ("--header" | "--no-header", _) => options.has_header = Some(flag == "--header"),
        ("--skip", lines) => options.skip = lines.parse().ok(),
        ("--missing", mark) => options.missing.push(mark.into()),
        ("--keep-blank-rows", _) => options.keep_blank_rows = true,
        ("--encoding", name) => options.encoding = Encoding::for_label(name.as_bytes()),
        ("--sheet", name) => options.sheet = Some(name.into()),
        _ => panic!("{flag}"),
    }
    options
}

/// The table as `name|name / cell|cell / …`, with the last column read as numbers, or the error.
pub fn show(bytes: impl Read + Send + 'static, flag: &str, request: Request) -> String {
    let read = || -> Result<String> {
        let mut table = Table::open("f", bytes, &options(flag), request, drop)?;
        let names = table.columns().iter().map(|c| c.name());
        let names = names.map(|name| {
            if name.starts_with("column ") {
                String::new()
            } else {
                name
            }
        });
        let mut rows = vec![names.collect::<Vec<_>>().join("|")];
        let last = table.columns().len() - 1;
        while table.advance()? {
            let mut cells = Vec::new();
            for column in 0..=last {
                cells.push(if column < last || request.contents == Contents::Labels {
                    table.text(column)?.to_owned()
                } else {
                    table.number(column)?.map_or("?".into(), |x| x.to_string())
                });
            }
            rows.push(cells.join("|"));
        }
        Ok(rows.join(" / "))
    };
    read().unwrap_or_else(|error| format!("error: {error} ({:?})", error.problem))
}

pub fn read(text: impl AsRef<[u8]>, flag: &str, contents: Contents) -> String {
    let bytes = Cursor::new(text.as_ref().to_vec());
    show(bytes, flag, Request::new(contents))
}

/// Each case is a file, a flag, and the table or the parts of an error, joined by `…`.
#[track_caller]
pub fn assert_reads(contents: Contents, cases: &[(&str, &str, &str)]) {
    let is_wrong = |&(text, flag, expected): &(&str, &str, &str)| {
        let found = read(text, flag, contents);
        let is_right = match expected.strip_prefix("error: ") {
            Some(parts) => {
                found.starts_with("error") && parts.split('…').all(|p| found.contains(p))
            }
            None => found == expected,
        };
        (!is_right).then(|| format!("{text:?} {flag}\n  gave {found}\n  not  {expected}"))
    };
    let wrong: Vec<_> = cases.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
